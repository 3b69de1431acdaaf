"""Sequential minimal optimisation for a two-class SVM.

With βᵢ = yᵢαᵢ, the dual problem is

    maximise  yᵀβ − ½ βᵀKβ   subject to  Σβ = 0  and  low ≤ β ≤ high,

with gradient g = y − Kβ. It is solved when no βᵢ that can rise has a larger gradient than a βⱼ
that can fall. Each step moves weight between such a pair. The solver holds all its state in a
`Problem`, so it can return for a missing kernel row, or for Ctrl-C, and resume. It takes a whole
`Batch` of them, since a small one costs less than a call from Python.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsrc._constants import Indices, Integers, Matrix, Vector
from fastsrc._jit.decorators import entry_point, kernel
from fastsrc._kernels.support.buffers import as_int
from fastsrc._kernels.support.simd import (
    LANES,
    if_above,
    larger,
    least,
    load,
    pick,
    smaller,
    splat,
    store,
)

# Rows of ``state``. Its padding has low = high = 0, and so is never selected.
BETA, GRADIENT, LOW, HIGH, TARGET, DIAGONAL, _KEY = range(7)
N_ROWS = 7

# A problem's "outcome", other than the atom whose kernel row it needs.
CONVERGED, PAUSED = -1, -2

_COUNTS = "size", "active", "iterations", "restored", "leaving", "outcome"
NOW = np.dtype(
    [(name, np.int64) for name in _COUNTS]
    + [(name, np.float64) for name in ("flat", "offset", "gap", "n_free")]
)

# A coefficient within this share of the largest from its bound counts as on it.
_ON_BOUND = 1e-8
_SHRINK_EVERY = 200


class Problem(NamedTuple):
    """The members of two classes. Shrinking reorders them, to keep the active ones first."""

    now: NDArray[Any]  # one record of scalars
    state: Matrix
    members: Indices  # atoms


class Batch(NamedTuple):
    """Problems padded to one length, and stacked along a first axis."""

    now: NDArray[Any]
    state: NDArray[np.float64]
    members: Indices


@entry_point
def solve(
    batch: Batch, rows: Matrix, row_of: Integers, tol: float, until: int, shrink: bool
) -> None:
    """Take each problem as far as it goes; atom i's kernel row is ``rows[row_of[i]]``."""
    for p in range(len(batch.now)):
        problem = Problem(batch.now[p : p + 1], batch.state[p], batch.members[p])
        batch.now[p]["outcome"] = _iterate(problem, rows, row_of, tol, until, shrink)


@entry_point
def certify(batch: Batch) -> None:
    """Set each offset b of f = Kβ + b, the number of free members, and the duality gap."""
    for p in range(len(batch.now)):
        _certify(Problem(batch.now[p : p + 1], batch.state[p], batch.members[p]))


@kernel
def _iterate(
    problem: Problem, rows: Matrix, row_of: Integers, tol: float, until: int, shrink: bool
) -> int:
    """Step until convergence, a missing row or the count ``until``, and return that outcome.

    If ``now["leaving"]`` is a member, its weight first goes to the others and it is fixed at 0.
    """
    now, state, members = problem.now[0], problem.state, problem.members
    while True:
        if now["restored"] < now["size"]:
            missing = _restore_gradient(problem, rows, row_of)
            if missing >= 0:
                return missing
        i, sign, forced = now["leaving"], 1.0, now["leaving"] >= 0
        if forced and state[BETA, i] == 0.0:
            state[LOW, i] = state[HIGH, i] = 0.0
            now["leaving"] = -1
            continue
        if forced:
            sign = -1.0 if state[BETA, i] > 0.0 else 1.0
        else:
            i, top, bottom = _most_violating(state, now["active"])
            is_solved = top - bottom <= tol
            if is_solved and now["active"] < now["size"]:
                now["restored"] = 0
                continue
            if is_solved or now["iterations"] >= until:
                return CONVERGED if is_solved else PAUSED
            if shrink and now["iterations"] % _SHRINK_EVERY == _SHRINK_EVERY - 1:
                _shrink(problem, top, bottom)
                now["iterations"] += 1
                continue
        if row_of[members[i]] < 0:
            return as_int(members[i])
        row = rows[row_of[members[i]]]
        j = _nearest_with_room(problem, row, i, sign) if forced else _best_partner(problem, row, i)
        if j < 0:  # only rounding error is left to hand over
            state[BETA, i] = 0.0
            continue
        if row_of[members[j]] < 0:
            return as_int(members[j])
        if forced:
            amount = abs(state[BETA, i])
        else:
            curvature = state[DIAGONAL, i] + state[DIAGONAL, j] - 2.0 * row[members[j]]
            amount = (state[GRADIENT, i] - state[GRADIENT, j]) / max(curvature, now["flat"])
            now["iterations"] += 1
        rising, falling = (i, j) if sign > 0.0 else (j, i)
        _transfer(problem, rows, row_of, rising, falling, amount)


@kernel
def _first_least(keys: Vector, count: int, smallest: float) -> int:
    for block in range(0, count, LANES):
        if least(load(keys, block)) <= smallest:
            for i in range(block, block + LANES):
                if keys[i] <= smallest:
                    return i
    return 0


@kernel
def _most_violating(state: Matrix, active: int) -> tuple[int, float, float]:
    """The member that can rise with the largest gradient; that, and the least that can fall."""
    top = bottom = splat(np.inf)
    for j in range(0, active, LANES):
        beta, gradient = load(state[BETA], j), load(state[GRADIENT], j)
        key = if_above(splat(0.0) - gradient, load(state[HIGH], j), beta)
        store(state[_KEY], j, key)
        top = smaller(top, key)
        bottom = smaller(bottom, if_above(gradient, beta, load(state[LOW], j)))
    return _first_least(state[_KEY], active, least(top)), -least(top), least(bottom)


@kernel
def _best_partner(problem: Problem, row: Vector, i: int) -> int:
    """Second-order selection: the member whose exchange with i raises the objective most."""
    now, state = problem.now[0], problem.state
    best, flat, own = splat(np.inf), splat(now["flat"]), splat(state[DIAGONAL, i])
    for j in range(0, now["active"], LANES):
        slope = splat(state[GRADIENT, i]) - load(state[GRADIENT], j)
        curvature = own + load(state[DIAGONAL], j) - splat(2.0) * pick(row, problem.members, j)
        loss = splat(0.0) - slope * slope / larger(curvature, flat)
        key = if_above(if_above(loss, slope, splat(0.0)), load(state[BETA], j), load(state[LOW], j))
        store(state[_KEY], j, key)
        best = smaller(best, key)
    return _first_least(state[_KEY], now["active"], least(best))


@kernel
def _nearest_with_room(problem: Problem, row: Vector, i: int, sign: float) -> int:
    """The member that can take over from i, as βᵢ moves by ``sign``, at the least loss."""
    state, amount = problem.state, abs(problem.state[BETA, i])
    best, least_loss = -1, np.inf
    for j in range(problem.now[0]["size"]):
        has_room = state[BETA, j] > state[LOW, j] if sign > 0.0 else state[BETA, j] < state[HIGH, j]
        loss = sign * state[GRADIENT, j] + amount * (
            0.5 * state[DIAGONAL, j] - row[problem.members[j]]
        )
        if has_room and j != i and loss < least_loss:
            best, least_loss = j, loss
    return best


@kernel
def _transfer(
    problem: Problem, rows: Matrix, row_of: Integers, i: int, j: int, amount: float
) -> None:
    """Raise βᵢ and lower βⱼ by ``amount``, or as far as their bounds allow."""
    state, members = problem.state, problem.members
    room_i, room_j = state[HIGH, i] - state[BETA, i], state[BETA, j] - state[LOW, j]
    amount = min(amount, min(room_i, room_j))
    state[BETA, i] = state[HIGH, i] if amount == room_i else state[BETA, i] + amount
    state[BETA, j] = state[LOW, j] if amount == room_j else state[BETA, j] - amount
    row_i, row_j = rows[row_of[members[i]]], rows[row_of[members[j]]]
    for p in range(0, problem.now[0]["active"], LANES):
        change = splat(amount) * (pick(row_i, members, p) - pick(row_j, members, p))
        store(state[GRADIENT], p, load(state[GRADIENT], p) - change)


@kernel
def _shrink(problem: Problem, top: float, bottom: float) -> None:
    """Set aside, in whole registers, the members on a bound that are in no violating pair."""
    now, state, members = problem.now[0], problem.state, problem.members
    kept = 0
    for j in range(now["active"]):
        can_rise, can_fall = state[BETA, j] < state[HIGH, j], state[BETA, j] > state[LOW, j]
        gradient = state[GRADIENT, j]
        if (can_rise and gradient >= bottom) or (can_fall and gradient <= top):
            members[kept], members[j] = members[j], members[kept]
            for field in range(_KEY):
                state[field, kept], state[field, j] = state[field, j], state[field, kept]
            kept += 1
    now["active"] = min((kept + LANES - 1) & -LANES, now["active"])


@kernel
def _restore_gradient(problem: Problem, rows: Matrix, row_of: Integers) -> int:
    """Recompute the gradient of the members set aside; return an atom if its row is missing."""
    now, state, members = problem.now[0], problem.state, problem.members
    if now["restored"] == 0:
        for p in range(now["active"], now["size"]):
            state[GRADIENT, p] = state[TARGET, p]
    for j in range(now["restored"], now["size"]):
        if state[BETA, j] != 0.0:
            now["restored"] = j
            if row_of[members[j]] < 0:
                return as_int(members[j])
            row, beta = rows[row_of[members[j]]], splat(state[BETA, j])
            for p in range(now["active"], now["size"], LANES):
                store(state[GRADIENT], p, load(state[GRADIENT], p) - beta * pick(row, members, p))
    now["restored"] = now["active"] = now["size"]
    return -1


@kernel
def _certify(problem: Problem) -> None:
    now, state = problem.now[0], problem.state
    largest = squared_norm = dual = 0.0
    for j in range(now["size"]):
        largest = max(largest, abs(state[BETA, j]))
    top, bottom, free_sum, n_free = -np.inf, np.inf, 0.0, 0
    for j in range(now["size"]):
        can_rise = state[BETA, j] < state[HIGH, j] - _ON_BOUND * largest
        can_fall = state[BETA, j] > state[LOW, j] + _ON_BOUND * largest
        if can_rise and can_fall:
            free_sum, n_free = free_sum + state[GRADIENT, j], n_free + 1
        elif can_rise:
            top = max(top, state[GRADIENT, j])
        elif can_fall:
            bottom = min(bottom, state[GRADIENT, j])
    # Without a free member every b in an interval is optimal, and the middle is the custom.
    offset = free_sum / n_free if n_free > 0 else 0.5 * (top + bottom)
    if not abs(offset) < np.inf:
        offset = top if top > -np.inf else bottom if bottom < np.inf else 0.0

    hinge = intrusion = 0.0
    for j in range(now["size"]):
        squared_norm += state[BETA, j] * (state[TARGET, j] - state[GRADIENT, j])
        dual += abs(state[BETA, j])
        slack = max(state[TARGET, j] * (state[GRADIENT, j] - offset), 0.0)
        cost = state[HIGH, j] - state[LOW, j]
        if cost < np.inf:
            hinge += cost * slack
        else:  # a hard margin is made feasible by scaling f up
            intrusion = max(intrusion, slack)
    primal = 0.5 * squared_norm / (1.0 - intrusion) ** 2 + hinge if intrusion < 1.0 else np.inf
    now["offset"], now["n_free"] = offset, n_free
    now["gap"] = max(primal - (dual - 0.5 * squared_norm), 0.0)
