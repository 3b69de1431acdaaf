"""The atoms and queries as kernels see them, and the holding out of a coordinate.

Rows are never copied or rescaled for a query. Each thread keeps a factor per atom that brings
it to unit norm, and changes only the factors of the atoms that have a held-out coordinate.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsrc._constants import CANCELLATION
from fastsrc._jit.decorators import entry_point, kernel
from fastsrc._kernels.support.buffers import (
    Flags,
    Indices,
    Integers,
    Matrix,
    Sparse,
    Vector,
    as_int,
)

Pair = tuple[int, int]


class Atoms(NamedTuple):
    """The training rows. An array that a layout does not use is empty."""

    rows: Sparse
    columns: Sparse  # the transpose, unless there is a table
    table: Matrix  # dense rows of unit norm
    counts: NDArray[np.uint16]  # all inner products, where they are small whole numbers
    gram: Matrix  # all inner products otherwise
    scale: Vector  # 1 / norm, or 0 for a zero row
    lengths: Vector  # the norms to code with, at most 1, where they are not all 1
    labels: Integers


class Queries(NamedTuple):
    """A chunk of queries. In the index arrays, -1 stands for none."""

    rows: Sparse
    row: Integers  # each query's line of ``rows``
    own_atom: Integers  # the atom that is the query itself, and so is left out
    held_out: Integers  # queries × 2 coordinates to remove
    norms: Vector  # the norms that ``eps`` and ``lam`` are measured against
    cosines: Matrix  # queries × atoms, where the atoms are a table


class Query(NamedTuple):
    """One query, after ``hold_out``."""

    position: int
    row: int
    own_atom: int
    held_out: Pair
    scale: float
    shared: bool  # whether ``counts`` or ``gram`` is there, and accurate for this query


class Workspace(NamedTuple):
    """One thread's arrays. Those down to ``slot_after`` are put back as found after each query."""

    scale: Vector  # per atom: 1 / norm without the held-out coordinates
    removed: Matrix  # 2 × atoms: the values at those coordinates
    sums: Matrix  # 2 × atoms of zeros
    seen: Flags  # per atom: False
    vectors: Matrix  # 2 × coordinates of zeros
    slots: Indices  # per coordinate: 0
    slot_after: Indices  # per atom: 0, or 1 + its slot while it is enrolled
    coordinates: Indices  # those in use
    found: Indices  # candidate atoms
    cosines: Vector  # theirs with the query
    rates: Vector  # how fast those fall along the lasso path
    products: Vector  # every atom's cosine with the query
    scratch: Matrix  # 5 × atoms


@kernel
def inverse_norm(rows: Sparse, i: int, held_out: Pair) -> float:
    """1 / norm of row i without the held-out coordinates, or 0 if nothing is left."""
    largest = squares = 0.0
    for p in range(rows.starts[i], rows.starts[i + 1]):
        if rows.indices[p] != held_out[0] and rows.indices[p] != held_out[1]:
            largest = max(largest, abs(rows.values[p]))
    if largest == 0.0:
        return 0.0
    unit = 1.0 / largest  # keeps the squares of 1e±200 finite
    for p in range(rows.starts[i], rows.starts[i + 1]):
        if rows.indices[p] != held_out[0] and rows.indices[p] != held_out[1]:
            value = rows.values[p] * unit
            squares += value * value
    return unit / math.sqrt(squares)


@entry_point
def inverse_norms(rows: Sparse, out: Vector) -> None:
    """1 / norm of every row."""
    for i in range(len(out)):
        out[i] = inverse_norm(rows, i, (-1, -1))


@kernel
def hold_out(atoms: Atoms, queries: Queries, position: int, work: Workspace) -> Query:
    """Remove a query's own atom and coordinates, until ``put_back``."""
    held_out = (queries.held_out[position, 0], queries.held_out[position, 1])
    columns = atoms.columns
    accurate = True
    for half in range(2):
        coordinate = held_out[half]
        if coordinate < 0:
            continue
        for p in range(columns.starts[coordinate], columns.starts[coordinate + 1]):
            j = as_int(columns.indices[p])
            work.removed[half, j] = columns.values[p]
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
    shared = len(atoms.counts) > 0 or (len(atoms.gram) > 0 and accurate)
    return Query(position, row, own_atom, held_out, scale, shared)


@kernel
def put_back(atoms: Atoms, query: Query, work: Workspace) -> None:
    """Undo ``hold_out``."""
    columns = atoms.columns
    for half in range(2):
        coordinate = query.held_out[half]
        if coordinate >= 0:
            for p in range(columns.starts[coordinate], columns.starts[coordinate + 1]):
                j = columns.indices[p]
                work.removed[half, j], work.scale[j] = 0.0, atoms.scale[j]
    if query.own_atom >= 0:
        work.scale[query.own_atom] = atoms.scale[query.own_atom]
