"""A caller's Gram matrix and products, checked and read at the precision that they came in."""

from typing import Any

import numpy as np

from fastsrc._checks import check_number
from fastsrc._constants import ROUNDINGS_IN_A_PIVOT, Matrix, Vector
from fastsrc._inputs.matrices import from_tensor, real_array
from fastsrc._runtime.blas import on_one_blas_thread


def checked_system(gram: Any, products: Any) -> tuple[Matrix, Matrix, bool]:
    """Both in float64, with a row of products for each query; and whether they were a vector."""
    given, products = from_tensor(gram), from_tensor(products)
    gram, first = real_array(given, "gram", 2), products
    if isinstance(products, list | tuple) and products:
        first = [products[0]]  # its shape needs no check that the rows agree
    is_single = np.ndim(first) < 2
    rows = np.atleast_2d(real_array(products, "products", 1 if is_single else 2))
    if gram.shape != (rows.shape[1],) * 2:
        raise ValueError(
            f"gram has shape {gram.shape} and a query has {rows.shape[1]} products; "
            "gram must be square, with a row for each item of products"
        )
    kind = np.asarray(given).dtype
    if kind.kind == "f" and kind.itemsize < 8 and np.isfinite(gram).all():
        least_pivot = ROUNDINGS_IN_A_PIVOT * float(np.finfo(kind).eps)
        gram, rows = on_one_blas_thread(_without_rounding, gram, rows, least_pivot)
    return gram, rows, is_single


def checked_norms(query_norm: Any, n_queries: int) -> Vector:
    """A norm for each query."""
    if np.ndim(query_norm := from_tensor(query_norm)) == 0:
        check_number("query_norm", query_norm)
        return np.full(n_queries, float(query_norm))
    norms = real_array(query_norm, "query_norm", 1)
    if len(norms) != n_queries:
        raise ValueError(
            f"query_norm has {len(norms)} items for {n_queries} rows of products; "
            "pass one for each, or one number for all"
        )
    return norms


def _without_rounding(gram: Matrix, products: Matrix, least_pivot: float) -> tuple[Matrix, Matrix]:
    """The system on the directions that rounding cannot have made, to float64's precision."""
    from scipy.linalg import lapack

    norms = np.sqrt(abs(gram.diagonal()))
    scale = np.divide(1, norms, out=np.zeros_like(norms), where=norms > 0)
    if not scale.any():
        return gram, products
    factor, order, rank, _ = lapack.dpstrf(gram * scale * scale[:, None], tol=least_pivot)
    if rank == len(gram) or gram.diagonal().min() < 0:
        return gram, products
    # The atoms at unit norm, in an orthonormal basis of their span.
    atoms = np.triu(factor[:rank])[:, np.argsort(order)].T
    queries = (products * scale) @ np.linalg.pinv(atoms).T
    atoms *= norms[:, None]
    return atoms @ atoms.T, queries @ atoms.T
