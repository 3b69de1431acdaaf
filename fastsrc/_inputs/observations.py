"""The caller's data, checked once."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fastsrc._checks import listed, warn
from fastsrc._inputs.attributes import checked_attributes
from fastsrc._inputs.matrices import Rows
from fastsrc._inputs.narrowing import packed, unpacked
from fastsrc._inputs.reading import Reading
from fastsrc._inputs.targets import Classes, checked_classes
from fastsrc._inputs.vertices import Ids, is_instance, matrix_and_ids

_TABLES = ("matrix", "attributes")


@dataclass(frozen=True, eq=False)
class Observations:
    """A graph, a table or a kernel, with the ids of its rows."""

    matrix: Rows
    ids: Ids
    columns: Any = None  # a DataFrame's, which a table of queries is matched to
    attributes: Rows | None = None  # a row for each vertex of a graph

    def copy(self) -> "Observations":
        """The same data, out of reach of the caller's later edits."""
        attributes = None if self.attributes is None else self.attributes.copy()
        return replace(self, matrix=self.matrix.copy(), attributes=attributes)

    def __getstate__(self) -> dict[str, Any]:
        tables = {
            name: packed(vars(self)[name]) for name in _TABLES if vars(self)[name] is not None
        }
        return vars(self) | tables

    def __setstate__(self, state: dict[str, Any]) -> None:
        tables = {name: unpacked(state[name]) for name in _TABLES if state[name] is not None}
        vars(self).update(state, **tables)


def checked_data(
    A: Any, y: Any, reading: Reading, unlabeled: Any, name: str = "A", features: Any = None
) -> tuple[Observations, Classes]:
    """Check a caller's matrix and labels; ``name`` is what errors call the matrix."""
    matrix, ids = matrix_and_ids(A, name, reading.kind)
    reading.check_shape(matrix, name)
    columns = None
    if is_instance(A, "pandas", "DataFrame"):
        columns = (A.index if reading.kind == "kernel" else A.columns).copy(deep=True)
    targets = checked_classes(y, ids, unlabeled)
    if is_instance(A, "networkx", "Graph"):
        _warn_of_node_order(ids, y=y, features=features)
    attributes = None
    if features is not None:
        if reading.kind != "graph":
            raise ValueError(f'features applies only to kind="graph"; join them to {name} instead')
        attributes = checked_attributes(features, ids, targets.numbers)
    elif reading.smooth or reading.feature_weight not in (0, Reading.feature_weight):
        raise ValueError(
            "feature_weight and smooth apply to attributes; pass features=, or omit them"
        )
    return Observations(matrix, ids, columns, attributes), targets


def _warn_of_node_order(ids: Ids, **given: Any) -> None:
    """networkx keeps its nodes as they were added, where an array often follows their numbers."""
    by_position = [
        name
        for name, each in given.items()
        if not (each is None or hasattr(each, "iloc") or isinstance(each, Mapping))
    ]
    assert ids.names is not None
    nodes = ids.names
    if nodes.dtype.kind == "U" and np.char.isdecimal(nodes).all():
        nodes = nodes.astype(np.float64)
    if by_position and nodes.dtype.kind in "iuf" and (nodes[1:] < nodes[:-1]).any():
        warn(
            f"the graph's nodes are numbers out of order ({listed(ids.names, 3)}), and "
            f"{by_position[0]} is taken in that order, not by number; to match by node, "
            "pass a dict of labels and a DataFrame of attributes"
        )
