"""How well several labels are predicted."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsrc._constants import Flags, Matrix
from fastsrc._tasks.reports import ByClass, by_class


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class MultilabelReport(ByClass):
    """How well each of several labels is predicted.

    Attributes
    ----------
    classes, precision, recall, f1, support, average_precision : ndarray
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
        _ranking=(scores, truth),
        error=1 - own["micro_f1"],
        top_k_micro_f1=top["micro_f1"],
        top_k_macro_f1=top["macro_f1"],
    )
