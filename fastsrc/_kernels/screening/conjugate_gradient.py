"""Screening without a Gram matrix, for the large selections around hubs.

Conjugate gradients on G β = b, started from zero, stay in the range of G, and so converge to the
minimum-norm solution; the iterates are LSQR's. G is applied as D + BBᵀ, where the diagonal D
holds the ridge and every coordinate that only one atom has, and B holds the shared coordinates.
"""

from typing import NamedTuple

import numpy as np

from fastsrc._constants import ITERATIVE, NOT_CONVERGED, STEP_CAP, Integers, Vector
from fastsrc._jit.decorators import allocating_kernel, entry_point, kernel
from fastsrc._kernels.dictionary.class_scores import ClassFits, empty_fits, report_fits
from fastsrc._kernels.dictionary.hold_out import hold_out, put_back
from fastsrc._kernels.dictionary.sub_gram import chosen_columns
from fastsrc._kernels.dictionary.types import Atoms, Output, Queries, Workspace
from fastsrc._kernels.linalg.sell import Sliced, append, empty_sliced, multiply
from fastsrc._kernels.screening.routes import (
    SOLVED,
    TO_FACTOR,
    TO_ITERATE,
    Routing,
    factoring_seconds,
    iteration_seconds,
)
from fastsrc._kernels.screening.selection import (
    Screening,
    select,
)
from fastsrc._kernels.support.buffers import Sparse, add_multiple, as_int, dot, row_length, zeros
from fastsrc._kernels.support.simd import LANES, load, splat, store


class System(NamedTuple):
    """G = diag(diagonal) + diag(scale) B Bᵀ diag(scale), with the atoms renumbered."""

    rows: Sliced
    columns: Sliced
    scale: Vector
    diagonal: Vector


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
        system = _system(columns, private, size, options.ridge)
        budget = 10 * size
        if size <= routing.most_to_factor:
            budget = min(
                budget,
                int(3.0 * factoring_seconds(size) / iteration_seconds(size, len(columns.values))),
            )
        solution, converged = _solve(system, work.cosines, size, budget, out.cancelled)
        if not converged and size <= routing.most_to_factor:
            routing.routes[entry] = TO_FACTOR
        else:
            if not converged:
                out.status[entry], out.stop[entry] = NOT_CONVERGED, STEP_CAP
            coef, fits = zeros(size), empty_fits(out.scores.shape[1])
            for a in range(size):
                coef[a] = solution[system.rows.place[a]]
            if out.wants_scores:
                _class_fits(system, private, atoms.labels, work, coef, fits)
            report_fits(atoms, queries, query, work, fits, coef, size, options.by_angle, out, entry)
            routing.routes[entry] = SOLVED
        put_back(atoms, query, work)


@allocating_kernel
def _system(columns: Sparse, private: Vector, size: int, ridge: float) -> System:
    starts, atom, values = columns
    n_columns = len(starts) - 1
    row_lengths, column_lengths = np.zeros(size, np.int64), np.zeros(n_columns, np.int64)
    # Where each row has a single weight, as in an unweighted graph, B needs no values.
    weight, weighted = zeros(size), False
    for c in range(n_columns):
        column_lengths[c] = starts[c + 1] - starts[c]
        for p in range(starts[c], starts[c + 1]):
            a, value = atom[np.uint64(p)], values[np.uint64(p)]
            weighted |= (row_lengths[a] > 0) & (weight[a] != value)
            row_lengths[a] += 1
            weight[a] = value
    rows = empty_sliced(row_lengths, row_length(n_columns) - 1, weighted)
    system = System(rows, empty_sliced(column_lengths, size, weighted), zeros(size), zeros(size))
    for a in range(size):
        system.scale[rows.place[a]] = 1.0 if weighted else weight[a]
        system.diagonal[rows.place[a]] = private[a] + ridge
    _fill(system.rows, system.columns, columns)
    return system


@kernel
def _fill(rows: Sliced, columns: Sliced, source: Sparse) -> None:
    for c in range(len(source.starts) - 1):
        first, stop, column = source.starts[c], source.starts[c + 1], columns.place[c]
        for p in range(first, stop):
            row, value = rows.place[source.indices[np.uint64(p)]], source.values[np.uint64(p)]
            append(rows, row, column, value)
            append(columns, column, row, value)


@allocating_kernel
def _solve(
    system: System, cosines: Vector, size: int, budget: int, cancelled: Integers
) -> tuple[Vector, bool]:
    solution, residual, direction = zeros(size), zeros(size), zeros(size)
    scaled, shared, image = zeros(size), zeros(size), zeros(size)
    coordinates, zero = zeros(len(system.columns.place)), as_int(0)
    for a in range(size):
        residual[system.rows.place[a]] = cosines[a]
    squared, keep = dot(residual, residual, zero, size), 0.0
    goal = ITERATIVE * ITERATIVE * squared
    for _ in range(budget):
        if squared <= goal or cancelled[0]:
            break
        for a in range(0, size, LANES):
            lanes = load(residual, a) + splat(keep) * load(direction, a)
            store(direction, a, lanes)
            store(scaled, a, lanes * load(system.scale, a))
        multiply(system.columns, scaled, coordinates)
        multiply(system.rows, coordinates, shared)
        for a in range(0, size, LANES):
            own = load(system.diagonal, a) * load(direction, a)
            store(image, a, own + load(system.scale, a) * load(shared, a))
        curvature = dot(direction, image, zero, size)
        if not curvature > 0.0:
            break
        add_multiple(solution, squared / curvature, direction, zero, size)
        add_multiple(residual, -squared / curvature, image, zero, size)
        previous, squared = squared, dot(residual, residual, zero, size)
        keep = squared / previous
    return solution, squared <= goal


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
    place, n_shared = system.rows.place, len(system.columns.place)
    part, fit, members = zeros(len(place)), zeros(n_shared), zeros(len(fits.products))
    for a in range(len(place)):
        label = labels[work.found[a]]
        fits.products[label] += coef[a] * work.cosines[a]
        fits.squares[label] += coef[a] * coef[a] * private[a]
        members[label] += 1.0
    for label in range(len(fits.products)):
        if members[label] > 0.0:
            for a in range(len(place)):
                part[place[a]] = coef[a] * system.scale[place[a]] * (labels[work.found[a]] == label)
            multiply(system.columns, part, fit)
            fits.squares[label] += dot(fit, fit, as_int(0), n_shared)
