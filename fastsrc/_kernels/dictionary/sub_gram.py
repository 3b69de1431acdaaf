"""The Gram matrix of a few chosen atoms, at unit norm and without the held-out coordinates."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsrc._constants import Indices, Matrix, Vector
from fastsrc._jit.decorators import inlined_kernel, kernel
from fastsrc._kernels.dictionary.hold_out import is_kept
from fastsrc._kernels.dictionary.types import COUNT_GRAM, NO_GRAM, Atoms, Pair, Query, Workspace
from fastsrc._kernels.linalg.cholesky import subtract_tile
from fastsrc._kernels.support.buffers import (
    BLOCK,
    CACHED_ITEMS,
    Sparse,
    add_multiple,
    as_int,
    clear_upper,
    fill,
    padded,
    prefetch_line,
    prefetch_through,
    zeros,
)
from fastsrc._kernels.support.simd import LANES, load, pick, prefetch, repeat, splat, store


class Chosen(NamedTuple):
    """Some atoms, with what holding out does to each copied side by side for SIMD loads."""

    atoms: Indices
    scale: Vector
    first: Vector  # the value at the first held-out coordinate
    second: Vector


@kernel
def choose(chosen: Chosen, a: int, j: int, work: Workspace) -> None:
    """Put atom j in place a."""
    chosen.atoms[a], chosen.scale[a] = j, work.scale[j]
    chosen.first[a], chosen.second[a] = work.removed[0, j], work.removed[1, j]


@inlined_kernel
def chosen_gram(
    atoms: Atoms, query: Query, work: Workspace, size: int, gram: Matrix, spare: Matrix
) -> None:
    """Fill the upper triangle of ``gram`` for ``work.found[:size]``, and zero its padding."""
    if query.gram_kind != NO_GRAM:
        chosen = Chosen(atoms=work.found, scale=spare[0], first=spare[1], second=spare[2])
        _from_full_gram(atoms, query, work, chosen, size, gram)
    elif atoms.is_table:
        _from_table(atoms.table, work.found, size, spare, gram)
    else:
        columns, private = chosen_columns(atoms.rows, query.held_out, work, size)
        _from_columns(columns, gram, spare[0])
        for a in range(size):
            gram[a, a] += private[a]


@kernel
def _from_full_gram(
    atoms: Atoms, query: Query, work: Workspace, chosen: Chosen, size: int, gram: Matrix
) -> None:
    for a in range(size):
        choose(chosen, a, as_int(work.found[a]), work)
    for a in range(size, len(chosen.scale)):
        chosen.atoms[a], chosen.scale[a], chosen.first[a], chosen.second[a] = 0, 0.0, 0.0, 0.0
    for a in range(len(gram)):
        _full_gram_row(atoms, query, chosen, a, a & -BLOCK, gram.shape[1], gram[a])


@kernel
def _full_gram_row(
    atoms: Atoms, query: Query, chosen: Chosen, a: int, start: int, stop: int, out: Vector
) -> None:
    if query.gram_kind == COUNT_GRAM:
        _corrected_row(atoms.counts, chosen, a, start, stop, out)
    else:
        _corrected_row(atoms.gram, chosen, a, start, stop, out)


@kernel
def _corrected_row(
    products: NDArray[Any], chosen: Chosen, a: int, start: int, stop: int, out: Vector
) -> None:
    """Holding out a coordinate is a rank-one correction of the products that all queries share."""
    atoms, scale, first, second = chosen.atoms, chosen.scale, chosen.first, chosen.second
    row, ahead = products[atoms[a]], products[atoms[a + 2]]
    own_scale, own_first, own_second = repeat(scale, a), repeat(first, a), repeat(second, a)
    for b in range(start, stop, LANES):
        prefetch(ahead, atoms[b])
        prefetch(ahead, atoms[b + LANES // 2])
        product = pick(row, atoms, b) - own_first * load(first, b)
        product -= own_second * load(second, b)
        store(out, b, product * own_scale * load(scale, b))


@kernel
def _from_table(table: Matrix, chosen: Indices, size: int, panel: Matrix, gram: Matrix) -> None:
    """Multiply out dense rows, transposed into ``panel`` a few coordinates at a time."""
    clear_upper(gram)
    for start in range(0, table.shape[1], len(panel)):
        depth = min(len(panel), table.shape[1] - start)
        for a in range(padded(size)):
            for p in range(depth):
                panel[p, a] = table[chosen[a], start + p] if a < size else 0.0
        for a in range(0, size, BLOCK):
            for b in range(a, size, BLOCK):
                subtract_tile(gram, gram, panel, depth, a, b)
    for a in range(size):
        for b in range(a & -BLOCK, size, LANES):
            store(gram[a], b, splat(0.0) - load(gram[a], b))


@kernel
def _from_columns(columns: Sparse, gram: Matrix, dense: Vector) -> None:
    """Add up the outer products of sparse columns."""
    clear_upper(gram)
    starts, atom, values = columns
    for c in range(len(starts) - 1):
        first, stop = starts[c], starts[c + 1]
        if LANES * (stop - first - LANES) > len(gram):  # a hub's column is faster made dense
            fill(dense, 0.0)
            for p in range(first, stop):
                dense[atom[p]] = values[p]
            for p in range(first, stop):
                a = as_int(atom[p])
                add_multiple(gram[a], values[p], dense, a & -BLOCK, len(gram))
            continue
        for p in range(first, stop):
            row, value = gram[atom[p]], values[p]
            for q in range(p, stop):
                row[atom[q]] += value * values[q]


@inlined_kernel
def chosen_columns(
    rows: Sparse, held_out: Pair, work: Workspace, size: int
) -> tuple[Sparse, Vector]:
    """The columns that two or more of the unit atoms ``work.found[:size]`` have; and for each
    atom, its squared norm on the coordinates that it alone has."""
    entries = 2
    for a in range(size):
        j = as_int(work.found[a])
        entries += rows.starts[j + 1] - rows.starts[j]
        prefetch_line(rows, j)
    starts, private = np.empty(entries, np.int64), zeros(size)
    atom, values = np.empty(entries, np.uint32), np.empty(entries, np.float64)
    count = _transpose(rows, held_out, work, size, Sparse(starts, atom, values), private)
    return Sparse(starts[: count + 1], atom, values), private


@kernel
def _transpose(
    rows: Sparse, held_out: Pair, work: Workspace, size: int, out: Sparse, private: Vector
) -> int:
    """A counting sort of the shared coordinates; returns their number.

    A coordinate's slot first counts its atoms, and then points into ``out``, from 2 on. Slots 0
    and 1 send what is held out or private to two spare places, which saves a branch.
    """
    slots, coordinates, count = work.slots, work.coordinates, 0
    for a in range(size if len(slots) > CACHED_ITEMS else 0):
        prefetch_through(rows, as_int(work.found[a]), slots)
    for a in range(size):
        j = as_int(work.found[a])
        for p in range(rows.starts[j], rows.starts[j + 1]):
            c = rows.indices[p]
            if is_kept(c, held_out):
                slots[c] += 1
                if slots[c] == 2:
                    coordinates[count] = c
                    count += 1
    out.starts[0] = 2
    for column in range(count):
        c = coordinates[column]
        out.starts[column + 1] = out.starts[column] + slots[c]
        slots[c] = out.starts[column]
    for a in range(size):
        j, own = as_int(work.found[a]), 0.0
        scale = work.scale[j]
        for p in range(rows.starts[j], rows.starts[j + 1]):
            c, value = rows.indices[p], rows.values[p] * scale
            slot = slots[c]
            out.indices[slot], out.values[slot] = a, value
            slots[c] = (slot + 1) * (slot > 1)
            kept = value if slot == 1 else 0.0
            own += kept * kept
        private[a] = own
    for column in range(count):
        slots[coordinates[column]] = 0
    return count


@kernel
def stretch(lengths: Vector, chosen: Indices, size: int, gram: Matrix, products: Vector) -> None:
    """Give the atoms their own lengths in place of unit norm."""
    for a in range(size):
        products[a] *= lengths[chosen[a]]
        for b in range(a, size):
            gram[a, b] *= lengths[chosen[a]] * lengths[chosen[b]]
