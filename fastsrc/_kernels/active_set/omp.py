"""Code a chunk of queries by orthogonal matching pursuit."""

import numpy as np

from fastsrc import _constants
from fastsrc._constants import EXHAUSTED, Vector
from fastsrc._jit.borrowing import borrowed
from fastsrc._jit.decorators import entry_point, step_kernel
from fastsrc._kernels.active_set.candidates import (
    MOST_ADDED,
    add_candidates,
    choose,
    dismiss,
    least_merits,
    mark_entered,
    take_all,
)
from fastsrc._kernels.active_set.codes import report_code
from fastsrc._kernels.active_set.correlations import (
    begin_query,
    correlate_suspects,
    end_query,
    list_suspects,
    mark_above,
    scan_rows,
)
from fastsrc._kernels.active_set.cosine_rows import fill_next_row
from fastsrc._kernels.active_set.factor import (
    AFTER,
    INVERSE,
    ActiveSet,
    Y,
    begin_round,
    has_room,
    room_of,
    solve_steps,
    start,
    undo,
    with_room,
)
from fastsrc._kernels.active_set.gram_scans import scan_each_step
from fastsrc._kernels.active_set.pursuit import (
    LARGEST,
    LIMITS,
    WINNER,
    WINNING,
    begin_pursuit,
    code_of,
    next_winner,
    refit,
    stop_at,
)
from fastsrc._kernels.active_set.single_steps import take_step
from fastsrc._kernels.active_set.survey import (
    COSINE_WITH_QUERY,
    MERIT,
    Problem,
    Survey,
    is_local,
    n_places,
)
from fastsrc._kernels.dictionary.hold_out import hold_out, put_back
from fastsrc._kernels.dictionary.types import NO_GRAM, Atoms, Limits, Output, Queries, Workspace
from fastsrc._kernels.linalg.cholesky import least_pivot
from fastsrc._kernels.support.buffers import BLOCK, Sparse, as_int
from fastsrc._kernels.support.simd import LANES, load, magnitude, splat, store

# These set only the speed: about how many atoms are candidates, and the share of their least
# correlation at which one is dismissed.
_WATCHED, _FAR = 24, 0.85


@entry_point
def pursue(
    atoms: Atoms,
    queries: Queries,
    work: Workspace,
    owned: ActiveSet,
    out: Output,
    limits: Limits,
    survey: Survey,
    watches_all: bool,
    by_angle: bool,
) -> tuple[int, int]:
    """Grow each query's code to the last of the ``limits``, and report at each.

    Returns the room that the active set came to need, for the next chunk.
    """
    atoms, queries, work, chosen, out, survey = borrowed((atoms, queries, work, owned, out, survey))
    now = chosen.now[0]
    for position in range(len(queries.row)):
        query, norm = hold_out(atoms, queries, position, work), queries.norms[position]
        problem = Problem(atoms, query, work, survey)
        s, eps = limits.s[-1], limits.eps[-1] / norm
        start(chosen)
        begin_pursuit(chosen, query.scale > 0.0)
        if is_local(problem):
            while stop_at(chosen, now["active"], s, eps) == EXHAUSTED and not out.cancelled[0]:
                if not has_room(chosen, as_int(0)):
                    owned = with_room(owned, as_int(0))
                    chosen = borrowed(owned)
                if not take_step(problem, queries.rows, chosen):
                    break
        else:
            has_all, is_over, valid, count = watches_all and query.gram_kind != NO_GRAM, False, 0, 0
            _first_candidates(problem, queries, chosen, has_all)
            while not is_over and stop_at(chosen, now["active"], s, eps) == EXHAUSTED:
                count = 0 if has_all else _next_candidates(problem, chosen, s, valid, count)
                if not has_room(chosen, now["width"] + count):
                    owned = with_room(owned, now["width"] + count)
                    chosen = borrowed(owned)
                add_candidates(problem, chosen, count)
                is_over = _take_round(problem, chosen, s, eps, has_all)
                if not has_all:
                    valid, count = _verify(problem, queries.rows, chosen)
                    is_over &= valid == now["steps"]
                    undo(chosen, min(now["first"] + valid, now["active"]))
                    mark_entered(problem, chosen)
                is_over |= out.cancelled[0] != 0

        size = 0
        for setting in range(len(limits.s)):
            entry = position * len(limits.s) + setting
            s, eps = limits.s[setting], limits.eps[setting] / norm
            while size < now["active"] and stop_at(chosen, size, s, eps) == EXHAUSTED:
                size += 1
            out.stop[entry] = stop_at(chosen, size, s, eps)
            out.least_pivot[entry] = least_pivot(chosen.by_row[INVERSE], size)
            code_of(chosen, size)
            report_code(problem, queries, chosen, size, by_angle, out, entry)
        end_query(problem, chosen)
        put_back(atoms, query, work)
    return room_of(chosen)


@step_kernel
def _first_candidates(problem: Problem, queries: Queries, chosen: ActiveSet, has_all: bool) -> None:
    by_place = problem.survey.by_place
    begin_query(problem, queries, chosen)
    if has_all:
        take_all(problem, chosen)
    for j in range(0, n_places(problem) * (not has_all), LANES):
        store(by_place[MERIT], j, magnitude(load(by_place[COSINE_WITH_QUERY], j)))


@step_kernel
def _take_round(problem: Problem, chosen: ActiveSet, s: int, eps: float, has_all: bool) -> bool:
    """Take steps among the candidates. Returns whether none of them is correlated any more."""
    now = chosen.now[0]
    begin_round(chosen)
    while now["steps"] < BLOCK and stop_at(chosen, now["active"], s, eps) == EXHAUSTED:
        column = next_winner(chosen)
        if column < 0:
            return True
        fill_next_row(problem, chosen, column, has_all)
        refit(chosen, column)
    return False


@step_kernel
def _verify(problem: Problem, rows: Sparse, chosen: ActiveSet) -> tuple[int, int]:
    """How many of the round's steps no outsider would have won, and how many were suspected.

    Row MERIT gets the correlations before the first step that is wrong, or before the last.
    """
    now, by_step, survey = chosen.now[0], chosen.by_step, problem.survey
    steps, has_gram = now["steps"], problem.query.gram_kind != NO_GRAM
    for p in range(now["active"] * (steps <= BLOCK - LANES)):  # a scan reads a whole block
        store(chosen.knots[p], AFTER + BLOCK - LANES, splat(0.0))
    solve_steps(chosen, as_int(Y), as_int(0), as_int(AFTER))
    for step in range(BLOCK):
        limit = abs(by_step[LARGEST, step] - _constants.CORRELATION) * (by_step[WINNER, step] < 0)
        limit = max(limit, by_step[LARGEST, step] - 1.001 * _constants.CORRELATION)
        by_step[LIMITS, step] = limit if step < steps else np.inf
    if has_gram:
        scan_each_step(problem, chosen, by_step[LIMITS])
    else:
        scan_rows(problem, rows, chosen, now["first"] + steps - 1)
        mark_above(problem, by_step[LIMITS])
    count, valid = list_suspects(problem), steps
    for i in range(0, count, LANES):
        correlate_suspects(problem, chosen, i, count, not has_gram)
        for lane in range(min(LANES, count - i)):
            atom, step = problem.work.found[i + lane], 0
            while step < steps and not _wins(by_step[:, step], atom, abs(survey.exact[step, lane])):
                step += 1
            survey.wrong_from[i + lane], valid = step, min(valid, step)
            for step in range(steps * has_gram):  # late in a long code, float32 has lost these
                survey.fits[step, atom] = abs(survey.exact[step, lane])
    step, merit = min(valid, steps - 1), survey.by_place[MERIT]
    for j in range(0, n_places(problem) * has_gram, LANES):
        store(merit, j, load(survey.fits[step], j))
    for place in range(n_places(problem) * (not has_gram)):
        merit[place] = abs(survey.correlations[place, step])
    return valid, count


@step_kernel
def _wins(step: Vector, atom: int, correlation: float) -> bool:
    """Whether an atom with this correlation would have changed a step."""
    is_tied = correlation > step[LARGEST] - _constants.CORRELATION and atom < step[WINNER]
    return is_tied or correlation - _constants.CORRELATION > step[WINNING]


@step_kernel
def _next_candidates(problem: Problem, chosen: ActiveSet, s: int, valid: int, count: int) -> int:
    """Dismiss some candidates, unless no step was kept, and list others in ``work.found``."""
    now, survey, needed = chosen.now[0], problem.survey, 0
    near, loose = least_merits(problem, min(_WATCHED, 2 * (s - now["active"]) + 2))
    near, loose = max(near, 1e-12), max(loose, 1e-12)
    dismiss(problem, chosen, _FAR * near if valid > 0 else -np.inf)
    for i in range(count * (valid < now["steps"])):
        if survey.wrong_from[i] < now["steps"]:  # no correlation is above 1, so these go first
            survey.by_place[MERIT, survey.suspects[i]] = 2.0 + now["steps"] - survey.wrong_from[i]
            needed += 1
    most = max(MOST_ADDED, now["width"] * (valid == 0))
    return choose(problem, near, loose, needed + (now["width"] == 0), most)
