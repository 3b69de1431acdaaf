"""Pack a chunk's codes, with what the rows themselves say of them."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from fastsrc._constants import Marks, Vector
from fastsrc._kernels.dictionary import certificates
from fastsrc._solvers.sparse_coding.chunks import Chunk, Solver
from fastsrc._solvers.sparse_coding.dictionary import table_of, table_products


class CheckedCodes(NamedTuple):
    """Codes of unit queries on unit atoms."""

    coef: sparse.csr_array
    stop: Marks
    lam: Vector
    residual: Vector  # its norm
    violation: Vector  # of the lasso's optimality conditions; empty for the other solvers


def checked_codes(solver: Solver, chunk: Chunk) -> CheckedCodes:
    """The codes of a chunk that has been solved."""
    atoms, queries, scratch, _, out = chunk
    codes, positive = (out.sizes, out.atoms, out.coef), getattr(solver, "positive", None)
    norms = np.empty(len(out.sizes))
    worst = norms[:0] if positive is None else out.lam / queries.norms
    if atoms.is_table:
        residuals = table_of(atoms, queries, queries.row)
        certificates.table_residuals(atoms.table, codes, residuals, norms)
        if positive is not None:
            arrays = table_products(residuals, atoms), atoms.lengths, queries.own_atom
            certificates.table_violations(*arrays, codes, positive, worst)
    else:
        certificates.check_sparse(atoms, queries, scratch.work, codes, bool(positive), norms, worst)
    return CheckedCodes(_packed(codes, len(atoms.scale)), out.stop, out.lam, norms, worst)


def joined(parts: Sequence[CheckedCodes]) -> CheckedCodes:
    """The codes of several chunks, in order."""
    coef, *vectors = zip(*parts, strict=True)
    return CheckedCodes(sparse.vstack(coef, format="csr"), *map(np.concatenate, vectors))


def _packed(codes: certificates.Rows, n_atoms: int) -> sparse.csr_array:
    count, room = len(codes[0]), sum(codes[0].tolist())
    values, used, starts = np.empty(room), np.empty(room, np.int32), np.empty(count + 1, np.int32)
    end = certificates.pack_codes(codes, values, used, starts)
    # SciPy's constructor would take half as long as all the rest of a single query.
    coef = sparse.csr_array.__new__(sparse.csr_array)
    vars(coef).update(_empty(count, n_atoms), data=values[:end], indices=used[:end], indptr=starts)
    return coef


@lru_cache(8)
def _empty(*shape: int) -> dict[str, Any]:
    return vars(sparse.csr_array(shape))
