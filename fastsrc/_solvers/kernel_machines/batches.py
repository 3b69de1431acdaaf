"""Set up a tile's two-class problems, and drive the SMO kernel through them."""

from typing import Any, NamedTuple, Protocol

import numpy as np

from fastsrc._constants import Integers, Matrix, Vector
from fastsrc._kernels.support.buffers import row_length
from fastsrc._kernels.svm import smo
from fastsrc._kernels.svm.smo import BETA, DIAGONAL, GRADIENT, HIGH, LOW, TARGET, Batch, Problem
from fastsrc._runtime.threads import stop_if_cancelled
from fastsrc._solvers.kernel_machines.tiles import Tile

_WORK_BETWEEN_CHECKS = 2 * 10**7  # members × iterations: about 50 ms
# Classes whose convex hulls are this close, relative to the kernel's size, overlap.
_TOUCHING = 1e-13


class InseparableError(ValueError):
    """A hard margin was asked of classes that overlap."""


class RowSource(Protocol):
    """Where a solve finds its kernel: member i's row is ``rows[row_of[i]]``, or -1 is missing."""

    diagonal: Vector
    rows: Matrix
    row_of: Integers

    def fetch(self, problem: Problem, member: int) -> None:
        """Compute this member's row, and some that the solver will probably ask for next."""


class OpenTile(NamedTuple):
    """A tile with its kernel at hand."""

    tile: Tile
    source: RowSource
    members: Integers  # what the source calls each of the tile's atoms
    atom_of: Integers  # and from those names back to the atoms

    def problems(self, first_costs: Vector, second_costs: Vector) -> Batch:
        """Each pair's problem at β = 0, given every atom's C on either side of a pair."""
        (starts, other_starts), (sizes, other_sizes) = self.tile.starts, self.tile.sizes
        totals = sizes + other_sizes
        place = np.arange(row_length(int(totals.max())))
        is_first, is_member = place < sizes[:, None], place < totals[:, None]
        is_second = is_member & ~is_first
        # The padding repeats a member, since only the pair's own kernel values are there.
        place = place * is_member + np.where(is_second.T, other_starts - sizes, starts).T
        atoms, members = self.tile.atoms[place], self.members[place]
        state = np.zeros((len(totals), smo.N_ROWS, place.shape[1]))
        state[:, DIAGONAL] = self.source.diagonal[members] * is_member
        state[:, HIGH] = np.where(is_first, first_costs[atoms], 0)
        state[:, LOW] = np.where(is_second, -second_costs[atoms], 0)
        state[:, TARGET] = state[:, GRADIENT] = 1.0 * is_first - is_second
        now, largest = np.zeros(len(totals), smo.NOW), abs(state[:, DIAGONAL]).max(axis=1)
        now["size"] = now["active"] = now["restored"] = totals
        now["leaving"], now["flat"] = -1, 1e-15 * np.where(largest > 0, largest, 1)
        return Batch(now, state, members.astype(np.uint32))


def part(batch: Batch, wanted: Any) -> Batch:
    """Some of the problems: themselves for a slice, and copies for an array."""
    return Batch(batch.now[wanted], batch.state[wanted], batch.members[wanted])


def solve(batch: Batch, source: RowSource, tol: float, max_iter: int) -> Batch:
    """Solve in place: the quick problems all in one call, and the rest one by one."""
    stop_if_cancelled()
    state, outcomes = batch.state, batch.now["outcome"]
    is_hard = bool(np.isinf(state[:, HIGH]).any() and np.isinf(state[:, LOW]).any())
    outcomes[:] = smo.PAUSED
    if not is_hard:
        until = min(_WORK_BETWEEN_CHECKS // (batch.members.size + 50), max_iter)
        smo.solve(batch, source.rows, source.row_of, tol, until, True)
    for p in np.flatnonzero(outcomes != smo.CONVERGED):
        _finish(part(batch, slice(p, p + 1)), source, tol, max_iter, is_hard)
    smo.certify(batch)
    return batch


def _finish(one: Batch, source: RowSource, tol: float, max_iter: int, is_hard: bool) -> None:
    """Solve one problem in short runs, fetching kernel rows between them."""
    now, problem = one.now[0], Problem(one.now, one.state[0], one.members[0])
    stride = 20 + now["size"] // 4 if is_hard else 1 + _WORK_BETWEEN_CHECKS // (now["size"] + 50)
    until = min(now["iterations"] + stride, max_iter)
    while True:
        stop_if_cancelled()
        smo.solve(one, source.rows, source.row_of, tol, int(until), not is_hard)
        if now["outcome"] >= 0:
            source.fetch(problem, now["outcome"])
            continue
        goes_on = now["outcome"] == smo.PAUSED and until < max_iter
        if is_hard:
            _stretch_or_refuse(problem, goes_on)
        if goes_on:
            until = min(until + stride, max_iter)
        elif now["active"] < now["size"]:
            now["restored"] = 0
        else:
            return


def _stretch_or_refuse(problem: Problem, stretch: bool) -> None:
    """For a hard margin, scale β to the best point on its ray, or find the classes inseparable.

    β / (½Σ|β|) joins a point of each class's convex hull, so its length bounds their distance.
    Where the hulls overlap, scaling makes that bound fall geometrically.
    """
    state = problem.state
    fit = state[TARGET] - state[GRADIENT]
    total, squared_norm = abs(state[BETA]).sum(), (state[BETA] * fit).sum()
    if total > 0 and squared_norm <= _TOUCHING * abs(state[DIAGONAL]).max() * (total / 2) ** 2:
        raise InseparableError(
            "C=inf is the hard margin, but two of the classes cannot be separated with this "
            "kernel (at least in float64); pass a finite C"
        )
    if stretch and total > 1.1 * squared_norm:
        state[BETA] *= total / squared_norm
        state[GRADIENT] = state[TARGET] - fit * (total / squared_norm)
