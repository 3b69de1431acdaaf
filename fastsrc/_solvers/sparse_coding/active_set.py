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
from fastsrc._kernels.dictionary.types import Atoms, Limits
from fastsrc._solvers.sparse_coding.chunks import Chunk
from fastsrc._solvers.sparse_coding.dictionary import width


@dataclass(frozen=True)
class ActiveSetSolver(ABC):
    """A `Solver` whose kernel returns the room that its active set came to need."""

    def solve(self, chunk: Chunk) -> None:
        scratch = chunk.scratch
        chosen = scratch.room or blank_active_set()
        needed = self.run(chunk.atoms, chunk.queries, scratch.work, chosen, chunk.out, chunk.limits)
        # Spare the next chunk from growing its set to this size again.
        scratch.room = blank_active_set(needed) if needed > len(chosen.atoms) else chosen

    @abstractmethod
    def run(self, *arrays: Any) -> int:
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

    def run(self, *arrays: Any) -> int:
        return lasso(*arrays, self.positive, self.by_angle, homotopy.EVENTS_PER_ATOM)  # type: ignore[call-arg]


@dataclass(frozen=True)
class PursuitSolver(ActiveSetSolver):
    """Orthogonal matching pursuit."""

    by_angle: bool

    def run(self, *arrays: Any) -> int:
        return pursue(*arrays, self.by_angle)  # type: ignore[call-arg]
