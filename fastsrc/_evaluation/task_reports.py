"""How well several labels, or numbers, are predicted."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsrc._constants import Flags, Matrix, Vector
from fastsrc._display.tables import data_frame
from fastsrc._evaluation.reports import ByClass, by_class


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class MultilabelReport(ByClass):
    """How well each of several labels is predicted.

    Attributes
    ----------
    classes, precision, recall, f1, support : ndarray
        As in `Report`.
    micro_f1, macro_f1 : float
        The F1 of all the labels' counts together, and the mean of each label's F1.
    top_k_micro_f1, top_k_macro_f1 : float
        The same if each entry is given as many labels as it truly has, as most papers do.
    error : float
        1 − ``micro_f1``.

    Examples
    --------
    >>> import numpy as np, fastsrc
    >>> A, y = np.kron(np.eye(2), 1 - np.eye(4)), ["a|b"] * 4 + ["b|c"] * 4
    >>> fastsrc.loo(A, y, "spread", task="multilabel").report().micro_f1
    1.0
    """

    top_k_micro_f1: float
    top_k_macro_f1: float

    def _figures(self) -> dict[str, float]:
        names = "error", "micro_f1", "macro_f1", "top_k_micro_f1", "top_k_macro_f1"
        return {name: getattr(self, name) for name in names}

    def _headline(self) -> str:
        return f"micro-F1 {self.micro_f1:.2%}, macro-F1 {self.macro_f1:.2%}"

    def _footer(self) -> str:
        return (
            f"{self._headline()}; given each entry's number of labels, "
            f"{self.top_k_micro_f1:.2%} and {self.top_k_macro_f1:.2%}"
        )


def multilabel_report(
    classes: NDArray[Any], truth: Flags, predicted: Flags, scores: Matrix
) -> MultilabelReport:
    """The report for entries × labels."""

    def figures(marks: Flags) -> dict[str, Any]:
        support, named, right = (each.sum(axis=0) for each in (truth, marks, truth & marks))
        return by_class(classes, support, named, right, np.ones(len(classes), bool))

    ranks = np.argsort(np.argsort(-scores, axis=1, kind="stable"), axis=1)
    own, top = figures(predicted), figures(ranks < truth.sum(axis=1, keepdims=True))
    return MultilabelReport(
        **own,
        error=1 - own["micro_f1"],
        top_k_micro_f1=top["micro_f1"],
        top_k_macro_f1=top["macro_f1"],
    )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class NumericReport:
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

    def to_frame(self) -> Any:
        """A pandas DataFrame of one row.

        Examples
        --------
        >>> import fastsrc
        >>> result = fastsrc.loo([[0, 1], [1, 0]], [1, 3], "spread", task="numeric")
        >>> list(result.report().to_frame())
        ['r2', 'mean_absolute_error', 'baseline_error']
        """
        return data_frame(self._columns())

    def _columns(self) -> dict[str, Vector]:
        return {name: np.array([value]) for name, value in vars(self).items()}

    def _figures(self) -> dict[str, float]:
        return {"error": self.error, "r2": self.r2}

    def _headline(self) -> str:
        return f"R² {self.r2:.3f}, mean absolute error {self.error:.4g}"

    def __repr__(self) -> str:
        return f"{self._headline()}; always naming the median errs {self.baseline_error:.4g}"


def numeric_report(truth: Vector, predicted: Vector) -> NumericReport:
    """The report for these numbers."""
    misses, size = predicted - truth, np.ptp(truth)
    return NumericReport(
        r2=float(1 - np.mean((misses / size) ** 2) / np.var(truth / size)) if size else np.nan,
        mean_absolute_error=float(abs(misses).mean()),
        baseline_error=float(abs(truth - np.median(truth)).mean()),
    )
