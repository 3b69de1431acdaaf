"""Whether a query's system is cheaper to factor or to solve by iterating.

The costs are estimates. Only their ratios matter, so no timing changes a result.
"""

from typing import Any, NamedTuple

from fastsrc._constants import Indices
from fastsrc._jit.decorators import kernel
from fastsrc._kernels.dictionary.types import NO_GRAM, Atoms


class Routing(NamedTuple):
    """What decides each query's route.

    It is the same with and without scores, so that both break a near tie alike.
    """

    iterations: float  # how many an iterative solve is expected to take
    least_to_iterate: int
    most_to_factor: int


@kernel
def factoring_seconds(size: Any) -> Any:
    """The cost of factoring this many atoms."""
    return 8e-12 * size * size * (size + 50.0)


@kernel
def iteration_seconds(size: Any, entries: Any) -> Any:
    """The cost of one iteration on atoms with this many entries."""
    return 4e-7 + 1e-9 * size + 6e-10 * entries


@kernel
def iteration_budget(routing: Routing, atoms: Atoms, chosen: Indices, size: int) -> int:
    """The most iterations to spend on the first ``size`` chosen atoms; 0 to factor them at once."""
    if size > routing.most_to_factor:
        return 10 * size
    if size < routing.least_to_iterate:
        return 0
    entries = 0
    for a in range(size):
        entries += atoms.rows.starts[chosen[a] + 1] - atoms.rows.starts[chosen[a]]
    multiplying = 4e-11 * size * entries * (atoms.gram_kind == NO_GRAM and not atoms.is_table)
    affordable = (multiplying + factoring_seconds(size)) / iteration_seconds(size, entries)
    return min(int(4.0 * affordable) + 1, 10 * size) if affordable > routing.iterations else 0
