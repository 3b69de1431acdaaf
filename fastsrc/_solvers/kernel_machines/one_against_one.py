"""Fit an SVM for every two classes, a tile of pairs at a time."""

from typing import NamedTuple, Protocol

import numpy as np

from fastsrc._checks import keyword, warn
from fastsrc._constants import Flags, Integers, Matrix, Vector
from fastsrc._kernels.svm.smo import BETA, CONVERGED, Batch
from fastsrc._runtime.memory import require_memory
from fastsrc._runtime.scheduler import Scheduler
from fastsrc._solvers.kernel_machines import batches
from fastsrc._solvers.kernel_machines.batches import OpenTile
from fastsrc._solvers.kernel_machines.class_blocks import kernel_source
from fastsrc._solvers.kernel_machines.kernel_functions import Kernel, Points
from fastsrc._solvers.kernel_machines.tiles import Bands


class Task(NamedTuple):
    """What every pair's problem is made from."""

    kernel: Kernel
    atoms: Points
    labels: Integers
    n_classes: int
    costs: Vector  # C for each atom
    tol: float
    max_iter: int | None

    @property
    def cap(self) -> int:
        """The most steps of one solve."""
        return int(min(self.max_iter or max(10**7, 100 * len(self.labels)), 2**62))

    def solve(self, opened: OpenTile, first_costs: Vector, second_costs: Vector) -> Batch:
        """A tile's pairs, from β = 0."""
        batch = opened.problems(first_costs, second_costs)
        return batches.solve(batch, opened.source, self.tol, self.cap)


class Machines(NamedTuple):
    """What is kept of the solves. The classes a < b are at [a, b], and positive means a."""

    weights: Matrix  # atoms × classes: β in the machine against that class
    offsets: Matrix
    gaps: Matrix
    iterations: Integers
    unconverged: Flags


class TileRefits(Protocol):
    """More work on each tile, done before its problems are dropped."""

    def seconds(self, bands: Bands, tiles: Integers) -> Vector:
        """Its estimated cost for each tile."""

    def __call__(self, opened: OpenTile, solved: Batch, scheduler: Scheduler) -> None:
        """Do it for one tile."""


def require_room(n_atoms: int, n_classes: int, n_queries: int = 0) -> None:
    """Refuse machines that cannot fit beside the scores of so many queries."""
    needed = (8 * (n_atoms + n_queries) + 25 * n_classes) * n_classes
    what = f"an SVM for every two of {n_classes:,} classes, on {n_atoms:,} labels,"
    require_memory(needed, what, f"use {keyword('method', 'screen')}, or merge rare classes")


def fit_pairs(task: Task, scheduler: Scheduler, refits: TileRefits | None = None) -> Machines:
    """Solve for every two classes."""
    require_room(len(task.labels), task.n_classes)
    bands, square = Bands(task.labels), (task.n_classes, task.n_classes)
    kernels = kernel_source(task.kernel, task.atoms, bands, scheduler)
    machines = Machines(
        np.zeros((len(task.labels), task.n_classes)),
        *(np.zeros(square, dtype) for dtype in (float, float, np.int64, bool)),
    )

    def fit(tile: Integers, within: Scheduler) -> float:
        opened = kernels.open(bands.tile(*tile), lazily=refits is None)
        solved = task.solve(opened, task.costs, task.costs)
        _record(machines, opened, solved, task.labels)
        if refits is not None:
            refits(opened, solved, within)
        return abs(solved.state[:, BETA]).sum(axis=1).max()

    tiles, scheduler = bands.tiles(), kernels.scheduler
    seconds = 3e-4 + 2e-9 * bands.sizes[tiles].sum(axis=0) ** 2
    is_long = np.zeros(len(seconds), bool)  # so long that the threads should share its refits
    if refits is not None:
        seconds += refits.seconds(bands, tiles)
        is_long = seconds > seconds.sum() / (4 * scheduler.n_threads)
    totals = [fit(tile, scheduler) for tile in tiles.T[is_long]]
    if not is_long.all():
        alone = scheduler.alone().quiet()
        totals += scheduler.map(lambda tile: fit(tile, alone), tiles.T[~is_long], seconds[~is_long])
    _warn_of_rounding(max(totals, default=0) * abs(kernels.diagonal).max(), task.tol)
    return machines


def _record(machines: Machines, opened: OpenTile, solved: Batch, labels: Integers) -> None:
    first, second = opened.tile.classes
    pair, place = np.nonzero(solved.state[:, BETA])
    atoms = opened.atom_of[solved.members[pair, place]]
    others = opened.tile.opponents(pair, labels[atoms])
    machines.weights[atoms, others] = solved.state[pair, BETA, place]
    machines.offsets[first, second] = solved.now["offset"]
    machines.gaps[first, second] = solved.now["gap"]
    machines.iterations[first, second] = solved.now["iterations"]
    machines.unconverged[first, second] = solved.now["outcome"] != CONVERGED


def _warn_of_rounding(largest_sum: float, tol: float) -> None:
    noise = np.finfo(float).eps * largest_sum
    if noise > max(tol, 1e-4):
        warn(
            f"the kernel's values are so large that rounding may move the SVM's scores by "
            f"{noise:.1g}; centre and scale the features, or lower C"
        )
