"""Screening without a Gram matrix, for the large selections around hubs.

Conjugate gradients on G β = b, started from zero, stay in the range of G, and so converge to the
minimum-norm solution. `hub_system` has a preconditioner that keeps this true.
"""

from fastsrc._constants import ITERATIVE, NOT_CONVERGED, STEP_CAP, Integers, Vector
from fastsrc._jit.decorators import allocating_kernel, entry_point
from fastsrc._kernels.dictionary.class_scores import ClassFits, empty_fits, report_fits
from fastsrc._kernels.dictionary.hold_out import hold_out, put_back
from fastsrc._kernels.dictionary.sub_gram import chosen_columns
from fastsrc._kernels.dictionary.types import Atoms, Output, Queries, Workspace
from fastsrc._kernels.screening.hub_system import System, new_system, precondition, shared_squares
from fastsrc._kernels.screening.routes import (
    SOLVED,
    TO_FACTOR,
    TO_ITERATE,
    Routing,
    factoring_seconds,
    iteration_seconds,
)
from fastsrc._kernels.screening.selection import Screening, select
from fastsrc._kernels.support.buffers import add_multiple, as_int, dot, zeros
from fastsrc._kernels.support.simd import LANES, load, splat, store


@entry_point
def screen_iteratively(
    atoms: Atoms,
    queries: Queries,
    work: Workspace,
    out: Output,
    s: int,
    options: Screening,
    routing: Routing,
) -> None:
    """Solve the entries routed TO_ITERATE; one that proves slower than factoring goes back."""
    for entry in range(len(queries.row)):
        if routing.routes[entry] != TO_ITERATE:
            continue
        query = hold_out(atoms, queries, entry, work)
        size = select(atoms, queries, query, work, out, s, options.pad)
        columns, private = chosen_columns(atoms.rows, query.held_out, work, size)
        system = new_system(columns, private, size, options.ridge)
        budget = 10 * size
        if size <= routing.most_to_factor:
            budget = min(
                budget,
                int(3.0 * factoring_seconds(size) / iteration_seconds(size, len(columns.values))),
            )
        solution, converged, flattest = _solve(system, work.cosines, size, budget, out.cancelled)
        if not converged and size <= routing.most_to_factor:
            routing.routes[entry] = TO_FACTOR
        else:
            if not converged:
                out.status[entry], out.stop[entry] = NOT_CONVERGED, STEP_CAP
            coef, fits = zeros(size), empty_fits(out.scores.shape[1])
            for a in range(size):
                coef[a] = solution[system.rest.rows.place[a]]
            if out.wants_scores:
                _class_fits(system, private, atoms.labels, work, coef, fits)
            out.least_pivot[entry] = flattest
            report_fits(atoms, queries, query, work, fits, coef, size, options.by_angle, out, entry)
            routing.routes[entry] = SOLVED
        put_back(atoms, query, work)


@allocating_kernel
def _solve(
    system: System, cosines: Vector, size: int, budget: int, cancelled: Integers
) -> tuple[Vector, bool, float]:
    """The solution, whether it converged, and the least curvature met, which is near G's."""
    solution, residual, z, z_image = zeros(size), zeros(size), zeros(size), zeros(size)
    direction, image, zero = zeros(size), zeros(size), as_int(0)
    for a in range(size):
        residual[system.rest.rows.place[a]] = cosines[a]
    squared, previous, flattest = dot(residual, residual, zero, size), 1.0, 1.0
    goal = ITERATIVE * ITERATIVE * squared
    for _ in range(budget):
        if squared <= goal or cancelled[0]:
            break
        precondition(system, residual, z, z_image)
        product = dot(residual, z, zero, size)
        keep, previous = splat(product / previous), product
        for a in range(0, size, LANES):
            store(direction, a, load(z, a) + keep * load(direction, a))
            store(image, a, load(z_image, a) + keep * load(image, a))
        curvature = dot(direction, image, zero, size)
        if not curvature > 0.0:
            break
        flattest = min(flattest, curvature / dot(direction, direction, zero, size))
        add_multiple(solution, product / curvature, direction, zero, size)
        add_multiple(residual, -product / curvature, image, zero, size)
        squared = dot(residual, residual, zero, size)
    return solution, squared <= goal, flattest


@allocating_kernel
def _class_fits(
    system: System,
    private: Vector,
    labels: Integers,
    work: Workspace,
    coef: Vector,
    fits: ClassFits,
) -> None:
    """`class_fits`, by forming each class's fit on the shared coordinates."""
    place = system.rest.rows.place
    part, members = zeros(len(place)), zeros(len(fits.products))
    for a in range(len(place)):
        label = labels[work.found[a]]
        fits.products[label] += coef[a] * work.cosines[a]
        fits.squares[label] += coef[a] * coef[a] * private[a]
        members[label] += 1.0
    for label in range(len(fits.products)):
        if members[label] > 0.0:
            for a in range(len(place)):
                part[place[a]] = coef[a] * (labels[work.found[a]] == label)
            fits.squares[label] += shared_squares(system, part)
