"""A method's figures on one trial, and how sure one can be of them."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr, stdtr

from fastsrc._constants import Flags, Vector

_Z = 1.959963984540054  # the normal quantile for 95%


class Figures(NamedTuple):
    """The metrics by name, and a loss for each entry whose mean is the error."""

    metrics: dict[str, float]
    losses: NDArray[Any]  # booleans, for classes

    def interval(self) -> tuple[float, float]:
        """The 95% interval of the error."""
        error, count = self.metrics["error"], len(self.losses)
        if self.losses.dtype == bool:
            return wilson_interval(error, count)
        radius = _Z * float(self.losses.std()) / math.sqrt(max(count - 1, 1))
        return max(error - radius, 0.0), error + radius

    def p_value(self, other: "Figures") -> float:
        """Two-sided, that the errors are equal: McNemar's test for classes, or a paired t-test."""
        if self.losses.dtype == bool:
            return _mcnemar(self.losses, other.losses)
        gaps = self.losses - other.losses
        if len(gaps) < 2 or not gaps.std():
            return float(len(gaps) < 2 or not gaps.any())
        freedom = len(gaps) - 1
        return float(2 * stdtr(freedom, -abs(gaps.mean()) / gaps.std() * math.sqrt(freedom)))


def wilson_interval(error: float, count: int) -> tuple[float, float]:
    """The 95% score interval for a share of ``count`` trials."""
    pull = _Z**2 / count
    centre = (error + pull / 2) / (1 + pull)
    radius = math.sqrt(error * (1 - error) * pull + pull**2 / 4) / (1 + pull)
    return max(min(centre - radius, error), 0.0), min(max(centre + radius, error), 1.0)


def _mcnemar(wrong: NDArray[np.bool_], other: NDArray[np.bool_]) -> float:
    """If neither is better, each vertex that only one gets wrong is a fair coin's toss."""
    counts = int((wrong & ~other).sum()), int((other & ~wrong).sum())
    return min(2 * float(bdtr(min(counts), sum(counts), 0.5)), 1.0)


def auc(values: Vector, is_first: Flags) -> float:
    """The chance that a value of the first group exceeds one of the second; a tie counts half."""
    first, second = values[is_first], np.sort(values[~is_first])
    below = second.searchsorted(first, "left") + second.searchsorted(first, "right")
    return float(below.mean() / 2 / len(second))
