"""The caller's data without the labels, as matrices of numbers."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from scipy import sparse

from fastsrc._checks import listed
from fastsrc._constants import Flags, Integers
from fastsrc._inputs.matrices import Rows
from fastsrc._inputs.narrowing import packed, unpacked
from fastsrc._inputs.vertices import Ids

_TABLES = ("matrix", "attributes")


class Relation(NamedTuple):
    """One kind of edge: vertices × vertices or, if it is two-mode, vertices × things."""

    name: Any
    matrix: sparse.csr_array
    things: Ids | None = None

    def with_height(self, count: int) -> "Relation":
        """A copy with this many vertices, where any further ones have no edges."""
        matrix = self.matrix.copy()
        matrix.resize((count, count if self.things is None else self.things.count))
        return self._replace(matrix=matrix)


@dataclass(frozen=True, eq=False)
class Observations:
    """A graph, a table or a kernel, with the ids of its rows."""

    matrix: Rows  # empty, if there are relations
    ids: Ids
    columns: list[Any] | None = None  # their names, by which those of the queries are matched
    attributes: Rows | None = None  # a row for each vertex of a graph
    encoder: Any = None  # what made a table's columns into numbers, and does so for new rows
    has_attributes: Flags | None = None  # for each vertex
    preparation: dict[Any, str] | None = None  # what was done with each column
    kept_columns: tuple[int, Integers] | None = None  # of so many, if empty ones were dropped
    edge_options: Mapping[str, Any] = field(default_factory=dict)  # those of its `Graph`
    is_rescaled: bool = False  # the attributes' columns are, before their rows are scaled
    relations: tuple[Relation, ...] = ()  # if there are several, or one that is two-mode
    texts: Mapping[Any, Any] = field(default_factory=dict)  # the columns that became words

    def relation(self, name: Any) -> Relation:
        """The one of this name."""
        if found := [each for each in self.relations if each.name == name]:
            return found[0]
        names = listed([each.name for each in self.relations], 12)
        remedy = f"use one of {names}" if names else "there is only one graph, so omit it"
        raise ValueError(f"there is no relation {name!r}; {remedy}")

    def has_things(self, name: Any = None) -> bool:
        """Whether this relation, or without a name any, is two-mode."""
        return any(each.things is not None for each in self.relations if name in (None, each.name))

    def options_of(self, name: Any) -> Mapping[str, Any]:
        """How one relation's edges were read or, without a name, the only graph's."""
        return self.edge_options if name is None else self.edge_options["relations"].get(name, {})

    def copy(self) -> "Observations":
        """The same data, out of reach of the caller's later edits."""
        attributes = None if self.attributes is None else self.attributes.copy()
        relations = tuple(each.with_height(self.ids.count) for each in self.relations)
        return replace(self, matrix=self.matrix.copy(), attributes=attributes, relations=relations)

    def __getstate__(self) -> dict[str, Any]:
        tables = {
            name: packed(vars(self)[name]) for name in _TABLES if vars(self)[name] is not None
        }
        return vars(self) | tables

    def __setstate__(self, state: dict[str, Any]) -> None:
        tables = {name: unpacked(state[name]) for name in _TABLES if state[name] is not None}
        vars(self).update(state, **tables)
