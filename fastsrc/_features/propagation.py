"""Products of the graph with a table, each made once for all who need it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fastsrc._features.base import Features, NewRows, Transformer
from fastsrc._features.graph import Step
from fastsrc._inputs.matrices import Rows, as_dense
from fastsrc._runtime.memory import require_memory


@dataclass(unsafe_hash=True)
class Propagated(Transformer):
    """A table multiplied some ``times`` by a step along the edges."""

    source: Transformer
    step: Step
    times: int

    def fit(self, features: Features) -> Rows:
        if not self.times:
            return features.rows(self.source)
        fewer = (replace(self, times=times) for times in range(self.times - 1, 0, -1))
        start = next((each for each in fewer if each in features.memo), None)
        left = self.times - (start.times if start else 0)
        return propagate(features.rows(self.step), features.rows(start or self.source), left)

    def transform(self, new: NewRows, features: Features) -> Rows:
        rows = features.transform(self.source, new)
        for times in range(self.times):
            edges, loops = features.fitted(self.step).step(new, features)
            old = features.rows(replace(self, times=times))
            rows = as_dense(edges @ old) + loops[:, None] * as_dense(rows)
        return rows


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


def propagate(step: Any, table: Rows, times: int) -> Rows:
    """The table after this many multiplications by ``step``. It turns dense as it fills."""
    for _ in range(times):
        if not isinstance(table, np.ndarray):
            entries = np.diff(table.indptr)[step.indices].sum(dtype=float)
            size = table.shape[0] * table.shape[1]
            require_memory(32 * min(entries, size), f"smooth={times}", "pass a smaller smooth")
            table = as_dense(table) if entries > size else table
        table = step @ table
    return table if isinstance(table, np.ndarray) or not times else table.sorted_indices()
