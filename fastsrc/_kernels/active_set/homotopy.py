"""The lasso path of ½‖x − Xβ‖² + λ Σ wⱼ|βⱼ|, one event at a time, among the candidates.

Active atoms have correlation c = σλw and the others |c| ≤ λw. A *step* lowers λ until an atom
enters or leaves. On 0/1 data many events coincide. Taking them one by one, with steps of length
zero and the lowest index first, keeps β optimal throughout.

Finding who leaves needs a triangular solve, and few steps end that way. So atoms enter as if none
left, one solve serves a block of steps, and the round is cut at the first atom to leave.
"""

import math
from typing import NamedTuple

import numpy as np

from fastsrc._constants import (
    AT_EPS,
    AT_LAM,
    AT_S,
    COSINE,
    DEPENDENT_PIVOT,
    EXHAUSTED,
    LAST_LAMBDA,
    NEAR_MISS,
    SAME_STEP,
    SLOWEST_RATE,
    STEP_CAP,
    ZERO_COEF,
    ZERO_PIVOT,
    Vector,
)
from fastsrc._jit.decorators import kernel, step_kernel
from fastsrc._kernels.active_set.factor import (
    AFTER,
    BEFORE,
    BOUND,
    COEF,
    INTERCEPT,
    KEY,
    RATE,
    SIGN,
    SLOPES,
    WEIGHT,
    ActiveSet,
    Z,
    enter,
    leave,
    lowest_above,
    next_pivot,
    solve_steps,
    undo,
)
from fastsrc._kernels.support.buffers import BLOCK, as_int, inner
from fastsrc._kernels.support.simd import (
    LANES,
    counting,
    greatest,
    if_above,
    larger,
    load,
    magnitude,
    only_above,
    repeat,
    running_sums,
    smaller,
    splat,
    store,
    times_sign,
)

MOVING = -1  # what ``stop_within`` returns besides the stops

# The step cap, for each atom that was active at once and 64 more.
EVENTS_PER_ATOM = 50

# Rows of ``by_step``, as each step starts: λ, ‖residual‖², ‖z‖², and the least pivot so far.
LAM, SQUARED, SPEED, LEAST_PIVOT = range(4)
EVENT = 4  # the atom that enters or leaves as the step ends, or -1
BEND, LIMITS = 5, 6  # for verifying the round
_LEFT = 7  # scratch


class Limit(NamedTuple):
    """Where a path stops, for a query of unit norm."""

    s: int
    eps: float
    lam: float


class Rules(NamedTuple):
    """How a path is followed."""

    positive: bool
    events_per_atom: int


@step_kernel
def begin_path(
    chosen: ActiveSet, products: Vector, lengths: Vector, count: int, positive: bool, has_norm: bool
) -> None:
    """Start at the largest λ at which the code is not zero. The vectors are padded with zeros."""
    largest, floor = splat(0.0), splat(0.0 if positive else -np.inf)
    for j in range(0, count, LANES):
        size = magnitude(larger(load(products, j), floor))
        largest = larger(only_above(size * load(lengths, j), size, splat(COSINE)), largest)
    by_step, now = chosen.by_step, chosen.now[0]
    by_step[LAM, 0] = now["first_lam"] = greatest(largest)
    by_step[SQUARED, 0], by_step[SPEED, 0], by_step[LEAST_PIVOT, 0] = has_norm, 0.0, 1.0
    now["horizon"] = np.inf


@step_kernel
def next_entry(chosen: ActiveSet, limit: Limit, positive: bool, most_steps: int) -> int:
    """Take a step. Returns the column for `enter_path`, or -1 once the round is over."""
    now, by_step = chosen.now[0], chosen.by_step
    if now["is_over"]:
        return -1
    step = now["steps"]
    column, lam = _first_to_enter(chosen, _end(chosen, step, limit)[1], positive)
    by_step[EVENT, step] = chosen.candidates[column] if column >= 0 else -1.0
    _end_step(chosen, step, lam)
    is_block_full = (step + 1) % BLOCK == 0
    now["is_over"] = (
        column < 0
        or step + 1 == most_steps
        or _may_stop_at_s(chosen, step, limit.s)
        or (is_block_full and lam < by_step[LAM, 0] - now["horizon"])
    )
    if (now["is_over"] or is_block_full) and _cut_at_first_to_leave(chosen, step & -BLOCK):
        return -1
    return column


@step_kernel
def _end(chosen: ActiveSet, step: int, limit: Limit) -> tuple[int, float]:
    """The stop and its λ, if no event came after the start of this step."""
    by_step, first_lam, eps = chosen.by_step, chosen.now[0]["first_lam"], limit.eps
    lam, squared = by_step[LAM, step], by_step[SQUARED, step]
    if lam <= limit.lam and limit.lam > 0.0:
        return AT_LAM, lam
    if squared <= eps * eps and eps > 0.0:
        return AT_EPS, lam
    end = max(limit.lam, LAST_LAMBDA * first_lam)
    # Along a step, ‖residual‖² is a constant plus λ² ‖z‖².
    if squared - (lam * lam - end * end) * by_step[SPEED, step] < eps * eps and eps > 0.0:
        squared_lam = lam * lam - (squared - eps * eps) / by_step[SPEED, step]
        return AT_EPS, math.sqrt(max(squared_lam, end * end))
    return AT_LAM if end == limit.lam and end > 0.0 else EXHAUSTED, min(end, lam)


@step_kernel
def _first_to_enter(chosen: ActiveSet, end: float, positive: bool) -> tuple[int, float]:
    """The column that enters first and the λ at which it does, or -1 and ``end``."""
    now, by_step, by_column = chosen.now[0], chosen.by_step, chosen.by_column
    step, same = now["steps"], SAME_STEP * now["first_lam"]
    lam, floor = by_step[LAM, step], splat(0.0 if positive else -np.inf)
    while True:
        largest = splat(0.0)
        for j in range(0, now["width"], LANES):
            intercept = larger(load(by_column[INTERCEPT], j), floor)
            bound = load(by_column[BOUND], j)
            closing = bound - times_sign(load(by_column[RATE], j), intercept)
            entry = magnitude(intercept) / larger(closing, splat(SLOWEST_RATE))
            entry = only_above(entry, closing, splat(SLOWEST_RATE) * bound)
            store(by_column[KEY], j, entry)
            largest = larger(entry, largest)
        first = min(greatest(largest), lam)
        if not first > end + same:
            return -1, end
        column = lowest_above(chosen, min(first - same, first * (1.0 - 1e-15)))
        pivot = next_pivot(chosen, column)
        if pivot > DEPENDENT_PIVOT:
            by_step[LEAST_PIVOT, step + 1] = min(by_step[LEAST_PIVOT, step], pivot)
            entry_lam = by_column[KEY, column]
            return column, lam if entry_lam >= lam - same else entry_lam
        by_column[BOUND, column] = np.inf
        if pivot > NEAR_MISS * DEPENDENT_PIVOT:
            by_step[LEAST_PIVOT, step] = ZERO_PIVOT


@step_kernel
def _end_step(chosen: ActiveSet, step: int, lam: float) -> None:
    by_step = chosen.by_step
    fall = (by_step[LAM, step] - lam) * (by_step[LAM, step] + lam)
    by_step[SQUARED, step + 1] = by_step[SQUARED, step] - by_step[SPEED, step] * fall
    by_step[LAM, step + 1], chosen.now[0]["steps"] = lam, step + 1


@step_kernel
def _may_stop_at_s(chosen: ActiveSet, step: int, s: int) -> bool:
    """Ties may yet push an atom out again, but a crowd of them is not worth factoring."""
    now, by_step = chosen.now[0], chosen.by_step
    length, active = by_step[LAM, step] - by_step[LAM, step + 1], now["first"] + step
    is_instant = by_step[EVENT, step] >= 0.0 and length <= SAME_STEP * now["first_lam"]
    return active > s and (not is_instant or active > 2 * s + 16)


@step_kernel
def enter_path(chosen: ActiveSet, column: int) -> None:
    """`enter`, with a coefficient of zero and a correlation that keeps to its bound."""
    now, by_step, by_column = chosen.now[0], chosen.by_step, chosen.by_column
    k, step = now["active"], now["steps"]
    sign = chosen.by_row[SIGN, k] = 1.0 if by_column[INTERCEPT, column] > 0.0 else -1.0
    z = (sign * by_column[WEIGHT, column] - by_column[RATE, column]) / chosen.U[k, k]
    by_step[SPEED, step] = by_step[SPEED, step - 1] + z * z
    for j in range(0, SLOPES, LANES):
        store(chosen.knots[k], j, splat(0.0))
    enter(chosen, column, by_step[LAM, step] * z, z)


@kernel
def _cut_at_first_to_leave(chosen: ActiveSet, begin: int) -> bool:
    """Find the coefficients for the steps from ``begin`` on. Returns whether an atom leaves."""
    now, by_step, by_row = chosen.now[0], chosen.by_step, chosen.by_row
    same = splat(SAME_STEP * now["first_lam"])
    solve_steps(chosen, as_int(Z), begin, SLOPES + begin)
    for step in range(begin, now["steps"], LANES):
        count, left = min(LANES, now["steps"] - step), splat(np.inf)
        lengths = load(by_step[LAM], step) - load(by_step[LAM], step + 1)
        lengths = only_above(lengths, splat(count), counting(0))
        for p in range(now["active"]):
            knots, sign = chosen.knots[p], repeat(by_row[SIGN], p)
            coef = repeat(knots, BEFORE + step) + running_sums(lengths * load(knots, SLOPES + step))
            store(knots, AFTER + step, coef)
            shrinking = splat(0.0) - sign * load(knots, SLOPES + step)
            slowest = splat(SLOWEST_RATE) * repeat(by_row[WEIGHT], p)
            left = smaller(if_above(sign * coef - shrinking * same, shrinking, slowest), left)
        store(by_step[_LEFT], 0, left)
        for i in range(count):
            if by_step[_LEFT, i] <= 0.0 and _cut_within(chosen, step + i):
                return True
    return False


@step_kernel
def _cut_within(chosen: ActiveSet, step: int) -> bool:
    """End the round at the atom that leaves during this step, unless its own event comes first."""
    now, by_step, by_row, knots = chosen.now[0], chosen.by_step, chosen.by_row, chosen.knots
    active, same, lengths = now["first"] + step, SAME_STEP * now["first_lam"], by_row[COEF]
    whole = shortest = by_step[LAM, step] - by_step[LAM, step + 1]
    for p in range(active):
        shrinking, lengths[p] = -by_row[SIGN, p] * knots[p, SLOPES + step], np.inf
        if shrinking > SLOWEST_RATE * by_row[WEIGHT, p]:
            lengths[p] = max(by_row[SIGN, p] * knots[p, BEFORE + step], 0.0) / shrinking
            shortest = min(shortest, lengths[p])
    row, atom = -1, by_step[EVENT, step] if whole <= shortest + same else np.inf
    for p in range(active):
        if lengths[p] <= shortest + same and chosen.atoms[p] < atom:
            row, atom = p, chosen.atoms[p]
    if row < 0:
        return False
    for p in range(active):
        knots[p, AFTER + step] = knots[p, BEFORE + step] + lengths[row] * knots[p, SLOPES + step]
    by_step[EVENT, step], now["leaving"] = atom, row
    by_step[LEAST_PIVOT, step + 1] = by_step[LEAST_PIVOT, step]
    _end_step(chosen, step, by_step[LAM, step] - lengths[row])
    undo(chosen, active)
    return True


@step_kernel
def stop_within(chosen: ActiveSet, step: int, limit: Limit, rules: Rules) -> tuple[int, float]:
    """The stop that a step of the round comes to and its λ, or MOVING."""
    now, by_step = chosen.now[0], chosen.by_step
    (stop, end), lam = _end(chosen, step, limit), by_step[LAM, step]
    if end == lam:
        return stop, lam
    if _may_stop_at_s(chosen, step, limit.s) and _support(chosen, step) > limit.s:
        return AT_S, lam
    same = SAME_STEP * now["first_lam"]
    if by_step[EVENT, step] < 0.0 or by_step[LAM, step + 1] <= end + same:
        return stop, end
    if now["events"] + step >= rules.events_per_atom * (now["most_active"] + 64):
        return STEP_CAP, lam
    return MOVING, by_step[LAM, step + 1]


@kernel
def _support(chosen: ActiveSet, step: int) -> int:
    """How many coefficients are not zero as a step starts, or are about not to be."""
    by_row, knots, count = chosen.by_row, chosen.knots, 0
    for p in range(chosen.now[0]["first"] + step):
        is_growing = by_row[SIGN, p] * knots[p, SLOPES + step] > SLOWEST_RATE * by_row[WEIGHT, p]
        count += is_growing | (by_row[SIGN, p] * knots[p, BEFORE + step] > ZERO_COEF)
    return count


@step_kernel
def code_within(chosen: ActiveSet, step: int, lam: float) -> int:
    """Set row COEF to the code at a λ within a step, and return its length."""
    by_row, knots, size = chosen.by_row, chosen.knots, chosen.now[0]["first"] + step
    length = chosen.by_step[LAM, step] - lam
    for p in range(size):
        coef = knots[p, BEFORE + step] + length * knots[p, SLOPES + step]
        by_row[COEF, p] = coef if by_row[SIGN, p] * coef > ZERO_COEF else 0.0
    return size


@step_kernel
def keep_steps(chosen: ActiveSet, count: int) -> None:
    """Undo all but the first so many steps, and start the next round there."""
    now, by_step = chosen.now[0], chosen.by_step
    if count < now["steps"]:
        now["leaving"] = -1
        undo(chosen, now["first"] + count)
    for p in range(now["active"]):
        chosen.knots[p, BEFORE] = chosen.knots[p, BEFORE + count]
    for field in (LAM, SQUARED, SPEED, LEAST_PIVOT):
        by_step[field, 0] = by_step[field, count]
    now["events"] += count
    now["most_active"] = max(now["most_active"], now["active"])


@step_kernel
def let_leave(chosen: ActiveSet) -> None:
    """After `keep_steps`, remove the atom that the round was cut at, if there is one."""
    now = chosen.now[0]
    if now["leaving"] >= 0:
        leave(chosen, now["leaving"], chosen.by_step[LAM, 0])
        chosen.by_step[SPEED, 0] = inner(chosen.by_row[Z][: now["active"]], chosen.by_row[Z])
