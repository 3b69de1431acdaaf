"""A number for each row."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fastsrc._constants import Integers, Matrix, Vector
from fastsrc._display.tables import Tabular
from fastsrc._inputs import cells
from fastsrc._inputs.labels import NO_LABELS, is_label
from fastsrc._tasks.base import Columns
from fastsrc._tasks.figures import Figures
from fastsrc._tasks.scores import Predictions, Scores


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class NumericReport(Tabular):
    """How well numbers are predicted.

    Attributes
    ----------
    r2 : float
        The share of the entries' variance that is explained, or NaN if they do not vary.
    mean_absolute_error, error : float
        Two names for one figure.
    baseline_error : float
        That of always naming the entries' median.

    Examples
    --------
    >>> import fastsrc
    >>> result = fastsrc.loo([[0], [1], [2]], [1, 3, 5], "linear", kind="features", task="numeric")
    >>> round(result.report().r2, 6)
    1.0
    """

    r2: float
    mean_absolute_error: float
    baseline_error: float

    @property
    def error(self) -> float:
        return self.mean_absolute_error

    def _columns(self) -> dict[str, Vector]:
        return {name: np.array([value]) for name, value in vars(self).items()}

    def _headline(self) -> str:
        return f"R² {self.r2:.3f}, mean absolute error {self.error:.4g}"

    def __repr__(self) -> str:
        return f"{self._headline()}; always naming the median errs {self.baseline_error:.4g}"


class Numeric(Columns):
    """One column of numbers."""

    task, constant_baseline, is_quantity = "numeric", "median", True

    @classmethod
    def from_values(cls, rows: Integers, values: NDArray[Any], count: int, unlabeled: Any) -> Self:
        known, whole = is_label(values, unlabeled), np.full(count, np.nan)
        try:
            whole[rows[known]] = cells.as_numbers("y", values[known])
        except (ValueError, TypeError) as error:
            cause = str(error).removeprefix("the column 'y' ").partition("; ")[0]
            raise ValueError(
                f'y {cause}; task="numeric" needs finite numbers, written as 1234.5, or gaps'
            ) from None
        is_known = ~np.isnan(whole)
        if not is_known.any():
            raise ValueError(NO_LABELS)
        return cls(is_known, whole[is_known, None], np.array(["value"]))

    def truth(self, rows: Integers) -> Vector:
        return super().truth(rows)[:, 0]

    def decide(self, scored: Scores, own_classes: Integers) -> Predictions:
        return Predictions(scored.scores[:, 0].copy(), np.full(len(own_classes), np.inf), scored)

    def classes(self) -> NDArray[Any]:
        return self.names[:0].copy()

    @staticmethod
    def summary(count: int) -> str:
        return "numeric"

    @classmethod
    def summary_of_values(cls, values: Collection[Any]) -> str:
        return "with numbers"

    @staticmethod
    def report(
        classes: NDArray[Any], truth: Vector, predicted: Vector, scores: Matrix
    ) -> NumericReport:
        misses, size = predicted - truth, np.ptp(truth)
        return NumericReport(
            r2=float(1 - np.mean((misses / size) ** 2) / np.var(truth / size)) if size else np.nan,
            mean_absolute_error=float(abs(misses).mean()),
            baseline_error=float(abs(truth - np.median(truth)).mean()),
        )

    def figures(self, truth: Vector, predictions: Predictions) -> Figures:
        report = self.report(self.names, truth, predictions.predicted, predictions.scored.scores)
        return Figures({"error": report.error, "r2": report.r2}, self.misfits(truth, predictions))

    def constant(self, truth: Vector) -> Predictions:
        scored = Scores.from_solve(np.full((len(truth), 1), np.median(truth)))
        return self.decide(scored, np.full(len(truth), -1))

    def misfits(self, truth: Vector, predictions: Predictions) -> Vector:
        return abs(predictions.predicted - truth)

    def within(self, predictions: Predictions, misfit: float) -> dict[str, Any]:
        return {"intervals": predictions.predicted[:, None] + [-misfit, misfit]}
