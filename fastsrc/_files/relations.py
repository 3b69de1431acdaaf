"""Edges of several kinds, or to things, become a graph for each relation."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from fastsrc._checks import keyword, listed
from fastsrc._constants import Integers
from fastsrc._files.edges import Edges, build_graph
from fastsrc._inputs.relations import check_count_of_relations, check_ids_meet
from fastsrc._inputs.vertices import Graph, Ids, Relations, value_array

TwoMode = bool | Collection[Any] | None  # all the relations, or those of these names


class EdgesByRelation:
    """The edges of each relation. Whatever is done to `vertices` renames the ends of them all."""

    def __init__(
        self,
        tables: Mapping[Any, Edges],
        two_mode: TwoMode,
        tidy: Callable[[Edges], None],
        must_meet: bool = True,
    ):
        """``tidy`` merges and orders the ids of each relation's things."""
        self.parts: dict[Any, Edges] = {}
        self.table_of: dict[Any, Any] = {}
        place: dict[Any, int] = {}
        met = {}
        for table, edges in tables.items():
            parts = _split(table, edges)
            if repeated := parts.keys() & self.parts.keys():
                raise ValueError(
                    f"two files have the relation {listed(repeated)}; join them into one"
                )
            for name, part in parts.items():
                if two_mode is True or name in (two_mode or ()):
                    _part_things(part, tidy)
            used = np.unique(np.concatenate([_vertices(each) for each in parts.values()]))
            used = (
                used if any(each.things for each in parts.values()) else np.arange(len(edges.ids))
            )
            places = np.full(len(edges.ids), -1)
            met[table] = places[used] = [
                place.setdefault(edges.ids[i], len(place)) for i in used.tolist()
            ]
            for part in parts.values():
                _renumber(part, places)
            self.parts |= parts
            self.table_of |= dict.fromkeys(parts, table)
        check_count_of_relations(len(self.parts), "the list of files")
        if (
            must_meet
            and not isinstance(two_mode, bool)
            and (unknown := {*(two_mode or ())} - self.parts.keys())
        ):
            raise ValueError(
                f"{keyword('two_mode')} names {listed(unknown)}, which is no relation; "
                f"use some of {listed(self.parts, 12)}"
            )
        self.vertices = _of_ids(next(iter(tables.values())).origin, list(place))
        self.met = met if must_meet else {}

    def graphs(
        self, options: Mapping[Any, Mapping[str, Any]], directed: Mapping[Any, bool | None]
    ) -> Relations:
        """Both arguments of `build_graph` are by table."""
        ids, places = self.vertices.ids, self.vertices.sources
        if len(self.met) > 1:
            rows = {table: places[own] for table, own in self.met.items()}
            check_ids_meet(rows, Ids(len(ids), value_array(ids)), "the files")
        graphs: dict[Any, Graph] = {}
        for name, part in self.parts.items():
            _renumber(part, places)
            table, notes = self.table_of[name], [] if graphs else self.vertices.notes
            own = replace(part, ids=ids, notes=part.notes + notes)
            graphs[name] = build_graph(own, directed[table], options[table])
        return Relations(graphs)


def checked_two_mode(two_mode: Any) -> TwoMode:
    """A single name stands for a list of one."""
    if two_mode is None or isinstance(two_mode, bool | np.bool_):
        return None if two_mode is None else bool(two_mode)
    return list(two_mode) if isinstance(two_mode, list | tuple | set) else [two_mode]


def _split(table: Any, edges: Edges) -> dict[Any, Edges]:
    if edges.relations is None:
        return {table: edges}
    names, codes = edges.relations
    check_count_of_relations(len(names), edges.origin)
    arrays = {k: v for k, v in vars(edges).items() if isinstance(v, np.ndarray)}
    return {
        name: replace(
            edges, **{k: v[codes == i] for k, v in arrays.items()}, notes=edges.notes * (i == 0)
        )
        for i, name in enumerate(names)
    }


def _of_ids(origin: Any, ids: list[Any]) -> Edges:
    """Its ``sources`` follow each id through any renaming."""
    return Edges(origin, ids, np.arange(len(ids)), np.arange(0), None, None)


def _part_things(edges: Edges, tidy: Callable[[Edges], None]) -> None:
    used, places = np.unique(edges.targets, return_inverse=True)
    tidy(things := _of_ids(edges.origin, [edges.ids[i] for i in used.tolist()]))
    edges.things, edges.targets, edges.two_way = things.ids, things.sources[places], None


def _vertices(edges: Edges) -> Integers:
    return np.append(edges.sources, edges.targets) if edges.things is None else edges.sources


def _renumber(edges: Edges, places: Integers) -> None:
    edges.sources = places[edges.sources]
    edges.targets = places[edges.targets] if edges.things is None else edges.targets
