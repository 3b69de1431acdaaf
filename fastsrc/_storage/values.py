"""Python values as JSON and a list of arrays, and back, with their types.

Every JSON object has a "type". Only the types that are listed here are ever made from a file.
"""

import math
from collections.abc import Callable, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from operator import itemgetter
from typing import Any, NamedTuple
from uuid import UUID

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fastsrc._checks import import_extra
from fastsrc._inputs.matrices import checked_matrix
from fastsrc._inputs.narrowing import narrowed

_MOST_DEPTH = 100


def _objects(*items: Any) -> NDArray[Any]:
    return np.fromiter(items, object, len(items))


def _pandas(name: str) -> Callable[..., Any]:
    return lambda *parts: getattr(import_extra("pandas", "pandas"), name)(*parts)


# For the types that ids and labels may have: from a value to its parts, and from those to a value.
_PLAIN: dict[str, tuple[Callable[[Any], Any], Callable[..., Any]]] = {
    "float": (lambda value: [repr(value)], float),
    "tuple": (list, lambda *items: items),
    "frozenset": (list, lambda *items: frozenset(items)),
    "bytes": (lambda value: [value.hex()], bytes.fromhex),
    "Decimal": (lambda value: [str(value)], Decimal),
    "UUID": (lambda value: [str(value)], UUID),
    "date": (lambda value: [value.isoformat()], date.fromisoformat),
    "time": (lambda value: [value.isoformat()], time.fromisoformat),
    "datetime": (lambda value: [value.isoformat()], datetime.fromisoformat),
    "timedelta": (lambda value: [value.days, value.seconds, value.microseconds], timedelta),
    "Timestamp": (lambda value: [value.isoformat()], _pandas("Timestamp")),
    "Period": (lambda value: [str(value), value.freqstr], _pandas("Period")),
    "Interval": (lambda value: [value.left, value.right, value.closed], _pandas("Interval")),
}
_HOMES = "builtins", "decimal", "uuid", "datetime", "pandas"


class Record(NamedTuple):
    """A class, and the stored names of its fields and of the attributes that it learns."""

    kind: type
    fields: str
    learnt: str = ""


def attribute_names(listed: str) -> dict[str, str]:
    """Today's name for each stored one, from words of the form ``stored`` or ``stored=today``."""
    return {word.partition("=")[0]: word.rpartition("=")[2] for word in listed.split()}


class Packer:
    """Collects the arrays of the values that it packs, and the records that it meets."""

    def __init__(self, records: Mapping[str, Record]) -> None:
        self.records, self.names = records, {each.kind: name for name, each in records.items()}
        self.arrays: list[NDArray[Any]] = []
        self.met: list[Any] = []

    def __call__(self, value: Any) -> Any:
        kind = type(value)
        if value is None or kind in (bool, int, str) or (kind is float and math.isfinite(value)):
            return value
        if kind is list:
            return [self(item) for item in value]
        if kind in self.names:
            self.met.append(value)
            names = attribute_names(self.records[self.names[kind]].fields)
            own = {stored: self(getattr(value, name)) for stored, name in names.items()}
            return {"type": self.names[kind], "fields": own}
        name, parts = self._parts(value)
        return {"type": name, "parts": [self(part) for part in parts]}

    def _parts(self, value: Any) -> tuple[str, list[Any]]:
        kind = type(value)
        if isinstance(value, Mapping):
            return "dict", [list(pair) for pair in value.items()]
        if isinstance(value, np.generic):
            return "scalar", [np.array([value])]
        if isinstance(value, np.ndarray) and value.dtype == object:
            return "objects", value.tolist()
        if isinstance(value, np.ndarray):
            self.arrays.append(narrowed(value) if value.dtype.kind in "iuf" else value)
            return "array", [len(self.arrays) - 1, value.dtype.str]
        if sparse.issparse(value):
            return "sparse", [value.data, value.indices, value.indptr, int(value.shape[1])]
        if kind.__name__ in _PLAIN and kind.__module__.partition(".")[0] in _HOMES:
            return kind.__name__, _PLAIN[kind.__name__][0](value)
        raise TypeError(
            f"a saved model cannot hold {value!r:.60}, which is a {kind.__name__}; "
            "use numbers, text, dates or tuples of those as the ids and the labels"
        )


class Unpacker:
    """Makes values of a document. Each array serves once, so they take no more room than it."""

    def __init__(self, records: Mapping[str, Record], arrays: list[NDArray[Any]]) -> None:
        self.records, self.arrays = records, dict(enumerate(arrays))
        self.makers: dict[str, Callable[..., Any]] = {
            "dict": lambda *pairs: {pair[0]: pair[1] for pair in pairs},
            "scalar": itemgetter(0),
            "objects": _objects,
            "array": self._array,
            "sparse": _sparse,
            **{name: make for name, (_, make) in _PLAIN.items()},
        }

    def __call__(self, item: Any, depth: int = 0) -> Any:
        if depth > _MOST_DEPTH:
            raise ValueError(f"its values nest over {_MOST_DEPTH} deep")
        if isinstance(item, list):
            return [self(each, depth + 1) for each in item]
        if not isinstance(item, dict):
            return item
        if "fields" in item:
            names = attribute_names((record := self.records[item["type"]]).fields)
            return record.kind(**{names[k]: self(v, depth + 1) for k, v in item["fields"].items()})
        return self.makers[item["type"]](*self(item["parts"], depth))

    def _array(self, number: int, name: str) -> NDArray[Any]:
        array, dtype = self.arrays.pop(number), np.dtype(name)
        if dtype != array.dtype and not {dtype.kind, array.dtype.kind} <= set("iuf"):
            raise ValueError(f"array {number} has the wrong type")
        return array.astype(dtype.newbyteorder("="), copy=False)


def _sparse(values: Any, indices: Any, starts: Any, width: int) -> Any:
    matrix = sparse.csr_array((values, indices, starts), (len(starts) - 1, width))
    return checked_matrix(matrix, "a matrix")
