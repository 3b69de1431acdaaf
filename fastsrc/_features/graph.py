"""Vertices described by their edges: direction, weights, loops, hubs and hops."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from fastsrc._constants import Vector
from fastsrc._features.adjacency import (
    damped,
    mean_weights,
    row_sums,
    undirected,
    walks,
    with_loops,
)
from fastsrc._features.base import Features, NewRows, RowWise, Transformer
from fastsrc._features.relations import adjacency
from fastsrc._inputs.matrices import Rows, as_sparse, edges_only, gathered, scaled

_OWN_SHARE = 0.5  # a loop, beside all of a vertex's edges to those that share its things


def is_symmetric(features: Features, relation: Any = None) -> bool:
    """Whether every edge, of one relation or of all, runs both ways with one weight."""
    given = features.observations

    def check() -> bool:
        if relation is None and given.relations:
            return all(is_symmetric(features, each.name) for each in given.relations)
        if relation is not None and given.relation(relation).things is not None:
            return True
        edges = adjacency(features, relation)
        back = edges.T.tocsr()
        return all(
            np.array_equal(getattr(edges, p), getattr(back, p))
            for p in ("indptr", "indices", "data")
        )

    return features.memo.recall(("is symmetric", relation), check)


@dataclass(unsafe_hash=True)
class Edges(Transformer):
    """The adjacency matrix in one direction. A new vertex has no column, and so no loop."""

    direction: str = "out"
    weighted: bool = True
    loops: str = "keep"
    relation: Any = None  # by default, the union of all

    def fit(self, features: Features) -> Rows:
        edges = adjacency(features, self.relation)
        if self.direction != "out" and not is_symmetric(features, self.relation):
            edges = edges.T.tocsr() if self.direction == "in" else undirected(edges)
        edges = edges if self.weighted else edges_only(edges)
        return with_loops(edges, self.loops, partial(self.loop_weights, features=features))

    def loop_weights(self, others: sparse.csr_array, features: Features) -> Vector:
        """Among fellows, each edge is so faint that a loop of their mean weight would not count."""
        counts = np.diff(others.indptr) if features.observations.has_things(self.relation) else 0
        return mean_weights(others) * np.maximum(_OWN_SHARE * counts, 1)

    def transform(self, new: NewRows, features: Features) -> Rows:
        new = new if self.relation is None else new.relations[self.relation]
        edges, back = as_sparse(new.matrix), as_sparse(new.reversed.matrix)
        if self.direction != "out" and new.incoming is not None:
            edges = back if self.direction == "in" else undirected(edges, back)
        return edges if self.weighted else edges_only(edges)


@dataclass(unsafe_hash=True)
class Magnitudes(RowWise):
    """The edges without their signs."""

    source: Transformer

    def apply(self, *parts: Any) -> Rows:
        return abs(parts[0])


class Step(Transformer):
    """A square matrix, each multiplication by which moves values one edge further."""

    def step(self, new: NewRows, features: Features) -> tuple[sparse.csr_array, Vector]:
        """The new vertices' rows of it, and their loops."""
        raise NotImplementedError

    def transform(self, new: NewRows, features: Features) -> Rows:
        return self.step(new, features)[0]


def new_step(step: Step, new: NewRows, features: Features) -> tuple[sparse.csr_array, Vector]:
    """`Step.step`, worked out once for all who take it."""
    own = features.fitted(step)
    return new.memo.recall(("step", step), lambda: own.step(new, features))


@dataclass(unsafe_hash=True)
class Hubs(Step):
    """The edges, with those of hubs weakened if ``damp``."""

    edges: Transformer
    damp: bool = True

    def fit(self, features: Features) -> Rows:
        edges = as_sparse(features.rows(self.edges))
        if not self.damp:
            return edges
        self.received: Vector = np.ones(edges.shape[0]) @ abs(edges)
        return damped(edges, row_sums(edges, abs(edges.data)), self.received)

    def step(self, new: NewRows, features: Features) -> tuple[sparse.csr_array, Vector]:
        out, back = _both_ways(self.edges, new, features)
        loop = np.zeros(out.shape[0])
        if isinstance(self.edges, Edges) and self.edges.loops == "add":
            loop = self.edges.loop_weights(out, features)
        if not self.damp:
            return out, loop
        sent, received = (abs(each).sum(axis=1) + loop for each in (out, back))
        return damped(out, sent, self.received), loop / np.sqrt(sent * received + (loop == 0))


@dataclass(unsafe_hash=True)
class NeighboursMean(Step):
    """The weights that average over each vertex's neighbours."""

    edges: Edges

    def fit(self, features: Features) -> Rows:
        return _shares(features.rows(self.edges))

    def step(self, new: NewRows, features: Features) -> tuple[sparse.csr_array, Vector]:
        return _shares(features.transform(self.edges, new)), np.zeros(new.matrix.shape[0])


@dataclass(unsafe_hash=True)
class Walks(Transformer):
    """The total weight of the walks of this many edges to each vertex."""

    source: Step
    hops: int

    def fit(self, features: Features) -> Rows:
        return walks(as_sparse(features.rows(self.source)), self.hops)

    def transform(self, new: NewRows, features: Features) -> Rows:
        first, loops = new_step(self.source, new, features)
        rows = first
        for stays in range(1, self.hops):  # a walk may first stay on the new vertex's loop
            rows = gathered(rows, features.rows(self.source)) + scaled(first, loops**stays)
        return rows.sorted_indices()


@dataclass(unsafe_hash=True)
class Undirected(Transformer):
    """A square matrix with the larger of each edge's two directions."""

    source: Transformer

    def fit(self, features: Features) -> Rows:
        edges = as_sparse(features.rows(self.source))
        return edges if is_symmetric(features) else undirected(edges)

    def transform(self, new: NewRows, features: Features) -> Rows:
        out, back = _both_ways(self.source, new, features)
        return out if new.incoming is None else undirected(out, back)


def _both_ways(edges: Transformer, new: NewRows, features: Features) -> list[sparse.csr_array]:
    return [as_sparse(features.transform(edges, each)) for each in (new, new.reversed)]


def _shares(edges: Rows) -> sparse.csr_array:
    lines = as_sparse(edges)
    degrees = np.diff(lines.indptr)
    shares = abs(lines.data) / np.repeat(mean_weights(lines), degrees) / np.repeat(degrees, degrees)
    return sparse.csr_array((shares, lines.indices, lines.indptr), lines.shape)
