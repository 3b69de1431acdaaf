"""Screening without a Gram matrix, for the large selections around hubs.

Eliminate, solve the rest by conjugate gradients, substitute, and restore the minimum norm.
"""

import math

from fastsrc._constants import (
    ERROR_FACTOR,
    FLATTEST_TO_ITERATE,
    ITERATIVE,
    NOT_CONVERGED,
    STEADY_RIDGE,
    STEP_CAP,
)
from fastsrc._jit.decorators import allocating_kernel
from fastsrc._kernels.dictionary.class_scores import empty_fits, report_fits
from fastsrc._kernels.dictionary.types import Atoms, Output, Queries, Query, Workspace
from fastsrc._kernels.screening.conjugate_gradient import error_estimate, iterate, new_search, start
from fastsrc._kernels.screening.core import new_core, shorten
from fastsrc._kernels.screening.labels_only import tolerable_error
from fastsrc._kernels.screening.local_rows import local_rows
from fastsrc._kernels.screening.reduced_problem import (
    add_class_fits,
    reduce_problem,
    right_hand_side,
    substitute,
)
from fastsrc._kernels.screening.selection import Screening
from fastsrc._kernels.support.buffers import fill, inner, zeros

# Few leads are clear at a larger error estimate, so the class is first looked at there.
_FIRST_LOOK = 0.07 / ERROR_FACTOR


@allocating_kernel
def solve_iteratively(
    atoms: Atoms,
    queries: Queries,
    query: Query,
    work: Workspace,
    out: Output,
    size: int,
    options: Screening,
    budget: int,
    can_factor: bool,
) -> bool:
    """Solve and report on ``work.found[:size]``, or return False to have them factored instead."""
    entry, ridge, cosines = query.position, options.ridge, work.cosines[:size]
    local, x = local_rows(atoms, queries.rows, query, work, size)
    problem = reduce_problem(local, x, ridge)
    core = new_core(local, problem.private, size * (ridge == 0.0))
    search, coef = new_search(size), zeros(size)
    right_hand_side(problem, cosines, search.residual)
    progress, goal = start(problem.system, search), ITERATIVE * math.sqrt(inner(cosines, cosines))
    # Weights can make an eigenvalue so small that the error estimate misses it.
    is_steady = ridge >= STEADY_RIDGE or not atoms.is_weighted
    pause_at = _FIRST_LOOK if options.labels_only and is_steady else 0.0
    while True:
        progress = iterate(problem.system, search, progress, goal, pause_at, budget, out.cancelled)
        error = error_estimate(progress)
        is_paused = progress.residual > goal and error < pause_at and progress.flattest > 0.0
        if can_factor and not is_paused and progress.residual > goal:
            return False
        if not is_paused:  # so that the pauses leave no trace in the result
            fill(core.search.solution, 0.0)
        substitute(problem, search.solution, coef)
        core_goal = max(goal, 0.01 * progress.residual * is_paused)
        shortening = shorten(core, coef, core_goal, out.cancelled)
        is_solved = shortening.residual <= core_goal and (is_paused or progress.residual <= goal)
        flattest = min(progress.flattest, shortening.flattest)
        if can_factor and not (is_solved and flattest >= FLATTEST_TO_ITERATE):
            return False

        fits = empty_fits(out.scores.shape[1])
        if out.wants_scores:
            add_class_fits(problem, atoms.labels, work, coef, fits)
        out.least_pivot[entry] = flattest
        report_fits(atoms, queries, query, work, fits, coef, size, options.by_angle, out, entry)
        if not is_solved:
            out.status[entry], out.stop[entry] = NOT_CONVERGED, STEP_CAP
        if not (is_solved and is_paused):
            return True
        tolerable = tolerable_error(out.scores[entry], fits, options.by_angle)
        if error <= tolerable:
            return True
        pause_at = min(0.8 * error, max(tolerable, 0.05 * error))
