"""Class scores from a code: the angle or the distance between the query and a class's fit."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsrc._constants import COSINE, SMALL_SQUARED_RESIDUAL, ZERO_FIT
from fastsrc._jit.decorators import allocating_kernel, kernel
from fastsrc._kernels.dictionary.hold_out import Atoms, Queries, Query, Workspace
from fastsrc._kernels.support.buffers import (
    Indices,
    Integers,
    Matrix,
    Sparse,
    Vector,
    as_int,
    zeros,
)
from fastsrc._kernels.support.simd import LANES, equal, load, repeat, splat, total

# In rising order of precedence.
OK, TIE, NO_EVIDENCE, NOT_CONVERGED = range(4)

# Why a solve ended.
STOP_NAMES = ("eps", "lam", "s", "exhausted", "not_converged")
AT_EPS, AT_LAM, AT_S, EXHAUSTED, STEP_CAP = range(5)


class Output(NamedTuple):
    """What a sparse method writes, an entry a row."""

    scores: Matrix  # no columns where only the codes are wanted
    concentration: Vector  # the largest class's share of the code's l1 norm
    status: NDArray[np.int8]
    stop: NDArray[np.int8]
    lam: Vector
    sizes: Integers  # atoms in the code
    atoms: Indices  # no columns where only the scores are wanted
    coef: Matrix
    cancelled: Integers  # one item, which another thread sets to end a long solve


@kernel
def class_fits(
    gram: Matrix, products: Vector, coef: Vector, labels: Vector, size: int, fits: Matrix
) -> None:
    """For each class's part f of the fit, add x·f to ``fits[0]`` and ‖f‖² to ``fits[1]``.

    The arrays are padded, and ``labels`` are floats so that they compare in SIMD lanes.
    """
    for a in range(size):
        row, label, sums = gram[a], repeat(labels, a), splat(0.0)
        for b in range(a + 1, size, LANES):
            sums += load(row, b) * load(coef, b) * equal(load(labels, b), label)
        fits[0, int(labels[a])] += coef[a] * products[a]
        fits[1, int(labels[a])] += coef[a] * (coef[a] * row[a] + 2.0 * total(sums))


@kernel
def principal_cosine(product: float, squared_norm: float) -> float:
    """|cos| of a unit query and a fit, or 0 if the fit is too short to have a direction."""
    if squared_norm <= ZERO_FIT * ZERO_FIT:
        return 0.0
    return min(abs(product) / math.sqrt(squared_norm), 1.0)


@allocating_kernel
def empty_fits(out: Output) -> Matrix:
    """Zeros for ``class_fits``, with a third row to spare."""
    n_classes = out.scores.shape[1]
    return zeros(3 * n_classes)[: 3 * n_classes].reshape(3, n_classes)


@allocating_kernel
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
    """Write the scores, or the code itself, for ``coef`` on the atoms ``work.found[:size]``."""
    labels, fits = zeros(size), empty_fits(out)
    if out.scores.shape[1] > 0:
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
    fits: Matrix,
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
        if out.atoms.shape[1] > 0:
            out.atoms[entry, a], out.coef[entry, a] = work.found[a], coef[a]
    if not has_evidence:
        out.status[entry] = max(out.status[entry], NO_EVIDENCE)
    n_classes = out.scores.shape[1]
    if n_classes == 0:
        return

    l1_norm = largest = 0.0
    for a in range(size):
        label = atoms.labels[work.found[a]]
        fits[2, label] += abs(coef[a])
        l1_norm += abs(coef[a])
        largest = max(largest, fits[2, label])
    out.concentration[entry] = largest / l1_norm if has_evidence and l1_norm > 0.0 else 0.0

    for k in range(n_classes):
        if by_angle:
            out.scores[entry, k] = principal_cosine(fits[0, k], fits[1, k])
            continue
        squared = (query.scale > 0.0) - 2.0 * fits[0, k] + fits[1, k]
        if squared < SMALL_SQUARED_RESIDUAL * l1_norm * l1_norm:
            squared = _squared_residual(atoms, queries.rows, query, work, coef, size, k)
        out.scores[entry, k] = -math.sqrt(squared)


@kernel
def _squared_residual(
    atoms: Atoms, rows: Sparse, query: Query, work: Workspace, coef: Vector, size: int, label: int
) -> float:
    """‖x − f‖² from the coordinates, where the Gram matrix would cancel."""
    residual = work.vectors[0]
    add_row(residual, query.scale, rows, query.row, query)
    for a in range(size):
        j = as_int(work.found[a])
        if atoms.labels[j] == label:
            add_row(residual, -coef[a] * work.scale[j], atoms.rows, j, query)
    squared = take_squares(residual, rows, query.row)
    for a in range(size):
        squared += take_squares(residual, atoms.rows, as_int(work.found[a]))
    return squared


@kernel
def add_row(vector: Vector, factor: float, rows: Sparse, i: int, query: Query) -> None:
    """Add a multiple of row i, without the held-out coordinates."""
    for p in range(rows.starts[i], rows.starts[i + 1]):
        c = rows.indices[np.uint64(p)]
        if c != query.held_out[0] and c != query.held_out[1]:
            vector[c] += factor * rows.values[np.uint64(p)]


@kernel
def take_squares(vector: Vector, rows: Sparse, i: int) -> float:
    """Zero ``vector`` on the coordinates of row i, and return the sum of their squares."""
    squared = 0.0
    for p in range(rows.starts[i], rows.starts[i + 1]):
        c = rows.indices[np.uint64(p)]
        squared += vector[c] * vector[c]
        vector[c] = 0.0
    return squared
