"""What a code leaves of its query, formed on the coordinates that the two have."""

from fastsrc._jit.decorators import kernel
from fastsrc._kernels.dictionary.types import Query, Workspace
from fastsrc._kernels.support.buffers import Sparse


@kernel
def add_row(rows: Sparse, i: int, factor: float, rate: float, work: Workspace, size: int) -> int:
    """Add multiples of row i to ``work.residual`` and ``work.motion``.

    Its new coordinates are listed after the first ``size``; returns how many are listed.
    """
    for p in range(rows.starts[i], rows.starts[i + 1]):
        c, value = rows.indices[p], rows.values[p]
        work.residual[c] += factor * value
        work.motion[c] += rate * value
        work.coordinates[size] = c
        size += work.slots[c] == 0
        work.slots[c] = 1
    return size


@kernel
def drop_held_out(query: Query, work: Workspace) -> None:
    """Zero both vectors on the held-out coordinates."""
    for c in query.held_out:
        if c >= 0:
            work.residual[c] = work.motion[c] = 0.0


@kernel
def clear_residual(work: Workspace, size: int) -> float:
    """Undo ``add_row`` on the listed coordinates, and return the residual's squared norm."""
    squared = 0.0
    for i in range(size):
        c = work.coordinates[i]
        squared += work.residual[c] * work.residual[c]
        work.residual[c], work.motion[c], work.slots[c] = 0.0, 0.0, 0
    return squared
