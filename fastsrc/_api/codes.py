"""Sparse codes, each with the evidence that it is right."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fastsrc._display.tables import Tabular
from fastsrc._inputs.matrices import Rows, checked_matrix, scaled, unit_rows


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Codes(Tabular):
    """Each query as a combination of a few atoms.

    Attributes
    ----------
    coef : csr_array, queries × atoms
        For atoms and queries of unit norm, unless ``normalize=False``; see `reconstruct`.
    residual : ndarray
        The norm of what each code leaves of its query.
    stop : ndarray
        Why each solve ended: "eps", "lam", "s", "exhausted" or "not_converged".
    lam : ndarray or None
        For l1, the λ at which each code solves the lasso.
    kkt : ndarray or None
        For l1, the largest violation of the optimality conditions at that λ.
    corruption : csr_array or None, queries × features
        With ``robust=True``, what the code adds to ``coef``'s fit at each coordinate.
    atom_norms, query_norms : ndarray or None
        What the rows were divided by; None with ``normalize=False``.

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
    corruption: sparse.csr_array | None = None
    atom_norms: NDArray[np.float64] | None = None
    query_norms: NDArray[np.float64] | None = None

    def reconstruct(self, X: Any) -> Rows:
        """The queries as their codes give them, in the data's own units.

        With ``robust=True`` the corruption is left out.

        Parameters
        ----------
        X : array or sparse matrix, atoms × features
            The atoms that were coded over.

        Returns
        -------
        ndarray, or csr_array for a sparse X; queries × features

        Examples
        --------
        >>> import fastsrc
        >>> X = [[2, 0], [0, 10]]
        >>> fastsrc.sparse_code(X, [[3, 4]], method="omp").reconstruct(X)
        array([[3., 4.]])
        """
        atoms = checked_matrix(X, "X")
        if atoms.shape[0] != self.coef.shape[1]:
            raise ValueError(
                f"X has {atoms.shape[0]} rows, but the codes are over {self.coef.shape[1]} atoms; "
                "pass the X that they were made with"
            )
        if self.query_norms is None:
            return self.coef @ atoms
        return scaled(self.coef @ unit_rows(atoms)[0], self.query_norms)

    def _columns(self) -> dict[str, Any]:
        columns = {
            "n_atoms": np.diff(self.coef.indptr),
            "residual": self.residual,
            "stop": self.stop,
        }
        certificate = {} if self.lam is None else {"lam": self.lam, "kkt": self.kkt}
        return columns | certificate

    def __repr__(self) -> str:
        n_queries, n_atoms = self.coef.shape
        counts = zip(*np.unique(self.stop, return_counts=True), strict=True)
        return (
            f"<Codes: {n_queries} queries over {n_atoms} atoms, "
            f"{self.coef.nnz / max(n_queries, 1):.1f} atoms each; "
            f"stops: {', '.join(f'{count} {name}' for name, count in counts)}>"
        )
