"""Relations as graphs among the vertices: each alone, and their union.

Two vertices of a two-mode relation are joined if they share a thing. Each thing's weight is shared
out among a vertex's *fellows* in it, who are a fixed random few where the thing is a common one.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from fastsrc._constants import Integers, Vector
from fastsrc._features.base import Features, NewRows, noise
from fastsrc._inputs.matrices import as_sparse
from fastsrc._inputs.observations import Relation

_FEWEST_FELLOWS, _MOST_FELLOWS, _MOST_ENTRIES = 4, 16, 5_000_000


class _Members(NamedTuple):
    """The vertices of each thing, in a random order."""

    starts: Integers
    vertices: Integers
    roots: Vector  # of their weights
    most_fellows: int


def mean_weight(matrix: sparse.csr_array) -> float:
    """Of the edges' magnitudes, or 1 if there are none."""
    return float((abs(matrix.data) / matrix.nnz).sum()) if matrix.nnz else 1.0


def adjacency(features: Features, name: Any = None) -> sparse.csr_array:
    """One relation's graph or, without a name, the whole one."""
    given = features.observations
    if name is None and not given.relations:
        return as_sparse(given.matrix)

    def make() -> sparse.csr_array:
        if name is None:
            return _union(features, (adjacency(features, each.name) for each in given.relations))
        relation = given.relation(name)
        return relation.matrix if relation.things is None else _joined(features, relation)

    return features.memo.recall(("adjacency", name), make)


def new_links(features: Features, relation: Relation, things: sparse.csr_array) -> NewRows:
    """New vertices of a two-mode relation, with their edges to the old ones that share a thing."""
    starts, vertices, roots, most = _members(features, relation)
    old = things[:, : len(starts) - 1].tocoo()
    sizes = starts[old.col + 1] - starts[old.col]
    counts = np.minimum(sizes, most)
    entry = np.repeat(np.arange(old.nnz), counts)
    # By its things and not its place, so that a vertex has the same fellows in any batch.
    seed = np.bincount(old.row, old.col).astype(np.int64)[old.row]
    first = (noise(seed, old.col) * sizes).astype(np.int64) - (np.cumsum(counts) - counts)
    fellow = starts[old.col[entry]] + (first[entry] + np.arange(len(entry))) % sizes[entry]
    weights = (
        np.sqrt(abs(old.data) / _unit(features, relation))[entry] * roots[fellow] / counts[entry]
    )
    shape = things.shape[0], relation.matrix.shape[0]
    return NewRows(
        sparse.csr_array((weights, (old.row[entry], vertices[fellow])), shape), things=things
    )


def new_union(features: Features, parts: dict[Any, NewRows]) -> NewRows:
    """New vertices in the whole graph, from their rows in each relation."""
    back = None
    if any(each.incoming is not None for each in parts.values()):
        back = _union(features, (as_sparse(each.reversed.matrix) for each in parts.values()))
    out = _union(features, (as_sparse(each.matrix) for each in parts.values()))
    return NewRows(out, back, relations=parts)


def _union(features: Features, graphs: Iterable[sparse.csr_array]) -> sparse.csr_array:
    """The sum, in units of each relation's mean weight, which `_joined` has taken out already."""
    parts = [
        (graph / _unit(features, each) if each.things is None else graph).tocoo()
        for each, graph in zip(features.observations.relations, graphs, strict=True)
    ]
    values, rows, columns = (
        np.concatenate([getattr(part, name) for part in parts]) for name in ("data", "row", "col")
    )
    whole = sparse.csr_array((values, (rows, columns)), parts[0].shape)
    whole.eliminate_zeros()
    return whole


def _unit(features: Features, relation: Relation) -> float:
    return features.memo.recall(
        ("mean weight", relation.name), lambda: mean_weight(relation.matrix)
    )


def _members(features: Features, relation: Relation) -> _Members:
    def make() -> _Members:
        edges = relation.matrix.tocoo()
        order = np.lexsort([noise(edges.row, edges.col), edges.col])
        starts = edges.col[order].searchsorted(np.arange(edges.shape[1] + 1))
        roots = np.sqrt(abs(edges.data[order]) / _unit(features, relation))
        most = np.clip(_MOST_ENTRIES // max(edges.nnz, 1), _FEWEST_FELLOWS, _MOST_FELLOWS)
        return _Members(starts, edges.row[order], roots, int(most) // 2 * 2)

    return features.memo.recall(("members", relation.name), make)


def _joined(features: Features, relation: Relation) -> sparse.csr_array:
    """Each thing's vertices stand in a ring, and each is joined to those at some distances."""
    starts, vertices, roots, most = _members(features, relation)
    count, sizes = relation.matrix.shape[0], np.diff(starts)
    entry = np.arange(len(vertices))
    first = np.repeat(starts[:-1], sizes)
    size = np.repeat(sizes, sizes)
    parts = []
    for k, jitter in enumerate(noise(steps := np.arange(most // 2), steps)):
        entry, first, size = (each[size // 2 > k] for each in (entry, first, size))
        is_whole = size <= most + 1
        distance = np.where(is_whole, k, (k + jitter) * (size // 2) // len(steps)).astype(int) + 1
        fellow = first + (entry - first + distance) % size
        # Two that stand opposite each other meet from both sides.
        shares = np.minimum(size - 1, most) * np.where(is_whole & (2 * distance == size), 2, 1)
        parts.append((roots[entry] * roots[fellow] / shares, vertices[entry], vertices[fellow]))
    weights, rows, columns = map(np.concatenate, zip(*parts, strict=True))
    one_way = sparse.csr_array((weights, (rows, columns)), (count, count))
    return one_way + one_way.T.tocsr()
