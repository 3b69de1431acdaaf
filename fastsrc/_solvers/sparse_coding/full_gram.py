"""The inner products of all the atoms, made once where they repay their cost."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsrc._constants import Matrix
from fastsrc._kernels.dictionary import full_gram
from fastsrc._kernels.dictionary.types import COUNT_GRAM, FLOAT_GRAM, Atoms
from fastsrc._kernels.support.buffers import row_length
from fastsrc._runtime.blas import on_one_blas_thread
from fastsrc._runtime.scheduler import Scheduler
from fastsrc._solvers.sparse_coding import dictionary
from fastsrc._solvers.sparse_coding.dictionary import AtomStatistics

SHARED_BYTES = 256 * 2**20  # the largest atoms × atoms matrix, unless the rows take as much
COUNT_BYTES, FLOAT_BYTES = 2, 8


def gram_pays(atoms: Atoms, stats: AtomStatistics, passes: float) -> bool:
    """Whether the atoms × atoms matrix repays its making, by sparing so many passes over rows."""
    count = len(atoms.scale)
    if 30 * passes < count or not stats.suits_gram:
        return False
    return 12 * stats.paths >= count**2


def has_room(atoms: Atoms, item_bytes: int) -> bool:
    """Whether an atoms × atoms matrix of such items may be kept."""
    return item_bytes * len(atoms.scale) ** 2 <= max(SHARED_BYTES, 24 * len(atoms.rows.values))


def with_full_gram(atoms: Atoms, stats: AtomStatistics, scheduler: Scheduler) -> Atoms:
    """The atoms with all their inner products, unless those would be too large or overflow."""
    if not atoms.is_table and has_room(atoms, COUNT_BYTES) and stats.largest_count < 2**16 - 1:
        return atoms._replace(gram_kind=COUNT_GRAM, counts=_counts(atoms, stats, scheduler))
    if has_room(atoms, FLOAT_BYTES) and (atoms.is_table or stats.is_moderate):
        return atoms._replace(gram_kind=FLOAT_GRAM, gram=_products(atoms, stats, scheduler))
    return atoms


def _counts(atoms: Atoms, stats: AtomStatistics, scheduler: Scheduler) -> NDArray[np.uint16]:
    count, paths = len(atoms.scale), stats.paths
    counts = np.zeros((count, row_length(count)), np.uint16)
    words = 4 * -(-dictionary.width(atoms) // 256)
    if count**2 * words < 4 * paths and stats.largest_weight == 1:
        bits = np.zeros((words, count), np.uint64)
        full_gram.pack_bits(atoms.rows, bits)
        _fill(counts, scheduler, 2e-10 * bits.size, full_gram.count_common_bits, bits)
        full_gram.mirror(counts)
    else:
        _fill(
            counts, scheduler, 1e-9 * paths / count, full_gram.add_counts, atoms.rows, atoms.columns
        )
    return counts


def _products(atoms: Atoms, stats: AtomStatistics, scheduler: Scheduler) -> Matrix:
    count = len(atoms.scale)
    gram = np.zeros((count, row_length(count)))
    if len(atoms.rows.values) >= dictionary.DENSE * count * dictionary.width(atoms):
        table = dictionary.dense_rows(atoms)
        _fill(gram, scheduler, 5e-11 * table.size, _dense_products, table)
    else:
        seconds = 1e-9 * stats.paths / count
        _fill(gram, scheduler, seconds, full_gram.add_products, atoms.rows, atoms.columns)
    return gram


def _dense_products(table: NDArray[np.float64], first: int, out: NDArray[np.float64]) -> None:
    on_one_blas_thread(np.matmul, table[first : first + len(out)], table.T, out[:, : len(table)])


def _fill(
    out: NDArray[Any], scheduler: Scheduler, seconds: float, function: Any, *args: Any
) -> None:
    """Call ``function(*args, first row, rows of out)`` in chunks; ``seconds`` is a row's cost."""
    if scheduler.is_one_chunk(seconds * len(out)):
        function(*args, 0, out)
        return
    chunks = scheduler.chunks(np.full(len(out), seconds))
    scheduler.quiet().run(lambda chunk: function(*args, chunk.start, out[chunk]), chunks)
