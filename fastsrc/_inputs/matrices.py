"""Any array or sparse matrix becomes finite float64, without a change to the caller's data."""

from collections.abc import Sequence
from copy import copy
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fastsrc._checks import listed
from fastsrc._inputs.texts import folded

# Either C-ordered, or CSR with sorted indices and no repeats or stored zeros. Both may share
# memory with the caller's object, so nothing may write to them.
Rows: TypeAlias = NDArray[np.float64] | sparse.csr_array


def checked_matrix(matrix: Any, name: str) -> Rows:
    """``matrix`` as float64 rows; ``name`` is what errors call it."""
    if not sparse.issparse(matrix := from_tensor(matrix)):
        return checked_array(matrix, name, 2)
    _check_shape_and_type(matrix, name, 2)
    rows = _as_it_is(matrix)
    if rows is None:
        rows = _canonical_csr(matrix, name)
    if not np.isfinite(rows.data).all():
        entries = rows.tocoo()
        bad = np.flatnonzero(~np.isfinite(entries.data))
        raise _not_finite(name, entries.data[bad], (entries.row[bad[0]], entries.col[bad[0]]))
    return rows


def checked_array(values: Any, name: str, ndim: int) -> NDArray[np.float64]:
    """``values`` as a finite, C-ordered float64 array."""
    array = real_array(values, name, ndim)
    if np.count_nonzero(np.isfinite(array)) < array.size:
        bad = ~np.isfinite(array)
        raise _not_finite(name, array[bad], np.argwhere(bad)[0])
    return array


def real_array(values: Any, name: str, ndim: int) -> NDArray[np.float64]:
    """``values`` as a C-ordered float64 array."""
    is_plain = type(values) is np.ndarray and values.dtype == np.float64 and values.flags.carray
    if is_plain and values.ndim == ndim and max(values.shape) < 2**31:
        return values
    if np.ma.is_masked(values):
        raise ValueError(f"{name} has masked entries; replace them, as with {name}.filled(0)")
    require_array_like(values := from_tensor(values), name)
    values = values.toarray() if sparse.issparse(values) else values
    try:
        array = np.asarray(values)
        if array.dtype == object and array.ndim > 0:
            array = np.array(array.tolist(), dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold real numbers in rows of one length: {error}") from None
    _check_shape_and_type(array, name, ndim)
    return np.require(array, np.float64, ["C", "W", "A"])


def from_tensor(value: Any) -> Any:
    """A PyTorch tensor as an array, a sparse one or a number, and any other value as it is."""
    if not hasattr(value, "detach") or not hasattr(value, "numpy"):
        return value
    tensor = value.detach().cpu()
    if "sparse" not in str(getattr(tensor, "layout", "")):
        return tensor.numpy()[()]
    entries = tensor.to_sparse_coo().coalesce()
    if len(entries.indices()) != 2:
        return tensor.to_dense().numpy()
    ends = tuple(entries.indices().numpy())
    return sparse.coo_array((entries.values().numpy(), ends), tuple(tensor.shape)).tocsr()


def require_array_like(values: Any, name: str) -> None:
    """Refuse an object that NumPy would take apart item by item, which may never end."""
    first = values
    for _ in range(3):
        first = first[0] if isinstance(first, list | tuple) and first else first
    is_array = any(hasattr(first, each) for each in ("__array__", "__array_interface__"))
    is_plain = isinstance(first, Sequence) or sparse.issparse(first)
    if not (is_array or is_plain) and (first is values or hasattr(first, "__getitem__")):
        raise TypeError(
            f"{name} must be an array, a sparse matrix or a DataFrame, not {type(first).__name__}; "
            "a graph may also be from networkx, igraph, AnnData or PyTorch Geometric"
        )


def as_sparse(rows: Rows) -> sparse.csr_array:
    """Checked rows in sparse storage."""
    if not isinstance(rows, np.ndarray):
        return rows
    # Several times faster than SciPy's own conversion, which goes through coordinates.
    positions = np.flatnonzero(rows != 0)
    n, m = rows.shape
    starts = np.searchsorted(positions, np.arange(n + 1) * m)
    return sparse.csr_array((rows.ravel()[positions], positions % m, starts), shape=(n, m))


def as_dense(rows: Rows) -> NDArray[np.float64]:
    """Checked rows in dense storage."""
    return rows if isinstance(rows, np.ndarray) else rows.toarray()


def select(rows: Rows, wanted: NDArray[np.int64]) -> Rows:
    """Some rows, without a copy where they are all of them in order."""
    everything = len(wanted) == rows.shape[0] and (wanted == np.arange(len(wanted))).all()
    if everything and hasattr(rows, "dtype"):
        return rows
    if len(wanted) != 1 or not isinstance(rows, sparse.csr_array):
        return rows[wanted]
    own = slice(*rows.indptr[wanted[0] : wanted[0] + 2])  # SciPy takes four times as long
    starts = np.array([0, own.stop - own.start], rows.indices.dtype)
    return sparse.csr_array(
        (rows.data[own].copy(), rows.indices[own].copy(), starts), (1, rows.shape[1])
    )


def gathered(edges: sparse.csr_array, table: Any) -> Any:
    """``edges @ table``. It reads only the rows that are named, where SciPy may convert all."""
    edges, named = without_empty_columns(edges)
    return edges @ table[named]


def without_empty_columns(rows: sparse.csr_array) -> tuple[sparse.csr_array, NDArray[Any]]:
    """The other columns, and which those are."""
    named, places = np.unique(rows.indices, return_inverse=True)
    return sparse.csr_array((rows.data, places, rows.indptr), (rows.shape[0], len(named))), named


def scaled(rows: Rows, factors: NDArray[np.float64]) -> Rows:
    """Each row times its factor."""
    if isinstance(rows, np.ndarray):
        return rows * factors[:, None]
    values = rows.data * np.repeat(factors, np.diff(rows.indptr))
    return sparse.csr_array((values, rows.indices, rows.indptr), rows.shape)


def unit_rows(rows: Rows) -> tuple[Rows, NDArray[np.float64]]:
    """The rows at unit norm, where a zero row stays zero, and the norms that they had."""
    # Scaling by powers of two first is exact, and keeps the squares of 1e±200 finite.
    if isinstance(rows, np.ndarray):
        exponents = np.frexp(abs(rows).max(axis=1, initial=0))[1]
        unit = np.ldexp(rows, -exponents[:, None])
        norms = np.sqrt(np.einsum("ij,ij->i", unit, unit))
        unit /= np.where(norms > 0, norms, 1.0)[:, None]
    else:
        row = np.repeat(np.arange(rows.shape[0]), np.diff(rows.indptr))
        largest = np.zeros(rows.shape[0])
        np.maximum.at(largest, row, abs(rows.data))
        exponents = np.frexp(largest)[1]
        values = np.ldexp(rows.data, -exponents[row])
        norms = np.sqrt(np.bincount(row, values * values, rows.shape[0]))
        unit = sparse.csr_array((values / norms[row], rows.indices, rows.indptr), shape=rows.shape)
    with np.errstate(over="ignore"):
        return unit, np.ldexp(norms, exponents)


def density(rows: Rows) -> float:
    """The share of the entries that are not zero."""
    entries = np.count_nonzero(rows) if isinstance(rows, np.ndarray) else rows.nnz
    return float(entries / max(rows.shape[0] * rows.shape[1], 1))


def check_same_width(X: Rows, Q: Rows, name: str = "Q") -> None:
    """Require that the queries have the atoms' coordinates."""
    if X.shape[1] != Q.shape[1]:
        raise ValueError(
            f"{name} has {Q.shape[1]} columns but X has {X.shape[1]}; "
            "give both a row per observation, with the same features"
        )


def by_name(table: Rows, names: list[Any] | None, wanted: list[Any] | None, owners: str) -> Rows:
    """The table with its columns in the order that is wanted, where both have names."""
    if names is None or wanted is None or names == wanted:
        return table
    return checked_matrix(table[:, column_order(names, wanted, owners)], owners)


def column_order(names: list[Any], wanted: list[Any], owners: str) -> list[int]:
    """The place among ``names`` of each that is wanted. A name may be typed otherwise."""
    place = {folded(str(name)): i for i, name in enumerate(names)}
    exact = {name: i for i, name in enumerate(names)}
    order = [exact.get(name, place.get(folded(str(name)), -1)) for name in wanted]
    differing = [name for name, i in zip(wanted, order, strict=True) if i < 0]
    if differing := differing + [names[i] for i in sorted({*range(len(names))} - {*order})]:
        raise ValueError(
            f"only one of {owners} has the columns {listed(differing, 5)}; give both the same ones"
        )
    return order


def _check_shape_and_type(matrix: Any, name: str, ndim: int) -> None:
    if matrix.dtype.kind == "c":
        raise ValueError(f"{name} has complex values; pass abs({name}) or {name}.real")
    if matrix.dtype.kind not in "biuf":
        raise TypeError(f"{name} must be an array or sparse matrix of numbers, not {matrix.dtype}")
    if matrix.ndim != ndim:
        remedy = "a matrix with a row per observation" if ndim == 2 else "a flat vector"
        raise ValueError(f"{name} has shape {matrix.shape}, but must be {ndim}-D; pass {remedy}")
    if max(matrix.shape) >= 2**31:
        raise ValueError(f"{name} has shape {matrix.shape}; keep each side under 2**31")


def _as_it_is(matrix: Any) -> sparse.csr_array | None:
    """A matrix that needs no change, found in a fifth of the time that SciPy's checks take."""
    if type(matrix) is not sparse.csr_array or matrix.dtype != np.float64:
        return None
    (n, m), values, indices, starts = matrix.shape, matrix.data, matrix.indices, matrix.indptr
    if not (starts.shape == (n + 1,) and indices.shape == values.shape == (starts[-1],) != (0,)):
        return None
    if indices.dtype.kind != "i" or indices.dtype != starts.dtype:
        return None
    if starts[0] or np.count_nonzero(starts[1:] < starts[:-1]):
        return None
    rises = np.empty(len(indices) + 1, bool)
    np.greater(indices[1:], indices[:-1], out=rises[1:-1])
    rises[starts] = True
    is_canonical = np.count_nonzero(rises) + np.count_nonzero(values) == 2 * len(values) + 1
    if not (is_canonical and indices.view(f"u{indices.itemsize}").max() < m):
        return None
    rows = copy(matrix)
    rows.has_canonical_format = True
    return rows


def _canonical_csr(matrix: Any, name: str) -> sparse.csr_array:
    # Rebuilt around float64 data before any sum, since narrow types overflow, and checked before
    # any conversion, since SciPy trusts the indices.
    try:
        if matrix.format in ("csr", "csc", "bsr"):
            parts = (matrix.data.astype(np.float64, copy=False), matrix.indices, matrix.indptr)
            rows = getattr(sparse, f"{matrix.format}_array")(parts, shape=matrix.shape)
            rows.check_format(full_check=True)
            if rows.nnz == 0 and rows.indptr.any():
                raise ValueError("indptr must not decrease")
        else:
            entries = matrix.tocoo()
            parts = (entries.data.astype(np.float64), (entries.row, entries.col))  # type: ignore[assignment]
            rows = sparse.coo_array(parts, shape=matrix.shape)
    except ValueError as error:
        raise ValueError(f"{name} is a malformed sparse matrix ({error}); rebuild it") from None
    rows = rows.tocsr()
    if not rows.has_canonical_format or not rows.data.all():
        rows = rows.copy()
        rows.sum_duplicates()
        rows.eliminate_zeros()
    return edges_only(rows) if matrix.dtype == bool else rows


def edges_only(rows: Rows) -> Rows:
    """The same rows with 1 for every non-zero entry."""
    if isinstance(rows, np.ndarray):
        return (rows != 0).astype(np.float64)
    return sparse.csr_array((np.ones(rows.nnz), rows.indices, rows.indptr), shape=rows.shape)


def _not_finite(name: str, values: NDArray[np.float64], first: Any) -> ValueError:
    kinds = ["NaN"] * bool(np.isnan(values).any()) + ["infinite"] * bool(np.isinf(values).any())
    entries = "entry" if len(values) == 1 else "entries"
    return ValueError(
        f"{name} has {len(values)} {' or '.join(kinds)} {entries}"
        f", the first at ({', '.join(str(i) for i in first)}); remove them or replace them with 0"
    )
