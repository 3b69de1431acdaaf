"""The inner products of all the atoms, made once where they repay their cost."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsrc._constants import Matrix
from fastsrc._kernels.dictionary import full_gram
from fastsrc._kernels.dictionary.types import COUNT_GRAM, FLOAT_GRAM, Atoms
from fastsrc._kernels.support.buffers import row_length
from fastsrc._runtime.blas import on_one_blas_thread
from fastsrc._runtime.scheduler import Running
from fastsrc._solvers.sparse_coding import dictionary

SHARED_BYTES = 256 * 2**20  # the largest atoms × atoms matrix, unless the rows take as much


def gram_pays(atoms: Atoms, n_queries: float) -> bool:
    """Whether enough queries will read enough of the atoms × atoms matrix to repay making it."""
    count = len(atoms.scale)
    if 30 * n_queries < count:
        return False
    return atoms.is_table or 12 * _two_hop_paths(atoms) >= count**2


def with_full_gram(atoms: Atoms, running: Running) -> Atoms:
    """The atoms with all their inner products, unless those would be too large or overflow."""
    count, values = len(atoms.scale), atoms.rows.values
    room = max(SHARED_BYTES, 24 * len(values))
    if not atoms.is_table and 2 * count**2 <= room and _has_small_counts(atoms):
        return atoms._replace(gram_kind=COUNT_GRAM, counts=_counts(atoms, running))
    if 8 * count**2 <= room and (atoms.is_table or dictionary.is_moderate(values)):
        return atoms._replace(gram_kind=FLOAT_GRAM, gram=_products(atoms, running))
    return atoms


def _counts(atoms: Atoms, running: Running) -> NDArray[np.uint16]:
    count, paths = len(atoms.scale), _two_hop_paths(atoms)
    counts = np.zeros((count, row_length(count)), np.uint16)
    words = 4 * -(-dictionary.width(atoms) // 256)
    if count**2 * words < 4 * paths and atoms.rows.values.max() == 1:
        bits = np.zeros((words, count), np.uint64)
        full_gram.pack_bits(atoms.rows, bits)
        _fill(counts, running, 3e-10 * bits.size, full_gram.count_common_bits, bits)
    else:
        _fill(
            counts, running, 1e-9 * paths / count, full_gram.add_counts, atoms.rows, atoms.columns
        )
    return counts


def _products(atoms: Atoms, running: Running) -> Matrix:
    count = len(atoms.scale)
    gram = np.zeros((count, row_length(count)))
    if len(atoms.rows.values) >= dictionary.DENSE * count * dictionary.width(atoms):
        table = dictionary.dense_rows(atoms)
        _fill(gram, running, 5e-11 * table.size, _dense_products, table)
    else:
        seconds = 1e-9 * _two_hop_paths(atoms) / count
        _fill(gram, running, seconds, full_gram.add_products, atoms.rows, atoms.columns)
    return gram


def _two_hop_paths(atoms: Atoms) -> float:
    lengths = np.diff(atoms.columns.starts).astype(np.float64)
    return float((lengths * lengths).sum())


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
