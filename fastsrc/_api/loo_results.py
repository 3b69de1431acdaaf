"""A result whose truth is known."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsrc._api.results import Result
from fastsrc._checks import check_choice, warn
from fastsrc._display.tables import data_frame, describe
from fastsrc._tasks import TASKS
from fastsrc._tasks.reports import Suspects, baseline_clause


class RiskCurve(NamedTuple):
    """Answering only the entries at or above ``threshold`` gives this coverage and this error."""

    coverage: NDArray[np.float64]
    error: NDArray[np.float64]
    threshold: NDArray[np.float64]

    def to_frame(self) -> Any:
        """A pandas DataFrame with a row per threshold.

        Examples
        --------
        >>> import numpy as np, fastsrc
        >>> result = fastsrc.loo(np.kron(np.eye(2), 1 - np.eye(3)), list("aaabbb"))
        >>> result.risk_curve().to_frame()
           coverage  error  threshold
        0       1.0    0.0        1.0
        """
        return data_frame(self._asdict())


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class LOOResult(Result):
    """A `Result` for labelled vertices, each predicted from the others.

    Attributes
    ----------
    truth : ndarray
        The labels that were held out, in the form of ``predicted``.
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
        """The share of all entries that are wrong; or 1 − micro-F1; or the mean absolute error."""
        if not TASKS[self.task].has_classes:
            return self.report().error
        return int(np.count_nonzero(self.predicted != self.truth)) / len(self.truth)

    @property
    def confusion(self) -> NDArray[np.int64]:
        """Counts of entries, with the truth in rows and the prediction in columns."""
        self._require_classes("confusion")
        count = len(self.classes)
        truth, predicted = self._numbers()
        return np.bincount(truth * count + predicted, minlength=count**2).reshape(count, count)

    def report(self) -> Any:
        """Precision, recall, F1 and support by class, and the errors to judge them by.

        Returns
        -------
        Report, MultilabelReport or NumericReport
            As the task is.

        Examples
        --------
        >>> import numpy as np, fastsrc
        >>> report = fastsrc.loo(np.kron(np.eye(2), 1 - np.eye(3)), list("aaabbb")).report()
        >>> report.recall.tolist(), report.baseline_error
        ([1.0, 1.0], 0.5)
        """
        return TASKS[self.task].report(self.classes, self.truth, self.predicted, self.scores)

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
        self._require_classes("suspects")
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
        self._require_classes("risk_curve")
        check_choice("by", by, ("margin", "concentration"))
        if getattr(self, by) is None:
            raise ValueError('only the sparse methods give a concentration; use by="margin"')
        self._warn_of_mixed_scales(f"{by}s")
        certainty = np.where(np.isin(self.status, ["ok", "tie"]), getattr(self, by), -np.inf)
        negated, level = np.unique(-certainty, return_inverse=True)
        answered = np.cumsum(np.bincount(level))
        wrong = np.cumsum(np.bincount(level, self.predicted != self.truth))
        return RiskCurve(answered / len(level), wrong / answered, -negated)

    def _summary(self) -> str:
        return f"{self.report()._headline()}, {super()._summary()}"

    def _how(self) -> str:
        if not TASKS[self.task].has_classes:
            return super()._how()
        return f"{super()._how()}; {baseline_clause(self.error, self.report().baseline_error)}"

    def _columns(self) -> dict[str, NDArray[Any]]:
        if self.chosen is None or self.folds is None:
            return super()._columns()
        names = np.array([describe(each) if each is not None else "" for each in self.chosen])
        return super()._columns() | {"candidate": names[self.folds]}

    def _require_classes(self, what: str) -> None:
        TASKS[self.task].require_classes(what, "use report()")

    def _numbers(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        return self.classes.searchsorted(self.truth), self.classes.searchsorted(self.predicted)

    def _warn_of_mixed_scales(self, what: str) -> None:
        if len(self._choices()) > 1:
            warn(f'"auto" chose several candidates, whose {what} do not compare; run one of chosen')
