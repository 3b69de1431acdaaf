"""What the classifying calls return."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsrc._checks import check_choice, warn
from fastsrc._constants import STATUS_NAMES
from fastsrc._display.tables import column_notes, data_frame, describe
from fastsrc._evaluation.reports import Report, Suspects, baseline_clause, report_of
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
        "ok", "tie", "no_evidence", "not_converged" or "ill_conditioned".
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
        From "auto": the cross-validated error of each of ``method.candidates``; in a `LOOResult`,
        its mean over the folds.
    probabilities : ndarray or None
        From "blend": entries × classes.
    weights : ndarray or None
        From "blend": what the scores of each of ``method.candidates`` are multiplied by. In a
        `LOOResult`, a row for each of the ten folds, of NaN for a fold without entries.
    preparation : dict or None
        What was done with each column of ``features``, or of a DataFrame.
    sets : ndarray or None
        With ``confidence``: entries × classes, true for the classes that are not ruled out.
    answered : ndarray or None
        With ``max_error``: whether each entry is sure enough. ``predicted`` has a guess either way.
    least_margin : float or None
        With ``max_error``: the margin from which entries are answered, or inf if none can be.
    typicality : ndarray or None
        With ``novelty``: a p-value for each entry, which is small if little labelled data is near.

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
    probabilities: NDArray[np.float64] | None = None
    weights: NDArray[np.float64] | None = None
    preparation: dict[Any, str] | None = None
    sets: NDArray[np.bool_] | None = None
    answered: NDArray[np.bool_] | None = None
    least_margin: float | None = None
    typicality: NDArray[np.float64] | None = None

    @property
    def coverage(self) -> float:
        """The share of the entries that had evidence; 1 if there are no entries."""
        return float(np.mean(self.status != "no_evidence")) if len(self.status) else 1.0

    def to_frame(self) -> Any:
        """The entries as a pandas DataFrame, with a ``score_`` or ``probability_`` for each class.

        Examples
        --------
        >>> import fastsrc
        >>> result = fastsrc.predict([[1, 0, 0], [0, 1, 1]], ["a", "b"], [[0, 2, 1]])
        >>> result.to_frame()[["vertex", "predicted", "status"]]
           vertex predicted status
        0       0         b     ok
        """
        return data_frame(self._columns() | self._class_columns())

    def _class_columns(self) -> dict[str, NDArray[np.float64]]:
        name = "score" if self.probabilities is None else "probability"
        table = self.scores if self.probabilities is None else self.probabilities
        return {f"{name}_{label}": table[:, k] for k, label in enumerate(self.classes)}

    def _certainty(self, by: str) -> NDArray[np.float64]:
        return np.where(np.isin(self.status, ["ok", "tie"]), getattr(self, by), -np.inf)

    def _columns(self) -> dict[str, NDArray[Any]]:
        columns = {
            "vertex": self.vertices,
            "predicted": self.predicted,
            "truth": getattr(self, "truth", None),
            "margin": self.margin,
            "status": self.status,
            "concentration": self.concentration,
            "answered": self.answered,
            "set": None if self.sets is None else self._listed(self.sets),
            "typicality": self.typicality,
        }
        return {name: column for name, column in columns.items() if column is not None}

    def _listed(self, marks: NDArray[np.bool_]) -> NDArray[Any]:
        """For each entry, a tuple of the classes that are marked."""
        return np.fromiter((tuple(self.classes[row].tolist()) for row in marks), object, len(marks))

    def _summary(self) -> str:
        counts = [(name, np.count_nonzero(self.status == name)) for name in STATUS_NAMES]
        statuses = "".join(f", {count} {name}" for name, count in counts if count)
        statuses += "" if self.answered is None else f", {self.answered.sum()} answered"
        return f"{len(self.vertices)} entries, {len(self.classes)} classes{statuses}"

    def __repr__(self) -> str:
        columns = f"; columns: {column_notes(self.preparation, 6)}" if self.preparation else ""
        return f"<{type(self).__name__}: {self._summary()}; {self._how()}{columns}>"

    def _how(self) -> str:
        if self.weights is not None:
            used = np.count_nonzero(np.nansum(np.atleast_2d(self.weights), axis=0))
            return f"a blend of {used} of {self.weights.shape[-1]} candidates"
        return repr(self.method) if self.chosen is None else f"auto chose {self._choices()}"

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
    is_split : bool
        Whether they were all hidden at once, by `evaluate`.
    folds : ndarray or None
        From `loo` with "trees", "auto" or "blend": each entry's fold, and so its place in
        ``chosen`` or ``weights``.

    Examples
    --------
    >>> import fastsrc
    >>> A, y = fastsrc.simulate.sbm(100, [[0.6, 0.05], [0.05, 0.6]], [0.5, 0.5], rng=0)
    >>> result = fastsrc.loo(A, y)
    >>> result.error, int(result.confusion.trace())
    (0.0, 100)
    """

    truth: NDArray[Any]
    is_split: bool = False
    folds: NDArray[np.int64] | None = None

    @property
    def error(self) -> float:
        """The share of all entries that are wrong, whatever their status."""
        return int(np.count_nonzero(self.predicted != self.truth)) / len(self.truth)

    @property
    def confusion(self) -> NDArray[np.int64]:
        """Counts of entries, with the truth in rows and the prediction in columns."""
        count = len(self.classes)
        truth, predicted = self._numbers()
        return np.bincount(truth * count + predicted, minlength=count**2).reshape(count, count)

    def report(self) -> Report:
        """Precision, recall, F1 and support by class, and the errors to judge them by.

        Returns
        -------
        Report

        Examples
        --------
        >>> import numpy as np, fastsrc
        >>> report = fastsrc.loo(np.kron(np.eye(2), 1 - np.eye(3)), list("aaabbb")).report()
        >>> report.recall.tolist(), report.baseline_error
        ([1.0, 1.0], 0.5)
        """
        return report_of(self.classes, *self._numbers())

    def suspects(self) -> Suspects:
        """The entries, with those whose labels are most likely to be wrong first.

        Returns
        -------
        Suspects

        Examples
        --------
        >>> import numpy as np, fastsrc
        >>> fastsrc.loo(np.kron(np.eye(2), 1 - np.eye(4)), list("aaabbbbb")).suspects()
        1 of 8 labels differ from their predictions. The most suspect:
        vertex  given  likelier  strength
        3           b         a     1.000
        """
        self._warn_of_mixed_scales("scores")
        entries, truth = np.arange(len(self.truth)), self._numbers()[0]
        others = self.scores.copy()
        others[entries, truth] = -np.inf
        likelier = others.argmax(axis=1)
        strength = others[entries, likelier] - self.scores[entries, truth]
        if self.probabilities is not None:  # this finds more than the likelier class's lead does
            strength = 1 - self.probabilities[entries, truth]
        # Without another label of its class, a vertex could not have been predicted right.
        is_unchecked = self.scores[entries, truth] == -np.inf
        if self.probabilities is not None:
            is_unchecked |= self.probabilities[entries, truth] == 0
        is_unchecked |= self.status == "no_evidence"
        strength = np.where(is_unchecked, np.minimum(strength, 0), strength)
        order = np.argsort(-strength, kind="stable")
        return Suspects(
            vertices=self.vertices[order],
            given=self.truth[order],
            likelier=self.classes[likelier[order]],
            strength=strength[order],
            n_mistakes=int(np.count_nonzero(self.predicted != self.truth)),
        )

    def risk_curve(self, by: str = "margin") -> RiskCurve:
        """Error against coverage, when the least certain entries are left unanswered.

        Parameters
        ----------
        by : {"margin", "concentration"}
            What measures certainty. Entries whose status is neither "ok" nor "tie" come last,
            at a threshold of -inf.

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
        self._warn_of_mixed_scales(f"{by}s")
        negated, level = np.unique(-self._certainty(by), return_inverse=True)
        answered = np.cumsum(np.bincount(level))
        wrong = np.cumsum(np.bincount(level, self.predicted != self.truth))
        return RiskCurve(answered / len(level), wrong / answered, -negated)

    def _summary(self) -> str:
        return f"error {self.error:.2%}, {super()._summary()}"

    def _how(self) -> str:
        return f"{super()._how()}; {baseline_clause(self.error, self.report().baseline_error)}"

    def _columns(self) -> dict[str, NDArray[Any]]:
        if self.chosen is None or self.folds is None:
            return super()._columns()
        names = np.array([describe(each) if each is not None else "" for each in self.chosen])
        return super()._columns() | {"candidate": names[self.folds]}

    def _numbers(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        return self.classes.searchsorted(self.truth), self.classes.searchsorted(self.predicted)

    def _warn_of_mixed_scales(self, what: str) -> None:
        if len(self._choices()) > 1:
            warn(f'"auto" chose several candidates, whose {what} do not compare; run one of chosen')
