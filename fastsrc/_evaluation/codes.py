"""Sparse codes for their own sake, each with the evidence that it is right."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fastsrc._checks import check_flag, warn
from fastsrc._constants import AT_LAM, STEP_CAP, STOP_NAMES
from fastsrc._display.tables import data_frame
from fastsrc._features.base import NewRows
from fastsrc._inputs.matrices import Rows, as_sparse, check_same_width, checked_matrix, unit_rows
from fastsrc._inputs.reading import Reading
from fastsrc._inputs.targets import Classes
from fastsrc._methods.base import Method
from fastsrc._methods.keywords import build_method, take
from fastsrc._methods.l1 import L1
from fastsrc._methods.sparse_coding import sparse_method
from fastsrc._options import names_of
from fastsrc._runtime.blas import product
from fastsrc._runtime.scheduler import Running
from fastsrc._training.requests import all_of
from fastsrc._training.training import plain_training


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Codes:
    """Each query as a combination of a few atoms.

    Attributes
    ----------
    coef : csr_array, queries × atoms
    residual : ndarray
        The norm of what each code leaves of its query.
    stop : ndarray
        Why each solve ended: "eps", "lam", "s", "exhausted" or "not_converged".
    lam : ndarray or None
        For l1, the λ at which each code solves the lasso.
    kkt : ndarray or None
        For l1, the largest violation of the optimality conditions at that λ.

    Examples
    --------
    >>> import fastsrc
    >>> fastsrc.sparse_code([[1, 0], [0, 1]], [[3, 4]], method="omp", s=1)
    <Codes: 1 queries over 2 atoms, 1.0 atoms each; stops: 1 s>
    """

    coef: sparse.csr_array
    residual: NDArray[np.float64]
    stop: NDArray[np.str_]
    lam: NDArray[np.float64] | None = None
    kkt: NDArray[np.float64] | None = None

    def to_frame(self) -> Any:
        """A pandas DataFrame with a row per query.

        Examples
        --------
        >>> import fastsrc
        >>> fastsrc.sparse_code([[1, 0], [0, 1]], [[3, 4]], method="omp", s=1).to_frame()
           n_atoms  residual stop
        0        1       0.6    s
        """
        columns = {
            "n_atoms": np.diff(self.coef.indptr),
            "residual": self.residual,
            "stop": self.stop,
        }
        certificate = {} if self.lam is None else {"lam": self.lam, "kkt": self.kkt}
        return data_frame(columns | certificate)

    def __repr__(self) -> str:
        n_queries, n_atoms = self.coef.shape
        counts = zip(*np.unique(self.stop, return_counts=True), strict=True)
        return (
            f"<Codes: {n_queries} queries over {n_atoms} atoms, "
            f"{self.coef.nnz / max(n_queries, 1):.1f} atoms each; "
            f"stops: {', '.join(f'{count} {name}' for name, count in counts)}>"
        )


def sparse_code(
    X: Any, Q: Any, method: str | Method = "l1", *, normalize: bool = True, **options: Any
) -> Codes:
    """Write each row of Q as a combination of a few rows of X.

    Parameters
    ----------
    X : array or sparse matrix, atoms × features
    Q : array or sparse matrix, queries × features
    method : {"l1", "screen", "omp"} or an instance
    normalize : bool
        Scale atoms and queries to unit norm first. Screening and OMP choose their atoms by
        cosine either way.
    **options
        The method's options, and ``n_jobs``, ``progress`` and ``client`` as for `loo`.

    Returns
    -------
    Codes

    Examples
    --------
    >>> import fastsrc
    >>> codes = fastsrc.sparse_code([[1, 0], [0, 1]], [[0.8, 0.6]], lam=0.1, s=None, eps=0)
    >>> codes.coef.toarray(), codes.stop.tolist()
    (array([[0.7, 0.5]]), ['lam'])
    """
    check_flag("normalize", normalize)
    running = Running(**take(options, Running))
    solver = sparse_method(build_method(method, options, ("normalize", *names_of(Running))))
    X, Q = checked_matrix(X, "X"), checked_matrix(Q, "Q")
    Reading(kind="features").check_shape(X, "X")
    check_same_width(X, Q)
    (X, atom_norms), (Q, query_norms) = unit_rows(X), unit_rows(Q)
    # Kernels work on unit rows, and learn of the norms apart.
    atom_norms, query_norms = _lengths(atom_norms, normalize), _lengths(query_norms, normalize)
    longest, request = atom_norms.max(), all_of(NewRows(Q))
    data = plain_training(X, Classes(np.zeros(X.shape[0], np.int64), np.zeros(1)), "features")
    fitted = solver._for_atoms_divided_by(longest)._fit(data)
    atoms, queries = fitted.lay_out(request, running)
    if not normalize:
        atoms = atoms._replace(has_lengths=True, lengths=atom_norms / longest)
        queries = queries._replace(norms=query_norms)
    solved = fitted.code(request, running, (atoms, queries))

    coef = solved.coef
    coef.eliminate_zeros()
    lam = kkt = None
    residuals = Q - coef @ X
    if isinstance(solver, L1):
        lam = np.where(solved.stop == AT_LAM, float(solver.lam), solved.lam * longest)
        kkt = query_norms * _violation(
            X, atom_norms, residuals, coef, lam / query_norms, solver.positive
        )
        _warn_of_stops(solved.stop, lam, solver)
    coef.data *= np.repeat(query_norms, np.diff(coef.indptr)) / atom_norms[coef.indices]
    residual = query_norms * np.sqrt((residuals * residuals).sum(axis=1))
    return Codes(
        coef=coef, residual=residual, stop=np.array(STOP_NAMES)[solved.stop], lam=lam, kkt=kkt
    )


def _lengths(norms: NDArray[np.float64], normalize: bool) -> NDArray[np.float64]:
    """The norms to code with; a zero row borrows one, which changes nothing."""
    if normalize or not norms.any():
        return np.ones(len(norms))
    return np.where(norms > 0, norms, norms.max())


def _violation(
    X: Rows,
    norms: NDArray[np.float64],
    residuals: Rows,
    coef: sparse.csr_array,
    lam: NDArray[np.float64],
    positive: bool,
) -> NDArray[np.float64]:
    """How far each code is from optimal, found from the data and not from the solver's state."""
    worst = np.zeros(len(lam))
    block = 2**22 // len(norms) + 1
    for first in range(0, len(lam), block):
        rows = slice(first, first + block)
        correlations = as_sparse(product(residuals[rows], X.T)).multiply(norms).tocsr()
        largest = (correlations if positive else abs(correlations)).max(axis=1).toarray().ravel()
        worst[rows] = np.maximum(largest - lam[rows], 0)
        used = coef[rows].tocoo()
        if used.nnz:
            gaps = correlations[used.row, used.col] - lam[rows][used.row] * np.sign(used.data)
            np.maximum.at(worst[rows], used.row, abs(gaps))
    return worst


def _warn_of_stops(stop: NDArray[np.int8], lam: NDArray[np.float64], method: L1) -> None:
    if stuck := np.count_nonzero(stop == STEP_CAP):
        warn(f'{stuck} of {len(stop)} solves hit the step cap ("not_converged"); raise lam or eps')
    short = np.count_nonzero((lam > method.lam) & (stop != STEP_CAP))
    if method.lam > 0 and short:
        warn(
            f"{short} of {len(stop)} solves stopped short of lam={method.lam}; "
            "for a plain lasso pass s=None, eps=0"
        )
