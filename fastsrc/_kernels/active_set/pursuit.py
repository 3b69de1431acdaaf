"""The steps of orthogonal matching pursuit among the candidates, and their check."""

import numpy as np

from fastsrc import _constants
from fastsrc._constants import AT_EPS, AT_S, EXHAUSTED, ZERO_COEF, ZERO_PIVOT
from fastsrc._jit.decorators import step_kernel
from fastsrc._kernels.active_set.factor import (
    BOUND,
    COEF,
    INTERCEPT,
    INVERSE,
    KEY,
    SQUARED_RESIDUAL,
    ActiveSet,
    Y,
    enter,
    lowest_above,
    next_pivot,
)
from fastsrc._kernels.linalg.cholesky import back_substitute
from fastsrc._kernels.support.simd import (
    LANES,
    greatest,
    larger,
    load,
    magnitude,
    only_above,
    splat,
    store,
)

# Rows of ``by_step``: the largest correlation, and the atom that entered (or -1) with its own.
LARGEST, WINNER, WINNING, LIMITS = range(4)


@step_kernel
def begin_pursuit(chosen: ActiveSet, has_norm: bool) -> None:
    """Start from a query of unit norm, or of none."""
    chosen.by_row[SQUARED_RESIDUAL, 0] = has_norm


@step_kernel
def stop_at(chosen: ActiveSet, size: int, s: int, eps: float) -> int:
    """Why a code would end with so many of the active atoms; EXHAUSTED if it is at no limit."""
    if eps > 0.0 and chosen.by_row[SQUARED_RESIDUAL, size] <= eps * eps + 1e-15:
        return AT_EPS
    return AT_S if size >= s else EXHAUSTED


@step_kernel
def next_winner(chosen: ActiveSet) -> int:
    """Take a step. Returns the column for `refit`, or -1 if no correlation is left."""
    now, by_step, by_column = chosen.now[0], chosen.by_step, chosen.by_column
    step, now["steps"] = now["steps"], now["steps"] + 1
    while True:
        largest = splat(0.0)
        for j in range(0, now["width"], LANES):
            size = magnitude(load(by_column[INTERCEPT], j))
            size = only_above(size, splat(np.inf), load(by_column[BOUND], j))
            store(by_column[KEY], j, size)
            largest = larger(size, largest)
        top = by_step[LARGEST, step] = greatest(largest)
        if not _constants.CORRELATION < top < 1e6:
            by_step[LARGEST, step], by_step[WINNER, step], by_step[WINNING, step] = 0.0, -1.0, 0.0
            return -1
        column = lowest_above(chosen, top - _constants.CORRELATION)
        by_column[BOUND, column] = np.inf
        if next_pivot(chosen, column) > ZERO_PIVOT:
            by_step[WINNER, step], by_step[WINNING, step] = (
                chosen.candidates[column],
                by_column[KEY, column],
            )
            return column


@step_kernel
def refit(chosen: ActiveSet, column: int) -> None:
    """`enter`, so that the residual is orthogonal to the new atom too."""
    k, squared = chosen.now[0]["active"], chosen.by_row[SQUARED_RESIDUAL]
    y = chosen.by_column[INTERCEPT, column] / chosen.U[k, k]
    squared[k + 1] = squared[k] - y * y
    enter(chosen, column, y, 0.0)


@step_kernel
def code_of(chosen: ActiveSet, size: int) -> None:
    """Set row COEF to the fit by the first so many atoms."""
    by_row = chosen.by_row
    for p in range(size):
        by_row[COEF, p] = by_row[Y, p]
    store(by_row[COEF], size, splat(0.0))
    back_substitute(chosen.U, by_row[INVERSE], size, by_row[COEF])
    for p in range(size):
        by_row[COEF, p] *= abs(by_row[COEF, p]) > ZERO_COEF
