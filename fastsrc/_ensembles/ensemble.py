"""What the methods that are made of other methods share."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol, Self

import numpy as np

from fastsrc._ensembles.member_fits import MemberFits
from fastsrc._ensembles.members import OF_THE_CALL, Member
from fastsrc._ensembles.validation import Validation
from fastsrc._methods.base import Fitted, Method, Reasons, example_graphs
from fastsrc._methods.folds import Folds
from fastsrc._options import option
from fastsrc._runtime.memory import PASSING_SCORES
from fastsrc._runtime.progress import Advance, progress_bar
from fastsrc._runtime.scheduler import Scheduler
from fastsrc._tasks.base import Targets
from fastsrc._tasks.scores import Scores
from fastsrc._training.requests import HeldOutRequest, Request
from fastsrc._training.training import Training

# A sample of the labels has this many for each class, within these limits. More change little.
_PER_CLASS, _ENOUGH_LABELS, _MOST_LABELS = 150, 3500, 6000
_FEWEST_LABELS = 1000  # whatever their memory


class Combination(Protocol):
    """A choice or a blend of the members. It answers as a `Fitted` does."""

    def prepare(self, scheduler: Scheduler) -> None: ...
    def score(self, request: Request, scheduler: Scheduler) -> Scores: ...
    def reasons(self, request: Request, label: int, scheduler: Scheduler) -> Reasons: ...
    def state(self, scheduler: Scheduler) -> dict[str, Any]: ...


@dataclass(frozen=True, kw_only=True)
class Ensemble(Method):
    """A method whose parts are other methods."""

    _uses_clusters = True  # for its sparse candidates
    _has_candidates = True
    _uses_reading = False

    candidates: Sequence[Mapping[str, Any]] | None = None
    metric: str = option("error", "balanced serves rare classes", choices=("error", "balanced"))

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.candidates is None:
            return
        is_list = isinstance(self.candidates, Sequence)
        if not is_list or not all(isinstance(each, Mapping) for each in self.candidates):
            raise TypeError('candidates must be a list of dicts, such as [{"method": "l1"}]')
        if not self.candidates:
            raise ValueError("candidates is empty; list at least one, or omit it")
        for candidate in self.candidates:
            Member(candidate)

    @abstractmethod
    def _defaults(self, data: Training) -> list[Member]:
        """The members that suit these data."""

    @abstractmethod
    def _learn(self, fits: MemberFits, targets: Targets, advance: Advance) -> Combination:
        """Choose or weigh the members by these targets."""

    @abstractmethod
    def _restored(
        self, members: list[Member], data: Training, state: dict[str, Any]
    ) -> Combination:
        """The rule whose state this is."""

    @abstractmethod
    def _about_folds(self, abouts: list[Any]) -> dict[str, Any]:
        """The fields of a result, from those of each fold or None."""

    def _guesses(self, data: Training, request: Request) -> None:
        """The members say which they are."""

    def _fit(self, data: Training) -> "FittedEnsemble":
        return FittedEnsemble(self, data)

    def _with_members(self, data: Training) -> tuple[Self, list[Member]]:
        """The method with its candidates filled in, and the members that they stand for."""
        if self.candidates is not None:
            return self, [Member(candidate, data.given) for candidate in self.candidates]
        members = self._defaults(data)
        own = [{k: v for k, v in m.keywords.items() if k not in OF_THE_CALL} for m in members]
        return replace(self, candidates=own), members

    def _validation(self, targets: Targets, tables: int) -> Validation:
        """All the labels, or a sample where this many tables of their scores would be too large."""
        enough = np.clip(_PER_CLASS * targets.count, _ENOUGH_LABELS, _MOST_LABELS)
        most = np.clip(PASSING_SCORES // (tables * targets.count), _FEWEST_LABELS, enough)
        return Validation(targets, self.metric == "balanced", most)

    def _compile(self) -> None:
        members = self._with_members(example_graphs()[0])[1]
        for method in {each.method._name: each.method for each in members}.values():
            method._compile()


def _score_fold(method: Ensemble, request: Request, fits: MemberFits, fold: int) -> Scores:
    """The queries in one fold, by a rule that is learnt without it."""
    folds, fits = Folds(fits.data), fits.locally()
    rule = method._learn(fits, folds.without(fold), lambda _: None)
    queries = request.rows[folds.of_row[request.rows] == fold]
    return rule.score(HeldOutRequest(queries), fits.scheduler)


class FittedEnsemble(Fitted[Any]):
    """A rule from all the labels and, for held-out vertices, one without each fold's."""

    rule: Any = None

    def __init__(self, method: Ensemble, data: Training) -> None:
        filled, self.members = method._with_members(data)
        super().__init__(filled, data)

    def prepare(self, scheduler: Scheduler) -> None:
        self._on_all(scheduler).prepare(scheduler)

    def score_vertices(self, request: Request, scheduler: Scheduler) -> Scores:
        return self._on_all(scheduler).score(request, scheduler)

    def score_held_out(self, request: Request, scheduler: Scheduler) -> Scores:
        folds, fits = Folds(self.data), MemberFits(self.members, self.data, scheduler, shared=True)
        numbers = folds.among(request)
        with progress_bar(scheduler.progress, len(numbers)) as advance:
            parts = fits.each(partial(_score_fold, self.method, request), numbers, advance)
        scored, abouts = folds.score(request, lambda fold, _: parts[numbers.index(fold)])
        return scored._replace(about={**scored.about, **self.method._about_folds(abouts)})

    def score_to_calibrate(self, request: Request, scheduler: Scheduler) -> Scores:
        if self.method._gives_probabilities:
            return self.score(request, scheduler)
        return self._on_all(scheduler).score(
            request, scheduler
        )  # candidates' scores do not compare

    def state(self, scheduler: Scheduler) -> dict[str, Any]:
        members = [each.state() for each in self.members]
        return {"members": members, **self._on_all(scheduler).state(scheduler)}

    def restore(self, state: dict[str, Any]) -> None:
        self.members = [Member.restored(each) for each in state["members"]]
        self.rule = self.method._restored(self.members, self.data, state)

    def reasons(self, request: Request, label: int, scheduler: Scheduler) -> Reasons:
        if not request.is_held_out:
            return self._on_all(scheduler).reasons(request, label, scheduler)
        folds, fits = Folds(self.data), MemberFits(self.members, self.data, scheduler, shared=True)
        rule = self.method._learn(fits, folds.without(folds.among(request)[0]), lambda _: None)
        return rule.reasons(request, label, scheduler)

    def _on_all(self, scheduler: Scheduler) -> Combination:
        if self.rule is None:
            with progress_bar(scheduler.progress, len(self.members)) as advance:
                fits = MemberFits(self.members, self.data, scheduler, shared=False)
                self.rule = self.method._learn(fits, self.data.targets, advance)
        return self.rule
