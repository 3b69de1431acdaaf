"""Python's way into the stages. Each copies its stage's result to ``out``, which must fit it."""

from typing import Any

from numpy.typing import NDArray

from fastsrc._constants import Integers, Matrix, Vector
from fastsrc._jit.decorators import entry_point, kernel
from fastsrc._kernels.backend import functions, lasso_path

Fit = tuple[Matrix, Vector, Vector, Integers, int, float]


@entry_point
def top_s(values: Vector, s: int, out: Integers) -> None:
    """See `fastsrc.backend.top_s`."""
    _copy(functions.top_s(values, s), out)


@entry_point
def least_squares(gram: Matrix, products: Vector, ridge: float, out: Vector) -> None:
    """See `fastsrc.backend.least_squares`."""
    _copy(functions.least_squares(gram, products, ridge), out)


@entry_point
def class_angles(fit: Fit, out: Vector) -> None:
    """See `fastsrc.backend.class_angles`."""
    _copy(functions.class_angles(*fit), out)


@entry_point
def class_residuals(fit: Fit, out: Vector) -> None:
    """See `fastsrc.backend.class_residuals`."""
    _copy(functions.class_residuals(*fit), out)


@entry_point
def knots(
    problem: tuple[Matrix, Vector, float, int, float, float, bool, bool], out: Matrix
) -> tuple[int, int]:
    """Copy as many knots as ``out`` has rows; return how many there are, and the stop."""
    rows, stop = lasso_path.knots(*problem)
    for i in range(min(len(rows), len(out))):
        _copy(rows[i], out[i])
    return len(rows), stop


@kernel
def _copy(source: NDArray[Any], out: NDArray[Any]) -> None:
    for i in range(len(source)):
        out[i] = source[i]
