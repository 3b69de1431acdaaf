"""What describes a vertex in one of several relations."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from fastsrc._features.adjacency import row_sums
from fastsrc._features.base import Features, NewRows, RowWise, Transformer
from fastsrc._features.relations import mean_weight
from fastsrc._inputs.matrices import Rows, as_sparse, edges_only, unit_rows


@dataclass(unsafe_hash=True)
class Things(Transformer):
    """A two-mode relation's rows. A last column has the norm of a new vertex's new things."""

    relation: Any
    weighted: bool = True

    def fit(self, features: Features) -> Rows:
        return self._rows(features.observations.relation(self.relation).matrix, features)

    def transform(self, new: NewRows, features: Features) -> Rows:
        return self._rows(new.relations[self.relation].things, features)

    def _rows(self, things: Any, features: Features) -> Rows:
        width = features.observations.relation(self.relation).matrix.shape[1]
        things = things if self.weighted else edges_only(things)
        unknown = as_sparse(unit_rows(things[:, width:])[1][:, None])
        return sparse.hstack([things[:, :width], unknown], format="csr")


@dataclass(unsafe_hash=True)
class EqualSquares(RowWise):
    """The rows times one factor, by which their squares add up to 1."""

    source: Transformer

    def learn(self, features: Features) -> None:
        entries = as_sparse(features.rows(self.source)).data
        self.norm = float(unit_rows(entries[None])[1][0]) or 1.0

    def apply(self, *parts: Any) -> Rows:
        return parts[0] / self.norm


@dataclass(unsafe_hash=True)
class LogTotals(Transformer):
    """Two columns: log(1 + x) of a row's number of entries, and of their sum in mean weights."""

    source: Transformer

    def learn(self, features: Features) -> None:
        self.unit = mean_weight(as_sparse(features.rows(self.source)))

    def fit(self, features: Features) -> Rows:
        return self._totals(as_sparse(features.rows(self.source)))

    def transform(self, new: NewRows, features: Features) -> Rows:
        if isinstance(self.source, Things):  # each new thing counts
            own = new.relations[self.source.relation].things
            return self._totals(as_sparse(own if self.source.weighted else edges_only(own)))
        return self._totals(as_sparse(features.transform(self.source, new)))

    def _totals(self, edges: sparse.csr_array) -> Rows:
        sums = row_sums(edges, edges.data / self.unit)
        return np.column_stack(
            [np.log1p(np.diff(edges.indptr)), np.sign(sums) * np.log1p(abs(sums))]
        )
