"""Kernel functions, and blocks of their values."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fastsrc._checks import check_choice, check_count, check_number
from fastsrc._inputs.matrices import Rows, as_dense, as_sparse, density, select
from fastsrc._runtime.blas import product
from fastsrc._runtime.memory import blocks, require_memory, runs
from fastsrc._runtime.scheduler import Scheduler

_DENSE = 0.03  # from this density on, BLAS beats sparse products
_LARGEST = 1e150  # a kernel value whose square is still finite
_STRIP_ITEMS = 2**15  # a part of a block that stays in one core's cache between two passes


class Points(NamedTuple):
    """Observations in the form that a `Kernel` multiplies."""

    rows: Rows
    squares: NDArray[np.float64]  # the rows' squared norms
    index: NDArray[np.int64]  # type: ignore[assignment]  # their columns in a given kernel

    def take(self, wanted: Any) -> "Points":
        """Some of the points."""
        return Points(self.rows[wanted], self.squares[wanted], self.index[wanted])


@dataclass(frozen=True)
class Kernel:
    """A kernel function with its parameters worked out; "given" reads a precomputed matrix."""

    name: str
    gamma: float = 1.0
    degree: int = 1
    coef0: float = 0.0
    shift: Any = None  # an origin that changes no decision

    def points(self, rows: Rows, wanted: NDArray[np.int64] | None = None) -> Points:
        """Prepare some rows, and refuse them if their kernel would overflow."""
        index = np.arange(rows.shape[0]) if wanted is None else wanted
        rows = select(rows, index)
        if self.name == "given":
            return Points(as_dense(rows), np.zeros(len(index)), index)
        rows = as_dense(rows) if density(rows) >= _DENSE else as_sparse(rows)
        if self.shift is not None:
            ones = sparse.csr_array(np.ones((len(index), 1)))
            shift = self.shift[None]
            rows = rows - (shift if isinstance(rows, np.ndarray) else ones @ as_sparse(shift))
        with np.errstate(over="ignore"):
            squares = (rows * rows).sum(axis=1)
            largest = squares.max(initial=0)
            if self.name == "poly":
                largest = max(largest, (self.gamma * largest + abs(self.coef0)) ** self.degree)
        if not largest < _LARGEST:
            raise ValueError(
                f'the "{self.name}" kernel overflows float64 on these features; '
                "scale them, or lower gamma or degree"
            )
        return Points(rows, squares, index)

    def block(self, left: Points, right: Points) -> NDArray[np.float64]:
        """The kernel of every left point with every right one."""
        if self.name == "given":
            return left.rows[:, right.index]
        return self.from_products(product(left.rows, right.rows.T), left, right)

    def from_products(self, products: Rows, left: Points, right: Points) -> NDArray[np.float64]:
        """The same from their inner products, which it may overwrite."""
        values = np.ascontiguousarray(as_dense(products))
        if self.name != "rbf":
            return self._of_products(values)
        from fastsrc._kernels.svm.rbf import rbf_exponents

        with np.errstate(over="ignore", under="ignore"):
            for strip in runs(len(values), _STRIP_ITEMS // (values.shape[1] + 1) + 1):
                rbf_exponents(values[strip], left.squares[strip], right.squares, self.gamma)
                np.exp(values[strip], out=values[strip])
        return values

    def diagonal(self, points: Points) -> NDArray[np.float64]:
        """The kernel of each point with itself."""
        if self.name == "given":
            return points.rows[np.arange(len(points.index)), points.index]
        if self.name == "rbf":
            return np.ones(len(points.index))
        return self._of_products(points.squares.copy())

    def square(self, points: Points, scheduler: Scheduler) -> NDArray[np.float64]:
        """The kernel among some points; each block above the diagonal serves below it too."""
        count = len(points.index)
        matrix = np.empty((count, count))

        def fill(chunk: slice) -> None:
            block = self.block(points.take(chunk), points.take(slice(chunk.start, None)))
            matrix[chunk, chunk.start :] = block
            matrix[chunk.stop :, chunk] = block[:, chunk.stop - chunk.start :].T

        scheduler.quiet().run(fill, blocks(count, count))
        return matrix

    def _of_products(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        if self.name == "poly":
            values *= self.gamma
            values += self.coef0
            values **= self.degree
        return values


def check_kernel(kernel: Any, gamma: Any, degree: Any, coef0: Any) -> None:
    """Check a kernel's options."""
    check_choice("kernel", kernel, ("linear", "poly", "rbf"))
    if isinstance(gamma, str):
        check_choice("gamma", gamma, ("scale",))
    else:
        check_number("gamma", gamma, positive=True)
    check_count("degree", degree)
    check_number("coef0", coef0, signed=True)


def check_given(kernel: Rows) -> None:
    """Require a precomputed kernel to be square and symmetric, and to fit in memory."""
    require_memory(16 * kernel.shape[0] ** 2, "a dense copy of the kernel", "use fewer rows")
    if kernel.shape[0] != kernel.shape[1]:
        raise ValueError(f"a precomputed kernel must be square, not {kernel.shape}; pass k(X, X)")
    largest = abs(kernel).max()
    if largest >= _LARGEST:
        raise ValueError("the precomputed kernel overflows float64 in use; scale it down")
    if abs(kernel - kernel.T).max() > 1e-6 * largest:
        raise ValueError("a precomputed kernel must be symmetric; pass (K + K.T) / 2")


def fitted_kernel(
    rows: Rows, name: str, gamma: float | str, degree: int, coef0: float, weights: Any = None
) -> Kernel:
    """Work out ``gamma="scale"`` and the origin from all rows, whatever their labels."""
    n, m = rows.shape
    share = np.full(n, 1 / n) if weights is None else weights / weights.sum()
    with np.errstate(over="ignore", invalid="ignore"):
        means = product(share, rows)
        if isinstance(gamma, str):
            variance = product(share, _squared_deviations(rows, means.mean())) / m
            is_constant = not (1e-13 * means.mean()) ** 2 + 1e-300 < variance < np.inf
            gamma = 1.0 if is_constant else 1 / (m * variance)
    # With an offset, linear and RBF machines ignore a shift. Centring the mostly filled columns
    # saves the digits that a large mean would cancel, and keeps sparse rows sparse.
    shift = np.where(2 * (rows != 0).sum(axis=0) > n, means, 0.0)
    is_shifted = name != "poly" and shift.any()
    return Kernel(name, float(gamma), int(degree), float(coef0), shift if is_shifted else None)


def _squared_deviations(rows: Rows, mean: float) -> NDArray[np.float64]:
    """For each row, the sum of its values' squared distances from ``mean``."""
    if isinstance(rows, np.ndarray):
        return ((rows - mean) ** 2).sum(axis=1)
    stored = sparse.csr_array(((rows.data - mean) ** 2, rows.indices, rows.indptr), rows.shape)
    return stored.sum(axis=1) + (rows.shape[1] - np.diff(rows.indptr)) * mean**2
