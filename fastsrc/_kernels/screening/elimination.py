"""Exact elimination of the columns that the atoms can fit whatever the query has there.

An atom with exactly one column that is not yet *free* becomes that column's *pivot*, and frees it.
The least-squares problem then needs only the other columns, and the pivots' coefficients follow by
substitution. Around hubs, this removes the smallest eigenvalues.
"""

from typing import NamedTuple

import numpy as np

from fastsrc._constants import MOST_GROWTH, Indices, Integers, Vector
from fastsrc._jit.decorators import allocating_kernel, kernel
from fastsrc._kernels.screening.local_rows import LocalRows, unit_value
from fastsrc._kernels.support.buffers import Sparse, as_int

_FREE = 2**31  # a free column's head is this plus its pivot's number


class Pivots(NamedTuple):
    """In order: none has a column that a later one frees."""

    atoms: Indices
    columns: Indices
    values: Vector  # each unit atom's, in its column


class _Watches(NamedTuple):
    """Atom a watches two columns that are not free, as numbers 2a and 2a + 1.

    A column's watches form a chain, in which they count from 1.
    """

    heads: Indices  # by column
    later: Indices  # by watch
    cursors: Integers  # by atom: its first entry that has never been watched


@allocating_kernel
def eliminate(local: LocalRows, size: int) -> Pivots:
    """Find the pivots among the first ``size`` atoms."""
    rows, heads = local.rows, np.zeros(local.width, np.uint32)
    watches = _Watches(heads, np.empty(2 * size, np.uint32), np.empty(size, np.int64))
    queue, queued = np.empty(2 * size + 1, np.uint32), 0
    for a in range(size):
        watches.cursors[a], queue[queued] = rows.starts[a], a
        queued += not (_watch(rows, watches, 2 * a) and _watch(rows, watches, 2 * a + 1))

    atoms, columns = np.empty(size, np.uint32), np.empty(size, np.uint32)
    values, growths = np.empty(size, np.float64), np.empty(size, np.float64)
    taken = count = 0
    while taken < queued:
        a, taken = as_int(queue[taken]), taken + 1
        column, value, growth = _last_entry(local, a, heads, growths)
        if growth <= MOST_GROWTH:
            atoms[count], columns[count], values[count], growths[count] = a, column, value, growth
            after, heads[column], count = as_int(heads[column]), _FREE + count, count + 1
            while after:
                watch, after = after - 1, as_int(watches.later[after - 1])
                queue[queued] = watch >> 1
                queued += not _watch(rows, watches, watch)
    return Pivots(atoms[:count], columns[:count], values[:count])


@kernel
def _watch(rows: Sparse, watches: _Watches, watch: int) -> bool:
    """Move a watch to its atom's next column that is not free, if there is one."""
    a, heads = watch >> 1, watches.heads
    for p in range(watches.cursors[a], rows.starts[a + 1]):
        column = rows.indices[p]
        if heads[column] < _FREE:
            watches.cursors[a], watches.later[watch] = p + 1, heads[column]
            heads[column] = watch + 1
            return True
    return False


@kernel
def _last_entry(
    local: LocalRows, a: int, heads: Indices, growths: Vector
) -> tuple[int, float, float]:
    """The column of atom a that is not free, its value there, and its growth as a pivot.

    That bounds the l1 norm of the pivots' coefficients that make 1 in this column and 0 elsewhere.
    It is infinite if every column is free.
    """
    column, value, norm = 0, 0.0, 1.0
    for p in range(local.rows.starts[a], local.rows.starts[a + 1]):
        head = as_int(heads[local.rows.indices[p]])
        if head >= _FREE:
            norm += abs(unit_value(local, a, p)) * growths[head - _FREE]
        else:
            column, value = as_int(local.rows.indices[p]), unit_value(local, a, p)
    return column, value, norm / abs(value) if abs(value) * MOST_GROWTH >= norm else np.inf
