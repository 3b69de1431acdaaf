"""Matching pursuit on sparse rows without a Gram matrix, with a scan before each step.

There the next winner is often an atom that the last one has just brought into reach, so a round
would seldom keep its steps.
"""

import math

from fastsrc import _constants
from fastsrc._constants import ZERO_PIVOT, Vector
from fastsrc._jit.decorators import kernel, step_kernel
from fastsrc._kernels.active_set.chains import add_cosines, chain
from fastsrc._kernels.active_set.correlations import column_entries, describe_reached
from fastsrc._kernels.active_set.factor import (
    COEF,
    FIT,
    INVERSE,
    PRODUCT,
    SQUARED_RESIDUAL,
    ActiveSet,
    Y,
)
from fastsrc._kernels.active_set.pursuit import code_of
from fastsrc._kernels.active_set.reach import (
    N_ATOMS,
    N_COORDINATES,
    Entries,
    coordinate_place,
    list_active,
    prefetch_columns,
)
from fastsrc._kernels.active_set.survey import (
    ACTIVE,
    CORRELATION,
    COSINE_WITH_QUERY,
    MERIT,
    STANDING,
    Problem,
)
from fastsrc._kernels.dictionary.hold_out import is_kept
from fastsrc._kernels.linalg.cholesky import forward_substitute
from fastsrc._kernels.support.buffers import Sparse, as_int, inner
from fastsrc._kernels.support.simd import (
    LANES,
    any_above,
    counting,
    greatest,
    larger,
    load,
    magnitude,
    only_above,
    pack,
    splat,
    store,
)


@step_kernel
def take_step(problem: Problem, rows: Sparse, chosen: ActiveSet) -> bool:
    """Let the best atom enter, if any is correlated with the residual. ``rows`` has the query."""
    atoms, query, work, survey = problem
    by_place, by_row, k = survey.by_place, chosen.by_row, chosen.now[0]["active"]
    _scan(problem, rows, chosen)
    place, j, pivot, column = -1, -1, 0.0, by_row[FIT]
    while not pivot > ZERO_PIVOT:
        place = _best_place(problem)
        if place < 0:
            return False
        by_place[STANDING, place], chosen.atoms[k] = ACTIVE, survey.reach.atoms[place]
        j = as_int(chosen.atoms[k])
        _clear(column, k + 1)
        add_cosines(survey.chains, atoms.rows, j, work.scale[j], survey.row_after, column)
        forward_substitute(chosen.U, by_row[INVERSE], k, column)
        pivot = 1.0 - inner(column[:k], column)
    column[k] = math.sqrt(pivot)
    for p in range(k + 1):
        chosen.U[p, k] = column[p]
    by_row[INVERSE, k], by_row[PRODUCT, k] = 1.0 / column[k], by_place[COSINE_WITH_QUERY, place]
    y = by_row[Y, k] = by_place[CORRELATION, place] / column[k]
    by_row[SQUARED_RESIDUAL, k + 1] = by_row[SQUARED_RESIDUAL, k] - y * y
    chosen.now[0]["active"] = survey.row_after[j] = k + 1
    chain(survey.chains, atoms.rows, j, work.scale[j], query.held_out)
    return True


@step_kernel
def _scan(problem: Problem, rows: Sparse, chosen: ActiveSet) -> None:
    """Set row CORRELATION; before the first step, row COSINE_WITH_QUERY too."""
    atoms, query, work, survey = problem
    reach, k, known = survey.reach, chosen.now[0]["active"], survey.reach.sizes[N_ATOMS]
    if k == 0:
        prefetch_columns(reach, atoms, rows, query.row, work.scale)
    for p in range(rows.starts[query.row], rows.starts[query.row + 1]):
        c = as_int(rows.indices[p])
        if is_kept(c, query.held_out):
            place = coordinate_place(reach, atoms, c, work.scale)
            work.residual[place] = rows.values[p] * query.scale
    code_of(chosen, k)
    n_entries = list_active(reach, atoms, work.scale, query.held_out, chosen.atoms, k)
    _add_product(reach.rows, n_entries, chosen.by_row[COEF], work.residual)
    correlations, n_entries = survey.by_place[CORRELATION], column_entries(problem)
    _clear(correlations, reach.sizes[N_ATOMS] + 1)
    _add_product(reach.columns, n_entries, work.residual, correlations)
    _clear(work.residual, reach.sizes[N_COORDINATES])
    describe_reached(problem, rows, known)
    for j in range(0, reach.sizes[N_ATOMS] * (k == 0), LANES):
        store(survey.by_place[COSINE_WITH_QUERY], j, load(correlations, j))


@kernel
def _add_product(entries: Entries, count: int, source: Vector, target: Vector) -> None:
    for entry in range(count):
        target[entries.targets[entry]] += entries.values[entry] * source[entries.sources[entry]]


@step_kernel
def _clear(vector: Vector, count: int) -> None:
    for j in range(0, count, LANES):
        store(vector, j, splat(0.0))


@step_kernel
def _best_place(problem: Problem) -> int:
    """That of the lowest atom among the outsiders tied for the largest correlation, or -1."""
    by_place, reach, tied = problem.survey.by_place, problem.survey.reach, problem.survey.suspects
    largest = splat(0.0)
    for j in range(0, reach.sizes[N_ATOMS], LANES):
        size = magnitude(load(by_place[CORRELATION], j))
        size = only_above(size, load(by_place[STANDING], j), splat(ACTIVE))
        store(by_place[MERIT], j, size)
        largest = larger(size, largest)
    top, count = greatest(largest), 0
    if not _constants.CORRELATION < top < 1e6:
        return -1
    for j in range(0, reach.sizes[N_ATOMS], LANES):
        limit = splat(top - _constants.CORRELATION)
        if any_above(load(by_place[MERIT], j), limit):
            count = pack(tied, count, counting(j), load(by_place[MERIT], j), limit)
    place = tied[0]
    for i in range(1, count):
        place = tied[i] if reach.atoms[tied[i]] < reach.atoms[place] else place
    return as_int(place)
