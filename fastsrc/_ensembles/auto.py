"""Choose a method and a reading of the graph by their held-out error."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from fastsrc._constants import NO_EVIDENCE, TIE, Integers, Vector
from fastsrc._ensembles.defaults import auto_members
from fastsrc._ensembles.ensemble import Ensemble
from fastsrc._ensembles.member_fits import MemberFits
from fastsrc._ensembles.members import Member
from fastsrc._ensembles.validation import Validation
from fastsrc._methods.base import Fitted, Reasons, decide
from fastsrc._methods.evidence import has_labelled_neighbour
from fastsrc._runtime.memory import require_room_for_scores
from fastsrc._runtime.progress import Advance
from fastsrc._runtime.scheduler import Scheduler
from fastsrc._tasks.base import Targets
from fastsrc._tasks.scores import Scores
from fastsrc._training.requests import Request
from fastsrc._training.training import Training


@dataclass(frozen=True, kw_only=True)
class Auto(Ensemble):
    """Use whichever candidate errs least in stratified cross-validation; the first, on a tie.

    In `loo`, each vertex's candidate is chosen with the labels of its whole fold hidden, so the
    error is not flattered by the choice.

    Parameters
    ----------
    candidates : sequence of dict, optional
        Call keywords, such as ``{"method": "screen", "ridge": 1, "loops": "add"}``. The default
        list depends on the graph's size, direction and weights, and may change between
        releases. A reading option in the call itself binds every candidate.
    metric : {"error", "balanced"}
        "balanced" is the mean of the classes' errors, so that a rare class counts in full.

    Examples
    --------
    >>> import fastsrc
    >>> A, y = fastsrc.simulate.sbm(60, [[0.7, 0.05], [0.05, 0.7]], [0.5, 0.5], rng=0)
    >>> method = fastsrc.Auto(candidates=[{"s": 5}, {"method": "lssvm"}])
    >>> fastsrc.predict_vertices(A, dict(enumerate(y[:40])), method).chosen
    {'s': 5}
    """

    _name = "auto"
    _remedy = "the chosen candidate hit its cap on steps, so try another"

    def _defaults(self, data: Training) -> list[Member]:
        return auto_members(data, self.metric == "balanced")

    def _learn(self, fits: MemberFits, targets: Targets, advance: Advance) -> "_Choice":
        errors = np.full(len(fits.members), np.nan)
        validation = self._validation(targets, 2, fits.level)
        require_room_for_scores(len(validation.rows), targets.count)

        if validation.folds:
            errors[:] = fits.each_member(
                partial(_error, validation), list(range(len(errors))), advance
            )
        best = int(np.nan_to_num(errors).argmin())
        is_whole = targets is fits.data.targets
        winner = fits.whole(best) if is_whole else fits.refit(best)(targets)
        return _Choice(best, fits.members[best], winner, errors)

    def _restored(self, members: list[Member], data: Training, state: dict[str, Any]) -> "_Choice":
        member = members[state["chosen"]]
        return _Choice(
            state["chosen"], member, member.fit_from(data, state["fit"]), state["errors"]
        )

    def _about_folds(self, abouts: list[Any]) -> dict[str, Any]:
        errors = np.mean([each["candidate_errors"] for each in abouts if each], axis=0)
        return {"chosen": [each and each["chosen"] for each in abouts], "candidate_errors": errors}


def _error(validation: Validation, fits: MemberFits, number: int) -> float:
    """A member's error on the folds."""

    def predicted(fitted: Fitted[Any], rows: Integers, scheduler: Scheduler) -> Integers:
        request = fits.request(rows)
        return decide(fitted.data, request, fitted.for_labels().score(request, scheduler)).predicted

    parts = fits.over_folds(number, validation, list(range(len(validation.folds))), predicted)
    losses = np.concatenate(parts) != validation.labels
    return float(np.mean(losses * validation.importance))


class _Choice(NamedTuple):
    """The winner, fitted to the labels that chose it."""

    number: int
    member: Member
    winner: Fitted[Any]
    errors: Vector  # of each member, or NaN where there are too few labels

    def prepare(self, scheduler: Scheduler) -> None:
        self.winner.prepare(scheduler)

    def score(self, request: Request, scheduler: Scheduler) -> Scores:
        about = {"chosen": dict(self.member.keywords), "candidate_errors": self.errors.copy()}
        scored, data = self.winner.score_with_status(request, scheduler), self.winner.data
        if data.reading.is_graph:  # a sparse winner sees no class ahead for some of these
            is_adjacent = has_labelled_neighbour(data, request)
            scored.status[is_adjacent & (scored.status == NO_EVIDENCE)] = TIE
        return scored._replace(about=about)

    @property
    def used(self) -> dict[int, Fitted[Any]]:
        return {self.number: self.winner}

    def on(self, data: Training) -> "_Choice":
        return self._replace(winner=self.member.fit(data))

    def state(self, scheduler: Scheduler) -> dict[str, Any]:
        return {"chosen": self.number, "errors": self.errors, "fit": self.winner.state(scheduler)}

    def reasons(self, request: Request, scheduler: Scheduler) -> Reasons:
        predictions = decide(self.winner.data, request, self.score(request, scheduler))
        coef = self.winner.influences(request, predictions.predicted[0], scheduler)
        return Reasons(predictions, coef, {"chosen": dict(self.member.keywords)})
