"""Ridge regression with an offset on a few hundred basis functions, a block of rows at a time."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fastsrc._constants import Integers, Matrix, Vector
from fastsrc._inputs.matrices import Rows, as_dense
from fastsrc._runtime.blas import on_one_blas_thread, product
from fastsrc._runtime.memory import blocks
from fastsrc._runtime.scheduler import Running
from fastsrc._solvers.kernel_machines.cholesky_inverse import inverse_factor
from fastsrc._solvers.kernel_machines.kernel_functions import Kernel

_JITTER = 1e-3  # landmarks may coincide


class Basis(NamedTuple):
    """The functions, and the matrix of the quadratic penalty on their weights."""

    at: Callable[[Rows], Matrix]
    penalty: Matrix


def linear_basis(width: int) -> Basis:
    """The columns themselves."""
    return Basis(as_dense, np.eye(width))


def landmark_basis(rows: Rows, gamma: float, count: int) -> Basis:
    """Nyström's approximation of an RBF kernel, through a fixed sample of the rows."""
    kernel = Kernel("rbf", gamma)
    landmarks = kernel.points(rows, np.random.default_rng(0).permutation(rows.shape[0])[:count])
    penalty = kernel.block(landmarks, landmarks)
    penalty[np.diag_indices(len(penalty))] += _JITTER
    return Basis(lambda part: kernel.block(kernel.points(part), landmarks), penalty)


class Solution(NamedTuple):
    """The scores at basis values φ are (φ − mean) @ weights + level."""

    mean: Vector
    weights: Matrix
    level: Vector
    root: Matrix  # rootᵀ root is the inverse of the penalised scatter matrix

    def at(self, values: Matrix) -> Matrix:
        """The scores of new rows."""
        return product(values - self.mean, self.weights) + self.level

    def held_out(self, values: Matrix, T: Matrix, n_atoms: int) -> Matrix:
        """The scores that some of the atoms get when each is left out."""
        whitened = product(values - self.mean, self.root.T)
        slack = 1 - 1 / n_atoms - np.einsum("ij,ij->i", whitened, whitened)
        return T - (T - self.at(values)) / slack[:, None]


def solve(
    basis: Basis, rows: Rows, atoms: Integers, T: Matrix, ridge: float, running: Running
) -> Solution:
    """Fit the targets T of the rows ``atoms``."""
    width, level = len(basis.penalty), T.mean(axis=0)
    sums = np.zeros((width + 1 + T.shape[1], width))

    def moments(chunk: slice) -> Matrix:
        values = basis.at(rows[atoms[chunk]])
        others = np.column_stack([np.ones(len(values)), T[chunk] - level])
        return np.vstack([product(values.T, values), product(others.T, values)])

    chunks = blocks(len(atoms), max(width, T.shape[1]))
    for first in range(0, len(chunks), 16):  # in a fixed order, so that threads change no digit
        for part in running.run(moments, chunks[first : first + 16]):
            sums += part
    mean = sums[width] / len(atoms)
    scatter = sums[:width] - len(atoms) * np.outer(mean, mean) + ridge * basis.penalty
    root = on_one_blas_thread(inverse_factor, scatter)
    return Solution(mean, product(root.T, product(root, sums[width + 1 :].T)), level, root)
