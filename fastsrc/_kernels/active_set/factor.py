"""A Cholesky factor that atoms enter and leave, with the columns of the atoms that may enter.

The k *active* atoms have UᵀU = G[active, active]. Each candidate has a column
u = U⁻ᵀG[active, candidate], so that it can enter without a triangular solve. The code is
β = U⁻¹(y − λz), which leaves a candidate the correlation (product − u·y) + λ u·z with the
residual: its *intercept*, plus λ times its *rate*. Matching pursuit has z = 0.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsrc._constants import Indices, Matrix, Vector
from fastsrc._jit.decorators import allocating_kernel, kernel, step_kernel
from fastsrc._kernels.linalg.triangular import solve_back, solve_back_two
from fastsrc._kernels.support.buffers import BLOCK, as_int, padded, row_length, zero_matrix
from fastsrc._kernels.support.simd import (
    LANES,
    Lanes,
    any_above,
    counting,
    larger,
    load,
    only_above,
    pack,
    repeat,
    smaller,
    splat,
    store,
)

MOST_STEPS = 2 * BLOCK  # in a round
STEPS_AMONG_ALL = (
    4  # of the homotopy, where every atom is a candidate and so a step is dear to undo
)

# Rows of both ``by_row`` and ``by_column``: the cosine with the query, and the l1 penalty's factor.
PRODUCT, WEIGHT = 0, 1
# The rest of ``by_row``. INVERSE is 1 / U[i, i], and the last three are scratch.
SIGN, Y, Z, INVERSE, SQUARED_RESIDUAL, COEF, LABEL, FIT = range(2, 10)
# The rest of ``by_column``. BOUND is the weight, or infinity for an atom that cannot enter now;
# a free column has an infinite weight. The next three are for holding out, and two are scratch.
INTERCEPT, RATE, BOUND, SCALE, FIRST_REMOVED, SECOND_REMOVED, KEY, TIED = range(2, 10)
_N_FIELDS = 10
# Columns of ``knots``: the coefficients before the round and after each step, and their slopes.
BEFORE, AFTER, SLOPES = BLOCK - 1, BLOCK, BLOCK + MOST_STEPS
PANEL = SLOPES + MOST_STEPS  # a register of columns on their way in
_N_KNOTS = (PANEL + BLOCK) | BLOCK
_STEP_FIELDS = 8

_NOW = np.dtype(
    [(name, np.int64) for name in ("active", "width", "first", "steps", "leaving", "is_over")]
    + [(name, np.int64) for name in ("events", "most_active", "n_linked")]
    + [(name, np.float64) for name in ("first_lam", "horizon", "stretch")]
)


class ActiveSet(NamedTuple):
    """One query's solver state. Its round began with ``first`` atoms and has taken ``steps``."""

    now: NDArray[Any]  # one record of scalars
    U: Matrix
    atoms: Indices  # by row
    linked: Indices  # scratch: the rows in which a column is not zero
    by_row: Matrix
    knots: Matrix  # by row
    columns: Matrix  # ``width`` of them, in whole registers
    candidates: Indices  # by column
    places: Indices  # by column: the candidate's place in the survey
    by_column: Matrix
    by_step: Matrix  # the solver's own record of the round


@allocating_kernel
def new_active_set(rows: int, width: int) -> ActiveSet:
    """An empty set with room for this many active atoms and candidates."""
    rows, width, n_fields = row_length(rows + MOST_STEPS), row_length(width), as_int(_N_FIELDS)
    return ActiveSet(
        np.zeros(1, _NOW),
        zero_matrix(rows, rows),
        np.zeros(rows, np.uint32),
        np.zeros(rows, np.uint32),
        zero_matrix(n_fields, rows),
        zero_matrix(rows, as_int(_N_KNOTS)),
        zero_matrix(rows, width),
        np.zeros(width, np.uint32),
        np.zeros(width, np.uint32),
        zero_matrix(n_fields, width),
        zero_matrix(as_int(_STEP_FIELDS), row_length(as_int(MOST_STEPS))),
    )


@step_kernel
def room_of(chosen: ActiveSet) -> tuple[int, int]:
    """How many active atoms a round may start with, and how many candidates."""
    return len(chosen.atoms) - MOST_STEPS - BLOCK, len(chosen.candidates) - BLOCK


@step_kernel
def has_room(chosen: ActiveSet, width: int) -> bool:
    """Whether another round fits, among this many candidates."""
    room = room_of(chosen)
    return chosen.now[0]["active"] <= room[0] and width <= room[1]


@allocating_kernel
def with_room(old: ActiveSet, width: int) -> ActiveSet:
    """A copy of the set, between two rounds, with that room and some to spare."""
    active, (rows, old_width) = old.now[0]["active"], room_of(old)
    rows = rows if active <= rows else active + active // 4 + MOST_STEPS
    new = new_active_set(rows, old_width if width <= old_width else width + width // 4)
    for source, target in (
        (old.U, new.U),
        (old.by_row, new.by_row),
        (old.knots, new.knots),
        (old.columns, new.columns),
        (old.by_column, new.by_column),
    ):
        for i in range(len(source)):
            _copy(source[i], target[i])
    _copy(old.atoms, new.atoms)
    _copy(old.candidates, new.candidates)
    _copy(old.places, new.places)
    return ActiveSet(old.now, *new[1:-1], old.by_step)


@kernel
def _copy(source: NDArray[Any], target: NDArray[Any]) -> None:
    for i in range(len(source)):
        target[i] = source[i]


@step_kernel
def start(chosen: ActiveSet) -> None:
    """Empty the set."""
    now = chosen.now[0]
    now["active"] = now["width"] = now["events"] = now["most_active"] = 0


@step_kernel
def watch_all(
    chosen: ActiveSet, products: Vector, lengths: Vector, scale: Vector, count: int
) -> None:
    """Make all the atoms candidates of an empty set, in order. The vectors are padded."""
    by_column, width = chosen.by_column, (count + LANES - 1) & -LANES
    for j in range(0, count, LANES):
        store(by_column[PRODUCT], j, load(products, j))
        store(by_column[INTERCEPT], j, load(products, j))
        store(by_column[RATE], j, splat(0.0))
        weight = splat(1.0) / larger(load(lengths, j), splat(1e-300))
        store(by_column[WEIGHT], j, weight)
        store(by_column[BOUND], j, weight)
        store(by_column[SCALE], j, load(scale, j))
    for j in range(width):
        chosen.candidates[j] = j
    chosen.now[0]["width"] = width


@step_kernel
def begin_round(chosen: ActiveSet) -> None:
    """Count the steps from here."""
    now = chosen.now[0]
    now["first"], now["steps"], now["leaving"], now["is_over"] = now["active"], 0, -1, False


@step_kernel
def lowest_above(chosen: ActiveSet, limit: float) -> int:
    """The column of the lowest atom whose KEY exceeds the limit, which some atom's does."""
    keys, tied, count = chosen.by_column[KEY], chosen.by_column[TIED], 0
    for j in range(0, chosen.now[0]["width"], LANES):
        if any_above(load(keys, j), splat(limit)):
            count = pack(tied, count, counting(j), load(keys, j), splat(limit))
    column = int(tied[0])
    for i in range(1, count):
        if chosen.candidates[int(tied[i])] < chosen.candidates[column]:
            column = int(tied[i])
    return column


@step_kernel
def next_pivot(chosen: ActiveSet, column: int) -> float:
    """Copy a column to U, and return its atom's squared distance from the active atoms' span."""
    k, U, columns = chosen.now[0]["active"], chosen.U, chosen.columns
    for p in range(3):
        columns[k + p, column] = 0.0
    count, a, b, c, d = 0, 0.0, 0.0, 0.0, 0.0
    for first in range(0, k, 4):  # or the loop's end would be guessed wrong at every step
        for p in range(4):
            entry = U[first + p, k] = columns[first + p, column]
            a, b, c, d = b, c, d, a + entry * entry
            chosen.linked[count] = first + p
            count += abs(entry) > 0.0
    chosen.now[0]["n_linked"] = count
    pivot = 1.0 - (a + b + c + d)
    U[k, k] = math.sqrt(max(pivot, 0.0))
    return pivot


@step_kernel
def project(chosen: ActiveSet, column: int) -> None:
    """After `next_pivot`, set the next row of ``columns`` to a column's products with them all."""
    width = chosen.now[0]["width"]
    # Each case is compiled for its own number of sums, which then stay in registers. A sum waits
    # for its last addition, so a spare one, past the width, costs less than a further pass.
    j = 0
    while j < width:
        left = (width - j) // LANES
        if left > 8 and left != 11 and left != 12:
            j = _new_entries(chosen, column, j, 10)
        elif left > 6:
            j = _new_entries(chosen, column, j, 8)
        elif left > 4:
            j = _new_entries(chosen, column, j, 6)
        elif left == 4:
            j = _new_entries(chosen, column, j, 4)
        elif left > 1:
            j = _new_entries(chosen, column, j, 3)
        else:
            j = _new_entries(chosen, column, j, 1)


@step_kernel
def enter(chosen: ActiveSet, column: int, y: float, z: float) -> None:
    """Make a candidate active, after `project`.

    The next row of ``columns`` must have been subtracted from its cosines with the candidates.
    """
    now, by_row, by_column = chosen.now[0], chosen.by_row, chosen.by_column
    k, width, columns = now["active"], now["width"], chosen.columns
    chosen.atoms[k], by_row[Y, k], by_row[Z, k] = chosen.candidates[column], y, z
    by_row[PRODUCT, k], by_row[WEIGHT, k] = by_column[PRODUCT, column], by_column[WEIGHT, column]
    by_row[INVERSE, k] = 1.0 / chosen.U[k, k]
    for j in range(0, width, LANES):
        entries = load(columns[k], j) * repeat(by_row[INVERSE], k)
        store(columns[k], j, entries)
        _count_row(by_column, j, entries, y, z)
    now["active"] = k + 1


@step_kernel
def _new_entries(chosen: ActiveSet, column: int, j: int, count: int) -> int:
    """Take the rows above out of so many registers of the next row; return the column after."""
    k, columns = chosen.now[0]["active"], chosen.columns
    a = b = c = d = e = f = g = h = u = v = splat(0.0)
    for i in range(chosen.now[0]["n_linked"]):
        row = columns[chosen.linked[i]]
        x = repeat(row, column)
        a += x * load(row, j)
        if count > 1:
            b, c = b + x * load(row, j + LANES), c + x * load(row, j + 2 * LANES)
        if count > 3:
            d += x * load(row, j + 3 * LANES)
        if count > 4:
            e, f = e + x * load(row, j + 4 * LANES), f + x * load(row, j + 5 * LANES)
        if count > 6:
            g, h = g + x * load(row, j + 6 * LANES), h + x * load(row, j + 7 * LANES)
        if count > 8:
            u, v = u + x * load(row, j + 8 * LANES), v + x * load(row, j + 9 * LANES)
    for n, sums in enumerate((a, b, c, d, e, f, g, h, u, v)):
        if n < count:
            store(columns[k], j + n * LANES, sums)
    return j + count * LANES


@step_kernel
def _count_row(by_column: Matrix, j: int, entries: Lanes, y: float, z: float) -> None:
    store(by_column[INTERCEPT], j, load(by_column[INTERCEPT], j) - entries * splat(y))
    if z != 0.0:  # matching pursuit is compiled without this
        store(by_column[RATE], j, load(by_column[RATE], j) + entries * splat(z))


@step_kernel
def undo(chosen: ActiveSet, active: int) -> None:
    """Keep only the first so many active atoms. A dependent candidate may then enter again."""
    now, by_row, by_column = chosen.now[0], chosen.by_row, chosen.by_column
    for p in range(now["active"] - 1, active - 1, -1):
        row, y, z = chosen.columns[p], by_row[Y, p], by_row[Z, p]
        for j in range(0, now["width"], LANES):
            _count_row(by_column, j, load(row, j), -y, -z)
            store(by_column[BOUND], j, load(by_column[WEIGHT], j))
    now["active"] = active


@kernel
def leave(chosen: ActiveSet, row: int, lam: float) -> None:
    """Remove the active atom whose coefficient is zero at λ, and rotate U into a triangle again."""
    now, by_row, U = chosen.now[0], chosen.by_row, chosen.U
    last = now["active"] - 1
    for p in range(row, last):
        chosen.atoms[p], chosen.knots[p, BEFORE] = chosen.atoms[p + 1], chosen.knots[p + 1, BEFORE]
        for field in (PRODUCT, WEIGHT, SIGN):
            by_row[field, p] = by_row[field, p + 1]
    for p in range(row + 1):
        for j in range(row, last, LANES):
            store(U[p], j, load(U[p], j + 1))
    for p in range(row, last):
        upper, lower = U[p], U[p + 1]
        inverse = by_row[INVERSE, p] = 1.0 / math.sqrt(upper[p] ** 2 + lower[p + 1] ** 2)
        cos, sin = upper[p] * inverse, lower[p + 1] * inverse
        _rotate(upper, lower, as_int(1), p, last, cos, sin)
        _rotate(chosen.columns[p], chosen.columns[p + 1], as_int(0), 0, now["width"], cos, sin)
        for field in (Y, Z):
            above, below = by_row[field, p], by_row[field, p + 1]
            by_row[field, p] = cos * above + sin * below
            by_row[field, p + 1] = cos * below - sin * above
    by_row[Y, last] = lam * by_row[Z, last]  # so but for rounding, which would move correlations
    undo(chosen, last)


@step_kernel
def _rotate(
    upper: Vector, lower: Vector, shift: int, start: int, stop: int, cos: float, sin: float
) -> None:
    for j in range(start, stop, LANES):
        above, below = load(upper, j), load(lower, j + shift)
        store(upper, j, splat(cos) * above + splat(sin) * below)
        store(lower, j, splat(cos) * below - splat(sin) * above)


@step_kernel
def solve_steps(chosen: ActiveSet, field: int, step: int, place: int) -> None:
    """Put in ``knots``, from column ``place`` on, U⁻¹y or U⁻¹z during each of a block of steps."""
    now, right, knots = chosen.now[0], chosen.by_row[field], chosen.knots
    count = min(BLOCK, now["steps"] - step)
    size = now["first"] + step + count - 1
    for b in range(0, count, LANES):
        sizes = smaller(counting(now["first"] + step + b), splat(size))
        for p in range(padded(now["active"])):
            store(knots[p], place + b, only_above(repeat(right, p), sizes, splat(p)))
    if LANES < BLOCK and count > LANES:
        solve_back_two(chosen.U, chosen.by_row[INVERSE], size, knots, place)
    else:
        solve_back(chosen.U, chosen.by_row[INVERSE], size, knots, place)
