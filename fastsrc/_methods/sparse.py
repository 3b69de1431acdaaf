"""What the sparse methods share: their limits, and running a kernel over chunks."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fastsrc._checks import check_choice, check_count
from fastsrc._inputs.task import Task
from fastsrc._kernels.active_set import ActiveSet, new_active_set
from fastsrc._kernels.atoms import Atoms, Queries, Workspace
from fastsrc._kernels.scoring import Output
from fastsrc._methods.base import Method, Scored
from fastsrc._methods.layout import example_tasks, lay_out, new_workspace, query_chunk, reach
from fastsrc._parallel import Running

_CODE_ITEMS = 2**22  # a chunk's room for codes, which are s wide until they are packed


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
    chosen: ActiveSet = field(default_factory=new_active_set)


class SparseMethod(Method):
    """A method that codes each query over a few atoms and scores the classes' parts of the fit."""

    _nested: ClassVar[tuple[str, ...]]  # options whose values one solve passes through in turn

    s: int | str | None
    rule: str

    def __post_init__(self) -> None:
        if self.s is not None and not (isinstance(self.s, str) and self.s == "auto"):
            check_count("s", self.s, otherwise=', "auto" or None')
        check_choice("rule", self.rule, ("angle", "residual"))

    @abstractmethod
    def _solve(
        self,
        atoms: Atoms,
        queries: Queries,
        scratch: Scratch,
        out: Output,
        limits: NDArray[np.float64],
    ) -> None:
        """Run the kernel on a chunk; each row of ``limits`` holds the nested options' values."""

    def _sparsity(self, task: Task) -> int:
        """The most atoms that a code may have."""
        t = task.n_atoms
        if self.s is None or t == 1:
            return t
        if isinstance(self.s, str):
            return max(min(int(t / math.log(t)), task.n_features, t), 1)
        return min(int(self.s), t)

    def _advise(self, task: Task, s: int) -> None:
        """Warn if the options make little sense for the task."""

    def _limits(self, task: Task) -> list[float]:
        return [self._sparsity(task), *(getattr(self, name) for name in self._nested[1:])]

    def _seconds(self, reach: NDArray[np.float64], s: int) -> NDArray[np.float64]:
        """A rough cost for queries that share a coordinate with this many atoms."""
        # A growing code spreads beyond the query's own neighbourhood.
        size = np.minimum(reach * reach, s)
        return 2e-6 + size * (3e-7 + 2e-9 * reach + 5e-11 * size * (size + reach))

    def _for_atoms_divided_by(self, length: float) -> Self:
        """The method that poses the same problem on shortened atoms."""
        return self

    def _score(self, task: Task, running: Running) -> Scored:
        return self._score_nested([self], task, running)[0]

    def _score_each(
        self, param: str, values: Sequence[Any], task: Task, running: Running
    ) -> list[Scored]:
        if param not in self._nested:
            return super()._score_each(param, values, task, running)
        variants = [replace(self, **{param: value}) for value in values]  # type: ignore[type-var]
        return self._score_nested(variants, task, running)

    def _score_nested(self, variants: Sequence[Self], task: Task, running: Running) -> list[Scored]:
        limits = np.array([variant._limits(task) for variant in variants], dtype=np.float64)
        # In the order that a solve meets them: rising s, falling eps and lam.
        order = np.lexsort([limits[:, 0], *-limits[:, 1:].T])
        self._advise(task, int(limits[:, 0].max()))
        solved = self._run(*self._lay_out(task, running), limits[order], task.n_classes, running)
        rows = [slice(place, None, len(order)) for place in np.argsort(order)]
        return [Scored(solved.scores[r], solved.status[r], solved.concentration[r]) for r in rows]

    def _code(self, task: Task, running: Running) -> Solved:
        """The codes of a task's queries, on unit atoms."""
        return self._run(
            *self._lay_out(task, running), np.array([self._limits(task)], float), 0, running
        )

    def _lay_out(self, task: Task, running: Running) -> tuple[Atoms, Queries]:
        if task.kind == "kernel":
            raise ValueError(
                f'method="{self._name}" needs the rows themselves; pass kind="graph" or "features"'
            )
        return lay_out(task, running)

    def _run(
        self,
        atoms: Atoms,
        queries: Queries,
        limits: NDArray[np.float64],
        n_classes: int,
        running: Running,
    ) -> Solved:
        """Score every query, or where ``n_classes`` is 0, code it."""
        s = int(limits[-1, 0])
        seconds = self._seconds(reach(atoms, queries), s) * math.sqrt(len(limits))
        chunks = running.chunks(seconds, most=None if n_classes else _CODE_ITEMS // s + 1)
        parts = running.run(_Job(self, atoms, queries, limits, n_classes), chunks)
        return (
            parts[0] if len(parts) == 1 else Solved(*map(np.concatenate, zip(*parts, strict=True)))
        )

    def _compile(self) -> None:
        for task in example_tasks():
            self._score(task, Running(n_jobs=1, progress=False))


@dataclass
class _Job:
    """Everything that a chunk needs; threads borrow and return the workspaces."""

    method: SparseMethod
    atoms: Atoms
    queries: Queries
    limits: NDArray[np.float64]
    n_classes: int
    idle: list[Scratch] = field(default_factory=list)

    def __call__(self, chunk: slice) -> Solved:
        try:
            scratch = self.idle.pop()
        except IndexError:
            scratch = Scratch(new_workspace(self.atoms))
        count = (chunk.stop - chunk.start) * len(self.limits)
        width = 0 if self.n_classes else int(self.limits[-1, 0])
        out = Output(
            scores=np.empty((count, self.n_classes)),
            concentration=np.empty(count),
            status=np.zeros(count, np.int8),
            stop=np.empty(count, np.int8),
            lam=np.empty(count),
            sizes=np.empty(count, np.int64),
            atoms=np.empty((count, width), np.uint32),
            coef=np.empty((count, width)),
        )
        queries = query_chunk(self.atoms, self.queries, chunk)
        self.method._solve(self.atoms, queries, scratch, out, self.limits)
        self.idle.append(scratch)
        used = np.arange(width) < out.sizes[:, None]
        return Solved(*out[:6], atoms=out.atoms[used], coef=out.coef[used])  # type: ignore[misc]
