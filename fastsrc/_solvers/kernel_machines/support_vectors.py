"""The rows that a kernel machine compares a query with."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fastsrc._constants import Matrix
from fastsrc._inputs.matrices import Rows, as_dense, gathered
from fastsrc._solvers.kernel_machines.kernel_functions import (
    Kernel,
    Points,
    check_given,
    fitted_kernel,
)
from fastsrc._training.training import Training


@dataclass
class SupportVectors:
    """A kernel, and some rows in its form."""

    kernel: Kernel
    points: Points

    def values(self, queries: Points) -> Matrix:
        """The kernel, support vectors × queries."""
        if self.kernel.name == "given":
            return self.kernel.block(queries, self.points).T
        if isinstance(self.points.rows, np.ndarray):  # SciPy would copy them for a sparse query
            queries = queries._replace(rows=as_dense(queries.rows))
        elif not isinstance(queries.rows, np.ndarray):
            products = gathered(queries.rows, self._columns)
            return self.kernel.from_products(products, queries, self.points).T
        return self.kernel.block(self.points, queries)

    @cached_property
    def _columns(self) -> Rows:
        """So that a sparse query reads only the rows that share a column with it."""
        return self.points.rows.T.tocsr()  # type: ignore[union-attr]


def kernel_and_atoms(data: Training, method: Any) -> SupportVectors:
    """The kernel that a method's options name, with all the atoms."""
    rows, weights = data.features.rows(data.unit_description), data.targets.weights
    options = method.kernel, method.gamma, method.degree, method.coef0

    def fit() -> Kernel:
        if not data.reading.is_kernel:
            return fitted_kernel(rows, *options, weights)
        check_given(rows)
        return Kernel("given")

    key = "kernel", data.unit_description, options
    kernel = data.features.memo.recall(key, fit) if weights is None else fit()
    return SupportVectors(kernel, kernel.points(rows, data.atom_rows))
