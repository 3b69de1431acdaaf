"""Weigh several methods by their leave-one-out scores, into probabilities."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fastsrc._checks import silenced
from fastsrc._constants import NO_EVIDENCE, NOT_CONVERGED, Vector
from fastsrc._inputs.requests import Request
from fastsrc._inputs.training import Training
from fastsrc._methods.base import Fitted, Reasons, Scored
from fastsrc._model_selection.candidates import Candidate, Selection, fit_candidate, score_candidate
from fastsrc._model_selection.defaults import blend_candidates
from fastsrc._model_selection.folds import N_FOLDS, folds_of, out_of_fold, without_fold
from fastsrc._model_selection.stacking import softmax, stack
from fastsrc._runtime.blas import on_one_blas_thread
from fastsrc._runtime.memory import require_memory
from fastsrc._runtime.progress import progress_bar
from fastsrc._runtime.scheduler import Running

Advance = Callable[[int], None]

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
    _remedy = "a member hit its cap on steps, so leave it out of the candidates"

    def _defaults(self, data: Training) -> list[Candidate]:
        return blend_candidates(data)

    def _fit(self, data: Training) -> "FittedBlend":
        return FittedBlend(self, data)


class _Mixture(NamedTuple):
    """A blend on one set of labels."""

    data: Training
    weights: Vector  # for each candidate
    offsets: Vector
    members: dict[int, Fitted[Any]]  # the candidates that have weight

    def score(self, request: Request, running: Running) -> Scored:
        count = len(request.rows)
        logits, doubt = np.tile(self.offsets, (count, 1)), np.zeros(count)
        has_evidence, is_stuck = np.zeros((2, count), bool)
        for number, member in self.members.items():
            scored = score_candidate(member, request, running)
            scored.scores[:] *= self.weights[number]
            np.add(logits, scored.scores, out=logits, where=np.isfinite(self.offsets))
            doubt += self.weights[number] * (0 if scored.doubt is None else scored.doubt)
            has_evidence |= scored.status != NO_EVIDENCE
            is_stuck |= scored.status == NOT_CONVERGED
            del scored  # before the next member's table is made
        status = np.maximum(NO_EVIDENCE * ~has_evidence, NOT_CONVERGED * is_stuck).astype(np.int8)
        return Scored(softmax(logits), status, doubt=doubt, about={"weights": self.weights.copy()})


class FittedBlend(Fitted[Blend]):
    """The members, with their weights."""

    def __init__(self, method: Blend, data: Training) -> None:
        filled, self.candidates = method._bound_to(data)
        super().__init__(filled, data)
        self.mixture: _Mixture | None = None

    def prepare(self, running: Running) -> None:
        for member in self._on_all(running).members.values():
            with silenced():
                member.prepare(running.quiet())

    def score(self, request: Request, running: Running) -> Scored:
        if not request.held_out:
            return self._on_all(running).score(request, running.quiet())
        with progress_bar(
            running.progress, len(folds_of(request)) * len(self.candidates)
        ) as advance:

            def score_fold(rest: Training, fold: Request) -> Scored:
                mixture = self._mixed(rest, running, advance)
                if len(request.rows) == 1:  # its reasons may be asked for next
                    self.memo["fold"] = folds_of(fold)[0], mixture
                return mixture.score(Request(fold.rows), running.quiet())

            scored, abouts = out_of_fold(self.data, request, score_fold)
        weights = np.full((N_FOLDS, len(self.candidates)), np.nan)
        for fold in folds_of(request):
            weights[fold] = abouts[fold]["weights"]
        return scored._replace(about={**scored.about, "weights": weights})

    def reasons(self, request: Request, label: int, running: Running) -> Reasons:
        """Each member's atoms, in proportion to how far it favours the class."""
        mixture, query = self._behind(request, running), Request(request.rows)
        coef, members = np.zeros(len(self.data.numbers)), []
        for number, member in mixture.members.items():
            scores = member.score(query, running).scores[0]
            others = scores[mixture.data.class_sizes > 0]
            support = float(mixture.weights[number] * (scores[label] - others.mean()))
            own = member.reasons(query, label, running).coef
            coef[mixture.data.atom_rows] += abs(support) * own / (abs(own).sum() or 1)
            weight, candidate = float(mixture.weights[number]), dict(self.candidates[number])
            members.append({"candidate": candidate, "weight": weight, "support": support})
        members.sort(key=lambda member: -member["support"])  # type: ignore[operator]
        return Reasons(coef[self.data.atom_rows], {"members": members})

    def _behind(self, request: Request, running: Running) -> _Mixture:
        if not request.held_out:
            return self._on_all(running)
        (fold,), (last, mixture) = folds_of(request), self.memo.get("fold", (None, None))
        if last == fold:
            return mixture
        return self._mixed(without_fold(self.data, fold), running, lambda _: None)

    def _on_all(self, running: Running) -> _Mixture:
        if self.mixture is None:
            with progress_bar(running.progress, len(self.candidates)) as advance:
                self.mixture = self._mixed(self.data, running, advance)
        return self.mixture

    def _mixed(self, data: Training, running: Running, advance: Advance) -> _Mixture:
        count, present = len(self.candidates), np.flatnonzero(data.class_sizes)
        offsets = np.full(data.n_classes, -np.inf if len(present) else 0.0)
        offsets[present] = 0
        # The only atom of a class cannot be predicted from the others, and teaches nothing.
        is_usable = data.class_sizes[data.labels] > 1
        if len(present) < 2 or not is_usable.any():
            return self._unweighed(data, offsets)
        tables = count + _WORKING_TABLES
        atoms, importance = self.method._judges(data, is_usable, tables)
        request = Request(data.atom_rows[atoms], held_out=True)
        what = (
            f"blending {count} members for {len(request.rows):,} labels in {len(present):,} classes"
        )
        needed = 8 * (tables * len(atoms) + _WORKING_TABLES * len(present)) * len(present)
        require_memory(needed, what, 'pass fewer candidates, or use method="auto"')
        scores, members = np.empty((count, len(request.rows), len(present))), []
        for number, candidate in enumerate(self.candidates):
            members.append(fit_candidate(candidate, data))
            with silenced():
                scores[number] = members[-1].score(request, running.quiet()).scores[:, present]
            advance(1)
        labels = np.searchsorted(present, data.labels[atoms])
        weights, offsets[present] = on_one_blas_thread(stack, scores, labels, importance)
        return _Mixture(
            data, weights, offsets, {i: members[i] for i in np.flatnonzero(weights).tolist()}
        )

    def _unweighed(self, data: Training, offsets: Vector) -> _Mixture:
        """With nothing to fit weights to, the members count alike."""
        count = len(self.candidates) if len(data.labels) else 0
        members = {i: fit_candidate(self.candidates[i], data) for i in range(count)}
        return _Mixture(
            data, np.full(len(self.candidates), 1 / len(self.candidates)), offsets, members
        )
