"""What the sparse methods share: their limits, and running a kernel over chunks."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from fastsrc._checks import check_choice, check_count
from fastsrc._inputs.task import Task
from fastsrc._kernels.dictionary.class_scores import Output
from fastsrc._kernels.dictionary.hold_out import Atoms, Queries
from fastsrc._methods.base import Method, Scored
from fastsrc._runtime.memory import require_memory
from fastsrc._runtime.scheduler import Running
from fastsrc._solvers.sparse_coding.chunks import Job, Scratch, Solved
from fastsrc._solvers.sparse_coding.dictionary import example_tasks, lay_out, reach, width

_CODE_ITEMS = 2**22  # a chunk's room for codes, which are s wide until they are packed
_LONG_CODE = 500  # from this s on, one solve can outlast a wait for Ctrl-C


class SparseMethod(Method):
    """A method that codes each query over a few atoms and scores the classes' parts of the fit."""

    _uses_clusters = True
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

    def _largest_code(
        self, atoms: Atoms, reach: NDArray[np.float64], limits: NDArray[np.float64]
    ) -> float:
        """The most atoms that one solve can be foreseen to factor."""
        s, eps, *lam = limits[-1]
        # A penalty or a loose fit ends the path early, at a size that nothing foretells.
        return 0 if any(lam) or eps > 0.05 else min(s, width(atoms))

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
        s, reached = int(limits[-1, 0]), reach(atoms, queries)
        size, threads = (
            self._largest_code(atoms, reached, limits),
            min(running.n_threads, len(reached)),
        )
        require_memory(
            16 * size**2 * threads,
            f"factoring {size:,.0f} atoms on each of {threads} threads",
            "pass a smaller s or n_jobs" + ", or omit pad=True" * getattr(self, "pad", False),
        )
        seconds = self._seconds(reached, s) * math.sqrt(len(limits))
        chunks = running.chunks(seconds, most=None if n_classes else _CODE_ITEMS // s + 1)
        job = Job(self._solve, atoms, queries, limits, n_classes)
        parts = running.run(job, chunks, portable=True, may_be_long=s > _LONG_CODE)
        return (
            parts[0] if len(parts) == 1 else Solved(*map(np.concatenate, zip(*parts, strict=True)))
        )

    def _compile(self) -> None:
        for task in example_tasks():
            self._score(task, Running(n_jobs=1, progress=False))
