"""Make sparse codes for their own sake."""

from typing import Any

import numpy as np

from fastsrc._api.codes import Codes
from fastsrc._checks import check_flag, warn
from fastsrc._constants import AT_LAM, STEP_CAP, STOP_NAMES, Marks, Vector
from fastsrc._inputs.containers import feature_names
from fastsrc._inputs.matrices import by_name, check_same_width, checked_matrix, unit_rows
from fastsrc._inputs.reading_options import ReadingOptions
from fastsrc._kernels.dictionary.types import Atoms, Limits
from fastsrc._methods.base import Method
from fastsrc._methods.keywords import build_method, take
from fastsrc._methods.l1 import L1
from fastsrc._methods.sparse_coding import sparse_method
from fastsrc._options import names_of
from fastsrc._runtime.scheduler import Scheduler
from fastsrc._solvers.sparse_coding.chunks import Scratch, Solver
from fastsrc._solvers.sparse_coding.codes import CheckedCodes
from fastsrc._solvers.sparse_coding.dictionary import lay_out_queries, new_queries
from fastsrc._solvers.sparse_coding.driver import code_all
from fastsrc._tasks.classes import Classes
from fastsrc._training.requests import Request, held_out
from fastsrc._training.training import plain_training

_STOPS = np.array(STOP_NAMES)


class Coder:
    """Atoms that are prepared once, to code any number of queries over.

    Later edits to X do not change it, and several threads may use it at once.

    Parameters
    ----------
    X, method, normalize, **options
        As for `sparse_code`.

    Examples
    --------
    >>> import fastsrc
    >>> coder = fastsrc.Coder([[1, 0], [0, 1]], "l1", lam=0.1, s=None, eps=0)
    >>> coder.code([[0.8, 0.6]]).coef.toarray()
    array([[0.7, 0.5]])
    """

    _is_reused = True

    def __init__(
        self, X: Any, method: str | Method = "l1", *, normalize: bool = True, **options: Any
    ) -> None:
        check_flag("normalize", normalize)
        self._normalize, self._scheduler = normalize, Scheduler(**take(options, Scheduler))
        general = "normalize", *names_of(Scheduler)
        self._method = sparse_method(build_method(method, options, general))
        self._names, X = feature_names(X), checked_matrix(X, "X")
        ReadingOptions(kind="features").check_shape(X, "X")
        self._X = X = X.copy() if self._is_reused else X
        n_identity = X.shape[1] if self._method._is_robust else 0
        self._norms = unit_rows(X)[1]
        self._norms.flags.writeable = False  # every result shares them
        self._lengths = _lengths(np.concatenate([self._norms, np.ones(n_identity)]), normalize)
        self._longest = self._lengths.max()
        data = plain_training(X, Classes(np.zeros(X.shape[0], np.int64), np.zeros(1)), "features")
        self._fitted = self._method._for_atoms_divided_by(self._longest)._fit(data)
        if self._is_reused:
            self._fitted.prepare(self._scheduler)

    def code(self, Q: Any = None) -> Codes:
        """Write each row of Q as a combination of a few atoms.

        Parameters
        ----------
        Q : array or sparse matrix, queries × features, optional
            Without it, each atom is coded over all the others.

        Returns
        -------
        Codes

        Examples
        --------
        >>> import fastsrc
        >>> fastsrc.Coder([[1, 0], [0, 1], [3, 4]], "omp", s=1).code().coef.toarray()
        array([[0. , 0. , 0.6],
               [0. , 0. , 0.8],
               [0. , 0.8, 0. ]])
        """
        if Q is not None:
            names, Q = self._names and feature_names(Q), checked_matrix(Q, "Q")
            check_same_width(self._X, Q := by_name(Q, names, self._names, "X and Q"))
            solver, atoms, limits, idle = self._prepare(Request(np.arange(Q.shape[0])))
            queries, found = new_queries(atoms, Q)
            norms = unit_rows(Q)[1] if found is None else found
        elif len(norms := self._norms) > 1:
            solver, atoms, limits, idle = self._prepare(request := held_out(self._fitted.data))
            queries = lay_out_queries(atoms, self._fitted.data, request)
        else:
            raise ValueError("X has one row, and so no others to code it over; pass Q")
        if not self._normalize:
            queries = queries._replace(norms=_lengths(norms, False))
        solved = code_all(solver, atoms, queries, limits, self._scheduler, idle)
        if not self._normalize:
            return self._codes(self._in_own_units(solved, queries.norms))
        return self._codes(solved, atom_norms=self._norms, query_norms=norms)

    def __repr__(self) -> str:
        t, m = self._X.shape
        return f"<Coder: {t} atoms of {m} features, by {self._method}>"

    def _in_own_units(self, solved: CheckedCodes, norms: Vector) -> CheckedCodes:
        coef, stop, lam, residual, violation = solved
        coef.data *= np.repeat(norms, np.diff(coef.indptr)) / self._lengths[coef.indices]
        if isinstance(self._method, L1):
            lam = np.where(stop == AT_LAM, self._method.lam, lam * self._longest)
            violation = violation * norms * self._longest
        return CheckedCodes(coef, stop, lam, residual * norms, violation)

    def _codes(self, solved: CheckedCodes, **fields: Any) -> Codes:
        coef, t = solved.coef, len(self._norms)
        if isinstance(self._method, L1):
            fields["lam"], fields["kkt"] = solved.lam, solved.violation
            _warn_of_stops(solved.stop, solved.lam, self._method)
            if self._method.robust:
                coef, fields["corruption"] = coef[:, :t], coef[:, t:]
        return Codes(coef=coef, residual=solved.residual, stop=_STOPS.take(solved.stop), **fields)

    def _prepare(self, request: Request) -> tuple[Solver, Atoms, Limits, list[Scratch]]:
        memo, key = self._fitted.memo, ("coder", request.is_held_out)
        if key not in memo:
            atoms, limits = self._fitted.prepared(request, self._scheduler)
            if not self._normalize:  # kernels work on unit rows, and learn of the norms apart
                atoms = atoms._replace(has_lengths=True, lengths=self._lengths / self._longest)
            memo[key] = self._fitted.method._solver(), atoms, limits, []
        return memo[key]


class _SingleUseCoder(Coder):
    """It prepares only what its one batch of queries repays."""

    _is_reused = False


def sparse_code(
    X: Any, Q: Any = None, method: str | Method = "l1", *, normalize: bool = True, **options: Any
) -> Codes:
    """Write each row of Q as a combination of a few rows of X.

    Parameters
    ----------
    X : array or sparse matrix, atoms × features
    Q : array or sparse matrix, queries × features, optional
        Without it, each row of X is coded over all the others.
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
    if isinstance(Q, str | Method):
        raise TypeError(f"Q must be a matrix; to code X over itself, pass method={Q!r} by name")
    return _SingleUseCoder(X, method, normalize=normalize, **options).code(Q)


def _lengths(norms: Vector, normalize: bool) -> Vector:
    """The norms to code with; a zero row borrows one, which changes nothing."""
    if normalize or not norms.any():
        return np.ones(len(norms))
    return np.where(norms > 0, norms, norms.max())


def _warn_of_stops(stop: Marks, lam: Vector, method: L1) -> None:
    if method.lam > 0 and stop.tolist().count(AT_LAM) == len(stop):
        return
    if stuck := np.count_nonzero(stop == STEP_CAP):
        warn(f'{stuck} of {len(stop)} solves hit the step cap ("not_converged"); raise lam or eps')
    short = np.count_nonzero((lam > method.lam) & (stop != STEP_CAP))
    if method.lam > 0 and short:
        warn(
            f"{short} of {len(stop)} solves stopped short of lam={method.lam}; "
            "for a plain lasso pass s=None, eps=0"
        )
