"""The primal form: a weight for each column, or for each of a sample of rows (Nyström's method)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from fastsrc._checks import keyword
from fastsrc._constants import Integers, Matrix, Vector
from fastsrc._inputs.matrices import Rows, as_dense, select
from fastsrc._runtime.blas import on_one_blas_thread, product
from fastsrc._runtime.memory import blocks, require_memory
from fastsrc._runtime.scheduler import Scheduler
from fastsrc._solvers.kernel_machines.kernel_functions import Kernel
from fastsrc._solvers.kernel_machines.support_vectors import SupportVectors
from fastsrc._solvers.ridge.cholesky_inverse import inverse_factor
from fastsrc._solvers.ridge.problem import Ridge, Solution, Subproblems
from fastsrc._solvers.ridge.svd import Decomposed
from fastsrc._tasks.base import Targets

_LANDMARKS, _LANDMARKS_PER_COLUMN = 700, 50
_MOST_KEPT = 2**23  # basis values
_JITTER = 1e-3  # landmarks may coincide
_MOST_KEPT_BLOCKS = 16  # of the basis at the atoms, for reasons


def landmarks(rows: Rows, gamma: float) -> tuple[SupportVectors, Matrix]:
    """A fixed sample of the rows under an RBF kernel, and the penalty on their weights."""
    kernel = Kernel("rbf", gamma / (float((rows * rows).sum()) / rows.shape[0] or 1.0))
    count = min(_LANDMARKS, _LANDMARKS_PER_COLUMN * rows.shape[1])
    points = kernel.points(rows, np.random.default_rng(0).permutation(rows.shape[0])[:count])
    penalty = kernel.block(points, points) + _JITTER * np.eye(len(points.index))
    return SupportVectors(kernel, points), penalty


@dataclass
class Primal(Ridge):
    """Scaled features go through Cholesky's factor, and any others through the safer SVD."""

    penalty: Any = None  # on the weights; given where the features are scaled
    svd: Decomposed | None = None
    kept: tuple[Integers, Matrix] | None = None  # some sorted rows, and the basis at them

    def solve(self, ridges: Sequence[Any], scheduler: Scheduler) -> list[Solution]:
        if self.penalty is None:
            svd = self._decomposed(scheduler)
            return [on_one_blas_thread(svd.solution, ridge) for ridge in ridges]
        moments = self.moments(self.targets.rows, self.T, scheduler)
        return [self.solution(moments, ridge) for ridge in ridges]

    def moments(self, rows: Integers, T: Matrix, scheduler: Scheduler) -> Matrix:
        """[Φ, 1, T]ᵀ [Φ, 1], summed over some rows."""
        m = len(self.penalty)
        sums, chunks = np.zeros((m + 1 + T.shape[1], m + 1)), blocks(len(rows), max(m, T.shape[1]))

        def of(chunk: slice) -> Matrix:
            values = self._at(rows[chunk])
            others = np.column_stack([np.ones(len(values)), T[chunk]])
            part = np.empty_like(sums)
            part[:m, :m], part[m:, :m] = product(values.T, values), product(others.T, values)
            part[:, m] = np.append(part[m, :m], others.sum(axis=0))
            return part

        for first in range(0, len(chunks), 16):  # in a fixed order, so that threads change no digit
            for part in scheduler.quiet().run(of, chunks[first : first + 16]):
                sums += part
        return sums

    def solution(self, moments: Matrix, ridge: float) -> Solution:
        """The solution from its normal equations."""
        m = moments.shape[1] - 1
        count, sums = moments[m, m], moments[m, :m]
        mean, level = sums / count, moments[m + 1 :, m] / count
        scatter = moments[:m, :m] - np.outer(sums, mean) + ridge * self.penalty
        root = on_one_blas_thread(inverse_factor, scatter)
        right = moments[m + 1 :, :m].T - np.outer(sums, level)
        return Solution(ridge, product(root.T, product(root, right)), level, mean, root=root)

    def without_some(
        self, ridge: Any, queries: Integers, scheduler: Scheduler
    ) -> Subproblems | None:
        if self.penalty is None:
            return None
        if self.centres is not None and len(self.T) * len(self.penalty) <= _MOST_KEPT:
            rows = np.union1d(self.targets.rows, queries)
            parts = blocks(len(rows), len(self.penalty))
            values = np.vstack(scheduler.quiet().run(lambda run: self._at(rows[run]), parts))
            return _Downdates(replace(self, kept=(rows, values)), ridge, scheduler)
        return _Downdates(self, ridge, scheduler)

    def held_out(self, solution: Solution, atoms: Integers, scheduler: Scheduler) -> Matrix:
        T, root, scores = self.T, solution.root, np.empty((len(atoms), self.targets.count))
        if root is None:
            return on_one_blas_thread(self._decomposed(scheduler).held_out, atoms, solution.ridge)

        def fill(chunk: slice) -> None:
            values, own = self._at(self.targets.rows[atoms[chunk]]), T[atoms[chunk]]
            whitened = product(values - solution.mean, root.T)
            slack = 1 - 1 / len(T) - np.einsum("ij,ij->i", whitened, whitened)
            scores[chunk] = own - (own - solution.at(values)) / slack[:, None]

        scheduler.run(fill, blocks(len(atoms), max(solution.weights.shape)))
        return scores

    def influences(self, ridge: Any, scheduler: Scheduler) -> Callable[[Rows], Vector]:
        solution, rows = self.solve([ridge], scheduler)[0], self.targets.rows
        root, chunks = solution.root, blocks(len(rows), len(solution.weights))
        if root is None:
            decomposed = self._decomposed(scheduler)
            return lambda query: on_one_blas_thread(
                decomposed.influences, as_dense(self.basis(query))[0], ridge
            )
        kept = [self._at(rows[each]) - solution.mean for each in chunks[:_MOST_KEPT_BLOCKS]]

        def of(query: Rows) -> Vector:
            pull = product(root.T, product(root, as_dense(self.basis(query))[0] - solution.mean))
            others = (self._at(rows[each]) - solution.mean for each in chunks[len(kept) :])
            return 1 / len(rows) + np.concatenate(
                [product(each, pull) for each in chain(kept, others)]
            )

        return of

    def _at(self, rows: Integers) -> Matrix:
        if self.kept is not None:
            places = self.kept[0].searchsorted(rows)
            if (self.kept[0].take(places, mode="clip") == rows).all():
                return self.kept[1][places]
        return as_dense(self.basis(self.rows[rows]))

    def _decomposed(self, scheduler: Scheduler) -> Decomposed:
        if self.svd is None:
            t, m = (rows := select(self.rows, self.targets.rows)).shape
            what = f"a linear fit of {t} atoms on {m} features"
            require_memory(
                8 * (4 * t * m + 5 * min(t, m) ** 2), what, f"use {keyword('method', 'screen')}"
            )
            work = t * m * min(t, m)
            self.svd = scheduler.algebra(lambda: Decomposed(as_dense(rows), self.T), work)
        return self.svd


class _Downdates:
    """The moments of all the atoms, less those of the hidden ones."""

    def __init__(self, problem: Primal, ridge: float, scheduler: Scheduler) -> None:
        self.problem, self.ridge = problem, ridge
        self.moments = problem.moments(problem.targets.rows, problem.T, scheduler)
        self.is_small = problem.kept is None

    def solution(self, targets: Targets, scheduler: Scheduler) -> Solution:
        problem = self.problem
        is_hidden = ~targets.is_known[problem.targets.rows]
        hidden = problem.moments(problem.targets.rows[is_hidden], problem.T[is_hidden], scheduler)
        return problem.solution(self.moments - hidden, self.ridge)

    def scores(self, targets: Targets, rows: Integers, scheduler: Scheduler) -> Matrix | None:
        problem, solution = self.problem, self.solution(targets, scheduler)
        parts = blocks(len(rows), 4 * max(solution.weights.shape))
        return np.vstack(scheduler.run(lambda run: solution.at(problem._at(rows[run])), parts))
