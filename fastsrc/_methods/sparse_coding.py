"""What the sparse methods share: their limits."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from fastsrc._checks import check_count, listed
from fastsrc._constants import Flags
from fastsrc._methods.base import Method, example_graphs
from fastsrc._methods.evidence import is_stranded
from fastsrc._options import option
from fastsrc._runtime.scheduler import Scheduler
from fastsrc._tasks.classes import Classes
from fastsrc._tasks.scores import Scores
from fastsrc._training.requests import Request
from fastsrc._training.training import Training, plain_training

if TYPE_CHECKING:
    from fastsrc._methods.fitted_dictionary import FittedDictionary
    from fastsrc._solvers.sparse_coding.chunks import Solver

RULES = "angle", "residual"


def _check_sparsity(name: str, s: Any) -> None:
    if s is not None and not (isinstance(s, str) and s == "auto"):
        check_count(name, s, otherwise=', "auto" or None')


@dataclass(frozen=True, kw_only=True)
class SparseMethod(Method):
    """A method that codes each query over a few atoms and scores the classes' parts of the fit."""

    _uses_clusters = True
    _nested: ClassVar[tuple[str, ...]]  # options whose values one solve passes through in turn

    s: int | str | None = option("auto", "most atoms, or auto or none", _check_sparsity)

    @property
    def _is_robust(self) -> bool:
        """Whether each coordinate has an atom of its own."""
        return False

    @abstractmethod
    def _solver(self, labels_only: bool = False) -> "Solver":
        """The kernel's options. With ``labels_only``, scores need only name the right class."""

    def _sparsity(self, t: int, m: int, is_table: bool) -> int:
        """The most atoms that a code may have, among t atoms with m features."""
        if self.s is None or t == 1:
            return t
        if isinstance(self.s, str):
            return max(min(int(t / math.log(t)), m, t), 1)
        return min(int(self.s), t)

    def _guesses(self, data: Training, request: Request) -> Flags | None:
        """The kernels report a query that resembles no atom, unless its gaps were filled."""
        return None if data.observations.encoder is None else is_stranded(data, True, request)

    def _advise(self, data: Training, s: int) -> None:
        """Warn if the options make little sense for the data."""

    def _for_atoms_divided_by(self, length: float) -> Self:
        """The method that solves the same problem on shortened atoms."""
        return self

    def _fit(self, data: Training) -> "FittedDictionary":
        data.reading.require_rows(self._name)
        from fastsrc._methods.fitted_dictionary import FittedDictionary

        return FittedDictionary(self, data)

    def _compile(self) -> None:
        from fastsrc._solvers.sparse_coding.dictionary import lay_out_queries, reach

        super()._compile()
        scheduler = Scheduler(n_jobs=1, progress=False)
        table = plain_training(np.eye(2, 9) + 1, Classes(np.arange(2), np.arange(2)), "features")
        for data in (*example_graphs(), table):
            fitted, request = self._fit(data), Request(data.atom_rows[:1])
            fitted.code(request, scheduler)
            atoms = fitted.prepared(request, scheduler)[0]
            reach(atoms, lay_out_queries(atoms, data, request))  # which plans a large call

    def _score_each(
        self,
        param: str,
        values: Sequence[Any],
        data: Training,
        request: Request,
        scheduler: Scheduler,
    ) -> Iterable[Scores]:
        if param not in self._nested:
            return super()._score_each(param, values, data, request, scheduler)
        fitted = self._fit(data).for_labels()
        return fitted.score_nested(self._variants(param, values), request, scheduler)


def sparse_method(method: Method) -> SparseMethod:
    """Require a method that makes codes."""
    if not isinstance(method, SparseMethod):
        raise ValueError(
            f'method "{method._name}" makes no sparse code; use {listed(["screen", "l1", "omp"])}'
        )
    return method
