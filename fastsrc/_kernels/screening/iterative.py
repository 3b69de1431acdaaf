"""Screening without a Gram matrix, for the large selections around hubs.

Eliminate, solve the rest by conjugate gradients, substitute, and restore the minimum norm.
"""

import math

from fastsrc._constants import (
    ERROR_FACTOR,
    FLATTEST_TO_ITERATE,
    ITERATIVE,
    NOT_CONVERGED,
    ROUNDING,
    STEADY_RIDGE,
    STEP_CAP,
)
from fastsrc._jit.decorators import allocating_kernel
from fastsrc._kernels.dictionary.class_scores import empty_fits, report_fits
from fastsrc._kernels.dictionary.types import Atoms, Output, Queries, Query, Workspace
from fastsrc._kernels.screening.conjugate_gradient import (
    CONVERGED,
    FAILED,
    PAUSED,
    Stopping,
    error_estimate,
    iterate,
    new_search,
    start,
)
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
_CORE_SHARE = 0.01  # of the residual at a look, which the projection may add to it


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
    limits = Stopping(goal, budget, FLATTEST_TO_ITERATE * can_factor, out.cancelled)
    # Weights can make an eigenvalue so small that the error estimate misses it.
    is_steady = ridge >= STEADY_RIDGE or not atoms.is_weighted
    pause_at = _FIRST_LOOK if options.labels_only and is_steady else 0.0
    while True:
        progress, outcome = iterate(problem.system, search, progress, limits, pause_at)
        if outcome == FAILED and can_factor:
            return False
        if outcome != PAUSED:  # so that the pauses leave no trace in the result
            fill(core.search.solution, 0.0)
        substitute(problem, search.solution, coef)
        enough = max(goal, _CORE_SHARE * progress.residual) if outcome == PAUSED else goal
        core_limits = Stopping(enough, budget, limits.curvature, out.cancelled)
        shortening, core_outcome = shorten(core, coef, core_limits)
        if core_outcome == FAILED and can_factor:
            return False

        fits = empty_fits(out.scores.shape[1])
        if out.wants_scores:
            add_class_fits(problem, atoms.labels, work, coef, fits)
        # Along a flat direction, the residual that is left outweighs rounding.
        flattest = min(progress.flattest, shortening.flattest)
        is_flat = flattest <= FLATTEST_TO_ITERATE
        out.least_pivot[entry] = flattest * (ROUNDING / ITERATIVE if is_flat else 1.0)
        report_fits(atoms, queries, query, work, fits, coef, size, options.by_angle, out, entry)
        if outcome == FAILED or core_outcome == FAILED:
            out.status[entry], out.stop[entry] = NOT_CONVERGED, STEP_CAP
            return True
        if outcome == CONVERGED:
            return True
        error = error_estimate(progress)
        tolerable = tolerable_error(out.scores[entry], fits, options.by_angle)
        if error <= tolerable:
            return True
        # A lead is itself uncertain, so look again neither at once nor much later.
        pause_at = min(0.8 * error, max(tolerable, 0.05 * error))
