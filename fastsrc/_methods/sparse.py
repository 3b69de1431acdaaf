"""What the sparse methods share: the sparsity level, and running a kernel over chunks."""

import math
from abc import abstractmethod
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsrc._checks import check_choice, check_count
from fastsrc._inputs.task import Task
from fastsrc._kernels.atoms import Atoms, Queries, Workspace
from fastsrc._kernels.scoring import Output
from fastsrc._methods.base import Method, Scored
from fastsrc._methods.layout import example_tasks, lay_out, new_workspace, query_chunk, reach
from fastsrc._parallel import Running


class SparseMethod(Method):
    """A method that codes each query over a few atoms and scores the classes' parts of the fit."""

    s: int | str | None
    rule: str

    def __post_init__(self) -> None:
        if self.s is not None and not (isinstance(self.s, str) and self.s == "auto"):
            check_count("s", self.s, otherwise=', "auto" or None')
        check_choice("rule", self.rule, ("angle", "residual"))

    def _sparsity(self, task: Task) -> int:
        """The most atoms that a code may have."""
        t = task.n_atoms
        if self.s is None or t == 1:
            return t
        if isinstance(self.s, str):
            return max(min(int(t / math.log(t)), task.n_features, t), 1)
        return min(int(self.s), t)

    @abstractmethod
    def _solve(self, atoms: Atoms, queries: Queries, work: Workspace, out: Output, s: int) -> None:
        """Run the kernel on a chunk."""

    @abstractmethod
    def _seconds(self, reach: NDArray[np.float64], s: int) -> NDArray[np.float64]:
        """A rough cost for queries that share a coordinate with this many atoms."""

    def _score(self, task: Task, running: Running) -> Scored:
        if task.kind == "kernel":
            raise ValueError(
                f'method="{self._name}" needs the rows themselves; pass kind="graph" or "features"'
            )
        atoms, queries = lay_out(task, running)
        job = _Job(self, atoms, queries, self._sparsity(task), task.n_classes)
        parts = running.run(job, running.chunks(self._seconds(reach(atoms, queries), job.s)))
        scores, share, status = (np.concatenate(column) for column in zip(*parts, strict=True))
        return Scored(scores, status, share)

    def _compile(self) -> None:
        for task in example_tasks():
            self._score(task, Running(n_jobs=1, progress=False))


@dataclass
class _Job:
    """Everything that a chunk needs; threads borrow and return the workspaces."""

    method: SparseMethod
    atoms: Atoms
    queries: Queries
    s: int
    n_classes: int
    idle: list[Workspace] = field(default_factory=list)

    def __call__(self, chunk: slice) -> tuple[NDArray[Any], ...]:
        try:
            work = self.idle.pop()
        except IndexError:
            work = new_workspace(self.atoms)
        count = chunk.stop - chunk.start
        out = Output(
            scores=np.empty((count, self.n_classes)),
            concentration=np.empty(count),
            status=np.zeros(count, np.int8),
            sizes=np.empty(count, np.int64),
            atoms=np.empty((count, 0), np.uint32),
            coef=np.empty((count, 0)),
        )
        self.method._solve(
            self.atoms, query_chunk(self.atoms, self.queries, chunk), work, out, self.s
        )
        self.idle.append(work)
        return out[:3]
