"""What the classifying calls return."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsrc._checks import check_choice, warn
from fastsrc._constants import STATUS_NAMES
from fastsrc._display.tables import data_frame
from fastsrc._methods.base import Method


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result:
    """Predicted labels, an entry per vertex or query.

    Attributes
    ----------
    vertices : ndarray
        The caller's ids.
    predicted : ndarray
        The caller's label values.
    classes : ndarray
        The labels, sorted.
    scores : ndarray, entries × classes
        The highest wins. A class without atoms scores -inf.
    margin : ndarray
        The best score less the next.
    status : ndarray
        "ok", "tie", "no_evidence" or "not_converged".
    method
        The method, with its defaults filled in.
    concentration : ndarray or None
        From the sparse methods: 1 where a code lies in one class, 0 where it is spread evenly
        or empty.
    duality_gap : ndarray or None
        From the SVM: the largest gap among the solves behind each entry.
    chosen : dict, list or None
        From "auto": the call keywords that won. In a `LOOResult`, a list with those of each of
        the ten folds, and None for a fold without entries.
    candidate_errors : ndarray or None
        From "auto": the leave-one-out error of each of ``method.candidates``; in a `LOOResult`,
        its mean over the folds.

    Examples
    --------
    >>> import fastsrc
    >>> X, y = [[1, 0, 0], [0, 1, 1]], ["a", "b"]
    >>> result = fastsrc.predict(X, y, [[0, 2, 1]])
    >>> result.predicted.tolist(), result.status.tolist(), result.coverage
    (['b'], ['ok'], 1.0)
    """

    vertices: NDArray[Any]
    predicted: NDArray[Any]
    classes: NDArray[Any]
    scores: NDArray[np.float64]
    margin: NDArray[np.float64]
    status: NDArray[np.str_]
    method: Method
    concentration: NDArray[np.float64] | None = None
    duality_gap: NDArray[np.float64] | None = None
    chosen: Any = None
    candidate_errors: NDArray[np.float64] | None = None

    @property
    def coverage(self) -> float:
        """The share of the entries that had evidence; 1 if there are no entries."""
        return float(np.mean(self.status != "no_evidence")) if len(self.status) else 1.0

    def to_frame(self) -> Any:
        """The entries as a pandas DataFrame, with a ``score_`` column for each class.

        Examples
        --------
        >>> import fastsrc
        >>> result = fastsrc.predict([[1, 0, 0], [0, 1, 1]], ["a", "b"], [[0, 2, 1]])
        >>> result.to_frame()[["vertex", "predicted", "status"]]
           vertex predicted status
        0       0         b     ok
        """
        scores = {f"score_{label}": self.scores[:, k] for k, label in enumerate(self.classes)}
        return data_frame(self._columns() | scores)

    def _columns(self) -> dict[str, NDArray[Any]]:
        columns = {
            "vertex": self.vertices,
            "predicted": self.predicted,
            "truth": getattr(self, "truth", None),
            "margin": self.margin,
            "status": self.status,
            "concentration": self.concentration,
        }
        return {name: column for name, column in columns.items() if column is not None}

    def _summary(self) -> str:
        counts = [(name, np.count_nonzero(self.status == name)) for name in STATUS_NAMES]
        statuses = "".join(f", {count} {name}" for name, count in counts if count)
        return f"{len(self.vertices)} entries, {len(self.classes)} classes{statuses}"

    def __repr__(self) -> str:
        how = repr(self.method) if self.chosen is None else f"auto chose {self._choices()}"
        return f"<{type(self).__name__}: {self._summary()}; {how}>"

    def _choices(self) -> list[dict[str, Any]]:
        """The different candidates that "auto" chose."""
        chosen = self.chosen if isinstance(self.chosen, list) else [self.chosen]
        return [
            each for i, each in enumerate(chosen) if each is not None and each not in chosen[:i]
        ]


class RiskCurve(NamedTuple):
    """Answering only the entries at or above ``threshold`` gives this coverage and this error."""

    coverage: NDArray[np.float64]
    error: NDArray[np.float64]
    threshold: NDArray[np.float64]

    def to_frame(self) -> Any:
        """A pandas DataFrame with a row per threshold.

        Examples
        --------
        >>> import fastsrc
        >>> fastsrc.loo([[1, 1], [1, 1]], ["a", "a"]).risk_curve().to_frame()
           coverage  error  threshold
        0       1.0    0.0        inf
        """
        return data_frame(self._asdict())


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class LOOResult(Result):
    """A `Result` for labelled vertices, each predicted from the others.

    Attributes
    ----------
    truth : ndarray
        The labels that were held out.

    Examples
    --------
    >>> import fastsrc
    >>> A, y = fastsrc.simulate.sbm(100, [[0.6, 0.05], [0.05, 0.6]], [0.5, 0.5], rng=0)
    >>> result = fastsrc.loo(A, y)
    >>> result.error, int(result.confusion.trace())
    (0.0, 100)
    """

    truth: NDArray[Any]

    @property
    def error(self) -> float:
        """The share of all entries that are wrong, whatever their status."""
        return float(np.mean(self.predicted != self.truth))

    @property
    def confusion(self) -> NDArray[np.int64]:
        """Counts of entries, with the truth in rows and the prediction in columns."""
        count = len(self.classes)
        truth, predicted = (np.searchsorted(self.classes, v) for v in (self.truth, self.predicted))
        return np.bincount(truth * count + predicted, minlength=count**2).reshape(count, count)

    def risk_curve(self, by: str = "margin") -> RiskCurve:
        """Error against coverage, when the least certain entries are left unanswered.

        Parameters
        ----------
        by : {"margin", "concentration"}
            What measures certainty. Entries without evidence, or that did not converge, come
            last, at a threshold of -inf.

        Returns
        -------
        RiskCurve
            The arrays ``coverage`` (rising to 1), ``error`` and ``threshold``.

        Examples
        --------
        >>> import fastsrc
        >>> A, y = fastsrc.simulate.sbm(90, [[0.3, 0.1], [0.1, 0.3]], [0.5, 0.5], rng=0)
        >>> result = fastsrc.loo(A, y)
        >>> risk = result.risk_curve()
        >>> float(risk.error[0]), float(risk.error[-1]) == result.error
        (0.0, True)
        """
        check_choice("by", by, ("margin", "concentration"))
        if getattr(self, by) is None:
            raise ValueError('only the sparse methods give a concentration; use by="margin"')
        if len(self._choices()) > 1:
            warn(f'"auto" chose several candidates, whose {by}s do not compare; run one of chosen')
        certainty = np.where(np.isin(self.status, ["ok", "tie"]), getattr(self, by), -np.inf)
        doubts, level = np.unique(-certainty, return_inverse=True)
        answered = np.cumsum(np.bincount(level))
        wrong = np.cumsum(np.bincount(level, self.predicted != self.truth))
        return RiskCurve(answered / len(level), wrong / answered, -doubts)

    def _summary(self) -> str:
        return f"error {self.error:.2%}, {super()._summary()}"
