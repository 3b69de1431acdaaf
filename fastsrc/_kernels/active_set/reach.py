"""The correlations of sparse atoms with a residual whose code only grows, as in OMP.

Every entry that the residual can reach is copied once into a flat list. Each later scan is then
two loops with no branch to mispredict, where walking short rows and columns has one at each end.
"""

from typing import NamedTuple

import numpy as np

from fastsrc._constants import Indices, Integers, Vector
from fastsrc._jit.decorators import kernel
from fastsrc._kernels.active_set.cholesky_update import COEF, SLOT, ActiveSet
from fastsrc._kernels.dictionary.chains import Chains
from fastsrc._kernels.dictionary.types import Atoms, Query, Workspace
from fastsrc._kernels.support.buffers import Sparse, as_int, row_length
from fastsrc._kernels.support.simd import LANES, splat, store

_ATOMS, _COORDINATES, _ENTRIES, _CHAINED = range(4)  # what ``sizes`` counts


class Reach(NamedTuple):
    """The columns of the coordinates that the query or a working atom has."""

    sizes: Integers
    atoms: Indices  # those with an entry here
    place_after: Indices  # by atom: 0, or 1 + its place in that list
    coordinates: Indices
    is_listed: Indices  # by coordinate
    entry_places: Indices
    entry_coordinates: Indices
    entry_values: Vector


def new_reach(n_atoms: int, n_coordinates: int, n_entries: int) -> Reach:
    """An empty reach. Only the pages that are written take memory."""
    by_atom = np.zeros((2, row_length(n_atoms)), np.uint32)
    by_coordinate = np.zeros((2, n_coordinates), np.uint32)
    by_entry = np.empty((2, n_entries), np.uint32)
    return Reach(np.zeros(4, np.int64), *by_atom, *by_coordinate, *by_entry, np.empty(n_entries))  # type: ignore[call-arg]


@kernel
def scan_reach(
    reach: Reach,
    chains: Chains,
    atoms: Atoms,
    rows: Sparse,
    query: Query,
    work: Workspace,
    chosen: ActiveSet,
) -> int:
    """As `scan`, but without rates, and with a correlation of 0 for the working set."""
    state, now, residual = chosen.state, chosen.now[0], work.residual
    for p in range(rows.starts[query.row], rows.starts[query.row + 1]):
        c = as_int(rows.indices[p])
        if c != query.held_out[0] and c != query.held_out[1]:
            _add_column(reach, atoms.columns, c, work.scale)
            residual[c] = rows.values[p] * query.scale
    for entry in range(reach.sizes[_CHAINED] + 1, chains.size[0] + 1):
        _add_column(reach, atoms.columns, as_int(chains.coordinates[entry]), work.scale)
    reach.sizes[_CHAINED] = chains.size[0]

    coef, correlations, count = work.rates, work.cosines, reach.sizes[_ATOMS]
    for column in range(now["working"]):
        coef[int(state[SLOT, column])] = state[COEF, column]
    for entry in range(1, chains.size[0] + 1):
        residual[chains.coordinates[entry]] -= coef[chains.slots[entry]] * chains.values[entry]
    for i in range(0, count, LANES):
        store(correlations, i, splat(0.0))
    for entry in range(reach.sizes[_ENTRIES]):
        product = reach.entry_values[entry] * residual[reach.entry_coordinates[entry]]
        correlations[reach.entry_places[entry]] += product
    for slot in range(now["working"]):
        correlations[reach.place_after[chosen.atoms[slot]] - 1] = 0.0
    for i in range(reach.sizes[_COORDINATES]):
        residual[reach.coordinates[i]] = 0.0
    return count


@kernel
def _add_column(reach: Reach, columns: Sparse, c: int, scale: Vector) -> None:
    sizes = reach.sizes
    if reach.is_listed[c]:
        return
    reach.is_listed[c], reach.coordinates[sizes[_COORDINATES]] = 1, c
    sizes[_COORDINATES] += 1
    for q in range(columns.starts[c], columns.starts[c + 1]):
        j, entry = columns.indices[q], sizes[_ENTRIES]
        if reach.place_after[j] == 0:
            reach.atoms[sizes[_ATOMS]] = j
            reach.place_after[j] = sizes[_ATOMS] = sizes[_ATOMS] + 1
        reach.entry_places[entry], reach.entry_coordinates[entry] = reach.place_after[j] - 1, c
        reach.entry_values[entry] = columns.values[q] * scale[j]
        sizes[_ENTRIES] += 1


@kernel
def clear_reach(reach: Reach) -> None:
    """Empty it for the next query."""
    for i in range(reach.sizes[_ATOMS]):
        reach.place_after[reach.atoms[i]] = 0
    for i in range(reach.sizes[_COORDINATES]):
        reach.is_listed[reach.coordinates[i]] = 0
    for i in range(len(reach.sizes)):
        reach.sizes[i] = 0
