"""A blend of numbers, or of several labels: a least-squares mix of leave-one-out scores."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from fastsrc._constants import Integers, Matrix, Vector
from fastsrc._ensembles.fitted_blend import FittedBlend
from fastsrc._ensembles.member_fits import MemberFits
from fastsrc._ensembles.thinning import THINNED_LABELS
from fastsrc._ensembles.validation import Validation
from fastsrc._methods.base import Fitted
from fastsrc._methods.folds import in_fixed_order
from fastsrc._runtime.blas import on_one_blas_thread
from fastsrc._runtime.memory import PASSING_SCORES, require_memory
from fastsrc._runtime.progress import Advance
from fastsrc._runtime.scheduler import Scheduler
from fastsrc._tasks.base import Columns
from fastsrc._training.requests import HeldOutRequest

_FEWEST_LABELS, _MOST_LABELS = 1000, 6000  # in a sample, as memory allows
_PULL, _ROUNDS = 10.0, 3  # toward equal weights, as a number of labels


def least_squares_blend(fits: MemberFits, targets: Columns, advance: Advance) -> FittedBlend:
    """The blend of the members on these targets."""
    if targets is not fits.data.targets:
        fits = MemberFits(fits.members, replace(fits.data, targets=targets), fits.scheduler, False)
    count = len(fits.members)
    most = np.clip(PASSING_SCORES // (count * targets.count), _FEWEST_LABELS, _MOST_LABELS)
    rows = np.sort(in_fixed_order(targets.is_known)[:most])
    task = partial(_held_out, rows)
    if fits.level is not None:  # a copy of a vertex cannot be held out of a fit
        validation = Validation(targets, False, THINNED_LABELS)
        rows, task = validation.rows, partial(_in_folds, validation)
    what = f"blending {count} members for {targets.count:,} labels"
    require_memory(8 * (2 * count + 6) * len(rows) * targets.count, what, "pass fewer candidates")
    weights, centres, used = np.zeros(count), np.zeros((count, targets.count)), {}
    truth = targets.values[targets.rows.searchsorted(rows)]
    mixed, sizes = np.zeros(truth.shape), np.zeros(count)
    if len(rows) > 1:
        scores = np.array(fits.each_member(task, list(range(count)), advance))
        scores -= (centres := scores.mean(axis=1))[:, None]
        weights = on_one_blas_thread(_weights, scores, truth - truth.mean(axis=0))
        used = {number: fits.whole(number) for number in range(count) if weights[number]}
        mixed = np.einsum("m,mik->ik", weights, scores)
        sizes = weights * [abs(each).mean() for each in scores]
    slopes, offsets, threshold = targets.fit_link(mixed, truth)
    units = 1 if slopes is None else slopes
    sums = offsets / units - weights @ centres, targets.guess() / units
    return FittedBlend(
        fits.data, fits.members, targets, weights, *sums, used, slopes, threshold, sizes
    )


def _held_out(rows: Integers, fits: MemberFits, number: int) -> Matrix:
    return fits.whole(number).score(HeldOutRequest(rows), fits.scheduler).scores


def _in_folds(validation: Validation, fits: MemberFits, number: int) -> Matrix:
    def scores(fitted: Fitted[Any], rows: Integers, scheduler: Scheduler) -> Matrix:
        return fitted.score(fits.request(rows), scheduler).scores

    return np.vstack(fits.over_folds(number, validation, [*range(len(validation.folds))], scores))


def _weights(scores: Matrix, truth: Matrix) -> Vector:
    """Not negative, for centred scores and targets."""
    from scipy.optimize import nnls  # slow to import

    count, size = len(scores), abs(truth).max()
    if size <= 1e-12 * abs(scores).max() or not size:
        return np.zeros(count)
    flat, wanted = scores.reshape(count, -1) / size, truth.ravel() / size
    gram, weights = flat @ flat.T, np.zeros(count)
    for _ in range(_ROUNDS):  # the pull weakens with the noise that the last weights leave
        pull = _PULL * np.mean((wanted - weights @ flat) ** 2) + 1e-12 * gram.trace() + 1e-12
        root = np.linalg.cholesky(gram + pull * np.eye(count))
        weights = nnls(root.T, np.linalg.solve(root, flat @ wanted + pull / count))[0]
    return weights
