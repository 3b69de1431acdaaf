"""Measure and transpose the atoms' rows. In NumPy this would be most of a small call."""

import math

import numpy as np

from fastsrc._constants import Integers, Matrix, Vector
from fastsrc._jit.decorators import entry_point
from fastsrc._kernels.dictionary.hold_out import inverse_norm, largest_weight
from fastsrc._kernels.support.buffers import Sparse, inner


@entry_point
def measure(rows: Sparse, scale: Vector) -> tuple[float, float, float, bool]:
    """Set ``scale`` to 1 / norm of each row.

    Returns the least and the largest magnitude of a weight; the largest squared norm if all
    weights are positive whole numbers, or else infinity; and `Atoms.is_weighted`.
    """
    least, largest, longest, is_weighted = np.inf, 0.0, 0.0, False
    for i in range(len(scale)):
        first, stop, n_unlike = rows.starts[i], rows.starts[i + 1], 0
        for p in range(first, stop):
            n_unlike += rows.values[p] != rows.values[first]
        is_weighted |= n_unlike > 0 or (stop > first and not rows.values[first] > 0.0)
        squares, n_other = 0.0, 0
        for p in range(first, stop if n_unlike else min(first + 1, stop)):
            value = rows.values[p]
            least, largest = min(least, abs(value)), max(largest, abs(value))
            squares += min(abs(value), 1e9) ** 2  # far past any count that is kept
            n_other += (value < 1.0) | (value != np.floor(value))
        longest = np.inf if n_other else max(longest, squares * (1 if n_unlike else stop - first))
        # The caller will scale a tiny row up, and measure again.
        if stop == first or (least < 1e-300 and largest_weight(rows, i, (-1, -1)) < 1e-300):
            scale[i] = 0.0
        elif n_unlike:
            scale[i] = inverse_norm(rows, i, (-1, -1))
        else:
            scale[i] = 1.0 / abs(rows.values[first]) / math.sqrt(stop - first)
    return least, largest, longest, is_weighted


@entry_point
def transpose(rows: Sparse, columns: Sparse) -> float:
    """Fill ``columns``, whose starts are zeros. Returns the sum of their squared lengths."""
    starts, paths = columns.starts, 0.0
    for p in range(len(rows.indices)):
        starts[rows.indices[p]] += 1
    end = 0
    for c in range(len(starts)):
        paths += float(starts[c]) ** 2
        starts[c] = end = end + starts[c]
    for i in range(len(rows.starts) - 2, -1, -1):  # each start falls from its column's end
        for p in range(rows.starts[i], rows.starts[i + 1]):
            c = rows.indices[p]
            q = starts[c] = starts[c] - 1
            columns.indices[q], columns.values[q] = i, rows.values[p]
    return paths


@entry_point
def unit_table(table: Matrix, unit: Sparse, norms: Vector) -> None:
    """Fill ``unit`` with all the entries of the rows at unit norm; a zero row stays zero."""
    width = table.shape[1]
    for i in range(len(table)):
        row, values, indices = table[i], unit.values[i * width :], unit.indices[i * width :]
        n_huge = 0
        for c in range(width):
            n_huge += abs(row[c]) > 1e100
        squared, size = 0.0 if n_huge else inner(row, row), 1.0
        if squared < 1e-200:  # the squares would leave the range of float64
            size = 0.0
            for c in range(width):
                size = max(size, abs(row[c]))
            for c in range(width):
                values[c] = row[c] / size if size > 0.0 else 0.0
            row = values[:width]
            squared = inner(row, row)
        factor = 1.0 / math.sqrt(squared) if size > 0.0 else 0.0
        for c in range(width):
            values[c], indices[c] = row[c] * factor, c
        norms[i], unit.starts[i] = size * math.sqrt(squared), i * width
    unit.starts[len(table)] = table.size


@entry_point
def multiply_row(table: Matrix, row: Matrix, out: Matrix) -> None:
    """``row @ table.T``, for a single row."""
    last, x = len(table) - 1, row[0]
    for j in range(0, len(table), 2):  # two sums hide each other's wait
        upper, lower, a, b = table[j], table[min(j + 1, last)], 0.0, 0.0
        for c in range(len(x)):
            a, b = a + upper[c] * x[c], b + lower[c] * x[c]
        out[0, j], out[0, min(j + 1, last)] = a, b


@entry_point
def count_paths(rows: Sparse, wanted: Integers, column_starts: Integers, out: Vector) -> None:
    """For each wanted row, the total length of its coordinates' columns."""
    for i in range(len(out)):
        out[i] = 0.0
        for p in range(rows.starts[wanted[i]], rows.starts[wanted[i] + 1]):
            out[i] += column_starts[rows.indices[p] + 1] - column_starts[rows.indices[p]]
