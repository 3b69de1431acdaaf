"""A Cholesky factor that atoms enter and leave, for the homotopy and for matching pursuit.

The *working set* is a few atoms, each in a column of U. The first k are *active*, and U has k
rows with UᵀU = G[active, working]. Carrying the inactive columns along means that an atom's
pivot and rate are known before it enters. With z = U⁻ᵀt for the active atoms' targets t, the
direction U⁻¹z solves G d = t, and every working atom's rate G d is Uᵀz.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsrc._constants import Indices, Matrix, Vector
from fastsrc._jit.decorators import allocating_kernel, kernel
from fastsrc._kernels.linalg.cholesky import (
    back_substitute,
    eliminate,
    forward_substitute,
    subtract_tile,
)
from fastsrc._kernels.support.buffers import BLOCK, as_int, inner, new_matrix, row_length
from fastsrc._kernels.support.simd import LANES, load, splat, store

# Rows of ``state`` that move with their atom's column.
SLOT = 0  # its number in order of arrival
COEF, CORRELATION = 1, 2  # β, and the inner product with the residual
DIRECTION, RATE = 3, 4  # how fast β rises and the correlation falls
PIVOT = 5  # squared distance from the span of the active atoms
SIGN, WEIGHT, BLOCKED = 6, 7, 8  # σ, the l1 penalty's factor, and 1 if found dependent
OLD_DIRECTION, OLD_RATE, COEF_DRIFT, CORRELATION_DRIFT = 9, 10, 11, 12  # see safe_rule
N_MOVING = 13
# Rows that belong to U's rows, that are by slot, or that are scratch.
Z, INVERSE, SCALE, FIRST_REMOVED, SECOND_REMOVED, STEP = range(13, 19)
_N_ROWS = 19

_NOW = np.dtype(
    [(name, np.int64) for name in ("active", "working", "events", "events_at_scan", "free_event")]
    + [(name, np.float64) for name in ("lam", "first_lam", "squared_residual", "least_pivot")]
    + [(name, np.float64) for name in ("scan_lam", "drift_rate", "horizon", "slack", "final_slack")]
)


class ActiveSet(NamedTuple):
    """One query's solver state. A register of zeros follows the working columns."""

    now: NDArray[Any]  # one record of scalars
    state: Matrix
    U: Matrix
    gram: Matrix  # lower triangle, by slot
    atoms: Indices  # by slot


@allocating_kernel
def new_active_set() -> ActiveSet:
    """An empty set with no room."""
    nothing = np.empty((0, 0), np.float64)
    return ActiveSet(np.empty(1, _NOW), nothing, nothing, nothing, np.empty(0, np.uint32))


def blank_active_set(room: int = 0) -> ActiveSet:
    """For Python callers: an empty set as ``with_room`` would leave it."""
    state, U, gram = (new_matrix(rows, room) for rows in (_N_ROWS, room, room))
    state.fill(0.0)
    return ActiveSet(np.empty(1, _NOW), state, U, gram, np.zeros(room, np.uint32))


@kernel
def has_room(chosen: ActiveSet, count: int) -> bool:
    """Whether ``count`` more atoms fit in the working set."""
    return chosen.now[0]["working"] + count + 2 * BLOCK <= len(chosen.atoms)


@allocating_kernel
def with_room(old: ActiveSet, count: int) -> ActiveSet:
    """A copy of the set with room for ``count`` more atoms, and some to spare."""
    room = row_length(3 * (old.now[0]["working"] + count) // 2 + 2 * BLOCK)
    # Only the pages that are written take memory.
    U, gram = new_matrix(room, room), new_matrix(room, room)
    state, atoms = new_matrix(as_int(_N_ROWS), room), np.empty(room, np.uint32)
    new = ActiveSet(old.now, state, U, gram, atoms)
    _move(old, new)
    return new


@kernel
def _move(old: ActiveSet, new: ActiveSet) -> None:
    active, working = old.now[0]["active"], old.now[0]["working"]
    for j in range(len(new.atoms)):
        new.atoms[j] = old.atoms[j] if j < working else np.uint32(0)
        for field in range(_N_ROWS):
            new.state[field, j] = old.state[field, j] if j < working else 0.0
    for i in range(working):
        for j in range(i + 1):
            new.gram[i, j] = old.gram[i, j]
    for i in range(active):
        for j in range(i & -BLOCK, working + BLOCK):
            new.U[i, j] = old.U[i, j]


@kernel
def start(chosen: ActiveSet, squared_norm: float) -> None:
    """Empty the set, for a query of this squared norm."""
    now = chosen.now[0]
    now["active"] = now["working"] = now["events"] = now["events_at_scan"] = 0
    now["squared_residual"], now["least_pivot"] = squared_norm, 1.0


@kernel
def atom_at(chosen: ActiveSet, column: int) -> int:
    """The atom in a column."""
    return as_int(chosen.atoms[int(chosen.state[SLOT, column])])


@kernel
def add_column(chosen: ActiveSet, slot: int, atom: int, correlation: float, weight: float) -> None:
    """Begin to add an atom; its row of ``gram`` and ``factor_new_columns`` must follow."""
    for field in range(N_MOVING):
        chosen.state[field, slot] = 0.0
    chosen.atoms[slot], chosen.state[SLOT, slot] = atom, slot
    chosen.state[CORRELATION, slot], chosen.state[WEIGHT, slot] = correlation, weight


@kernel
def factor_new_columns(chosen: ActiveSet, stop: int) -> None:
    """Finish adding the slots up to ``stop``, by one triangular solve for all of them."""
    now, state, U, gram = chosen.now[0], chosen.state, chosen.U, chosen.gram
    active, begin = now["active"], now["working"]
    now["working"] = stop
    for j in range(begin, stop):
        state[PIVOT, j] = gram[j, j]
    for field in range(N_MOVING):
        store(state[field], stop, splat(0.0))
    if stop == begin + 1:
        _factor_one_column(chosen, begin)
    for first in range(0, active * (stop > begin + 1), BLOCK):
        for i in range(first, first + BLOCK):
            slot, filled = int(state[SLOT, i] if i < active else 0.0), begin
            if i < active:
                filled = stop
                for j in range(begin, stop):
                    U[i, j] = gram[j, slot]
            for j in range(filled, stop + BLOCK):
                U[i, j] = 0.0
        for j in range(begin, stop, BLOCK):
            subtract_tile(U, U, U, first, first, j)
        for i in range(first, min(first + BLOCK, active)):
            eliminate(U, i, first, begin, stop, state[INVERSE, i])
            _count_row(state, U[i], state[Z, i], 1.0, begin, stop)


@kernel
def _factor_one_column(chosen: ActiveSet, column: int) -> None:
    """A tile would spend all but one of its lanes on nothing."""
    active, state, U = chosen.now[0]["active"], chosen.state, chosen.U
    new = state[STEP]
    for i in range(active):
        new[i] = chosen.gram[column, int(state[SLOT, i])]
    store(new, active, splat(0.0))
    forward_substitute(U, state[INVERSE], active, new)
    for i in range(active):
        U[i, column] = new[i]
        for j in range(column + 1, column + 1 + BLOCK, LANES):
            store(U[i], j, splat(0.0))
    state[PIVOT, column] -= inner(new[:active], new)
    state[RATE, column] += inner(new[:active], state[Z])


@kernel
def _count_row(state: Matrix, row: Vector, z: float, sign: float, begin: int, stop: int) -> None:
    """Put a row of U into the pivots and rates, or with ``sign`` -1 take it out."""
    for j in range(begin, stop, LANES):
        part = load(row, j) * splat(sign)
        store(state[PIVOT], j, load(state[PIVOT], j) - part * load(row, j))
        store(state[RATE], j, load(state[RATE], j) + part * splat(z))


@kernel
def enter(chosen: ActiveSet, column: int, shortfall: float) -> None:
    """Make an atom active, with a target that is ``shortfall`` above its present rate."""
    now, state, U = chosen.now[0], chosen.state, chosen.U
    k, working = now["active"], now["working"]
    for field in range(N_MOVING):
        state[field, k], state[field, column] = state[field, column], state[field, k]
    for p in range(k):
        U[p, k], U[p, column] = U[p, column], U[p, k]
    row, own = U[k], int(state[SLOT, k])
    store(row, k & -LANES, splat(0.0))
    for j in range(k, working):
        other = int(state[SLOT, j])
        row[j] = chosen.gram[max(own, other), min(own, other)]
    store(row, working, splat(0.0))
    now["least_pivot"] = min(now["least_pivot"], state[PIVOT, k])
    state[INVERSE, k] = 1.0 / math.sqrt(state[PIVOT, k])
    state[Z, k] = shortfall * state[INVERSE, k]
    _new_row(U, k, working, state[INVERSE, k])
    _count_row(state, U[k], state[Z, k], 1.0, k, working)
    now["active"] = k + 1
    _solve_direction(chosen)


@kernel
def _new_row(U: Matrix, k: int, stop: int, factor: float) -> None:
    """``eliminate`` for a deep row: four rows at a time, each read along its length."""
    row, begin, whole = U[k], k & -LANES, k & -4
    for p in range(0, whole, 4):
        a, b, c, d = U[p], U[p + 1], U[p + 2], U[p + 3]
        fa, fb, fc, fd = splat(a[k]), splat(b[k]), splat(c[k]), splat(d[k])
        for j in range(begin, stop, LANES):
            part = (fa * load(a, j) + fb * load(b, j)) + (fc * load(c, j) + fd * load(d, j))
            store(row, j, load(row, j) - part)
    eliminate(U, k, whole, begin, stop, factor)


@kernel
def leave(chosen: ActiveSet, column: int) -> None:
    """Make an atom inactive: move its column last, and rotate U back into a triangle."""
    now, state, U = chosen.now[0], chosen.state, chosen.U
    last, working = now["active"] - 1, now["working"]
    for field in range(N_MOVING):
        _rotate_left(state[field], column, last, state[field, column])
    for p in range(last + 1):
        _rotate_left(U[p], max(column, p - 1), last, U[p, column] if p <= column else 0.0)
    z = state[Z]
    for i in range(column, last):
        upper, lower = U[i], U[i + 1]
        state[INVERSE, i] = 1.0 / math.sqrt(upper[i] * upper[i] + lower[i] * lower[i])
        cos, sin = upper[i] * state[INVERSE, i], lower[i] * state[INVERSE, i]
        for j in range(i, working, LANES):
            above, below = load(upper, j), load(lower, j)
            store(upper, j, splat(cos) * above + splat(sin) * below)
            store(lower, j, splat(cos) * below - splat(sin) * above)
        z[i], z[i + 1] = cos * z[i] + sin * z[i + 1], cos * z[i + 1] - sin * z[i]
    state[PIVOT, last] = 0.0
    _count_row(state, U[last], z[last], -1.0, last, working)
    now["active"] = last
    _solve_direction(chosen)


@kernel
def _rotate_left(row: Vector, begin: int, last: int, final: float) -> None:
    for j in range(begin, last):
        row[j] = row[j + 1]
    row[last] = final


@kernel
def _solve_direction(chosen: ActiveSet) -> None:
    active, state = chosen.now[0]["active"], chosen.state
    store(state[Z], active, splat(0.0))
    for i in range(0, active, LANES):
        store(state[DIRECTION], i, load(state[Z], i))
    store(state[DIRECTION], active, splat(0.0))
    back_substitute(chosen.U, state[INVERSE], active, state[DIRECTION])
