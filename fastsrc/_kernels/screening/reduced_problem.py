"""A query's least-squares problem after elimination, and the way back to its code and fits."""

from typing import NamedTuple

from fastsrc._constants import Indices, Integers, Vector
from fastsrc._jit.decorators import allocating_kernel, kernel
from fastsrc._kernels.dictionary.class_scores import ClassFits
from fastsrc._kernels.dictionary.types import Workspace
from fastsrc._kernels.linalg.sell import Sliced, multiply, span, value_at
from fastsrc._kernels.screening.columns import split_columns
from fastsrc._kernels.screening.elimination import Pivots, eliminate
from fastsrc._kernels.screening.hub_system import System, new_system, sliced_columns
from fastsrc._kernels.screening.local_rows import LocalRows
from fastsrc._kernels.support.buffers import as_int, inner, zeros
from fastsrc._kernels.support.simd import LANES, equal, load, splat, store


class Reduced(NamedTuple):
    """The system on the coordinates that are not free, and what was left out of it."""

    system: System
    x: Vector  # the query
    pivots: Pivots
    free: Sliced  # the free columns
    free_place: Indices  # each pivot's line of those
    private: Vector  # each atom's squared norm on its private columns, in the selection's order


@allocating_kernel
def reduce_problem(local: LocalRows, x: Vector, ridge: float) -> Reduced:
    """The problem of fitting x by these atoms."""
    # A ridge is a private column for every atom, so none can be a pivot.
    pivots = eliminate(local, (len(local.rows.starts) - 1) * (ridge == 0.0))
    columns = split_columns(local, pivots.columns)
    system = new_system(columns, ridge, False)
    free, order = sliced_columns(columns.free, system.order)
    return Reduced(system, x, pivots, free, order.place, columns.private)


@kernel
def right_hand_side(problem: Reduced, cosines: Vector, out: Vector) -> None:
    """The atoms' products with the query on the coordinates that are not free."""
    system, free = problem.system, problem.free
    for i in range(len(system.order.lines)):
        out[i] = cosines[system.order.lines[i]]
    for pivot in range(len(problem.pivots.atoms)):
        p, stop, stride = span(free, as_int(problem.free_place[pivot]))
        target = problem.x[problem.pivots.columns[pivot]]
        while p < stop and target != 0.0:
            i = free.indices[p]
            out[i] -= target * value_at(free, p) * system.scale[i]
            p += stride


@kernel
def substitute(problem: Reduced, solution: Vector, coef: Vector) -> None:
    """A solution of the whole problem, in the selection's order, from one of the system."""
    system, free, pivots, scaled = (
        problem.system,
        problem.free,
        problem.pivots,
        problem.system.scaled,
    )
    for i in range(len(system.order.lines)):
        coef[system.order.lines[i]], scaled[i] = solution[i], solution[i] * system.scale[i]
    for pivot in range(len(pivots.atoms) - 1, -1, -1):
        p, stop, stride = span(free, as_int(problem.free_place[pivot]))
        missing = problem.x[pivots.columns[pivot]]
        while p < stop:
            missing, p = missing - scaled[free.indices[p]] * value_at(free, p), p + stride
        a = pivots.atoms[pivot]
        coef[a] += missing / pivots.values[pivot]
        scaled[system.order.place[a]] = coef[a] * system.scale[system.order.place[a]]


@allocating_kernel
def add_class_fits(
    problem: Reduced, labels: Integers, work: Workspace, coef: Vector, fits: ClassFits
) -> None:
    """`class_fits`, by forming each class's fit on the shared columns."""
    system, size = problem.system, len(problem.system.order.lines)
    own, scaled, members = zeros(size), zeros(size), zeros(len(fits.products))
    for a in range(size):
        label, i = labels[work.found[a]], system.order.place[a]
        fits.products[label] += coef[a] * work.cosines[a]
        fits.squares[label] += coef[a] * coef[a] * problem.private[a]
        own[i], scaled[i], members[label] = label, coef[a] * system.scale[i], 1.0
    part, on_free = system.scaled, zeros(len(problem.pivots.atoms))
    for label in range(len(fits.products)):
        if members[label]:
            for i in range(0, size, LANES):
                store(part, i, load(scaled, i) * equal(load(own, i), splat(label)))
            fits.squares[label] += (
                _squared_product(system.rest.columns, part, system.rest.on_columns)
                + _squared_product(system.hubs.columns, part, system.hubs.on_columns)
                + _squared_product(problem.free, part, on_free)
            )


@kernel
def _squared_product(columns: Sliced, x: Vector, out: Vector) -> float:
    multiply(columns, x, out)
    return inner(out, out)
