"""A blend whose weights are known."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from fastsrc._checks import silenced
from fastsrc._constants import NO_EVIDENCE, NOT_CONVERGED, Matrix, Vector
from fastsrc._ensembles.members import Member
from fastsrc._methods.base import Fitted, Reasons
from fastsrc._methods.evidence import has_labelled_neighbour, is_stranded
from fastsrc._runtime.memory import blocks
from fastsrc._runtime.scheduler import Scheduler
from fastsrc._tasks.base import Targets
from fastsrc._tasks.scores import Scores
from fastsrc._training.requests import Request
from fastsrc._training.training import Training

STORED = "weights", "offsets", "guess", "slopes", "threshold"


class FittedBlend(NamedTuple):
    """A blend on one set of labels, which never holds those of its queries."""

    data: Training  # its own targets may have more labels
    members: list[Member]
    targets: Targets
    weights: Vector  # for each member
    offsets: Vector
    guess: Vector  # the logits of a vertex without evidence
    used: dict[int, Fitted[Any]]  # the members that have weight
    slopes: Vector | None = None  # on the logits of each of several labels
    threshold: float | None = None  # on their probabilities

    def prepare(self, scheduler: Scheduler) -> None:
        for member in self.used.values():
            with silenced():
                member.prepare(scheduler.quiet())

    def score(self, request: Request, scheduler: Scheduler) -> Scores:
        count = len(request.rows)
        logits, bound = np.tile(self.offsets, (count, 1)), np.zeros(count)
        has_evidence, is_stuck = np.zeros((2, count), bool)
        for number, member in self.used.items():
            score = member.score if has_evidence.all() else member.score_with_status
            scored = score(request, scheduler.quiet())
            _add(logits, self.weights[number], scored.scores, scheduler)
            bound += self.weights[number] * scored.error_bound
            has_evidence |= scored.status != NO_EVIDENCE
            is_stuck |= scored.status == NOT_CONVERGED
            del scored  # before the next member's table is made
        if not self.data.reading.is_graph:
            has_evidence[:] = True
        elif not has_evidence.all():
            data = replace(self.data, targets=self.targets)
            if self.used:
                has_evidence |= has_labelled_neighbour(data, request)
            else:  # no member tells the classes apart, and it may be that there is only one
                has_evidence |= ~is_stranded(data, False, request)
        logits[~has_evidence] = self.guess
        status = np.maximum(NO_EVIDENCE * ~has_evidence, NOT_CONVERGED * is_stuck).astype(np.int8)
        about = {"weights": self.weights.copy()}
        chunks = blocks(count, 8 * logits.shape[1])
        scheduler.quiet().run(lambda rows: self.targets.link(logits[rows], self.slopes), chunks)
        return Scores(logits, status, error_bound=bound, about=about, threshold=self.threshold)

    def on(self, data: Training) -> "FittedBlend":
        used = {number: self.members[number].fit(data) for number in self.used}
        return self._replace(data=data, targets=data.targets, used=used)

    def state(self, scheduler: Scheduler) -> dict[str, Any]:
        fits = {number: member.state(scheduler) for number, member in self.used.items()}
        return {name: getattr(self, name) for name in STORED} | {"fits": fits}

    def reasons(self, request: Request, label: int, scheduler: Scheduler) -> Reasons:
        """Each member's atoms, in proportion to how far it favours the class."""
        coef, members = np.zeros(self.data.n_rows), []
        for number, member in self.used.items():
            scores, weight = member.score(request, scheduler).scores[0], float(self.weights[number])
            support = weight * float(scores[label] - scores[np.isfinite(self.offsets)].mean())
            own = member.reasons(request, label, scheduler).coef
            coef[member.data.atom_rows] += abs(support) * own / (abs(own).sum() or 1)
            candidate = dict(self.members[number].keywords)
            members.append({"candidate": candidate, "weight": weight, "support": support})
        members.sort(key=lambda member: -member["support"])  # type: ignore[operator]
        return Reasons(coef[self.targets.rows], {"members": members})


def _add(logits: Matrix, weight: float, scores: Matrix, scheduler: Scheduler) -> None:
    """Add to the logits of the classes that have labels; a member may give the others any score."""

    def add(rows: slice) -> None:
        np.add(logits[rows], weight * scores[rows], out=logits[rows], where=logits[rows] > -np.inf)

    scheduler.quiet().run(add, blocks(len(logits), 8 * logits.shape[1]))
