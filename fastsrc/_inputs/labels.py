"""A caller's ``y`` becomes checked targets."""

import sys
from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsrc._checks import listed, warn
from fastsrc._constants import Integers
from fastsrc._inputs import cells, label_sets
from fastsrc._inputs.matrices import from_tensor, require_array_like
from fastsrc._inputs.targets import Classes, Multilabel, Numeric, Targets
from fastsrc._inputs.vertices import Ids, is_instance, value_array
from fastsrc._runtime.memory import require_room_for_scores

_SEVERAL = 'if a vertex may have several labels, pass task="multilabel"'
_NO_LABELS = "y has no labels; label at least one vertex"
_FEW_CLASSES = 10


def checked_targets(
    y: Any, ids: Ids, unlabeled: Any, task: str = "classes", count: int | None = None
) -> Targets:
    """Read a sequence for the first ``count`` rows or all, or a dict or Series keyed by id."""
    y = from_tensor(y)
    if task == "multilabel" and label_sets.is_matrix(y):
        return _from_indicators(y, ids, unlabeled, count)
    rows, values = _by_id(y, ids, task) if _has_ids(y) else _in_order(_values(y), ids, count)
    return _READERS[task](rows, values, ids.count, unlabeled)


def merged(old: Any, y: Any, ids: Ids, unlabeled: Any) -> Targets:
    """The targets with the labels of a dict, a Series or a frame added, changed or withdrawn."""
    if old.task == "multilabel" and is_instance(y, "pandas", "DataFrame"):
        is_known, marks, names = label_sets.from_matrix(y, unlabeled)
        y = dict.fromkeys(y.index) | dict(
            zip(y.index[is_known], (names[m] for m in marks), strict=True)
        )
    if not _has_ids(y):
        return checked_targets(y, ids, unlabeled, old.task)
    values, (rows, changes) = np.full(ids.count, None), _by_id(y, ids, old.task)
    everyone = np.arange(ids.count)
    if old.task != "multilabel":
        own = old.names[old.labels] if old.task == "classes" else old.truth(old.rows)
        values[old.rows], values[rows] = np.fromiter(own, object), changes
        return _READERS[old.task](everyone, values, ids.count, unlabeled)
    changes = np.fromiter((label_sets.from_row(each, old.names) for each in changes), object)
    kept = old.hiding(np.isin(everyone, rows))
    own = np.fromiter((old.names[marks] for marks in kept.values), object)
    new = _multilabel(np.append(kept.rows, rows), np.append(own, changes), ids.count, unlabeled)
    if not old.is_table:
        return new
    column = {
        name: k for k, name in enumerate(dict.fromkeys([*old.names.tolist(), *new.names.tolist()]))
    }
    marks = np.zeros((len(new.rows), len(column)), bool)
    marks[:, [column[name] for name in new.names.tolist()]] = new.values
    return Multilabel(new.is_known, marks, value_array(list(column)), is_table=True)


def _classes(rows: Integers, values: NDArray[Any], count: int, unlabeled: Any) -> Classes:
    known = is_label(values, unlabeled)
    if not known.any():
        raise ValueError(_NO_LABELS)
    numbers = np.full(count, -1, np.int64)
    classes, numbers[rows[known]] = _numbered(values[known])
    _warn_of_markers(classes, unlabeled)
    if label_sets.look_joined(classes):
        warn(f"each combination of labels in y counts as a class of its own; {_SEVERAL}")
    elif len(classes) > _FEW_CLASSES and _look_measured(classes, int(known.sum())):
        warn(
            f"each of the {len(classes)} different numbers in y counts as a class; "
            'to predict a quantity, pass task="numeric"'
        )
    return Classes(numbers, classes)


def _numeric(rows: Integers, values: NDArray[Any], count: int, unlabeled: Any) -> Numeric:
    known, whole = is_label(values, unlabeled), np.full(count, np.nan)
    try:
        whole[rows[known]] = cells.as_numbers("y", values[known])
    except (ValueError, TypeError) as error:
        cause = str(error).removeprefix("the column 'y' ").partition("; ")[0]
        raise ValueError(
            f'y {cause}; task="numeric" needs finite numbers, written as 1234.5, or gaps'
        ) from None
    is_known = ~np.isnan(whole)
    if not is_known.any():
        raise ValueError(_NO_LABELS)
    return Numeric(is_known, whole[is_known, None], np.array(["value"]))


def _multilabel(rows: Integers, values: NDArray[Any], count: int, unlabeled: Any) -> Multilabel:
    """A row may come several times, and then has all of those labels."""
    is_single = np.array([not label_sets.is_collection(each) for each in values], bool)
    known = ~is_single
    known[is_single] = is_label(values[is_single], unlabeled)
    is_known = np.bincount(rows[known], minlength=count) > 0
    is_repeated = is_known.sum() < known.sum()
    lists = label_sets.as_lists(values[known].tolist(), is_repeated)
    owners = np.repeat(rows[known], np.array([len(each) for each in lists], np.int64))
    labels = np.fromiter((label for each in lists for label in each), object)
    if not (is_real := is_label(labels, None)).any():
        raise ValueError(_NO_LABELS)
    names, numbers = _numbered(labels[is_real])
    require_room_for_scores(int(is_known.sum()), len(names))
    marks = np.zeros((is_known.sum(), len(names)), bool)
    marks[is_known.cumsum()[owners[is_real]] - 1, numbers] = True
    return Multilabel(is_known, marks, names)


_READERS: dict[str, Any] = {"classes": _classes, "multilabel": _multilabel, "numeric": _numeric}


def _from_indicators(y: Any, ids: Ids, unlabeled: Any, count: int | None) -> Multilabel:
    known, marks, names = label_sets.from_matrix(y, unlabeled)
    if _has_ids(y) or is_instance(y, "pandas", "DataFrame"):
        is_index = not isinstance(y, Mapping)
        rows = _rows_once(y.index if is_index else y.keys(), ids, is_index)
    else:
        rows = _in_order(known, ids, count)[0]
    if not marks.any():
        raise ValueError(_NO_LABELS)
    is_known = np.bincount(rows[known], minlength=ids.count) > 0
    return Multilabel(is_known, marks[np.argsort(rows[known])], names, is_table=True)


def _has_ids(y: Any) -> bool:
    return isinstance(y, Mapping) or is_instance(y, "pandas", "Series")


def _in_order(values: NDArray[Any], ids: Ids, count: int | None) -> tuple[Integers, NDArray[Any]]:
    rows = np.arange(count or ids.count)
    if len(values) != len(rows):
        raise ValueError(
            f"y has {len(values)} labels for {len(rows)} rows; give each row a label, "
            "with None where it has none, or pass a dict by vertex id"
        )
    return rows, values


def _by_id(y: Any, ids: Ids, task: str) -> tuple[Integers, NDArray[Any]]:
    values = _values([from_tensor(value) for _, value in y.items()])
    if task == "multilabel":
        return ids.rows(y.keys(), "y"), values
    return _rows_once(y.keys(), ids, not isinstance(y, Mapping)), values


def _rows_once(keys: Any, ids: Ids, is_index: bool) -> Integers:
    rows = ids.rows(keys, "y")
    if len(np.unique(rows)) < len(rows):
        raise ValueError(f"y names a vertex more than once; keep one label for each, or {_SEVERAL}")
    if ids.names is None and is_index:
        _warn_if_shuffled(rows, ids.count)
    return rows


def _look_measured(classes: NDArray[Any], n_labels: int) -> bool:
    """Numbers with fractions, or very many whole ones that do not simply count the classes."""
    try:
        numbers = cells.as_numbers("y", classes)
    except (ValueError, TypeError):
        return False
    numbers = numbers[~np.isnan(numbers)]
    is_many = len(numbers) > max(2 * _FEW_CLASSES, n_labels / 10)
    return bool((numbers % 1).any() or (is_many and np.ptp(numbers) > 2 * len(numbers)))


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
    if hasattr(y, "shape"):
        require_array_like(y, "y")
        if len(y.shape) != 1:
            remedy = f"pass one label for each row, as with y.ravel(), or {_SEVERAL}"
            raise ValueError(f"y has shape {y.shape}; {remedy}")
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
        raise ValueError(f"y holds arrays; pass one label for each row, or {_SEVERAL}") from None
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
            f"use all numbers or all strings, one for each row, or {_SEVERAL}"
        ) from None
    number = {value: k for k, value in enumerate(classes)}
    return value_array(classes), [number[value] for value in values]
