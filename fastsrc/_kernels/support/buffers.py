"""Compressed sparse lines, and the padded storage that SIMD loops need."""

from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from fastsrc._constants import Indices, Integers, Matrix, Vector
from fastsrc._jit.decorators import allocating_kernel, kernel
from fastsrc._kernels.support.simd import LANES, load, prefetch, splat, store, total

BLOCK = 8  # rows in a register tile, and float64s in a cache line
CACHED_ITEMS = 2**15  # longer arrays do not stay in a core's own cache

# One integer type for arguments, or Numba compiles the callee once for each.
as_int = cast(Callable[[Any], int], np.int64)


class Sparse(NamedTuple):
    """A compressed sparse matrix: line i is at ``starts[i] : starts[i + 1]``."""

    starts: Integers
    indices: Indices
    values: Vector


@kernel
def padded(size: int) -> int:
    """``size`` rounded up to whole blocks."""
    return (size + BLOCK - 1) & -BLOCK


@kernel
def row_length(size: int) -> int:
    """Room for ``size`` items, one more, and a SIMD load from the last of them."""
    # An odd number of cache lines keeps a column from crowding into a few cache sets.
    return padded(size + BLOCK) | BLOCK


@kernel
def fill(vector: Vector, value: float) -> None:
    """Set every item."""
    for i in range(len(vector)):
        vector[i] = value


@allocating_kernel
def zeros(size: int) -> Vector:
    """A padded vector of zeros."""
    vector = np.empty(row_length(size), np.float64)
    fill(vector, 0.0)
    return vector


@allocating_kernel
def grown(buffer: Vector, size: int) -> Vector:
    """``buffer``, or a new one if it is too small for ``square_in(buffer, size)``."""
    needed = padded(size) * row_length(size) + BLOCK
    return buffer if needed <= len(buffer) else np.empty(needed + needed // 2, np.float64)


@allocating_kernel
def matrix_in(buffer: Vector, rows: int, columns: int) -> Matrix:
    """A matrix that starts on a cache line, inside a buffer with BLOCK items to spare."""
    skip = -(np.int64(buffer.ctypes.data) // 8) % BLOCK
    return buffer[skip : skip + rows * columns].reshape(rows, columns)


@allocating_kernel
def square_in(buffer: Vector, size: int) -> Matrix:
    """A padded square matrix inside ``buffer``."""
    return matrix_in(buffer, padded(size), row_length(size))


@allocating_kernel
def new_matrix(rows: int, columns: int) -> Matrix:
    """An uninitialised matrix that starts on a cache line."""
    return matrix_in(np.empty(rows * columns + BLOCK, np.float64), rows, columns)


@allocating_kernel
def zero_matrix(rows: int, columns: int) -> Matrix:
    """Zeros that start on a cache line."""
    return matrix_in(np.zeros(rows * columns + BLOCK, np.float64), rows, columns)


@kernel
def clear_upper(matrix: Matrix) -> None:
    """Zero the blocks on and above the diagonal."""
    for i in range(len(matrix)):
        for j in range(i & -BLOCK, matrix.shape[1], LANES):
            store(matrix[i], j, splat(0.0))


@kernel
def dot(left: Vector, right: Vector, start: int, stop: int) -> float:
    """Inner product from ``start`` to ``stop``, rounded up to whole registers."""
    sums = splat(0.0)
    for j in range(start, stop, LANES):
        sums += load(left, j) * load(right, j)
    return total(sums)


@kernel
def add_multiple(target: Vector, factor: float, source: Vector, start: int, stop: int) -> None:
    """``target += factor * source`` from ``start`` to ``stop``, rounded up to whole registers."""
    for j in range(start, stop, LANES):
        store(target, j, load(target, j) + splat(factor) * load(source, j))


@kernel
def inner(row: Vector, other: Vector) -> float:
    """Inner product over the length of ``row``, which needs no padding."""
    product = 0.0
    for c in range(len(row)):
        product += row[c] * other[c]
    return product


@kernel
def prefetch_line(matrix: Sparse, i: int) -> None:
    """Ask for the first entries of line i, which on a large graph are a cache miss."""
    first, stop = matrix.starts[i], matrix.starts[i + 1]
    for p in range(first, min(stop, first + 2 * BLOCK), BLOCK):
        prefetch(matrix.indices, p)
        prefetch(matrix.values, p)
    if stop > first:
        prefetch(matrix.values, stop - 1)


@kernel
def prefetch_through(matrix: Sparse, i: int, target: NDArray[Any]) -> None:
    """Ask for the items of ``target`` that line i names."""
    for p in range(matrix.starts[i], matrix.starts[i + 1]):
        prefetch(target, matrix.indices[p])
