"""Add atoms to the working set, which the active ones are part of, and read the code out."""

import numpy as np

from fastsrc._constants import ZERO_COEF, Indices, Matrix, Vector
from fastsrc._jit.decorators import allocating_kernel, kernel
from fastsrc._kernels.active_set.cholesky_update import (
    COEF,
    CORRELATION,
    FIRST_REMOVED,
    SCALE,
    SECOND_REMOVED,
    SIGN,
    SLOT,
    ActiveSet,
    add_column,
    factor_new_columns,
)
from fastsrc._kernels.dictionary.chains import Chains
from fastsrc._kernels.dictionary.sub_gram import Chosen, choose, gram_row
from fastsrc._kernels.dictionary.types import NO_GRAM, Atoms, Query, Workspace
from fastsrc._kernels.support.buffers import (
    CACHED_ITEMS,
    add_multiple,
    as_int,
    dot,
    new_matrix,
    prefetch_line,
    prefetch_through,
    zeros,
)
from fastsrc._kernels.support.simd import splat, store


@kernel
def weight_of(atoms: Atoms, j: int) -> float:
    """The l1 penalty on a unit atom that stands for a longer or shorter one."""
    return 1.0 / atoms.lengths[j] if atoms.has_lengths else 1.0


@kernel
def add_atoms(
    atoms: Atoms, query: Query, work: Workspace, chosen: ActiveSet, chains: Chains, count: int
) -> None:
    """Add the first ``count`` atoms of the scan's list, for which the set has room."""
    begin, state = chosen.now[0]["working"], chosen.state
    by_slot = Chosen(chosen.atoms, state[SCALE], state[FIRST_REMOVED], state[SECOND_REMOVED])
    for slot in range(begin, begin + count):
        j = as_int(work.found[slot - begin])
        add_column(chosen, slot, j, work.cosines[slot - begin], weight_of(atoms, j))
        choose(by_slot, slot, j, work)
        work.slot_after[j] = slot + 1
    if query.gram_kind == NO_GRAM and len(chains.newest) > CACHED_ITEMS:
        for i in range(count):
            prefetch_line(atoms.rows, as_int(work.found[i]))
        for i in range(count):
            prefetch_through(atoms.rows, as_int(work.found[i]), chains.newest)
    for slot in range(begin, begin + count):
        gram_row(atoms, query, by_slot, chains, slot, chosen.gram[slot])
    factor_new_columns(chosen, begin + count)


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
    state, column_of, size = chosen.state, work.partition.keys, 0
    for column in range(chosen.now[0]["working"]):
        column_of[int(state[SLOT, column])] = column
    # Falling slots turn the lower triangle of the set's Gram matrix into an upper one.
    for slot in range(chosen.now[0]["working"] - 1, -1, -1):
        column = int(column_of[slot])
        if state[SIGN, column] * state[COEF, column] > ZERO_COEF:
            slots[size], work.found[size] = slot, chosen.atoms[slot]
            coef[size], work.cosines[size] = state[COEF, column], state[CORRELATION, column]
            size += 1
    for a in range(size):
        source, row = chosen.gram[slots[a]], gram[a]
        for b in range(a, size):
            row[b] = source[slots[b]]
        store(row, size, splat(0.0))
        # An atom's cosine with the query is its correlation plus its product with the fit.
        work.cosines[a] += dot(row, coef, a, size)
        add_multiple(work.cosines, coef[a], row, a + 1, size)
    return size
