"""A blend of numbers, or of several labels: a least-squares mix of leave-one-out scores."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit, logit

from fastsrc._constants import Flags, Integers, Matrix, Vector
from fastsrc._methods.folds import in_fixed_order
from fastsrc._methods.thresholds import best_threshold
from fastsrc._model_selection.fits import MemberFits
from fastsrc._model_selection.mixture import Mixture
from fastsrc._runtime.blas import on_one_blas_thread
from fastsrc._runtime.memory import PASSING_SCORES, require_memory
from fastsrc._runtime.progress import Advance
from fastsrc._training.requests import Request

_FEWEST_LABELS, _MOST_LABELS = 1000, 6000  # in a sample, as memory allows
_PULL, _ROUNDS = 10.0, 3  # toward equal weights, as a number of labels
_ON_SLOPES, _ON_OFFSETS = 10.0, 0.2


def mix(fits: MemberFits, targets: Any, advance: Advance) -> Mixture:
    """The blend of the members on these targets."""
    if targets is not fits.data.targets:
        fits = MemberFits(fits.members, replace(fits.data, targets=targets), fits.running, False)
    count, is_numeric = len(fits.members), targets.task == "numeric"
    most = np.clip(PASSING_SCORES // (count * targets.count), _FEWEST_LABELS, _MOST_LABELS)
    rows = np.sort(in_fixed_order(targets.is_known)[:most])
    what = f"blending {count} members for {targets.count:,} labels"
    require_memory(8 * (2 * count + 6) * len(rows) * targets.count, what, "pass fewer candidates")
    level = targets.values.mean(axis=0)
    guess = (
        level if is_numeric else logit((level * len(targets.rows) + 0.5) / (len(targets.rows) + 1))
    )
    flat = Mixture(fits.data, fits.members, targets, np.zeros(count), guess, guess, {})
    if len(rows) < 2:
        return flat._replace(threshold=None if is_numeric else 0.5)

    scores = np.array(fits.each_member(partial(_held_out, rows), list(range(count)), advance))
    centres, truth = scores.mean(axis=1), targets.truth(rows).reshape(len(rows), -1)
    scores -= centres[:, None]
    weights = on_one_blas_thread(_weights, scores, truth - truth.mean(axis=0))
    used = {number: fits.whole(number) for number in range(count) if weights[number]}
    mixture = flat._replace(weights=weights, offsets=level - weights @ centres, used=used)
    if is_numeric:
        return mixture
    mixed = np.einsum("m,mik->ik", weights, scores)
    slopes, offsets = on_one_blas_thread(_logistic, mixed, truth, guess)
    return mixture._replace(
        offsets=offsets / slopes - weights @ centres,
        guess=guess / slopes,
        slopes=slopes,
        threshold=best_threshold(expit(mixed * slopes + offsets), truth),
    )


def _held_out(rows: Integers, fits: MemberFits, number: int) -> Matrix:
    return fits.whole(number).score(Request(rows, held_out=True), fits.running).scores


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


def _logistic(mixed: Matrix, truth: Flags, guess: Vector) -> tuple[Vector, Vector]:
    """A slope above 0 and an offset for each label. In units of spread, the slopes are alike."""
    from scipy.optimize import minimize

    count, spread = len(guess), mixed.std(axis=0)
    spread = np.where(spread > 1e-9, spread, 1)
    # On a coarse grid, or the optimiser would magnify rounding that threads can change.
    scaled = (mixed / spread).round(7)

    def loss(x: Vector) -> tuple[float, Vector]:
        common, own, shifts = x[0], x[1 : count + 1], x[count + 1 :]
        rises = scaled * np.exp(common + own)
        logits = rises + guess + shifts
        misfits = expit(logits) - truth
        by_slope = (misfits * rises).sum(axis=0)
        value = (np.logaddexp(0, logits) - logits * truth).sum()
        value += (common**2 + _ON_SLOPES * own @ own + _ON_OFFSETS * shifts @ shifts) / 2
        parts = by_slope + _ON_SLOPES * own, misfits.sum(axis=0) + _ON_OFFSETS * shifts
        return value, np.concatenate([[by_slope.sum() + common], *parts])

    bounds = [(-10, 10)] * (count + 1) + [(None, None)] * count
    x = minimize(loss, np.zeros(2 * count + 1), jac=True, bounds=bounds).x
    return np.exp(x[0] + x[1 : count + 1]) / spread, guess + x[count + 1 :]
