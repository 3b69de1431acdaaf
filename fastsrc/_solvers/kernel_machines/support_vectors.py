"""The rows that a kernel machine compares a query with."""

from typing import Any, NamedTuple

import numpy as np

from fastsrc._constants import Matrix
from fastsrc._inputs.matrices import as_dense
from fastsrc._solvers.kernel_machines.kernel_functions import (
    Kernel,
    Points,
    check_given,
    fitted_kernel,
)
from fastsrc._training.training import Training


class SupportVectors(NamedTuple):
    """A kernel, and some rows in its form."""

    kernel: Kernel
    points: Points

    def values(self, queries: Points) -> Matrix:
        """The kernel, support vectors × queries."""
        if self.kernel.name == "given":
            return self.kernel.block(queries, self.points).T
        if isinstance(self.points.rows, np.ndarray):  # SciPy would copy them for a sparse query
            queries = queries._replace(rows=as_dense(queries.rows))
        return self.kernel.block(self.points, queries)


def kernel_and_atoms(data: Training, method: Any) -> SupportVectors:
    """The kernel that a method's options name, with all the atoms."""
    rows = data.features.rows(data.unit_description)
    if data.reading.kind == "kernel":
        check_given(rows)
        kernel = Kernel("given")
    else:
        options = method.kernel, method.gamma, method.degree, method.coef0
        kernel = fitted_kernel(rows, *options, data.targets.weights)
    return SupportVectors(kernel, kernel.points(rows, data.atom_rows))
