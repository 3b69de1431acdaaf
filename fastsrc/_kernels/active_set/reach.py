"""The sparse atoms that share a coordinate with the query or with an atom of its code.

Every entry that the residual can reach is copied once into a flat list. A scan is then one loop
with no branch to mispredict, where walking short columns has one at each end.
"""

from typing import NamedTuple

import numpy as np

from fastsrc._constants import Indices, Integers, Matrix, Vector
from fastsrc._jit.decorators import kernel, step_kernel
from fastsrc._kernels.dictionary.common_columns import is_common
from fastsrc._kernels.dictionary.hold_out import is_kept
from fastsrc._kernels.dictionary.types import Atoms, Pair
from fastsrc._kernels.support.buffers import (
    BLOCK,
    CACHED_ITEMS,
    Sparse,
    as_int,
    prefetch_line,
    prefetch_through,
    row_length,
)
from fastsrc._kernels.support.simd import LANES, load, repeat, store

N_ATOMS, N_COORDINATES, N_ENTRIES, _N_LISTED = range(4)  # what ``sizes`` counts


class Entries(NamedTuple):
    """A sparse matrix of unit atoms, in no order."""

    sources: Indices
    targets: Indices
    values: Vector


class Reach(NamedTuple):
    """Atoms and coordinates have *places*, in the order that they were reached."""

    sizes: Integers
    atoms: Indices  # by place
    place_after: Indices  # by atom: 0, or 1 + its place
    coordinates: Indices  # by place
    coordinate_after: Indices  # by coordinate: 0, or 1 + its place
    columns: Entries  # from the coordinates' places to the atoms'
    rows: Entries  # from the active atoms' rows of the factor to the coordinates' places
    listed: Indices  # those active atoms
    starts: Integers  # where each one's entries begin


def new_reach(n_atoms: int, n_coordinates: int, n_entries: int) -> Reach:
    """An empty reach. Only the pages that are written take memory."""
    atoms, place_after, listed = np.zeros((3, row_length(n_atoms)), np.uint32)
    coordinates, coordinate_after = np.zeros((2, n_coordinates), np.uint32)
    places, values = np.empty((4, n_entries), np.uint32), np.empty((2, n_entries))
    return Reach(
        np.zeros(4, np.int64),
        atoms,
        place_after,
        coordinates,
        coordinate_after,
        Entries(places[0], places[1], values[0]),
        Entries(places[2], places[3], values[1]),
        listed,
        np.zeros(n_atoms + 1, np.int64),
    )


@step_kernel
def list_active(
    reach: Reach, atoms: Atoms, scale: Vector, held_out: Pair, active: Indices, size: int
) -> int:
    """Bring the flat list of the active atoms' entries up to date, and return its length."""
    rows, kept = atoms.rows, 0
    while kept < min(size, reach.sizes[_N_LISTED]) and reach.listed[kept] == active[kept]:
        kept += 1
    entry, reach.sizes[_N_LISTED] = as_int(reach.starts[kept]), size
    for p in range(kept, size):
        prefetch_columns(reach, atoms, rows, as_int(active[p]), scale)
        j = reach.listed[p] = active[p]
        for q in range(rows.starts[j], rows.starts[j + 1]):
            c = as_int(rows.indices[q])
            if is_kept(c, held_out):
                reach.rows.sources[entry], reach.rows.values[entry] = p, -rows.values[q] * scale[j]
                reach.rows.targets[entry] = coordinate_place(reach, atoms, c, scale)
                entry += 1
        reach.starts[p + 1] = entry
    return entry


@step_kernel
def prefetch_columns(reach: Reach, atoms: Atoms, rows: Sparse, i: int, scale: Vector) -> None:
    """On a large graph, ask for all that reaching row i will read, so that the misses overlap."""
    if len(scale) <= CACHED_ITEMS:
        return
    columns = atoms.columns
    prefetch_through(rows, i, columns.starts)
    prefetch_through(rows, i, reach.coordinate_after)
    for p in range(rows.starts[i], rows.starts[i + 1]):
        prefetch_line(columns, as_int(rows.indices[p]))
    for p in range(rows.starts[i], rows.starts[i + 1]):
        c = as_int(rows.indices[p])
        if reach.coordinate_after[c] == 0 and not is_common(atoms, c):
            prefetch_through(columns, c, reach.place_after)
            prefetch_through(columns, c, scale)


@step_kernel
def coordinate_place(reach: Reach, atoms: Atoms, c: int, scale: Vector) -> int:
    """The place of a coordinate. A new one gets one, as do its atoms unless it is common."""
    if reach.coordinate_after[c] == 0:
        _add_column(reach, atoms, c, scale)
    return as_int(reach.coordinate_after[c]) - 1


@step_kernel
def _add_column(reach: Reach, atoms: Atoms, c: int, scale: Vector) -> None:
    n_atoms, place, entry = reach.sizes[N_ATOMS], reach.sizes[N_COORDINATES], reach.sizes[N_ENTRIES]
    reach.coordinate_after[c], reach.coordinates[place] = place + 1, c
    columns = atoms.columns
    for q in range(columns.starts[c], columns.starts[c + 1 - is_common(atoms, c)]):
        j = columns.indices[q]
        reach.atoms[n_atoms], is_new = j, reach.place_after[j] == 0
        n_atoms += is_new
        reach.place_after[j] += n_atoms * is_new
        reach.columns.targets[entry], reach.columns.sources[entry] = reach.place_after[j] - 1, place
        reach.columns.values[entry] = columns.values[q] * scale[j]
        entry += 1
    reach.sizes[N_ATOMS], reach.sizes[N_COORDINATES] = n_atoms, place + 1
    reach.sizes[N_ENTRIES] = entry


@kernel
def add_products(entries: Entries, count: int, source: Matrix, first: int, target: Matrix) -> None:
    """Add so many entries times a block of the columns of ``source``, from ``first`` on."""
    for entry in range(count):
        row, value = target[entries.targets[entry]], repeat(entries.values, entry)
        factors = source[entries.sources[entry]]
        for j in range(0, BLOCK, LANES):
            store(row, j, load(row, j) + value * load(factors, first + j))


@step_kernel
def clear_reach(reach: Reach) -> None:
    """Empty it for the next query."""
    for i in range(reach.sizes[N_ATOMS]):
        reach.place_after[reach.atoms[i]] = 0
    for i in range(reach.sizes[N_COORDINATES]):
        reach.coordinate_after[reach.coordinates[i]] = 0
    for i in range(len(reach.sizes)):
        reach.sizes[i] = 0
