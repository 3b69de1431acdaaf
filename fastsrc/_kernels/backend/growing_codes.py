"""The homotopy and matching pursuit on a plain Gram matrix, with every atom a candidate."""

import math
from typing import NamedTuple

import numpy as np

from fastsrc._constants import AT_LAM, STOP_NAMES, Matrix, Vector
from fastsrc._jit.decorators import allocating_kernel, kernel, step_kernel
from fastsrc._kernels.active_set import homotopy as path
from fastsrc._kernels.active_set import pursuit
from fastsrc._kernels.active_set.factor import (
    COEF,
    STEPS_AMONG_ALL,
    ActiveSet,
    begin_round,
    has_room,
    new_active_set,
    project,
    start,
    watch_all,
    with_room,
)
from fastsrc._kernels.backend.functions import check_gram, check_products
from fastsrc._kernels.support.buffers import as_int, fill, padded, zeros


class Dictionary(NamedTuple):
    """The atoms, and room for a query. The vectors are padded."""

    gram: Matrix
    scale: Vector  # 1 / norm, or 0
    lengths: Vector  # the norms, over the longest
    longest: float
    cosines: Vector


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
    limit = path.Limit(len(products) + 1 if s is None else as_int(s), float(eps), float(lam))
    atoms, chosen = prepare(gram)
    last, stop, _ = knots(atoms, chosen, products, float(query_norm), limit, positive, False)
    return last[0, :-1], last[0, -1], STOP_NAMES[stop]


def omp(
    gram: Matrix, products: Vector, query_norm: float, s: int | None = None, eps: float = 0.0
) -> tuple[Vector, str]:
    """What `fastsrc.backend.omp` compiles as."""
    limit = path.Limit(len(products) + 1 if s is None else as_int(s), float(eps), 0.0)
    (atoms, chosen), coef = prepare(gram), np.empty(len(products), np.float64)
    stop, _ = pursue(atoms, chosen, products, float(query_norm), limit, coef)
    return coef, STOP_NAMES[stop]


@allocating_kernel
def prepare(gram: Matrix) -> tuple[Dictionary, ActiveSet]:
    """What any number of queries share."""
    check_gram(gram)
    size, longest = len(gram), 0.0
    scale, lengths = zeros(size), zeros(size)
    for j in range(size):
        if gram[j, j] < 0.0:
            raise ValueError("gram has a negative diagonal; pass the atoms' inner products")
        longest = max(longest, math.sqrt(gram[j, j]))
    for j in range(size):
        if gram[j, j] > 0.0:
            scale[j], lengths[j] = 1.0 / math.sqrt(gram[j, j]), math.sqrt(gram[j, j]) / longest
    atoms = Dictionary(gram, scale, lengths, longest if longest > 0.0 else 1.0, zeros(size))
    return atoms, new_active_set(as_int(0), size)


@kernel
def _begin(
    atoms: Dictionary, chosen: ActiveSet, products: Vector, query_norm: float, limit: path.Limit
) -> float:
    """Check a query and make every atom its candidate. Returns the norm to divide by."""
    check_products(atoms.gram, products)
    if limit.s < 1 or not (0.0 <= limit.eps < np.inf and 0.0 <= limit.lam < np.inf):
        raise ValueError("s must be at least 1, and eps and lam finite and at least 0")
    if not 0.0 <= query_norm < np.inf:
        raise ValueError("query_norm must be finite and at least 0")
    norm = query_norm if query_norm > 0.0 else 1.0
    for j in range(len(products)):
        if abs(products[j]) > 1.001 * query_norm * math.sqrt(atoms.gram[j, j]):
            raise ValueError(
                "a product exceeds its atom's norm times query_norm; pass the true norm"
            )
        atoms.cosines[j] = products[j] * atoms.scale[j] / norm
    start(chosen)
    watch_all(chosen, atoms.cosines, atoms.lengths, atoms.scale, len(products))
    return norm


@step_kernel
def _fill_next_row(atoms: Dictionary, chosen: ActiveSet, atom: int) -> None:
    row, size = chosen.columns[chosen.now[0]["active"]], len(atoms.gram)
    products, scale = atoms.gram[atom], atoms.scale[atom]
    project(chosen, atom)
    for j in range(size):
        row[j] = products[j] * scale * atoms.scale[j] - row[j]
    fill(row[size : padded(size)], 0.0)


@step_kernel
def _copy_code(atoms: Dictionary, chosen: ActiveSet, size: int, norm: float, out: Vector) -> None:
    fill(out, 0.0)
    for p in range(size):
        j = chosen.atoms[p]
        out[j] = chosen.by_row[COEF, p] * atoms.scale[j] * norm


@allocating_kernel
def knots(
    atoms: Dictionary,
    chosen: ActiveSet,
    products: Vector,
    query_norm: float,
    given: path.Limit,
    positive: bool,
    keep_all: bool,
) -> tuple[Matrix, int, ActiveSet]:
    """A row of coefficients and then λ for every knot, or for the last; the stop; and the set."""
    norm, size = _begin(atoms, chosen, products, query_norm, given), len(products)
    unit, now = norm * atoms.longest, chosen.now[0]
    rules = path.Rules(positive, path.EVENTS_PER_ATOM)
    limit = path.Limit(given.s, given.eps / norm, given.lam / unit)
    path.begin_path(chosen, atoms.cosines, atoms.lengths, size, positive, query_norm > 0.0)
    rows, count = np.zeros((2, size + 1), np.float64), 1
    rows[0, size] = max(now["first_lam"] * unit, given.lam)
    while True:
        if not has_room(chosen, size):
            chosen = with_room(chosen, size)
        begin_round(chosen)
        column = path.next_entry(chosen, limit, positive, STEPS_AMONG_ALL)
        while column >= 0:
            _fill_next_row(atoms, chosen, column)
            path.enter_path(chosen, column)
            column = path.next_entry(chosen, limit, positive, STEPS_AMONG_ALL)
        for step in range(now["steps"]):
            stop, lam = path.stop_within(chosen, step, limit, rules)
            reached = given.lam if stop == AT_LAM else max(lam * unit, given.lam)
            count += keep_all and reached < rows[count - 1, size]
            if count == len(rows):
                rows = np.concatenate((rows, rows))
            if keep_all or stop != path.MOVING:
                _copy_code(
                    atoms, chosen, path.code_within(chosen, step, lam), norm, rows[count - 1]
                )
                rows[count - 1, size] = reached
            if stop != path.MOVING:
                return rows[:count], stop, chosen
        path.keep_steps(chosen, now["steps"])
        path.let_leave(chosen)


@allocating_kernel
def pursue(
    atoms: Dictionary,
    chosen: ActiveSet,
    products: Vector,
    query_norm: float,
    limit: path.Limit,
    coef: Vector,
) -> tuple[int, ActiveSet]:
    """Set ``coef``; return the stop, and the set."""
    norm, now = _begin(atoms, chosen, products, query_norm, limit), chosen.now[0]
    pursuit.begin_pursuit(chosen, query_norm > 0.0)
    while pursuit.stop_at(chosen, now["active"], limit.s, limit.eps / norm) == pursuit.EXHAUSTED:
        if not has_room(chosen, len(products)):
            chosen = with_room(chosen, len(products))
        begin_round(chosen)
        column = pursuit.next_winner(chosen)
        if column < 0:
            break
        _fill_next_row(atoms, chosen, column)
        pursuit.refit(chosen, column)
    pursuit.code_of(chosen, now["active"])
    _copy_code(atoms, chosen, now["active"], norm, coef)
    return pursuit.stop_at(chosen, now["active"], limit.s, limit.eps / norm), chosen
