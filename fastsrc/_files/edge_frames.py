"""Edges that are already in memory, as a DataFrame, an array or a list of pairs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsrc._checks import listed
from fastsrc._files.edge_columns import WEIGHT_NAMES, named_ends
from fastsrc._files.edges import Edges
from fastsrc._inputs.matrices import real_array
from fastsrc._inputs.targets import is_label
from fastsrc._inputs.texts import key
from fastsrc._inputs.vertices import is_instance


def edges_of(table: Any, source: Any, target: Any, weight: Any) -> Edges:
    """Columns go by name, or by number from 1."""
    names, columns = _columns(table)
    keys = [key(name) if isinstance(name, str) else "" for name in names]

    def place(option: str, wanted: Any) -> int:
        if wanted in names:
            return names.index(wanted)
        if isinstance(wanted, int | np.integer) and 1 <= wanted <= len(columns):
            return int(wanted) - 1
        choices = listed(names) if names else f"the numbers from 1 to {len(columns)}"
        raise ValueError(f"{option}={wanted!r} is no column of edges; use one of {choices}")

    given = None if weight is None or weight is False else place("weight", weight)
    others = [i for i in range(len(columns)) if i != given and keys[i : i + 1] != ["weight"]]
    if source is not None and target is not None:
        ends = place("source", source), place("target", target)
    elif source is None and target is None and (named := named_ends(keys)):
        ends = named
    elif source is None and target is None and 2 <= len(others) <= 2 + (not any(keys)):
        ends = others[0], others[1]
    else:
        raise ValueError("cannot tell which columns hold the edge; pass source= and target=")
    if ends[0] == ends[1] or given in ends:
        raise ValueError("source, target and weight share a column; give each its own")
    if weight is None and any(keys):
        given = next((i for i, k in enumerate(keys) if k in WEIGHT_NAMES and i not in ends), None)
    elif weight is None and len(columns) == 3 and max(ends) == 1:
        given = 2
    ids, places = _numbered(*(columns[end] for end in ends))
    weights = None if given is None else real_array(columns[given], "the weights' column", 1)
    sources, targets = np.split(places, 2)
    return Edges("edges", ids, sources, targets, weights, None)


def _columns(table: Any) -> tuple[list[Any], list[NDArray[Any]]]:
    if is_instance(table, "pandas", "DataFrame"):
        array, names = table, table.columns.tolist()
        columns = [column.to_numpy() for _, column in table.items()]
    else:
        # As objects, or NumPy would turn numbers beside text into text.
        array, names = (
            np.asarray(table) if hasattr(table, "shape") else np.array(list(table), object),
            [],
        )
        is_on_its_side = array.ndim == 2 and len(array) == 2 and array.shape[1] > 3
        columns = list(array if is_on_its_side else array.T) if array.ndim == 2 else []
    if len(columns) < 2 or not len(array):
        raise ValueError(f"edges has shape {array.shape}; pass a row of two ids for each edge")
    return names, columns


def _numbered(sources: NDArray[Any], targets: NDArray[Any]) -> tuple[list[Any], NDArray[Any]]:
    """The distinct ids, sorted where they can be, and the place of each end among them."""
    is_alike = sources.dtype.kind == targets.dtype.kind
    ends = np.concatenate([sources, targets], dtype=None if is_alike else object)
    if not (known := is_label(ends, None)).all():
        row = known.argmin() % len(sources)
        raise ValueError(f"row {row} of edges lacks an id; drop it, as with edges.dropna()")
    if ends.dtype != object:
        ids, places = np.unique(ends, return_inverse=True)
        return ids.tolist(), places
    names = list(dict.fromkeys(ends))
    try:
        names = sorted(names)
    except TypeError:
        names = sorted(names, key=lambda name: (type(name).__name__, str(name)))
    place = {name: i for i, name in enumerate(names)}
    return names, np.fromiter(map(place.__getitem__, ends), np.int64)
