"""The inverse of a Cholesky factor, by halves, in place."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

from fastsrc._runtime.threads import stop_if_cancelled

_WHOLE = 512  # LAPACK takes a side up to this in one call
_STRIPE = 512


def inverse_factor(matrix: NDArray[np.float64]) -> NDArray[np.float64]:
    """Overwrite a positive definite matrix LLᵀ with the lower triangular W = L⁻¹.

    SciPy's LAPACK holds the GIL, so one large call could not be interrupted. Here the bulk is
    matrix products, in stripes that skip the zero half of each triangle.
    """
    size = len(matrix)
    if size <= _WHOLE:
        factor, info = lapack.dpotrf(matrix, lower=1)
        if info:
            raise np.linalg.LinAlgError("the matrix is not positive definite")
        matrix[:] = lapack.dtrtri(factor, lower=1, overwrite_c=1)[0]
        return matrix
    half = size // 2
    first = inverse_factor(matrix[:half, :half])
    side = matrix[half:, :half]
    last = matrix[half:, half:]
    for a, b in reversed(_stripes(half)):  # side becomes L₂₁
        stop_if_cancelled()
        side[:, a:b] = side[:, :b] @ first[a:b, :b].T
    for a, b in _stripes(size - half):
        stop_if_cancelled()
        last[a:b, :b] -= side[a:b] @ side[:b].T
    inverse_factor(last)
    for a, b in _stripes(half):  # side becomes L₂₁W₁₁, and then −W₂₂L₂₁W₁₁
        stop_if_cancelled()
        side[:, a:b] = side[:, a:] @ first[a:, a:b]
    for a, b in reversed(_stripes(size - half)):
        stop_if_cancelled()
        side[a:b] = -last[a:b, :b] @ side[:b]
    matrix[:half, half:] = 0
    return matrix


def _stripes(size: int) -> list[tuple[int, int]]:
    return [(start, min(start + _STRIPE, size)) for start in range(0, size, _STRIPE)]
