"""Bring the common columns into a scan, with only the atoms that stand for their groups."""

from fastsrc._constants import Vector
from fastsrc._jit.decorators import kernel
from fastsrc._kernels.active_set.reach import N_ATOMS, N_COORDINATES, N_ENTRIES, Reach
from fastsrc._kernels.dictionary.common_columns import (
    common_end,
    common_product,
    is_common,
    list_atom,
    list_foremost,
    list_rescaled,
)
from fastsrc._kernels.dictionary.residual import add_row, clear_residual, drop_held_out
from fastsrc._kernels.dictionary.types import Atoms, Pair, Query, Workspace
from fastsrc._kernels.support.buffers import Sparse, as_int


@kernel
def add_common_entries(reach: Reach, atoms: Atoms, held_out: Pair, work: Workspace) -> int:
    """Append their entries to the flat list, for one scan. Returns its length with those."""
    _place_foremost(reach, atoms, held_out, work)
    entries, count = reach.columns, as_int(reach.sizes[N_ENTRIES])
    for place in range(reach.sizes[N_ATOMS]):
        j = as_int(reach.atoms[place])
        for p in range(atoms.rows.starts[j], common_end(atoms, j)):
            after = reach.coordinate_after[atoms.rows.indices[p]]
            if after > 0:
                entries.sources[count], entries.targets[count] = after - 1, place
                entries.values[count] = atoms.rows.values[p] * work.scale[j]
                count += 1
    return count


@kernel
def _place_foremost(reach: Reach, atoms: Atoms, held_out: Pair, work: Workspace) -> None:
    """An atom stands for its group until one of its other columns is reached."""
    count = list_rescaled(atoms, held_out, work, as_int(0))
    for entry in range(reach.sizes[N_ENTRIES]):
        count = list_atom(as_int(reach.atoms[reach.columns.targets[entry]]), work, count)
    for place in range(reach.sizes[N_COORDINATES]):
        c = as_int(reach.coordinates[place])
        if is_common(atoms, c):
            count = list_foremost(atoms, c, as_int(0), work, count)
    for i in range(count):
        j = work.found[i]
        work.seen[j] = False
        if reach.place_after[j] == 0:
            reach.atoms[reach.sizes[N_ATOMS]] = j
            reach.place_after[j] = reach.sizes[N_ATOMS] = reach.sizes[N_ATOMS] + 1


@kernel
def set_common_cosines(
    reach: Reach, atoms: Atoms, rows: Sparse, query: Query, work: Workspace, begin: int, out: Vector
) -> None:
    """For the places from ``begin`` on, which can share only common columns with the query."""
    size = add_row(rows, query.row, query.scale, work, as_int(0))
    drop_held_out(query, work)
    for place in range(begin, reach.sizes[N_ATOMS]):
        j = as_int(reach.atoms[place])
        out[place] = common_product(atoms, j, work.residual) * work.scale[j]
    clear_residual(work, size)
