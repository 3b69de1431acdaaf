"""Scan every atom's correlation with an active set's residual, and its rate of change."""

from typing import Any, NamedTuple

from numpy.typing import NDArray

from fastsrc._constants import Indices, Matrix, Vector
from fastsrc._jit.decorators import kernel
from fastsrc._kernels.active_set.cholesky_update import COEF, DIRECTION, ActiveSet, atom_at, start
from fastsrc._kernels.dictionary.chains import Chains, clear_chains
from fastsrc._kernels.dictionary.cosines import query_cosines
from fastsrc._kernels.dictionary.residual import add_row, clear_residual, drop_held_out
from fastsrc._kernels.dictionary.types import COUNT_GRAM, NO_GRAM, Atoms, Queries, Query, Workspace
from fastsrc._kernels.support.buffers import (
    CACHED_ITEMS,
    Sparse,
    as_int,
    fill,
    inner,
    prefetch_line,
)
from fastsrc._kernels.support.simd import LANES, counting, larger, load, pack, repeat, splat, store


class _Terms(NamedTuple):
    """Two combinations of the same atoms."""

    atoms: Indices
    coef: Vector
    direction: Vector


@kernel
def begin_query(
    atoms: Atoms, queries: Queries, query: Query, work: Workspace, chosen: ActiveSet
) -> None:
    """Empty the set. Where a scan visits every atom, keep their cosines with the query."""
    start(chosen, 1.0 if query.scale > 0.0 else 0.0)
    if query.gram_kind != NO_GRAM:
        fill(work.products, 0.0)
        for i in range(query_cosines(atoms, queries, query, work, -2.0, as_int(0))):
            work.products[work.found[i]] = work.cosines[i]


@kernel
def end_query(chosen: ActiveSet, chains: Chains, work: Workspace) -> None:
    """Put the workspace back as it was."""
    for slot in range(chosen.now[0]["working"]):
        work.slot_after[chosen.atoms[slot]] = 0
    clear_chains(chains)


@kernel
def scan(atoms: Atoms, rows: Sparse, query: Query, work: Workspace, chosen: ActiveSet) -> int:
    """List in ``work.found`` the atoms that can be correlated with the residual or direction.

    Their correlations go to ``work.cosines`` and their rates to ``work.rates``. Returns the
    length of the list. ``rows`` holds the query.
    """
    if query.gram_kind != NO_GRAM:
        _scan_full_gram(atoms, work, chosen)
        return _list_reached(work, len(atoms.scale))
    # The residual and its motion, and the coordinates that they have.
    state, zero = chosen.state, as_int(0)
    size = add_row(rows, query.row, query.scale, 0.0, work, zero)
    for a in range(chosen.now[0]["active"]):
        j = atom_at(chosen, a)
        coef, direction = state[COEF, a] * work.scale[j], state[DIRECTION, a] * work.scale[j]
        size = add_row(atoms.rows, j, -coef, direction, work, size)
    drop_held_out(query, work)
    if atoms.is_table:
        _multiply_table(atoms.table, work)
        count = _list_reached(work, len(atoms.scale))
    else:
        count = _multiply_columns(atoms.columns, work, size)
    clear_residual(work, size)
    return count


@kernel
def _list_reached(work: Workspace, n_atoms: int) -> int:
    """Keep the atoms whose correlation or rate is more than rounding error."""
    zero, noise, count = splat(0.0), splat(1e-15), 0
    store(work.cosines, n_atoms, zero)
    store(work.rates, n_atoms, zero)
    for j in range(0, n_atoms, LANES):
        c, rate = load(work.cosines, j), load(work.rates, j)
        size = larger(c, zero - c) + larger(rate, zero - rate)
        pack(work.found, count, counting(j), size, noise)
        pack(work.rates, count, rate, size, noise)
        count = pack(work.cosines, count, c, size, noise)
    return count


@kernel
def _scan_full_gram(atoms: Atoms, work: Workspace, chosen: ActiveSet) -> None:
    """Combine the active atoms' rows, and correct the sums once for what is held out."""
    active, state = chosen.now[0]["active"], chosen.state
    fits, rates = work.cosines, work.rates
    terms = _Terms(work.found, coef=work.partition.above, direction=work.partition.below)
    first, second = work.removed[0], work.removed[1]
    fit_first = fit_second = rate_first = rate_second = 0.0
    for a in range(active, active + 3):  # completes the last four
        terms.atoms[a], terms.coef[a], terms.direction[a] = 0, 0.0, 0.0
    for a in range(active):
        j = atom_at(chosen, a)
        coef, direction = state[COEF, a] * work.scale[j], state[DIRECTION, a] * work.scale[j]
        terms.atoms[a], terms.coef[a], terms.direction[a] = j, coef, direction
        fit_first, fit_second = fit_first + coef * first[j], fit_second + coef * second[j]
        rate_first += direction * first[j]
        rate_second += direction * second[j]
    for j in range(0, len(atoms.scale), LANES):
        one, two = load(first, j), load(second, j)
        store(fits, j, splat(-fit_first) * one - splat(fit_second) * two)
        store(rates, j, splat(-rate_first) * one - splat(rate_second) * two)
    if atoms.gram_kind == COUNT_GRAM:
        _add_gram_rows(atoms.counts, terms, active, fits, rates)
    else:
        _add_gram_rows(atoms.gram, terms, active, fits, rates)
    for j in range(0, len(atoms.scale), LANES):
        store(fits, j, load(work.products, j) - load(fits, j) * load(work.scale, j))
        store(rates, j, load(rates, j) * load(work.scale, j))


@kernel
def _add_gram_rows(
    products: NDArray[Any], terms: _Terms, count: int, fits: Vector, rates: Vector
) -> None:
    """Add two combinations of some rows, four rows at a time."""
    rows, b, d = terms.atoms, terms.coef, terms.direction
    for a in range(0, count, 4):
        r0, r1 = products[rows[a]], products[rows[a + 1]]
        r2, r3 = products[rows[a + 2]], products[rows[a + 3]]
        b0, b1, b2, b3 = repeat(b, a), repeat(b, a + 1), repeat(b, a + 2), repeat(b, a + 3)
        d0, d1, d2, d3 = repeat(d, a), repeat(d, a + 1), repeat(d, a + 2), repeat(d, a + 3)
        for j in range(0, len(products), LANES):
            g0, g1, g2, g3 = load(r0, j), load(r1, j), load(r2, j), load(r3, j)
            store(fits, j, load(fits, j) + b0 * g0 + b1 * g1 + b2 * g2 + b3 * g3)
            store(rates, j, load(rates, j) + d0 * g0 + d1 * g1 + d2 * g2 + d3 * g3)


@kernel
def _multiply_table(table: Matrix, work: Workspace) -> None:
    for j in range(len(table)):
        work.cosines[j] = inner(table[j], work.residual) * work.scale[j]
        work.rates[j] = inner(table[j], work.motion) * work.scale[j]


@kernel
def _multiply_columns(columns: Sparse, work: Workspace, size: int) -> int:
    """Take both vectors through the columns of their ``size`` coordinates."""
    count = 0
    if len(work.sums) > CACHED_ITEMS:
        for i in range(size):
            prefetch_line(columns, as_int(work.coordinates[i]))
    for i in range(size):
        c = as_int(work.coordinates[i])
        residual, motion = work.residual[c], work.motion[c]
        if residual == 0.0 and motion == 0.0:
            continue
        for q in range(columns.starts[c], columns.starts[c + 1]):
            j, value = columns.indices[q], columns.values[q]
            work.sums[j] += residual * value
            work.rate_sums[j] += motion * value
            work.found[count] = j
            count += not work.seen[j]
            work.seen[j] = True
    for i in range(count):
        j = work.found[i]
        work.cosines[i], work.rates[i] = (
            work.sums[j] * work.scale[j],
            work.rate_sums[j] * work.scale[j],
        )
        work.sums[j], work.rate_sums[j], work.seen[j] = 0.0, 0.0, False
    return count
