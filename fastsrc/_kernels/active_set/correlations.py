"""The atoms' exact correlations with the query, and with its residuals during a round."""

from fastsrc._constants import ROUNDING, Matrix, Vector
from fastsrc._jit.decorators import kernel, step_kernel
from fastsrc._kernels.active_set.chains import clear_chains
from fastsrc._kernels.active_set.common_entries import add_common_entries, set_common_cosines
from fastsrc._kernels.active_set.cosine_rows import fill_panel
from fastsrc._kernels.active_set.factor import AFTER, PANEL, ActiveSet
from fastsrc._kernels.active_set.gram_scans import find_stretch
from fastsrc._kernels.active_set.reach import (
    N_COORDINATES,
    N_ENTRIES,
    add_products,
    clear_reach,
    coordinate_place,
    list_active,
    prefetch_columns,
)
from fastsrc._kernels.active_set.survey import (
    AWAY,
    CORRELATION,
    COSINE_WITH_QUERY,
    LENGTH,
    MERIT,
    STANDING,
    Problem,
    is_local,
    list_atoms,
    n_places,
    number_rows,
)
from fastsrc._kernels.dictionary.common_columns import has_common
from fastsrc._kernels.dictionary.cosines import correct_gram_row
from fastsrc._kernels.dictionary.hold_out import is_kept
from fastsrc._kernels.dictionary.types import COUNT_GRAM, Queries
from fastsrc._kernels.linalg.triangular import Four, less_along, store_four
from fastsrc._kernels.support.buffers import BLOCK, Sparse, as_int, fill, inner
from fastsrc._kernels.support.simd import (
    LANES,
    Lanes,
    any_above,
    counting,
    larger,
    load,
    magnitude,
    only_above,
    pack,
    pick,
    repeat,
    splat,
    store,
)


@step_kernel
def begin_query(problem: Problem, queries: Queries, chosen: ActiveSet) -> None:
    """Find the cosines with the query. No atom is a candidate yet."""
    atoms, query, work, survey = problem
    cosines, n_atoms, zero = survey.by_place[COSINE_WITH_QUERY], len(atoms.scale), as_int(0)
    if is_local(problem):
        scan_rows(problem, queries.rows, chosen, zero)
        for place in range(n_places(problem)):
            cosines[place] = survey.correlations[place, 0]
        return
    give_places(problem, zero)
    find_stretch(problem, chosen)
    if atoms.is_table:
        for j in range(n_atoms):
            cosines[j] = queries.cosines[query.position, j] * (j != query.own_atom)
    elif query.own_atom >= 0 and query.gram_kind == COUNT_GRAM:
        correct_gram_row(atoms.counts[query.own_atom], query, work, cosines)
    elif query.own_atom >= 0:
        correct_gram_row(atoms.gram[query.own_atom], query, work, cosines)
    else:
        for p in range(queries.rows.starts[query.row], queries.rows.starts[query.row + 1]):
            c, weight = queries.rows.indices[p], queries.rows.values[p] * query.scale
            if is_kept(c, query.held_out):
                for q in range(atoms.columns.starts[c], atoms.columns.starts[c + 1]):
                    cosines[atoms.columns.indices[q]] += weight * atoms.columns.values[q]
        for j in range(n_atoms):
            cosines[j] *= work.scale[j]


@step_kernel
def give_places(problem: Problem, begin: int) -> None:
    """Describe the places from ``begin`` on as outsiders that the residual had not reached."""
    atoms, by_place, count = problem.atoms, problem.survey.by_place, n_places(problem)
    for j in range(begin, count + 1, LANES):
        store(by_place[COSINE_WITH_QUERY], j, splat(0.0))
        store(by_place[LENGTH], j, splat(1.0))
        store(by_place[STANDING], j, splat(AWAY))
    for place in range(begin, count * atoms.has_lengths):
        j = problem.survey.reach.atoms[place] if is_local(problem) else as_int(place)
        by_place[LENGTH, place] = atoms.lengths[j]


@step_kernel
def end_query(problem: Problem, chosen: ActiveSet) -> None:
    """Leave the survey ready for the next query."""
    for column in range(chosen.now[0]["width"] * is_local(problem)):
        problem.survey.column_after[chosen.candidates[column]] = 0
    number_rows(problem, chosen.atoms[: chosen.now[0]["active"]], False)
    clear_chains(problem.survey.chains)
    clear_reach(problem.survey.reach)


@step_kernel
def scan_rows(problem: Problem, rows: Sparse, chosen: ActiveSet, size: int) -> None:
    """Set ``survey.correlations`` for a block of codes on so many atoms; ``rows`` has the query."""
    atoms, query, work, survey = problem
    reach, residuals, known = survey.reach, survey.residuals, n_places(problem)
    if size == 0 and not atoms.is_table:
        prefetch_columns(reach, atoms, rows, query.row, work.scale)
    for p in range(rows.starts[query.row], rows.starts[query.row + 1]):
        c = as_int(rows.indices[p])
        if is_kept(c, query.held_out):
            place = c if atoms.is_table else coordinate_place(reach, atoms, c, work.scale)
            for b in range(0, BLOCK, LANES):
                store(residuals[place], b, splat(rows.values[p] * query.scale))
    if atoms.is_table:
        for p in range(size):
            j = chosen.atoms[p]
            _subtract_outer(atoms.table[j], work.scale[j], chosen.knots[p], residuals)
        _multiply_table(atoms.table, work.scale, residuals, survey.correlations)
        _clear_rows(residuals, len(residuals))
        return
    n_entries = list_active(reach, atoms, work.scale, query.held_out, chosen.atoms, size)
    add_products(reach.rows, n_entries, chosen.knots, as_int(AFTER), residuals)
    n_entries = column_entries(problem)
    _clear_rows(survey.correlations, n_places(problem))
    add_products(reach.columns, n_entries, residuals, as_int(0), survey.correlations)
    _clear_rows(residuals, reach.sizes[N_COORDINATES])
    describe_reached(problem, rows, known)


@step_kernel
def column_entries(problem: Problem) -> int:
    """How many of ``reach.columns`` a scan reads. This may give further atoms places."""
    atoms, query, work, survey = problem
    if has_common(atoms):
        return add_common_entries(survey.reach, atoms, query.held_out, work)
    return as_int(survey.reach.sizes[N_ENTRIES])


@step_kernel
def describe_reached(problem: Problem, rows: Sparse, begin: int) -> None:
    """`give_places` for the atoms that a scan has reached; ``rows`` has the query."""
    atoms, query, work, survey = problem
    give_places(problem, begin)
    if has_common(atoms):
        cosines = survey.by_place[COSINE_WITH_QUERY]
        set_common_cosines(survey.reach, atoms, rows, query, work, begin, cosines)


@step_kernel
def scan_table(problem: Problem, rows: Sparse, chosen: ActiveSet) -> float:
    """Set row CORRELATION to its value after the round's last step; return the error bound."""
    atoms, query, work, survey = problem
    now, table, residual = chosen.now[0], atoms.table, work.residual
    values, bulk = rows.values[rows.starts[query.row] :], 1.0
    for c in range(table.shape[1]):
        residual[c] = values[c] * query.scale
    for p in range(now["first"] + now["steps"] - 1):
        atom, coef = table[chosen.atoms[p]], chosen.knots[p, AFTER + now["steps"] - 1]
        bulk += abs(coef)
        for c in range(len(atom)):
            residual[c] -= coef * atom[c]
    for j in range(len(table)):
        survey.by_place[CORRELATION, j] = inner(table[j], residual) * work.scale[j]
    fill(residual, 0.0)
    return ROUNDING * bulk


@kernel
def _clear_rows(blocks: Matrix, count: int) -> None:
    for i in range(count):
        for b in range(0, BLOCK, LANES):
            store(blocks[i], b, splat(0.0))


@kernel
def _subtract_outer(row: Vector, scale: float, knots: Vector, residuals: Matrix) -> None:
    for b in range(0, BLOCK, LANES):
        factor = load(knots, AFTER + b) * splat(scale)
        for c in range(len(row)):
            store(residuals[c], b, load(residuals[c], b) - repeat(row, c) * factor)


@kernel
def _multiply_table(table: Matrix, scale: Vector, residuals: Matrix, out: Matrix) -> None:
    """Each row's block of correlations."""
    last, zero = len(table) - 1, splat(0.0)
    for i in range(0, len(table), 4):
        rows = table[i], table[min(i + 1, last)], table[min(i + 2, last)], table[min(i + 3, last)]
        left = right = zero, zero, zero, zero  # a block's two ends, which may be one register
        for c in range(len(residuals)):
            left = _plus_down(left, rows, c, load(residuals[c], 0))
            if LANES < BLOCK:
                right = _plus_down(right, rows, c, load(residuals[c], BLOCK - LANES))
        for k in range(4):
            store(out[i + k], BLOCK - LANES, right[k] * repeat(scale, i + k))
            store(out[i + k], 0, left[k] * repeat(scale, i + k))


@step_kernel
def _plus_down(sums: Four, rows: tuple[Vector, ...], c: int, x: Lanes) -> Four:
    a, b = sums[0] + repeat(rows[0], c) * x, sums[1] + repeat(rows[1], c) * x
    return a, b, sums[2] + repeat(rows[2], c) * x, sums[3] + repeat(rows[3], c) * x


@step_kernel
def mark_above(problem: Problem, limits: Vector) -> None:
    """After `scan_rows`, make row MERIT positive for the atoms that exceed a code's limit."""
    survey = problem.survey
    merit = survey.by_place[MERIT]
    for place in range(n_places(problem)):
        excess = splat(0.0)
        for b in range(0, BLOCK, LANES):
            size = magnitude(load(survey.correlations[place], b))
            excess = larger(size - load(limits, b), excess)
        merit[place] = any_above(excess, splat(0.0))


@step_kernel
def list_suspects(problem: Problem) -> int:
    """List in ``work.found`` the outsiders that row MERIT marks, and those that were at a bound."""
    by_place, suspects, count = problem.survey.by_place, problem.survey.suspects, 0
    store(by_place[STANDING], n_places(problem), splat(0.0))
    for j in range(0, n_places(problem), LANES):
        standing = load(by_place[STANDING], j)
        standing += only_above(splat(1.0), load(by_place[MERIT], j), splat(0.0))
        if any_above(standing, splat(AWAY + 0.5)):
            count = pack(suspects, count, counting(j), standing, splat(AWAY + 0.5))
    list_atoms(problem, suspects, count)
    return count


@step_kernel
def correlate_suspects(
    problem: Problem, chosen: ActiveSet, i: int, count: int, is_scanned: bool
) -> None:
    """Set ``survey.exact`` for a register of the ``count`` suspects, from ``work.found[i]`` on."""
    survey, found, now = problem.survey, problem.work.found, chosen.now[0]
    if is_scanned:  # by `scan_rows`
        for lane in range(min(LANES, count - i)):
            row = survey.correlations[survey.suspects[i + lane]]
            for step in range(now["steps"]):
                survey.exact[step, lane] = row[step]
        return
    size = now["first"] + now["steps"] - 1
    fill_panel(problem, chosen, size, i, count)
    cosines, knots = pick(survey.by_place[COSINE_WITH_QUERY], found, i), chosen.knots
    for step in range(0, now["steps"], BLOCK):
        upper = lower = cosines, cosines, cosines, cosines
        for p in range(size):
            x = load(knots[p], PANEL)
            upper = less_along(upper, knots[p], AFTER + step, x)
            lower = less_along(lower, knots[p], AFTER + step + 4, x)
        store_four(survey.exact, step, 0, upper)
        store_four(survey.exact, step + 4, 0, lower)
