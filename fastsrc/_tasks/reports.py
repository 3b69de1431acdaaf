"""What is read off predictions whose truth is known: figures by class, and suspect labels."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsrc._constants import Flags, Integers, Matrix
from fastsrc._display.tables import Tabular, natural_order, text_table
from fastsrc._tasks.figures import average_precisions, wilson_interval

_SHOWN = 10


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ByClass(Tabular):
    """What the reports of classes and of several labels share."""

    classes: NDArray[Any]
    precision: NDArray[np.float64]
    recall: NDArray[np.float64]
    f1: NDArray[np.float64]
    support: NDArray[np.int64]
    error: float
    micro_f1: float = np.nan
    macro_f1: float = np.nan
    _ranking: tuple[Matrix, NDArray[Any]] | None = None  # the scores, and the truth

    @cached_property
    def average_precision(self) -> NDArray[np.float64]:
        """It takes a sort for each class, so it waits until it is asked for."""
        return (
            np.full(len(self.classes), np.nan)
            if self._ranking is None
            else average_precisions(*self._ranking)
        )

    def _columns(self) -> dict[str, NDArray[Any]]:
        names = "precision", "recall", "f1", "support", "average_precision"
        return {"class": self.classes} | {name: getattr(self, name) for name in names}

    def _footer(self) -> str:
        raise NotImplementedError

    def __repr__(self) -> str:
        shares = self.precision, self.recall, self.f1
        rows = [
            (
                self.classes[k],
                *(f"{each[k]:.3f}" for each in shares),
                self.support[k],
                f"{self.average_precision[k]:.3f}",
            )
            for k in natural_order(self.classes)
        ]
        return f"{text_table(list(self._columns()), rows)}\n{self._footer()}"


def by_class(
    classes: NDArray[Any], support: Integers, named: Integers, right: Integers, counted: Flags
) -> dict[str, Any]:
    """Those fields, from each class's counts. Macro-F1 is the mean over the ``counted`` ones."""
    f1 = 2 * right / np.maximum(support + named, 1)
    return {
        "classes": classes.copy(),
        "precision": right / np.maximum(named, 1),
        "recall": right / np.maximum(support, 1),
        "f1": f1,
        "support": support,
        "micro_f1": float(2 * right.sum() / max(support.sum() + named.sum(), 1)),
        "macro_f1": float(f1[counted].mean()),
    }


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Report(ByClass):
    """How well each class is predicted.

    Attributes
    ----------
    classes : ndarray
    precision, recall, f1, support : ndarray
        They follow ``classes``. A share of no entries is 0.
    average_precision : ndarray
        For each class, the mean precision at its entries, in a queue sorted by its score.
    error : float
    micro_f1, macro_f1 : float
        1 − ``error``, and the mean F1 of the classes that are true or predicted for some entry.
    balanced_error : float
        The mean of 1 − recall, over the classes that have entries.
    baseline_error : float
        The error of always naming the class with the most entries.

    Examples
    --------
    >>> import numpy as np, fastsrc
    >>> fastsrc.loo(np.kron(np.eye(2), 1 - np.eye(3)), list("aaabbb")).report()
    class  precision  recall     f1  support  average_precision
    a          1.000   1.000  1.000        3              1.000
    b          1.000   1.000  1.000        3              1.000
    Error 0.00%, balanced error 0.00%; always naming the largest class errs 50.00%
    """

    balanced_error: float
    baseline_error: float

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval for the error."""
        return wilson_interval(self.error, int(self.support.sum()))

    def _headline(self) -> str:
        return f"error {self.error:.2%}"

    def _footer(self) -> str:
        return (
            f"Error {self.error:.2%}, balanced error {self.balanced_error:.2%}; "
            + baseline_clause(self.error, self.baseline_error)
        )


def baseline_clause(error: float, baseline: float) -> str:
    """The largest class's error, and a warning where ours is not a fiftieth below it."""
    is_beaten = error <= 0.98 * baseline and baseline > 0
    verdict = "" if is_beaten else ", so these predictions are no better than that"
    return f"always naming the largest class errs {baseline:.2%}{verdict}"


def report_of(
    classes: NDArray[Any], truth: NDArray[np.int64], predicted: NDArray[np.int64], scores: Matrix
) -> Report:
    """The report for these class numbers."""
    support, named, right = (
        np.bincount(each, minlength=len(classes))
        for each in (truth, predicted, truth[truth == predicted])
    )
    fields = by_class(classes, support, named, right, support + named > 0)
    return Report(
        **fields,
        _ranking=(scores, truth),
        error=float(np.mean(truth != predicted)),
        balanced_error=float(1 - fields["recall"][support > 0].mean()),
        baseline_error=float((len(truth) - support.max()) / len(truth)),
    )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Suspects(Tabular):
    """Every entry, with those whose labels are most likely to be wrong first.

    Attributes
    ----------
    vertices, given : ndarray
        The ids, and their labels.
    likelier : ndarray
        The best of the other classes.
    strength : ndarray
        For "blend", the probability of any other class than the given one; otherwise, how far
        the likelier class scores above it. It is at most 0 where there is no evidence, or no
        other label of the class.
    n_mistakes : int
        How many entries were predicted to be of another class.

    Examples
    --------
    >>> import numpy as np, fastsrc
    >>> suspects = fastsrc.loo(np.kron(np.eye(2), 1 - np.eye(4)), list("aaabbbbb")).suspects()
    >>> int(suspects.vertices[0]), str(suspects.likelier[0])
    (3, 'a')
    """

    vertices: NDArray[Any]
    given: NDArray[Any]
    likelier: NDArray[Any]
    strength: NDArray[np.float64]
    n_mistakes: int

    def _columns(self) -> dict[str, NDArray[Any]]:
        names = "given", "likelier", "strength"
        return {"vertex": self.vertices} | {name: getattr(self, name) for name in names}

    def __repr__(self) -> str:
        count = self.n_mistakes
        shown = min(count, _SHOWN, int(np.count_nonzero(self.strength > 0)))
        columns = (column[:shown] for column in self._columns().values())
        rows = [(*cells, f"{strength:.3f}") for *cells, strength in zip(*columns, strict=True)]
        title = f"{count} of {len(self.vertices)} labels differ from their predictions"
        table = text_table(list(self._columns()), rows)
        return f"{title}. The most suspect:\n{table}" if shown else title
