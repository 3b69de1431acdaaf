"""How a matrix is read: which part of an adjacency matrix stands for each vertex."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from fastsrc._checks import check_choice, check_count, check_flag, check_number
from fastsrc._constants import Vector
from fastsrc._inputs.matrices import Rows, as_dense, as_sparse, density, edges_only
from fastsrc._inputs.vertices import FROM_EDGES
from fastsrc._runtime.blas import product
from fastsrc._runtime.memory import require_memory

_DENSE_PRODUCT = 0.02  # from this share of all products on, BLAS is faster


@dataclass(frozen=True, kw_only=True)
class Reading:
    """The options that say how ``A`` is read."""

    kind: str = "graph"
    direction: str = "out"
    weighted: bool = True
    loops: str = "keep"
    hubs: str = "keep"
    hops: int = 1
    feature_weight: float = 0.5
    smooth: int = 0

    def __post_init__(self) -> None:
        check_choice("kind", self.kind, ("graph", "features", "kernel"))
        check_choice("direction", self.direction, ("out", "in", "both", "undirected"))
        check_flag("weighted", self.weighted)
        check_choice("loops", self.loops, ("keep", "drop", "add"))
        check_choice("hubs", self.hubs, ("keep", "damp"))
        check_count("hops", self.hops)
        check_number("feature_weight", self.feature_weight)
        if self.feature_weight > 1:
            raise ValueError(f"feature_weight must be from 0 to 1, not {self.feature_weight!r}")
        check_count("smooth", self.smooth, least=0)
        of_graphs = "direction", "loops", "hubs", "hops", "feature_weight", "smooth"
        for name in of_graphs if self.kind != "graph" else ():
            if getattr(self, name) != getattr(Reading, name):
                raise ValueError(f'{name} applies only to kind="graph"; omit it for "{self.kind}"')
        if self.kind == "kernel" and not self.weighted:
            raise ValueError('weighted=False does not apply to kind="kernel"; omit it')

    def check_shape(self, matrix: Rows, name: str) -> None:
        """Require a matrix that this kind can be."""
        if 0 in matrix.shape:
            raise ValueError(f"{name} is empty (shape {matrix.shape}); pass a row per observation")
        if self.kind != "features" and matrix.shape[0] != matrix.shape[1]:
            raise ValueError(
                f'{name} has shape {matrix.shape}, but kind="{self.kind}" needs a square matrix; '
                'for a table with a row per observation, pass kind="features"'
                + (f", and for a list of edges, {FROM_EDGES}" if min(matrix.shape) <= 3 else "")
            )

    def rows(self, matrix: Rows) -> Rows:
        """A row per observation, without attributes."""
        if self.kind != "graph":
            return matrix if self.weighted else edges_only(matrix)
        adjacency = as_sparse(matrix)
        if self.direction == "undirected":
            adjacency = undirected(adjacency)
        if not self.weighted:
            adjacency = edges_only(adjacency)
        halves = [] if self.direction == "in" else [adjacency]
        if self.direction in ("in", "both"):
            halves.append(adjacency.T.tocsr())
        halves = [with_loops(half, self.loops) for half in halves]
        if self.hubs == "damp":
            halves = [damped(half) for half in halves]
        halves = [walks(half, self.hops) for half in halves]
        return halves[0] if len(halves) == 1 else sparse.hstack(halves, format="csr")


def undirected(adjacency: sparse.csr_array) -> sparse.csr_array:
    """Keep the larger in magnitude of each edge's two directions; of ±w, the positive."""
    transposed = adjacency.T.tocsr()
    if adjacency.data.min(initial=0) >= 0:
        return adjacency.maximum(transposed)
    high, low = adjacency.maximum(transposed), adjacency.minimum(transposed)
    low_wins = -low > high
    result = high - high.multiply(low_wins) + low.multiply(low_wins)
    result.sum_duplicates()
    return result


def with_loops(adjacency: sparse.csr_array, loops: str) -> sparse.csr_array:
    """Keep the diagonal, drop it, or set it to the mean magnitude of the row's other edges."""
    if loops == "keep":
        return adjacency
    others = adjacency - sparse.diags_array(adjacency.diagonal(), format="csr")
    if loops == "drop":
        return others
    degrees = np.diff(others.indptr)
    vertex = np.repeat(np.arange(len(degrees)), degrees)
    # Powers of two keep the sum finite and the mean of equal weights exact.
    shrink = 2.0**-32 if others.nnz and abs(others.data).max() > 1e290 else 1.0
    sums = np.bincount(vertex, abs(others.data) * shrink, len(degrees))
    means = np.where(degrees > 0, sums / np.maximum(degrees, 1) / shrink, 1.0)
    return others + sparse.diags_array(means, format="csr")


def damped(adjacency: sparse.csr_array) -> sparse.csr_array:
    """Divide each edge by the square root of the total weight at each of its two ends."""
    roots = [np.sqrt(abs(adjacency).sum(axis=axis)) for axis in (1, 0)]
    values = adjacency.data / np.repeat(roots[0], np.diff(adjacency.indptr))
    parts = values / roots[1][adjacency.indices], adjacency.indices, adjacency.indptr
    return sparse.csr_array(parts, shape=adjacency.shape)


def walk_reach(adjacency: sparse.csr_array, hops: int) -> Vector:
    """A bound on the entries in each row of ``walks(adjacency, hops)``."""
    pattern, n = edges_only(adjacency), adjacency.shape[0]
    reached = np.ones(n)
    for _ in range(hops):
        reached = np.minimum(pattern @ reached, n)
    return reached


def walk_entries(adjacency: sparse.csr_array, hops: int) -> float:
    """A bound on the entries of ``walks(adjacency, hops)``."""
    return float(walk_reach(adjacency, hops).sum())


def walks(adjacency: sparse.csr_array, hops: int) -> sparse.csr_array:
    """The total weight of the walks of this many edges between each two vertices."""
    if hops == 1:
        return adjacency
    require_memory(36 * walk_entries(adjacency, hops), f"hops={hops}", "pass fewer hops")
    result: Rows = adjacency
    for _ in range(hops - 1):
        if density(adjacency) * density(result) >= _DENSE_PRODUCT:
            with np.errstate(over="ignore", invalid="ignore"):
                result = product(as_dense(adjacency), as_dense(result))
        else:
            result = adjacency @ result
    result = as_sparse(result)
    if not np.isfinite(result.data).all():
        raise ValueError(f'the weights overflow with hops={hops}; pass hubs="damp"')
    return result.sorted_indices()
