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
from fastsrc._tasks.classes import softmax
from fastsrc._tasks.scores import Scores
from fastsrc._training.requests import Request
from fastsrc._training.training import Training

STORED = "weights", "offsets", "guess", "slopes", "threshold", "sizes", "centres"
_STEPS = 200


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
    sizes: Vector | None = None  # the weights that the members would have at scores of unit spread
    centres: Matrix | None = None  # each member's mean scores

    def prepare(self, scheduler: Scheduler) -> None:
        for member in self.used.values():
            with silenced():
                member.prepare(scheduler.quiet())

    def score(
        self, request: Request, scheduler: Scheduler, kept: list[Matrix] | None = None
    ) -> Scores:
        """``kept`` gets each member's own scores."""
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
            if kept is not None:
                kept.append(scored.scores)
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
        about = {"weights": self.weights.copy(), "relations": self._relations()}
        chunks = blocks(count, 8 * logits.shape[1])
        scheduler.quiet().run(lambda rows: self.targets.link(logits[rows], self.slopes), chunks)
        return Scores(logits, status, error_bound=bound, about=about, threshold=self.threshold)

    def _relations(self) -> dict[Any, float] | None:
        given = self.data.observations
        if not given.relations or self.sizes is None:
            return None
        shares = dict.fromkeys([each.name for each in given.relations], 0.0)
        for number in self.used:
            name = self.members[number].source(self.data)
            shares[name] = shares.get(name, 0) + float(self.sizes[number] / self.sizes.sum())
        return shares

    def on(self, data: Training) -> "FittedBlend":
        used = {number: self.members[number].fit(data) for number in self.used}
        return self._replace(data=data, targets=data.targets, used=used)

    def state(self, scheduler: Scheduler) -> dict[str, Any]:
        fits = {number: member.state(scheduler) for number, member in self.used.items()}
        return {name: getattr(self, name) for name in STORED} | {"fits": fits}

    def reasons(self, request: Request, scheduler: Scheduler) -> Reasons:
        """Each member's atoms, in proportion to how far it moves the class's log-odds."""
        numbers, kept = list(self.used), list[Matrix]()
        base, parts = self.guess, np.zeros((len(numbers), len(self.offsets)))
        predictions = self.targets.decide(self.score(request, scheduler, kept), np.array([-1]))
        label = predictions.predicted[0]
        if predictions.scored.status[0] != NO_EVIDENCE:
            weights = self.weights[numbers]
            centres = parts if self.centres is None else self.centres[numbers]
            scores = np.where(np.isfinite(self.offsets), np.reshape(kept, parts.shape), 0)
            base, parts = self.offsets + weights @ centres, weights[:, None] * (scores - centres)
        supports, base_rate = _supports(base, parts, label)
        coef, members = np.zeros(self.data.n_rows), []
        for support, (number, member) in zip(supports.tolist(), self.used.items(), strict=True):
            own = member.influences(request, label, scheduler)
            coef[member.data.atom_rows] += abs(support) * own / (abs(own).sum() or 1)
            candidate, weight = dict(self.members[number].keywords), float(self.weights[number])
            members.append({"candidate": candidate, "weight": weight, "support": support})
        members.sort(key=lambda member: -member["support"])
        return Reasons(
            predictions, coef[self.targets.rows], {"members": members, "base_rate": base_rate}
        )


def _supports(base: Vector, parts: Matrix, label: int) -> tuple[Vector, float]:
    """Share a class's log-odds out among the parts of its logits, as they all grow from 0.

    These are integrated gradients. What they leave is the log-odds of the base alone.
    """
    rivals = np.isfinite(base) & (np.arange(len(base)) != label)
    if not rivals.any():
        return np.zeros(len(parts)), np.inf
    whole = base + (total := parts.sum(axis=0))
    along = base[rivals] + (np.arange(_STEPS)[:, None] + 0.5) / _STEPS * total[rivals]
    supports = parts[:, label] - parts[:, rivals] @ softmax(along).mean(axis=0)
    return supports, float(whole[label] - np.logaddexp.reduce(whole[rivals]) - supports.sum())


def _add(logits: Matrix, weight: float, scores: Matrix, scheduler: Scheduler) -> None:
    """Add to the logits of the classes that have labels; a member may give the others any score."""

    def add(rows: slice) -> None:
        np.add(logits[rows], weight * scores[rows], out=logits[rows], where=logits[rows] > -np.inf)

    scheduler.quiet().run(add, blocks(len(logits), 8 * logits.shape[1]))
