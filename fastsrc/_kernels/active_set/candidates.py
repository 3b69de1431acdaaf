"""Choose the candidates between two rounds, and give each its column. This sets only the speed."""

import numpy as np

from fastsrc._constants import Vector
from fastsrc._jit.decorators import kernel, step_kernel
from fastsrc._kernels.active_set.cosine_rows import fill_panel
from fastsrc._kernels.active_set.factor import (
    BOUND,
    FIRST_REMOVED,
    INTERCEPT,
    INVERSE,
    KEY,
    PANEL,
    PRODUCT,
    RATE,
    SCALE,
    SECOND_REMOVED,
    WEIGHT,
    ActiveSet,
    Y,
    Z,
    watch_all,
)
from fastsrc._kernels.active_set.survey import (
    ACTIVE,
    AWAY,
    BEST,
    BUCKETS,
    CANDIDATE,
    COSINE_WITH_QUERY,
    LENGTH,
    MERIT,
    STANDING,
    Problem,
    is_local,
    list_atoms,
    n_places,
    number_rows,
    place_of,
)
from fastsrc._kernels.linalg.top_k import keep_top
from fastsrc._kernels.linalg.triangular import solve_forward
from fastsrc._kernels.support.buffers import (
    CACHED_ITEMS,
    as_int,
    prefetch_line,
    prefetch_through,
)
from fastsrc._kernels.support.simd import (
    LANES,
    counting,
    equal,
    gather,
    if_above,
    larger,
    least,
    load,
    only_above,
    pack,
    pick,
    repeat,
    scatter,
    smaller,
    splat,
    store,
)

MOST_ADDED = 48  # between two rounds, unless the first got nowhere


@step_kernel
def take_all(problem: Problem, chosen: ActiveSet) -> None:
    """Make every atom a candidate, before any is active."""
    by_place, by_column, work = problem.survey.by_place, chosen.by_column, problem.work
    watch_all(chosen, by_place[COSINE_WITH_QUERY], by_place[LENGTH], work.scale, n_places(problem))
    for j in range(0, n_places(problem), LANES):
        store(by_column[FIRST_REMOVED], j, load(work.removed[0], j))
        store(by_column[SECOND_REMOVED], j, load(work.removed[1], j))


@step_kernel
def least_merits(problem: Problem, watched: int) -> tuple[float, float]:
    """A merit that at least so many atoms have and few more, or -inf; and one for a block more."""
    by_place, count = problem.survey.by_place, n_places(problem)
    merit, best = by_place[MERIT], by_place[BEST]
    for j in range(0, BUCKETS, LANES):
        store(merit, count + j, splat(-np.inf))
    for i in range(0, BUCKETS, LANES):
        largest = splat(-np.inf)
        for j in range(i, count, BUCKETS):
            largest = larger(load(merit, j), largest)
        store(best, i, largest)
    return _ranked(best, watched)


@kernel
def _ranked(best: Vector, rank: int) -> tuple[float, float]:
    """That largest of the BUCKETS values, and the one a block later. Counting has no branches."""
    one, near, loose = splat(1.0), splat(np.inf), splat(np.inf)
    for i in range(0, BUCKETS, LANES):
        values, even, odd = load(best, i), splat(0.0), splat(0.0)
        for j in range(0, BUCKETS, 2):
            even += only_above(one, repeat(best, j), values)
            odd += only_above(one, repeat(best, j + 1), values)
        near = smaller(if_above(values, splat(rank), even + odd), near)
        loose = smaller(if_above(values, splat(rank + 4), even + odd), loose)
    return least(near), least(loose)


@step_kernel
def dismiss(problem: Problem, chosen: ActiveSet, far: float) -> None:
    """Free the columns of the atoms that have entered, and of those with less merit than this."""
    now, by_place, by_column = chosen.now[0], problem.survey.by_place, chosen.by_column
    weights, freed, count = by_column[WEIGHT], by_column[KEY], 0
    places, zero, infinite = chosen.places, splat(0.0), splat(np.inf)
    for j in range(0, now["width"], LANES):
        weight, merit = load(weights, j), pick(by_place[MERIT], places, j)
        is_candidate = equal(pick(by_place[STANDING], places, j), splat(CANDIDATE))
        is_kept = is_candidate - only_above(is_candidate, splat(far), merit)
        count = pack(freed, count, counting(j), only_above(splat(1.0), infinite, weight), is_kept)
        store(weights, j, if_above(weight, is_kept, zero))
        store(by_column[BOUND], j, if_above(load(by_column[BOUND], j), is_kept, zero))
    for i in range(count):
        place, j = places[int(freed[i])], chosen.candidates[int(freed[i])]
        by_place[STANDING, place] += (AWAY - CANDIDATE) * (by_place[STANDING, place] == CANDIDATE)
        if is_local(problem):
            problem.survey.column_after[j] = 0
    while now["width"] > 0 and least(load(weights, now["width"] - LANES)) == np.inf:
        now["width"] -= LANES


@step_kernel
def mark_entered(problem: Problem, chosen: ActiveSet) -> None:
    """Record who has entered during the round."""
    by_place = problem.survey.by_place
    for p in range(chosen.now[0]["first"], chosen.now[0]["active"]):
        place = place_of(problem, chosen.atoms[p])
        by_place[STANDING, place], by_place[MERIT, place] = ACTIVE, -np.inf


@step_kernel
def choose(problem: Problem, near: float, loose: float, needed: int, most: int) -> int:
    """List in ``work.found`` the outsiders to add: whole registers of those with this merit.

    Up to ``most`` are listed, and within that at least the ``needed`` best.
    """
    by_place, work, count = problem.survey.by_place, problem.work, 0
    limit = splat(np.nextafter(loose, -np.inf))
    store(by_place[STANDING], n_places(problem), splat(ACTIVE))
    for j in range(0, n_places(problem), LANES):
        merit = load(by_place[MERIT], j)
        standing = only_above(load(by_place[STANDING], j), merit, limit)
        count = pack(work.found, count, counting(j), standing, splat(CANDIDATE))
    n_near = 0
    for i in range(count):
        work.cosines[i] = by_place[MERIT, work.found[i]]
        n_near += work.cosines[i] >= near
    list_atoms(problem, work.found, count)
    wanted = min(max((needed + LANES - 1) & -LANES, (n_near + LANES - 3) & -LANES), most)
    return keep_top(work.found, work.cosines, count, wanted, work.partition) if wanted else 0


@step_kernel
def add_candidates(problem: Problem, chosen: ActiveSet, count: int) -> None:
    """Give columns to the first so many atoms of ``work.found``, for which the set has room."""
    atoms, _, work, survey = problem
    active, by_row, knots, column = chosen.now[0]["active"], chosen.by_row, chosen.knots, 0
    by_column, spare = chosen.by_column, len(chosen.candidates) - 1  # past any width
    if is_local(problem) and len(survey.chains.newest) > CACHED_ITEMS:
        for i in range(count):
            prefetch_line(atoms.rows, as_int(work.found[i]))
        for i in range(count):
            prefetch_through(atoms.rows, as_int(work.found[i]), survey.chains.newest)
    number_rows(problem, chosen.atoms[: active * (count > 0)], True)
    for i in range(0, count, LANES):
        fill_panel(problem, chosen, active, i, count)
        for lane in range(LANES):
            if i + lane < count:
                column = _free_column(chosen, column)
                _describe(problem, chosen, column, as_int(work.found[i + lane]))
            survey.exact[0, lane] = column if i + lane < count else spare
        solve_forward(chosen.U, by_row[INVERSE], active, knots, as_int(PANEL), chosen.linked)
        columns, fit, rate = load(survey.exact[0], 0), splat(0.0), splat(0.0)
        for p in range(active):
            entries = load(knots[p], PANEL)
            fit, rate = fit + entries * repeat(by_row[Y], p), rate + entries * repeat(by_row[Z], p)
            scatter(chosen.columns[p], columns, entries)
        scatter(by_column[INTERCEPT], columns, gather(by_column[PRODUCT], columns) - fit)
        scatter(by_column[RATE], columns, rate)
    number_rows(problem, chosen.atoms[: active * (count > 0)], False)


@step_kernel
def _free_column(chosen: ActiveSet, begin: int) -> int:
    """The first from ``begin`` on, in a new register of zeros if need be."""
    now, by_column = chosen.now[0], chosen.by_column
    for column in range(begin, now["width"]):
        if by_column[WEIGHT, column] == np.inf:
            return column
    column, now["width"] = now["width"], now["width"] + LANES
    for p in range(now["active"]):
        store(chosen.columns[p], column, splat(0.0))
    for field in range(len(by_column)):
        store(by_column[field], column, splat(np.inf if field in (WEIGHT, BOUND) else 0.0))
    for j in range(column, column + LANES):
        chosen.candidates[j] = chosen.places[j] = 0
    return column


@step_kernel
def _describe(problem: Problem, chosen: ActiveSet, column: int, j: int) -> None:
    by_column, by_place, work = chosen.by_column, problem.survey.by_place, problem.work
    place = place_of(problem, j)
    chosen.candidates[column], chosen.places[column] = j, place
    by_place[STANDING, place] = CANDIDATE
    by_column[PRODUCT, column] = by_place[COSINE_WITH_QUERY, place]
    by_column[WEIGHT, column] = by_column[BOUND, column] = min(1.0 / by_place[LENGTH, place], 1e300)
    by_column[SCALE, column] = work.scale[j]
    problem.survey.column_after[j] = (column + 1) * is_local(problem)
    by_column[FIRST_REMOVED, column] = work.removed[0, j]
    by_column[SECOND_REMOVED, column] = work.removed[1, j]
