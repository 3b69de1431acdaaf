"""A number for each row."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fastsrc._checks import keyword
from fastsrc._constants import Flags, Integers, Matrix, Vector
from fastsrc._display.tables import Tabular
from fastsrc._inputs import cells
from fastsrc._inputs.labels import NO_LABELS
from fastsrc._inputs.markers import is_marked, is_present
from fastsrc._tasks.base import Columns
from fastsrc._tasks.figures import Figures
from fastsrc._tasks.scores import Predictions, Scores

_FEWEST_FOR_OUTLIERS, _MOST_OUTLIERS = 8, 5
_OUTLYING = 10  # times the range of the other targets, from their median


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

    def __init__(
        self,
        is_known: Flags,
        values: Matrix,
        names: NDArray[Any],
        is_table: bool = False,
        is_bounded: bool = True,
    ):
        super().__init__(is_known, values, names, is_table)
        self.is_bounded = is_bounded  # wild targets are clipped, and predictions keep their sign
        if is_bounded:
            self.values = _without_outliers(values[:, 0])[:, None]

    @classmethod
    def from_values(cls, rows: Integers, values: NDArray[Any], count: int, unlabeled: Any) -> Self:
        known, whole = cls.is_label(values, unlabeled), np.full(count, np.nan)
        try:
            whole[rows[known]] = cells.as_numbers("y", values[known]).values
        except (ValueError, TypeError) as error:
            cause = str(error).partition("; ")[0].replace("the column 'y'", "y")
            raise ValueError(
                f"{cause}; {keyword('task', 'numeric')} needs finite numbers, written as 1234.5, "
                "or gaps"
            ) from None
        is_known = ~np.isnan(whole)
        if not is_known.any():
            raise ValueError(NO_LABELS)
        return cls(is_known, whole[is_known, None], np.array(["value"]))

    @classmethod
    def is_label(cls, values: NDArray[Any], unlabeled: Any) -> Flags:
        return is_present(values) & ~is_marked(values, unlabeled)

    def state(self) -> dict[str, Any]:
        return super().state() | {"is_bounded": self.is_bounded}

    def as_they_are(self) -> Self:
        return type(self)(self.is_known, self.given, self.names, False, False)

    def truth(self, rows: Integers) -> Vector:
        return super().truth(rows)[:, 0]

    def decide(self, scored: Scores, own_atoms: Integers) -> Predictions:
        np.maximum(scored.scores[:, 0], self._floor(own_atoms), out=scored.scores[:, 0])
        return Predictions(scored.scores[:, 0].copy(), np.full(len(own_atoms), np.inf), scored)

    def _floor(self, own_atoms: Integers) -> Vector:
        """For each query, 0 if no other target is negative."""
        negative = self.memo.recall("negative", lambda: np.flatnonzero(self.given < 0))
        has_floor = self.is_bounded & (len(negative) == np.isin(own_atoms, negative[:1]))
        return np.where(has_floor, 0, -np.inf)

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

    def within(self, predictions: Predictions, misfit: Matrix) -> dict[str, Any]:
        intervals = predictions.predicted[:, None] + misfit * [-1, 1]
        return {"intervals": intervals.clip(self._floor(np.array([-1])))}


def _without_outliers(values: Vector) -> Vector:
    """Clip the few that are far beyond all the others, as a slip or a code for "none" is.

    A long tail has no such gap, and a larger group may be one that the data can tell.
    """
    if len(values) < _FEWEST_FOR_OUTLIERS:
        return values
    distances = abs(values - np.median(values))
    order = np.argsort(-distances, kind="stable")
    for count in range(min(1 + len(values) // 50, _MOST_OUTLIERS), 0, -1):
        rest = values[order[count:]]
        if distances[order[count - 1]] / _OUTLYING > np.ptp(rest) > 0:
            return values.clip(rest.min(), rest.max())
    return values
