"""Copy the chosen atoms out of the graph, so that every later pass stays in the cache."""

import math
from typing import NamedTuple

import numpy as np

from fastsrc._constants import Indices, Vector
from fastsrc._jit.decorators import allocating_kernel, kernel
from fastsrc._kernels.dictionary.hold_out import is_kept
from fastsrc._kernels.dictionary.types import Atoms, Pair, Query, Workspace
from fastsrc._kernels.linalg.sell import longest_first
from fastsrc._kernels.support.buffers import BLOCK, Sparse, as_int, zeros
from fastsrc._kernels.support.simd import prefetch

_AHEAD = 512  # entries that are asked for before they are copied


class LocalRows(NamedTuple):
    """Unit atom a is ``scale[a]`` times its row. Only the columns that they have are numbered."""

    rows: Sparse  # padded; without values, unless the atoms are weighted
    scale: Vector
    width: int


@allocating_kernel
def local_rows(
    atoms: Atoms, query_rows: Sparse, query: Query, work: Workspace, size: int
) -> tuple[LocalRows, Vector]:
    """``work.found[:size]`` without the held-out coordinates, and the unit query on their columns.

    Column 0 is no atom's.
    """
    source, entries = atoms.rows, _sort_by_length(atoms.rows, work, size)
    rows, scale = padded_rows(size, entries, atoms.is_weighted), zeros(size)
    width = _copy(source, query.held_out, work, rows)
    for a in range(size):
        length = max(rows.starts[a + 1] - rows.starts[a], 1)
        scale[a] = 1.0 if atoms.is_weighted else 1.0 / math.sqrt(length)
    x = zeros(width)
    for p in range(query_rows.starts[query.row], query_rows.starts[query.row + 1]):
        x[work.slots[query_rows.indices[p]]] = query_rows.values[p] * query.scale
    for column in range(1, width):
        work.slots[work.coordinates[column]] = 0
    return LocalRows(rows, scale, width), x


@allocating_kernel
def _sort_by_length(source: Sparse, work: Workspace, size: int) -> int:
    """Reorder the selection, so that loops over its rows are predictable. Returns its entries."""
    lengths, entries = np.empty(size, np.uint32), 0
    found, cosines = np.empty(size, np.uint32), np.empty(size, np.float64)
    for a in range(size):
        found[a], cosines[a] = work.found[a], work.cosines[a]
        lengths[a] = source.starts[found[a] + 1] - source.starts[found[a]]
        entries += lengths[a]
    lines = longest_first(lengths).lines
    for a in range(size):
        work.found[a], work.cosines[a] = found[lines[a]], cosines[lines[a]]
    return entries


@allocating_kernel
def padded_rows(size: int, entries: int, weighted: bool) -> Sparse:
    """Room for these rows, and for a SIMD load or store at their end."""
    starts, indices = np.zeros(size + 1, np.int64), np.empty(entries + BLOCK, np.uint32)
    return Sparse(starts, indices, np.empty(len(indices) * weighted, np.float64))


@kernel
def _copy(source: Sparse, held_out: Pair, work: Workspace, rows: Sparse) -> int:
    """Number the coordinates from 1 as they are met, in their slots. Returns the next number."""
    size, slots, width, q = len(rows.starts) - 1, work.slots, 1, 0
    fetched = n_fetched = 0
    for a in range(size):
        while n_fetched < size and fetched < q + _AHEAD:
            j = work.found[n_fetched]
            for p in range(source.starts[j], source.starts[j + 1], 2 * BLOCK):
                prefetch(source.indices, p)
            fetched, n_fetched = fetched + source.starts[j + 1] - source.starts[j], n_fetched + 1
        j = work.found[a]
        for p in range(source.starts[j], source.starts[j + 1]):
            c = source.indices[p]
            if not is_kept(c, held_out):
                continue
            known, work.coordinates[width] = as_int(slots[c]), c
            rows.indices[q] = slots[c] = known + width * (known == 0)
            if len(rows.values):
                rows.values[q] = source.values[p] * work.scale[j]
            q, width = q + 1, width + (known == 0)
        rows.starts[a + 1] = q
    _pad(rows)
    return width


@allocating_kernel
def some_rows(local: LocalRows, wanted: Indices) -> LocalRows:
    """A copy of these rows."""
    source, entries = local.rows, 0
    for a in range(len(wanted)):
        entries += source.starts[wanted[a] + 1] - source.starts[wanted[a]]
    rows, q = padded_rows(len(wanted), entries, len(source.values) > 0), 0
    scale = zeros(len(wanted))
    for a in range(len(wanted)):
        for p in range(source.starts[wanted[a]], source.starts[wanted[a] + 1]):
            rows.indices[q] = source.indices[p]
            if len(rows.values):
                rows.values[q] = source.values[p]
            q += 1
        rows.starts[a + 1], scale[a] = q, local.scale[wanted[a]]
    _pad(rows)
    return LocalRows(rows, scale, local.width)


@kernel
def _pad(rows: Sparse) -> None:
    for q in range(rows.starts[-1], rows.starts[-1] + BLOCK):
        rows.indices[q] = 0
        if len(rows.values):
            rows.values[q] = 0.0


@kernel
def unit_value(local: LocalRows, a: int, p: int) -> float:
    """Entry p, which is atom a's, at unit norm."""
    return local.rows.values[p] if len(local.rows.values) else local.scale[a]
