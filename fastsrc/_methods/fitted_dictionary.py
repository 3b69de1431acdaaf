"""A sparse method, fitted: its atoms are the dictionary that queries are coded over."""

import math
from collections.abc import Sequence
from copy import copy
from typing import Any, Protocol, Self

import numpy as np

from fastsrc._checks import keyword, warn
from fastsrc._constants import Vector
from fastsrc._kernels.dictionary.types import NO_GRAM, Atoms, Limits, Output
from fastsrc._methods.base import Fitted
from fastsrc._runtime.scheduler import Scheduler
from fastsrc._solvers.sparse_coding import common_columns, full_gram
from fastsrc._solvers.sparse_coding.codes import CheckedCodes
from fastsrc._solvers.sparse_coding.dictionary import AtomStatistics, lay_out_atoms, lay_out_queries
from fastsrc._solvers.sparse_coding.driver import code_all, score_all
from fastsrc._tasks.scores import Scores
from fastsrc._training.requests import Request
from fastsrc._training.training import Training

_MANY_PAIRS = 1e8


class CodingMethod(Protocol):
    """What is read of a `SparseMethod`, whose file must not load the kernels."""

    def _sparsity(self, t: int, m: int, is_table: bool) -> int: ...


class FittedDictionary(Fitted[Any]):
    """The atoms, laid out for the kernels."""

    expects_many = False  # queries; if so, the full Gram matrix may pay even for a small request
    has_advised = False
    labels_only = False

    def prepare(self, scheduler: Scheduler) -> None:
        self.expects_many = True
        self.prepared(Request(self.data.atom_rows[:0]), scheduler)

    def for_labels(self) -> Self:
        fitted = copy(self)
        fitted.labels_only = True
        return fitted

    def score_vertices(self, request: Request, scheduler: Scheduler) -> Scores:
        out = self._solve(self._limits([self.method], request), request, scheduler)
        return Scores(out.scores, out.status, out.concentration, error_bound=out.error_bound)

    score_held_out = score_vertices  # the kernels leave out a query's own atom

    def score_nested(
        self, variants: Sequence[CodingMethod], request: Request, scheduler: Scheduler
    ) -> list[Scores]:
        """The scores of methods that differ in one limit, from one solve for each query."""
        limits = self._limits(variants, request)
        order = np.lexsort([limits.s, -limits.eps, -limits.lam])
        in_order = Limits(limits.s[order], limits.eps[order], limits.lam[order])
        out = self._solve(in_order, request, scheduler)
        rows = [slice(place, None, len(order)) for place in np.argsort(order)]
        scores, status, share, bound = out.scores, out.status, out.concentration, out.error_bound
        return [Scores(scores[r], status[r], share[r], error_bound=bound[r]) for r in rows]

    def _solve(self, limits: Limits, request: Request, scheduler: Scheduler) -> Output:
        atoms = self._atoms(request, limits, scheduler)
        arrays = atoms, lay_out_queries(atoms, self.data, request), limits
        # A thread's room is as large as the graph, so a model keeps it, unless a run is cut short.
        solver, idle = self.method._solver(self.labels_only), self.memo.pop("idle", [])
        out = score_all(solver, *arrays, self.data.targets.count, scheduler, idle)
        if self.expects_many:
            self.memo["idle"] = idle
        return out

    def prepared(self, request: Request, scheduler: Scheduler) -> tuple[Atoms, Limits]:
        """What `code_all` needs for such a request, besides its queries."""
        limits = self._limits([self.method], request)
        return self._atoms(request, limits, scheduler), limits

    def code(self, request: Request, scheduler: Scheduler) -> CheckedCodes:
        """The queries' codes."""
        atoms, limits = self.prepared(request, scheduler)
        queries = lay_out_queries(atoms, self.data, request)
        return code_all(self.method._solver(), atoms, queries, limits, scheduler, [])

    def restore(self, state: dict[str, Any]) -> None:
        self.expects_many = self.has_advised = True

    def influences(self, request: Request, label: int, scheduler: Scheduler) -> Vector:
        return self.code(request, scheduler).coef.toarray()[0, : len(self.data.atom_rows)]

    def _atoms(self, request: Request, limits: Limits, scheduler: Scheduler) -> Atoms:
        robust, n_queries = self.method._is_robust, len(request.rows)
        atoms, stats = self.memo.recall("atoms", lambda: lay_out_atoms(self.data, robust))
        if self.data.observations.attributes is not None:
            _warn_if_quadratic(stats, len(atoms.scale), n_queries, self.data)
        passes = n_queries * self.method._solver().passes(atoms, limits, request.is_held_out)
        if full_gram.gram_pays(atoms, stats, math.inf if self.expects_many else passes):
            atoms = self.memo.recall(
                "gram", lambda: full_gram.with_full_gram(atoms, stats, scheduler)
            )
        is_local = atoms.gram_kind == NO_GRAM and not atoms.is_table and stats.is_moderate
        are_many = self.expects_many or n_queries >= common_columns.FEWEST_QUERIES
        if not (is_local and are_many and self.data.reading.is_graph):
            return atoms
        s = int(limits.s.max())
        return self.memo.recall(("common", s), lambda: common_columns.with_common_columns(atoms, s))

    def _limits(self, variants: Sequence[CodingMethod], request: Request) -> Limits:
        # A new vertex would add as many coordinates as holding it out removes.
        width = self.data.width - len(request.own_offsets(self.data))
        sizes = request.n_atoms(self.data), width, not self.data.own_offsets
        limits = Limits(
            s=np.array([each._sparsity(*sizes) for each in variants]),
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
            f"{n_atoms:,} labelled ones, which is slow; use {keyword('method', 'blend')}, "
            "or pass a small s "
            f"and {keyword('vertices')}"
        )
