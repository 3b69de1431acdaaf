"""Drive the two kernels that grow a code atom by atom: the l1 homotopy and matching pursuit."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastsrc._constants import Vector
from fastsrc._kernels.active_set import homotopy
from fastsrc._kernels.active_set.cholesky_update import blank_active_set
from fastsrc._kernels.active_set.lasso import lasso
from fastsrc._kernels.active_set.omp import pursue
from fastsrc._kernels.active_set.reach import new_reach
from fastsrc._kernels.dictionary.chains import new_chains
from fastsrc._kernels.dictionary.types import Atoms, Limits
from fastsrc._solvers.sparse_coding.chunks import Chunk
from fastsrc._solvers.sparse_coding.dictionary import width


@dataclass(frozen=True)
class ActiveSetSolver(ABC):
    """A `Solver` whose kernel returns the room that its active set came to need."""

    def solve(self, chunk: Chunk) -> None:
        atoms, scratch = chunk.atoms, chunk.scratch
        sizes = (0, 0) if atoms.is_table else (width(atoms), len(atoms.rows.values))
        if scratch.room is None:
            scratch.room = blank_active_set(), (new_chains(*sizes), *self.settings(atoms, *sizes))
        chosen, settings = scratch.room
        arrays = atoms, chunk.queries, scratch.work, chosen, chunk.out, chunk.limits
        if (needed := self.run(*arrays, *settings)) > len(chosen.atoms):
            # Spare the next chunk from growing its set to this size again.
            scratch.room = blank_active_set(needed), settings

    @abstractmethod
    def settings(self, atoms: Atoms, n_coordinates: int, n_entries: int) -> tuple[Any, ...]:
        """The kernel's last arguments, for one thread."""

    @abstractmethod
    def run(self, *arguments: Any) -> int:
        """Call the kernel."""

    def seconds(self, reach: Vector, s: int) -> Vector:
        # A growing code spreads beyond the query's own neighbourhood.
        size = np.minimum(reach * reach, s)
        return 2e-6 + size * (3e-7 + 2e-9 * reach + 5e-11 * size * (size + reach))

    def largest_code(self, atoms: Atoms, reach: Vector, limits: Limits) -> float:
        # A penalty or a loose fit ends the path early, at a size that nothing foretells.
        ends_early = limits.lam[-1] > 0 or limits.eps[-1] > 0.05
        return 0 if ends_early else min(float(limits.s[-1]), width(atoms))


@dataclass(frozen=True)
class LassoSolver(ActiveSetSolver):
    """The l1 homotopy."""

    positive: bool
    by_angle: bool

    def settings(self, atoms: Atoms, n_coordinates: int, n_entries: int) -> tuple[Any, ...]:
        return self.positive, self.by_angle, homotopy.EVENTS_PER_ATOM

    def run(self, *arguments: Any) -> int:
        return lasso(*arguments)


@dataclass(frozen=True)
class PursuitSolver(ActiveSetSolver):
    """Orthogonal matching pursuit."""

    by_angle: bool

    def settings(self, atoms: Atoms, n_coordinates: int, n_entries: int) -> tuple[Any, ...]:
        return new_reach(len(atoms.scale), n_coordinates, n_entries), self.by_angle

    def run(self, *arguments: Any) -> int:
        return pursue(*arguments)
