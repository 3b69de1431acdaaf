"""From the members' held-out scores to a blend's weights."""

from functools import partial
from itertools import compress
from typing import Any

import numpy as np

from fastsrc._checks import silenced
from fastsrc._constants import Flags, Integers, Matrix
from fastsrc._ensembles.fitted_blend import FittedBlend
from fastsrc._ensembles.log_loss import PRIOR_TOTAL, fit_by_log_loss, shrinkage
from fastsrc._ensembles.member_fits import SAMPLE, MemberFits
from fastsrc._ensembles.members import Member
from fastsrc._ensembles.scaling import Scale
from fastsrc._ensembles.validation import Validation
from fastsrc._methods.base import Fitted
from fastsrc._methods.folds import in_fixed_order
from fastsrc._runtime.blas import on_one_blas_thread
from fastsrc._runtime.progress import Advance
from fastsrc._runtime.scheduler import Scheduler
from fastsrc._training.requests import Request

_ENOUGH_TO_DROP = 800  # labels in the first fold, for a member without weight there to be dropped


def softmax_blend(
    fits: MemberFits, validation: Validation, is_balanced: bool, advance: Advance
) -> FittedBlend:
    """The blend of the members on the validation's targets."""
    targets, present = validation.targets, np.flatnonzero(validation.targets.sizes)
    weights, offsets = np.zeros(len(fits.members)), np.zeros(targets.count)
    if not len(present):
        return FittedBlend(fits.data, fits.members, targets, weights, offsets, offsets, {})
    shares = np.ones(len(present)) if is_balanced else targets.sizes[present] + 1
    offsets[:] = -np.inf
    offsets[present] = np.log(shares / shares.sum())
    guess, sample = offsets.copy(), in_fixed_order(~targets.is_known)[:SAMPLE]
    if not len(sample) and not validation.folds:  # the labelled rows are all that there is
        sample = targets.rows
    fits.may_round = True

    found, shifts, share, scales = _stacked(fits, validation, sample, advance)
    offsets[present] = share * shifts + (1 - share) * guess[present]
    used, centres = {}, np.zeros((len(weights), targets.count))
    for number, weight in found.items():
        with silenced():
            # A model keeps its members, so they must not hold the work that the folds share.
            is_whole = targets is fits.data.targets
            used[number] = fits.whole(number) if is_whole else fits.refit(number)(targets)
            scores = _scores(used[number], fits.request(sample), fits.scheduler)
        centre, factor = (scales.get(number) or Scale([], [scores])).of(scores)
        weights[number] = share * weight * factor
        offsets[present] -= weights[number] * centre
        centres[number, present] = centre
    used = {number: fitted for number, fitted in used.items() if weights[number]}
    sizes = np.array([found[number] if number in used else 0 for number in range(len(weights))])
    return FittedBlend(
        fits.data,
        fits.members,
        targets,
        weights,
        offsets,
        guess,
        used,
        sizes=sizes,
        centres=centres,
    )


def _stacked(
    fits: MemberFits, validation: Validation, sample: Integers, advance: Advance
) -> tuple[dict[int, float], Any, float, dict[int, Scale]]:
    """The weights that are not 0, the offsets, their shrinkage, and the members' scales."""
    prior = np.array([each.prior_weight for each in fits.members], float)
    prior /= prior.sum() or 1
    present, folds = np.flatnonzero(validation.targets.sizes), list(range(len(validation.folds)))
    if not folds:
        return _positive(range(len(prior)), PRIOR_TOTAL * prior), 0.0, 1.0, {}
    is_staged = len(folds) > 1 and len(validation.folds[0]) >= _ENOUGH_TO_DROP
    fits.shared |= is_staged
    held: dict[int, list[Matrix]] = {number: [] for number in range(len(prior))}
    for stage in [folds[:1], folds[1:]] if is_staged else [folds]:
        task = partial(_held_out, validation, stage, sample)
        scored = fits.each_member(task, list(held), advance if stage[0] == 0 else lambda _: None)
        held = {number: held[number] + scored.pop(0) for number in held}
        sizes = [len(rows) for rows in validation.folds[: stage[-1] + 1]]
        scores, scales = np.empty((len(held), sum(sizes), len(present))), {}
        for out, (number, tables) in zip(scores, held.items(), strict=True):
            own = [table[:size] for table, size in zip(tables, sizes, strict=True)]
            samples = [table[size:] for table, size in zip(tables, sizes, strict=True)]
            scales[number] = Scale(own, samples)
            np.concatenate(list(map(scales[number].applied, own, samples)), out=out)
        labels = np.searchsorted(present, validation.labels[: sum(sizes)])
        if len((given := fits.data.observations).relations) > 1 and stage[0] == 0 and held:
            is_kept = _of_telling_relations(
                [fits.members[n] for n in held], scores, labels, given.attributes is not None
            )
            scores, held = scores[is_kept], dict(compress(held.items(), is_kept))
        problem = scores, labels, validation.importance[: sum(sizes)]
        weights, shifts = on_one_blas_thread(
            fit_by_log_loss,
            *problem,
            prior[list(held)],
            fits.scheduler,
            len(fits.data.observations.relations),
        )
        found = _positive(held, weights)
        held = {number: held[number] for number in found}
    return found, shifts, on_one_blas_thread(shrinkage, *problem, weights, shifts), scales


def _of_telling_relations(
    members: list[Member], scores: Matrix, labels: Integers, has_attributes: bool
) -> Flags:
    """The members to weigh. Those of many relations that say nothing would fit noise together."""
    marks = (labels[:, None] == np.arange(scores.shape[2])) * 1.0
    marks -= marks.mean(axis=0)
    gains = np.einsum("mik,ik->mi", centred := scores - scores.mean(axis=1, keepdims=True), marks)
    # Where a class is rare, either estimate of the variance alone may be far too low.
    shuffled = np.einsum("mik,mik->m", centred @ (marks.T @ marks / len(marks)), centred)
    errors = gains.sum(axis=1) / np.sqrt(np.maximum((gains**2).sum(axis=1), shuffled) + 1e-12)
    errors *= [not (has_attributes and each.reads_attributes) for each in members]
    relations = [each.relation for each in members]
    names = np.array([relations.index(each) for each in relations])
    best = np.array([errors[names == name].max() for name in names])
    by_luck = np.sqrt(2 * np.log(len(members)))  # about the most standard errors among so many
    is_whole = np.array([each is None for each in relations])
    return is_whole | (best >= min(by_luck, best[~is_whole].max(initial=0) - 0.5))


def _positive(numbers: Any, weights: Any) -> dict[int, float]:
    return {number: weight for number, weight in zip(numbers, weights, strict=True) if weight > 0}


def _held_out(
    validation: Validation, folds: list[int], sample: Integers, fits: MemberFits, number: int
) -> list[Matrix]:
    """For each of the folds, a member's scores of its rows and then of the sample."""
    return fits.over_folds(
        number,
        validation,
        folds,
        lambda fitted, rows, scheduler: _scores(
            fitted, fits.request(np.append(rows, sample)), scheduler
        ),
    )


def _scores(fitted: Fitted[Any], request: Request, scheduler: Scheduler) -> Matrix:
    """For the classes that have labels. No fold holds all of a class."""
    return fitted.score(request, scheduler).scores.compress(fitted.data.targets.sizes > 0, axis=1)
