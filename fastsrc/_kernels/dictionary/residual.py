"""What a code leaves of its query, formed on the coordinates that the two have."""

from fastsrc._jit.decorators import kernel
from fastsrc._kernels.dictionary.types import Query, Workspace
from fastsrc._kernels.support.buffers import Sparse


@kernel
def add_row(rows: Sparse, i: int, factor: float, work: Workspace, size: int) -> int:
    """Add a multiple of row i to ``work.residual``.

    Its new coordinates are listed after the first ``size``; returns how many are listed.
    """
    for p in range(rows.starts[i], rows.starts[i + 1]):
        c, value = rows.indices[p], rows.values[p]
        work.residual[c] += factor * value
        work.coordinates[size] = c
        size += work.slots[c] == 0
        work.slots[c] = 1
    return size


@kernel
def along_residual(rows: Sparse, i: int, work: Workspace) -> float:
    """The product of row i with ``work.residual``."""
    product = 0.0
    for p in range(rows.starts[i], rows.starts[i + 1]):
        product += rows.values[p] * work.residual[rows.indices[p]]
    return product


@kernel
def drop_held_out(query: Query, work: Workspace) -> None:
    """Zero the residual on the held-out coordinates."""
    for c in range(query.held_out[0], query.held_out[1]):
        work.residual[c] = 0.0


@kernel
def clear_residual(work: Workspace, size: int) -> float:
    """Undo ``add_row`` on the listed coordinates, and return the residual's squared norm."""
    squared = 0.0
    for i in range(size):
        c = work.coordinates[i]
        squared += work.residual[c] * work.residual[c]
        work.residual[c], work.slots[c] = 0.0, 0
    return squared
