"""Class scores from a code: the angle or the distance between the query and a class's fit."""

import math
from typing import NamedTuple

from fastsrc._constants import (
    COSINE,
    NO_EVIDENCE,
    ROUNDING,
    SMALL_SQUARED_RESIDUAL,
    ZERO_FIT,
    Matrix,
    Vector,
)
from fastsrc._jit.decorators import allocating_kernel, inlined_kernel, kernel
from fastsrc._kernels.dictionary.residual import add_row, clear_residual, drop_held_out
from fastsrc._kernels.dictionary.types import Atoms, Output, Queries, Query, Workspace
from fastsrc._kernels.support.buffers import Sparse, as_int, zeros
from fastsrc._kernels.support.simd import LANES, equal, load, repeat, splat, total


class ClassFits(NamedTuple):
    """For each class, with f its part of the fit and x the query."""

    products: Vector  # x·f
    squares: Vector  # ‖f‖²
    l1_norms: Vector  # of its coefficients


@kernel
def class_fits(
    gram: Matrix, products: Vector, coef: Vector, labels: Vector, size: int, fits: ClassFits
) -> None:
    """Add each class's product with the query and its squared norm to ``fits``.

    The arrays are padded, and ``labels`` are floats so that they compare in SIMD lanes.
    """
    for a in range(size):
        row, label, sums = gram[a], repeat(labels, a), splat(0.0)
        for b in range(a + 1, size, LANES):
            sums += load(row, b) * load(coef, b) * equal(load(labels, b), label)
        fits.products[int(labels[a])] += coef[a] * products[a]
        fits.squares[int(labels[a])] += coef[a] * (coef[a] * row[a] + 2.0 * total(sums))


@kernel
def principal_cosine(product: float, squared_norm: float) -> float:
    """|cos| of a unit query and a fit, or 0 if the fit is too short to have a direction."""
    if squared_norm <= ZERO_FIT * ZERO_FIT:
        return 0.0
    return min(abs(product) / math.sqrt(squared_norm), 1.0)


@allocating_kernel
def empty_fits(n_classes: int) -> ClassFits:
    """Zeros, in one allocation."""
    room = zeros(3 * n_classes)
    return ClassFits(room[:n_classes], room[n_classes : 2 * n_classes], room[2 * n_classes :])


@inlined_kernel
def report(
    atoms: Atoms,
    queries: Queries,
    query: Query,
    work: Workspace,
    gram: Matrix,
    coef: Vector,
    size: int,
    by_angle: bool,
    out: Output,
    entry: int,
) -> None:
    """Write the scores and the code, as wanted, for ``coef`` on the atoms ``work.found[:size]``."""
    fits = empty_fits(out.scores.shape[1])
    if len(fits.products) > 0:  # a call for codes has no classes
        labels = zeros(size)
        for a in range(size):
            labels[a] = atoms.labels[work.found[a]]
        class_fits(gram, work.cosines, coef, labels, size, fits)
    report_fits(atoms, queries, query, work, fits, coef, size, by_angle, out, entry)


@kernel
def report_fits(
    atoms: Atoms,
    queries: Queries,
    query: Query,
    work: Workspace,
    fits: ClassFits,
    coef: Vector,
    size: int,
    by_angle: bool,
    out: Output,
    entry: int,
) -> None:
    """``report``, once the classes' fits are known."""
    out.sizes[entry] = size
    has_evidence = False
    for a in range(size):
        has_evidence |= abs(work.cosines[a]) > COSINE
        if out.wants_codes:
            out.atoms[entry, a], out.coef[entry, a] = work.found[a], coef[a]
    if not has_evidence:
        out.status[entry] = max(out.status[entry], NO_EVIDENCE)
    if not out.wants_scores:
        return

    l1_norm = largest = 0.0
    for a in range(size):
        label = atoms.labels[work.found[a]]
        fits.l1_norms[label] += abs(coef[a])
        l1_norm += abs(coef[a])
        largest = max(largest, fits.l1_norms[label])
    out.concentration[entry] = largest / l1_norm if has_evidence and l1_norm > 0.0 else 0.0

    blur = ROUNDING * l1_norm / out.least_pivot[entry]  # of each class's fit
    out.error_bound[entry] = 0.0 if by_angle else 2.0 * blur
    for k in range(len(fits.products)):
        if by_angle:
            out.scores[entry, k] = principal_cosine(fits.products[k], fits.squares[k])
            if fits.l1_norms[k] > 0.0:  # a short fit turns further
                length = math.sqrt(abs(fits.squares[k]))
                if length + blur > ZERO_FIT:
                    out.error_bound[entry] = max(out.error_bound[entry], 2.0 * blur / length)
            continue
        squared = (query.scale > 0.0) - 2.0 * fits.products[k] + fits.squares[k]
        if squared < SMALL_SQUARED_RESIDUAL * l1_norm * l1_norm:
            squared = _squared_residual(atoms, queries.rows, query, work, coef, size, k)
        out.scores[entry, k] = -math.sqrt(squared)


@kernel
def _squared_residual(
    atoms: Atoms, rows: Sparse, query: Query, work: Workspace, coef: Vector, size: int, label: int
) -> float:
    """‖x − f‖² from the coordinates, where the Gram matrix would cancel."""
    listed = add_row(rows, query.row, query.scale, 0.0, work, as_int(0))
    for a in range(size):
        j = as_int(work.found[a])
        if atoms.labels[j] == label:
            listed = add_row(atoms.rows, j, -coef[a] * work.scale[j], 0.0, work, listed)
    drop_held_out(query, work)
    return clear_residual(work, listed)
