"""Drive the two kernels that grow a code atom by atom: the l1 homotopy and matching pursuit."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from fastsrc._constants import Vector
from fastsrc._jit.decorators import without_dispatch
from fastsrc._kernels.active_set import homotopy
from fastsrc._kernels.active_set.factor import new_active_set, room_of
from fastsrc._kernels.active_set.lasso import lasso
from fastsrc._kernels.active_set.omp import pursue
from fastsrc._kernels.active_set.survey import new_survey
from fastsrc._kernels.dictionary.types import Atoms, Limits
from fastsrc._solvers.sparse_coding.chunks import Chunk
from fastsrc._solvers.sparse_coding.dictionary import width

_SHORT_CODE, _STEPS_IN_A_PASS = 50, 5


@dataclass(frozen=True)
class ActiveSetSolver(ABC):
    """A `Solver` whose kernel returns the room that its active set came to need."""

    kernel: ClassVar[Any]
    few_atoms: ClassVar[int]  # up to so many, watching them all is faster than verifying rounds

    def solve(self, chunk: Chunk) -> None:
        atoms, scratch, count = chunk.atoms, chunk.scratch, len(chunk.atoms.scale)
        watches_all = count <= self.few_atoms
        if scratch.room is None:
            n_entries = 0 if atoms.is_table else len(atoms.rows.values)
            survey = new_survey(count, width(atoms), n_entries)
            scratch.room = self.kernel, None, survey, (64, count if watches_all else 64)
        kernel, chosen, survey, room = scratch.room
        if chosen is None:
            room = room_of(chosen := new_active_set(*room))
        arrays = atoms, chunk.queries, scratch.work, chosen, chunk.out, chunk.limits, survey
        needed = kernel(*arrays, watches_all, *self.options())
        # The next chunk starts with the room that this one came to need.
        kernel = without_dispatch(kernel)
        scratch.room = kernel, chosen if needed == room else None, survey, needed

    @abstractmethod
    def options(self) -> tuple[Any, ...]:
        """The kernel's last arguments."""

    def seconds(self, atoms: Atoms, reach: Vector, s: int) -> Vector:
        # A growing code spreads beyond the query's own neighbourhood.
        size = np.minimum(reach * reach, min(s, width(atoms)))
        return 2e-6 + size * (2e-7 + 1e-9 * reach + 2e-11 * size * (size + reach))

    def passes(self, atoms: Atoms, limits: Limits, is_held_out: bool) -> float:
        most = _SHORT_CODE if _ends_early(limits) else width(atoms)
        return 1 + min(int(limits.s[-1]), most) / _STEPS_IN_A_PASS

    def largest_code(self, atoms: Atoms, reach: Vector, limits: Limits) -> float:
        return 0 if _ends_early(limits) else min(float(limits.s[-1]), width(atoms))


@dataclass(frozen=True)
class LassoSolver(ActiveSetSolver):
    """The l1 homotopy."""

    kernel, few_atoms = staticmethod(lasso), 256

    positive: bool
    by_angle: bool

    def options(self) -> tuple[Any, ...]:
        return self.by_angle, homotopy.Rules(self.positive, homotopy.EVENTS_PER_ATOM)


@dataclass(frozen=True)
class PursuitSolver(ActiveSetSolver):
    """Orthogonal matching pursuit."""

    kernel, few_atoms = staticmethod(pursue), 384

    by_angle: bool

    def options(self) -> tuple[Any, ...]:
        return (self.by_angle,)


def _ends_early(limits: Limits) -> bool:
    """A penalty or a loose fit ends the path at a size that nothing foretells."""
    return bool(limits.lam[-1] > 0 or limits.eps[-1] > 0.05)
