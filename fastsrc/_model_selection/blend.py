"""Weigh several methods by their held-out scores, into probabilities."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from fastsrc._checks import silenced, warn
from fastsrc._constants import NO_EVIDENCE, NOT_CONVERGED, Integers, Vector
from fastsrc._inputs.targets import Classes
from fastsrc._methods.base import Fitted, Reasons, Scored
from fastsrc._methods.evidence import has_labelled_neighbour
from fastsrc._methods.folds import in_fixed_order
from fastsrc._model_selection.defaults import blend_members
from fastsrc._model_selection.members import Member, MemberFits
from fastsrc._model_selection.scaling import Scaled, scaled
from fastsrc._model_selection.selection import FittedSelection, Selection
from fastsrc._model_selection.stacking import shrinkage, softmax, stack
from fastsrc._model_selection.validation import Validation
from fastsrc._runtime.blas import on_one_blas_thread
from fastsrc._runtime.memory import require_memory
from fastsrc._runtime.progress import Advance
from fastsrc._runtime.scheduler import Running
from fastsrc._training.requests import Request
from fastsrc._training.training import Training

_WORKING_TABLES = 6  # that fitting the weights takes, of the scores' size
_SAMPLE = 200  # unlabelled rows, on which each fit's scale is measured
_FEWEST_TO_CALIBRATE = 20


@dataclass(frozen=True, kw_only=True)
class Blend(Selection):
    """Give each class a probability: the softmax of a weighted sum of the candidates' scores.

    The weights are not negative, and are fitted by stratified cross-validation on the labels. In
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

    def _learn(self, fits: MemberFits, targets: Classes, advance: Advance) -> "_Mixture":
        count, present = len(fits.members), np.flatnonzero(targets.sizes)
        prior = np.array([each.prior_weight for each in fits.members])
        offsets = np.where(targets.sizes > 0, 0.0, -np.inf if len(present) else 0.0)
        shares = np.ones(len(present)) if self.metric == "balanced" else targets.sizes[present] + 1
        guess = offsets.copy()
        guess[present] = np.log(shares / shares.sum())
        validation = self._validation(targets, tables := 2 * count + _WORKING_TABLES)
        shape = len(validation.rows), len(present)
        what = f"blending {count} members for {shape[0]:,} labels in {shape[1]:,} classes"
        remedy = 'pass fewer candidates, or use method="auto"'
        require_memory(8 * tables * shape[0] * shape[1], what, remedy)

        scores, members = np.empty((count, *shape)), {}
        centres, factors = np.zeros((count, len(present))), np.zeros(count)
        for number in range(count if len(present) else 0):
            with silenced():
                members[number], scale = _validated(fits, number, validation, present)
            scores[number], centres[number], factors[number] = scale
            del scale
            advance(1)
        problem = scores, np.searchsorted(present, validation.labels), validation.importance
        weights, shifts = on_one_blas_thread(stack, *problem, prior)
        share = on_one_blas_thread(shrinkage, *problem, weights, shifts) if shape[0] else 1.0
        weights = share * weights * factors
        offsets[present] = share * shifts + (1 - share) * guess[present] - weights @ centres
        used = {number: members[number] for number in np.flatnonzero(weights).tolist()}
        return _Mixture(fits.data, fits.members, targets, weights, offsets, guess, used)

    def _fit(self, data: Training) -> FittedSelection:
        sizes = data.targets.sizes[data.targets.sizes > 0]
        if len(sizes) > 1 and (usable := sizes[sizes > 1].sum()) < _FEWEST_TO_CALIBRATE:
            warn(
                f"only {usable} labels can be held out to check the blend, so its probabilities "
                f"are rough; give {_FEWEST_TO_CALIBRATE} or more, with at least two in each class"
            )
        return super()._fit(data)

    def _about_folds(self, abouts: list[Any]) -> dict[str, Any]:
        absent = np.full(len(self.candidates or ()), np.nan)
        return {"weights": np.array([each["weights"] if each else absent for each in abouts])}


def _validated(
    fits: MemberFits, number: int, validation: Validation, present: Integers
) -> tuple[Fitted[Any], Scaled]:
    """A member's fit to all the targets, and its scaled scores of the classes that are present."""
    targets, unlabelled = validation.targets, in_fixed_order(~fits.data.targets.is_known)
    sample = in_fixed_order(~targets.is_known)[:_SAMPLE]
    refit, folds, samples = fits.refit(number, unlabelled[:_SAMPLE]), [], []
    for rest, rows in validation.splits():
        scores = (
            refit(rest).score(Request(np.append(rows, sample)), fits.running).scores[:, present]
        )
        folds.append(scores[: len(rows)])
        samples.append(scores[len(rows) :])
    whole = fitted = refit(targets)
    if targets is fits.data.targets:  # a model keeps it, so it must not hold the shared work
        fitted = fits.whole(number)
    if not len(sample) and not folds:  # the labelled rows are all that there is
        whole, sample = fitted, targets.rows
    samples.append(whole.score(Request(sample), fits.running).scores[:, present])
    return fitted, scaled(folds, samples)


class _Mixture(NamedTuple):
    """A blend on one set of labels, which never holds those of its queries."""

    data: Training  # with the labels that it may not see
    members: list[Member]
    targets: Classes
    weights: Vector  # for each member
    offsets: Vector
    guess: Vector  # the logits of a vertex without evidence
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
            scored = member.score_with_status(request._replace(held_out=False), running.quiet())
            scored.scores[:] *= self.weights[number]
            np.add(logits, scored.scores, out=logits, where=np.isfinite(self.offsets))
            bound += self.weights[number] * scored.error_bound
            has_evidence |= scored.status != NO_EVIDENCE
            is_stuck |= scored.status == NOT_CONVERGED
            del scored  # before the next member's table is made
        if self.data.reading.kind == "graph":
            has_evidence |= has_labelled_neighbour(replace(self.data, targets=self.targets))[
                request.rows
            ]
        else:
            has_evidence |= not self.used
        logits[~has_evidence] = self.guess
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
