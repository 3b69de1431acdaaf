"""A caller's ``y``, as values for some of the rows."""

from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsrc._checks import is_instance, keyword, listed, warn
from fastsrc._constants import Integers
from fastsrc._inputs.frames import plain_items
from fastsrc._inputs.matrices import from_tensor, require_array_like
from fastsrc._inputs.vertices import Ids, value_array

NO_LABELS = "y has no labels; label at least one vertex"


def several() -> str:
    """The remedy for what looks like a vertex's several labels."""
    return f"if a vertex may have several labels, pass {keyword('task', 'multilabel')}"


def rows_and_values(
    y: Any, ids: Ids, count: int | None = None, may_repeat: bool = False
) -> tuple[Integers, NDArray[Any]]:
    """Of a dict or a Series by id, or of a sequence for the first ``count`` rows or all."""
    if not has_ids(y := from_tensor(y)):
        return rows_in_order(len(values := _values(y)), ids, count), values
    values = _values([from_tensor(value) for _, value in y.items()])
    if may_repeat:
        return ids.rows(y.keys(), "y"), values
    return rows_once(y.keys(), ids, not isinstance(y, Mapping)), values


def has_ids(y: Any) -> bool:
    """Whether the labels are keyed by vertex."""
    return isinstance(y, Mapping) or is_instance(y, "pandas", "Series")


def rows_in_order(length: int, ids: Ids, count: int | None) -> Integers:
    """The rows of a sequence of this length."""
    rows = np.arange(count or ids.count)
    if length != len(rows):
        raise ValueError(
            f"y has {length} labels for {len(rows)} rows; give each row a label, "
            "with None where it has none, or pass a dict by vertex id"
        )
    return rows


def rows_once(keys: Iterable[Any], ids: Ids, is_index: bool) -> Integers:
    """The rows of some ids, none of which may come twice."""
    rows = ids.rows(keys, "y")
    if len(np.unique(rows)) < len(rows):
        raise ValueError(
            f"y names a vertex more than once; keep one label for each, or {several()}"
        )
    if ids.names is None and is_index and len(rows) == ids.count and (np.diff(rows) < 0).any():
        warn(
            "y is a Series whose index is out of order, and the matrix has no index, so each label "
            "goes to the row that its index names; if y is in row order, pass y.to_numpy(), "
            "and if not, y.sort_index()"
        )
    return rows


def _values(y: Any) -> NDArray[Any]:
    y = plain_items(y)
    if isinstance(y, str | bytes | Set) or not isinstance(y, Iterable):
        raise TypeError(f"y must be a sequence of labels or a dict by vertex id, not {y!r:.40}")
    if hasattr(y, "shape"):
        require_array_like(y, "y")
        if len(y.shape) != 1:
            remedy = f"pass one label for each row, as with y.ravel(), or {several()}"
            raise ValueError(f"y has shape {y.shape}; {remedy}")
    if isinstance(y, np.ma.MaskedArray):
        y = y.tolist()
    if isinstance(y, np.ndarray) and y.dtype.kind == "T":  # its missing value does not compare
        y = y.tolist()
    # As objects, or NumPy would turn ["a", nan] into text.
    return y if isinstance(y, np.ndarray) else np.fromiter(y, object)


def numbered(values: NDArray[Any]) -> tuple[NDArray[Any], Any]:
    """The distinct values in order, and the place of each value among them."""
    if values.dtype != object:
        ordered = np.sort(values)  # np.unique is several times slower on a short array
        distinct = np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])
        return distinct, distinct.searchsorted(values)
    try:
        classes = sorted(set(values))
    except TypeError:
        types = sorted({type(value).__name__ for value in values})
        raise TypeError(
            f"the labels cannot be sorted (their types are {listed(types)}); "
            f"use all numbers or all strings, one for each row, or {several()}"
        ) from None
    number = {value: k for k, value in enumerate(classes)}
    return value_array(classes), [number[value] for value in values]
