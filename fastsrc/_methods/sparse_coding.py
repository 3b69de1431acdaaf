"""What the sparse methods share: their limits, and a fitted dictionary of atoms."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, Self

import numpy as np

from fastsrc._checks import check_choice, check_count, listed, warn
from fastsrc._inputs.requests import Request
from fastsrc._inputs.training import Training
from fastsrc._kernels.dictionary.types import Atoms, Limits, Queries
from fastsrc._methods.base import Fitted, Method, Reasons, Scored
from fastsrc._runtime.scheduler import Running
from fastsrc._solvers.sparse_coding import full_gram
from fastsrc._solvers.sparse_coding.chunks import Solver
from fastsrc._solvers.sparse_coding.dictionary import Census, lay_out_atoms, lay_out_queries
from fastsrc._solvers.sparse_coding.driver import Coded, code_all, score_all

_MANY_PAIRS = 1e8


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
    def _solver(self) -> Solver:
        """The kernel's options."""

    def _sparsity(self, t: int, m: int) -> int:
        """The most atoms that a code may have, among t atoms with m features."""
        if self.s is None or t == 1:
            return t
        if isinstance(self.s, str):
            return max(min(int(t / math.log(t)), m, t), 1)
        return min(int(self.s), t)

    def _advise(self, data: Training, s: int) -> None:
        """Warn if the options make little sense for the data."""

    def _for_atoms_divided_by(self, length: float) -> Self:
        """The method that poses the same problem on shortened atoms."""
        return self

    def _fit(self, data: Training) -> "FittedDictionary":
        if data.kind == "kernel":
            raise ValueError(
                f'method="{self._name}" needs the rows themselves; pass kind="graph" or "features"'
            )
        return FittedDictionary(self, data)

    def _score_each(
        self, param: str, values: Sequence[Any], data: Training, request: Request, running: Running
    ) -> Iterable[Scored]:
        if param not in self._nested:
            return super()._score_each(param, values, data, request, running)
        return self._fit(data).score_nested(self._variants(param, values), request, running)


class FittedDictionary(Fitted[Any]):
    """The atoms, laid out for the kernels."""

    method: SparseMethod
    expects_many = False  # queries; if so, the full Gram matrix may pay even for a small request
    has_advised = False

    def prepare(self, running: Running) -> None:
        self.expects_many = True
        self._limits([self.method], len(self.data.atom_rows))
        self._atoms(0, running)

    def score(self, request: Request, running: Running) -> Scored:
        return self.score_nested([self.method], request, running)[0]

    def score_nested(
        self, variants: Sequence[SparseMethod], request: Request, running: Running
    ) -> list[Scored]:
        """The scores of methods that differ in one limit, from one solve for each query."""
        limits = self._limits(variants, request.n_atoms(self.data))
        order = np.lexsort([limits.s, -limits.eps, -limits.lam])
        in_order = Limits(limits.s[order], limits.eps[order], limits.lam[order])
        arrays, n_classes = self.lay_out(request, running), self.data.n_classes
        out = score_all(self.method._solver(), *arrays, in_order, n_classes, running)
        rows = [slice(place, None, len(order)) for place in np.argsort(order)]
        return [
            Scored(out.scores[r], out.status[r], out.concentration[r], doubt=out.doubt[r])
            for r in rows
        ]

    def code(
        self, request: Request, running: Running, arrays: tuple[Atoms, Queries] | None = None
    ) -> Coded:
        """The queries' codes; ``arrays`` stand in for those of `lay_out`."""
        limits = self._limits([self.method], request.n_atoms(self.data))
        atoms, queries = arrays or self.lay_out(request, running)
        return code_all(self.method._solver(), atoms, queries, limits, running)

    def reasons(self, request: Request, label: int, running: Running) -> Reasons:
        return Reasons(self.code(request, running).coef.toarray()[0])

    def lay_out(self, request: Request, running: Running) -> tuple[Atoms, Queries]:
        """What the kernels read."""
        atoms = self._atoms(len(request.rows), running)
        return atoms, lay_out_queries(atoms, self.data, request)

    def _atoms(self, n_queries: int, running: Running) -> Atoms:
        atoms, census = self.memo.recall("atoms", lambda: lay_out_atoms(self.data))
        if self.data.observations.attributes is not None:
            _warn_if_quadratic(census, len(atoms.scale), n_queries, self.data)
        if not full_gram.gram_pays(atoms, census, math.inf if self.expects_many else n_queries):
            return atoms
        return self.memo.recall("gram", lambda: full_gram.with_full_gram(atoms, census, running))

    def _limits(self, variants: Sequence[SparseMethod], n_atoms: int) -> Limits:
        limits = Limits(
            s=np.array([each._sparsity(n_atoms, self.data.n_features) for each in variants]),
            eps=np.array([getattr(each, "eps", 0) for each in variants], np.float64),
            lam=np.array([getattr(each, "lam", 0) for each in variants], np.float64),
        )
        if not self.has_advised:
            self.method._advise(self.data, int(limits.s.max()))
            self.has_advised = True
        return limits


def _warn_if_quadratic(census: Census, n_atoms: int, n_queries: int, data: Training) -> None:
    """An attribute that most vertices have makes each resemble all the others."""
    is_dense = census.paths > n_atoms**2 / 10
    if is_dense and data.reading.feature_weight > 0 and n_atoms * n_queries > _MANY_PAIRS:
        warn(
            f"with these attributes each of {n_queries:,} vertices is compared with all "
            f'{n_atoms:,} labelled ones, which is slow; use method="blend", or pass a small s '
            "and vertices="
        )


def sparse_method(method: Method) -> SparseMethod:
    """Require a method that makes codes."""
    if not isinstance(method, SparseMethod):
        raise ValueError(
            f'method "{method._name}" makes no sparse code; use {listed(["screen", "l1", "omp"])}'
        )
    return method
