"""Lay atoms and queries out for the kernels. The data decide how, never their container."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fastsrc._constants import Integers, Matrix, Vector
from fastsrc._inputs.matrices import Rows, as_dense, as_sparse, density, select
from fastsrc._kernels.dictionary.layout import (
    count_paths,
    measure,
    multiply_row,
    transpose,
    unit_table,
)
from fastsrc._kernels.dictionary.types import (
    FLOAT_GRAM,
    MOST_CORRECTED,
    NO_CLASS,
    NO_GRAM,
    Atoms,
    Queries,
)
from fastsrc._kernels.support.buffers import Sparse
from fastsrc._runtime.blas import product
from fastsrc._training.requests import Request
from fastsrc._training.training import Training

DENSE = 0.1  # from this density on, BLAS beats sparse products

_MODERATE = 1e100  # weights within this factor of 1 can be squared and summed
_MODERATE_IN_FLOAT32 = 1e12  # in which the Gram matrix is scanned
_WIDEST_IDENTITY = 4  # coordinates for each labelled atom
_NO_MATRIX = np.empty((0, 0))
_NO_COUNTS = np.empty((0, 0), np.uint16)
_NO_RUNS = np.empty((0, 3), np.uint32)
_NO_LINES = Sparse(np.zeros(1, np.int64), np.empty(0, np.uint32), np.empty(0))


class AtomStatistics(NamedTuple):
    """What decides how the atoms' inner products are made and kept."""

    paths: float  # the products that a sparse multiplication would form
    largest_weight: float
    largest_count: float  # among the inner products; infinite unless all are whole numbers
    is_moderate: bool
    suits_gram: bool  # the matrix would not dwarf the rows, and holding out can correct it


def lay_out_atoms(data: Training, robust: bool) -> tuple[Atoms, AtomStatistics]:
    """The labelled rows, and if ``robust`` one for each coordinate, without inner products."""
    rows, labels = select(data.rows, data.atom_rows), data.targets.labels
    is_mostly_identity = robust and rows.shape[1] > _WIDEST_IDENTITY * rows.shape[0]
    suits_gram = not is_mostly_identity and len(data.own_offsets) <= MOST_CORRECTED
    if robust:
        rows = sparse.vstack([as_sparse(rows), sparse.eye_array(rows.shape[1])], format="csr")
        labels = np.concatenate([labels, np.full(rows.shape[1], NO_CLASS)])
    is_table = not (data.own_offsets or robust) and density(rows) >= DENSE
    rows = _own_columns_together(rows, data)
    lines = _unit_table(rows)[0] if is_table else as_lines(rows := as_sparse(rows))
    table = lines.values.reshape(rows.shape) if is_table else _NO_MATRIX
    columns, paths = _NO_LINES, np.inf
    scale = np.empty(rows.shape[0])
    least, largest, longest, is_weighted = measure(lines, scale)
    if not is_table:
        if not _are_moderate(least, largest):
            lines = as_lines(_centred(as_sparse(rows)))
            least, largest, longest, is_weighted = measure(lines, scale)
        if _are_moderate(least, largest) and max(1 / least, largest) > _MODERATE_IN_FLOAT32:
            exponents = np.repeat(np.frexp(scale)[1], np.diff(lines.starts))
            lines = lines._replace(values=np.ldexp(lines.values, exponents))
            least, largest, longest, is_weighted = measure(lines, scale)
        starts = np.zeros(rows.shape[1] + 1, np.int64)
        columns = Sparse(starts, np.empty_like(lines.indices), np.empty_like(lines.values))
        paths = transpose(lines, columns)
    atoms = Atoms(
        is_table=is_table,
        gram_kind=NO_GRAM,
        has_lengths=False,
        is_weighted=is_weighted,
        rows=lines,
        columns=columns,
        table=table,
        counts=_NO_COUNTS,
        gram=_NO_MATRIX,
        scale=scale,
        lengths=np.empty(0),
        labels=labels,
        runs=_NO_RUNS,
    )
    is_moderate = _are_moderate(least, largest)
    return atoms, AtomStatistics(paths, largest, longest, is_moderate, suits_gram)


def lay_out_queries(atoms: Atoms, data: Training, request: Request) -> Queries:
    """All the queries of a request, in the form of the atoms."""
    if request.is_held_out:
        own_atoms = request.own_atoms(data)
        held_out, norms = own_coordinates(data, request), np.ones(len(own_atoms))
        return Queries(atoms.rows, own_atoms, own_atoms, held_out, norms, _NO_MATRIX)
    rows = _own_columns_together(request.queries(data, data.description), data)
    return new_queries(atoms, rows)[0]._replace(held_out=own_coordinates(data, request))


def new_queries(atoms: Atoms, rows: Rows) -> tuple[Queries, Vector | None]:
    """Rows of which nothing is held out; and their norms, if laying them out found those."""
    count = rows.shape[0]
    is_table = atoms.is_table
    lines, norms = _unit_table(rows) if is_table else (as_lines(_centred(as_sparse(rows))), None)
    row, own_atom, held_out, ones = _nothing_held_out(count) if count > 1 else _FEW[count]
    return Queries(lines, row, own_atom, held_out, ones, _NO_MATRIX), norms


def _nothing_held_out(count: int) -> tuple[Integers, Integers, Integers, Vector]:
    return np.arange(count), np.full(count, -1), np.full((count, 2), -1), np.ones(count)


_FEW = _nothing_held_out(0), _nothing_held_out(1)  # no kernel writes to them


def own_coordinates(data: Training, request: Request) -> Integers:
    """Queries × 2: the range of the coordinates to remove. A new vertex's is empty."""
    return len(request.own_offsets(data)) * (request.rows[:, None] + np.arange(2))


def _own_columns_together(rows: Rows, data: Training) -> Rows:
    """Renumber the columns, so that each vertex's own are a range. The entries keep their order."""
    if (count := len(data.own_offsets)) < 2:
        return rows
    rows = as_sparse(rows)
    block, vertex = np.divmod(rows.indices, data.n_rows)
    indices = np.where(block < count, vertex * count + block, rows.indices)
    return sparse.csr_array((rows.data, indices, rows.indptr), rows.shape)


def width(atoms: Atoms) -> int:
    """The number of coordinates."""
    return atoms.table.shape[1] if atoms.is_table else len(atoms.columns.starts) - 1


def dense_rows(atoms: Atoms) -> Matrix:
    """``atoms.rows`` as a matrix."""
    if atoms.is_table:
        return atoms.table
    parts = atoms.rows.values, atoms.rows.indices.view(np.int32), atoms.rows.starts
    return sparse.csr_array(parts, shape=(len(atoms.scale), width(atoms))).toarray()


def table_of(atoms: Atoms, queries: Queries, rows: Integers) -> Matrix:
    """A copy of some of ``queries.rows``, where the atoms are a table."""
    return queries.rows.values.reshape(-1, atoms.table.shape[1]).take(rows, 0)


def table_products(rows: Matrix, atoms: Atoms) -> Matrix:
    """Rows × atoms, where the atoms are a table."""
    if len(rows) != 1:
        return product(rows, atoms.table.T)
    # Holding BLAS to one thread takes longer than this.
    multiply_row(atoms.table, rows, products := np.empty((1, len(atoms.table))))
    return products


def query_chunk(atoms: Atoms, queries: Queries, chunk: slice) -> Queries:
    """Some of the queries, with their cosines if the atoms are a table."""
    row, own_atom, cosines = queries.row[chunk], queries.own_atom[chunk], _NO_MATRIX
    if atoms.is_table and atoms.gram_kind == FLOAT_GRAM and min(own_atom.tolist(), default=0) >= 0:
        cosines = atoms.gram[row]
    elif atoms.is_table:
        cosines = table_products(table_of(atoms, queries, row), atoms)
    held_out, norms = queries.held_out[chunk], queries.norms[chunk]
    return Queries(queries.rows, row, own_atom, held_out, norms, cosines)


def reach(atoms: Atoms, queries: Queries) -> Vector:
    """For each query, a bound on the atoms that share a coordinate with it."""
    if atoms.is_table or atoms.gram_kind != NO_GRAM:
        return np.full(len(queries.row), float(len(atoms.scale)))
    paths = np.empty(len(queries.row))
    count_paths(queries.rows, queries.row, atoms.columns.starts, paths)
    return paths


def as_lines(matrix: Any) -> Sparse:
    """The rows of a CSR matrix, in the one form that is compiled."""
    indices = _plain(matrix.indices, np.int32).view(np.uint32)
    return Sparse(_plain(matrix.indptr, np.int64), indices, _plain(matrix.data, np.float64))


def _plain(array: NDArray[Any], dtype: type) -> NDArray[Any]:
    return array.astype(dtype, order="C", copy=not array.flags.behaved)


def _unit_table(rows: Rows) -> tuple[Sparse, Vector]:
    """Every entry of the rows at unit norm, and the norms that they had."""
    table = _plain(as_dense(rows), np.float64)
    starts, norms = np.empty(len(table) + 1, np.int64), np.empty(len(table))
    lines = Sparse(starts, np.empty(table.size, np.uint32), np.empty(table.size))
    unit_table(table, lines, norms)
    return lines, norms


def _are_moderate(least: float, largest: float) -> bool:
    """Whether weights of these magnitudes can be squared and summed."""
    return 1 / _MODERATE <= least and largest <= _MODERATE


def _centred(rows: sparse.csr_array) -> sparse.csr_array:
    """Scale extreme rows, exactly, so that the norm of any part of a row has an inverse."""
    sizes = abs(rows.data)
    if _are_moderate(sizes.min(initial=1), sizes.max(initial=1)):
        return rows
    exponents, lengths = np.frexp(rows.data)[1], np.diff(rows.indptr)
    starts = rows.indptr[:-1][lengths > 0]
    middle = (np.maximum.reduceat(exponents, starts) + np.minimum.reduceat(exponents, starts)) // 2
    values = np.ldexp(rows.data, -np.repeat(middle, lengths[lengths > 0]))
    return sparse.csr_array((values, rows.indices, rows.indptr), shape=rows.shape)
