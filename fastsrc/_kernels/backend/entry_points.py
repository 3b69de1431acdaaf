"""Python's way into the stages. Each copies its stage's result to ``out``, which must fit it."""

from typing import Any

from numpy.typing import NDArray

from fastsrc._constants import Integers, Marks, Matrix, Vector
from fastsrc._jit.decorators import entry_point, kernel
from fastsrc._kernels.active_set.homotopy import Limit
from fastsrc._kernels.backend import functions, growing_codes

System = tuple[Matrix, Matrix, Vector]  # gram, and the products and norm of each query
Fit = tuple[Matrix, Vector, Vector, Integers, int, float]


@entry_point
def top_s(values: Vector, s: int, out: Integers) -> None:
    """See `fastsrc.backend.top_s`."""
    _copy(functions.top_s(values, s), out)


@entry_point
def least_squares(gram: Matrix, products: Matrix, ridge: float, out: Matrix) -> None:
    """See `fastsrc.backend.least_squares`."""
    for i in range(len(products)):
        _copy(functions.least_squares(gram, products[i], ridge), out[i])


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
    system: System, limit: Limit, positive: bool, keep_all: bool, out: Matrix, stops: Marks
) -> int:
    """Copy as many of the queries' knots as ``out`` has rows, and return how many there are."""
    (gram, products, norms), count = system, 0
    atoms, chosen = growing_codes.prepare(gram)
    for i in range(len(products)):
        rows, stops[i], chosen = growing_codes.knots(
            atoms, chosen, products[i], norms[i], limit, positive, keep_all
        )
        for row in range(min(len(rows), len(out) - count)):
            _copy(rows[row], out[count + row])
        count += len(rows)
    return count


@entry_point
def omp(system: System, limit: Limit, out: Matrix, stops: Marks) -> None:
    """See `fastsrc.backend.omp`."""
    gram, products, norms = system
    atoms, chosen = growing_codes.prepare(gram)
    for i in range(len(products)):
        stops[i], chosen = growing_codes.pursue(atoms, chosen, products[i], norms[i], limit, out[i])


@kernel
def _copy(source: NDArray[Any], out: NDArray[Any]) -> None:
    for i in range(len(source)):
        out[i] = source[i]
