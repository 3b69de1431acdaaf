"""What a kernel machine sees of the data, and the form of what it learns."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from fastsrc._constants import Integers, Matrix, Vector
from fastsrc._inputs.matrices import Rows, as_dense, select, unit_rows
from fastsrc._inputs.requests import Request
from fastsrc._inputs.training import Training
from fastsrc._runtime.blas import product
from fastsrc._solvers.kernel_machines.kernel_functions import (
    Kernel,
    Points,
    check_given,
    fitted_kernel,
)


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


class SupportVectors(ABC):
    """A fitted machine's atoms, which score a query by its kernel with them."""

    width: int  # how many values of a block one query takes

    def __init__(self, kernel: Kernel, atoms: Points, support: Integers) -> None:
        self.kernel = kernel
        self.points = atoms if len(support) == len(atoms.index) else atoms.take(support)

    @abstractmethod
    def __call__(self, queries: Points) -> Matrix:
        """Queries × classes."""

    def values(self, queries: Points) -> Matrix:
        """The kernel, support vectors × queries."""
        if self.kernel.name == "given":
            return self.kernel.block(queries, self.points).T
        if isinstance(self.points.rows, np.ndarray):  # SciPy would copy them for a sparse query
            queries = queries._replace(rows=as_dense(queries.rows))
        return self.kernel.block(self.points, queries)


class Expansion(SupportVectors):
    """The scores at x are k(x, all atoms) @ weights + offsets."""

    def __init__(self, kernel: Kernel, atoms: Points, weights: Matrix, offsets: Vector) -> None:
        super().__init__(kernel, atoms, np.arange(len(weights)))
        self.weights, self.offsets, self.width = weights, offsets, max(weights.shape)

    def __call__(self, queries: Points) -> Matrix:
        return product(self.weights.T, self.values(queries)).T + self.offsets
