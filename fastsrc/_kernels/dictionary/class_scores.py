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
from fastsrc._kernels.dictionary.residual import (
    add_row,
    along_residual,
    clear_residual,
    drop_held_out,
)
from fastsrc._kernels.dictionary.types import NO_CLASS, Atoms, Output, Queries, Query, Workspace
from fastsrc._kernels.support.buffers import Sparse, as_int, fill, zeros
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
    has_evidence = is_corrupted = False
    for a in range(size):
        has_class = atoms.labels[work.found[a]] != NO_CLASS
        has_evidence |= has_class and abs(work.cosines[a]) > COSINE
        is_corrupted |= not has_class
        if out.wants_codes:
            out.atoms[entry, a], out.coef[entry, a] = work.found[a], coef[a]
    if not has_evidence:
        out.status[entry] = max(out.status[entry], NO_EVIDENCE)
    if not out.wants_scores:
        return

    l1_norm = in_classes = largest = 0.0
    for a in range(size):
        label = atoms.labels[work.found[a]]
        l1_norm += abs(coef[a])
        if label != NO_CLASS:
            fits.l1_norms[label] += abs(coef[a])
            in_classes, largest = in_classes + abs(coef[a]), max(largest, fits.l1_norms[label])
    out.concentration[entry] = largest / in_classes if has_evidence and in_classes > 0.0 else 0.0

    squared_query = unit = 1.0 if query.scale > 0.0 else 0.0
    if is_corrupted:
        squared_query = _without_corruption(atoms, queries.rows, query, work, coef, size, fits)
        unit = 1.0 / math.sqrt(squared_query) if squared_query > ZERO_FIT * ZERO_FIT else 0.0

    blur = ROUNDING * l1_norm / out.least_pivot[entry]  # of each class's fit
    out.error_bound[entry] = 0.0 if by_angle else 2.0 * blur
    for k in range(len(fits.products)):
        if by_angle:
            out.scores[entry, k] = principal_cosine(fits.products[k] * unit, fits.squares[k])
            if fits.l1_norms[k] > 0.0:  # a short fit turns further
                length = math.sqrt(abs(fits.squares[k]))
                if length + blur > ZERO_FIT:
                    out.error_bound[entry] = max(out.error_bound[entry], 2.0 * blur / length)
            continue
        squared = squared_query - 2.0 * fits.products[k] + fits.squares[k]
        if squared < SMALL_SQUARED_RESIDUAL * l1_norm * l1_norm:
            squared = _squared_residual(atoms, queries.rows, query, work, coef, size, k)
        out.scores[entry, k] = -math.sqrt(squared)


@kernel
def _squared_residual(
    atoms: Atoms, rows: Sparse, query: Query, work: Workspace, coef: Vector, size: int, label: int
) -> float:
    """‖x − f‖² from the coordinates, where the Gram matrix would cancel."""
    return clear_residual(work, _subtract(atoms, rows, query, work, coef, size, label))


@kernel
def _without_corruption(
    atoms: Atoms,
    rows: Sparse,
    query: Query,
    work: Workspace,
    coef: Vector,
    size: int,
    fits: ClassFits,
) -> float:
    """Take the atoms of no class out of the query in ``fits``; return its new squared norm."""
    listed = _subtract(atoms, rows, query, work, coef, size, as_int(NO_CLASS))
    fill(fits.products, 0.0)
    for a in range(size):
        j = as_int(work.found[a])
        if atoms.labels[j] != NO_CLASS:
            product = along_residual(atoms.rows, j, work) * work.scale[j]
            fits.products[atoms.labels[j]] += coef[a] * product
    return clear_residual(work, listed)


@kernel
def _subtract(
    atoms: Atoms, rows: Sparse, query: Query, work: Workspace, coef: Vector, size: int, label: int
) -> int:
    """Make ``work.residual`` the query less the fit by one class and by the atoms of none."""
    listed = add_row(rows, query.row, query.scale, work, as_int(0))
    for a in range(size):
        j = as_int(work.found[a])
        if atoms.labels[j] == label or atoms.labels[j] == NO_CLASS:
            listed = add_row(atoms.rows, j, -coef[a] * work.scale[j], work, listed)
    drop_held_out(query, work)
    return listed
