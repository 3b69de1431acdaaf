"""Solve the LS-SVM's system.

Let P map targets T to the α of (K + I/C)α + b = T with Σα = 0. Leaving atom i out gives it the
scores Tᵢ − αᵢ / Pᵢᵢ exactly, so leave-one-out needs only the diagonal of P beyond one fit.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fastsrc._checks import warn
from fastsrc._constants import Matrix, Vector
from fastsrc._runtime.memory import blocks, require_memory
from fastsrc._runtime.scheduler import Running
from fastsrc._solvers.kernel_machines.cholesky_inverse import inverse_factor

_EPS = float(np.finfo(float).eps)
_CHOLESKY_ERROR = 1e-8  # the largest bound on rounding error at which Cholesky is trusted
_NOTABLE_ERROR = 1e-4
_SAFETY = 30  # the bound is for one rounding


class Fit(NamedTuple):
    """The scores of x are k(x, atoms) @ alpha + offset."""

    alpha: Matrix
    offset: Vector
    held_out: Matrix  # each atom's scores when it is left out
    error: float = 0.0  # how far rounding may move a score of about 1


def require_room(n_atoms: int, copies: int) -> None:
    """Refuse a kernel of which this many copies do not fit."""
    what = f"the LS-SVM's kernel for {n_atoms} atoms"
    require_memory(8 * copies * n_atoms**2, what, 'use method="svm" or "screen", or fewer labels')


def solve(K: Matrix, T: Matrix, ridges: Sequence[Any], running: Running) -> list[Fit]:
    """A fit for each 1/C, which for a single fit may differ by atom. K is overwritten."""
    size = abs(K.diagonal()).sum()
    if len(ridges) == 1 and _EPS * size < _CHOLESKY_ERROR * np.min(ridges[0]):
        try:
            fit = running.algebra(lambda: _by_cholesky(K, T, ridges[0]), len(K) ** 3)
            return [fit._replace(error=_SAFETY * _EPS * size / np.min(ridges[0]))]
        except np.linalg.LinAlgError:  # an indefinite kernel
            pass
    require_room(len(K), 5)
    if np.ndim(ridges[0]):
        K[np.diag_indices(len(K))] += ridges[0] - np.min(ridges[0])
        ridges = [np.min(ridges[0])]
    fits = running.algebra(lambda: _by_eigenvectors(K, T, ridges), 10 * len(K) ** 3)
    if max(fit.error for fit in fits) > _SAFETY * _NOTABLE_ERROR:
        warn(
            "the LS-SVM's system is too close to singular for float64, so its scores may be "
            "inaccurate; lower C, or centre and scale the features"
        )
    return fits


def _by_cholesky(K: Matrix, T: Matrix, ridge: Any) -> Fit:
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
    return Fit(alpha, offset, held_out)


def _by_eigenvectors(K: Matrix, T: Matrix, ridges: Sequence[float]) -> list[Fit]:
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
        fits.append(Fit(alpha, T.mean(axis=0) - means @ alpha, held_out, _SAFETY * error))
    return fits


def _held_out(T: Matrix, alpha: Matrix, diagonal: Vector) -> Matrix:
    return T - alpha / np.where(diagonal == 0, np.finfo(float).tiny ** 0.5, diagonal)[:, None]
