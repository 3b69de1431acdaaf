"""Connect an active set to all the atoms: survey their correlations, enrol some, report."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsrc._jit import allocating_kernel, kernel
from fastsrc._kernels.active_set import (
    COEF,
    CORRELATION,
    DIRECTION,
    REMOVED,
    SCALE,
    SIGN,
    ActiveSet,
    add_column,
    atom_at,
    factor_new_columns,
    product_at,
    start,
    with_room,
)
from fastsrc._kernels.arrays import Matrix, Sparse, Vector, as_int, fill, zeros
from fastsrc._kernels.atoms import Atoms, Queries, Query, Workspace
from fastsrc._kernels.gram import shared_row
from fastsrc._kernels.lanes import LANES, load, splat, store
from fastsrc._kernels.products import query_cosines
from fastsrc._kernels.scoring import add_row
from fastsrc._kernels.tolerances import ZERO_COEF


@kernel
def begin_query(
    atoms: Atoms, queries: Queries, query: Query, work: Workspace, chosen: ActiveSet
) -> None:
    """Empty the set. Where a survey visits every atom, keep their cosines with the query."""
    start(chosen, 1.0 if query.scale > 0.0 else 0.0)
    if query.shared:
        fill(work.products, 0.0)
        for i in range(query_cosines(atoms, queries, query, work, -2.0, as_int(0))):
            work.products[work.found[i]] = work.cosines[i]


@kernel
def end_query(chosen: ActiveSet, work: Workspace) -> None:
    """Put the workspace back as it was."""
    for slot in range(chosen.now[0]["enrolled"]):
        work.slot_after[chosen.atoms[slot]] = 0


@kernel
def survey(atoms: Atoms, rows: Sparse, query: Query, work: Workspace, chosen: ActiveSet) -> int:
    """List in ``work.found`` the atoms that can be correlated with the residual or direction.

    Their correlations go to ``work.cosines`` and their rates to ``work.rates``. Returns the
    length of the list. ``rows`` holds the query.
    """
    if query.shared:
        if len(atoms.counts) > 0:
            _combine_shared(atoms.counts, work, chosen)
        else:
            _combine_shared(atoms.gram, work, chosen)
        return len(atoms.scale)
    residual, motion = work.vectors[0], work.vectors[1]
    active = chosen.now[0]["active"]
    add_row(residual, query.scale, rows, query.row, query)
    for a in range(active):
        j = atom_at(chosen, a)
        add_row(residual, -chosen.state[COEF, a] * work.scale[j], atoms.rows, j, query)
        add_row(motion, chosen.state[DIRECTION, a] * work.scale[j], atoms.rows, j, query)
    if len(atoms.table) > 0:
        _multiply_table(atoms.table, work)
        return len(atoms.scale)
    count = _spread(atoms.columns, rows, query.row, work, as_int(0))
    for a in range(active):
        count = _spread(atoms.columns, atoms.rows, atom_at(chosen, a), work, count)
    for i in range(count):
        atom = work.found[i]
        work.cosines[i] = work.sums[0, atom] * work.scale[atom]
        work.rates[i] = work.sums[1, atom] * work.scale[atom]
        work.sums[0, atom], work.sums[1, atom], work.seen[atom] = 0.0, 0.0, False
    return count


@kernel
def _combine_shared(products: NDArray[Any], work: Workspace, chosen: ActiveSet) -> None:
    """Combine the active atoms' rows, four at a time, and correct the sums once."""
    fits, rates, count = work.cosines, work.rates, len(products)
    fill(fits, 0.0)
    fill(rates, 0.0)
    fit_first = fit_second = rate_first = rate_second = 0.0
    active = chosen.now[0]["active"]
    for a in range(0, active, 4):
        j0, b0, d0 = _term(chosen, work.scale, a)
        j1, b1, d1 = _term(chosen, work.scale, a + 1)
        j2, b2, d2 = _term(chosen, work.scale, a + 2)
        j3, b3, d3 = _term(chosen, work.scale, a + 3)
        for j in range(0, count, LANES):
            g0, g1 = load(products[j0], j), load(products[j1], j)
            g2, g3 = load(products[j2], j), load(products[j3], j)
            fit = load(fits, j) + splat(b0) * g0 + splat(b1) * g1
            store(fits, j, fit + splat(b2) * g2 + splat(b3) * g3)
            rate = load(rates, j) + splat(d0) * g0 + splat(d1) * g1
            store(rates, j, rate + splat(d2) * g2 + splat(d3) * g3)
    first, second = work.removed[0], work.removed[1]
    for a in range(active):
        j, b, d = _term(chosen, work.scale, a)
        fit_first, fit_second = fit_first + b * first[j], fit_second + b * second[j]
        rate_first, rate_second = rate_first + d * first[j], rate_second + d * second[j]
    for j in range(count):
        work.found[j] = j
    for j in range(0, count, LANES):
        one, two, scale = load(first, j), load(second, j), load(work.scale, j)
        fit = load(fits, j) - splat(fit_first) * one - splat(fit_second) * two
        store(fits, j, load(work.products, j) - fit * scale)
        store(
            rates, j, (load(rates, j) - splat(rate_first) * one - splat(rate_second) * two) * scale
        )


@kernel
def _term(chosen: ActiveSet, scale: Vector, column: int) -> tuple[int, float, float]:
    """An active atom, and its coefficient and direction on its unscaled row; past them, zeros."""
    if column >= chosen.now[0]["active"]:
        return 0, 0.0, 0.0
    j = atom_at(chosen, column)
    return j, chosen.state[COEF, column] * scale[j], chosen.state[DIRECTION, column] * scale[j]


@kernel
def _multiply_table(table: Matrix, work: Workspace) -> None:
    residual, motion = work.vectors[0], work.vectors[1]
    for j in range(len(table)):
        correlation = rate = 0.0
        for c in range(table.shape[1]):
            correlation += table[j, c] * residual[c]
            rate += table[j, c] * motion[c]
        work.found[j] = j
        work.cosines[j], work.rates[j] = correlation * work.scale[j], rate * work.scale[j]
    fill(residual, 0.0)
    fill(motion, 0.0)


@kernel
def _spread(columns: Sparse, rows: Sparse, i: int, work: Workspace, count: int) -> int:
    """Move ``work.vectors``, at the coordinates of row i, through the columns into the sums."""
    for p in range(rows.starts[i], rows.starts[i + 1]):
        c = as_int(rows.indices[p])
        residual, motion = work.vectors[0, c], work.vectors[1, c]
        if residual == 0.0 and motion == 0.0:
            continue
        work.vectors[0, c] = work.vectors[1, c] = 0.0
        for q in range(columns.starts[c], columns.starts[c + 1]):
            j, value = columns.indices[np.uint64(q)], columns.values[np.uint64(q)]
            work.sums[0, j] += residual * value
            work.sums[1, j] += motion * value
            work.found[np.uint64(count)] = j
            count += not work.seen[j]
            work.seen[j] = True
    return count


@kernel
def weight_of(lengths: Vector, j: int) -> float:
    """The l1 penalty on a unit atom that stands for a longer or shorter one."""
    return 1.0 / lengths[j] if len(lengths) > 0 else 1.0


@allocating_kernel
def enrol(atoms: Atoms, query: Query, work: Workspace, chosen: ActiveSet, count: int) -> ActiveSet:
    """Enrol the first ``count`` atoms of the survey's list."""
    chosen = with_room(chosen, chosen.now[0]["enrolled"] + count)
    _enrol(atoms, query, work, chosen, count)
    return chosen


@kernel
def _enrol(atoms: Atoms, query: Query, work: Workspace, chosen: ActiveSet, count: int) -> None:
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
            _table_row(atoms.table, chosen, slot)
        else:
            _sparse_row(atoms, query, work, as_int(chosen.atoms[slot]), row[: slot + 1])
    factor_new_columns(chosen, begin + count)


@kernel
def _table_row(table: Matrix, chosen: ActiveSet, slot: int) -> None:
    own, scale = table[chosen.atoms[slot]], chosen.state[SCALE]
    for other in range(slot + 1):
        row, product = table[chosen.atoms[other]], 0.0
        for c in range(len(own)):
            product += own[c] * row[c]
        chosen.gram[slot, other] = product * scale[slot] * scale[other]


@kernel
def _sparse_row(atoms: Atoms, query: Query, work: Workspace, j: int, out: Vector) -> None:
    """Atom j's products with the first slots, along its two-hop paths."""
    rows, columns = atoms.rows, atoms.columns
    fill(out, 0.0)
    for p in range(rows.starts[j], rows.starts[j + 1]):
        c, value = as_int(rows.indices[p]), rows.values[p] * work.scale[j]
        if c != query.held_out[0] and c != query.held_out[1]:
            for q in range(columns.starts[c], columns.starts[c + 1]):
                other = columns.indices[np.uint64(q)]
                slot = as_int(work.slot_after[other]) - 1
                if 0 <= slot < len(out):
                    out[slot] += value * (columns.values[np.uint64(q)] * work.scale[other])


@allocating_kernel
def current_code(chosen: ActiveSet, work: Workspace) -> tuple[Matrix, Vector, int]:
    """The padded Gram matrix, coefficients and size of the support, as ``report`` takes them."""
    active = chosen.now[0]["active"]
    coef = zeros(active)
    gram = np.empty((active, len(coef)), np.float64)
    return gram, coef, _copy_code(chosen, work, gram, coef)


@kernel
def _copy_code(chosen: ActiveSet, work: Workspace, gram: Matrix, coef: Vector) -> int:
    state, columns, size = chosen.state, work.scratch[0], 0
    for column in range(len(gram)):
        if state[SIGN, column] * state[COEF, column] > ZERO_COEF:
            columns[size], coef[size] = column, state[COEF, column]
            work.found[size], work.cosines[size] = (
                atom_at(chosen, column),
                state[CORRELATION, column],
            )
            size += 1
    for a in range(size):
        fill(gram[a, size:], 0.0)
        own_fit = 0.0
        for b in range(a, size):
            gram[a, b] = product_at(chosen, int(columns[a]), int(columns[b]))
            # An atom's cosine with the query is its correlation plus its product with the fit.
            work.cosines[b] += gram[a, b] * coef[a]
            own_fit += gram[a, b] * coef[b]
        work.cosines[a] += own_fit - gram[a, a] * coef[a]
    return size
