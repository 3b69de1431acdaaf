"""A method's figures on one trial, and how sure one can be of them."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsrc._constants import Flags, Matrix, Vector

_Z = 1.959963984540054  # the normal quantile for 95%


class Figures(NamedTuple):
    """The metrics by name, and a loss for each entry whose mean is the error."""

    metrics: dict[str, float]
    losses: NDArray[Any]  # booleans, for classes
    average_precision: Vector | None = None  # of each class or label

    def interval(self) -> tuple[float, float]:
        """The 95% interval of the error."""
        error, count = self.metrics["error"], len(self.losses)
        if self.losses.dtype == bool:
            return wilson_interval(error, count)
        radius = _Z * float(self.losses.std()) / math.sqrt(max(count - 1, 1))
        return max(error - radius, 0.0), error + radius

    def p_value(self, other: "Figures") -> float:
        """Two-sided, that the errors are equal: McNemar's test for classes, or a paired t-test."""
        from scipy import stats  # slow to import

        gaps = self.losses * 1.0 - other.losses
        if not gaps.any():
            return 1.0
        if self.losses.dtype == bool:  # each vertex that only one gets wrong is a coin's toss
            return float(stats.binomtest(int((gaps > 0).sum()), np.count_nonzero(gaps)).pvalue)
        return (
            float(stats.ttest_1samp(gaps, 0).pvalue)
            if np.ptp(gaps) > 1e-12 * abs(gaps).max()
            else float(len(gaps) < 2)
        )


def wilson_interval(error: float, count: int) -> tuple[float, float]:
    """The 95% score interval for a share of ``count`` trials."""
    pull = _Z**2 / count
    centre = (error + pull / 2) / (1 + pull)
    radius = math.sqrt(error * (1 - error) * pull + pull**2 / 4) / (1 + pull)
    return max(min(centre - radius, error), 0.0), min(max(centre + radius, error), 1.0)


def auc(values: Vector, is_first: Flags) -> float:
    """The chance that a value of the first group exceeds one of the second; a tie counts half."""
    first, second = values[is_first], np.sort(values[~is_first])
    below = second.searchsorted(first, "left") + second.searchsorted(first, "right")
    return float(below.mean() / 2 / len(second))


def precision_and_recall(scores: Vector, is_positive: Flags) -> tuple[Vector, Vector]:
    """Of the entries at or above each distinct score, from the highest down."""
    level = np.unique(-scores, return_inverse=True)[1]
    found = np.bincount(level, is_positive).cumsum()
    return found / np.bincount(level).cumsum(), found / max(found[-1], 1)


def average_precisions(scores: Matrix, truth: NDArray[Any]) -> Vector:
    """For each column of scores. The truth is class numbers, or a column of marks for each."""
    averages = np.zeros(scores.shape[1])
    for k in np.unique(truth) if truth.ndim == 1 else range(len(averages)):
        precision, recall = precision_and_recall(
            scores[:, k], truth == k if truth.ndim == 1 else truth[:, k]
        )
        averages[k] = precision @ np.diff(recall, prepend=0)
    return averages
