"""What every method provides."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsrc._inputs.task import Task
from fastsrc._runtime.scheduler import Running


class Scored(NamedTuple):
    """A method's answer, a row per query, before any class is chosen."""

    scores: NDArray[np.float64]
    status: NDArray[np.int8]
    concentration: NDArray[np.float64] | None = None
    duality_gap: NDArray[np.float64] | None = None

    @classmethod
    def settled(cls, scores: NDArray[np.float64]) -> "Scored":
        """Scores from a direct solve, which has nothing to report."""
        return cls(scores, np.zeros(len(scores), np.int8))


class MethodOptions:
    """Whatever ``method=`` names."""

    _name: ClassVar[str]
    _uses_clusters: ClassVar[bool] = False
    _remedy: ClassVar[str] = ""  # for a solve that does not converge

    def _compile(self) -> None:
        """Compile every kernel that the method can reach."""


class Method(MethodOptions, ABC):
    """A classifier's options."""

    @abstractmethod
    def _score(self, task: Task, running: Running) -> Scored:
        """Score every class for every query of the task."""

    def _score_each(
        self, param: str, values: Sequence[Any], task: Task, running: Running
    ) -> list[Scored]:
        """``_score`` at each value of one option; a method may share work between them."""
        variants = [replace(self, **{param: value}) for value in values]  # type: ignore[type-var]
        return [variant._score(task, running) for variant in variants]
