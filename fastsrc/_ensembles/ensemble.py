"""What the methods that are made of other methods share."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol, Self

import numpy as np

from fastsrc._constants import Integers
from fastsrc._ensembles.member_fits import MemberFits
from fastsrc._ensembles.members import OF_THE_CALL, Member
from fastsrc._ensembles.missing_relations import kept_relations, relation_levels
from fastsrc._ensembles.thinning import THINNED_LABELS, USUAL, levels_of
from fastsrc._ensembles.validation import Validation
from fastsrc._memo import Memo
from fastsrc._methods.base import Fitted, Method, Reasons, example_graphs
from fastsrc._methods.folds import N_FOLDS, Folds
from fastsrc._options import option
from fastsrc._runtime.memory import PASSING_SCORES
from fastsrc._runtime.progress import Advance, progress_bar
from fastsrc._runtime.scheduler import Scheduler
from fastsrc._tasks.base import Targets
from fastsrc._tasks.scores import Scores
from fastsrc._training.requests import NewRequest, Request, unlabelled
from fastsrc._training.training import Training

# A sample of the labels has this many for each class, within these limits. More change little.
_PER_CLASS, _ENOUGH_LABELS, _MOST_LABELS = 150, 3500, 6000
_FEWEST_LABELS = 1000  # whatever their memory


class Combination(Protocol):
    """A choice or a blend of the members. It answers as a `Fitted` does."""

    @property
    def used(self) -> Mapping[int, Fitted[Any]]: ...
    def on(self, data: Training) -> "Combination": ...
    def prepare(self, scheduler: Scheduler) -> None: ...
    def score(self, request: Request, scheduler: Scheduler) -> Scores: ...
    def reasons(self, request: Request, scheduler: Scheduler) -> Reasons: ...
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

    def _validation(self, targets: Targets, tables: int, level: int | None = None) -> Validation:
        """All the labels, or a sample where this many tables of their scores would be too large."""
        enough = np.clip(_PER_CLASS * targets.count, _ENOUGH_LABELS, _MOST_LABELS)
        most = np.clip(PASSING_SCORES // (tables * targets.count), _FEWEST_LABELS, enough)
        return Validation(
            targets, self.metric == "balanced", most if level is None else THINNED_LABELS
        )

    def _compile(self) -> None:
        members = self._with_members(example_graphs()[0])[1]
        for method in {each.method._name: each.method for each in members}.values():
            method._compile()


class Rules:
    """A combination for the usual queries, and one for each level of `thinning` that comes up."""

    def __init__(self, method: Ensemble, members: list[Member], data: Training, usual: Combination):
        self.method, self.members, self.data = method, members, data
        self.by_level, self.memo = {USUAL: (members, usual)}, Memo()
        self.thins_own_rows = True  # a saved model may have given them other answers

    def at(self, level: int, scheduler: Scheduler) -> Combination:
        """It is learnt from the members that need no edges, or also from those that may serve."""
        if level not in self.by_level:
            with self.memo.lock:
                if level not in self.by_level:
                    self.by_level[level] = self._learnt_at(level, scheduler)
        return self.by_level[level][1]

    def _learnt_at(self, level: int, scheduler: Scheduler) -> tuple[list[Member], Combination]:
        members, used = [m for m in self.members if m.ignores_edges], self.by_level[USUAL][1].used
        if level < USUAL:
            names = kept_relations(self.data, level)
            if not (alone := [m for m in self.members if m.relation in names]):
                return self.by_level[USUAL]
            members += [each for each in alone if each not in members]
        if is_thinned := level > 0 or not members:
            numbered = enumerate(self.members)
            members = [m for i, m in numbered if i in used or m in members or m.is_quick]
        fits = MemberFits(members, self.data, scheduler.locally(), shared=False)
        for number, fitted in used.items():  # so that a model keeps each only once
            if self.members[number] in members:
                fits.adopt(members.index(self.members[number]), fitted)
        fits.level = level if is_thinned else None
        return members, self.method._learn(fits, self.data.targets, lambda _: None)

    def levels(self, request: Request, data: Training | None = None) -> Integers:
        """Of each query. ``data`` may have more vertices."""
        if self.thins_own_rows or data is not None or isinstance(request, NewRequest):
            levels = levels_of(data := data or self.data, request)
            if len(data.observations.relations) < 2:
                return levels
            lacking = relation_levels(data, request, self._best_relations())
            return np.where(lacking == USUAL, levels, lacking)
        return np.full(len(request.rows), USUAL)

    def _best_relations(self) -> list[int]:
        """By the number of their own members that the usual combination uses."""
        used = [self.members[number].relation for number in self.by_level[USUAL][1].used]
        counts = [used.count(each.name) for each in self.data.observations.relations]
        return sorted(range(len(counts)), key=lambda number: -counts[number])

    def score(self, request: Request, scheduler: Scheduler, data: Training | None = None) -> Scores:
        """Each query by the combination for its level."""

        def score(level: int, request: Request) -> Scores:
            rule = self.at(level, scheduler)
            return (rule if data is None else rule.on(data)).score(request, scheduler)

        scored, levels = score(USUAL, request), self.levels(request, data)
        for level in np.unique(levels[levels != USUAL]).tolist():
            places = np.flatnonzero(levels == level)
            scored = scored.with_rows(places, score(level, request.part(places)))
        return scored


def _learnt(method: Ensemble, members: list[Member], data: Training, scheduler: Scheduler) -> Rules:
    with progress_bar(scheduler.progress, len(members)) as advance:
        fits = MemberFits(members, data, scheduler, shared=False)
        return Rules(method, members, data, method._learn(fits, data.targets, advance))


def _without_fold(method: Ensemble, fits: MemberFits, fold: int) -> Rules:
    targets = Folds(fits.data).without(fold)
    usual = method._learn(fits, targets, lambda _: None)
    return Rules(method, fits.members, replace(fits.data, targets=targets), usual)


def _score_fold(method: Ensemble, request: Request, fits: MemberFits, fold: int) -> Scores:
    """The queries in one fold, by rules that are learnt without it."""
    queries = request.rows[Folds(fits.data).of_row[request.rows] == fold]
    return _without_fold(method, fits.locally(), fold).score(Request(queries), fits.scheduler)


class FittedEnsemble(Fitted[Any]):
    """Rules from all the labels and, for held-out vertices, those without each fold's."""

    rules: Rules | None = None

    def __init__(self, method: Ensemble, data: Training) -> None:
        filled, self.members = method._with_members(data)
        super().__init__(filled, data)

    def prepare(self, scheduler: Scheduler) -> None:
        rules = self._on_all(scheduler)
        for level in {USUAL, *rules.levels(unlabelled(self.data)).tolist()}:
            rules.at(level, scheduler).prepare(scheduler)

    def score_vertices(self, request: Request, scheduler: Scheduler) -> Scores:
        return self._on_all(scheduler).score(request, scheduler)

    def score_in(self, data: Training, request: Request, scheduler: Scheduler) -> Scores:
        members = [each for each in self.members if each.scales_to(data, self.data)]
        if len(members) in (0, len(self.members)):
            return self._on_all(scheduler).score(request, scheduler, data)
        # Weights that suited the smaller graph would serve the remaining members badly.
        return _learnt(self.method, members, data, scheduler.quiet()).score(request, scheduler)

    def score_held_out(self, request: Request, scheduler: Scheduler) -> Scores:
        folds, fits = Folds(self.data), MemberFits(self.members, self.data, scheduler, shared=True)
        numbers = folds.among(request)
        with progress_bar(scheduler.progress, len(numbers)) as advance:
            parts = fits.each(partial(_score_fold, self.method, request), numbers, advance)
        by_fold = dict(zip(numbers, parts, strict=True))
        scored = folds.score(request, lambda fold, _: by_fold[fold])
        abouts = [by_fold[fold].about if fold in by_fold else None for fold in range(N_FOLDS)]
        return scored._replace(about={**scored.about, **self.method._about_folds(abouts)})

    def score_to_calibrate(self, request: Request, scheduler: Scheduler) -> Scores:
        if self.method._gives_probabilities:
            return self.score(request, scheduler)
        return self.score_vertices(request, scheduler)  # the folds' choices do not compare

    def state(self, scheduler: Scheduler) -> dict[str, Any]:
        rules = self._on_all(scheduler)
        states = {
            level: {"members": [each.state() for each in members], **rule.state(scheduler)}
            for level, (members, rule) in sorted(rules.by_level.items())
            if level == USUAL or level in rules.levels(unlabelled(self.data))
        }
        return states.pop(USUAL) | {"thinned": states if rules.thins_own_rows else None}

    def restore(self, state: dict[str, Any]) -> None:
        def restored(state: dict[str, Any]) -> tuple[list[Member], Combination]:
            members = [Member.restored(each) for each in state["members"]]
            return members, self.method._restored(members, self.data, state)

        self.members, usual = restored(state)
        self.rules = rules = Rules(self.method, self.members, self.data, usual)
        rules.thins_own_rows = (thinned := state.get("thinned")) is not None
        rules.by_level |= {level: restored(each) for level, each in (thinned or {}).items()}

    def reasons(self, request: Request, scheduler: Scheduler) -> Reasons:
        rules = self._on_all(scheduler)
        return rules.at(int(rules.levels(request)[0]), scheduler).reasons(request, scheduler)

    def without(self, row: int, scheduler: Scheduler) -> "FittedEnsemble":
        def make() -> FittedEnsemble:
            fits = self.memo.recall(
                "folds", partial(MemberFits, self.members, self.data, scheduler.locally(), True)
            )
            rest, rules = copy(self), _without_fold(self.method, fits, fold)
            vars(rest).update(rules=rules, data=rules.data, memo=Memo(), calibration={})
            return rest

        return self.memo.recall(("without", fold := int(Folds(self.data).of_row[row])), make)

    def _on_all(self, scheduler: Scheduler) -> Rules:
        if self.rules is None:
            self.rules = _learnt(self.method, self.members, self.data, scheduler)
        return self.rules
