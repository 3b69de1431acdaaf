"""What a kernel machine sees of the data, and the form of what it learns."""

from typing import Any, NamedTuple

import numpy as np

from fastsrc._constants import Integers, Matrix, Vector
from fastsrc._inputs.matrices import Rows, as_dense, as_sparse, density, select, unit_rows
from fastsrc._inputs.requests import Request
from fastsrc._inputs.training import Training
from fastsrc._runtime.blas import product
from fastsrc._solvers.kernel_machines.kernel_functions import (
    Kernel,
    Points,
    check_given,
    fitted_kernel,
)

_DENSE_WEIGHTS = 0.15  # from this density on, BLAS beats a sparse product with a block


def features(data: Training) -> Rows:
    """Every observation as a kernel machine sees it: for a graph, at unit norm."""
    if data.kind != "graph":
        return data.rows
    return data.observations.memo.recall(("unit", data.reading), lambda: unit_rows(data.rows)[0])


def query_features(data: Training, request: Request) -> Rows:
    """The queries in the same form."""
    return select(features(data), request.rows) if request.table is None else request.queries(data)


def kernel_and_atoms(data: Training, method: Any) -> tuple[Kernel, Points]:
    """The kernel that a method's options name, and the atoms in its form."""
    rows = features(data)
    if data.kind == "kernel":
        check_given(rows)
        kernel = Kernel("given")
    else:
        options = method.kernel, method.gamma, method.degree, method.coef0
        kernel = fitted_kernel(rows, *options, data.weights)
    return kernel, kernel.points(rows, data.atom_rows)


class Expansion(NamedTuple):
    """The decisions at x are k(x, the atoms ``support``) @ weights + offsets."""

    support: Integers
    weights: Rows
    offsets: Vector


class Decider:
    """An expansion with its support vectors at hand."""

    def __init__(self, kernel: Kernel, atoms: Points, expansion: Expansion) -> None:
        support, weights = expansion.support, expansion.weights
        self.kernel, self.offsets = kernel, expansion.offsets
        self.points = atoms if len(support) == len(atoms.index) else atoms.take(support)
        # With many classes, a support vector has a weight in few of the pairs.
        self.factors = (as_sparse if density(weights) < _DENSE_WEIGHTS else as_dense)(weights).T
        self.width = max(weights.shape)  # of the widest array that a query has a row in

    def __call__(self, queries: Points) -> Matrix:
        """Queries × decisions."""
        if self.kernel.name == "given":
            values = self.kernel.block(queries, self.points).T
        elif isinstance(self.points.rows, np.ndarray):  # SciPy would copy them for a sparse query
            values = self.kernel.block(self.points, queries._replace(rows=as_dense(queries.rows)))
        else:
            values = self.kernel.block(self.points, queries)
        return product(self.factors, values).T + self.offsets
