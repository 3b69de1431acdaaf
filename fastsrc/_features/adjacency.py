"""Operations on adjacency matrices."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from fastsrc._checks import keyword
from fastsrc._constants import Vector
from fastsrc._inputs.matrices import Rows, as_dense, as_sparse, density, edges_only
from fastsrc._runtime.blas import product
from fastsrc._runtime.memory import require_memory

_DENSE_PRODUCT = 0.02  # from this share of all products on, BLAS is faster


def undirected(edges: sparse.csr_array, back: sparse.csr_array | None = None) -> sparse.csr_array:
    """Keep the larger in magnitude of each edge's two directions; of ±w, the positive."""
    back = edges.T.tocsr() if back is None else back
    if min(edges.data.min(initial=0), back.data.min(initial=0)) >= 0:
        return edges.maximum(back)
    high, low = edges.maximum(back), edges.minimum(back)
    low_wins = -low > high
    result = high - high.multiply(low_wins) + low.multiply(low_wins)
    result.sum_duplicates()
    return result


def mean_weights(edges: sparse.csr_array) -> Vector:
    """The mean magnitude of each row's edges, or 1 if it has none."""
    degrees = np.diff(edges.indptr)
    # Powers of two keep the sum finite and the mean of equal weights exact.
    shrink = 2.0**-32 if edges.nnz and abs(edges.data).max() > 1e290 else 1.0
    sums = row_sums(edges, abs(edges.data) * shrink)
    return np.where(degrees > 0, sums / np.maximum(degrees, 1) / shrink, 1.0)


def with_loops(
    adjacency: sparse.csr_array,
    loops: str,
    weights: Callable[[sparse.csr_array], Vector] = mean_weights,
) -> sparse.csr_array:
    """Keep the diagonal, drop it, or set it to the ``weights`` of the rows' other edges."""
    if loops == "keep" or (loops == "drop" and not adjacency.diagonal().any()):
        return adjacency
    others = adjacency - sparse.diags_array(adjacency.diagonal(), format="csr")
    if loops == "drop":
        return others
    return others + sparse.diags_array(weights(others), format="csr")


def row_sums(edges: sparse.csr_array, values: Vector) -> Vector:
    """For each row, the sum of these values, which follow the edges."""
    sums, has_edges = np.zeros(edges.shape[0]), np.diff(edges.indptr) > 0
    if len(values):
        sums[has_edges] = np.add.reduceat(values, edges.indptr[:-1][has_edges])
    return sums


def damped(edges: sparse.csr_array, sent: Vector, received: Vector) -> sparse.csr_array:
    """Divide each edge by the square root of the total weight at each of its two ends."""
    values = edges.data / np.repeat(np.sqrt(sent), np.diff(edges.indptr))
    # An old vertex's total does not count a new vertex's edge, and may be 0.
    values /= np.sqrt(np.maximum(received[edges.indices], abs(edges.data)))
    return sparse.csr_array((values, edges.indices, edges.indptr), shape=edges.shape)


def walk_reach(adjacency: sparse.csr_array, hops: int) -> Vector:
    """A bound on the entries in each row of ``walks(adjacency, hops)``."""
    pattern, n = edges_only(adjacency), adjacency.shape[0]
    reached = np.ones(n)
    for _ in range(hops):
        reached = np.minimum(pattern @ reached, n)
    return reached


def walks(adjacency: sparse.csr_array, hops: int) -> sparse.csr_array:
    """The total weight of the walks of this many edges between each two vertices."""
    if hops == 1:
        return adjacency
    require_memory(
        36 * walk_reach(adjacency, hops).sum(), f"{keyword('hops', hops)}", "pass fewer hops"
    )
    result: Rows = adjacency
    for _ in range(hops - 1):
        if density(adjacency) * density(result) >= _DENSE_PRODUCT:
            with np.errstate(over="ignore", invalid="ignore"):
                result = product(as_dense(adjacency), as_dense(result))
        else:
            result = adjacency @ result
    result = as_sparse(result)
    if not np.isfinite(result.data).all():
        raise ValueError(
            f"the weights overflow with {keyword('hops', hops)}; pass {keyword('hubs', 'damp')}"
        )
    return result.sorted_indices()
