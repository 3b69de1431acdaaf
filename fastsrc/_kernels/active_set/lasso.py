"""Code a chunk of queries by the l1 homotopy."""

from fastsrc._constants import NOT_CONVERGED, STEP_CAP
from fastsrc._jit.borrowing import borrowed
from fastsrc._jit.decorators import entry_point
from fastsrc._kernels.active_set.candidates import add_candidates, take_all
from fastsrc._kernels.active_set.codes import report_code
from fastsrc._kernels.active_set.correlations import begin_query, end_query
from fastsrc._kernels.active_set.cosine_rows import fill_next_row
from fastsrc._kernels.active_set.factor import (
    MOST_STEPS,
    STEPS_AMONG_ALL,
    ActiveSet,
    begin_round,
    has_room,
    room_of,
    start,
    with_room,
)
from fastsrc._kernels.active_set.homotopy import (
    LEAST_PIVOT,
    MOVING,
    Limit,
    Rules,
    begin_path,
    code_within,
    enter_path,
    keep_steps,
    let_leave,
    next_entry,
    stop_within,
)
from fastsrc._kernels.active_set.outsiders import first_candidates, next_candidates, verify, weigh
from fastsrc._kernels.active_set.survey import (
    COSINE_WITH_QUERY,
    LENGTH,
    Problem,
    Survey,
    is_local,
    n_places,
)
from fastsrc._kernels.dictionary.hold_out import hold_out, put_back
from fastsrc._kernels.dictionary.types import NO_GRAM, Atoms, Limits, Output, Queries, Workspace
from fastsrc._kernels.support.buffers import BLOCK


@entry_point
def lasso(
    atoms: Atoms,
    queries: Queries,
    work: Workspace,
    owned: ActiveSet,
    out: Output,
    limits: Limits,
    survey: Survey,
    watches_all: bool,
    by_angle: bool,
    rules: Rules,
) -> tuple[int, int]:
    """Follow each query's path, and report at each of the ``limits`` in turn.

    Returns the room that the active set came to need, for the next chunk.
    """
    atoms, queries, work, chosen, out, survey = borrowed((atoms, queries, work, owned, out, survey))
    now, n_limits = chosen.now[0], len(limits.s)
    for position in range(len(queries.row)):
        query, norm = hold_out(atoms, queries, position, work), queries.norms[position]
        problem = Problem(atoms, query, work, survey)
        has_all = watches_all and query.gram_kind != NO_GRAM
        most_steps = BLOCK if is_local(problem) else MOST_STEPS
        most_steps = STEPS_AMONG_ALL if has_all else most_steps
        last = Limit(limits.s[-1], limits.eps[-1] / norm, limits.lam[-1] / norm)
        start(chosen)
        begin_query(problem, queries, chosen)
        cosines, lengths = survey.by_place[COSINE_WITH_QUERY], survey.by_place[LENGTH]
        begin_path(chosen, cosines, lengths, n_places(problem), rules.positive, query.scale > 0.0)
        count, setting, between_leavers = 0, 0, 2.0 * MOST_STEPS
        if has_all:
            take_all(problem, chosen)
        else:
            count = first_candidates(problem, chosen, rules.positive)
        while not out.cancelled[0]:
            if not has_room(chosen, now["width"] + count):
                owned = with_room(owned, now["width"] + count)
                chosen = borrowed(owned)
            add_candidates(problem, chosen, count)
            begin_round(chosen)
            # The steps after an atom leaves are lost, and late in a long path many do.
            steps = min(most_steps, int(between_leavers) + 2)
            column = next_entry(chosen, last, rules.positive, steps)
            while column >= 0:
                fill_next_row(problem, chosen, column, has_all)
                enter_path(chosen, column)
                column = next_entry(chosen, last, rules.positive, steps)
            valid, count = now["steps"], 0
            between_leavers += 0.15 * (valid - between_leavers * (now["leaving"] >= 0))
            if not has_all:
                valid, count = verify(problem, queries.rows, chosen, rules.positive)

            step = 0
            while step < valid and setting < n_limits:
                lam = limits.lam[setting] / norm
                limit = Limit(limits.s[setting], limits.eps[setting] / norm, lam)
                stop, reached = stop_within(chosen, step, limit, rules)
                if stop == MOVING:
                    step += 1
                    continue
                entry, setting = position * n_limits + setting, setting + 1
                out.stop[entry], out.lam[entry] = stop, max(reached, lam) * norm
                if stop == STEP_CAP:
                    out.status[entry] = NOT_CONVERGED
                out.least_pivot[entry] = chosen.by_step[LEAST_PIVOT, step]
                size = code_within(chosen, step, reached)
                report_code(problem, queries, chosen, size, by_angle, out, entry)
            if setting == n_limits:
                break
            if not has_all:
                weigh(problem, chosen, valid, count)
            keep_steps(chosen, valid)
            if not has_all:
                count = next_candidates(problem, chosen, last.s, valid, count)
            let_leave(chosen)
        end_query(problem, chosen)
        put_back(atoms, query, work)
    return room_of(chosen)
