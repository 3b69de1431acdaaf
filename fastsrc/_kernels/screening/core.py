"""Turn any least-squares solution into the shortest one.

An atom with a column of its own is in no linear dependence. Removing such atoms again and
again leaves the *core*, which holds the whole null space, and around hubs is small. The shortest
solution differs from any other only there, where it is the projection on the Gram matrix's range.
"""

from typing import NamedTuple

import numpy as np

from fastsrc._constants import OWN_SHARE, Indices, Vector
from fastsrc._jit.decorators import allocating_kernel, kernel
from fastsrc._kernels.screening.columns import split_columns
from fastsrc._kernels.screening.conjugate_gradient import (
    Progress,
    Search,
    Stopping,
    iterate,
    new_search,
    start,
)
from fastsrc._kernels.screening.hub_system import System, apply_gram, new_system
from fastsrc._kernels.screening.local_rows import LocalRows, some_rows, unit_value
from fastsrc._kernels.support.buffers import Sparse, as_int

# Further rounds stop once one removes under 1 atom in this many. A larger core is as right.
_LEAST_REMOVED = 32


class Core(NamedTuple):
    """The core's atoms, with their own system. The search's solution is the last projection."""

    places: Indices  # in the selection
    system: System
    search: Search


@allocating_kernel
def new_core(local: LocalRows, private: Vector, size: int) -> Core:
    """The core of the first ``size`` atoms, which have these squared norms on private columns."""
    places, count = np.empty(size, np.uint32), 0
    for a in range(size):
        places[count] = a
        count += private[a] <= OWN_SHARE
    places = places[: _peel(local, places, count, np.zeros(local.width, np.uint32))]
    system = new_system(split_columns(some_rows(local, places), places[:0]), 0.0, True)
    return Core(places, system, new_search(len(places)))


@kernel
def _peel(local: LocalRows, places: Indices, count: int, lengths: Indices) -> int:
    """Keep in ``places`` the atoms that never come to have a column of their own."""
    for i in range(count):
        _count_row(local.rows, as_int(places[i]), as_int(1), lengths)
    before = 2 * count
    while _LEAST_REMOVED * (before - count) > count > 0:
        before, count = count, 0
        for i in range(before):
            a = as_int(places[i])
            if _has_own_column(local, a, lengths):
                _count_row(local.rows, a, as_int(-1), lengths)
            else:
                places[count], count = a, count + 1
    return count


@kernel
def _count_row(rows: Sparse, a: int, change: int, lengths: Indices) -> None:
    for p in range(rows.starts[a], rows.starts[a + 1]):
        lengths[rows.indices[p]] = as_int(lengths[rows.indices[p]]) + change


@kernel
def _has_own_column(local: LocalRows, a: int, lengths: Indices) -> bool:
    for p in range(local.rows.starts[a], local.rows.starts[a + 1]):
        if lengths[local.rows.indices[p]] == 1 and unit_value(local, a, p) ** 2 > OWN_SHARE:
            return True
    return False


@kernel
def shorten(core: Core, coef: Vector, limits: Stopping) -> tuple[Progress, int]:
    """Take the null-space part out of ``coef``, by iterating on from the last projection."""
    system, search, order = core.system, core.search, core.system.order.lines
    for i in range(len(order)):
        search.z[i] = coef[core.places[order[i]]] - search.solution[i]
    apply_gram(system, search.z, search.residual)
    progress, outcome = iterate(system, search, start(system, search), limits, 0.0)
    for i in range(len(order)):
        coef[core.places[order[i]]] = search.solution[i]
    return progress, outcome
