"""Choose a method and a reading of the graph by leave-one-out error."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastsrc._checks import silenced
from fastsrc._constants import Integers, Vector
from fastsrc._inputs.requests import Request
from fastsrc._inputs.training import Training
from fastsrc._methods.base import Fitted, Reasons, Scored
from fastsrc._methods.decision import decide, require_room_for_scores
from fastsrc._model_selection.candidates import Candidate, Selection, fit_candidate, score_candidate
from fastsrc._model_selection.defaults import auto_candidates
from fastsrc._model_selection.folds import folds_of, out_of_fold, without_fold
from fastsrc._runtime.progress import progress_bar
from fastsrc._runtime.scheduler import Running


@dataclass(frozen=True, kw_only=True)
class Auto(Selection):
    """Use whichever candidate has the least leave-one-out error; the first, if several do.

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

    def _defaults(self, data: Training) -> list[Candidate]:
        return auto_candidates(data, self.metric == "balanced")

    def _fit(self, data: Training) -> "FittedAuto":
        return FittedAuto(self, data)


class FittedAuto(Fitted[Auto]):
    """The candidates' errors, and the winner fitted to all the labels."""

    def __init__(self, method: Auto, data: Training) -> None:
        filled, self.candidates = method._bound_to(data)
        super().__init__(filled, data)
        self.errors: Vector | None = None
        self.winners: dict[int, Fitted[Any]] = {}

    def prepare(self, running: Running) -> None:
        errors = self._errors_on_all(running)
        self.data.observations.memo.clear()  # the other candidates' readings
        self._winner(errors).prepare(running)

    def score(self, request: Request, running: Running) -> Scored:
        if not request.held_out:
            return self._score_by(self._errors_on_all(running), request, running)
        total = len(folds_of(request)) * len(self.candidates)
        with progress_bar(running.progress, total) as advance:

            def score_fold(rest: Training, fold: Request) -> Scored:
                errors = self._errors_without(rest, fold, running, advance)
                return self._score_by(errors, fold, running.quiet())

            scored, abouts = out_of_fold(self.data, request, score_fold)
        errors = np.mean([each["candidate_errors"] for each in abouts if each], axis=0)
        chosen = [each and each["chosen"] for each in abouts]
        return scored._replace(about={**scored.about, "chosen": chosen, "candidate_errors": errors})

    def reasons(self, request: Request, label: int, running: Running) -> Reasons:
        if request.held_out:
            rest = without_fold(self.data, folds_of(request)[0])
            errors = self._errors_without(rest, request, running, lambda _: None)
        else:
            errors = self._errors_on_all(running)
        chosen = dict(self.candidates[_least(errors)])
        return (
            self._winner(errors).reasons(request, label, running)._replace(about={"chosen": chosen})
        )

    def _errors_without(
        self, rest: Training, fold: Request, running: Running, advance: Callable[[int], None]
    ) -> Vector:
        return self.memo.recall(folds_of(fold)[0], lambda: self._errors(rest, running, advance))

    def _errors_on_all(self, running: Running) -> Vector:
        if self.errors is None:
            with progress_bar(running.progress, len(self.candidates)) as advance:
                self.errors = self._errors(self.data, running, advance)
        return self.errors

    def _errors(self, data: Training, running: Running, advance: Callable[[int], None]) -> Vector:
        """Each candidate's leave-one-out error, or NaN where there are too few labels."""
        errors = np.full(len(self.candidates), np.nan)
        if len(data.labels) < 2:
            return errors
        atoms, importance = self.method._judges(data, np.ones(len(data.labels), bool), 2)
        request = Request(data.atom_rows[atoms], held_out=True)
        require_room_for_scores(len(atoms), data.n_classes)

        def predicted_by(candidate: Candidate) -> Integers:
            with silenced():
                scored = fit_candidate(candidate, data).score(request, running.quiet())
            return decide(data, request, scored).predicted

        for number, candidate in enumerate(self.candidates):
            errors[number] = np.mean((predicted_by(candidate) != data.labels[atoms]) * importance)
            advance(1)
        return errors

    def _winner(self, errors: Vector) -> Fitted[Any]:
        best = _least(errors)
        if best not in self.winners:
            self.winners[best] = fit_candidate(self.candidates[best], self.data)
        return self.winners[best]

    def _score_by(self, errors: Vector, request: Request, running: Running) -> Scored:
        scored = score_candidate(self._winner(errors), request, running)
        chosen = dict(self.candidates[_least(errors)])
        return scored._replace(about={"chosen": chosen, "candidate_errors": errors.copy()})


def _least(errors: Vector) -> int:
    return int(np.nan_to_num(errors).argmin())
