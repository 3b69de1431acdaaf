"""Scan all the atoms' correlations, mostly in float32, from the active rows of the Gram matrix.

These only find the atoms that are near a bound, so each comes with a bound on its own error.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsrc._constants import Indices, Vector
from fastsrc._jit.decorators import kernel, step_kernel
from fastsrc._kernels.active_set.factor import AFTER, FIT, ActiveSet
from fastsrc._kernels.active_set.survey import CORRELATION, COSINE_WITH_QUERY, MERIT, Problem
from fastsrc._kernels.dictionary.types import COUNT_GRAM
from fastsrc._kernels.linalg.triangular import store_four
from fastsrc._kernels.support.buffers import BLOCK
from fastsrc._kernels.support.simd import (
    LANES,
    SINGLE_LANES,
    Singles,
    greatest,
    larger,
    load,
    load_singles,
    magnitude,
    repeat,
    repeat_single,
    splat,
    store,
)

Floats = NDArray[np.float32]
Four = tuple[Singles, Singles, Singles, Singles]

_ROUNDING = 2.0**-24
_LARGEST_ERROR = 0.01  # as a share of λ; with more, too many atoms would be suspected
_DEPTH = 24  # rows that are read side by side


@step_kernel
def scan_last_step(problem: Problem, chosen: ActiveSet, lam: float) -> float:
    """Set row CORRELATION to its value after the round's last step; return the error bound."""
    atoms, _, work, survey = problem
    now, factors, exact = chosen.now[0], survey.factors, chosen.by_row[FIT]
    size, n_atoms = now["first"] + now["steps"] - 1, len(atoms.scale)
    first = second = bulk = 0.0
    for p in range(size):
        j = chosen.atoms[p]
        exact[p] = factors[p, 0] = chosen.knots[p, AFTER + now["steps"] - 1] * work.scale[j]
        first += exact[p] * work.removed[0, j]
        second += exact[p] * work.removed[1, j]
        bulk += abs(chosen.knots[p, AFTER + now["steps"] - 1])
    for p in range(size, size + BLOCK):
        exact[p] = factors[p, 0] = 0.0
    cosines, correlations = survey.by_place[COSINE_WITH_QUERY], survey.by_place[CORRELATION]
    error = _error(chosen, size // BLOCK, bulk)
    is_rough = atoms.gram_kind == COUNT_GRAM and error < _LARGEST_ERROR * lam
    if is_rough:
        _combine_rows(atoms.counts, chosen.atoms, factors, size, survey.fits[0])
    elif atoms.gram_kind == COUNT_GRAM:
        _combine_in_float64(atoms.counts, chosen.atoms, exact, size, correlations)
    else:  # reading the rows takes longer than either precision
        _combine_in_float64(atoms.gram, chosen.atoms, exact, size, correlations)
    for j in range(0, n_atoms, LANES):
        fit = load(survey.fits[0], j) if is_rough else load(correlations, j)
        fit -= splat(first) * load(work.removed[0], j) + splat(second) * load(work.removed[1], j)
        store(correlations, j, load(cosines, j) - fit * load(work.scale, j))
    return error if is_rough else error * 2.0**-27


@kernel
def _combine_in_float64(
    products: NDArray[Any], rows: Indices, factors: Vector, size: int, out: Vector
) -> None:
    for j in range(0, len(products), LANES):
        store(out, j, splat(0.0))
    for p in range(0, size, 4):
        a, b = products[rows[p]], products[rows[p + 1]]
        c, d = products[rows[p + 2]], products[rows[p + 3]]
        e, f = repeat(factors, p), repeat(factors, p + 1)
        g, h = repeat(factors, p + 2), repeat(factors, p + 3)
        for j in range(0, len(products), LANES):
            part = load(a, j) * e + load(b, j) * f + load(c, j) * g + load(d, j) * h
            store(out, j, load(out, j) + part)


@kernel
def _combine_rows(
    products: NDArray[Any], rows: Indices, factors: Floats, size: int, out: Floats
) -> None:
    for p in range(0, max(size, 1), BLOCK):
        a, b = products[rows[p]], products[rows[p + 1]]
        c, d = products[rows[p + 2]], products[rows[p + 3]]
        e, f = products[rows[p + 4]], products[rows[p + 5]]
        g, h = products[rows[p + 6]], products[rows[p + 7]]
        upper, lower = _four_factors(factors, p), _four_factors(factors, p + 4)
        for j in range(0, len(products), SINGLE_LANES):
            part = _four_terms((a, b, c, d), upper, j)
            if p + 4 < size:
                part += _four_terms((e, f, g, h), lower, j)
            store(out, j, load_singles(out, j) + part if p > 0 else part)


@step_kernel
def _four_factors(factors: Floats, p: int) -> Four:
    a, b = repeat_single(factors[p], 0), repeat_single(factors[p + 1], 0)
    return a, b, repeat_single(factors[p + 2], 0), repeat_single(factors[p + 3], 0)


@step_kernel
def _four_terms(rows: tuple[NDArray[Any], ...], factors: Four, j: int) -> Singles:
    part = load_singles(rows[0], j) * factors[0] + load_singles(rows[1], j) * factors[1]
    return part + load_singles(rows[2], j) * factors[2] + load_singles(rows[3], j) * factors[3]


@step_kernel
def _error(chosen: ActiveSet, additions: int, bulk: float) -> float:
    """``bulk`` adds up the rows' factors times their norms, and so bounds every partial sum."""
    return _ROUNDING * (additions + 16) * (1.0 + 2.0 * bulk * chosen.now[0]["stretch"])


@step_kernel
def find_stretch(problem: Problem, chosen: ActiveSet) -> None:
    """Record the most that holding out has raised an atom's squared scale by, and so its error."""
    work, removed = problem.work, splat(0.0)
    for j in range(0, len(problem.atoms.scale), LANES):
        scale = load(work.scale, j)
        first, second = load(work.removed[0], j) * scale, load(work.removed[1], j) * scale
        removed = larger(first * first + second * second, removed)
    chosen.now[0]["stretch"] = 1.0 + greatest(removed)


@step_kernel
def scan_each_step(problem: Problem, chosen: ActiveSet, limits: Vector) -> None:
    """Set ``survey.fits`` to the magnitudes of the correlations, for a block of codes.

    Row MERIT is positive for every atom that may exceed the limit of one of the codes.
    """
    atoms, _, work, survey = problem
    now, factors, knots = chosen.now[0], survey.factors, chosen.knots
    size, bulk = now["first"] + now["steps"] - 1, 0.0
    # Three more rows of factors: one for each held-out coordinate, and the limits.
    for b in range(0, BLOCK, LANES):
        first = second = bulks = splat(0.0)
        for p in range(size):
            j = chosen.atoms[p]
            coef = load(knots[p], AFTER + b)
            factor = coef * splat(work.scale[j])
            store(factors[p], b, factor)
            first -= factor * splat(work.removed[0, j])
            second -= factor * splat(work.removed[1, j])
            bulks += magnitude(coef)
        store(factors[size], b, first)
        store(factors[size + 1], b, second)
        bulk = max(bulk, greatest(bulks))
    error = _error(chosen, size, bulk)
    for b in range(BLOCK):
        factors[size + 2, b] = limits[b] - error
    for j in range(0, len(atoms.scale), SINGLE_LANES):
        one, two = load_singles(work.removed[0], j), load_singles(work.removed[1], j)
        for b in range(BLOCK):
            fit = one * repeat_single(factors[size], b) + two * repeat_single(factors[size + 1], b)
            store(survey.fits[b], j, fit)
    if atoms.gram_kind == COUNT_GRAM:
        _add_each_combination(atoms.counts, chosen.atoms, factors, size, survey.fits)
    else:
        _add_each_combination(atoms.gram, chosen.atoms, factors, size, survey.fits)
    for j in range(0, len(atoms.scale), SINGLE_LANES):
        cosine, scale = (
            load_singles(survey.by_place[COSINE_WITH_QUERY], j),
            load_singles(work.scale, j),
        )
        excess = magnitude(cosine - load_singles(survey.fits[0], j) * scale)
        excess -= repeat_single(factors[size + 2], 0)
        for b in range(BLOCK):
            correlation = magnitude(cosine - load_singles(survey.fits[b], j) * scale)
            store(survey.fits[b], j, correlation)
            excess = larger(correlation - repeat_single(factors[size + 2], b), excess)
        store(survey.by_place[MERIT], j, excess)


@kernel
def _add_each_combination(
    products: NDArray[Any], rows: Indices, factors: Floats, size: int, out: Floats
) -> None:
    for first in range(0, size, _DEPTH):
        for j in range(0, len(products), SINGLE_LANES):
            upper, lower = _four_rows(out, 0, j), _four_rows(out, 4, j)
            for p in range(first, min(first + _DEPTH, size)):
                x = load_singles(products[rows[p]], j)
                upper, lower = _plus(upper, factors[p], 0, x), _plus(lower, factors[p], 4, x)
            store_four(out, 0, j, upper)
            store_four(out, 4, j, lower)


@step_kernel
def _four_rows(X: Floats, i: int, j: int) -> Four:
    a, b = load_singles(X[i], j), load_singles(X[i + 1], j)
    return a, b, load_singles(X[i + 2], j), load_singles(X[i + 3], j)


@step_kernel
def _plus(sums: Four, row: Floats, i: int, x: Singles) -> Four:
    a, b = sums[0] + repeat_single(row, i) * x, sums[1] + repeat_single(row, i + 1) * x
    return a, b, sums[2] + repeat_single(row, i + 2) * x, sums[3] + repeat_single(row, i + 3) * x
