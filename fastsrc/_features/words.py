"""Wide tables, such as counts of words: tf-idf and topics."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from fastsrc._constants import Matrix
from fastsrc._features.base import Features, NewRows, Transformer
from fastsrc._features.propagation import Propagated, propagate
from fastsrc._inputs.matrices import Rows, as_sparse, unit_rows
from fastsrc._runtime.blas import on_one_blas_thread, product


@dataclass(unsafe_hash=True)
class TfIdf(Transformer):
    """Unit rows, with a column that d of the n rows have weighted by log((2 + n) / (1 + d))."""

    source: Transformer

    def fit(self, features: Features) -> Rows:
        table = features.rows(self.source)
        self.rarity = np.log((2 + table.shape[0]) / (1 + (table != 0).sum(axis=0)))
        return self._weighted(table)

    def transform(self, new: NewRows, features: Features) -> Rows:
        return self._weighted(features.transform(self.source, new))

    def _weighted(self, table: Rows) -> Rows:
        rarity = sparse.diags_array(self.rarity, format="csr")
        return unit_rows(as_sparse(unit_rows(table)[0]) @ rarity)[0]


@dataclass(unsafe_hash=True)
class Projected(Transformer):
    """A table on the principal axes that it has after propagation, by a randomised SVD."""

    table: Propagated
    count: int

    def fit(self, features: Features) -> Rows:
        self.axes = on_one_blas_thread(self._axes, features)
        return product(features.rows(self.table.source), self.axes)

    def transform(self, new: NewRows, features: Features) -> Rows:
        return product(features.transform(self.table.source, new), self.axes)

    def _axes(self, features: Features) -> Matrix:
        words = features.rows(self.table.source)
        step = features.rows(self.table.step) if self.table.times else None

        def centred_image(basis: Matrix) -> Matrix:
            image = propagate(step, words @ basis, self.table.times)
            return image - image.mean(axis=0)

        shape = words.shape[1], min(self.count + 10, *words.shape)
        basis = np.random.default_rng(0).normal(size=shape)
        for _ in range(4):  # the step is symmetric
            back = propagate(step, centred_image(basis), self.table.times)
            basis = np.linalg.qr(words.T @ back)[0]
        image = centred_image(basis)
        variances, axes = np.linalg.eigh(image.T @ image)
        axes *= variances > 1e-12 * variances[-1]  # or rounding error would pass for a topic
        return basis @ axes[:, -self.count :]


@dataclass(unsafe_hash=True)
class Topics(Transformer):
    """The leading principal components of propagated words, as rows of unit norm."""

    table: Propagated
    count: int

    def fit(self, features: Features) -> Rows:
        # Projecting first keeps the propagation narrow.
        projected = Projected(self.table, self.count)
        self.components = Propagated(projected, self.table.step, self.table.times)
        rows = features.rows(self.components)
        self.mean = rows.mean(axis=0)
        return unit_rows(rows - self.mean)[0]

    def transform(self, new: NewRows, features: Features) -> Rows:
        return unit_rows(features.transform(self.components, new) - self.mean)[0]
