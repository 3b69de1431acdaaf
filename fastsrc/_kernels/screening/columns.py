"""Sort the entries of many sparse atoms by what their columns are.

A column is *free* if it has a pivot, and else *private* if only one atom has it. Of the others,
those of the largest norm are the *hubs*, and the remainder are the *rest*.
"""

import math
from typing import NamedTuple

import numpy as np

from fastsrc._constants import Indices, Vector
from fastsrc._jit.decorators import allocating_kernel, kernel
from fastsrc._kernels.linalg.top_k import Partition, kth_largest
from fastsrc._kernels.screening.local_rows import LocalRows, padded_rows, unit_value
from fastsrc._kernels.support.buffers import Sparse, as_int, row_length, zeros
from fastsrc._kernels.support.simd import (
    LANES,
    Lanes,
    counting,
    equal,
    if_above,
    load,
    pack,
    pick,
    splat,
    total,
)

# These set only the speed. The hubs' triangular solves should cost less than a product.
_HUBS_PER_ROOT, _MOST_HUBS = 0.7, 320


class Block(NamedTuple):
    """The atoms' entries in the columns of one kind."""

    rows: Sparse  # without values, unless the atoms are weighted
    column_lengths: Indices


class Columns(NamedTuple):
    """A unit atom is its ``scale`` times its rows of the blocks, beside its private entries."""

    rest: Block
    hubs: Block
    free: Block  # in the order of the pivots
    scale: Vector
    private: Vector  # each atom's squared norm on its private columns


@allocating_kernel
def split_columns(local: LocalRows, free: Indices) -> Columns:
    """The atoms' entries, where these columns are free."""
    size, weighted = len(local.rows.starts) - 1, len(local.rows.values) > 0
    tallies, free_lengths = zeros(local.width), np.empty(len(free), np.uint32)
    _tally(local, tallies)
    for i in range(len(free)):
        free_lengths[i], tallies[free[i]] = int(tallies[free[i]]), 0.0
    shared, count = np.empty(row_length(local.width), np.uint32), 0
    for column in range(0, local.width, LANES):
        lanes = load(tallies, column)
        pack(shared, count, counting(column), lanes, splat(2.0))
        count = pack(tallies, count, lanes, lanes, splat(2.0))

    # A private column's number is 0. Then come the free ones, the hubs, and the rest.
    numbers = np.zeros(local.width, np.uint32)
    for i in range(len(free)):
        numbers[free[i]] = 1 + i
    hub_lengths, rest_lengths = _number_shared(shared[:count], tallies, 1 + len(free), numbers)
    columns = Columns(
        _empty_block(size, rest_lengths, weighted),
        _empty_block(size, hub_lengths, weighted),
        _empty_block(size, free_lengths, weighted),
        local.scale,
        zeros(size),
    )
    _deal(local, numbers, columns)
    return columns


@kernel
def _tally(local: LocalRows, tallies: Vector) -> None:
    """Add to each column its length, plus a fraction that is above 0 and grows with its norm."""
    # A power of two, since the compiler would turn a quotient into a division for every entry.
    rows, unit = local.rows, math.ldexp(0.25, -math.frexp(float(len(local.rows.starts)))[1])
    for a in range(len(rows.starts) - 1):
        for p in range(rows.starts[a], rows.starts[a + 1]):
            tallies[rows.indices[p]] += 1.0 + unit * (1e-3 + unit_value(local, a, p) ** 2)


@allocating_kernel
def _number_shared(
    shared: Indices, tallies: Vector, first: int, numbers: Indices
) -> tuple[Indices, Indices]:
    """Number the hubs from ``first``, and then the rest. Returns the lengths of each kind."""
    count = len(shared)
    norms, lengths, entries = zeros(count), np.empty(count, np.uint32), 0
    for i in range(count):
        lengths[i] = int(tallies[i])
        norms[i], entries = (tallies[i] - lengths[i]) * (lengths[i] > 2), entries + lengths[i]
    most, cut = min(int(_HUBS_PER_ROOT * math.sqrt(entries)), _MOST_HUBS), 0.0
    if most < count:
        cut = kth_largest(norms, count, most + 1, Partition(tallies, zeros(count), tallies))
    n_hubs = 0
    for i in range(count):
        n_hubs += norms[i] > cut
    by_number, next_hub, next_rest = np.empty(count, np.uint32), 0, n_hubs
    for i in range(count):
        is_hub = norms[i] > cut
        number = next_hub if is_hub else next_rest
        numbers[shared[i]], by_number[number] = first + number, lengths[i]
        next_hub, next_rest = next_hub + is_hub, next_rest + (not is_hub)
    return by_number[:n_hubs], by_number[n_hubs:]


@allocating_kernel
def _empty_block(size: int, column_lengths: Indices, weighted: bool) -> Block:
    entries = 0
    for column in range(len(column_lengths)):
        entries += column_lengths[column]
    return Block(padded_rows(size, entries, weighted), column_lengths)


@kernel
def _deal(local: LocalRows, numbers: Indices, out: Columns) -> None:
    """Put each entry in its column's block."""
    rows, first_hub = local.rows, 1 + len(out.free.column_lengths)
    first_rest = first_hub + len(out.hubs.column_lengths)
    in_free = in_hubs = in_rest = as_int(0)
    for a in range(len(rows.starts) - 1):
        stop, private = rows.starts[a + 1], splat(0.0)
        for p in range(rows.starts[a], stop, LANES):
            own = if_above(pick(numbers, rows.indices, p), splat(stop), counting(p))
            values = load(rows.values, p) if len(rows.values) else splat(local.scale[a])
            private += values * values * equal(own, splat(0.0))
            in_free = _append(out.free, in_free, own - splat(1.0), values)
            in_hubs = _append(out.hubs, in_hubs, own - splat(first_hub), values)
            in_rest = _append(out.rest, in_rest, own - splat(first_rest), values)
        out.free.rows.starts[a + 1], out.hubs.rows.starts[a + 1] = in_free, in_hubs
        out.rest.rows.starts[a + 1], out.private[a] = in_rest, total(private)


@kernel
def _append(block: Block, end: int, columns: Lanes, values: Lanes) -> int:
    """Store from ``end`` on the entries whose columns the block has, and return their end."""
    limit = if_above(columns, columns, splat(-1.0))
    width = splat(len(block.column_lengths))
    if len(block.rows.values):
        pack(block.rows.values, end, values, width, limit)
    return pack(block.rows.indices, end, columns, width, limit)
