"""The caller's data without the labels, as matrices of numbers."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from fastsrc._constants import Flags, Integers
from fastsrc._inputs.matrices import Rows
from fastsrc._inputs.narrowing import packed, unpacked
from fastsrc._inputs.vertices import Ids

_TABLES = ("matrix", "attributes")


@dataclass(frozen=True, eq=False)
class Observations:
    """A graph, a table or a kernel, with the ids of its rows."""

    matrix: Rows
    ids: Ids
    columns: list[Any] | None = None  # their names, by which those of the queries are matched
    attributes: Rows | None = None  # a row for each vertex of a graph
    encoder: Any = None  # what made a table's columns into numbers, and does so for new rows
    has_attributes: Flags | None = None  # for each vertex
    preparation: dict[Any, str] | None = None  # what was done with each column
    kept_columns: tuple[int, Integers] | None = None  # of so many, if empty ones were dropped
    edge_options: Mapping[str, Any] = field(default_factory=dict)  # those of its `Graph`
    is_rescaled: bool = False  # the attributes' columns are, before their rows are scaled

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
