"""One chunk of a sparse method's work, as a thread or a Dask worker runs it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fastsrc._kernels.active_set.cholesky_update import ActiveSet, blank_active_set
from fastsrc._kernels.dictionary.class_scores import Output
from fastsrc._kernels.dictionary.hold_out import Atoms, Queries, Workspace
from fastsrc._kernels.screening.direct import UNSOLVED
from fastsrc._runtime.threads import cancel_flag
from fastsrc._solvers.sparse_coding.dictionary import new_workspace, query_chunk, writable


class Solved(NamedTuple):
    """A kernel's output, with each query's settings in adjacent rows and the codes packed."""

    scores: NDArray[np.float64]
    concentration: NDArray[np.float64]
    status: NDArray[np.int8]
    stop: NDArray[np.int8]
    lam: NDArray[np.float64]
    sizes: NDArray[np.int64]
    atoms: NDArray[np.uint32]
    coef: NDArray[np.float64]

    def codes(self, n_atoms: int) -> sparse.csr_array:
        """Queries × atoms."""
        starts = np.concatenate([[0], np.cumsum(self.sizes)])
        parts = self.coef, self.atoms.astype(np.int32), starts
        return sparse.csr_array(parts, shape=(len(self.sizes), n_atoms)).sorted_indices()


@dataclass
class Scratch:
    """What a thread keeps from one chunk to the next."""

    work: Workspace
    chosen: ActiveSet = field(default_factory=blank_active_set)

    def make_room(self, room: int) -> None:
        """Spare the next chunk from growing its active set to this size again."""
        if room > len(self.chosen.atoms):
            self.chosen = blank_active_set(room)


def new_output(count: int, n_classes: int, code_width: int) -> Output:
    """Room for this many entries."""
    return Output(
        scores=np.empty((count, n_classes)),
        concentration=np.empty(count),
        status=np.zeros(count, np.int8),
        stop=np.empty(count, np.int8),
        lam=np.empty(count),
        sizes=np.full(count, UNSOLVED),
        atoms=np.empty((count, code_width), np.uint32),
        coef=np.empty((count, code_width)),
        cancelled=cancel_flag(),
    )


class Job:
    """Everything that a chunk needs. With no classes it makes codes, and otherwise scores."""

    def __init__(
        self,
        solve: Callable[..., None],
        atoms: Atoms,
        queries: Queries,
        limits: NDArray[np.float64],
        n_classes: int,
    ) -> None:
        self.solve, self.atoms, self.queries, self.limits, self.n_classes = (
            solve,
            atoms,
            queries,
            limits,
            n_classes,
        )
        self._idle: list[Scratch] = []  # threads borrow and return these

    def __call__(self, chunk: slice) -> Solved:
        try:
            scratch = self._idle.pop()
        except IndexError:
            scratch = Scratch(new_workspace(self.atoms))
        width = 0 if self.n_classes else int(self.limits[-1, 0])
        out = new_output((chunk.stop - chunk.start) * len(self.limits), self.n_classes, width)
        self.solve(
            self.atoms, query_chunk(self.atoms, self.queries, chunk), scratch, out, self.limits
        )
        self._idle.append(scratch)
        used = np.arange(width) < out.sizes[:, None]
        return Solved(*out[:6], atoms=out.atoms[used], coef=out.coef[used])

    def __getstate__(self) -> tuple[Any, ...]:
        return self.solve, self.atoms, self.queries, self.limits, self.n_classes

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.solve, atoms, queries, limits, self.n_classes = state
        self.atoms, self.queries, self.limits = map(writable, (atoms, queries, limits))
        self._idle = []
