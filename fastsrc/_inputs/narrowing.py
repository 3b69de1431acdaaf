"""Pickle checked data in no more bytes than the caller's own types took."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fastsrc._inputs.matrices import Rows

_BY_WIDTH = (np.uint8, np.int8, np.int16, np.uint16, np.int32, np.float32)


def narrowed(array: NDArray[Any]) -> NDArray[Any]:
    """The same values in the narrowest type that holds them exactly."""
    with np.errstate(invalid="ignore", over="ignore"):
        copies = (array.astype(dtype) for dtype in _BY_WIDTH)
        return next((copy for copy in copies if np.array_equal(copy, array)), array)


def packed(rows: Rows) -> Any:
    """What ``unpacked`` turns back into these rows."""
    if isinstance(rows, np.ndarray):
        return narrowed(rows)
    return narrowed(rows.data), narrowed(rows.indices), narrowed(np.diff(rows.indptr)), rows.shape


def unpacked(parts: Any) -> Rows:
    """Checked rows in memory of their own, since a pickle's may be read-only."""
    if isinstance(parts, np.ndarray):
        return np.array(parts, np.float64, order="C")
    values, indices, lengths, shape = parts
    starts = np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])
    return sparse.csr_array(
        (np.array(values, np.float64), np.array(indices, np.int32), starts), shape
    )
