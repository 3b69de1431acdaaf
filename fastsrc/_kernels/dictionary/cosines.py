"""Cosines of one query with the atoms."""

from typing import Any

from numpy.typing import NDArray

from fastsrc._constants import COSINE, Vector
from fastsrc._jit.decorators import kernel
from fastsrc._kernels.dictionary.common_columns import (
    common_product,
    has_common,
    is_common,
    list_atom,
    list_foremost,
    list_rescaled,
)
from fastsrc._kernels.dictionary.hold_out import is_kept
from fastsrc._kernels.dictionary.types import COUNT_GRAM, NO_GRAM, Atoms, Queries, Query, Workspace
from fastsrc._kernels.support.buffers import Sparse, as_int
from fastsrc._kernels.support.simd import LANES, counting, load, pack, splat, store


@kernel
def query_cosines(
    atoms: Atoms, queries: Queries, query: Query, work: Workspace, s: int, pad: bool
) -> int:
    """List in ``work.found`` and ``work.cosines`` the atoms with a positive cosine; to pad, any.

    Those that cannot be among the best s may be left out. Returns the length of the list.
    """
    n_atoms, cosines, floor = len(atoms.scale), work.cosines, -2.0 if pad else COSINE
    if atoms.is_table:
        for j in range(n_atoms):
            cosines[j] = queries.cosines[query.position, j]
    elif query.gram_kind != NO_GRAM and query.own_atom >= 0:
        if query.gram_kind == COUNT_GRAM:
            correct_gram_row(atoms.counts[query.own_atom], query, work, cosines)
        else:
            correct_gram_row(atoms.gram[query.own_atom], query, work, cosines)
    else:
        return _two_hop_cosines(atoms, queries.rows, query, work, floor, s, pad)
    store(cosines, n_atoms, splat(floor))
    if query.own_atom >= 0:
        cosines[query.own_atom] = floor
    count = 0
    for j in range(0, n_atoms, LANES):
        lanes = load(cosines, j)
        pack(work.found, count, counting(j), lanes, splat(floor))
        count = pack(cosines, count, lanes, lanes, splat(floor))
    return count


@kernel
def correct_gram_row(products: NDArray[Any], query: Query, work: Workspace, out: Vector) -> None:
    """The cosines of a query that is an atom, from its row of the Gram matrix."""
    first, second = work.removed[0], work.removed[1]
    own_first, own_second = first[query.own_atom], second[query.own_atom]
    for j in range(len(products)):
        product = products[j] - own_first * first[j] - own_second * second[j]
        out[j] = product * query.scale * work.scale[j]


@kernel
def _two_hop_cosines(
    atoms: Atoms, rows: Sparse, query: Query, work: Workspace, floor: float, s: int, pad: bool
) -> int:
    sums, seen, found = work.sums, work.seen, work.found
    count = 0
    for p in range(rows.starts[query.row], rows.starts[query.row + 1]):
        coordinate = as_int(rows.indices[p])
        if is_kept(coordinate, query.held_out) and (pad or not is_common(atoms, coordinate)):
            weight = rows.values[p] * query.scale
            count = _spread_column(atoms.columns, coordinate, weight, sums, work, count)
    if has_common(atoms) and not pad:
        count = _add_common(atoms, rows, query, work, s, count)
    for j in range(min(count + s + 1, len(atoms.scale)) if pad else 0):
        found[count] = j
        count += not seen[j]
    kept = 0
    for i in range(count):
        j = found[i]
        cosine = sums[j] * work.scale[j]
        sums[j], seen[j] = 0.0, False
        found[kept] = j
        work.cosines[kept] = cosine
        kept += (cosine > floor) & (j != query.own_atom)
    return kept


@kernel
def _spread_column(
    columns: Sparse, coordinate: int, weight: float, sums: Vector, work: Workspace, count: int
) -> int:
    """Add a multiple of a column to ``sums``, and list its new atoms after the first ``count``."""
    for p in range(columns.starts[coordinate], columns.starts[coordinate + 1]):
        j = as_int(columns.indices[p])
        sums[j] += weight * columns.values[p]
        count = list_atom(j, work, count)
    return count


@kernel
def _add_common(
    atoms: Atoms, rows: Sparse, query: Query, work: Workspace, s: int, count: int
) -> int:
    """The same for all the query's common columns, once the others have been added."""
    count = list_rescaled(atoms, query.held_out, work, count)
    for p in range(rows.starts[query.row], rows.starts[query.row + 1]):
        c = as_int(rows.indices[p])
        if is_kept(c, query.held_out) and is_common(atoms, c):
            work.residual[c] = rows.values[p] * query.scale
            count = list_foremost(atoms, c, s, work, count)
    for i in range(count):
        work.sums[work.found[i]] += common_product(atoms, as_int(work.found[i]), work.residual)
    for p in range(rows.starts[query.row], rows.starts[query.row + 1]):
        work.residual[rows.indices[p]] = 0.0
    return count
