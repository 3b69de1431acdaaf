"""Fit many classes without the whole kernel, whose fresh memory costs as much as its values.

A block between two bands serves only their tile, and a large pair's solve reads few of its rows.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsrc._kernels.support.buffers import padded
from fastsrc._kernels.svm.smo import BETA, GRADIENT, HIGH, LOW, TARGET, Problem
from fastsrc._runtime.memory import blocks
from fastsrc._runtime.scheduler import Scheduler
from fastsrc._runtime.threads import stop_if_cancelled
from fastsrc._solvers.kernel_machines import row_cache
from fastsrc._solvers.kernel_machines.batches import OpenTile
from fastsrc._solvers.kernel_machines.kernel_functions import Kernel, Points
from fastsrc._solvers.kernel_machines.row_cache import RowCache
from fastsrc._solvers.kernel_machines.tiles import Bands, Tile

_MANY_ATOMS, _MANY_CLASSES = 2000, 64  # with fewer of both, the kernel is cheaper made at once
_LARGE_PAIR = 800  # a smaller pair's rows are cheaper made at once
_BATCH = 64  # rows computed together, so that BLAS has a block to work on
_NEAR = 0.1  # members this close to the margin join a batch too, which saves later batches
_MOST = 0.8  # where this share is still so close after two batches, all rows come at once


class _Band(NamedTuple):
    points: Points
    blocks: list[NDArray[np.float64]]  # the kernel within each class


class ClassBlocks:
    """Each class's own block of the kernel, which all its pairs share."""

    def __init__(self, kernel: Kernel, atoms: Points, bands: Bands, scheduler: Scheduler) -> None:
        self.diagonal, self.scheduler, self._kernel = kernel.diagonal(atoms), scheduler, kernel
        self._bands = [
            _Band(
                atoms.take(some),
                [kernel.square(atoms.take(bands.members[k]), scheduler) for k in classes],
            )
            for some, classes in zip(bands.atoms, bands.classes, strict=True)
        ]

    def open(self, tile: Tile, lazily: bool) -> OpenTile:
        """The tile's own rows; ``lazily`` suits a single solve from β = 0."""
        first, second = (self._bands[band] for band in tile.bands)
        source = _TileRows(self._kernel, [first, second], self.diagonal[tile.atoms])
        if first is second:
            source.fill_within(self.scheduler.alone())
        elif not (lazily and tile.classes.shape[1] == 1 and len(tile.atoms) >= _LARGE_PAIR):
            source.fill_between()
        return OpenTile(tile, source, np.arange(len(tile.atoms)), tile.atoms)


class _TileRows:
    """The rows of a tile, filled at once or, for two classes, as the solver comes to need them.

    Between batches the solver works on the members that have rows, as if it had shrunk to them.
    Most members of a well-separated pair never get one.
    """

    def __init__(self, kernel: Kernel, bands: list[_Band], diagonal: NDArray[np.float64]) -> None:
        count, split = len(diagonal), len(bands[0].points.index)
        self.diagonal, self.rows = diagonal, np.empty((count, count))
        self.row_of = np.full(count, -1)
        self._kernel, self._bands, self._used = kernel, bands, 0
        self._spans = slice(0, split), slice(split, count)

    def fill_within(self, scheduler: Scheduler) -> None:
        """Compute all that the pairs within one band read."""
        self.rows = self._kernel.square(self._bands[0].points, scheduler)
        self.row_of = np.arange(len(self.rows))

    def fill_between(self) -> None:
        """Compute all that the pairs between two bands read."""
        (first, second), others, start = self._bands, self._spans[1], 0
        for block in first.blocks + second.blocks:
            own = slice(start, start + len(block))
            self.rows[own, own], start = block, own.stop
        for chunk in blocks(others.start, len(self.rows)):
            stop_if_cancelled()
            block = self._kernel.block(first.points.take(chunk), second.points)
            self.rows[chunk, others], self.rows[others, chunk] = block, block.T
        self.row_of = np.arange(len(self.rows))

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
                self.rows[slots, span] = self._bands[side].blocks[0][places]
                self.rows[slots, self._spans[1 - side]] = self._with_other_class(side, places)
                self.row_of[chosen[chunk]] = np.arange(slots.start, slots.stop)
                self._used = slots.stop

    def _with_other_class(self, side: int, places: NDArray[np.int64]) -> NDArray[np.float64]:
        others = self.row_of[self._spans[1 - side]]
        if (others >= 0).all():  # their rows hold these values already
            return self.rows[others, self._spans[side]][:, places].T
        own, other = self._bands[side].points, self._bands[1 - side].points
        return self._kernel.block(own.take(places), other)


def _violations(state: NDArray[np.float64], has_row: NDArray[np.bool_]) -> NDArray[np.float64]:
    """How far inside the margin each member without weight lies, by the members with rows."""
    can_rise, can_fall = state[BETA] < state[HIGH], state[BETA] > state[LOW]
    rising, falling = state[GRADIENT, can_rise & has_row], state[GRADIENT, can_fall & has_row]
    if len(rising) == 0 or len(falling) == 0:  # nothing is known yet, so take from both ends
        places = np.arange(len(has_row))
        return abs(places - places.mean())
    return state[TARGET] * (state[GRADIENT] - (rising.max() + falling.min()) / 2)


def kernel_source(
    kernel: Kernel, atoms: Points, bands: Bands, scheduler: Scheduler
) -> RowCache | ClassBlocks:
    """Blocks where they take less memory than the whole kernel and fit the cache's bound."""
    count, room = len(atoms.index), row_cache.CACHE_BYTES // 8
    own, tile = (bands.class_sizes**2).sum(), np.sort(bands.sizes)[-2:].sum() ** 2
    is_small = count < _MANY_ATOMS and bands.counts.sum() < _MANY_CLASSES
    if is_small or own + tile >= min(count**2, room):
        return RowCache(kernel, atoms, scheduler)
    # Memory limits the threads and not the choice, so that the solves never depend on n_jobs.
    threads = min(scheduler.n_threads, int((room - own) // tile))
    return ClassBlocks(kernel, atoms, bands, replace(scheduler, n_jobs=threads))
