"""Minimum-norm least squares from a Gram matrix.

A triangular solve gives one solution, with zeros on the dependent atoms. The shortest solution
is its projection on the row space of the factor, or equally, away from the null space.
"""

import math

import numpy as np

from fastsrc._constants import ZERO_PIVOT, Matrix, Vector
from fastsrc._jit.decorators import allocating_kernel, kernel
from fastsrc._kernels.linalg.cholesky import (
    back_substitute,
    factor_in_order,
    factor_pivoted,
    least_pivot,
)
from fastsrc._kernels.support.buffers import add_multiple, dot, fill, row_length, zeros


@allocating_kernel
def minimum_norm(gram: Matrix, size: int, U: Matrix) -> tuple[Vector, float]:
    """Padded coefficients for the right-hand side in column ``size``, and the least pivot.

    U is scratch space.
    """
    inverse = zeros(size)
    order = np.empty(size, np.int64)
    in_order = factor_in_order(gram, size, U, inverse) == size
    is_near_miss = not in_order and factor_pivoted(gram, size, U, inverse, order)
    pivot = ZERO_PIVOT if is_near_miss else least_pivot(inverse, size)
    solution = solve_factored(U, inverse, size, size)
    if in_order:
        return solution, pivot
    coef = zeros(size)
    for i in range(size):
        coef[order[i]] = solution[i]
    return coef, pivot


@allocating_kernel
def solve_factored(U: Matrix, inverse: Vector, size: int, column: int) -> Vector:
    """The shortest solution on the leading ``size`` atoms; ``column`` of U holds U⁻ᵀb."""
    coef = zeros(size)
    nullity = _any_solution(U, inverse, size, column, coef)
    if nullity > 0:
        count, length = min(nullity, size - nullity) + 1, row_length(size)
        basis = np.empty(count * length, np.float64).reshape(count, length)
        _shorten(U, inverse, size, 2 * nullity <= size, basis, coef)
    return coef


@kernel
def _any_solution(U: Matrix, inverse: Vector, size: int, column: int, coef: Vector) -> int:
    """Solve with zeros on the dependent atoms, and return how many those are."""
    nullity = 0
    for i in range(size):
        coef[i] = U[i, column]
        nullity += inverse[i] == 0.0
    back_substitute(U, inverse, size, coef)
    return nullity


@kernel
def _shorten(
    U: Matrix, inverse: Vector, size: int, use_null_space: bool, basis: Matrix, coef: Vector
) -> None:
    """Take the null-space part out of ``coef``, through the smaller of the two spaces."""
    count = 0
    for i in range(size):
        if (inverse[i] == 0.0) != use_null_space:
            continue
        vector = basis[count]
        fill(vector, 0.0)
        if use_null_space:
            for p in range(i):
                vector[p] = U[p, i]
            back_substitute(U, inverse, i, vector)
            vector[i] = -1.0
        else:
            for j in range(i, size):
                vector[j] = U[i, j]
        _project_out(basis, count, size, vector)
        factor = 1.0 / math.sqrt(dot(vector, vector, 0, size))
        for j in range(size):
            vector[j] *= factor
        count += 1
    if use_null_space:
        _project_out(basis, count, size, coef)
    else:
        null_part = basis[count]
        for j in range(len(coef)):
            null_part[j] = coef[j]
        _project_out(basis, count, size, null_part)
        add_multiple(coef, -1.0, null_part, 0, size)


@kernel
def _project_out(basis: Matrix, count: int, size: int, vector: Vector) -> None:
    for p in range(count):
        add_multiple(vector, -dot(basis[p], vector, 0, size), basis[p], 0, size)
