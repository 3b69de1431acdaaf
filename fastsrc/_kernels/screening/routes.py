"""Whether a query's system is cheaper to factor or to solve by iterating.

The costs are estimates. Only their ratios matter, so no timing changes a result.
"""

from typing import Any, NamedTuple

from fastsrc._constants import Indices
from fastsrc._jit.decorators import kernel
from fastsrc._kernels.support.buffers import Sparse

_LONG_ROW = 100  # entries; such atoms are nearer to independent, and converge sooner


class Routing(NamedTuple):
    """What decides each query's route.

    It is the same with and without scores, and for few queries or many, so that all of those
    break a near tie alike.
    """

    iterations: float  # how many an iterative solve is expected to take
    must_multiply: bool  # to factor, since the atoms are too many to keep their inner products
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
def iteration_budget(routing: Routing, rows: Sparse, chosen: Indices, size: int) -> int:
    """The most iterations to spend on the first ``size`` chosen atoms; 0 to factor them at once."""
    most = 10 * size
    if size > routing.most_to_factor:
        return most
    if size < routing.least_to_iterate:
        return 0
    entries = 0
    for a in range(size):
        entries += rows.starts[chosen[a] + 1] - rows.starts[chosen[a]]
    multiplying = 4e-11 * size * entries * routing.must_multiply
    affordable = (multiplying + factoring_seconds(size)) / iteration_seconds(size, entries)
    expected = routing.iterations * (0.65 if entries > _LONG_ROW * size else 1.0)
    return min(int(4.0 * affordable) + 50, most) if affordable > expected else 0
