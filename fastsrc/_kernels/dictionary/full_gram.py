"""Blocks of inner products between sparse rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsrc._constants import Matrix
from fastsrc._jit.decorators import entry_point, kernel
from fastsrc._kernels.support.buffers import Sparse, as_int
from fastsrc._kernels.support.simd import count_bits


@kernel
def _add_products(rows: Sparse, columns: Sparse, first: int, out: NDArray[Any]) -> None:
    for i in range(len(out)):
        target = out[i]
        for p in range(rows.starts[first + i], rows.starts[first + i + 1]):
            c, value = as_int(rows.indices[p]), rows.values[p]
            for q in range(columns.starts[c], columns.starts[c + 1]):
                product = target.dtype.type(value * columns.values[q])
                target[columns.indices[q]] += product


@entry_point
def add_products(rows: Sparse, columns: Sparse, first: int, out: Matrix) -> None:
    """Add to ``out`` the product of ``columns`` with the rows from ``first`` on."""
    _add_products(rows, columns, first, out)


@entry_point
def add_counts(rows: Sparse, columns: Sparse, first: int, out: NDArray[np.uint16]) -> None:
    """``add_products`` for whole numbers."""
    _add_products(rows, columns, first, out)


@entry_point
def pack_bits(rows: Sparse, bits: NDArray[np.uint64]) -> None:
    """Set a bit for each entry of the rows; ``bits`` is words × rows."""
    for i in range(bits.shape[1]):
        for p in range(rows.starts[i], rows.starts[i + 1]):
            c = as_int(rows.indices[p])
            bits[c >> 6, i] |= np.uint64(1) << np.uint64(c & 63)


@entry_point
def count_common_bits(bits: NDArray[np.uint64], first: int, out: NDArray[np.uint16]) -> None:
    """``add_counts`` up to the diagonal, for 0/1 rows packed into a multiple of four words."""
    for i in range(len(out)):
        target = out[i]
        for w in range(0, len(bits), 4):
            w0, w1, w2, w3 = bits[w], bits[w + 1], bits[w + 2], bits[w + 3]
            a, b, c, d = w0[first + i], w1[first + i], w2[first + i], w3[first + i]
            for j in range(min((first + i + 32) & -32, len(w0))):
                common = count_bits(a & w0[j]) + count_bits(b & w1[j])
                target[j] += common + count_bits(c & w2[j]) + count_bits(d & w3[j])


@entry_point
def mirror(counts: NDArray[np.uint16]) -> None:
    """Copy the lower triangle to the upper, a cache line of columns at a time."""
    for first in range(0, len(counts), 32):
        for j in range(min(first + 32, len(counts))):
            for i in range(first, min(first + 32, len(counts))):
                counts[j, i] = counts[i, j]
