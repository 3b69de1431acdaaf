"""Standard scores in one pass, where NumPy would take four."""

from typing import Any

from numpy.typing import NDArray

from fastsrc._constants import Matrix, Vector
from fastsrc._jit.decorators import entry_point


@entry_point
def standard_scores(
    table: NDArray[Any], mean: Vector, factor: Vector, limit: float, out: Matrix
) -> None:
    """Set ``out`` to (table − mean) × factor, clipped to ±limit. The table may be float32."""
    for i in range(len(table)):
        for j in range(len(mean)):
            out[i, j] = min(max((table[i, j] - mean[j]) * factor[j], -limit), limit)
