"""The entries of a growing list of sparse atoms, chained by coordinate.

A new atom finds its inner products along its own coordinates' chains, and so never visits an
atom that is not in the list.
"""

from typing import NamedTuple

import numpy as np

from fastsrc._constants import Indices, Integers, Vector
from fastsrc._jit.decorators import kernel
from fastsrc._kernels.dictionary.types import Pair
from fastsrc._kernels.support.buffers import Sparse
from fastsrc._kernels.support.simd import LANES, splat, store


class Chains(NamedTuple):
    """Entries count from 1, so that 0 can end a chain."""

    size: Integers  # one item
    newest: Indices  # by coordinate
    earlier: Indices  # by entry, as are the rest
    coordinates: Indices
    slots: Indices  # its atom's place in the list
    values: Vector  # at unit norm


def new_chains(n_coordinates: int, n_entries: int) -> Chains:
    """No entries, and room for these many. Only the pages that are written take memory."""
    room = n_entries + 1
    earlier, coordinates = np.empty(room, np.uint32), np.empty(room, np.uint32)
    count, newest = np.zeros(1, np.int64), np.zeros(n_coordinates, np.uint32)
    return Chains(count, newest, earlier, coordinates, np.empty(room, np.uint32), np.empty(room))


@kernel
def chain_row(
    chains: Chains, rows: Sparse, j: int, scale: float, held_out: Pair, slot: int, out: Vector
) -> None:
    """Add atom j in this slot, and write its inner products with the slots up to it."""
    for b in range(0, slot + 1 + LANES, LANES):
        store(out, b, splat(0.0))
    count = chains.size[0]
    for p in range(rows.starts[j], rows.starts[j + 1]):
        c, value = rows.indices[p], rows.values[p] * scale
        if c != held_out[0] and c != held_out[1]:
            count += 1
            entry = np.uint32(count)
            chains.earlier[entry], chains.newest[c] = chains.newest[c], entry
            chains.coordinates[entry], chains.slots[entry], chains.values[entry] = c, slot, value
            while entry:
                out[chains.slots[entry]] += value * chains.values[entry]
                entry = chains.earlier[entry]
    chains.size[0] = count


@kernel
def clear_chains(chains: Chains) -> None:
    """Remove every entry."""
    for entry in range(1, chains.size[0] + 1):
        chains.newest[chains.coordinates[entry]] = 0
    chains.size[0] = 0
