"""A vertex's place among the graph's leading eigenvectors."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from fastsrc._constants import Matrix, Vector
from fastsrc._features.base import Features, NewRows, RowWise, Transformer
from fastsrc._inputs.matrices import Rows, as_sparse, gathered, scaled, unit_rows
from fastsrc._runtime.blas import on_one_blas_thread
from fastsrc._runtime.memory import require_memory
from fastsrc._runtime.threads import stop_if_cancelled

_REGULARISER, _TOLERANCE = 0.3, 1e-3
_MOST_DENSE = 600  # vertices; ARPACK is no faster below this, and may restart at random


@dataclass(unsafe_hash=True)
class Eigenvectors(Transformer):
    """Those of D^-½ A D^-½ with the largest eigenvalues, as rows of unit norm.

    A share of the mean degree is added to D, or every small component would take a vector.
    """

    edges: Transformer
    count: int

    def learn(self, features: Features) -> None:
        edges = abs(as_sparse(features.rows(self.edges)))
        edges.data /= edges.data.max(initial=0)
        n, degrees = edges.shape[0], edges.sum(axis=1)
        require_memory(48 * n * self.count, "the eigenvectors", "use another view")
        damping = (degrees + (_REGULARISER * degrees.mean() or 1)) ** -0.5
        damped = as_sparse(scaled(edges, damping)) @ sparse.diags_array(damping)
        count = min(self.count, max(n // 4, 2), n)
        values, vectors = on_one_blas_thread(_leading, damped, count)
        is_kept = values > 1e-6
        # By A v = λ v, the sum of these over a vertex's edges is its own row, up to a factor.
        self.sent = (damping[:, None] * vectors * is_kept / np.where(is_kept, values, 1)).astype(
            np.float32
        )

    def fit(self, features: Features) -> Rows:
        return self._rows(features.rows(self.edges))

    def transform(self, new: NewRows, features: Features) -> Rows:
        return self._rows(features.transform(self.edges, new))

    def _rows(self, edges: Rows) -> Rows:
        return unit_rows(gathered(as_sparse(unit_rows(abs(edges))[0]), self.sent))[0]


@dataclass(unsafe_hash=True)
class MainEigenvectors(RowWise):
    """The leading quarter of those, as rows of unit norm."""

    source: Eigenvectors

    def apply(self, *parts: Any) -> Rows:
        return unit_rows(parts[0][:, -max(parts[0].shape[1] // 4, 2) :])[0]


def _leading(matrix: sparse.csr_array, count: int) -> tuple[Vector, Matrix]:
    """With the largest eigenvalue last."""
    from scipy.sparse.linalg import LinearOperator, eigsh

    n = matrix.shape[0]
    if not matrix.nnz:
        return np.zeros(1), np.zeros((n, 1))
    if n <= _MOST_DENSE:
        values, vectors = np.linalg.eigh(matrix.toarray())
        return values[-count:], vectors[:, -count:]

    def multiply(vector: Vector) -> Vector:
        stop_if_cancelled()
        return matrix @ vector

    start = np.random.default_rng(0).normal(size=n)
    return eigsh(
        LinearOperator((n, n), multiply, dtype=float), count, which="LA", v0=start, tol=_TOLERANCE
    )
