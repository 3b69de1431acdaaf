"""The Gram matrix of many sparse atoms, split so that it is cheap to apply and to precondition.

Without the free columns, G = D + WWᵀ + RRᵀ. The diagonal D holds the ridge and the private
columns, W the hubs, and R the rest. The preconditioner is M = Δ + WWᵀ, with Δ diagonal. Where Δ
is one constant, M⁻¹ keeps a vector in the range of G.
"""

from typing import NamedTuple

import numpy as np

from fastsrc._constants import SAFE_PIVOT, Indices, Matrix, Vector
from fastsrc._jit.decorators import allocating_kernel, kernel
from fastsrc._kernels.linalg.cholesky import back_substitute, factor_in_order, forward_substitute
from fastsrc._kernels.linalg.sell import (
    Order,
    Sliced,
    copy_columns,
    copy_rows,
    empty_sliced,
    line_product,
    longest_first,
    multiply,
    span,
    value_at,
)
from fastsrc._kernels.screening.columns import Block, Columns
from fastsrc._kernels.support.buffers import (
    Sparse,
    as_int,
    clear_upper,
    new_matrix,
    padded,
    row_length,
    zeros,
)
from fastsrc._kernels.support.simd import LANES, Lanes, load, pick, splat, store, total

# Δ is D, plus this multiple of the diagonal of RRᵀ, and no less. These set only the speed.
_REST_SHARE, _LEAST_DELTA = 1.3, 0.003


class Part(NamedTuple):
    """Some of the shared columns, without the atoms' ``scale``."""

    width: int
    rows: Sliced
    columns: Sliced
    on_columns: Vector  # scratch
    on_rows: Vector


class System(NamedTuple):
    """Vectors have the atoms in the ``order`` of ``rest.rows``."""

    order: Order
    size: int  # the atoms after so many have only free columns, and take no part
    rest: Part
    hubs: Part
    hub_row: Indices  # each atom's row of ``hubs``
    scale: Vector
    excess: Vector  # D − Δ
    inverse_delta: Vector
    factor: Matrix  # of I + WᵀΔ⁻¹W
    inverse: Vector
    scaled: Vector  # scratch


@allocating_kernel
def new_system(columns: Columns, ridge: float, keeps_range: bool) -> System:
    """The system of `split_columns`. One that ``keeps_range`` takes a few times the iterations."""
    order, hub_order = _row_order(columns.rest.rows), _row_order(columns.hubs.rows)
    rest, hubs = _part(columns.rest, order, order), _part(columns.hubs, hub_order, order)
    size, hub_row = len(order.lines), np.zeros(len(order.place), np.uint32)
    scale, excess, delta, inverse_delta = zeros(size), zeros(size), zeros(size), zeros(size)
    least, mean, n_used = _least_delta(columns), 0.0, 0
    for i in range(size):
        a = as_int(order.lines[i])
        hub_row[i], scale[i] = hub_order.place[a], columns.scale[a]
        excess[i], outside = columns.private[a] + ridge, _squared_norm(columns.rest.rows, a)
        delta[i] = max(excess[i] + _REST_SHARE * outside * scale[i] ** 2, least)
        mean += delta[i] / size
        if excess[i] + outside + hub_order.lengths[hub_row[i]] > 0.0:
            n_used = i + 1
    for i in range(size):
        own = mean if keeps_range else delta[i]
        excess[i], inverse_delta[i] = excess[i] - own, 1.0 / own

    factor, inverse = new_matrix(padded(hubs.width), row_length(hubs.width)), zeros(hubs.width)
    system = System(
        order,
        n_used,
        rest,
        hubs,
        hub_row,
        scale,
        excess,
        inverse_delta,
        factor,
        inverse,
        zeros(size),
    )
    _hub_gram(system, new_matrix(size + 1, as_int(LANES)), factor)
    factor_in_order(factor, hubs.width, factor, inverse)
    return system


@allocating_kernel
def sliced_columns(block: Block, atom_order: Order) -> tuple[Sliced, Order]:
    """A block's columns, which multiply vectors that have the atoms in this order."""
    order = longest_first(block.column_lengths)
    columns = empty_sliced(order, len(atom_order.lines), len(block.rows.values) > 0)
    copy_columns(block.rows, atom_order, order, columns)
    return columns, order


@allocating_kernel
def _row_order(rows: Sparse) -> Order:
    lengths = np.empty(len(rows.starts) - 1, np.uint32)
    for a in range(len(lengths)):
        lengths[a] = rows.starts[a + 1] - rows.starts[a]
    return longest_first(lengths)


@allocating_kernel
def _part(block: Block, row_order: Order, atom_order: Order) -> Part:
    columns, column_order = sliced_columns(block, atom_order)
    count = len(block.column_lengths)
    rows = empty_sliced(row_order, row_length(count) - 1, len(block.rows.values) > 0)
    copy_rows(block.rows, row_order, column_order, rows)
    return Part(count, rows, columns, zeros(count), zeros(len(row_order.lines)))


@kernel
def _least_delta(columns: Columns) -> float:
    """So large that the pivots of I + WᵀΔ⁻¹W, which are 1 or more, are all safe."""
    squares = 0.0  # a bound on each hub's squared norm
    for a in range(len(columns.hubs.rows.starts) - 1):
        squares += columns.scale[a] ** 2 * min(_squared_norm(columns.hubs.rows, a), 1.0)
    return max(2.0 * SAFE_PIVOT * squares, _LEAST_DELTA)


@kernel
def _squared_norm(rows: Sparse, a: int) -> float:
    if len(rows.values) == 0:
        return float(rows.starts[a + 1] - rows.starts[a])
    squares = 0.0
    for p in range(rows.starts[a], rows.starts[a + 1]):
        squares += rows.values[p] * rows.values[p]
    return squares


@kernel
def _hub_gram(system: System, panel: Matrix, out: Matrix) -> None:
    """The upper triangle of I + WᵀΔ⁻¹W. Each few hubs are made dense, for the shorter ones."""
    hubs, count, products = system.hubs.columns, system.hubs.width, system.hubs.on_columns
    clear_upper(out)
    for i in range(len(panel)):
        store(panel[i], 0, splat(0.0))
    for first in range(0, count, LANES):
        _fill_panel(system, first, 1.0, panel)
        for hub in range(first, count):
            store(products, 0, line_product(hubs, hub, panel))
            for lane in range(LANES):
                out[first + lane, hub] = products[lane]
        _fill_panel(system, first, 0.0, panel)
    store(products, 0, splat(0.0))
    for hub in range(count):
        out[hub, hub] += 1.0


@kernel
def _fill_panel(system: System, first: int, factor: float, panel: Matrix) -> None:
    hubs = system.hubs.columns
    for hub in range(first, min(first + LANES, system.hubs.width)):
        p, stop, stride = span(hubs, hub)
        while p < stop:
            i = hubs.indices[p]
            weight = system.scale[i] * system.scale[i] * system.inverse_delta[i]
            panel[i, hub - first], p = factor * weight * value_at(hubs, p), p + stride


@kernel
def precondition(system: System, residual: Vector, z: Vector) -> float:
    """z = M⁻¹ residual, by Woodbury's formula. Returns their inner product."""
    hubs, scale, inverse_delta = system.hubs, system.scale, system.inverse_delta
    size, t, products = system.size, hubs.on_columns, splat(0.0)
    for a in range(0, size, LANES):
        store(system.scaled, a, load(residual, a) * load(scale, a) * load(inverse_delta, a))
    multiply(hubs.columns, system.scaled, t)
    forward_substitute(system.factor, system.inverse, hubs.width, t)
    store(t, hubs.width, splat(0.0))
    back_substitute(system.factor, system.inverse, hubs.width, t)
    multiply(hubs.rows, t, hubs.on_rows)
    for a in range(0, size, LANES):
        fit = load(scale, a) * pick(hubs.on_rows, system.hub_row, a)
        lanes = (load(residual, a) - fit) * load(inverse_delta, a)
        store(z, a, lanes)
        products += lanes * load(residual, a)
    return total(products)


@kernel
def multiply_rest(system: System, x: Vector) -> None:
    """Prepare `excess_product`."""
    _outer_product(system, system.rest, x)


@kernel
def excess_product(system: System, x: Vector, a: int) -> Lanes:
    """(G − M) x from item a on. Beside M x it gives G x, with no product by the hubs."""
    shared = load(system.scale, a) * load(system.rest.on_rows, a)
    return load(system.excess, a) * load(x, a) + shared


@kernel
def apply_gram(system: System, x: Vector, out: Vector) -> None:
    """out = G x."""
    _outer_product(system, system.hubs, x)
    for a in range(system.size):
        shared = system.scale[a] * system.hubs.on_rows[system.hub_row[a]]
        out[a] = x[a] / system.inverse_delta[a] + shared
    multiply_rest(system, x)
    for a in range(0, system.size, LANES):
        store(out, a, load(out, a) + excess_product(system, x, a))


@kernel
def _outer_product(system: System, part: Part, x: Vector) -> None:
    for a in range(0, system.size, LANES):
        store(system.scaled, a, load(x, a) * load(system.scale, a))
    multiply(part.columns, system.scaled, part.on_columns)
    multiply(part.rows, part.on_columns, part.on_rows)
