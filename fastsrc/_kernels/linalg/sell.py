"""A sparse matrix in sliced ELLPACK form, so that multiplying by it mispredicts no branch.

Lines are renumbered from longest to shortest. A long line lies along the SIMD lanes. Short
lines lie across them, LANES of about the same length in a slice. Padding points at a zero.
"""

from typing import NamedTuple

import numpy as np

from fastsrc._constants import Indices, Integers, Matrix, Vector
from fastsrc._jit.decorators import allocating_kernel, kernel
from fastsrc._kernels.support.buffers import Sparse, as_int, fill, padded
from fastsrc._kernels.support.simd import LANES, Lanes, load, pick, repeat, splat, store, total

_LONG = 48


class Sliced(NamedTuple):
    """The long lines come first in ``starts``, and then the slices. Empty lines take no room."""

    n_long: int
    starts: Integers
    indices: Indices
    values: Vector  # empty if every value is 1


class Order(NamedTuple):
    """Lines from longest to shortest."""

    lines: Indices  # by new number
    place: Indices  # each line's new number
    lengths: Indices  # by new number, and then a 0


@allocating_kernel
def longest_first(lengths: Indices) -> Order:
    """A counting sort, in which the long lines are all alike."""
    first, count = np.zeros(_LONG + 2, np.uint32), len(lengths)
    for line in range(count):
        first[_LONG + 1 - min(as_int(lengths[line]), _LONG)] += 1
    for bucket in range(_LONG + 1):
        first[bucket + 1] += first[bucket]
    order = Order(
        np.empty(count, np.uint32),
        np.zeros(padded(count), np.uint32),
        np.zeros(count + 1, np.uint32),
    )
    for line in range(count):
        bucket = _LONG - min(as_int(lengths[line]), _LONG)
        new, first[bucket] = first[bucket], first[bucket] + 1
        order.lines[new], order.place[line], order.lengths[new] = line, new, lengths[line]
    return order


@allocating_kernel
def empty_sliced(order: Order, zero_place: int, weighted: bool) -> Sliced:
    """Room for these lines, all of it padding."""
    starts, line, n_long, count = np.empty(len(order.lengths), np.int64), 0, 0, 0
    starts[0] = 0
    while line < len(order.lines) and order.lengths[line] > 0:
        length = as_int(order.lengths[line])
        is_long = length >= _LONG
        starts[count + 1] = starts[count] + (padded(length) if is_long else LANES * length)
        line, n_long, count = line + (1 if is_long else LANES), n_long + is_long, count + 1
    indices = np.empty(starts[count], np.uint32)
    values = np.empty(starts[count] * weighted, np.float64)
    for p in range(len(indices)):
        indices[p] = zero_place
    fill(values, 0.0)
    return Sliced(n_long, starts[: count + 1], indices, values)


@kernel
def span(matrix: Sliced, line: int) -> tuple[int, int, int]:
    """Where a line that is not empty starts and stops, with its padding, and its stride."""
    if line < matrix.n_long:
        return matrix.starts[line], matrix.starts[line + 1], 1
    part, lane = divmod(line - matrix.n_long, LANES)
    part += matrix.n_long
    return matrix.starts[part] + lane, matrix.starts[part + 1], LANES


@kernel
def value_at(matrix: Sliced, p: int) -> float:
    """The value of an entry."""
    return matrix.values[p] if len(matrix.values) else 1.0


@kernel
def copy_rows(source: Sparse, rows: Order, columns: Order, out: Sliced) -> None:
    """Fill ``out`` with the source's rows, renumbered."""
    for row in range(len(rows.lines)):
        if rows.lengths[row] == 0:
            break
        q, _, stride = span(out, row)
        for p in range(source.starts[rows.lines[row]], source.starts[rows.lines[row] + 1]):
            out.indices[q] = columns.place[source.indices[p]]
            if len(out.values):
                out.values[q] = source.values[p]
            q += stride


@allocating_kernel
def copy_columns(source: Sparse, rows: Order, columns: Order, out: Sliced) -> None:
    """Fill ``out`` with the source's columns, renumbered."""
    # A cursor's low bit says that its column lies across the lanes, which saves a look-up.
    cursors = np.empty(len(columns.lines), np.int64)
    for column in range(len(cursors)):
        cursors[columns.lines[column]] = 2 * span(out, column)[0] + (column >= out.n_long)
    for row in range(len(rows.lines)):
        for p in range(source.starts[rows.lines[row]], source.starts[rows.lines[row] + 1]):
            cursor = cursors[source.indices[p]]
            cursors[source.indices[p]] = cursor + 2 + (cursor & 1) * (2 * LANES - 2)
            out.indices[cursor >> 1] = row
            if len(out.values):
                out.values[cursor >> 1] = source.values[p]


@kernel
def multiply(matrix: Sliced, x: Vector, out: Vector) -> None:
    """``out = matrix @ x`` by new numbers; the lines of length 0 may be left as they were."""
    starts, indices, values = matrix.starts, matrix.indices, matrix.values
    for part in range(len(starts) - 1):
        sums = splat(0.0)
        if len(values):
            for p in range(starts[part], starts[part + 1], LANES):
                sums += pick(x, indices, p) * load(values, p)
        else:
            for p in range(starts[part], starts[part + 1], LANES):
                sums += pick(x, indices, p)
        if part < matrix.n_long:
            out[part] = total(sums)
        else:
            store(out, matrix.n_long + (part - matrix.n_long) * LANES, sums)


@kernel
def line_product(matrix: Sliced, line: int, panel: Matrix) -> Lanes:
    """A line times each of the LANES columns of a dense panel."""
    p, stop, stride = span(matrix, line)
    sums = splat(0.0)
    while p < stop:
        lanes = load(panel[matrix.indices[p]], 0)
        sums += lanes * repeat(matrix.values, p) if len(matrix.values) else lanes
        p += stride
    return sums
