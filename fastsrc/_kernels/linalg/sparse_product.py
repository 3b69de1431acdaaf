"""A sparse matrix times a dense one, in float32 or float64."""

from typing import Any

from numpy.typing import NDArray

from fastsrc._jit.borrowing import borrowed
from fastsrc._jit.decorators import entry_point, kernel
from fastsrc._kernels.support.buffers import Sparse
from fastsrc._kernels.support.simd import prefetch

Block = NDArray[Any]

_AHEAD = 8  # entries; the rows that they name are scattered, so each would wait for memory


@entry_point
def multiply_rows(matrix: Sparse, table: Block, first: int, out: Block) -> None:
    """Set ``out`` to the rows of ``matrix @ table`` from ``first`` on."""
    matrix, table, out = borrowed((matrix, table, out))
    starts, indices, values = matrix
    for i in range(len(out)):
        sums, entry, stop = out[i], starts[first + i], starts[first + i + 1]
        for j in range(len(sums)):
            sums[j] = 0
        while entry + 4 <= stop:  # four at a time, so that the sums are loaded less often
            for ahead in range(entry + _AHEAD, min(entry + _AHEAD + 4, len(indices))):
                _prefetch_row(table[indices[ahead]])
            a, b = table[indices[entry]], table[indices[entry + 1]]
            c, d = table[indices[entry + 2]], table[indices[entry + 3]]
            p, q, r, s = values[entry], values[entry + 1], values[entry + 2], values[entry + 3]
            for j in range(len(sums)):
                sums[j] += p * a[j] + q * b[j] + r * c[j] + s * d[j]
            entry += 4
        for last in range(entry, stop):
            _prefetch_row(table[indices[min(last + _AHEAD, len(indices) - 1)]])
            a, p = table[indices[last]], values[last]
            for j in range(len(sums)):
                sums[j] += p * a[j]


@kernel
def _prefetch_row(row: Block) -> None:
    for j in range(0, len(row), 64 // row.itemsize):
        prefetch(row, j)
