"""The dual form, which is the LS-SVM's system: a weight for each atom.

Let P map targets T to the α of (K + I/C)α + b = T with Σα = 0. Leaving atom i out gives it the
scores Tᵢ − αᵢ / Pᵢᵢ exactly, so leave-one-out needs only the diagonal of P beyond one fit.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.linalg import lapack

from fastsrc._checks import keyword, warn
from fastsrc._constants import Flags, Integers, Matrix, Vector
from fastsrc._inputs.matrices import Rows
from fastsrc._runtime.blas import on_one_blas_thread
from fastsrc._runtime.memory import blocks, require_memory
from fastsrc._runtime.scheduler import Scheduler
from fastsrc._solvers.kernel_machines.support_vectors import SupportVectors
from fastsrc._solvers.ridge.cholesky_inverse import inverse_factor
from fastsrc._solvers.ridge.problem import Ridge, Solution, Subproblems
from fastsrc._tasks.base import Targets

_EPS = float(np.finfo(float).eps)
_CHOLESKY_ERROR = 1e-8  # the largest bound on rounding error at which Cholesky is trusted
_NOTABLE_ERROR = 1e-4
_FEW_ROWS = 600
_SAFETY = 30  # the bound is for one rounding


@dataclass
class Dual(Ridge):
    """The centres are the atoms themselves."""

    centres: SupportVectors

    def solve(self, ridges: Sequence[Any], scheduler: Scheduler) -> list[Solution]:
        return _solve(self._kernel(scheduler), self.T, ridges, scheduler)

    def held_out(self, solution: Solution, atoms: Integers, scheduler: Scheduler) -> Matrix:
        assert solution.held_out is not None
        return solution.held_out[atoms]

    def influences(self, ridge: Any, scheduler: Scheduler) -> Callable[[Rows], Vector]:
        # The scores are a weighted mean of the targets, and the weights solve the same system.
        from scipy.linalg import lu_factor, lu_solve

        system = self._kernel(scheduler)
        system[np.diag_indices(t := len(system))] += ridge
        bordered = np.pad(system, (0, 1), constant_values=1).T
        bordered[t, t] = 0
        del system
        factor = scheduler.algebra(lambda: lu_factor(bordered, True, False), t**3)

        def of(query: Rows) -> Vector:
            similar = np.append(self.basis(query), 1)
            return on_one_blas_thread(lu_solve, factor, similar, 0, True, False)[:t]

        return of

    def without_some(
        self, ridge: Any, queries: Integers, scheduler: Scheduler
    ) -> Subproblems | None:
        kernel, rows = self.centres.kernel, np.union1d(self.targets.rows, queries)
        if kernel.name == "given" or kernel.coef0 < 0:  # these may be indefinite
            return None
        _require_room(len(rows), 3)
        system = kernel.square(kernel.points(self.rows, rows), scheduler)
        if _EPS * abs(system.diagonal()).sum() >= _CHOLESKY_ERROR * ridge:
            return None
        system[np.diag_indices(len(rows))] += ridge
        return _Blocks(rows, system, scheduler)

    def _kernel(self, scheduler: Scheduler) -> Matrix:
        _require_room(len(self.targets.rows), 2)
        return self.centres.kernel.square(self.centres.points, scheduler)


class _Blocks:
    """With the atoms R kept and the rows H hidden, the scores of H are −P_HH⁻¹ P_HR T.

    That costs |H|³ after one inverse, where solving R's own system costs |R|³.
    """

    is_small = False

    def __init__(self, rows: Integers, system: Matrix, scheduler: Scheduler) -> None:
        self.rows, self.is_inverted = rows, len(rows) > _FEW_ROWS
        invert = partial(_bordered_inverse, system)
        self.matrix = scheduler.algebra(invert, len(rows) ** 3) if self.is_inverted else system

    def solution(self, targets: Targets, scheduler: Scheduler) -> None:
        return None

    def scores(self, targets: Targets, rows: Integers, scheduler: Scheduler) -> Matrix | None:
        if not len(rows):
            return np.empty((0, targets.count))
        is_kept, places = targets.is_known[self.rows], self.rows.searchsorted(rows)
        if (self.rows.take(places, mode="clip") != rows).any() or is_kept[places].any():
            return None
        solve = self._from_inverse if self.is_inverted else self._directly
        return on_one_blas_thread(solve, is_kept, targets.to_fit(), places)

    def _directly(self, is_kept: Flags, T: Matrix, places: Integers) -> Matrix:
        kept = self.matrix[is_kept]
        solved = _solved(kept[:, is_kept], np.column_stack([T, np.ones(len(T))]))
        offset = solved[:, :-1].sum(axis=0) / solved[:, -1].sum()
        return kept[:, places].T @ (solved[:, :-1] - np.outer(solved[:, -1], offset)) + offset

    def _from_inverse(self, is_kept: Flags, T: Matrix, places: Integers) -> Matrix:
        hidden, padded = np.flatnonzero(~is_kept), np.zeros((len(is_kept), T.shape[1]))
        padded[is_kept], rows = T, self.matrix[hidden]
        return -_solved(rows[:, hidden], rows @ padded)[hidden.searchsorted(places)]


def _bordered_inverse(system: Matrix) -> Matrix:
    """P, from K + I/C, which it overwrites."""
    W = inverse_factor(system)
    P = W.T @ W
    ones = P.sum(axis=1)
    P -= np.outer(ones, ones / ones.sum(), out=W)
    return P


def _solved(system: Matrix, right: Matrix) -> Matrix:
    return lapack.dposv(system.T, right, overwrite_a=True)[1]


def _require_room(n_atoms: int, copies: int) -> None:
    """Refuse a kernel of which this many copies do not fit."""
    what = f"the LS-SVM's kernel for {n_atoms} atoms"
    require_memory(
        8 * copies * n_atoms**2,
        what,
        f'use {keyword("method", "svm")} or "screen", or fewer labels',
    )


def _solve(K: Matrix, T: Matrix, ridges: Sequence[Any], scheduler: Scheduler) -> list[Solution]:
    """A fit for each 1/C, which for a single fit may differ by atom. K is overwritten."""
    size = abs(K.diagonal()).sum()
    if len(ridges) == 1 and _EPS * size < _CHOLESKY_ERROR * np.min(ridges[0]):
        try:
            fit = scheduler.algebra(lambda: _by_cholesky(K, T, ridges[0]), len(K) ** 3)
            return [fit._replace(error=_SAFETY * _EPS * size / np.min(ridges[0]))]
        except np.linalg.LinAlgError:  # an indefinite kernel
            pass
    _require_room(len(K), 5)
    if np.ndim(ridges[0]):
        K[np.diag_indices(len(K))] += ridges[0] - np.min(ridges[0])
        ridges = [np.min(ridges[0])]
    fits = scheduler.algebra(lambda: _by_eigenvectors(K, T, ridges), 10 * len(K) ** 3)
    if max(fit.error for fit in fits) > _SAFETY * _NOTABLE_ERROR:
        warn(
            "the LS-SVM's system is too close to singular for float64, so its scores may be "
            "inaccurate; lower C, or centre and scale the features"
        )
    return fits


def _by_cholesky(K: Matrix, T: Matrix, ridge: Any) -> Solution:
    system = K.copy()
    system[np.diag_indices(len(K))] += ridge
    W = inverse_factor(system)  # WᵀW is the system's inverse
    ones = W.T @ W.sum(axis=1)
    offset, diagonal = np.empty(T.shape[1]), np.einsum("ij,ij->j", W, W) - ones**2 / ones.sum()
    alpha, held_out = np.empty(T.shape), np.empty(T.shape)
    for part in blocks(T.shape[1], len(T)):
        solved = W.T @ (W @ T[:, part])
        offset[part] = solved.sum(axis=0) / ones.sum()
        alpha[:, part] = solved - np.outer(ones, offset[part])
        held_out[:, part] = _held_out(T[:, part], alpha[:, part], diagonal)
    return Solution(ridge, alpha, offset, held_out=held_out)


def _by_eigenvectors(K: Matrix, T: Matrix, ridges: Sequence[float]) -> list[Solution]:
    """One decomposition of the centred kernel for every C."""
    t, means = len(K), K.mean(axis=0)
    noise = _EPS * max(abs(K.diagonal()).sum(), abs(K).max())
    # A reflection that takes the constant vector to the first axis removes Σα = 0 exactly.
    mirror = np.full(t, t**-0.5)
    mirror[0] += 1
    mirror /= np.sqrt(mirror[0])
    K -= np.outer(mirror, mirror @ K)
    K -= np.outer(K @ mirror, mirror)
    values, vectors = np.linalg.eigh(K[1:, 1:])
    V = np.vstack([np.zeros(t - 1), vectors]) - np.outer(mirror, mirror[1:] @ vectors)
    values[abs(values) <= 4 * noise] = 0
    projected, squares, fits = V.T @ T, V * V, []
    for ridge in ridges:
        shifted = np.where(values + ridge == 0, noise, values + ridge)
        error = noise / abs(shifted).min(initial=np.inf)
        weights = projected / shifted[:, None]
        held_out = _held_out(T, V @ weights, squares @ (1 / shifted))
        # The kernel's null space holds most of α when C is large, and adds only rounding error.
        keeps_all = values.min(initial=0) < 0 or error < 10 * _CHOLESKY_ERROR
        alpha = V @ (weights * ((values != 0) | keeps_all)[:, None])
        offset = T.mean(axis=0) - means @ alpha
        fits.append(Solution(ridge, alpha, offset, error=_SAFETY * error, held_out=held_out))
    return fits


def _held_out(T: Matrix, alpha: Matrix, diagonal: Vector) -> Matrix:
    return T - alpha / np.where(diagonal == 0, np.finfo(float).tiny ** 0.5, diagonal)[:, None]
