"""Conformal prediction: sets and intervals that hold the truth for a given share of the entries."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsrc._checks import warn
from fastsrc._constants import SCORE, Flags, Matrix, Vector
from fastsrc._methods.decision import Decided


def misfits(task: str, decided: Decided, truth: NDArray[Any]) -> Vector:
    """How far each truth is from its prediction, or scores below what was predicted."""
    scores = decided.scored.scores
    if task == "numeric":
        return abs(decided.predicted - truth)
    if task == "multilabel":
        return (_level(decided) - scores).max(axis=1, where=truth, initial=0)
    return scores.max(axis=1) - scores[np.arange(len(truth)), truth]


def labels_for_sets(confidence: float) -> int:
    """The fewest that can show this confidence."""
    return math.ceil(confidence / (1 - confidence) - 1e-9)


def largest_misfit(held_out: Vector, confidence: float) -> float:
    """What a further entry's misfit is at most, with this chance, if it is like the others."""
    rank = max(math.ceil((len(held_out) + 1) * confidence - 1e-9), 1)
    if rank <= len(held_out):
        return float(np.sort(held_out)[rank - 1])
    warn(
        f"{len(held_out)} held-out labels are too few for confidence={confidence}, so nothing is "
        f"ruled out; it takes at least {max(labels_for_sets(confidence), 2)} labels"
    )
    return math.inf


def sets_within(decided: Decided, misfit: float) -> Flags:
    """The classes or labels that score no further than this below what was predicted."""
    return decided.scored.scores >= _level(decided) - misfit - SCORE


def intervals_within(decided: Decided, misfit: float) -> Matrix:
    """The numbers that are no further than this from each prediction."""
    return decided.predicted[:, None] + [-misfit, misfit]


def _level(decided: Decided) -> Matrix:
    """A column of the scores that it takes to be predicted."""
    if (threshold := decided.scored.threshold) is not None:
        return np.reshape(threshold, (-1, 1))
    return decided.scored.scores.max(axis=1, keepdims=True)
