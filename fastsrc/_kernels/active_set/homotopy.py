"""The lasso path of ½‖x − Xβ‖² + λ Σ wⱼ|βⱼ|, one event at a time, on the working set.

Active atoms have correlation c = σλw and the others |c| ≤ λw. As λ falls by a step, β rises by
step × direction and c falls by step × rate, until an atom enters or leaves. On 0/1 data many
events coincide. Taking them one by one, with steps of length zero and the lowest index first,
keeps β optimal throughout.
"""

import math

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
    Matrix,
    Vector,
)
from fastsrc._jit.decorators import kernel
from fastsrc._kernels.active_set.cholesky_update import (
    BLOCKED,
    COEF,
    COEF_DRIFT,
    CORRELATION,
    CORRELATION_DRIFT,
    DIRECTION,
    OLD_DIRECTION,
    OLD_RATE,
    PIVOT,
    RATE,
    SIGN,
    STEP,
    WEIGHT,
    ActiveSet,
    Z,
    atom_at,
    enter,
    leave,
)
from fastsrc._kernels.support.buffers import dot, fill
from fastsrc._kernels.support.simd import (
    LANES,
    Lanes,
    if_above,
    larger,
    least,
    load,
    smaller,
    splat,
    store,
    total,
)

MOVING, NEEDS_SCAN = -1, -2  # what ``advance`` returns besides the stops

# The step cap, per atom of the working set. Paths on real graphs take under a tenth of it.
EVENTS_PER_ATOM = 50


@kernel
def time_to_close(gap: Lanes, speed: Lanes, weight: Lanes) -> Lanes:
    """The step after which a gap is gone, or infinity if it is not closing."""
    slowest = splat(SLOWEST_RATE) * weight
    return if_above(
        larger(gap, splat(0.0)) / larger(speed, slowest + splat(1e-300)), speed, slowest
    )


@kernel
def entry_step(c: Lanes, rate: Lanes, weight: Lanes, lam: float, positive: bool) -> Lanes:
    """The step after which an inactive atom's correlation reaches its bound."""
    rising = time_to_close(splat(lam) * weight - c, weight - rate, weight)
    if positive:
        return rising
    return smaller(rising, time_to_close(splat(lam) * weight + c, weight + rate, weight))


@kernel
def advance(
    chosen: ActiveSet, s: int, eps: float, lam: float, positive: bool, events_per_atom: int
) -> int:
    """Move to the next event and take it, or to a stop and return it."""
    now, state = chosen.now[0], chosen.state
    active, working = now["active"], now["working"]
    if now["lam"] <= lam and lam > 0.0:
        return AT_LAM
    if now["squared_residual"] <= eps * eps and eps > 0.0:
        return AT_EPS
    if now["first_lam"] == 0.0:
        return EXHAUSTED

    end = LAST_LAMBDA * now["first_lam"]
    end, stop = (lam, AT_LAM) if lam >= end else (end, EXHAUSTED)
    # Along a segment, ‖residual‖² is a constant plus λ² ‖z‖².
    speed = dot(state[Z], state[Z], 0, active)
    if eps > 0.0 and active > 0:
        squared_lam = now["lam"] * now["lam"] - (now["squared_residual"] - eps * eps) / speed
        if squared_lam > end * end:
            end, stop = math.sqrt(squared_lam), AT_EPS

    column = _next_event(chosen, positive)
    step = now["lam"] - end
    if column >= 0 and state[STEP, column] < step - SAME_STEP * now["first_lam"]:
        step, stop = state[STEP, column], MOVING
    is_instant = stop == MOVING and step <= SAME_STEP * now["first_lam"]
    if active > s and _support(state, active) > s:
        # Ties may yet push an atom out again, but a crowd of them is not worth factoring.
        if not is_instant or active > 2 * s + 16:
            return AT_S
        step = 0.0
    elif is_instant and column >= active:
        step = 0.0
    if now["events"] != now["free_event"] and not _is_safe(chosen, step):
        return NEEDS_SCAN
    if now["events"] >= events_per_atom * (working + 1):
        return STEP_CAP

    _move(state, working, step)
    now["squared_residual"] -= speed * step * (2.0 * now["lam"] - step)
    now["lam"] = now["lam"] - step if stop == MOVING else end
    if stop == MOVING:
        _take_event(chosen, column)
    return stop


@kernel
def _next_event(chosen: ActiveSet, positive: bool) -> int:
    """The column whose event comes first, or -1; row STEP gets every column's step."""
    now, state = chosen.now[0], chosen.state
    active, working, lam, steps = now["active"], now["working"], now["lam"], state[STEP]
    shortest = splat(np.inf)
    for j in range(0, active, LANES):
        sign = load(state[SIGN], j)
        shrinking = splat(0.0) - sign * load(state[DIRECTION], j)
        step = time_to_close(sign * load(state[COEF], j), shrinking, load(state[WEIGHT], j))
        store(steps, j, step)
        shortest = smaller(shortest, step)
    for j in range(active, working, LANES):
        c, rate = load(state[CORRELATION], j), load(state[RATE], j)
        step = entry_step(c, rate, load(state[WEIGHT], j), lam, positive)
        step = if_above(step, splat(1.0), load(state[BLOCKED], j))
        store(steps, j, step)
        shortest = smaller(shortest, step)
    first, limit = -1, min(least(shortest) + SAME_STEP * now["first_lam"], lam)
    for j in range(0, working, LANES):
        if least(load(steps, j)) <= limit:
            for i in range(j, min(j + LANES, working)):
                if steps[i] <= limit and (first < 0 or atom_at(chosen, i) < atom_at(chosen, first)):
                    first = i
    return first


@kernel
def _support(state: Matrix, active: int) -> int:
    """How many coefficients are not zero, or are about not to be."""
    count = 0
    for i in range(active):
        is_growing = state[SIGN, i] * state[DIRECTION, i] > SLOWEST_RATE * state[WEIGHT, i]
        count += is_growing | (state[SIGN, i] * state[COEF, i] > ZERO_COEF)
    return count


@kernel
def _is_safe(chosen: ActiveSet, step: float) -> bool:
    """Whether no atom outside the set can reach its bound within the step; see safe_rule."""
    now, state = chosen.now[0], chosen.state
    travelled = now["scan_lam"] - now["lam"] + step
    squared_drift, move = splat(0.0), splat(step)
    for j in range(0, now["working"], LANES):
        turn = load(state[DIRECTION], j) - load(state[OLD_DIRECTION], j)
        change = load(state[RATE], j) - load(state[OLD_RATE], j)
        coef = load(state[COEF_DRIFT], j) + move * turn
        squared_drift += coef * (load(state[CORRELATION_DRIFT], j) + move * change)
    slack = now["slack"] + (now["final_slack"] - now["slack"]) * travelled / now["horizon"]
    drift = math.sqrt(abs(total(squared_drift)))
    if travelled > 0.0:
        now["drift_rate"] = drift / travelled
    return travelled <= now["horizon"] and drift + 10.0 * COSINE <= slack


@kernel
def _move(state: Matrix, working: int, step: float) -> None:
    for j in range(0, working, LANES):
        direction, rate = load(state[DIRECTION], j), load(state[RATE], j)
        _shift(state[COEF], j, step, direction)
        _shift(state[CORRELATION], j, -step, rate)
        _shift(state[COEF_DRIFT], j, step, direction - load(state[OLD_DIRECTION], j))
        _shift(state[CORRELATION_DRIFT], j, step, rate - load(state[OLD_RATE], j))


@kernel
def _shift(row: Vector, j: int, step: float, velocity: Lanes) -> None:
    store(row, j, load(row, j) + splat(step) * velocity)


@kernel
def _take_event(chosen: ActiveSet, column: int) -> None:
    now, state = chosen.now[0], chosen.state
    now["events"] += 1
    if column < now["active"]:
        state[COEF, column] = 0.0
        leave(chosen, column)
        fill(state[BLOCKED], 0.0)
    elif state[PIVOT, column] <= DEPENDENT_PIVOT:
        state[BLOCKED, column] = 1.0
        if state[PIVOT, column] > NEAR_MISS * DEPENDENT_PIVOT:
            now["least_pivot"] = min(now["least_pivot"], ZERO_PIVOT)
    else:
        sign = state[SIGN, column] = 1.0 if state[CORRELATION, column] > 0.0 else -1.0
        enter(chosen, column, sign * state[WEIGHT, column] - state[RATE, column])
