"""Columns of numbers, put on one scale."""

from dataclasses import dataclass

import numpy as np

from fastsrc._constants import Matrix
from fastsrc._features.base import Features, NewRows, Transformer
from fastsrc._inputs.matrices import Rows, as_dense, as_sparse

_MOST_DEVIATIONS = 6.0


@dataclass(unsafe_hash=True)
class Standardised(Transformer):
    """Tables side by side, with each column at mean 0 and variance 1, and outliers clipped."""

    sources: tuple[Transformer, ...]

    def fit(self, features: Features) -> Rows:
        table = np.hstack([as_dense(features.rows(each)) for each in self.sources])
        largest = np.maximum(table.max(axis=0), -table.min(axis=0))
        self.unit = np.where(largest > 0, largest, 1)  # keeps the squares finite
        table /= self.unit
        self.mean, self.deviation = table.mean(axis=0), table.std(axis=0)
        self.deviation[self.deviation < 1e-12] = np.inf
        return self._scores(table)

    def transform(self, new: NewRows, features: Features) -> Rows:
        parts = [as_dense(features.transform(each, new)) for each in self.sources]
        return self._scores(np.hstack(parts) / self.unit)

    def _scores(self, table: Matrix) -> Matrix:
        table -= self.mean
        table /= self.deviation
        return table.clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS, out=table)


@dataclass(unsafe_hash=True)
class LogDegree(Transformer):
    """One column: log(1 + the number of neighbours)."""

    edges: Transformer

    def fit(self, features: Features) -> Rows:
        return np.log1p(np.diff(as_sparse(features.rows(self.edges)).indptr))[:, None]

    def transform(self, new: NewRows, features: Features) -> Rows:
        return np.log1p(np.diff(as_sparse(features.transform(self.edges, new)).indptr))[:, None]
