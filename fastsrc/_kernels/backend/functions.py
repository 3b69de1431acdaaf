"""The stages on plain arrays. A user's ``@njit`` reaches these directly, so they check."""

import math

import numpy as np

from fastsrc._constants import Integers, Matrix, Vector
from fastsrc._jit.decorators import allocating_kernel, kernel
from fastsrc._kernels.dictionary.class_scores import (
    ClassFits,
    class_fits,
    empty_fits,
    principal_cosine,
)
from fastsrc._kernels.linalg.min_norm import minimum_norm
from fastsrc._kernels.linalg.top_k import Partition, keep_top, sort_best_first
from fastsrc._kernels.support.buffers import (
    as_int,
    clear_upper,
    grown,
    row_length,
    square_in,
    zeros,
)

_LOWEST = np.finfo(np.float64).min


def inner_products(X: Matrix, Q: Matrix) -> Matrix:
    """Plain loops, because a caller's compiled code cannot hold BLAS to one thread."""
    if X.shape[1] != Q.shape[1]:
        raise ValueError("X and Q differ in width; give both the same features")
    products = np.empty((len(Q), len(X)), np.float64)
    for i in range(len(Q)):
        for j in range(len(X)):
            product = 0.0
            for c in range(X.shape[1]):
                product += np.float64(Q[i, c]) * X[j, c]
            products[i, j] = product
    return products


@allocating_kernel
def top_s(values: Vector, s: int) -> Integers:
    """See `fastsrc.backend.top_s`."""
    if s < 1:
        raise ValueError("s must be at least 1")
    count, room = len(values), row_length(len(values))
    indices, copy = np.zeros(room, np.uint32), np.empty(room, np.float64)
    for i in range(count):
        if math.isnan(values[i]):
            raise ValueError("values holds NaN; replace it, with -inf to rank it last")
        indices[i], copy[i] = i, max(values[i], _LOWEST)  # selection pads with -inf
    partition = Partition(zeros(count), zeros(count), zeros(count))
    kept = keep_top(indices, copy, count, as_int(s), partition)
    sort_best_first(indices, copy, kept)
    best = np.empty(kept, np.int64)
    for i in range(kept):
        best[i] = indices[i]
    return best


@allocating_kernel
def least_squares(gram: Matrix, products: Vector, ridge: float = 0.0) -> Vector:
    """See `fastsrc.backend.least_squares`."""
    check_gram(gram)
    check_products(gram, products)
    if not 0.0 <= ridge < np.inf:
        raise ValueError("ridge must be a finite number of at least 0")
    size = len(products)
    system = _padded_square(gram)
    for a in range(size):
        system[a, a] += ridge
        system[a, size] = products[a]
    return minimum_norm(system, size, _padded_square(gram))[0][:size]


@allocating_kernel
def class_angles(
    gram: Matrix,
    products: Vector,
    coef: Vector,
    labels: Integers,
    n_classes: int,
    query_norm: float,
) -> Vector:
    """See `fastsrc.backend.class_angles`."""
    fits = _checked_fits(gram, products, coef, labels, n_classes, query_norm)
    angles, unit = np.empty(n_classes, np.float64), 1.0 / query_norm if query_norm else 0.0
    for k in range(n_classes):
        product, square = fits.products[k], fits.squares[k]
        angles[k] = math.acos(principal_cosine(product * unit * unit, square * unit * unit))
    return angles


@allocating_kernel
def class_residuals(
    gram: Matrix,
    products: Vector,
    coef: Vector,
    labels: Integers,
    n_classes: int,
    query_norm: float,
) -> Vector:
    """See `fastsrc.backend.class_residuals`."""
    fits = _checked_fits(gram, products, coef, labels, n_classes, query_norm)
    residuals = np.empty(n_classes, np.float64)
    for k in range(n_classes):
        squared = query_norm * query_norm - 2.0 * fits.products[k] + fits.squares[k]
        residuals[k] = math.sqrt(max(squared, 0.0))
    return residuals


@kernel
def check_gram(gram: Matrix) -> None:
    """Require a finite square matrix, whose rounding is that of float64."""
    if gram.shape[0] != gram.shape[1]:
        raise ValueError("gram must be square, with a row for each item of products")
    if gram.itemsize < 8:
        raise ValueError("inside @njit gram must be float64; multiply the atoms in float64")
    finite = True
    for a in range(len(gram)):
        for b in range(len(gram)):
            finite &= abs(gram[a, b]) < np.inf
    if not finite:
        raise ValueError("gram or products holds NaN or infinity; remove it")


@kernel
def check_products(gram: Matrix, products: Vector) -> None:
    """Require a finite item for each atom."""
    if len(products) != len(gram):
        raise ValueError("gram must be square, with a row for each item of products")
    for a in range(len(products)):
        if not math.isfinite(products[a]):
            raise ValueError("gram or products holds NaN or infinity; remove it")


@allocating_kernel
def _padded_square(gram: Matrix) -> Matrix:
    size = len(gram)
    square = square_in(grown(np.empty(0, np.float64), size), size)
    clear_upper(square)
    for a in range(size):
        for b in range(a, size):
            square[a, b] = gram[a, b]
    return square


@allocating_kernel
def _checked_fits(
    gram: Matrix,
    products: Vector,
    coef: Vector,
    labels: Integers,
    n_classes: int,
    query_norm: float,
) -> ClassFits:
    check_gram(gram)
    check_products(gram, products)
    size = len(products)
    if len(coef) != size or len(labels) != size:
        raise ValueError("coef and labels must have an item for each row of gram")
    if n_classes < 1 or not 0.0 <= query_norm < np.inf:
        raise ValueError("n_classes must be at least 1, and query_norm finite and at least 0")
    padded_coef, padded_labels = zeros(size), zeros(size)
    for a in range(size):
        if not 0 <= labels[a] < n_classes:
            raise ValueError("labels must run from 0 to n_classes - 1")
        padded_coef[a], padded_labels[a] = coef[a], labels[a]
    fits = empty_fits(as_int(n_classes))
    class_fits(_padded_square(gram), products, padded_coef, padded_labels, size, fits)
    return fits
