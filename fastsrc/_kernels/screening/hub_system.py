"""The Gram matrix of many sparse atoms, split so that it is cheap to apply and to precondition.

G = D + WWᵀ + RRᵀ. The diagonal D holds the ridge and every coordinate that only one atom has, W the
longest columns, which are the hubs', and R the other shared ones. The preconditioner is
M = Δ + WWᵀ, with Δ diagonal. Δ is one constant on the atoms where D is 0, the only ones that
G's null space involves, so M⁻¹ keeps a vector in the range of G.
"""

import math
from typing import NamedTuple

import numpy as np

from fastsrc._constants import Flags, Indices, Integers, Matrix, Vector
from fastsrc._jit.decorators import allocating_kernel, kernel
from fastsrc._kernels.linalg.cholesky import back_substitute, factor_in_order, forward_substitute
from fastsrc._kernels.linalg.sell import Sliced, append, empty_sliced, multiply
from fastsrc._kernels.support.buffers import (
    Sparse,
    as_int,
    clear_upper,
    dot,
    new_matrix,
    padded,
    row_length,
    zeros,
)
from fastsrc._kernels.support.simd import LANES, load, pick, splat, store

# These set only the speed.
_SHORTEST_HUB = 5
_FIXED_DELTA, _LEAST_DELTA = 0.15, 0.02


class Part(NamedTuple):
    """Some of the shared columns, without the atoms' ``scale``."""

    rows: Sliced
    columns: Sliced
    on_columns: Vector  # scratch
    on_rows: Vector


class System(NamedTuple):
    """Vectors have the atoms in the order of ``rest.rows``."""

    rest: Part
    hubs: Part
    hub_row: Indices  # each atom's row of ``hubs``
    scale: Vector
    diagonal: Vector
    delta: Vector
    factor: Matrix  # of I + WᵀΔ⁻¹W
    inverse: Vector
    scaled: Vector  # scratch


@allocating_kernel
def new_system(columns: Sparse, private: Vector, size: int, ridge: float) -> System:
    """The system of `chosen_columns`."""
    starts, atom, values = columns
    is_hub = _hubs(starts, size)
    # Where each row has a single weight, as in an unweighted graph, the parts need no values.
    weight, outside, weighted = zeros(size), zeros(size), False
    for c in range(len(is_hub)):
        for p in range(starts[c], starts[c + 1]):
            a, value = atom[p], values[p]
            weighted |= (weight[a] != 0.0) & (weight[a] != value)
            weight[a] = value
            outside[a] += value * value * (not is_hub[c])
    rest, hubs = (
        _part(columns, is_hub, False, size, weighted),
        _part(columns, is_hub, True, size, weighted),
    )
    place = rest.rows.place
    _fill(rest, columns, is_hub, False, place)
    _fill(hubs, columns, is_hub, True, place)

    scale, diagonal, delta = zeros(size), zeros(size), zeros(size)
    hub_row = np.zeros(len(scale), np.uint32)
    for a in range(len(scale)):
        i, own = (place[a], private[a] + ridge) if a < size else (a, 0.0)
        delta[i] = max(own + outside[a], _LEAST_DELTA) if own > 0.0 else _FIXED_DELTA
        if a < size:
            scale[i], diagonal[i], hub_row[i] = (
                1.0 if weighted else weight[a],
                own,
                hubs.rows.place[a],
            )
    count = len(hubs.columns.place)
    factor, inverse = new_matrix(padded(count), row_length(count)), zeros(count)
    _hub_gram(columns, is_hub, hubs.columns.place, place, delta, factor)
    factor_in_order(factor, count, factor, inverse)
    return System(rest, hubs, hub_row, scale, diagonal, delta, factor, inverse, zeros(size))


@allocating_kernel
def _hubs(starts: Integers, size: int) -> Flags:
    """The longest columns, so few that their triangular solves cost less than a product."""
    of_length, is_hub = np.zeros(size + 2, np.int64), np.empty(len(starts) - 1, np.bool_)
    for c in range(len(is_hub)):
        of_length[starts[c + 1] - starts[c]] += 1
    room, length = math.sqrt(starts[len(is_hub)]), size + 1
    while length >= _SHORTEST_HUB and of_length[length] <= room:
        room, length = room - of_length[length], length - 1
    for c in range(len(is_hub)):
        is_hub[c] = starts[c + 1] - starts[c] > length
    return is_hub


@allocating_kernel
def _part(source: Sparse, is_hub: Flags, wanted: bool, size: int, weighted: bool) -> Part:
    row_lengths, column_lengths = np.zeros(size, np.int64), np.zeros(len(is_hub), np.int64)
    count = 0
    for c in range(len(is_hub)):
        if is_hub[c] == wanted:
            column_lengths[count], count = source.starts[c + 1] - source.starts[c], count + 1
            for p in range(source.starts[c], source.starts[c + 1]):
                row_lengths[source.indices[p]] += 1
    rows = empty_sliced(row_lengths, row_length(count) - 1, weighted)
    columns = empty_sliced(column_lengths[:count], size, weighted)
    return Part(rows, columns, zeros(count), zeros(size))


@kernel
def _fill(part: Part, source: Sparse, is_hub: Flags, wanted: bool, place: Integers) -> None:
    count = 0
    for c in range(len(is_hub)):
        if is_hub[c] == wanted:
            column, count = part.columns.place[count], count + 1
            for p in range(source.starts[c], source.starts[c + 1]):
                a, value = source.indices[p], source.values[p]
                append(part.rows, part.rows.place[a], column, value)
                append(part.columns, column, place[a], value)


@allocating_kernel
def _hub_gram(
    source: Sparse, is_hub: Flags, hub_place: Integers, place: Integers, delta: Vector, out: Matrix
) -> None:
    """The upper triangle of I + WᵀΔ⁻¹W, from each atom's chain of hubs."""
    starts, atom, values = source
    newest, earlier = np.zeros(len(place), np.uint32), np.empty(len(atom), np.uint32)
    hub_of, count = np.empty(len(atom), np.uint32), 0
    clear_upper(out)
    for c in range(len(is_hub)):
        if is_hub[c]:
            hub, count = np.uint32(hub_place[count]), count + 1
            out[hub, hub] += 1.0
            for p in range(starts[c], starts[c + 1]):  # never 0, which ends a chain
                a, q = atom[p], np.uint32(p)
                earlier[q], newest[a], hub_of[q] = newest[a], q, hub
                value = values[q] / delta[place[a]]
                while q:
                    out[min(hub, hub_of[q]), max(hub, hub_of[q])] += value * values[q]
                    q = earlier[q]


@kernel
def precondition(system: System, residual: Vector, z: Vector, image: Vector) -> None:
    """z = M⁻¹ residual, by Woodbury's formula, and image = G z = residual + (G − M) z."""
    rest, hubs, scale, delta, scaled = (
        system.rest,
        system.hubs,
        system.scale,
        system.delta,
        system.scaled,
    )
    size, count, t = len(rest.rows.place), len(hubs.columns.place), hubs.on_columns
    for a in range(0, size, LANES):
        store(scaled, a, load(residual, a) * load(scale, a) / load(delta, a))
    multiply(hubs.columns, scaled, t)
    forward_substitute(system.factor, system.inverse, count, t)
    store(t, count, splat(0.0))
    back_substitute(system.factor, system.inverse, count, t)
    multiply(hubs.rows, t, hubs.on_rows)
    for a in range(0, size, LANES):
        fit = load(scale, a) * pick(hubs.on_rows, system.hub_row, a)
        store(z, a, (load(residual, a) - fit) / load(delta, a))
        store(scaled, a, load(z, a) * load(scale, a))
    multiply(rest.columns, scaled, rest.on_columns)
    multiply(rest.rows, rest.on_columns, rest.on_rows)
    for a in range(0, size, LANES):
        own = (load(system.diagonal, a) - load(delta, a)) * load(z, a)
        store(image, a, load(residual, a) + own + load(scale, a) * load(rest.on_rows, a))


@kernel
def shared_squares(system: System, coef: Vector) -> float:
    """‖Wᵀ coef‖² + ‖Rᵀ coef‖²."""
    for a in range(0, len(system.rest.rows.place), LANES):
        store(system.scaled, a, load(coef, a) * load(system.scale, a))
    squares = 0.0
    for part in (system.hubs, system.rest):
        multiply(part.columns, system.scaled, part.on_columns)
        squares += dot(part.on_columns, part.on_columns, as_int(0), len(part.columns.place))
    return squares
