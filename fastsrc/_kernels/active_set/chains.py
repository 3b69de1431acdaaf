"""The entries of the sparse atoms that have been candidates, chained by coordinate.

An atom finds its cosines with them along its own coordinates' chains, and so never visits the
rest of a hub's column.
"""

from typing import NamedTuple

import numpy as np

from fastsrc._constants import Flags, Indices, Integers, Vector
from fastsrc._jit.decorators import step_kernel
from fastsrc._kernels.dictionary.hold_out import is_kept
from fastsrc._kernels.dictionary.types import Pair
from fastsrc._kernels.support.buffers import Sparse, as_int


class Chains(NamedTuple):
    """Entries count from 1, so that 0 can end a chain."""

    size: Integers  # one item
    is_chained: Flags  # by atom
    newest: Indices  # by coordinate
    earlier: Indices  # by entry, as are the rest
    coordinates: Indices
    atoms: Indices
    values: Vector  # at unit norm


def new_chains(n_atoms: int, n_coordinates: int, n_entries: int) -> Chains:
    """No entries, and room for these many. Only the pages that are written take memory."""
    room = n_entries + 1
    earlier, coordinates, atoms = np.empty((3, room), np.uint32)
    count, newest = np.zeros(1, np.int64), np.zeros(n_coordinates, np.uint32)
    return Chains(
        count, np.zeros(n_atoms, bool), newest, earlier, coordinates, atoms, np.empty(room)
    )


@step_kernel
def chain(chains: Chains, rows: Sparse, j: int, scale: float, held_out: Pair) -> None:
    """Add atom j, unless it is there."""
    count, is_chained = chains.size[0], chains.is_chained
    for p in range(rows.starts[j], rows.starts[j + (not is_chained[j])]):
        c = rows.indices[p]
        if is_kept(c, held_out):
            count += 1
            chains.earlier[count], chains.newest[c] = chains.newest[c], count
            chains.coordinates[count], chains.atoms[count] = c, j
            chains.values[count], is_chained[j] = rows.values[p] * scale, True
    chains.size[0] = count


@step_kernel
def add_cosines(
    chains: Chains, rows: Sparse, j: int, scale: float, slots: Indices, out: Vector
) -> None:
    """Add atom j's cosine with each chained atom to ``out``, at 1 less than its item of ``slots``.

    An atom whose item is 0 has no slot.
    """
    for p in range(rows.starts[j], rows.starts[j + 1]):
        entry, value = chains.newest[rows.indices[p]], rows.values[p] * scale
        while entry:
            slot = as_int(slots[chains.atoms[entry]])
            out[max(slot - 1, 0)] += value * chains.values[entry] * (slot > 0)
            entry = chains.earlier[entry]


@step_kernel
def weighted_cosines(
    chains: Chains, rows: Sparse, j: int, slots: Indices, weights: Vector
) -> float:
    """`add_cosines` times ``weights``, summed, for a row at its own norm. Later slots count 0."""
    product = 0.0
    for p in range(rows.starts[j], rows.starts[j + 1]):
        entry = chains.newest[rows.indices[p]]
        while entry:
            if 0 < slots[chains.atoms[entry]] <= len(weights):
                weight = weights[as_int(slots[chains.atoms[entry]]) - 1]
                product += rows.values[p] * chains.values[entry] * weight
            entry = chains.earlier[entry]
    return product


@step_kernel
def clear_chains(chains: Chains) -> None:
    """Remove every entry."""
    for entry in range(1, chains.size[0] + 1):
        chains.newest[chains.coordinates[entry]], chains.is_chained[chains.atoms[entry]] = 0, False
    chains.size[0] = 0
