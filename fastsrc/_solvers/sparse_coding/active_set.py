"""Drive the two kernels that grow a code atom by atom: the l1 homotopy and matching pursuit."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from fastsrc._constants import Vector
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

    few_atoms: ClassVar[int]  # up to so many, watching them all is faster than verifying rounds

    def solve(self, chunk: Chunk) -> None:
        atoms, scratch, count = chunk.atoms, chunk.scratch, len(chunk.atoms.scale)
        watches_all = count <= self.few_atoms
        if scratch.room is None:
            survey = new_survey(
                count, width(atoms), 0 if atoms.is_table else len(atoms.rows.values)
            )
            scratch.room = new_active_set(32, count if watches_all else 64), survey
        chosen, survey = scratch.room
        arrays = atoms, chunk.queries, scratch.work, chosen, chunk.out, chunk.limits, survey
        needed = self.run(*arrays, watches_all)
        if needed != room_of(chosen):  # spare the next chunk from growing its set again
            scratch.room = new_active_set(*needed), survey

    @abstractmethod
    def run(self, *arguments: Any) -> tuple[int, int]:
        """Call the kernel."""

    def seconds(self, reach: Vector, s: int) -> Vector:
        # A growing code spreads beyond the query's own neighbourhood.
        size = np.minimum(reach * reach, s)
        return 2e-6 + size * (3e-7 + 2e-9 * reach + 5e-11 * size * (size + reach))

    def passes(self, atoms: Atoms, limits: Limits) -> float:
        most = _SHORT_CODE if _ends_early(limits) else width(atoms)
        return 1 + min(int(limits.s[-1]), most) / _STEPS_IN_A_PASS

    def largest_code(self, atoms: Atoms, reach: Vector, limits: Limits) -> float:
        return 0 if _ends_early(limits) else min(float(limits.s[-1]), width(atoms))


@dataclass(frozen=True)
class LassoSolver(ActiveSetSolver):
    """The l1 homotopy."""

    few_atoms = 256

    positive: bool
    by_angle: bool

    def run(self, *arguments: Any) -> tuple[int, int]:
        rules = homotopy.Rules(self.positive, homotopy.EVENTS_PER_ATOM)
        return lasso(*arguments, self.by_angle, rules)


@dataclass(frozen=True)
class PursuitSolver(ActiveSetSolver):
    """Orthogonal matching pursuit."""

    few_atoms = 400

    by_angle: bool

    def run(self, *arguments: Any) -> tuple[int, int]:
        return pursue(*arguments, self.by_angle)


def _ends_early(limits: Limits) -> bool:
    """A penalty or a loose fit ends the path at a size that nothing foretells."""
    return bool(limits.lam[-1] > 0 or limits.eps[-1] > 0.05)
