"""Wide tables, such as counts of words: tf-idf and topics."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from fastsrc._constants import Matrix
from fastsrc._features.base import Features, RowWise, Transformer
from fastsrc._features.propagation import Propagated, propagate
from fastsrc._inputs.matrices import Rows, as_dense, as_sparse, density, unit_rows
from fastsrc._runtime.blas import on_one_blas_thread, product

_DENSE = 0.1  # from this density on, BLAS beats sparse products


@dataclass(unsafe_hash=True)
class TfIdf(RowWise):
    """Unit rows, with a column that d of the n rows have weighted by log((2 + n) / (1 + d))."""

    source: Transformer

    def learn(self, features: Features) -> None:
        table = as_sparse(features.rows(self.source))
        self.rarity = np.log(
            (2 + table.shape[0]) / (1 + np.bincount(table.indices, minlength=table.shape[1]))
        )

    def apply(self, *parts: Any) -> Rows:
        table = as_sparse(parts[0])
        weighted = table.data * self.rarity[table.indices], table.indices, table.indptr
        return unit_rows(sparse.csr_array(weighted, table.shape))[0]


@dataclass(unsafe_hash=True)
class TextPart(RowWise):
    """The columns that came from free text or, unless ``is_text``, all the others."""

    source: Transformer
    is_text: bool

    def fit(self, features: Features) -> None:
        self.columns = np.flatnonzero(features.observations.encoder.is_word == self.is_text)

    def apply(self, *parts: Any) -> Rows:
        return parts[0][:, self.columns]


@dataclass(unsafe_hash=True)
class Projected(RowWise):
    """A table on the principal axes that it has after propagation, by a randomised SVD."""

    table: Propagated
    count: int

    def inputs(self) -> tuple[Transformer, ...]:
        return (self.table.source,)

    def learn(self, features: Features) -> None:
        self.axes = on_one_blas_thread(self._axes, features)

    def apply(self, *parts: Any) -> Rows:
        return product(parts[0], self.axes)

    def _axes(self, features: Features) -> Matrix:
        words, step, times = features.rows(self.table.source), self.table.step, self.table.times
        if density(words) > _DENSE:
            words = as_dense(words)

        def centred_image(basis: Matrix) -> Matrix:
            image = propagate(features, step, words @ basis, times)
            return image - image.mean(axis=0, dtype=np.float64)

        shape = words.shape[1], min(self.count + 10, *words.shape)
        basis = np.random.default_rng(0).normal(size=shape)
        for _ in range(4):  # the step is symmetric
            basis = _orthonormal(words.T @ propagate(features, step, centred_image(basis), times))
        image = centred_image(basis)
        variances, axes = np.linalg.eigh(image.T @ image)
        axes *= variances > 1e-12 * variances[-1]  # or rounding error would pass for a topic
        return basis @ axes[:, -self.count :]


@dataclass(unsafe_hash=True)
class Topics(RowWise):
    """The leading principal components of propagated words, as rows of unit norm."""

    table: Propagated
    count: int

    def inputs(self) -> tuple[Transformer, ...]:
        # Projecting first keeps the propagation narrow.
        return (replace(self.table, source=Projected(self.table, self.count)),)

    def learn(self, features: Features) -> None:
        self.mean = features.rows(self.inputs()[0]).mean(axis=0, dtype=np.float64)

    def apply(self, *parts: Any) -> Rows:
        return unit_rows(parts[0] - self.mean)[0]


def _orthonormal(tall: Matrix) -> Matrix:
    """The same span, in a tenth of the time of a QR decomposition. Any other column is 0."""
    squares, axes = np.linalg.eigh(tall.T @ tall)
    return tall @ (axes / np.sqrt(np.where(squares > 1e-14 * squares[-1], squares, np.inf)))
