"""A method's figures on one trial, and how sure one can be of them."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr, stdtr

from fastsrc._constants import Integers, Matrix
from fastsrc._evaluation.reports import report_of
from fastsrc._evaluation.task_reports import multilabel_report, numeric_report
from fastsrc._inputs.targets import Targets
from fastsrc._training.shift import auc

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


def figures_of(
    targets: Targets, truth: NDArray[Any], predicted: NDArray[Any], scores: Matrix
) -> Figures:
    """From decisions, in the form of ``truth``."""
    if targets.task == "numeric":
        return Figures(numeric_report(truth, predicted)._figures(), abs(predicted - truth))
    if targets.task == "multilabel":
        metrics = multilabel_report(targets.names, truth, predicted, scores)._figures()
        # 1 − F1 is a ratio of two sums. These are its terms, to first order.
        wrong, marked = (truth != predicted).sum(axis=1), truth.sum(axis=1) + predicted.sum(axis=1)
        error = metrics["error"]
        return Figures(metrics, error + (wrong - error * marked) / (marked.mean() or 1))
    report = report_of(targets.names, truth, predicted)
    metrics = {"error": report.error, "auc": _mean_auc(truth, scores), "macro_f1": report.macro_f1}
    return Figures(metrics, predicted != truth)


def _mean_auc(truth: Integers, scores: Matrix) -> float:
    """Of each class against the rest, or NaN if the entries are of one class."""
    present, scores = np.unique(truth), np.nan_to_num(scores, neginf=-1e300)
    if len(present) < 2:
        return np.nan
    if scores.shape[1] == 2:  # the decision is by the difference
        return auc(scores[:, 1] - scores[:, 0], truth == 1)
    return float(np.mean([auc(scores[:, k], truth == k) for k in present]))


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
