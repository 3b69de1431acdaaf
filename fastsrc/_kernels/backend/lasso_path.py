"""The homotopy on a plain Gram matrix, with every atom in the working set."""

import math

import numpy as np

from fastsrc._constants import AT_LAM, COSINE, STOP_NAMES, ZERO_COEF, Matrix, Vector
from fastsrc._jit.decorators import allocating_kernel
from fastsrc._kernels.active_set.cholesky_update import (
    COEF,
    SIGN,
    ActiveSet,
    add_column,
    atom_at,
    factor_new_columns,
    new_active_set,
    start,
    with_room,
)
from fastsrc._kernels.active_set.homotopy import EVENTS_PER_ATOM, MOVING, advance
from fastsrc._kernels.backend.functions import check_system
from fastsrc._kernels.support.buffers import as_int, fill


def homotopy(
    gram: Matrix,
    products: Vector,
    query_norm: float,
    s: int | None = None,
    eps: float = 0.0,
    lam: float = 0.0,
    positive: bool = False,
) -> tuple[Vector, float, str]:
    """What `fastsrc.backend.homotopy` compiles as."""
    most = len(products) + 1 if s is None else as_int(s)
    last, stop = knots(
        gram, products, float(query_norm), most, float(eps), float(lam), positive, False
    )
    return last[0, :-1], last[0, -1], STOP_NAMES[stop]


@allocating_kernel
def knots(
    gram: Matrix,
    products: Vector,
    query_norm: float,
    s: int,
    eps: float,
    lam: float,
    positive: bool,
    keep_all: bool,
) -> tuple[Matrix, int]:
    """A row of coefficients and then λ for every knot, or for the last; and the stop."""
    check_system(gram, products)
    if s < 1 or not (0.0 <= eps < np.inf and 0.0 <= lam < np.inf and 0.0 <= query_norm < np.inf):
        raise ValueError("s must be at least 1; query_norm, eps and lam finite and at least 0")
    size, norm = len(products), query_norm if query_norm > 0.0 else 1.0
    scale, longest = np.empty(size, np.float64), 0.0
    for j in range(size):
        if gram[j, j] < 0.0 or abs(products[j]) > 1.001 * query_norm * math.sqrt(gram[j, j]):
            raise ValueError(
                "a product exceeds its atom's norm times query_norm; pass the true norm"
            )
        scale[j] = 1.0 / math.sqrt(gram[j, j]) if gram[j, j] > 0.0 else 0.0
        longest = max(longest, math.sqrt(gram[j, j]))
    longest = longest if longest > 0.0 else 1.0
    chosen = _whole_working_set(gram, products, scale, norm, longest, positive)
    now, unit = chosen.now[0], norm * longest

    rows, count, stop = np.empty((2, size + 1), np.float64), 0, MOVING
    while True:
        reached = lam if stop == AT_LAM else max(now["lam"] * unit, lam)
        if count == 0 or (keep_all and reached < rows[count - 1, size]):
            count += 1
        if count == len(rows):
            rows = np.concatenate((rows, rows))
        if keep_all or stop != MOVING:
            fill(rows[count - 1], 0.0)
            for a in range(now["active"]):
                j, coef = atom_at(chosen, a), chosen.state[COEF, a]
                if chosen.state[SIGN, a] * coef > ZERO_COEF:
                    rows[count - 1, j] = coef * scale[j] * norm
            rows[count - 1, size] = reached
        if stop != MOVING:
            return rows[:count], stop
        now["free_event"] = now["events"]  # no atom is outside the set
        stop = advance(chosen, s, eps / norm, lam / unit, positive, as_int(EVENTS_PER_ATOM))


@allocating_kernel
def _whole_working_set(
    gram: Matrix, products: Vector, scale: Vector, norm: float, longest: float, positive: bool
) -> ActiveSet:
    chosen = new_active_set()
    start(chosen, 1.0)
    chosen, first_lam = with_room(chosen, len(products)), 0.0
    for j in range(len(products)):
        c, weight = products[j] * scale[j] / norm, max(scale[j] * longest, 1.0)
        add_column(chosen, j, j, c, weight)
        for other in range(j + 1):
            chosen.gram[j, other] = gram[j, other] * scale[j] * scale[other]
        if c > COSINE or (c < -COSINE and not positive):
            first_lam = max(first_lam, abs(c) / weight)
    factor_new_columns(chosen, len(products))
    chosen.now[0]["lam"] = chosen.now[0]["first_lam"] = first_lam
    return chosen
