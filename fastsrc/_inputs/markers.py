"""Which values of ``y`` are labels, and which of those are one label typed in several ways."""

import re
import sys
from collections.abc import Collection
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsrc._checks import keyword, listed
from fastsrc._constants import Flags
from fastsrc._inputs.texts import GAPS, alike, as_whole_number, folded, tidied

_MAY_MEAN_NONE = {*map(folded, GAPS), "unknown", "unk", "unlabeled", "unlabelled", "missing"}
_MAY_MEAN_NONE |= {
    "n.a.",
    "nil",
    "tbd",
    "undefined",
    "unassigned",
    "??",
    "???",
    "-",
    "--",
    "–",
    "—",
}


def is_present(values: NDArray[Any]) -> Flags:
    """Which values are neither None nor NaN."""
    if values.dtype != object:
        return values == values
    missing = getattr(sys.modules.get("pandas"), "NA", None)
    try:
        return np.array([not (v is None or v is missing or v != v) for v in values], bool)
    except ValueError:
        raise ValueError(
            "y holds arrays; pass one label for each row, or for several, "
            f"{keyword('task', 'multilabel')}"
        ) from None


def labels_among(values: NDArray[Any], unlabeled: Any) -> tuple[Flags, NDArray[Any]]:
    """Which values are labels, and those labels, each spelt in one way."""
    known = is_present(values)
    labels, is_auto = values[known], isinstance(unlabeled, str) and unlabeled == "auto"
    is_numeric = values.dtype.kind in "biuf"
    if is_numeric and (unlabeled is None or (is_auto and labels.min(initial=0) >= 0)):
        return known, labels
    try:
        spelling = one_spelling(dict.fromkeys(items := labels.tolist()))
    except TypeError:  # they cannot be sorted either, which `numbered` reports
        return known, labels
    distinct = set(spelling.values()) - {""}
    markers = {"", *(_markers_among(distinct) if is_auto else _named(distinct, unlabeled))}
    if twins := alike([each for each in distinct - markers if isinstance(each, str)]):
        raise ValueError(
            f"the labels {listed(twins, 4)} differ only in case or in form; write them alike, "
            "or if they are different classes, give them different names"
        )
    if any(old != new for old, new in spelling.items()):
        labels = np.fromiter(map(spelling.__getitem__, items), object)
    is_label = np.array([spelling[each] not in markers for each in items], bool)
    known[known] = is_label
    return known, labels[is_label]


def one_spelling(labels: Collection[Any]) -> dict[Any, Any]:
    """For each label, the shortest that differs only in spaces, Unicode's forms or 1.0 for 1."""
    shortest: dict[str, str] = {}
    texts = {each: as_whole_number(tidied(each)) for each in labels if isinstance(each, str)}
    for text in sorted(texts, key=lambda text: (len(text.strip()), text)):
        shortest.setdefault(texts[text], text.strip())
    return {each: shortest[texts[each]] if each in texts else each for each in labels}


def is_marked(values: NDArray[Any], unlabeled: Any) -> Flags:
    """Which quantities equal a marker that the caller named."""
    marked = np.zeros(len(values), bool)
    if not (unlabeled is None or (isinstance(unlabeled, str) and unlabeled == "auto")):
        marked[:] = [bool(_named([each], unlabeled)) for each in values.tolist()]
    return marked


def _named(labels: Collection[Any], unlabeled: Any) -> list[Any]:
    """A file, or NumPy beside text, turns a marker into text."""
    markers = unlabeled if isinstance(unlabeled, list) else [unlabeled] * (unlabeled is not None)
    texts = {folded(str(each)) for each in markers}
    return [each for each in labels if folded(str(each)) in texts]


def _markers_among(labels: set[Any]) -> list[Any]:
    """-1 among classes that count from 0. Any other that may mean no label is refused."""
    numbers = {_as_number(each): each for each in labels}
    markers: list[Any] = []
    doubtful = [each for each in labels if _may_mean_none(each, labels)]
    others = [each for each in numbers if each not in (None, -1)]
    if -1 in numbers and min(others, default=0) >= 0 and numbers.keys() - {1} != {-1}:
        is_clear = None not in numbers and 0 in others and max(others) > 1
        (markers if is_clear else doubtful).append(numbers[-1])
    if doubtful:
        doubtful.sort(key=str)
        marker = doubtful[0] if len(doubtful) == 1 else doubtful
        raise ValueError(
            f"the label {listed(doubtful, 3)} may be a class or may mean none; pass "
            f"{keyword('unlabeled', marker)} if it means none, or {keyword('unlabeled', None)}"
        )
    return markers


def _may_mean_none(label: Any, labels: set[Any]) -> bool:
    is_sign = label in ("-", "--") and "+" in labels
    return isinstance(label, str) and folded(label) in _MAY_MEAN_NONE and not is_sign


def _as_number(label: Any) -> Any:
    if isinstance(label, str):
        whole = as_whole_number(label)
        return int(whole) if re.fullmatch(r"[+-]?\d{1,18}", whole) else None
    return label if isinstance(label, Real) else None
