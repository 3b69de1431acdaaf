"""Fit many classes without the whole kernel, whose fresh memory costs as much as its values.

A block between two classes serves only their pair, whose solve reads few of its rows.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsrc._kernels.support.buffers import padded
from fastsrc._kernels.svm.smo import BETA, GRADIENT, HIGH, LOW, TARGET, Problem
from fastsrc._runtime.memory import blocks
from fastsrc._runtime.scheduler import Running
from fastsrc._runtime.threads import stop_if_cancelled
from fastsrc._solvers.kernel_machines import row_cache
from fastsrc._solvers.kernel_machines.kernel_functions import Kernel, Points
from fastsrc._solvers.kernel_machines.row_cache import Pair, RowCache, new_problem, solve

_MANY_ATOMS = 2000  # a smaller kernel is cheaper made at once
_BATCH = 64  # rows computed together, so that BLAS has a block to work on
_NEAR = 0.1  # members this close to the margin join a batch too, which saves later batches
_MOST = 0.8  # where this share is still so close after two batches, all rows come at once


class _Class(NamedTuple):
    points: Points
    block: NDArray[np.float64]  # the kernel among them


class ClassBlocks:
    """Each class's own block of the kernel, which all its pairs share."""

    def __init__(
        self, kernel: Kernel, atoms: Points, labels: NDArray[np.int64], running: Running
    ) -> None:
        self.diagonal, self.running = kernel.diagonal(atoms), running
        self._kernel, self._labels = kernel, labels
        points = {k: atoms.take(np.flatnonzero(labels == k)) for k in np.unique(labels)}
        self._classes = {
            k: _Class(some, kernel.square(some, running)) for k, some in points.items()
        }

    def fit_pair(
        self,
        first: NDArray[np.int64],
        second: NDArray[np.int64],
        costs: NDArray[np.float64],
        tol: float,
        max_iter: int,
    ) -> Pair:
        """As `RowCache.fit_pair`, for two whole classes."""
        atoms, split = np.concatenate([first, second]), len(first)
        classes = [self._classes[self._labels[members[0]]] for members in (first, second)]
        rows, local = _PairRows(self._kernel, classes, self.diagonal[atoms]), np.arange(len(atoms))
        problem = new_problem(rows, local[:split], local[split:], costs[atoms])
        pair = solve(problem, rows, tol, max_iter)
        problem.members[local] = atoms[pair.members]
        return pair


class _PairRows:
    """The rows of two classes, computed in a few batches as the solver comes to need them.

    Between batches the solver works on the members that have rows, as if it had shrunk to them.
    Most members of a well-separated pair never get one.
    """

    def __init__(
        self, kernel: Kernel, classes: list[_Class], diagonal: NDArray[np.float64]
    ) -> None:
        count, split = len(diagonal), len(classes[0].block)
        self.diagonal, self.rows = diagonal, np.empty((count, count))
        self.row_of = np.full(count, -1)
        self._kernel, self._classes, self._used = kernel, classes, 0
        self._spans = slice(0, split), slice(split, count)

    def fetch(self, problem: Problem, atom: int) -> None:
        """Compute rows for this atom and the worst violators, and set the other members aside."""
        active = problem.now["active"][0]
        state, members = problem.state[:, :active], problem.members[:active]
        has_row = self.row_of[members] >= 0
        urgency = np.where(has_row | (members == atom), np.inf, _violations(state, has_row))
        near, held = int(np.count_nonzero(urgency > -_NEAR)), int(np.count_nonzero(has_row))
        count = min(padded(min(near, held + max(_BATCH, held // 3))), active)
        if held > _BATCH and near > _MOST * active:
            count = active
        order = np.argpartition(-urgency, count - 1)
        state[:], members[:], problem.now["active"] = state[:, order], members[order], count
        self._compute(members[:count][~has_row[order[:count]]].astype(np.int64))

    def _compute(self, atoms: NDArray[np.int64]) -> None:
        for side, span in enumerate(self._spans):
            chosen = atoms[(span.start <= atoms) & (atoms < span.stop)]
            for chunk in blocks(len(chosen), len(self.diagonal)):
                stop_if_cancelled()
                places = chosen[chunk] - span.start
                slots = slice(self._used, self._used + len(places))
                self.rows[slots, span] = self._classes[side].block[places]
                self.rows[slots, self._spans[1 - side]] = self._with_other_class(side, places)
                self.row_of[chosen[chunk]] = np.arange(slots.start, slots.stop)
                self._used = slots.stop

    def _with_other_class(self, side: int, places: NDArray[np.int64]) -> NDArray[np.float64]:
        others = self.row_of[self._spans[1 - side]]
        if (others >= 0).all():  # their rows hold these values already
            return self.rows[others, self._spans[side]][:, places].T
        own, other = self._classes[side].points, self._classes[1 - side].points
        return self._kernel.block(own.take(places), other)


def _violations(state: NDArray[np.float64], has_row: NDArray[np.bool_]) -> NDArray[np.float64]:
    """How far inside the margin each member without weight lies, by the members with rows."""
    can_rise, can_fall = state[BETA] < state[HIGH], state[BETA] > state[LOW]
    rising, falling = state[GRADIENT, can_rise & has_row], state[GRADIENT, can_fall & has_row]
    if len(rising) == 0 or len(falling) == 0:  # nothing is known yet, so take from both ends
        places = np.arange(len(has_row))
        return abs(places - places.mean())
    return state[TARGET] * (state[GRADIENT] - (rising.max() + falling.min()) / 2)


def kernel_for_one_fit(
    kernel: Kernel, atoms: Points, labels: NDArray[np.int64], running: Running
) -> RowCache | ClassBlocks:
    """Blocks where they take less memory than the whole kernel and fit the cache's bound."""
    sizes = np.sort(np.bincount(labels)).astype(np.float64)
    own, pair, room = (sizes**2).sum(), sizes[-2:].sum() ** 2, row_cache.CACHE_BYTES / 8
    is_small = len(labels) < _MANY_ATOMS * max(1, len(sizes) / 64)  # or its classes are
    if is_small or own + pair >= min(len(labels) ** 2, room):
        return RowCache(kernel, atoms, running)
    # Memory limits the threads and not the choice, so that the solves never depend on n_jobs.
    threads = min(running.n_threads, int((room - own) // pair))
    return ClassBlocks(kernel, atoms, labels, replace(running, n_jobs=threads))
