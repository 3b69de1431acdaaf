"""Weigh several methods by their leave-one-out scores, into probabilities."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fastsrc._checks import silenced
from fastsrc._constants import NO_EVIDENCE, NOT_CONVERGED, Vector
from fastsrc._methods.base import Fitted, Reasons, Scored
from fastsrc._model_selection.defaults import blend_members
from fastsrc._model_selection.members import Member, score_member
from fastsrc._model_selection.selection import FittedSelection, Selection
from fastsrc._model_selection.stacking import softmax, stack
from fastsrc._runtime.blas import on_one_blas_thread
from fastsrc._runtime.memory import require_memory
from fastsrc._runtime.progress import Advance
from fastsrc._runtime.scheduler import Running
from fastsrc._training.requests import Request
from fastsrc._training.training import Training

_WORKING_TABLES = 6  # that fitting the weights takes, of the scores' size and of the Hessian's


@dataclass(frozen=True, kw_only=True)
class Blend(Selection):
    """Give each class a probability: the softmax of a weighted sum of the candidates' scores.

    The weights are not negative, and are fitted to the labelled vertices' leave-one-out scores. In
    `loo`, each vertex is predicted by a blend that was fitted with its whole fold hidden.

    Parameters
    ----------
    candidates : sequence of dict, optional
        As for `Auto`. A blend of one candidate calibrates that method.
    metric : {"error", "balanced"}
        "balanced" gives the probabilities that would hold if the classes were equally common.

    Examples
    --------
    >>> import fastsrc
    >>> A, y = fastsrc.simulate.sbm(60, [[0.7, 0.05], [0.05, 0.7]], [0.5, 0.5], rng=0)
    >>> result = fastsrc.predict_vertices(A, dict(enumerate(y[:40])), "blend")
    >>> bool(result.probabilities[range(20), y[40:]].min() > 0.8)
    True
    """

    _name = "blend"
    _gives_probabilities = True
    _remedy = "a member hit its cap on steps, so leave it out of the candidates"

    def _defaults(self, data: Training) -> list[Member]:
        return blend_members(data)

    def _learn(
        self, fitted: FittedSelection, data: Training, running: Running, advance: Advance
    ) -> "_Mixture":
        count, present = len(fitted.members), np.flatnonzero(data.targets.sizes)
        offsets = np.full(data.targets.count, -np.inf if len(present) else 0.0)
        offsets[present], weights = 0, np.full(count, 1 / count)  # unless there are labels to fit
        members = [each.fit(data) for each in fitted.members] if len(present) else []
        atoms, importance = self._validation_sample(data, tables := count + _WORKING_TABLES)
        if len(present) > 1 and len(atoms):
            request, shape = Request(data.atom_rows[atoms], True), (len(atoms), len(present))
            what = f"blending {count} members for {shape[0]:,} labels in {shape[1]:,} classes"
            needed = 8 * (tables * len(atoms) + _WORKING_TABLES * len(present)) * len(present)
            require_memory(needed, what, 'pass fewer candidates, or use method="auto"')
            scores = np.empty((count, *shape))
            for number, member in enumerate(members):
                with silenced():
                    scores[number] = member.score(request, running.quiet()).scores[:, present]
                advance(1)
            labels = np.searchsorted(present, data.targets.labels[atoms])
            weights, offsets[present] = on_one_blas_thread(stack, scores, labels, importance)
        used = {i: member for i, member in enumerate(members) if weights[i]}
        return _Mixture(fitted.data, fitted.members, weights, offsets, used)

    def _about_folds(self, abouts: list[Any]) -> dict[str, Any]:
        absent = np.full(len(self.candidates or ()), np.nan)
        return {"weights": np.array([each["weights"] if each else absent for each in abouts])}


class _Mixture(NamedTuple):
    """A blend on one set of labels, which never holds those of its queries."""

    data: Training  # with the labels that it may not see
    members: list[Member]
    weights: Vector  # for each member
    offsets: Vector
    used: dict[int, Fitted[Any]]  # the members that have weight

    def prepare(self, running: Running) -> None:
        for member in self.used.values():
            with silenced():
                member.prepare(running.quiet())

    def score(self, request: Request, running: Running) -> Scored:
        count = len(request.rows)
        logits, bound = np.tile(self.offsets, (count, 1)), np.zeros(count)
        has_evidence, is_stuck = np.zeros((2, count), bool)
        for number, member in self.used.items():
            scored = score_member(member, request._replace(held_out=False), running.quiet())
            scored.scores[:] *= self.weights[number]
            np.add(logits, scored.scores, out=logits, where=np.isfinite(self.offsets))
            bound += self.weights[number] * scored.error_bound
            has_evidence |= scored.status != NO_EVIDENCE
            is_stuck |= scored.status == NOT_CONVERGED
            del scored  # before the next member's table is made
        status = np.maximum(NO_EVIDENCE * ~has_evidence, NOT_CONVERGED * is_stuck).astype(np.int8)
        about = {"weights": self.weights.copy()}
        return Scored(softmax(logits), status, error_bound=bound, about=about)

    def reasons(self, request: Request, label: int, running: Running) -> Reasons:
        """Each member's atoms, in proportion to how far it favours the class."""
        coef, query, members = np.zeros(self.data.n_rows), Request(request.rows), []
        for number, member in self.used.items():
            scores, weight = member.score(query, running).scores[0], float(self.weights[number])
            support = weight * float(scores[label] - scores[np.isfinite(self.offsets)].mean())
            own = member.reasons(query, label, running).coef
            coef[member.data.atom_rows] += abs(support) * own / (abs(own).sum() or 1)
            candidate = dict(self.members[number].keywords)
            members.append({"candidate": candidate, "weight": weight, "support": support})
        members.sort(key=lambda member: -member["support"])  # type: ignore[operator]
        return Reasons(coef[self.data.atom_rows], {"members": members})
