"""From scores to a class: one rule for every method."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsrc._constants import SCORE
from fastsrc._inputs.task import Task
from fastsrc._kernels.dictionary.class_scores import TIE
from fastsrc._methods.base import Scored


class Decided(NamedTuple):
    """A row per query."""

    predicted: NDArray[np.int64]
    scores: NDArray[np.float64]
    margin: NDArray[np.float64]
    status: NDArray[np.int8]
    concentration: NDArray[np.float64] | None
    duality_gap: NDArray[np.float64] | None


def decide(task: Task, scored: Scored) -> Decided:
    """Decide for each query of a task."""
    return decide_by_sizes(task.class_sizes(), scored)


def decide_by_sizes(sizes: NDArray[np.int64], scored: Scored) -> Decided:
    """The best score wins; a tie goes to the class with more atoms, then to the first."""
    scores = np.where(sizes > 0, scored.scores, -np.inf)
    ranked = np.sort(scores, axis=1)
    best, second = ranked[:, -1], ranked[:, -2] if sizes.shape[1] > 1 else -np.inf
    predicted = np.argmax(sizes * (scores >= best[:, None] - SCORE), axis=1)
    status = np.maximum(scored.status, np.int8(TIE) * (second >= best - SCORE))
    return Decided(
        predicted, scores, best - second, status, _concentration(scored, sizes), scored.duality_gap
    )


def _concentration(scored: Scored, sizes: NDArray[np.int64]) -> NDArray[np.float64] | None:
    """Rescale the largest class's share of the code from [1 / K, 1] to [0, 1]."""
    if scored.concentration is None:
        return None
    share, present = scored.concentration, np.count_nonzero(sizes, axis=1)
    index = (present * share - 1) / np.maximum(present - 1, 1)
    return np.where(present > 1, index, share).clip(0, 1)
