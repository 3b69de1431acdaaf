"""Lay a task out for the sparse methods' kernels. The data decide how, never their container."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fastsrc._inputs.matrices import Rows, as_dense, as_sparse, density, select, unit_rows
from fastsrc._inputs.task import Task, vertex_task
from fastsrc._kernels.dictionary import full_gram
from fastsrc._kernels.dictionary.hold_out import Atoms, Queries, Workspace, inverse_norms
from fastsrc._kernels.support.buffers import Sparse, row_length
from fastsrc._runtime.blas import on_one_blas_thread, product
from fastsrc._runtime.scheduler import Running

SHARED_BYTES = 256 * 2**20  # the largest atoms × atoms matrix, unless the rows take as much

_DENSE = 0.1  # from this density on, BLAS beats sparse products
_MODERATE = 1e100  # weights within this factor of 1 can be squared and summed
_NO_MATRIX = np.empty((0, 0))
_NO_COUNTS = np.empty((0, 0), np.uint16)
_NO_LINES = Sparse(np.zeros(1, np.int64), np.empty(0, np.uint32), np.empty(0))


def lay_out(task: Task, running: Running) -> tuple[Atoms, Queries]:
    """The atoms and all queries of a task."""
    atoms, own_atom = lay_out_atoms(task, running), task.own_atom
    if task.leave_one_out:
        norms = np.ones(len(own_atom))
        return atoms, Queries(atoms.rows, own_atom, own_atom, task.held_out(), norms, _NO_MATRIX)
    return atoms, new_queries(atoms, select(task.queries, task.query_rows), task.held_out())


def lay_out_atoms(task: Task, running: Running) -> Atoms:
    """The atoms, with all their inner products if the task has enough queries for that."""
    rows = select(task.rows, task.atom_rows)
    if task.kind == "features" and density(rows) >= _DENSE:
        table = _unit_table(rows)
        lines, columns = _table_lines(table), _NO_LINES
    else:
        table, rows = _NO_MATRIX, _centred(as_sparse(rows))
        lines, columns = as_lines(rows), as_lines(rows.tocsc())
    scale = _inverse_norms(lines)
    atoms = Atoms(lines, columns, table, _NO_COUNTS, _NO_MATRIX, scale, np.empty(0), task.labels)
    if _sharing_pays(atoms, len(task.query_rows)):
        return _with_shared_products(atoms, rows, running.quiet())
    return atoms


def new_queries(atoms: Atoms, rows: Rows, held_out: NDArray[np.int64]) -> Queries:
    """Queries that are not atoms."""
    lines = (
        _table_lines(_unit_table(rows)) if len(atoms.table) else as_lines(_centred(as_sparse(rows)))
    )
    count = rows.shape[0]
    return Queries(
        lines, np.arange(count), np.full(count, -1), held_out, np.ones(count), _NO_MATRIX
    )


def writable(arrays: Any) -> Any:
    """A tuple of arrays as it was compiled for; unpickling may have made them read-only."""
    if isinstance(arrays, np.ndarray):
        return np.require(arrays, requirements=["C", "W", "A"])
    return type(arrays)(*map(writable, arrays))


def width(atoms: Atoms) -> int:
    """The number of coordinates."""
    return max(atoms.table.shape[1], len(atoms.columns.starts) - 1)


def query_chunk(atoms: Atoms, queries: Queries, chunk: slice) -> Queries:
    """Some of the queries, with their cosines if the atoms are a table."""
    row, cosines = queries.row[chunk], _NO_MATRIX
    if len(atoms.table) and len(atoms.gram) and (queries.own_atom[chunk] >= 0).all():
        cosines = atoms.gram[row]
    elif len(atoms.table):
        cosines = product(queries.rows.values.reshape(-1, atoms.table.shape[1])[row], atoms.table.T)
    own_atom, held_out = queries.own_atom[chunk], queries.held_out[chunk]
    return Queries(queries.rows, row, own_atom, held_out, queries.norms[chunk], cosines)


def new_workspace(atoms: Atoms) -> Workspace:
    """The arrays that one thread needs."""
    room = row_length(len(atoms.scale))
    return Workspace(
        scale=np.concatenate([atoms.scale, np.zeros(room - len(atoms.scale))]),
        removed=np.zeros((2, room)),
        sums=np.zeros((2, room)),
        seen=np.zeros(room, bool),
        vectors=np.zeros((2, row_length(width(atoms)))),
        slots=np.zeros(width(atoms), np.uint32),
        slot_after=np.zeros(room, np.uint32),
        coordinates=np.zeros(width(atoms) + 1, np.uint32),
        found=np.zeros(room, np.uint32),
        cosines=np.zeros(room),
        rates=np.zeros(room),
        products=np.zeros(room),
        scratch=np.zeros((5, room)),
    )


def reach(atoms: Atoms, queries: Queries) -> NDArray[np.float64]:
    """For each query, a bound on the atoms that share a coordinate with it."""
    if len(atoms.table) or len(atoms.counts) or len(atoms.gram):
        return np.full(len(queries.row), float(len(atoms.scale)))
    paths = np.zeros(len(queries.rows.indices) + 1)
    np.cumsum(np.diff(atoms.columns.starts)[queries.rows.indices], out=paths[1:])
    return np.diff(paths[queries.rows.starts])[queries.row]


def example_tasks() -> list[Task]:
    """Tiny graphs that between them reach every kernel that a layout can need."""
    path = sparse.eye_array(20, k=1, format="csr") + sparse.eye_array(20, k=-1, format="csr")
    everyone = np.arange(20)
    graphs = (path, path / 2, as_sparse(np.ones((20, 20))))
    return [vertex_task("graph", graph, everyone % 2, np.arange(2), everyone) for graph in graphs]


def as_lines(matrix: Any) -> Sparse:
    """The rows of a CSR or the columns of a CSC matrix, in the one form that is compiled."""
    indices = np.require(matrix.indices, np.int32, ["C", "W", "A"]).view(np.uint32)
    starts = np.require(matrix.indptr, np.int64, ["C", "W", "A"])
    return Sparse(starts, indices, np.require(matrix.data, np.float64, ["C", "W", "A"]))


def _unit_table(rows: Rows) -> NDArray[np.float64]:
    return as_dense(unit_rows(as_dense(rows))[0])


def _table_lines(table: NDArray[np.float64]) -> Sparse:
    count, width = table.shape
    indices = np.tile(np.arange(width, dtype=np.uint32), count)
    return Sparse(np.arange(count + 1) * width, indices, table.ravel())


def _inverse_norms(lines: Sparse) -> NDArray[np.float64]:
    scale = np.empty(len(lines.starts) - 1)
    inverse_norms(lines, scale)
    return scale


def _is_moderate(values: NDArray[np.float64]) -> bool:
    sizes = abs(values)
    return len(values) == 0 or (1 / _MODERATE <= sizes.min() and sizes.max() <= _MODERATE)


def _centred(rows: sparse.csr_array) -> sparse.csr_array:
    """Scale extreme rows, exactly, so that the norm of any part of a row has an inverse."""
    if _is_moderate(rows.data):
        return rows
    exponents, lengths = np.frexp(rows.data)[1], np.diff(rows.indptr)
    starts = rows.indptr[:-1][lengths > 0]
    middle = (np.maximum.reduceat(exponents, starts) + np.minimum.reduceat(exponents, starts)) // 2
    values = np.ldexp(rows.data, -np.repeat(middle, lengths[lengths > 0]))
    return sparse.csr_array((values, rows.indices, rows.indptr), shape=rows.shape)


def _two_hop_paths(atoms: Atoms) -> float:
    lengths = np.diff(atoms.columns.starts).astype(np.float64)
    return float((lengths * lengths).sum())


def _sharing_pays(atoms: Atoms, n_queries: int) -> bool:
    """Whether enough queries will read enough of the atoms × atoms matrix to repay making it."""
    count = len(atoms.scale)
    if 30 * n_queries < count:
        return False
    return len(atoms.table) > 0 or 12 * _two_hop_paths(atoms) >= count**2


def _with_shared_products(atoms: Atoms, rows: Rows, running: Running) -> Atoms:
    count, values = len(atoms.scale), atoms.rows.values
    room = max(SHARED_BYTES, 24 * len(values))
    paths = _two_hop_paths(atoms)
    if not len(atoms.table) and 2 * count**2 <= room and _has_small_counts(atoms):
        counts = np.zeros((count, row_length(count)), np.uint16)
        words = 4 * -(-rows.shape[1] // 256)
        if count**2 * words < 4 * paths and values.max() == 1:
            bits = np.zeros((words, count), np.uint64)
            full_gram.pack_bits(atoms.rows, bits)
            _fill(counts, running, 3e-10 * bits.size, full_gram.count_common_bits, bits)
        else:
            _fill(
                counts,
                running,
                1e-9 * paths / count,
                full_gram.add_counts,
                atoms.rows,
                atoms.columns,
            )
        return atoms._replace(counts=counts)
    if 8 * count**2 > room or not (len(atoms.table) or _is_moderate(values)):
        return atoms
    gram = np.zeros((count, row_length(count)))
    if len(atoms.table) or density(rows) >= _DENSE:
        table = atoms.table if len(atoms.table) else as_dense(rows)
        _fill(gram, running, 5e-11 * table.size, _dense_products, table)
    else:
        _fill(
            gram, running, 1e-9 * paths / count, full_gram.add_products, atoms.rows, atoms.columns
        )
    return atoms._replace(gram=gram)


def _has_small_counts(atoms: Atoms) -> bool:
    """Whether every inner product is a whole number that fits in 16 bits."""
    values = atoms.rows.values
    if values.min() < 1 or atoms.scale[atoms.scale > 0].min() <= 65535**-0.5:
        return False
    return bool(values.max() == 1 or (values == np.rint(values)).all())


def _dense_products(table: NDArray[np.float64], first: int, out: NDArray[np.float64]) -> None:
    on_one_blas_thread(np.matmul, table[first : first + len(out)], table.T, out[:, : len(table)])


def _fill(out: NDArray[Any], running: Running, seconds: float, function: Any, *args: Any) -> None:
    """Call ``function(*args, first row, rows of out)`` in chunks; ``seconds`` is a row's cost."""
    chunks = running.chunks(np.full(len(out), seconds))
    running.run(lambda chunk: function(*args, chunk.start, out[chunk]), chunks)
