"""Whether a query's system is cheaper to factor or to solve by iterating.

The costs are estimates. Only their ratios matter, so no timing changes a result.
"""

from typing import Any, NamedTuple

from fastsrc._constants import Indices, Marks
from fastsrc._jit.decorators import kernel
from fastsrc._kernels.support.buffers import Sparse

# A query's route. It goes TO_FACTOR if iterating was tried and proved slower.
UNDECIDED, TO_ITERATE, TO_FACTOR, SOLVED = range(4)


class Routing(NamedTuple):
    """Each query's route, and what decides it."""

    routes: Marks
    iterations: float  # how many an iterative solve is expected to take
    least_to_iterate: int
    most_to_factor: int


@kernel
def factoring_seconds(size: Any) -> Any:
    """The cost of factoring this many atoms."""
    return 1e-11 * size * size * (size + 150.0)


@kernel
def iteration_seconds(size: Any, entries: Any) -> Any:
    """The cost of one iteration on atoms with this many entries."""
    return 2e-7 + 1e-9 * size + 6e-10 * entries


@kernel
def should_iterate(routing: Routing, rows: Sparse, chosen: Indices, size: int) -> bool:
    """Whether to iterate on the first ``size`` chosen atoms."""
    if size > routing.most_to_factor or size < routing.least_to_iterate:
        return size > routing.most_to_factor
    entries = 0
    for a in range(size):
        entries += rows.starts[chosen[a] + 1] - rows.starts[chosen[a]]
    return routing.iterations * iteration_seconds(size, entries) < factoring_seconds(size)
