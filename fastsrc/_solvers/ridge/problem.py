"""What the two forms share: the solution, and how it scores new rows."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from fastsrc._constants import Integers, Matrix, Vector
from fastsrc._inputs.matrices import Rows, select
from fastsrc._runtime.blas import product
from fastsrc._runtime.memory import blocks
from fastsrc._runtime.scheduler import Scheduler
from fastsrc._solvers.kernel_machines.support_vectors import SupportVectors
from fastsrc._tasks.base import Targets


class Solution(NamedTuple):
    """The scores at basis values φ are (φ − mean) @ weights + level."""

    ridge: Any  # a number, or one for each atom
    weights: Matrix
    level: Vector
    mean: Any = None  # a vector, in the primal form
    error: float = 0.0  # how far rounding may move a score of about 1
    root: Matrix | None = None  # rootᵀ root is the inverse of the primal system
    held_out: Matrix | None = None  # each atom's scores without it, which the dual gets free

    def at(self, values: Rows) -> Matrix:
        """The scores at some basis values."""
        level = self.level
        if self.mean is not None and self.root is None and isinstance(values, np.ndarray):
            # Unscaled columns may have a large mean, which would cancel.
            values = values - self.mean
        elif self.mean is not None:
            level = level - product(self.mean, self.weights)
        scores = product(values, self.weights)
        scores += level
        return scores

    def for_scoring(self) -> dict[str, Any]:
        """The fields with which `at` gives the same scores, without those for holding out."""
        level, mean = self.level, self.mean
        if self.root is not None:
            level, mean = level - product(mean, self.weights), None
        return {"weights": self.weights, "level": level, "mean": mean, "error": float(self.error)}


class Subproblems(Protocol):
    """One problem, solved for any subset of its atoms."""

    is_small: bool  # so that a fit may keep it

    def solution(self, targets: Targets, scheduler: Scheduler) -> Solution | None:
        """Under these targets, where that is nearly free."""

    def scores(self, targets: Targets, rows: Integers, scheduler: Scheduler) -> Matrix | None:
        """The scores of some rows under these targets, or None if they need a fit of their own."""


@dataclass
class Ridge(ABC):
    """Minimise ‖T − Φw − b‖² + ridge ‖w‖² over the labelled rows."""

    rows: Rows  # of every observation
    targets: Targets
    centres: SupportVectors | None  # Φ is the kernel with these or, without them, the rows

    @abstractmethod
    def solve(self, ridges: Sequence[Any], scheduler: Scheduler) -> list[Solution]:
        """A solution for each ridge."""

    @abstractmethod
    def held_out(self, solution: Solution, atoms: Integers, scheduler: Scheduler) -> Matrix:
        """The scores that some atoms get when each is left out."""

    @abstractmethod
    def influences(self, ridge: Any, scheduler: Scheduler) -> Callable[[Rows], Vector]:
        """A quick function from one query to the weights of the atoms' targets in its scores."""

    def without_some(
        self, ridge: Any, queries: Integers, scheduler: Scheduler
    ) -> "Subproblems | None":
        """The work that fits to some of the atoms can share, if any."""
        return None

    @cached_property
    def T(self) -> Matrix:
        return self.targets.to_fit()

    def basis(self, rows: Rows) -> Rows:
        """Φ at some rows."""
        return _basis(self.centres, rows)


class Predictor(NamedTuple):
    """All that is needed to score the rows that are not held out."""

    centres: SupportVectors | None
    solution: Solution

    def scores(self, table: Rows, rows: Integers, scheduler: Scheduler) -> Matrix:
        """The scores of some rows of a table."""
        scores = np.empty((len(rows), len(self.solution.level)))

        def fill(chunk: slice) -> None:
            scores[chunk] = self.solution.at(_basis(self.centres, select(table, rows[chunk])))

        scheduler.run(fill, blocks(len(scores), 2 * max(self.solution.weights.shape)))
        return scores


def _basis(centres: SupportVectors | None, rows: Rows) -> Rows:
    return rows if centres is None else centres.values(centres.kernel.points(rows)).T
