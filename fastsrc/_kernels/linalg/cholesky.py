"""Cholesky factorisation G = UᵀU of a semidefinite matrix, and its triangular solve.

Matrices are padded, and only their upper triangles mean anything. Column ``size`` of G holds a
right-hand side b, so column ``size`` of U comes out as U⁻ᵀb. An atom that depends on the ones
before it gets a row of zeros. ``inverse`` holds 1 / U[i, i], or 0 for such an atom.
"""

import math

from fastsrc._constants import NEAR_MISS, SAFE_PIVOT, ZERO_PIVOT, Integers, Matrix, Vector
from fastsrc._jit.decorators import kernel
from fastsrc._kernels.support.buffers import BLOCK, fill, padded
from fastsrc._kernels.support.simd import LANES, load, repeat, splat, store, total


@kernel
def subtract_tile(out: Matrix, source: Matrix, U: Matrix, depth: int, i: int, j: int) -> None:
    """``out = source − U[:depth]ᵀ U[:depth]`` on the tile of BLOCK × LANES at (i, j)."""
    # Nearly all of the arithmetic is here, so the tile is spelled out to stay in registers.
    r0, r1 = load(source[i], j), load(source[i + 1], j)
    r2, r3 = load(source[i + 2], j), load(source[i + 3], j)
    r4, r5 = load(source[i + 4], j), load(source[i + 5], j)
    r6, r7 = load(source[i + 6], j), load(source[i + 7], j)
    for p in range(depth):
        row = U[p]
        right = load(row, j)
        r0 -= repeat(row, i) * right
        r1 -= repeat(row, i + 1) * right
        r2 -= repeat(row, i + 2) * right
        r3 -= repeat(row, i + 3) * right
        r4 -= repeat(row, i + 4) * right
        r5 -= repeat(row, i + 5) * right
        r6 -= repeat(row, i + 6) * right
        r7 -= repeat(row, i + 7) * right
    for offset, result in enumerate((r0, r1, r2, r3, r4, r5, r6, r7)):
        store(out[i + offset], j, result)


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
        for j in range(first, stop, LANES):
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
                return i
            eliminate(U, i, first, i & -LANES, stop, inverse[i])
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
