"""Conjugate gradients on a Gram matrix of counts whose cosines are all much alike.

A blockmodel gives such matrices: a few large eigenvalues and a tight bulk. Thirty iterations then
solve a system of any size. They start from zero, and so end at the minimum-norm solution. Their
time goes to reading G = S C S, so only the counts C are stored, which float32 holds exactly.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsrc._constants import ITERATIVE, SAFE_CURVATURE, Vector
from fastsrc._jit.decorators import allocating_kernel, kernel
from fastsrc._kernels.dictionary.class_scores import ClassFits, chosen_fits
from fastsrc._kernels.dictionary.sub_gram import Chosen, choose_found, corrected_row
from fastsrc._kernels.dictionary.types import COUNT_GRAM, Atoms, Query, Workspace
from fastsrc._kernels.support.buffers import (
    BLOCK,
    add_multiple,
    as_int,
    dot,
    fill,
    matrix_in,
    padded,
    row_length,
    zeros,
)
from fastsrc._kernels.support.simd import LANES, load, repeat, splat, store, total

_LEAST_SIZE = 192  # fewer atoms factor in the time of thirty iterations
_MOST_ITERATIONS = 64
_WIDEST_BULK = 1.2  # its radius over its centre, which a blockmodel's classes overstate

Counts = NDArray[np.float32]


class _System(NamedTuple):
    """The chosen atoms' products without the held-out coordinates, and 1 / their norms."""

    counts: Counts  # the blocks on and above the diagonal
    scale: Vector


@kernel
def may_be_tight(atoms: Atoms, query: Query, size: int) -> bool:
    """Whether `solve_if_tight` applies, and could gain."""
    return size >= _LEAST_SIZE and query.gram_kind == COUNT_GRAM and not atoms.has_lengths


@allocating_kernel
def solve_if_tight(
    atoms: Atoms, work: Workspace, size: int, ridge: float, buffer: Vector, fits: ClassFits
) -> tuple[Vector, float]:
    """The code on ``work.found[:size]`` and the least curvature met, or 0 if it must be factored.

    Success also fills ``fits``. ``buffer`` is scratch space from `grown`.
    """
    counts = matrix_in(buffer, padded(size), row_length(padded(size) // 2)).view(np.float32)
    system, coef = _System(counts, zeros(size)), zeros(size)
    if not _pose(atoms, work, size, system):
        return coef, 0.0
    flattest = _iterate(system, work.cosines, size, ridge, coef)
    if flattest > 0.0:
        weights, products = zeros(size), zeros(size)
        for a in range(size):
            weights[a] = coef[a] * system.scale[a]
            products[a] = work.cosines[a] / system.scale[a] if system.scale[a] > 0.0 else 0.0
            store(counts[a], padded(size), splat(0.0))
        chosen_fits(atoms, work, counts, products, weights, size, fits)
    return coef, flattest


@allocating_kernel
def _pose(atoms: Atoms, work: Workspace, size: int, system: _System) -> bool:
    """Fill the system, unless its first rows show a wide bulk."""
    chosen = Chosen(work.found, scale=zeros(size), first=zeros(size), second=zeros(size))
    choose_found(chosen, work, size)
    for a in range(size):
        system.scale[a], chosen.scale[a] = chosen.scale[a], 1.0
    for a in range(padded(size)):
        if a == BLOCK and not _is_tight(system, size):
            return False
        corrected_row(atoms.counts, chosen, a, a & -BLOCK, padded(size), system.counts[a])
    return True


@kernel
def _is_tight(system: _System, size: int) -> bool:
    """Cosines with mean μ and variance v put the bulk within 2√(size × v) of 1 − μ."""
    sums = squares = splat(0.0)
    for a in range(BLOCK):
        for b in range(BLOCK, size, LANES):
            cosines = load(system.counts[a], b) * repeat(system.scale, a) * load(system.scale, b)
            sums, squares = sums + cosines, squares + cosines * cosines
    mean = total(sums) / (BLOCK * (size - BLOCK))
    variance = total(squares) / (BLOCK * (size - BLOCK)) - mean * mean
    return 4.0 * size * variance < (_WIDEST_BULK * (1.0 - mean)) ** 2


@allocating_kernel
def _iterate(system: _System, cosines: Vector, size: int, ridge: float, coef: Vector) -> float:
    """Add the solution to ``coef``; return the least curvature met, or 0 on giving up."""
    residual, direction, image, scaled = zeros(size), zeros(size), zeros(size), zeros(size)
    for a in range(size):
        residual[a] = direction[a] = cosines[a]
    zero = as_int(0)
    squared, flattest = dot(residual, residual, zero, size), 1.0
    goal = ITERATIVE * ITERATIVE * squared
    for _ in range(_MOST_ITERATIONS):
        for a in range(0, size, LANES):
            store(scaled, a, load(system.scale, a) * load(direction, a))
        _multiply(system.counts, size, scaled, image)
        for a in range(0, size, LANES):
            product = load(system.scale, a) * load(image, a)
            store(image, a, product + splat(ridge) * load(direction, a))
        curvature, length = dot(direction, image, zero, size), dot(direction, direction, zero, size)
        if not curvature > SAFE_CURVATURE * length:
            break
        flattest = min(flattest, curvature / length)
        add_multiple(coef, squared / curvature, direction, zero, size)
        add_multiple(residual, -squared / curvature, image, zero, size)
        squared, previous = dot(residual, residual, zero, size), squared
        if squared <= goal:
            return flattest
        for a in range(0, size, LANES):
            store(direction, a, load(residual, a) + splat(squared / previous) * load(direction, a))
    return 0.0


@kernel
def _multiply(counts: Counts, size: int, x: Vector, out: Vector) -> None:
    """``out = C x``, four rows at a time."""
    fill(out, 0.0)
    for i in range(0, size, 4):
        a, b, c, d = counts[i], counts[i + 1], counts[i + 2], counts[i + 3]
        x_a, x_b, x_c, x_d = repeat(x, i), repeat(x, i + 1), repeat(x, i + 2), repeat(x, i + 3)
        sum_a = sum_b = sum_c = sum_d = splat(0.0)
        for j in range(i & -BLOCK, (i & -BLOCK) + BLOCK, LANES):
            sum_a, sum_b = sum_a + load(a, j) * load(x, j), sum_b + load(b, j) * load(x, j)
            sum_c, sum_d = sum_c + load(c, j) * load(x, j), sum_d + load(d, j) * load(x, j)
        for j in range((i & -BLOCK) + BLOCK, size, LANES):  # these have mirror images too
            c_a, c_b, c_c, c_d, known = load(a, j), load(b, j), load(c, j), load(d, j), load(x, j)
            sum_a, sum_b = sum_a + c_a * known, sum_b + c_b * known
            sum_c, sum_d = sum_c + c_c * known, sum_d + c_d * known
            store(out, j, load(out, j) + c_a * x_a + c_b * x_b + c_c * x_c + c_d * x_d)
        for offset, sums in enumerate((sum_a, sum_b, sum_c, sum_d)):
            out[i + offset] += total(sums)
