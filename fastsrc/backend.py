"""The stages of sparse representation, on plain arrays, for other tools.

``gram`` is the atoms' inner products, ``products`` theirs with one query, and ``labels`` run
from 0. Every function uses one thread, leaves its arguments unchanged, and may be called from
many threads at once. The stages can be called from a user's own ``@njit`` on dense float64.
From Python, the three solvers also take a row of ``products`` for each of many queries, and read a
``gram`` in float32 at that precision.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastsrc import _checks, _constants
from fastsrc._inputs import containers as _containers
from fastsrc._inputs import gram as _gram
from fastsrc._inputs import matrices as _matrices
from fastsrc._jit import decorators as _decorators
from fastsrc._jit import gate as _gate
from fastsrc._kernels.active_set import homotopy as _homotopy
from fastsrc._kernels.backend import entry_points as _entry_points
from fastsrc._kernels.backend import functions as _functions
from fastsrc._kernels.backend import growing_codes as _growing_codes
from fastsrc._kernels.dictionary import full_gram as _full_gram
from fastsrc._methods import keywords as _keywords
from fastsrc._runtime import blas as _blas
from fastsrc._runtime import memory as _memory
from fastsrc._solvers.kernel_machines import kernel_functions as _kernel_functions
from fastsrc._solvers.sparse_coding import dictionary as _dictionary

__all__ = [
    "class_angles",
    "class_residuals",
    "homotopy",
    "inner_products",
    "kernel_matrix",
    "least_squares",
    "omp",
    "top_s",
    "warmup",
]

_KNOTS_PER_ATOM = 3  # a longer path is rare, and is followed a second time with room for it


@_decorators.compiles_as(_functions.inner_products)
def inner_products(X: Any, Q: Any) -> NDArray[np.float64]:
    """The inner product of every query with every atom, in float64.

    Parameters
    ----------
    X : array or sparse matrix, atoms × features
    Q : array or sparse matrix, queries × features

    Returns
    -------
    ndarray, queries × atoms

    Examples
    --------
    >>> from fastsrc import backend
    >>> backend.inner_products([[1, 0], [1, 1]], [[2, 3]])
    array([[2., 5.]])
    """
    atoms, queries = _containers.matched_tables(X, Q, "Q")
    if isinstance(atoms, np.ndarray) or isinstance(queries, np.ndarray):
        return np.ascontiguousarray(_blas.product(queries, atoms.T))
    products = np.zeros((queries.shape[0], atoms.shape[0]))
    _full_gram.add_products(
        _dictionary.as_lines(queries), _dictionary.as_lines(atoms.tocsc()), 0, products
    )
    return products


@_decorators.compiles_as(_functions.top_s)
def top_s(values: ArrayLike, s: int) -> NDArray[np.int64]:
    """The indices of the s largest values, best first.

    Parameters
    ----------
    values : array
        Values within 1e-12 are equal, and the lower index goes first. -inf ranks last.
    s : int
        At least 1. With fewer values than that, all are returned.

    Returns
    -------
    ndarray of int64

    Examples
    --------
    >>> from fastsrc import backend
    >>> backend.top_s([0.5, 0.9, 0.5, 0.1], 2)
    array([1, 0])
    """
    _checks.check_count("s", s)
    array = _matrices.real_array(values, "values", 1)
    best = np.empty(min(int(s), len(array)), np.int64)
    _entry_points.top_s(array, max(len(best), 1), best)
    return best


@_decorators.compiles_as(_functions.least_squares)
def least_squares(gram: ArrayLike, products: ArrayLike, ridge: float = 0) -> NDArray[np.float64]:
    """The minimum-norm coefficients that best fit a query.

    Parameters
    ----------
    gram : array, atoms × atoms
        Symmetric and positive semidefinite; only the upper triangle is used.
    products : array, atoms, or queries × atoms
    ridge : float
        Added to the diagonal of ``gram``.

    Returns
    -------
    ndarray, shaped as ``products``

    Examples
    --------
    Twins share their weight:

    >>> from fastsrc import backend
    >>> backend.least_squares([[1, 1], [1, 1]], [1, 1])
    array([0.5, 0.5])
    """
    _checks.check_number("ridge", ridge)
    gram, rows, is_single = _gram.checked_system(gram, products)
    coef = np.empty(rows.shape)
    _entry_points.least_squares(gram, rows, float(ridge), coef)
    return coef[0] if is_single else coef


@_decorators.compiles_as(_growing_codes.homotopy)
def homotopy(
    gram: ArrayLike,
    products: ArrayLike,
    query_norm: ArrayLike,
    s: int | None = None,
    eps: float = 0,
    lam: float = 0,
    positive: bool = False,
    *,
    path: bool = False,
) -> tuple[NDArray[np.float64], Any, Any]:
    """Follow the lasso path of ½‖x − Xβ‖² + λ‖β‖₁ down to the first of three limits.

    Parameters
    ----------
    gram : array, atoms × atoms
        Symmetric. The atoms need not have unit norm.
    products : array, atoms, or queries × atoms
        With a row for each query, every result has an item or a row for each.
    query_norm : float, or an array with an item for each query
    s, eps, lam, positive
        As for `fastsrc.L1`, except that ``s`` cannot be "auto".
    path : bool
        Return every knot, and not only the last. For one query, and not inside ``@njit``.

    Returns
    -------
    coef : ndarray, atoms, or knots × atoms with ``path``
        Between two knots the solution is linear in λ.
    lam : float, or ndarray with ``path``
        The λ at which ``coef`` solves the lasso.
    stop : {"eps", "lam", "s", "exhausted", "not_converged"}

    Examples
    --------
    >>> from fastsrc import backend
    >>> backend.homotopy([[1, 0], [0, 1]], [4, 3], 5.0, None, 0, 1.0, False)
    (array([3., 2.]), 1.0, 'lam')
    >>> backend.homotopy([[1, 0], [0, 1]], [4, 3], 5.0, lam=1.0, path=True)[1]
    array([4., 3., 1.])
    """
    _checks.check_flag("positive", positive)
    _checks.check_flag("path", path)
    gram, rows, is_single = _gram.checked_system(gram, products)
    if path and not is_single:
        raise ValueError("path=True follows one query; pass one row of products at a time")
    system = gram, rows, _gram.checked_norms(query_norm, len(rows))
    options = _limit(len(gram), s, eps, lam), bool(positive), bool(path)
    count, stops = _KNOTS_PER_ATOM * len(gram) if path else len(rows), np.empty(len(rows), np.int8)
    while True:
        knots = np.empty((count, len(gram) + 1))
        count = _entry_points.knots(system, *options, knots, stops)
        if count <= len(knots):
            break
    if _constants.STEP_CAP in stops:
        _checks.warn('the solve hit the step cap ("not_converged"); raise lam or eps')
    coef, lams = knots[:count, :-1].copy(), knots[:count, -1].copy()
    if is_single and not path:
        return coef[0], float(lams[0]), _stop_names(stops, is_single)
    return coef, lams, _stop_names(stops, is_single)


@_decorators.compiles_as(_growing_codes.omp)
def omp(
    gram: ArrayLike,
    products: ArrayLike,
    query_norm: ArrayLike,
    s: int | None = None,
    eps: float = 0,
) -> tuple[NDArray[np.float64], Any]:
    """Add the atom whose cosine with the residual is largest in magnitude, refit, and repeat.

    Parameters
    ----------
    gram, products, query_norm
        As for `homotopy`.
    s, eps
        As for `fastsrc.OMP`, except that ``s`` cannot be "auto".

    Returns
    -------
    coef : ndarray, shaped as ``products``
    stop : {"eps", "s", "exhausted"}, or an array of them

    Examples
    --------
    >>> from fastsrc import backend
    >>> backend.omp([[1, 0], [0, 1]], [3, 4], 5.0, 1, 0)
    (array([0., 4.]), 's')
    >>> backend.omp([[1, 0], [0, 1]], [[3, 4], [2, 0]], [5, 2], 1, 0)[0]
    array([[0., 4.],
           [2., 0.]])
    """
    gram, rows, is_single = _gram.checked_system(gram, products)
    system = gram, rows, _gram.checked_norms(query_norm, len(rows))
    coef, stops = np.empty(rows.shape), np.empty(len(rows), np.int8)
    _entry_points.omp(system, _limit(len(gram), s, eps, 0), coef, stops)
    return coef[0] if is_single else coef, _stop_names(stops, is_single)


@_decorators.compiles_as(_functions.class_angles)
def class_angles(
    gram: ArrayLike,
    products: ArrayLike,
    coef: ArrayLike,
    labels: ArrayLike,
    n_classes: int,
    query_norm: float,
) -> NDArray[np.float64]:
    """The principal angle between the query and each class's part of the fit.

    Parameters
    ----------
    gram : array, atoms × atoms
    products, coef, labels : array, atoms
    n_classes : int
    query_norm : float

    Returns
    -------
    ndarray, n_classes
        Radians from 0 to π/2; π/2 for a part no longer than ``1e-7 * query_norm``.

    Examples
    --------
    >>> from fastsrc import backend
    >>> backend.class_angles([[1, 0], [0, 1]], [3, 4], [3, 4], [0, 1], 2, 5.0).round(3)
    array([0.927, 0.644])
    """
    return _by_class(
        _entry_points.class_angles, gram, products, coef, labels, n_classes, query_norm
    )


@_decorators.compiles_as(_functions.class_residuals)
def class_residuals(
    gram: ArrayLike,
    products: ArrayLike,
    coef: ArrayLike,
    labels: ArrayLike,
    n_classes: int,
    query_norm: float,
) -> NDArray[np.float64]:
    """The distance between the query and each class's part of the fit.

    Parameters
    ----------
    gram, products, coef, labels, n_classes, query_norm
        As for `class_angles`.

    Returns
    -------
    ndarray, n_classes

    Examples
    --------
    >>> from fastsrc import backend
    >>> backend.class_residuals([[1, 0], [0, 1]], [3, 4], [3, 4], [0, 1], 2, 5.0)
    array([4., 3.])
    """
    return _by_class(
        _entry_points.class_residuals, gram, products, coef, labels, n_classes, query_norm
    )


def kernel_matrix(
    X: Any,
    Z: Any,
    kernel: str = "rbf",
    gamma: float | str = "scale",
    degree: int = 3,
    coef0: float = 1,
) -> NDArray[np.float64]:
    """The kernel of every row of X with every row of Z. Not for use inside ``@njit``.

    Parameters
    ----------
    X, Z : array or sparse matrix, observations × features
    kernel, gamma, degree, coef0
        As for `fastsrc.SVM`; "scale" is worked out from X.

    Returns
    -------
    ndarray, len(X) × len(Z)

    Examples
    --------
    >>> from fastsrc import backend
    >>> backend.kernel_matrix([[1, 2]], [[1, 0], [0, 1]], "poly", 1, 2, 1)
    array([[4., 9.]])
    """
    _kernel_functions.check_kernel(kernel, gamma, degree, coef0)
    left, right = _containers.matched_tables(X, Z, "Z")
    if 0 in left.shape:
        raise ValueError(f"X is empty (shape {left.shape}); pass a row per observation")
    _memory.require_memory(8 * left.shape[0] * right.shape[0], "the kernel", "pass fewer rows")
    function = (
        _kernel_functions.Kernel("linear")
        if kernel == "linear"
        else _kernel_functions.fitted_kernel(left, kernel, gamma, degree, coef0)
    )
    return function.block(function.points(left), function.points(right))


def warmup(methods: str | Iterable[Any] = ("screen",)) -> bool:
    """Compile now, or load from the cache, every kernel that these methods classify with.

    Parameters
    ----------
    methods : name, or sequence of names or methods

    Returns
    -------
    bool
        False, with a warning, if no folder could keep the code for later processes.

    Examples
    --------
    >>> from fastsrc import backend
    >>> backend.warmup(["screen"])
    True
    """
    wanted = (
        methods if isinstance(methods, Iterable) and not isinstance(methods, str) else [methods]
    )
    for method in [_keywords.build_method(method, {}) for method in wanted]:
        method._compile()
    if _gate.unsaved:
        _checks.warn(
            "the compiled kernels could not be kept, so each process will compile them again; "
            "set NUMBA_CACHE_DIR to a folder that can be written"
        )
    return not _gate.unsaved


def _limit(n_atoms: int, s: int | None, eps: float, lam: float) -> _homotopy.Limit:
    if s is not None:
        _checks.check_count("s", s, otherwise=" or None")
    _checks.check_number("eps", eps)
    _checks.check_number("lam", lam)
    return _homotopy.Limit(int(min(s or np.inf, n_atoms + 1)), float(eps), float(lam))


def _stop_names(stops: NDArray[np.int8], is_single: bool) -> Any:
    return _constants.STOP_NAMES[stops[0]] if is_single else np.array(_constants.STOP_NAMES)[stops]


def _by_class(
    stage: Any, gram: Any, products: Any, coef: Any, labels: Any, n_classes: int, query_norm: float
) -> NDArray[np.float64]:
    _checks.check_count("n_classes", n_classes)
    _checks.check_number("query_norm", query_norm)
    numbers = _matrices.checked_array(labels, "labels", 1).clip(-1, n_classes)
    if (numbers % 1).any():
        raise ValueError("labels must be whole numbers, from 0 to n_classes - 1")
    code = _matrices.checked_array(coef, "coef", 1), numbers.astype(np.int64)
    scores = np.empty(n_classes)
    system = _matrices.real_array(gram, "gram", 2), _matrices.real_array(products, "products", 1)
    stage((*system, *code, int(n_classes), float(query_norm)), scores)
    return scores
