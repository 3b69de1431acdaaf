"""Products of the graph with a table, each made once for all who need it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fastsrc._checks import keyword
from fastsrc._features.base import Features, NewRows, Transformer
from fastsrc._features.graph import Step, new_step
from fastsrc._inputs.matrices import Rows, as_dense, as_sparse, gathered, scaled
from fastsrc._runtime.memory import blocks, require_memory
from fastsrc._runtime.scheduler import Scheduler


@dataclass(unsafe_hash=True)
class Propagated(Transformer):
    """A table multiplied some ``times`` by a step along the edges."""

    source: Transformer
    step: Step
    times: int

    def fit(self, features: Features) -> Rows:
        fewer = (replace(self, times=times) for times in range(self.times - 1, 0, -1))
        start = next((each for each in fewer if each in features.memo), None)
        if start is not None:
            return propagate(features, self.step, features.rows(start), self.times - start.times)
        table = features.on_demand(self.source)
        if not self.times or sparse.issparse(table[:1]):
            table = features.rows(self.source)
        return propagate(features, self.step, table, self.times)

    def transform(self, new: NewRows, features: Features) -> Rows:
        rows = features.transform(self.source, new)
        for times in range(self.times):
            edges, loops = new_step(self.step, new, features)
            old = (
                features.rows(replace(self, times=times))
                if times
                else features.on_demand(self.source)
            )
            rows = gathered(edges, old) + scaled(rows, loops)
        return rows if isinstance(rows, np.ndarray) else rows.sorted_indices()


@dataclass(unsafe_hash=True)
class NeighboursMaximum(Transformer):
    """Each column's largest value among a vertex's neighbours, or 0 if it has none."""

    source: Transformer
    edges: Transformer

    def fit(self, features: Features) -> Rows:
        return _maxima(features.rows(self.edges), features.rows(self.source))

    def transform(self, new: NewRows, features: Features) -> Rows:
        return _maxima(features.transform(self.edges, new), features.rows(self.source))


def _maxima(edges: Any, table: Any) -> Rows:
    maxima, has_edges = np.zeros((edges.shape[0], table.shape[1])), np.diff(edges.indptr) > 0
    for column, values in enumerate(table.T if edges.nnz else ()):
        maxima[has_edges, column] = np.maximum.reduceat(
            values[edges.indices], edges.indptr[:-1][has_edges]
        )
    return maxima


def propagate(features: Features, step: Transformer, table: Any, times: int) -> Rows:
    """The table after this many multiplications by ``step``. It turns dense as it fills."""
    for _ in range(times):
        if sparse.issparse(table):
            edges = as_sparse(features.rows(step))
            entries = np.diff(table.indptr)[edges.indices].sum(dtype=float)
            size = table.shape[0] * table.shape[1]
            require_memory(
                32 * min(entries, size), f"{keyword('smooth', times)}", "pass a smaller smooth"
            )
            if entries <= size:
                table = (edges @ table).sorted_indices()
                continue
        table = multiply(features, step, _as_block(features, table), features.scheduler)
    return table


def multiply(
    features: Features, step: Transformer, table: NDArray[Any], scheduler: Scheduler
) -> Any:
    """``step @ table`` on threads, in the table's precision."""
    from fastsrc._kernels.linalg.sparse_product import Sparse, multiply_rows

    def lines() -> Sparse:
        edges = as_sparse(features.rows(step))
        indices = np.require(edges.indices, np.int32, ["C", "W"]).view(np.uint32)
        values = np.require(edges.data, table.dtype, ["C", "W"])
        return Sparse(np.require(edges.indptr, np.int64, ["C", "W"]), indices, values)

    matrix, out = features.memo.recall((step, table.dtype), lines), np.empty_like(table)
    per_entry = 1e-9 * (2 + table.shape[1] / 4)  # seconds
    if scheduler.is_one_chunk(per_entry * len(matrix.values)):
        multiply_rows(matrix, table, 0, out)
    else:
        chunks = scheduler.chunks(per_entry * (np.diff(matrix.starts) + 1))
        scheduler.quiet().run(
            lambda rows: multiply_rows(matrix, table, rows.start, out[rows]), chunks
        )
    return out


def precision(features: Features) -> type:
    """float32 where there are so many rows that its rounding is far below their sampling error."""
    return np.float32 if features.is_large else np.float64


def _as_block(features: Features, table: Any) -> NDArray[Any]:
    if isinstance(table, np.ndarray) or sparse.issparse(table):
        return np.require(as_dense(table), precision(features), ["C", "W"])
    block = np.empty(table.shape, precision(features))
    features.scheduler.run(
        lambda rows: np.copyto(block[rows], table[rows]), blocks(block.shape[0], 8 * block.shape[1])
    )
    return block
