"""Check codes against the rows themselves, and not against the solver's state or Gram matrix.

A code's *violation* is how far it is from the lasso's optimality conditions at its own λ.
"""

import math

import numpy as np
from numpy.typing import NDArray

from fastsrc._constants import Indices, Integers, Matrix, Vector
from fastsrc._jit.decorators import entry_point, kernel
from fastsrc._kernels.dictionary.hold_out import hold_out, put_back
from fastsrc._kernels.dictionary.residual import add_row, clear_residual, drop_held_out
from fastsrc._kernels.dictionary.types import Atoms, Queries, Workspace
from fastsrc._kernels.support.buffers import as_int, inner
from fastsrc._kernels.support.simd import LANES, greatest, larger, load, magnitude, splat

Int32s = NDArray[np.int32]
Rows = tuple[Integers, Indices, Matrix]  # each code's size, its atoms and its coefficients


@entry_point
def pack_codes(codes: Rows, values: Vector, used: Int32s, starts: Int32s) -> int:
    """Fill the three arrays of a CSR matrix, with sorted indices and no zeros."""
    (sizes, atoms, coef), end = codes, 0
    for i in range(len(sizes)):
        first = starts[i] = end
        for a in range(sizes[i]):
            if coef[i, a] != 0.0:
                p, end = end, end + 1
                while p > first and used[p - 1] > atoms[i, a]:
                    used[p], values[p] = used[p - 1], values[p - 1]
                    p -= 1
                used[p], values[p] = atoms[i, a], coef[i, a]
    starts[len(sizes)] = end
    return end


@entry_point
def table_residuals(table: Matrix, codes: Rows, residuals: Matrix, norms: Vector) -> None:
    """Subtract each code's fit from its query, which is a row of ``residuals``."""
    sizes, atoms, coef = codes
    for i in range(len(residuals)):
        residual = residuals[i]
        for a in range(sizes[i]):
            atom, factor = table[atoms[i, a]], coef[i, a]
            for c in range(len(residual)):
                residual[c] -= factor * atom[c]
        norms[i] = math.sqrt(inner(residual, residual))


@entry_point
def table_violations(
    correlations: Matrix,
    lengths: Vector,
    own_atom: Integers,
    codes: Rows,
    positive: bool,
    lam: Vector,
) -> None:
    """Replace each λ by its code's violation. It spends the residuals' ``correlations``."""
    floor = 0.0 if positive else -math.inf
    for i in range(len(correlations)):
        row = correlations[i]
        for j in range(len(lengths)):
            row[j] *= lengths[j]
        if own_atom[i] >= 0:
            row[own_atom[i]] = 0.0
        whole, sizes = len(row) & -LANES, splat(0.0)
        for j in range(0, whole, LANES):
            sizes = larger(magnitude(larger(load(row, j), splat(floor))), sizes)
        largest = greatest(sizes)
        for j in range(whole, len(row)):
            largest = max(largest, abs(max(row[j], floor)))
        lam[i] = _violation(row, largest, codes, i, lam[i])


@entry_point
def check_sparse(
    atoms: Atoms,
    queries: Queries,
    work: Workspace,
    codes: Rows,
    positive: bool,
    norms: Vector,
    lam: Vector,
) -> None:
    """Set the residuals' ``norms`` and replace each λ, if any are given, by its violation."""
    sizes, used, coef = codes
    for i in range(len(norms)):
        query = hold_out(atoms, queries, i, work)
        listed = add_row(queries.rows, query.row, query.scale, work, as_int(0))
        for a in range(sizes[i]):
            j = as_int(used[i, a])
            listed = add_row(atoms.rows, j, -coef[i, a] * work.scale[j], work, listed)
        drop_held_out(query, work)
        if len(lam) > 0:
            reached, largest = _correlate(atoms, work, listed), 0.0
            for j in work.found[:reached]:
                work.sums[j] *= work.scale[j] * (atoms.lengths[j] if atoms.has_lengths else 1.0)
                largest = max(largest, work.sums[j] if positive else abs(work.sums[j]))
            lam[i] = _violation(work.sums, largest, codes, i, lam[i])
            for j in work.found[:reached]:
                work.sums[j], work.seen[j] = 0.0, False
        norms[i] = math.sqrt(clear_residual(work, listed))
        put_back(atoms, query, work)


@kernel
def _correlate(atoms: Atoms, work: Workspace, listed: int) -> int:
    """Gather the products with the residual in ``work.sums``, and their atoms in ``work.found``."""
    columns, reached = atoms.columns, 0
    for c in work.coordinates[:listed]:
        for p in range(columns.starts[c], columns.starts[c + 1]):
            j = columns.indices[p]
            work.sums[j] += work.residual[c] * columns.values[p]
            work.found[reached] = j
            reached += not work.seen[j]
            work.seen[j] = True
    return reached


@kernel
def _violation(correlations: Vector, largest: float, codes: Rows, i: int, lam: float) -> float:
    (sizes, atoms, coef), worst = codes, max(largest - lam, 0.0)
    for a in range(sizes[i]):
        worst = max(worst, abs(correlations[atoms[i, a]] - math.copysign(lam, coef[i, a])))
    return worst
