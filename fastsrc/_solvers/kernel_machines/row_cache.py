"""One cache of kernel rows for all the SVM's solves."""

import numpy as np
from numpy.typing import NDArray

from fastsrc._kernels.svm.smo import HIGH, Problem
from fastsrc._runtime.scheduler import Scheduler
from fastsrc._solvers.kernel_machines.batches import OpenTile
from fastsrc._solvers.kernel_machines.kernel_functions import Kernel, Points
from fastsrc._solvers.kernel_machines.tiles import Tile

CACHE_BYTES = 2**30

_FETCH = 64  # rows computed together after a miss, so that BLAS has a block to work on


class RowCache:
    """Kernel rows for every pair of classes: all of them if they fit, else the latest."""

    def __init__(self, kernel: Kernel, atoms: Points, scheduler: Scheduler) -> None:
        self.kernel, self.atoms, self.diagonal = kernel, atoms, kernel.diagonal(atoms)
        count = len(self.diagonal)
        self._all_atoms = np.arange(count)
        room = max(CACHE_BYTES // (8 * count), 8)
        if room >= count:
            self.rows, self.row_of = kernel.square(atoms, scheduler), np.arange(count)
            self.scheduler = scheduler
        else:
            self.rows, self.row_of = np.empty((room, count)), np.full(count, -1)
            self.scheduler = scheduler.alone()  # rows come and go, so threads cannot share them
        self._owner, self._next = np.full(len(self.rows), -1), 0

    def open(self, tile: Tile, lazily: bool) -> OpenTile:
        """Every tile reads the same rows."""
        return OpenTile(tile, self, tile.atoms, self._all_atoms)

    def fetch(self, problem: Problem, atom: int) -> None:
        """Compute this atom's row and some more, in place of the oldest."""
        wanted = _likely_next(problem, atom)
        missing = wanted[self.row_of[wanted] < 0]
        missing = missing[np.sort(np.unique(missing, return_index=True)[1])]
        missing = missing[: min(_FETCH, len(self.rows) // 4)]
        slots = (self._next + np.arange(len(missing))) % len(self.rows)
        evicted = self._owner[slots]
        self.row_of[evicted[evicted >= 0]] = -1
        self.rows[slots] = self.kernel.block(self.atoms.take(missing), self.atoms)
        self.row_of[missing], self._owner[slots], self._next = slots, missing, slots[-1] + 1


def _likely_next(problem: Problem, atom: int) -> NDArray[np.int64]:
    """The missing atom, then those whose rows the solver will probably ask for."""
    now = problem.now[0]
    beta, gradient, low, high = problem.state[: HIGH + 1, : now["size"]]
    if now["restored"] < now["size"]:
        places = now["restored"] + np.flatnonzero(beta[now["restored"] :])
    else:
        keys = np.where([beta < high, beta > low], [-gradient, gradient], np.inf)[
            :, : now["active"]
        ]
        count = min(_FETCH, now["active"])
        places = np.argpartition(keys, count - 1)[:, :count].T.ravel()
    return np.concatenate([[atom], problem.members[places]])
