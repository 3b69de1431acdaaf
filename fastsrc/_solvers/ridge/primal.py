"""The primal form: a weight for each column, or for each of a sample of rows (Nyström's method)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastsrc._constants import Integers, Matrix, Vector
from fastsrc._inputs.matrices import Rows, as_dense, select
from fastsrc._runtime.blas import on_one_blas_thread, product
from fastsrc._runtime.memory import blocks, require_memory
from fastsrc._runtime.scheduler import Running
from fastsrc._solvers.kernel_machines.kernel_functions import Kernel
from fastsrc._solvers.kernel_machines.support_vectors import SupportVectors
from fastsrc._solvers.ridge.cholesky_inverse import inverse_factor
from fastsrc._solvers.ridge.problem import Ridge, Solution
from fastsrc._solvers.ridge.svd import Decomposed

_LANDMARKS = 700
_JITTER = 1e-3  # landmarks may coincide


def landmarks(rows: Rows, gamma: float) -> tuple[SupportVectors, Matrix]:
    """A fixed sample of the rows under an RBF kernel, and the penalty on their weights."""
    kernel = Kernel("rbf", gamma / (float((rows * rows).sum()) / rows.shape[0] or 1.0))
    points = kernel.points(rows, np.random.default_rng(0).permutation(rows.shape[0])[:_LANDMARKS])
    penalty = kernel.block(points, points) + _JITTER * np.eye(len(points.index))
    return SupportVectors(kernel, points), penalty


@dataclass
class Primal(Ridge):
    """Scaled features go through Cholesky's factor, and any others through the safer SVD."""

    penalty: Matrix | None = None  # on the weights; given where the features are scaled
    svd: Decomposed | None = None

    def solve(self, ridges: Sequence[Any], running: Running) -> list[Solution]:
        if self.penalty is None:
            svd = self._decomposed(running)
            return [on_one_blas_thread(svd.solution, ridge) for ridge in ridges]
        atoms, T = self.targets.rows, self.T
        width, level = len(self.penalty), T.mean(axis=0)
        sums = np.zeros((width + 1 + T.shape[1], width))

        def moments(chunk: slice) -> Matrix:
            values = self._of_atoms(chunk)
            others = np.column_stack([np.ones(len(values)), T[chunk] - level])
            return np.vstack([product(values.T, values), product(others.T, values)])

        chunks, solutions = blocks(len(atoms), max(width, T.shape[1])), []
        for first in range(0, len(chunks), 16):  # in a fixed order, so that threads change no digit
            for part in running.quiet().run(moments, chunks[first : first + 16]):
                sums += part
        mean = sums[width] / len(atoms)
        for ridge in ridges:
            scatter = sums[:width] - len(atoms) * np.outer(mean, mean) + ridge * self.penalty
            root = on_one_blas_thread(inverse_factor, scatter)
            weights = product(root.T, product(root, sums[width + 1 :].T))
            solutions.append(Solution(ridge, weights, level, mean, root=root))
        return solutions

    def held_out(self, solution: Solution, atoms: Integers, running: Running) -> Matrix:
        T, root, scores = self.T, solution.root, np.empty((len(atoms), self.targets.count))
        if root is None:
            return on_one_blas_thread(self._decomposed(running).held_out, atoms, solution.ridge)

        def fill(chunk: slice) -> None:
            values, own = self._of_atoms(atoms[chunk]), T[atoms[chunk]]
            whitened = product(values - solution.mean, root.T)
            slack = 1 - 1 / len(T) - np.einsum("ij,ij->i", whitened, whitened)
            scores[chunk] = own - (own - solution.at(values)) / slack[:, None]

        running.run(fill, blocks(len(atoms), max(solution.weights.shape)))
        return scores

    def influences(self, solution: Solution, query: Rows, running: Running) -> Vector:
        values, root, t = as_dense(self.basis(query))[0], solution.root, len(self.T)
        if root is None:
            return on_one_blas_thread(self._decomposed(running).influences, values, solution.ridge)
        pull = product(root.T, product(root, values - solution.mean))
        parts = [product(self._of_atoms(c) - solution.mean, pull) for c in blocks(t, len(pull))]
        return 1 / t + np.concatenate(parts)

    def _of_atoms(self, atoms: Any) -> Matrix:
        return as_dense(self.basis(self.rows[self.targets.rows[atoms]]))

    def _decomposed(self, running: Running) -> Decomposed:
        if self.svd is None:
            t, m = (rows := select(self.rows, self.targets.rows)).shape
            what = f"a linear fit of {t} atoms on {m} features"
            require_memory(8 * (4 * t * m + 5 * min(t, m) ** 2), what, 'use method="screen"')
            work = t * m * min(t, m)
            self.svd = running.algebra(lambda: Decomposed(as_dense(rows), self.T), work)
        return self.svd
