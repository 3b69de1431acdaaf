"""Find a column that was made from the neighbours' labels.

A vertex's neighbours then carry its own label in that column. Methods learn to read it there, and
no unlabelled vertex has it.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from fastsrc._constants import Integers, Matrix
from fastsrc._features.adjacency import undirected
from fastsrc._features.base import sample_of
from fastsrc._inputs.matrices import Rows, as_dense, as_sparse, edges_only, gathered
from fastsrc._tasks.base import Targets

_FEWEST_LABELS, _MOST_LABELS, _MOST_TARGETS = 50, 1000, 10
_MOST_EDGES = 2_000_000  # beyond this, the edges are taken only as they are listed
_SAME = 0.9  # a correlation, of what the controls leave


def made_from_neighbours(
    graph: Rows, table: Rows, places: Integers, targets: Targets
) -> int | None:
    """The first of some columns to follow the sum or the mean of the neighbours' targets."""
    if len(targets.rows) < _FEWEST_LABELS or not len(places):
        return None
    rows = np.sort(targets.rows[sample_of(len(targets.rows), _MOST_LABELS)])
    sent = targets.on_all_rows(targets.to_spread()).astype(np.float64)
    sizes = np.bincount(sent.indices, minlength=targets.count)[: targets.count]
    sent = sent[:, np.argsort(-sizes)[:_MOST_TARGETS]]
    own, columns = as_dense(sent[rows]), as_dense(table[rows][:, places]).astype(np.float64)
    for edges in _readings(as_sparse(graph), rows):
        degrees, labelled = edges.sum(axis=1), edges @ targets.is_known
        sums, around = as_dense(edges @ sent), as_dense(gathered(edges, table)[:, places])
        around = around / np.maximum(degrees, 1e-300)[:, None]
        means = (sums / np.maximum(each, 1e-300)[:, None] for each in (degrees, labelled))
        suspects = np.hstack([sums, *means])
        # A true attribute follows the neighbours' labels by way of these, or of `around`.
        controls = np.column_stack([own, degrees, labelled])
        for scale in _SCALES:
            basis = _basis(np.column_stack([np.ones(len(rows)), scale(controls)]))
            x, near, y = (
                _unit(each - basis @ (basis.T @ each), each)
                for each in map(scale, (columns, around, suspects))
            )
            with_near, xy = np.einsum("ij,ij->j", x, near)[:, None], near.T @ y
            left = np.sqrt(np.maximum((1 - with_near**2) * (1 - xy**2), 1e-6))
            partial = abs(x.T @ y - with_near * xy) / left
            if partial.max() > _SAME:
                return int(places[partial.max(axis=1).argmax()])
    return None


def _readings(graph: sparse.csr_array, rows: Integers) -> list[sparse.csr_array]:
    """Some rows of the edges, in each direction that differs, with and without weights."""
    ways = [abs(graph[rows])]
    if graph.nnz <= _MOST_EDGES and (ways[0] != (back := abs(graph[:, rows].T.tocsr()))).nnz:
        ways += [back, undirected(ways[0], back)]
    return ways + [as_sparse(edges_only(each)) for each in ways if (each.data != 1).any()]


def _basis(table: Matrix) -> Matrix:
    vectors, sizes, _ = np.linalg.svd(table / abs(table).max(axis=0).clip(1e-300), False)
    return vectors[:, sizes > 1e-10 * sizes[0]]


def _ranks(table: Matrix) -> Matrix:
    ordered = np.sort(table, axis=0).T
    pairs = zip(ordered, table.T, strict=True)
    return np.array([a.searchsorted(b) + a.searchsorted(b, "right") for a, b in pairs], float).T


_SCALES: tuple[Callable[[Matrix], Matrix], ...] = np.asarray, _ranks


def _unit(residuals: Matrix, table: Matrix) -> Matrix:
    """At unit norm; or zero, where a few rows or only rounding errors are left."""
    largest = abs(residuals).max(axis=0)
    is_left = largest > 1e-9 * abs(table).max(axis=0)
    shrunk = residuals / np.where(is_left, largest, np.inf)
    squares = (shrunk**2).sum(axis=0)
    return shrunk / np.where(squares > 3, np.sqrt(squares), np.inf)
