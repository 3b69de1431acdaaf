"""The forms in which a vertex's several labels come: lists, joined text, and rows of 0 and 1."""

import re
from collections.abc import Mapping, Set
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fastsrc._checks import is_instance, listed
from fastsrc._constants import Flags
from fastsrc._inputs.frames import is_frame, read_frame
from fastsrc._inputs.matrices import from_tensor, real_array
from fastsrc._inputs.vertices import value_array
from fastsrc._runtime.memory import require_room_for_scores

SEPARATORS = "|;,"
_ITEM = re.compile(r"""'([^']*)'|"([^"]*)"|(-?[\d.]+)""")
_LIST = re.compile(rf"[\[({{](?:{_ITEM.pattern}|[,\s])*+[\])}}]")  # as pandas writes one


def is_collection(value: Any) -> bool:
    """Whether a value holds labels, and is not itself one."""
    return isinstance(value, list | tuple | Set | range) or np.ndim(value) > 0


def separator_of(values: list[Any], is_repeated: bool = False, among: str = SEPARATORS) -> str:
    """The first of the separators that any text has, or "".

    Where a vertex has several rows, a comma is taken for part of a label.
    """
    texts = "".join(each for each in values if isinstance(each, str) and not _LIST.fullmatch(each))
    return next((each for each in among if each in texts and not (is_repeated and each == ",")), "")


def as_lists(values: list[Any], separator: str) -> list[list[Any]]:
    """Each value's labels."""

    def labels(value: Any) -> list[Any]:
        if not isinstance(value, str):
            return list(value) if is_collection(value) else [value]
        if _LIST.fullmatch(value):
            return ["".join(parts) for parts in _ITEM.findall(value)]
        parts = value.split(separator) if separator else [value]
        return [label for part in parts if (label := part.strip())]

    return [labels(each) for each in values]


def look_joined(classes: NDArray[Any]) -> bool:
    """Whether some classes seem to be combinations of labels."""
    if classes.dtype.kind not in "UTO":
        return False
    names = classes.tolist()
    if all(isinstance(each, tuple | frozenset) for each in names):
        return len(set(map(len, names))) > 1
    if not all(isinstance(each, str) for each in names):
        return False
    lists = as_lists(names, separator_of(names))
    parts = {label for each in lists if len(each) > 1 for label in each}
    # "Lyon, France" and "Turin, Italy" share no part, and neither part is a class.
    is_reused = 0 < len(parts) < sum(len(each) > 1 for each in lists) or parts & set(names)
    return bool(is_reused or (parts and "|" in "".join(names)))


def is_matrix(y: Any) -> bool:
    """Whether the labels are given as rows of 0 and 1."""
    if (items := _items(y)) is None:
        return len(getattr(y, "shape", ())) == 2
    rows = [each for each in items if each is not None and each is not np.nan]
    return all(map(_is_row, rows)) and len(set(map(len, rows))) == 1 and len(rows[0]) > 1


def from_row(value: Any, names: NDArray[Any]) -> Any:
    """The labels that a row of 0 and 1 marks. The list [0, 1], and any other value, stays."""
    if not (_is_row(value) and len(value) == len(names) > 1):
        return value
    if isinstance(value, list) and sorted(value) == [0, 1] == names.tolist():
        return value
    is_known, marks, _ = from_matrix([value], None)
    return names[marks[0]] if is_known[0] else None


def _items(y: Any) -> list[Any] | None:
    if isinstance(y, Mapping) or is_instance(y, "pandas", "Series"):
        return [from_tensor(value) for _, value in y.items()]
    return list(y) if isinstance(y, list | tuple) else None


def _is_row(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim == 1 and value.dtype.kind in "biuf" and not (value > 1).any()
    return isinstance(value, list) and all(
        isinstance(each, Real | np.bool_) and not float(each) > 1 for each in value
    )


def from_matrix(y: Any, unlabeled: Any) -> tuple[Flags, Flags, NDArray[Any]]:
    """Which rows are labelled, those rows as booleans, and the name of each column."""
    names = None
    if (items := _items(y)) is not None:
        gap = [np.nan] * len(next(filter(_is_row, items)))
        y = [row if _is_row(row) else gap for row in items]
    elif np.ma.isMaskedArray(y):
        y = np.ma.filled(y.astype(np.float64), np.nan)
    elif is_frame(y):
        if len(set((frame := read_frame(y)).names)) < len(frame.names):
            raise ValueError("two columns of y share a name; give each label one column")
        names, y = value_array(frame.names), np.array(frame.columns).T
    elif sparse.issparse(y):
        require_room_for_scores(*y.shape)
        y = y.toarray()
    table = real_array(y, "y", 2)
    marker = -1 if unlabeled == "auto" else unlabeled
    is_known = ~(np.isnan(table) | (table == marker)).all(axis=1)
    marks, own = (table == 1)[is_known], table[is_known]
    if len(others := np.unique(own[~marks & (own != 0)])):
        raise ValueError(
            f"the rows of y hold {listed(others, 3)}; give each labelled row only 0 and 1, and "
            "each unlabelled one only NaN, or pass a dict of each vertex's labels"
        )
    return is_known, marks, np.arange(table.shape[1]) if names is None else names
