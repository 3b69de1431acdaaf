"""One chunk of a sparse method's work, as a thread or a Dask worker runs it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from fastsrc._constants import Vector
from fastsrc._kernels.dictionary.types import Atoms, Limits, Output, Queries, Workspace
from fastsrc._kernels.linalg.top_k import Partition
from fastsrc._kernels.support.buffers import row_length
from fastsrc._runtime.threads import cancel_flag
from fastsrc._solvers.sparse_coding.dictionary import query_chunk, width


@dataclass
class Scratch:
    """What a thread keeps from one chunk to the next."""

    work: Workspace
    room: Any = None  # the solver's own


class Chunk(NamedTuple):
    """What a solver is handed."""

    atoms: Atoms
    queries: Queries
    scratch: Scratch
    limits: Limits
    out: Output


class Solver(Protocol):
    """The options of one of the sparse kernels, with what is known of its cost."""

    def solve(self, chunk: Chunk) -> None:
        """Fill ``chunk.out``."""

    def seconds(self, atoms: Atoms, reach: Vector, s: int) -> Vector:
        """A rough cost for queries that share a coordinate with this many atoms."""

    def passes(self, atoms: Atoms, limits: Limits, is_held_out: bool) -> float:
        """About how often a solve reads the rows that it reaches, without a Gram matrix."""

    def largest_code(self, atoms: Atoms, reach: Vector, limits: Limits) -> float:
        """The most atoms that one solve can be foreseen to factor."""


@dataclass
class Job:
    """Everything that a chunk needs, and what is made of its output."""

    solver: Solver
    atoms: Atoms
    queries: Queries
    limits: Limits
    n_classes: int | None  # None asks for codes
    finish: Callable[[Solver, Chunk], Any]
    idle: list[Scratch]  # threads borrow and return these

    def __call__(self, chunk: slice) -> Any:
        try:
            scratch = self.idle.pop()
        except IndexError:
            scratch = Scratch(new_workspace(self.atoms))
        count = (chunk.stop - chunk.start) * len(self.limits.s)
        out = new_output(count, self.n_classes, self.limits.s[-1])
        queries = query_chunk(self.atoms, self.queries, chunk)
        self.solver.solve(solved := Chunk(self.atoms, queries, scratch, self.limits, out))
        result = self.finish(self.solver, solved)
        self.idle.append(scratch)
        return result

    def __sizeof__(self) -> int:
        """What Dask manages a worker's memory by."""
        arrays = _arrays((self.atoms, self.queries, self.limits))
        return sum({array.ctypes.data: array.nbytes for array in arrays if array.size}.values())

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"idle": []}

    def __setstate__(self, state: dict[str, Any]) -> None:
        arrays = {name: _writable(state[name]) for name in ("atoms", "queries", "limits")}
        vars(self).update(state, **arrays)


def new_output(count: int, n_classes: int | None, s: int) -> Output:
    """Room for this many entries' scores, or with ``n_classes`` None, for their codes."""
    wants_codes = n_classes is None
    return Output(
        wants_scores=not wants_codes,
        wants_codes=wants_codes,
        status=np.zeros(count, np.int8),
        stop=np.empty(count, np.int8),
        lam=np.empty(count),
        scores=np.empty((count, n_classes or 0)),
        concentration=np.empty(count),
        least_pivot=np.empty(count),
        error_bound=np.empty(count),
        sizes=np.zeros(count, np.int64),
        atoms=np.empty((count, s * wants_codes), np.uint32),
        coef=np.empty((count, s * wants_codes)),
        cancelled=cancel_flag(),
    )


def new_workspace(atoms: Atoms) -> Workspace:
    """The arrays that one thread needs."""
    room, coordinates = row_length(len(atoms.scale)), row_length(width(atoms))
    return Workspace(
        scale=np.concatenate([atoms.scale, np.zeros(room - len(atoms.scale))]),
        removed=np.zeros((2, room)),
        sums=np.zeros(room),
        seen=np.zeros(room, bool),
        residual=np.zeros(coordinates),
        slots=np.zeros(coordinates, np.uint32),
        coordinates=np.zeros(coordinates, np.uint32),
        found=np.zeros(room, np.uint32),
        cosines=np.zeros(room),
        partition=Partition(above=np.zeros(room), below=np.zeros(room), keys=np.zeros(room)),
    )


def _arrays(value: Any) -> list[Any]:
    if isinstance(value, tuple):
        return [array for item in value for array in _arrays(item)]
    return [value] if isinstance(value, np.ndarray) else []


def _writable(value: Any) -> Any:
    """A tuple of arrays as it was compiled for; unpickling may have made them read-only."""
    if isinstance(value, np.ndarray):
        return np.require(value, requirements=["C", "W", "A"])
    return type(value)(*map(_writable, value)) if isinstance(value, tuple) else value
