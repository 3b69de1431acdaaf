"""Conformal prediction: sets that hold the truth for a given share of the entries."""

import math

import numpy as np

from fastsrc._checks import warn
from fastsrc._constants import SCORE, Flags, Integers, Vector
from fastsrc._methods.decision import Decided


def misfits(decided: Decided, truth: Integers) -> Vector:
    """How far each true class scores below the best one."""
    scores = decided.scored.scores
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
    """The classes that score no further than this below the best."""
    scores = decided.scored.scores
    return scores >= scores.max(axis=1, keepdims=True) - misfit - SCORE
