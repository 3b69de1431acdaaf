"""What is to be predicted: a class for some of the rows, from labels of any sortable type."""

import sys
from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsrc._checks import listed, warn
from fastsrc._constants import Flags, Integers, Vector
from fastsrc._inputs.narrowing import narrowed
from fastsrc._inputs.vertices import Ids, is_instance, value_array
from fastsrc._memo import Memo


class Classes:
    """Row i is of the class ``names[numbers[i]]``, or unlabelled where that number is -1."""

    def __init__(self, numbers: Integers, names: NDArray[Any], weights: Vector | None = None):
        self.numbers, self.names = np.asarray(numbers, np.int64), names
        self.count = len(names)  # a class with every label hidden is still one
        self.weights = weights  # each labelled row counts as this many copies
        self.is_known = self.numbers >= 0
        self.rows = np.flatnonzero(self.is_known)
        self.labels = self.numbers[self.rows]
        self.sizes = np.bincount(self.labels, weights, self.count)
        self.memo = Memo()  # what the methods that are fitted to these targets can share

    def hiding(self, hidden: Flags) -> "Classes":
        """The same without the labels of some rows."""
        return Classes(np.where(hidden, -1, self.numbers), self.names)

    def to_fit(self) -> NDArray[Any]:
        """What least squares fits: for each labelled row, 1 for its class and −1 for the others."""
        return np.where(self.labels[:, None] == np.arange(self.count), np.int8(1), np.int8(-1))

    def losses(self, rows: Integers, predicted: Integers) -> Flags:
        """Whether each prediction is wrong."""
        return predicted != self.numbers[rows]

    def state(self) -> dict[str, Any]:
        """The keywords that make it again."""
        return {"numbers": self.numbers, "names": self.names}

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return Classes, (narrowed(self.numbers), self.names, self.weights)


def checked_classes(y: Any, ids: Ids, unlabeled: Any, count: int | None = None) -> Classes:
    """Read a sequence for the first ``count`` rows or all, or a dict or Series keyed by id."""
    if isinstance(y, Mapping) or is_instance(y, "pandas", "Series"):
        rows, values = _by_id(y, ids)
    else:
        rows, values = np.arange(count or ids.count), _values(y)
        if len(values) != len(rows):
            raise ValueError(
                f"y has {len(values)} labels for {len(rows)} rows; give each row a label, "
                "with None where it has none, or pass a dict by vertex id"
            )
    known = is_label(values, unlabeled)
    if not known.any():
        raise ValueError("y has no labels; label at least one vertex")
    numbers = np.full(ids.count, -1, np.int64)
    classes, numbers[rows[known]] = _numbered(values[known])
    _warn_of_markers(classes, unlabeled)
    return Classes(numbers, classes)


def merged(old: Classes, y: Any, ids: Ids, unlabeled: Any) -> Classes:
    """The targets with the labels of a dict or a Series added, changed or withdrawn."""
    if not (isinstance(y, Mapping) or is_instance(y, "pandas", "Series")):
        return checked_classes(y, ids, unlabeled)
    values = np.full(ids.count, None)
    values[old.rows] = np.fromiter(old.names[old.labels], object)
    rows, changes = _by_id(y, ids)
    values[rows] = changes
    return checked_classes(values, ids, unlabeled)


def _by_id(y: Any, ids: Ids) -> tuple[Integers, NDArray[Any]]:
    rows = ids.rows(y.keys(), "y")
    if len(np.unique(rows)) < len(rows):
        raise ValueError("y names a vertex more than once; keep one label for each")
    if ids.names is None and not isinstance(y, Mapping):
        _warn_if_shuffled(rows, ids.count)
    return rows, _values([value for _, value in y.items()])


def _warn_if_shuffled(rows: NDArray[np.int64], count: int) -> None:
    if len(rows) == count and (np.diff(rows) < 0).any():
        warn(
            "y is a Series whose index is out of order, and the matrix has no index, so each label "
            "goes to the row that its index names; if y is in row order, pass y.to_numpy(), "
            "and if not, y.sort_index()"
        )


def _warn_of_markers(classes: NDArray[Any], unlabeled: Any) -> None:
    if (
        unlabeled is None
        and classes.dtype.kind in "if"
        and classes[0] < 0
        and -1 in classes
        and 0 in classes
    ):
        warn("y holds both -1 and 0, and -1 is a class; if it means no label, pass unlabeled=-1")
    elif classes.dtype.kind in "UT":  # NumPy turns a marker into text, beside text
        texts = set(classes.tolist())
        markers = texts & {"-1", "-1.0", "nan", str(unlabeled or "nan")}
        if markers and not texts <= {"-1", "1", "+1", "-1.0", "1.0"} - {str(unlabeled)}:
            text = min(markers)
            warn(
                f"the text {text!r} is a class of y; if it means no label, pass unlabeled={text!r}"
            )


def _values(y: Any) -> NDArray[Any]:
    if isinstance(y, str | bytes | Set) or not isinstance(y, Iterable):
        raise TypeError(f"y must be a sequence of labels or a dict by vertex id, not {y!r:.40}")
    if getattr(y, "ndim", 1) != 1:
        raise ValueError(f"y has shape {y.shape}; pass one label for each row, as with y.ravel()")  # type: ignore[attr-defined]
    if isinstance(y, np.ma.MaskedArray):
        y = y.tolist()
    if isinstance(y, np.ndarray) and y.dtype.kind == "T":  # its missing value does not compare
        y = y.tolist()
    # As objects, or NumPy would turn ["a", nan] into text.
    return y if isinstance(y, np.ndarray) else np.fromiter(y, object)


def is_label(values: NDArray[Any], unlabeled: Any) -> NDArray[np.bool_]:
    """Which values are neither missing nor the marker."""
    if values.dtype != object:
        return (values == values) & (True if unlabeled is None else values != unlabeled)
    missing = getattr(sys.modules.get("pandas"), "NA", None)
    marker = None if unlabeled is missing else unlabeled
    try:
        flags = [not (v is None or v is missing or v != v or v == marker) for v in values]
    except ValueError:
        raise ValueError("y holds arrays; pass one number or string for each row") from None
    return np.array(flags, dtype=bool)


def _numbered(values: NDArray[Any]) -> tuple[NDArray[Any], Any]:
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
            "use all numbers or all strings, one for each row"
        ) from None
    number = {value: k for k, value in enumerate(classes)}
    return value_array(classes), [number[value] for value in values]
