"""Cholesky factorisation G = UᵀU of a semidefinite matrix, and its triangular solve.

Matrices are padded, and only their upper triangles mean anything. Column ``size`` of G holds a
right-hand side b, so column ``size`` of U comes out as U⁻ᵀb. An atom that depends on the ones
before it gets a row of zeros. ``inverse`` holds 1 / U[i, i], or 0 for such an atom.
"""

import math

from fastsrc._constants import NEAR_MISS, SAFE_PIVOT, ZERO_PIVOT, Integers, Matrix, Vector
from fastsrc._jit.decorators import kernel
from fastsrc._kernels.support.buffers import BLOCK, fill, padded
from fastsrc._kernels.support.simd import LANES, Lanes, load, repeat, splat, store, total

_ACROSS = BLOCK // LANES  # registers in a row of a tile


@kernel
def _part(matrix: Matrix, i: int, j: int, n: int) -> Lanes:
    """Register n of the eight that hold the LANES × BLOCK entries at (i, j)."""
    return load(matrix[i + n // _ACROSS], j + n % _ACROSS * LANES)


@kernel
def _outer(row: Vector, i: int, j: int, n: int) -> Lanes:
    """That part of a row's outer product with itself."""
    return repeat(row, i + n // _ACROSS) * load(row, j + n % _ACROSS * LANES)


@kernel
def subtract_tile(out: Matrix, source: Matrix, U: Matrix, depth: int, first: int, j: int) -> None:
    """``out = source − U[:depth]ᵀ U[:depth]`` on the tile of BLOCK × BLOCK at (first, j)."""
    # Nearly all of the arithmetic is here, so the sums are spelled out to stay in registers.
    for i in range(first, first + BLOCK, LANES):
        r0, r1 = _part(source, i, j, 0), _part(source, i, j, 1)
        r2, r3 = _part(source, i, j, 2), _part(source, i, j, 3)
        r4, r5 = _part(source, i, j, 4), _part(source, i, j, 5)
        r6, r7 = _part(source, i, j, 6), _part(source, i, j, 7)
        for p in range(depth):
            row = U[p]
            r0, r1 = r0 - _outer(row, i, j, 0), r1 - _outer(row, i, j, 1)
            r2, r3 = r2 - _outer(row, i, j, 2), r3 - _outer(row, i, j, 3)
            r4, r5 = r4 - _outer(row, i, j, 4), r5 - _outer(row, i, j, 5)
            r6, r7 = r6 - _outer(row, i, j, 6), r7 - _outer(row, i, j, 7)
        for n, result in enumerate((r0, r1, r2, r3, r4, r5, r6, r7)):
            store(out[i + n // _ACROSS], j + n % _ACROSS * LANES, result)


@kernel
def _solve_block(U: Matrix, inverse: Vector, first: int, stop: int) -> None:
    """`eliminate` for the BLOCK rows from ``first``, to the right of their finished triangle."""
    for i in range(first, first + BLOCK, 4):
        a, b, c, d = U[i], U[i + 1], U[i + 2], U[i + 3]
        for j in range(first + BLOCK, stop, LANES):
            x_a = load(a, j) * repeat(inverse, i)
            x_b = (load(b, j) - repeat(a, i + 1) * x_a) * repeat(inverse, i + 1)
            x_c = load(c, j) - repeat(a, i + 2) * x_a - repeat(b, i + 2) * x_b
            x_c *= repeat(inverse, i + 2)
            x_d = load(d, j) - repeat(a, i + 3) * x_a - repeat(b, i + 3) * x_b
            x_d = (x_d - repeat(c, i + 3) * x_c) * repeat(inverse, i + 3)
            for offset, result in enumerate((x_a, x_b, x_c, x_d)):
                store(U[i + offset], j, result)
            for p in range(i + 4, first + BLOCK):
                rest = load(U[p], j) - repeat(a, p) * x_a - repeat(b, p) * x_b
                store(U[p], j, rest - repeat(c, p) * x_c - repeat(d, p) * x_d)


@kernel
def eliminate(U: Matrix, i: int, first: int, start: int, stop: int, factor: float) -> None:
    """Finish some columns of row i of U: take out rows ``first`` to i, then scale them."""
    for j in range(start, stop, LANES):
        remainder = load(U[i], j)
        for p in range(first, i):
            remainder -= repeat(U[p], i) * load(U[p], j)
        store(U[i], j, remainder * splat(factor))


@kernel
def factor_in_order(gram: Matrix, size: int, U: Matrix, inverse: Vector) -> int:
    """Factor without reordering; return how many leading rows are safe, ``size`` if all."""
    stop = padded(size + 1)
    for first in range(0, size, BLOCK):
        for j in range(first, stop, BLOCK):
            subtract_tile(U, gram, U, first, first, j)
        for i in range(first, min(first + BLOCK, size)):
            pivot = U[i, i]
            for p in range(first, i):
                pivot -= U[p, i] * U[p, i]
            if pivot > SAFE_PIVOT * gram[i, i]:
                inverse[i] = 1.0 / math.sqrt(pivot)
            elif abs(pivot) <= NEAR_MISS * ZERO_PIVOT * gram[i, i]:
                inverse[i] = 0.0
            else:
                _solve_block(U, inverse, first, stop)
                return i
            eliminate(U, i, first, i & -LANES, first + BLOCK, inverse[i])
        _solve_block(U, inverse, first, stop)
    return size


@kernel
def factor_pivoted(gram: Matrix, size: int, U: Matrix, inverse: Vector, order: Integers) -> bool:
    """Factor with the largest pivot first, which reveals the rank; ``order`` is the result.

    Returns whether a pivot that counted as zero was nearly large enough to be kept.
    """
    stop, is_near_miss = padded(size + 1), False
    pivots = inverse  # item i is a pivot until row i is finished
    for i in range(size):
        order[i], pivots[i] = i, gram[i, i]
    for i in range(size):
        best, pivot = i, 0.0
        for j in range(i, size):
            if pivots[j] > pivot and pivots[j] > ZERO_PIVOT * gram[order[j], order[j]]:
                best, pivot = j, pivots[j]
        order[i], order[best], pivots[best] = order[best], order[i], pivots[i]
        is_near_miss |= (
            pivot == 0.0 and pivots[i] > NEAR_MISS * ZERO_PIVOT * gram[order[i], order[i]]
        )
        fill(U[i], 0.0)
        inverse[i] = 0.0
        if pivot == 0.0:
            continue
        for p in range(i):
            U[p, i], U[p, best] = U[p, best], U[p, i]
        for j in range(i, size):
            U[i, j] = gram[min(order[i], order[j]), max(order[i], order[j])]
        U[i, size] = gram[order[i], size]
        inverse[i] = 1.0 / math.sqrt(pivot)
        eliminate(U, i, 0, i & -LANES, stop, inverse[i])
        for j in range(i + 1, size):
            pivots[j] -= U[i, j] * U[i, j]
    return is_near_miss


@kernel
def back_substitute(U: Matrix, inverse: Vector, size: int, x: Vector) -> None:
    """Replace x by U⁻¹x on the leading ``size`` rows; the padding of x must be zero."""
    whole = size & -4
    for i in range(size - 1, whole - 1, -1):
        rest = x[i]
        for j in range(i + 1, min(i + 3, size)):
            rest -= U[i, j] * x[j]
        x[i] = rest * inverse[i]
    # Four rows share each load of x, and their own triangle stays in registers.
    for i in range(whole - 4, -1, -4):
        a, b, c, d = U[i], U[i + 1], U[i + 2], U[i + 3]
        rest_a, rest_b, rest_c, rest_d = x[i], x[i + 1], x[i + 2], x[i + 3]
        start = (i + 4 + LANES - 1) & -LANES
        sum_a = sum_b = sum_c = sum_d = splat(0.0)
        for j in range(start, size, LANES):
            known = load(x, j)
            sum_a, sum_b = sum_a + load(a, j) * known, sum_b + load(b, j) * known
            sum_c, sum_d = sum_c + load(c, j) * known, sum_d + load(d, j) * known
        if start > i + 4:
            for p in (i + 7, i + 6, i + 5, i + 4):
                rest_a, rest_b = rest_a - a[p] * x[p], rest_b - b[p] * x[p]
                rest_c, rest_d = rest_c - c[p] * x[p], rest_d - d[p] * x[p]
        x_d = (rest_d - total(sum_d)) * inverse[i + 3]
        x_c = (rest_c - total(sum_c) - c[i + 3] * x_d) * inverse[i + 2]
        x_b = (rest_b - total(sum_b) - b[i + 3] * x_d - b[i + 2] * x_c) * inverse[i + 1]
        rest_a -= total(sum_a) + a[i + 3] * x_d + a[i + 2] * x_c
        x_a = (rest_a - a[i + 1] * x_b) * inverse[i]
        x[i], x[i + 1], x[i + 2], x[i + 3] = x_a, x_b, x_c, x_d


@kernel
def forward_substitute(U: Matrix, inverse: Vector, size: int, x: Vector) -> None:
    """Replace x by U⁻ᵀx on the leading ``size`` rows. It spoils the padding of x."""
    whole = size & -4
    for i in range(0, whole, 4):
        a, b, c, d = U[i], U[i + 1], U[i + 2], U[i + 3]
        x_a = x[i] * inverse[i]
        x_b = (x[i + 1] - a[i + 1] * x_a) * inverse[i + 1]
        x_c = (x[i + 2] - a[i + 2] * x_a - b[i + 2] * x_b) * inverse[i + 2]
        x_d = (x[i + 3] - a[i + 3] * x_a - b[i + 3] * x_b - c[i + 3] * x_c) * inverse[i + 3]
        if x_a == 0.0 and x_b == 0.0 and x_c == 0.0 and x_d == 0.0:  # common on a sparse graph
            continue
        # Whole registers also cover these four items, which are written after.
        for j in range((i + 4) & -LANES, size, LANES):
            part = splat(x_a) * load(a, j) + splat(x_b) * load(b, j)
            store(x, j, load(x, j) - part - splat(x_c) * load(c, j) - splat(x_d) * load(d, j))
        x[i], x[i + 1], x[i + 2], x[i + 3] = x_a, x_b, x_c, x_d
    for i in range(whole, size):
        for p in range(whole, i):
            x[i] -= U[p, i] * x[p]
        x[i] *= inverse[i]


@kernel
def least_pivot(inverse: Vector, size: int) -> float:
    """The smallest squared pivot that was kept, or 1."""
    largest = 1.0
    for i in range(size):
        largest = max(largest, inverse[i])
    return 1.0 / (largest * largest)
