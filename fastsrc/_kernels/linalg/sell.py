"""A sparse matrix in sliced ELLPACK form, so that multiplying by it mispredicts no branch.

Lines are renumbered from longest to shortest. A long line lies along the SIMD lanes. Short
lines lie across them, LANES of about the same length in a slice. Padding points at a zero.
"""

from typing import NamedTuple

import numpy as np

from fastsrc._constants import Indices, Integers, Vector
from fastsrc._jit.decorators import allocating_kernel, kernel
from fastsrc._kernels.support.buffers import fill, padded
from fastsrc._kernels.support.simd import LANES, load, pick, splat, store, total

_LONG = 48


class Sliced(NamedTuple):
    """The long lines come first in ``starts``, and then the slices."""

    n_long: int
    weighted: bool  # else every value is 1, and ``values`` is not used
    starts: Integers
    indices: Indices
    values: Vector
    place: Integers  # each line's new number
    cursor: Integers  # by new number: where its next entry goes


@allocating_kernel
def empty_sliced(lengths: Integers, zero_place: int, weighted: bool) -> Sliced:
    """Room for lines of these lengths; those of length 0 come last."""
    first = np.zeros(_LONG + 2, np.int64)
    for length in lengths:
        first[_LONG + 1 - min(length, _LONG)] += 1
    for bucket in range(_LONG + 1):
        first[bucket + 1] += first[bucket]
    n_long, place = first[1], np.empty(len(lengths), np.int64)
    sorted_lengths = np.zeros(len(lengths) + LANES, np.int64)
    for line in range(len(lengths)):
        bucket = _LONG - min(lengths[line], _LONG)
        place[line], sorted_lengths[first[bucket]] = first[bucket], lengths[line]
        first[bucket] += 1

    starts, cursor = np.zeros(len(lengths) + 2, np.int64), np.empty(len(lengths) + LANES, np.int64)
    line = count = 0
    while sorted_lengths[line] > 0:
        lines = 1 if line < n_long else LANES
        for lane in range(lines):
            cursor[line + lane] = starts[count] + lane
        room = padded(sorted_lengths[line]) if line < n_long else LANES * sorted_lengths[line]
        starts[count + 1] = starts[count] + room
        line, count = line + lines, count + 1
    indices, values = (
        np.empty(starts[count], np.uint32),
        np.empty(starts[count] * weighted, np.float64),
    )
    for p in range(len(indices)):
        indices[p] = zero_place
    fill(values, 0.0)
    return Sliced(n_long, weighted, starts[: count + 1], indices, values, place, cursor)


@kernel
def append(matrix: Sliced, line: int, index: int, value: float) -> None:
    """Add an entry to a line, by its new number."""
    p = matrix.cursor[line]
    matrix.cursor[line] += 1 if line < matrix.n_long else LANES
    matrix.indices[p] = index
    if matrix.weighted:
        matrix.values[p] = value


@kernel
def multiply(matrix: Sliced, x: Vector, out: Vector) -> None:
    """``out = matrix @ x`` by new numbers; the lines of length 0 may be left as they were."""
    starts, indices, values = matrix.starts, matrix.indices, matrix.values
    for part in range(len(starts) - 1):
        sums = splat(0.0)
        if matrix.weighted:
            for p in range(starts[part], starts[part + 1], LANES):
                sums += pick(x, indices, p) * load(values, p)
        else:
            for p in range(starts[part], starts[part + 1], LANES):
                sums += pick(x, indices, p)
        if part < matrix.n_long:
            out[part] = total(sums)
        else:
            store(out, matrix.n_long + (part - matrix.n_long) * LANES, sums)
