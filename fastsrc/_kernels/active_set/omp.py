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
from fastsrc._kernels.support.simd import LANES, load, magnitude, store

# These set only the speed: about how many atoms are candidates, the share of their least
# correlation at which one is dismissed, and the most that are added between two rounds.
_SHARED = 21, 0.9, MOST_ADDED
_LOCAL = 14, 0.7, BLOCK  # a candidate costs more on sparse rows without a Gram matrix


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
    now, by_place = chosen.now[0], survey.by_place
    for position in range(len(queries.row)):
        query, norm = hold_out(atoms, queries, position, work), queries.norms[position]
        problem = Problem(atoms, query, work, survey)
        has_all = watches_all and query.gram_kind != NO_GRAM
        s, eps, count = limits.s[-1], limits.eps[-1] / norm, 0
        start(chosen)
        begin_query(problem, queries, chosen)
        begin_pursuit(chosen, query.scale > 0.0)
        if has_all:
            take_all(problem, chosen)
        else:
            for j in range(0, n_places(problem), LANES):
                store(by_place[MERIT], j, magnitude(load(by_place[COSINE_WITH_QUERY], j)))
        is_exhausted, valid = False, 0
        while not is_exhausted and stop_at(chosen, now["active"], s, eps) == EXHAUSTED:
            if out.cancelled[0]:
                break
            count = 0 if has_all else _next_candidates(problem, chosen, s, valid, count)
            if not has_room(chosen, now["width"] + count):
                owned = with_room(owned, now["width"] + count)
                chosen = borrowed(owned)
            add_candidates(problem, chosen, count)
            begin_round(chosen)
            while now["steps"] < BLOCK and stop_at(chosen, now["active"], s, eps) == EXHAUSTED:
                column = next_winner(chosen)
                is_exhausted = column < 0
                if is_exhausted:
                    break
                fill_next_row(problem, chosen, column, has_all)
                refit(chosen, column)
            if not has_all:
                valid, count = _verify(problem, queries.rows, chosen)
                if valid < now["steps"]:
                    undo(chosen, now["first"] + valid)
                    is_exhausted = False
                mark_entered(problem, chosen)

        size = 0
        for setting in range(len(limits.s)):
            entry, s, eps = (
                position * len(limits.s) + setting,
                limits.s[setting],
                limits.eps[setting] / norm,
            )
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
def _verify(problem: Problem, rows: Sparse, chosen: ActiveSet) -> tuple[int, int]:
    """How many of the round's steps no outsider would have won, and how many were suspected.

    Row MERIT gets the correlations before the first step that is wrong, or before the last.
    """
    now, by_step, survey = chosen.now[0], chosen.by_step, problem.survey
    steps, has_gram = now["steps"], problem.query.gram_kind != NO_GRAM
    for step in range(0, BLOCK, LANES):
        solve_steps(chosen, as_int(Y), step, AFTER + step)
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
    watched, far, most = _LOCAL if is_local(problem) else _SHARED
    near, loose = least_merits(problem, min(watched, 2 * (s - now["active"]) + 2))
    near, loose = max(near, 1e-12), max(loose, 1e-12)
    dismiss(problem, chosen, far * near if valid > 0 else -np.inf)
    for i in range(count * (valid < now["steps"])):
        if survey.wrong_from[i] < now["steps"]:  # no correlation is above 1, so these go first
            survey.by_place[MERIT, survey.suspects[i]] = 2.0 + now["steps"] - survey.wrong_from[i]
            needed += 1
    most = max(most, now["width"] * (valid == 0))
    return choose(problem, near, loose, needed + (now["width"] == 0), most)
