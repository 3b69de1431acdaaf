"""From inner products to the exponents of an RBF kernel, in one pass."""

from fastsrc._constants import Matrix, Vector
from fastsrc._jit.decorators import entry_point


@entry_point
def rbf_exponents(products: Matrix, left: Vector, right: Vector, gamma: float) -> None:
    """Replace each x·z by −γ‖x − z‖², given the rows' and the columns' squared norms."""
    for i in range(len(left)):
        row, own = products[i], left[i]
        for j in range(len(right)):
            row[j] = -gamma * max(own + right[j] - 2.0 * row[j], 0.0)
