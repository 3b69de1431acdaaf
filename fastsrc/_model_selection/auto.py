"""Choose a method and a reading of the graph by leave-one-out error."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastsrc._checks import silenced
from fastsrc._constants import NO_EVIDENCE, Flags, Vector
from fastsrc._inputs.matrices import edges_only
from fastsrc._inputs.requests import Request, held_out
from fastsrc._inputs.training import Training
from fastsrc._methods.base import Fitted, Scored
from fastsrc._methods.decision import decide
from fastsrc._model_selection.candidates import Candidate, Selection, fit_candidate
from fastsrc._model_selection.defaults import default_candidates
from fastsrc._model_selection.folds import folds_of, out_of_fold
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
        return default_candidates(data)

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
                return self._score_by(self._errors(rest, running, advance), fold, running.quiet())

            scored, abouts = out_of_fold(self.data, request, score_fold)
        errors = np.mean([each["candidate_errors"] for each in abouts if each], axis=0)
        chosen = [each and each["chosen"] for each in abouts]
        return scored._replace(about={"chosen": chosen, "candidate_errors": errors})

    def _errors_on_all(self, running: Running) -> Vector:
        if self.errors is None:
            with progress_bar(running.progress, len(self.candidates)) as advance:
                self.errors = self._errors(self.data, running, advance)
        return self.errors

    def _errors(self, data: Training, running: Running, advance: Callable[[int], None]) -> Vector:
        """Each candidate's leave-one-out error, or NaN where there are too few labels."""
        errors = np.full(len(self.candidates), np.nan)
        for number, candidate in enumerate(self.candidates if len(data.labels) > 1 else []):
            request = held_out(data)
            with silenced():
                scored = fit_candidate(candidate, data).score(request, running.quiet())
            errors[number] = np.mean(decide(data, request, scored).predicted != data.labels)
            advance(1)
        return errors

    def _winner(self, errors: Vector) -> Fitted[Any]:
        best = _least(errors)
        if best not in self.winners:
            self.winners[best] = fit_candidate(self.candidates[best], self.data)
        return self.winners[best]

    def _score_by(self, errors: Vector, request: Request, running: Running) -> Scored:
        winner = self._winner(errors)
        scored = winner.score(request, running)
        if self.data.kind == "graph":
            # A kernel machine answers every vertex, which must not pass for better coverage.
            is_alone = _are_alone(winner, request.held_out)[request.rows]
            scored.status[is_alone] = np.maximum(scored.status[is_alone], NO_EVIDENCE)
        chosen = dict(self.candidates[_least(errors)])
        return scored._replace(about={"chosen": chosen, "candidate_errors": errors.copy()})


def _least(errors: Vector) -> int:
    return int(np.nan_to_num(errors).argmin())


def _are_alone(fitted: Fitted[Any], held_out: bool) -> Flags:
    """Whether each vertex shares no coordinate with any other atom."""

    def find() -> Flags:
        pattern = edges_only(fitted.data.rows)
        return pattern @ ((fitted.data.numbers >= 0) @ pattern > held_out) == 0

    return fitted.memo.recall(("alone", held_out), find)
