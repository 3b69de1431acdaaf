"""From scores to a class: one rule for every method."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsrc._checks import warn
from fastsrc._constants import NO_EVIDENCE, NOT_CONVERGED, SCORE, TIE, Integers, Marks, Vector
from fastsrc._inputs.requests import Request
from fastsrc._inputs.training import Training
from fastsrc._methods.base import Fitted, Method, Scored
from fastsrc._runtime.memory import blocks
from fastsrc._runtime.scheduler import Running


class Decided(NamedTuple):
    """A class for each query, and its scores in their final form."""

    predicted: Integers
    margin: Vector
    scored: Scored


def answer(fitted: Fitted[Any], request: Request, running: Running) -> Decided:
    """Score, decide, and warn of the entries that cannot be trusted."""
    decided = decide(fitted.data, request, fitted.score(request, running))
    _warn_of_status(decided.scored.status, fitted.data.kind, fitted.method)
    return decided


def decide(data: Training, request: Request, scored: Scored) -> Decided:
    """The best score wins; a tie goes to the class with more atoms, then to the first."""
    count, n_classes = scored.scores.shape
    predicted, margin = np.empty(count, np.int64), np.empty(count)
    for chunk in blocks(count, 8 * n_classes):
        scores, sizes = scored.scores[chunk], _class_sizes(data, request, chunk)
        scores[sizes == 0] = -np.inf
        ranked = np.sort(scores, axis=1)
        best, second = ranked[:, -1], ranked[:, -2] if n_classes > 1 else -np.inf
        predicted[chunk] = np.argmax(sizes * (scores >= best[:, None] - SCORE), axis=1)
        margin[chunk] = best - second
        is_tie = second >= best - SCORE
        scored.status[chunk] = np.maximum(scored.status[chunk], np.int8(TIE) * is_tie)
        if scored.concentration is not None:
            scored.concentration[chunk] = _concentration(scored.concentration[chunk], sizes)
    return Decided(predicted, margin, scored)


def _class_sizes(data: Training, request: Request, chunk: slice) -> NDArray[Any]:
    """Queries × classes: how many atoms each query has of each class."""
    rows = request.rows[chunk]
    sizes = np.repeat(data.class_sizes[None], len(rows), axis=0)
    if request.held_out:
        sizes[np.arange(len(rows)), data.numbers[rows]] -= 1
    return sizes


def _concentration(share: Vector, sizes: NDArray[Any]) -> Vector:
    """Rescale the largest class's share of the code from [1 / K, 1] to [0, 1]."""
    present = np.count_nonzero(sizes, axis=1)
    index = (present * share - 1) / np.maximum(present - 1, 1)
    return np.where(present > 1, index, share).clip(0, 1)


def _warn_of_status(status: Marks, kind: str, method: Method) -> None:
    """Warn once for all the entries that did not converge, and once if many lack evidence."""
    entries = len(status)
    if stuck := np.count_nonzero(status == NOT_CONVERGED):
        warn(f'{stuck} of {entries} entries have status "not_converged"; {method._remedy}')
    unsupported = np.count_nonzero(status == NO_EVIDENCE)
    if 10 * unsupported > entries:
        can_read_otherwise = kind == "graph" and not method._has_candidates
        remedy = (
            'direction="both", loops="add" or method="auto"'
            if can_read_otherwise
            else "more labels"
        )
        warn(
            f'{unsupported} of {entries} entries have status "no_evidence": they resemble no '
            f"labelled vertex, so their labels are guesses; try {remedy}"
        )
