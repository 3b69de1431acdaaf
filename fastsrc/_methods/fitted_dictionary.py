"""A sparse method, fitted: its atoms are the dictionary that queries are coded over."""

import math
from collections.abc import Sequence
from copy import copy
from typing import Any, Protocol, Self

import numpy as np

from fastsrc._checks import warn
from fastsrc._kernels.dictionary.types import Atoms, Limits, Output
from fastsrc._methods.base import Fitted, Reasons
from fastsrc._runtime.scheduler import Running
from fastsrc._solvers.sparse_coding import full_gram
from fastsrc._solvers.sparse_coding.codes import CheckedCodes
from fastsrc._solvers.sparse_coding.dictionary import AtomStatistics, lay_out_atoms, lay_out_queries
from fastsrc._solvers.sparse_coding.driver import code_all, score_all
from fastsrc._tasks.scores import Scored
from fastsrc._training.requests import Request
from fastsrc._training.training import Training

_MANY_PAIRS = 1e8


class CodingMethod(Protocol):
    """What is read of a `SparseMethod`, whose file must not load the kernels."""

    def _sparsity(self, t: int, m: int) -> int: ...


class FittedDictionary(Fitted[Any]):
    """The atoms, laid out for the kernels."""

    expects_many = False  # queries; if so, the full Gram matrix may pay even for a small request
    has_advised = False
    labels_only = False

    def prepare(self, running: Running) -> None:
        self.expects_many = True
        self.prepared(Request(self.data.atom_rows[:0]), running)

    def for_labels(self) -> Self:
        fitted = copy(self)
        fitted.labels_only = True
        return fitted

    def score_vertices(self, request: Request, running: Running) -> Scored:
        out = self._solve(self._limits([self.method], request), request, running)
        return Scored(out.scores, out.status, out.concentration, error_bound=out.error_bound)

    score_held_out = score_vertices  # the kernels leave out a query's own atom

    def score_nested(
        self, variants: Sequence[CodingMethod], request: Request, running: Running
    ) -> list[Scored]:
        """The scores of methods that differ in one limit, from one solve for each query."""
        limits = self._limits(variants, request)
        order = np.lexsort([limits.s, -limits.eps, -limits.lam])
        in_order = Limits(limits.s[order], limits.eps[order], limits.lam[order])
        out = self._solve(in_order, request, running)
        rows = [slice(place, None, len(order)) for place in np.argsort(order)]
        scores, status, share, bound = out.scores, out.status, out.concentration, out.error_bound
        return [Scored(scores[r], status[r], share[r], error_bound=bound[r]) for r in rows]

    def _solve(self, limits: Limits, request: Request, running: Running) -> Output:
        atoms = self._atoms(len(request.rows), limits, running)
        arrays = atoms, lay_out_queries(atoms, self.data, request), limits
        # A thread's room is as large as the graph, so a model keeps it, unless a run is cut short.
        solver, idle = self.method._solver(self.labels_only), self.memo.pop("idle", [])
        out = score_all(solver, *arrays, self.data.targets.count, running, idle)
        if self.expects_many:
            self.memo["idle"] = idle
        return out

    def prepared(self, request: Request, running: Running) -> tuple[Atoms, Limits]:
        """What `code_all` needs for such a request, besides its queries."""
        limits = self._limits([self.method], request)
        return self._atoms(len(request.rows), limits, running), limits

    def code(self, request: Request, running: Running) -> CheckedCodes:
        """The queries' codes."""
        atoms, limits = self.prepared(request, running)
        queries = lay_out_queries(atoms, self.data, request)
        return code_all(self.method._solver(), atoms, queries, limits, running, [])

    def restore(self, state: dict[str, Any]) -> None:
        self.expects_many = self.has_advised = True

    def reasons(self, request: Request, label: int, running: Running) -> Reasons:
        return Reasons(self.code(request, running).coef.toarray()[0, : len(self.data.atom_rows)])

    def _atoms(self, n_queries: int, limits: Limits, running: Running) -> Atoms:
        robust = getattr(self.method, "robust", False)
        atoms, stats = self.memo.recall("atoms", lambda: lay_out_atoms(self.data, robust))
        if self.data.observations.attributes is not None:
            _warn_if_quadratic(stats, len(atoms.scale), n_queries, self.data)
        passes = n_queries * self.method._solver().passes(atoms, limits)
        if not full_gram.gram_pays(atoms, stats, math.inf if self.expects_many else passes):
            return atoms
        return self.memo.recall("gram", lambda: full_gram.with_full_gram(atoms, stats, running))

    def _limits(self, variants: Sequence[CodingMethod], request: Request) -> Limits:
        # A new vertex would add as many coordinates as holding it out removes.
        width = self.data.rows.shape[1] - len(request.own_offsets(self.data))
        limits = Limits(
            s=np.array([each._sparsity(request.n_atoms(self.data), width) for each in variants]),
            eps=np.array([getattr(each, "eps", 0) for each in variants], np.float64),
            lam=np.array([getattr(each, "lam", 0) for each in variants], np.float64),
        )
        if not self.has_advised:
            self.method._advise(self.data, int(limits.s.max()))
            self.has_advised = True
        return limits


def _warn_if_quadratic(stats: AtomStatistics, n_atoms: int, n_queries: int, data: Training) -> None:
    """An attribute that most vertices have makes each resemble all the others."""
    is_dense = stats.paths > n_atoms**2 / 10
    if is_dense and data.reading.feature_weight > 0 and n_atoms * n_queries > _MANY_PAIRS:
        warn(
            f"with these attributes each of {n_queries:,} vertices is compared with all "
            f'{n_atoms:,} labelled ones, which is slow; use method="blend", or pass a small s '
            "and vertices="
        )
