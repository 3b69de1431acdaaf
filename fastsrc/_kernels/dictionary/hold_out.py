"""Hold out a query's own atom and coordinates.

Rows are never copied or rescaled for a query. Each thread keeps a factor per atom that brings
it to unit norm, and changes only the factors of the atoms that have a held-out coordinate.
"""

import math

from fastsrc._constants import CANCELLATION
from fastsrc._jit.decorators import inlined_kernel, kernel
from fastsrc._kernels.dictionary.types import (
    FLOAT_GRAM,
    NO_GRAM,
    Atoms,
    Pair,
    Queries,
    Query,
    Workspace,
)
from fastsrc._kernels.support.buffers import Sparse, as_int


@inlined_kernel
def is_kept(coordinate: int, held_out: Pair) -> bool:
    """Whether a coordinate lies outside the range that is held out."""
    return as_int(coordinate) < held_out[0] or as_int(coordinate) >= held_out[1]


@kernel
def largest_weight(rows: Sparse, i: int, held_out: Pair) -> float:
    """The largest magnitude in row i without the held-out coordinates."""
    largest = 0.0
    for p in range(rows.starts[i], rows.starts[i + 1]):
        if is_kept(rows.indices[p], held_out):
            largest = max(largest, abs(rows.values[p]))
    return largest


@kernel
def inverse_norm(rows: Sparse, i: int, held_out: Pair) -> float:
    """1 / norm of row i without the held-out coordinates, or 0 if nothing is left."""
    largest, squares = largest_weight(rows, i, held_out), 0.0
    if largest == 0.0:
        return 0.0
    unit = 1.0 / largest  # keeps the squares of 1e±200 finite
    for p in range(rows.starts[i], rows.starts[i + 1]):
        if is_kept(rows.indices[p], held_out):
            value = rows.values[p] * unit
            squares += value * value
    return unit / math.sqrt(squares)


@kernel
def hold_out(atoms: Atoms, queries: Queries, position: int, work: Workspace) -> Query:
    """Remove a query's own atom and coordinates, until ``put_back``."""
    held_out = (queries.held_out[position, 0], queries.held_out[position, 1])
    columns = atoms.columns
    accurate = True
    for coordinate in range(held_out[0], held_out[1]):
        before = coordinate - held_out[0]
        for p in range(columns.starts[coordinate], columns.starts[coordinate + 1]):
            j = as_int(columns.indices[p])
            if before < 2:
                work.removed[before, j] = columns.values[p]
            else:  # there is no Gram matrix to correct, so only the norm counts
                work.removed[1, j] = math.hypot(work.removed[1, j], columns.values[p])
            first, second = work.removed[0, j] * atoms.scale[j], work.removed[1, j] * atoms.scale[j]
            left = 1.0 - first * first - second * second
            if left >= CANCELLATION:
                work.scale[j] = atoms.scale[j] / math.sqrt(left)
            else:
                work.scale[j] = inverse_norm(atoms.rows, j, held_out)
                accurate &= work.scale[j] == 0.0
    row, own_atom = queries.row[position], queries.own_atom[position]
    if own_atom >= 0:
        scale, work.scale[own_atom] = work.scale[own_atom], 0.0
    else:
        scale = inverse_norm(queries.rows, row, held_out)
    # Whole numbers subtract exactly.
    gram_kind = NO_GRAM if atoms.gram_kind == FLOAT_GRAM and not accurate else atoms.gram_kind
    return Query(position, row, own_atom, held_out, scale, gram_kind)


@kernel
def put_back(atoms: Atoms, query: Query, work: Workspace) -> None:
    """Undo ``hold_out``."""
    columns = atoms.columns
    for coordinate in range(query.held_out[0], query.held_out[1]):
        half = min(coordinate - query.held_out[0], 1)
        for p in range(columns.starts[coordinate], columns.starts[coordinate + 1]):
            j = columns.indices[p]
            work.removed[half, j], work.scale[j] = 0.0, atoms.scale[j]
    if query.own_atom >= 0:
        work.scale[query.own_atom] = atoms.scale[query.own_atom]
