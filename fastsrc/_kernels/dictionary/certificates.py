"""Check codes against the rows themselves, and not against the solver's state or Gram matrix.

A code's *violation* is how far it is from the lasso's optimality conditions at its own λ.
"""

import math

from fastsrc._constants import Indices, Matrix, Vector
from fastsrc._jit.decorators import entry_point, kernel
from fastsrc._kernels.dictionary.hold_out import hold_out, put_back
from fastsrc._kernels.dictionary.residual import add_row, clear_residual, drop_held_out
from fastsrc._kernels.dictionary.types import Atoms, Output, Queries, Workspace
from fastsrc._kernels.support.buffers import as_int, inner
from fastsrc._kernels.support.simd import LANES, greatest, larger, load, magnitude, splat


@entry_point
def pack_codes(out: Output, atoms: Indices, coef: Vector) -> None:
    """Put the codes end to end."""
    count = 0
    for i in range(len(out.sizes)):
        for a in range(out.sizes[i]):
            atoms[count], coef[count] = out.atoms[i, a], out.coef[i, a]
            count += 1


@entry_point
def table_residuals(table: Matrix, out: Output, residuals: Matrix, norms: Vector) -> None:
    """Subtract each code's fit from its query, which is a row of ``residuals``."""
    for i in range(len(residuals)):
        residual = residuals[i]
        for a in range(out.sizes[i]):
            atom, coef = table[out.atoms[i, a]], out.coef[i, a]
            for c in range(len(residual)):
                residual[c] -= coef * atom[c]
        norms[i] = math.sqrt(inner(residual, residual))


@entry_point
def table_violations(
    atoms: Atoms, queries: Queries, out: Output, correlations: Matrix, positive: bool, worst: Vector
) -> None:
    """From the products of `table_residuals` with the atoms, which this spends."""
    floor = 0.0 if positive else -math.inf
    for i in range(len(correlations)):
        row = correlations[i]
        for j in range(len(atoms.lengths)):
            row[j] *= atoms.lengths[j]
        if queries.own_atom[i] >= 0:
            row[queries.own_atom[i]] = 0.0
        whole, sizes = len(row) & -LANES, splat(0.0)
        for j in range(0, whole, LANES):
            sizes = larger(magnitude(larger(load(row, j), splat(floor))), sizes)
        largest = greatest(sizes)
        for j in range(whole, len(row)):
            largest = max(largest, abs(max(row[j], floor)))
        worst[i] = _violation(row, largest, out, i, out.lam[i] / queries.norms[i])


@entry_point
def check_sparse(
    atoms: Atoms,
    queries: Queries,
    work: Workspace,
    out: Output,
    positive: bool,
    norms: Vector,
    worst: Vector,
) -> None:
    """Set the residuals' ``norms`` and, unless it is empty, the violations in ``worst``."""
    for i in range(len(norms)):
        query = hold_out(atoms, queries, i, work)
        listed = add_row(queries.rows, query.row, query.scale, work, as_int(0))
        for a in range(out.sizes[i]):
            j = as_int(out.atoms[i, a])
            listed = add_row(atoms.rows, j, -out.coef[i, a] * work.scale[j], work, listed)
        drop_held_out(query, work)
        if len(worst) > 0:
            reached, largest = _correlate(atoms, work, listed), 0.0
            for j in work.found[:reached]:
                work.sums[j] *= work.scale[j] * (atoms.lengths[j] if atoms.has_lengths else 1.0)
                largest = max(largest, work.sums[j] if positive else abs(work.sums[j]))
            worst[i] = _violation(work.sums, largest, out, i, out.lam[i] / queries.norms[i])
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
def _violation(correlations: Vector, largest: float, out: Output, i: int, lam: float) -> float:
    worst = max(largest - lam, 0.0)
    for a in range(out.sizes[i]):
        worst = max(worst, abs(correlations[out.atoms[i, a]] - math.copysign(lam, out.coef[i, a])))
    return worst
