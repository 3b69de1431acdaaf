"""Triangular solves for a register of right-hand sides at once.

Each right-hand side is a lane, so the sums stay in registers and none is taken across one. The
rows go in whole blocks: U must be finite there, and ``inverse`` holds 1 / U[i, i].
"""

from fastsrc._constants import Indices, Matrix, Vector
from fastsrc._jit.decorators import kernel, step_kernel
from fastsrc._kernels.support.buffers import BLOCK
from fastsrc._kernels.support.simd import (
    LANES,
    Array,
    Lanes,
    any_above,
    load,
    magnitude,
    repeat,
    splat,
    store,
)

Four = tuple[Lanes, Lanes, Lanes, Lanes]


@step_kernel
def four_rows(X: Matrix, i: int, j: int) -> Four:
    """The registers at column j of rows i to i + 3."""
    return load(X[i], j), load(X[i + 1], j), load(X[i + 2], j), load(X[i + 3], j)


@step_kernel
def less_along(sums: Four, row: Vector, i: int, x: Lanes) -> Four:
    """``sums`` less x times each of ``row[i : i + 4]``."""
    a, b = sums[0] - repeat(row, i) * x, sums[1] - repeat(row, i + 1) * x
    return a, b, sums[2] - repeat(row, i + 2) * x, sums[3] - repeat(row, i + 3) * x


@step_kernel
def less_down(sums: Four, U: Matrix, i: int, p: int, x: Lanes) -> Four:
    """``sums`` less x times each of ``U[i : i + 4, p]``."""
    a, b = sums[0] - repeat(U[i], p) * x, sums[1] - repeat(U[i + 1], p) * x
    return a, b, sums[2] - repeat(U[i + 2], p) * x, sums[3] - repeat(U[i + 3], p) * x


@kernel
def solve_forward(U: Matrix, inverse: Vector, size: int, X: Matrix, j: int, used: Indices) -> None:
    """Replace the register at column j of X by U⁻ᵀX. It spoils the rest of the last block.

    ``used`` is scratch, for the rows that are not zero; on a sparse graph many are.
    """
    count = 0
    for i in range(0, size, BLOCK):
        upper, lower = four_rows(X, i, j), four_rows(X, i + 4, j)
        for n in range(count):
            row, x = U[used[n]], load(X[used[n]], j)
            upper, lower = less_along(upper, row, i, x), less_along(lower, row, i + 4, x)
        _finish_forward(U, inverse, i, upper, X, j)
        for p in range(i, i + 4):
            lower = less_along(lower, U[p], i + 4, load(X[p], j))
        _finish_forward(U, inverse, i + 4, lower, X, j)
        for p in range(i, i + BLOCK * (i + BLOCK < size)):
            used[count] = p
            count += any_above(magnitude(load(X[p], j)), splat(0.0))


@step_kernel
def _finish_forward(U: Matrix, inverse: Vector, i: int, sums: Four, X: Matrix, j: int) -> None:
    first, second, third = U[i], U[i + 1], U[i + 2]
    a = sums[0] * repeat(inverse, i)
    b = (sums[1] - a * repeat(first, i + 1)) * repeat(inverse, i + 1)
    c = (sums[2] - a * repeat(first, i + 2) - b * repeat(second, i + 2)) * repeat(inverse, i + 2)
    d = sums[3] - a * repeat(first, i + 3) - b * repeat(second, i + 3) - c * repeat(third, i + 3)
    store_four(X, i, j, (a, b, c, d * repeat(inverse, i + 3)))


@kernel
def solve_back(U: Matrix, inverse: Vector, size: int, X: Matrix, j: int) -> None:
    """Replace the register at column j of X by U⁻¹X. The rest of the last block must be zero."""
    for i in range((size - 1) & -BLOCK, -1, -BLOCK):
        upper, lower = four_rows(X, i, j), four_rows(X, i + 4, j)
        for p in range(i + BLOCK, size):
            x = load(X[p], j)
            upper, lower = less_down(upper, U, i, p, x), less_down(lower, U, i + 4, p, x)
        if i + 4 < size:
            _finish_back(U, inverse, i + 4, lower, X, j)
            for p in range(i + 4, i + BLOCK):
                upper = less_down(upper, U, i, p, load(X[p], j))
        _finish_back(U, inverse, i, upper, X, j)


@kernel
def solve_back_two(U: Matrix, inverse: Vector, size: int, X: Matrix, j: int) -> None:
    """`solve_back` for two registers side by side, which reads U once."""
    for i in range((size - 1) & -4, -1, -4):
        left, right = four_rows(X, i, j), four_rows(X, i, j + LANES)
        for p in range(i + 4, size):
            left = less_down(left, U, i, p, load(X[p], j))
            right = less_down(right, U, i, p, load(X[p], j + LANES))
        _finish_back(U, inverse, i, left, X, j)
        _finish_back(U, inverse, i, right, X, j + LANES)


@step_kernel
def _finish_back(U: Matrix, inverse: Vector, i: int, sums: Four, X: Matrix, j: int) -> None:
    first, second, third = U[i], U[i + 1], U[i + 2]
    d = sums[3] * repeat(inverse, i + 3)
    c = (sums[2] - d * repeat(third, i + 3)) * repeat(inverse, i + 2)
    b = (sums[1] - d * repeat(second, i + 3) - c * repeat(second, i + 2)) * repeat(inverse, i + 1)
    a = sums[0] - d * repeat(first, i + 3) - c * repeat(first, i + 2) - b * repeat(first, i + 1)
    store_four(X, i, j, (a * repeat(inverse, i), b, c, d))


@step_kernel
def store_four(X: Array, i: int, j: int, rows: tuple[Array, ...]) -> None:
    """Set the registers at column j of rows i to i + 3."""
    store(X[i], j, rows[0])
    store(X[i + 1], j, rows[1])
    store(X[i + 2], j, rows[2])
    store(X[i + 3], j, rows[3])
