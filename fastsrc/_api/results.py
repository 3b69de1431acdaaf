"""What the classifying calls return."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsrc._checks import import_extra
from fastsrc._constants import STATUS_NAMES
from fastsrc._display.tables import Shares, as_lists, column_notes, data_frame
from fastsrc._methods.base import Method
from fastsrc._promises import PROMISES
from fastsrc._tasks import TASKS


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result:
    """Predicted labels, an entry per vertex or query.

    Attributes
    ----------
    vertices : ndarray
        The caller's ids.
    predicted : ndarray
        The caller's label values. For several labels, entries × classes of booleans.
    classes : ndarray
        The labels, sorted, or in the order of a table's columns. Empty for numbers.
    scores : ndarray, entries × classes
        The highest wins. A class without atoms scores -inf. Numbers have one column.
    margin : ndarray
        The best score less the next. For several labels, the least distance from a score to the
        threshold; for numbers, inf.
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
        From "blend": entries × classes. With several labels, a row need not add up to 1.
    weights : ndarray or None
        From "blend": what the scores of each of ``method.candidates`` are multiplied by. In a
        `LOOResult`, a row for each of the ten folds, of NaN for a fold without entries.
    relations : dict or None
        From "blend" on several relations: the share of its weight on the members that read each.
        "(all relations)" and "(attributes alone)" have the rest.
    preparation : dict or None
        What was done with each column of ``features``, or of a DataFrame.
    sets : ndarray or None
        With ``confidence``: entries × classes, true for the classes that are not ruled out.
    answered : ndarray or None
        With ``max_error``: whether each entry is sure enough. ``predicted`` has a guess either way.
    least_margin : float, ndarray or None
        With ``max_error``: the margin from which entries are answered, or inf if none can be.
        With ``per_class``, one for each predicted class.
    reasons : ndarray or None
        With ``reasons``: a text for each entry.
    typicality : ndarray or None
        With ``novelty``: a p-value for each entry, which is small if little labelled data is near.
    intervals : ndarray or None
        With ``confidence``, for numbers: entries × 2, the low and the high end.
    task : str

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
    task: str = "classes"
    relations: dict[Any, float] | None = None
    _promised: Mapping[str, Any] = field(default_factory=dict)

    def __getattr__(self, name: str) -> Any:
        if any(name in promise.fields for promise in PROMISES):
            return self._promised.get(name)
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *(name for promise in PROMISES for name in promise.fields)]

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

    def to_dict(self, scores: bool = True) -> dict[str, list[Any]]:
        """The columns of `to_frame` as lists, with those of the classes if ``scores``.

        Examples
        --------
        >>> import fastsrc
        >>> fastsrc.predict([[0], [2]], ["a", "b"], [[3]], "linear").to_dict()["predicted"]
        ['b']
        """
        columns = as_lists(self._columns() | (self._class_columns() if scores else {}))
        shares = ["typicality", "concentration"]
        shares += [] if self.probabilities is None else ["margin", *self._class_columns()]
        return columns | {name: Shares(columns[name]) for name in shares if name in columns}

    def to_series(self) -> Any:
        """The predictions as a pandas Series, indexed by id. Several labels are a tuple.

        Examples
        --------
        >>> import fastsrc
        >>> fastsrc.predict([[1, 0, 0], [0, 1, 1]], ["a", "b"], [[0, 2, 1]]).to_series().to_dict()
        {0: 'b'}
        """
        pandas = import_extra("pandas", "pandas")
        index = pandas.Index(self.vertices, tupleize_cols=False)
        return pandas.Series(self._cells(self.predicted), index, name="predicted", copy=True)

    def _cells(self, targets: Any) -> Any:
        return self._listed(targets) if np.ndim(targets) == 2 else targets

    def _class_columns(self) -> dict[str, NDArray[np.float64]]:
        name = "score" if self.probabilities is None else "probability"
        table = self.scores if self.probabilities is None else self.probabilities
        return {f"{name}_{label}": table[:, k] for k, label in enumerate(self.classes)}

    def _columns(self) -> dict[str, NDArray[Any]]:
        columns: dict[str, Any] = {"vertex": self.vertices, "predicted": self.predicted}
        columns["truth"] = getattr(self, "truth", None)
        for promise in PROMISES:
            columns |= promise.columns_beside_predictions(self)
        columns["margin"] = None if TASKS[self.task].is_quantity else self.margin
        columns |= {"status": self.status, "concentration": self.concentration}
        for promise in PROMISES:
            columns |= promise.columns(self)
        return {name: self._cells(each) for name, each in columns.items() if each is not None}

    def _listed(self, marks: NDArray[np.bool_]) -> NDArray[Any]:
        """For each entry, a tuple of the classes that are marked."""
        return np.fromiter((tuple(self.classes[row].tolist()) for row in marks), object, len(marks))

    def _summary(self) -> str:
        counts = [(name, np.count_nonzero(self.status == name)) for name in STATUS_NAMES]
        statuses = "".join(f", {count} {name}" for name, count in counts if count)
        statuses += "" if self.answered is None else f", {self.answered.sum()} answered"
        return (
            f"{len(self.vertices)} entries, {TASKS[self.task].summary(len(self.classes))}{statuses}"
        )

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
