"""Bring atoms into an active set, and read the code out of it."""

import numpy as np

from fastsrc._constants import ZERO_COEF
from fastsrc._jit.decorators import allocating_kernel, kernel
from fastsrc._kernels.active_set.cholesky_update import (
    COEF,
    CORRELATION,
    REMOVED,
    SCALE,
    SIGN,
    SLOT,
    ActiveSet,
    add_column,
    factor_new_columns,
)
from fastsrc._kernels.dictionary.hold_out import Atoms, Query, Workspace
from fastsrc._kernels.dictionary.sub_gram import shared_row
from fastsrc._kernels.support.buffers import (
    Indices,
    Matrix,
    Vector,
    add_multiple,
    as_int,
    dot,
    inner,
    new_matrix,
    zeros,
)
from fastsrc._kernels.support.simd import LANES, load, splat, store


@kernel
def weight_of(lengths: Vector, j: int) -> float:
    """The l1 penalty on a unit atom that stands for a longer or shorter one."""
    return 1.0 / lengths[j] if len(lengths) > 0 else 1.0


@kernel
def enrol(atoms: Atoms, query: Query, work: Workspace, chosen: ActiveSet, count: int) -> None:
    """Enrol the first ``count`` atoms of the survey's list, for which the set has room."""
    begin, state = chosen.now[0]["enrolled"], chosen.state
    for slot in range(begin, begin + count):
        j = as_int(work.found[slot - begin])
        add_column(chosen, slot, j, work.cosines[slot - begin], weight_of(atoms.lengths, j))
        work.slot_after[j] = slot + 1
        state[SCALE, slot] = work.scale[j]
        state[REMOVED, slot], state[REMOVED + 1, slot] = work.removed[0, j], work.removed[1, j]
    copies, zero = state[SCALE : REMOVED + 2], as_int(0)
    for slot in range(begin, begin + count):
        row = chosen.gram[slot]
        if query.shared and len(atoms.counts) > 0:
            shared_row(atoms.counts, chosen.atoms, copies, slot, zero, slot + 1, row)
        elif query.shared:
            shared_row(atoms.gram, chosen.atoms, copies, slot, zero, slot + 1, row)
        elif len(atoms.table) > 0:
            own = atoms.table[chosen.atoms[slot]]
            for other in range(slot + 1):
                scale = state[SCALE, slot] * state[SCALE, other]
                row[other] = inner(own, atoms.table[chosen.atoms[other]]) * scale
        else:
            _sparse_row(atoms, query, work, as_int(chosen.atoms[slot]), state[SCALE], slot + 1, row)
    factor_new_columns(chosen, begin + count)


@kernel
def _sparse_row(
    atoms: Atoms, query: Query, work: Workspace, j: int, scale: Vector, size: int, out: Vector
) -> None:
    """Atom j's products with the first ``size`` slots, along its two-hop paths."""
    rows, columns, one, end = atoms.rows, atoms.columns, np.uint64(1), np.uint64(size)
    for slot in range(0, size + LANES, LANES):
        store(out, slot, splat(0.0))
    for p in range(rows.starts[j], rows.starts[j + 1]):
        c, value = as_int(rows.indices[np.uint64(p)]), rows.values[np.uint64(p)] * work.scale[j]
        if c != query.held_out[0] and c != query.held_out[1]:
            for q in range(columns.starts[c], columns.starts[c + 1]):
                # Paths to other atoms end in the padding, which saves a branch.
                slot_after = np.uint64(work.slot_after[columns.indices[np.uint64(q)]])
                spare = end + np.uint64(q & (LANES - 1))
                place = slot_after - one if (slot_after > 0) & (slot_after <= end) else spare
                out[place] += value * columns.values[np.uint64(q)]
    for slot in range(0, size, LANES):
        store(out, slot, load(out, slot) * load(scale, slot))


@allocating_kernel
def current_code(chosen: ActiveSet, work: Workspace) -> tuple[Matrix, Vector, int]:
    """The padded Gram matrix, coefficients and size of the support, as ``report`` takes them."""
    active = chosen.now[0]["active"]
    coef = zeros(active)
    gram = new_matrix(active, len(coef))
    return gram, coef, _copy_code(chosen, work, np.empty(active, np.uint32), gram, coef)


@kernel
def _copy_code(
    chosen: ActiveSet, work: Workspace, slots: Indices, gram: Matrix, coef: Vector
) -> int:
    state, column_of, size = chosen.state, work.scratch[0], 0
    for column in range(chosen.now[0]["enrolled"]):
        column_of[int(state[SLOT, column])] = column
    # Falling slots turn the lower triangle of the set's Gram matrix into an upper one.
    for slot in range(chosen.now[0]["enrolled"] - 1, -1, -1):
        column = int(column_of[slot])
        if state[SIGN, column] * state[COEF, column] > ZERO_COEF:
            slots[size], work.found[size] = slot, chosen.atoms[slot]
            coef[size], work.cosines[size] = state[COEF, column], state[CORRELATION, column]
            size += 1
    for a in range(size):
        source, row = chosen.gram[slots[a]], gram[a]
        for b in range(a, size):
            row[np.uint64(b)] = source[slots[np.uint64(b)]]
        store(row, size, splat(0.0))
        # An atom's cosine with the query is its correlation plus its product with the fit.
        work.cosines[a] += dot(row, coef, a, size)
        add_multiple(work.cosines, coef[a], row, a + 1, size)
    return size
