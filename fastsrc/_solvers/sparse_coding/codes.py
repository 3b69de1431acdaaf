"""Pack a chunk's codes, with what the rows themselves say of them."""

from typing import NamedTuple

import numpy as np

from fastsrc._constants import Indices, Integers, Marks, Vector
from fastsrc._kernels.dictionary import certificates
from fastsrc._runtime.blas import product
from fastsrc._solvers.sparse_coding.chunks import Chunk, Solver
from fastsrc._solvers.sparse_coding.dictionary import table_of


class Codes(NamedTuple):
    """Codes of unit queries on unit atoms, end to end."""

    sizes: Integers
    atoms: Indices
    coef: Vector
    stop: Marks
    lam: Vector
    residual: Vector  # its norm
    violation: Vector  # of the lasso's optimality conditions; empty for the other solvers


def checked_codes(solver: Solver, chunk: Chunk) -> Codes:
    """The codes of a chunk that has been solved."""
    atoms, queries, scratch, _, out = chunk
    count, positive = len(out.sizes), getattr(solver, "positive", None)
    norms, worst = np.empty(count), np.empty(0 if positive is None else count)
    if atoms.is_table:
        residuals = table_of(atoms, queries, queries.row)
        certificates.table_residuals(atoms.table, out, residuals, norms)
        if positive is not None:
            correlations = product(residuals, atoms.table.T)
            certificates.table_violations(atoms, queries, out, correlations, positive, worst)
    else:
        certificates.check_sparse(atoms, queries, scratch.work, out, bool(positive), norms, worst)
    used, coef = np.empty(total := out.sizes.sum(), np.uint32), np.empty(total)
    certificates.pack_codes(out, used, coef)
    return Codes(out.sizes, used, coef, out.stop, out.lam, norms, worst)
