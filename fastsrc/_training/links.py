"""Edges that come after the fit, in any of their forms. New vertices are numbered after the old."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from fastsrc._checks import is_instance, keyword, listed
from fastsrc._constants import Integers, Vector
from fastsrc._features.adjacency import undirected
from fastsrc._features.graph import is_symmetric
from fastsrc._inputs.frames import column_names, is_frame
from fastsrc._inputs.matrices import as_sparse, checked_array, checked_matrix, edges_only
from fastsrc._inputs.observations import Observations, Relation
from fastsrc._inputs.relations import has_relations
from fastsrc._inputs.tables import Attributes, counts_rows
from fastsrc._inputs.vertices import Graph, Ids, value_array
from fastsrc._training.training import Training


class Entries(NamedTuple):
    """Edges, without anything of the whole graph's size."""

    rows: Integers
    columns: Integers
    weights: Vector

    def block(self, rows: range, columns: range) -> sparse.csr_array:
        """Those within these ranges."""
        own, others = self.rows - rows.start, self.columns - columns.start
        kept = (own >= 0) & (own < len(rows)) & (others >= 0) & (others < len(columns))
        kept &= self.weights != 0
        entries = self.weights[kept], (own[kept], others[kept])
        return sparse.csr_array(entries, (len(rows), len(columns)))


class Links(NamedTuple):
    """What is added to one relation."""

    relation: Relation
    out: Entries
    back: Entries | None  # the edges toward each row; None if every edge runs both ways
    new_things: list[Any]

    @property
    def things(self) -> range:
        """The old ones and the new."""
        return range(self.relation.matrix.shape[1] + len(self.new_things))

    def among(self, vertices: range) -> sparse.csr_array:
        """The edges between some vertices, given as leaving one or as reaching the other."""
        out = self.out.block(vertices, vertices)
        back = out if self.back is None else self.back.block(vertices, vertices)
        return undirected(out, back.T.tocsr())


def relations_of(given: Observations) -> tuple[Relation, ...]:
    """A plain graph is one without a name."""
    return given.relations or (Relation(None, given.matrix),)


def read_links(
    data: Training, links: Any, incoming: Any, table: Attributes | None, may_be_old: bool = False
) -> tuple[Ids, list[Links]]:
    """The new vertices, and what is added to each relation."""
    given = data.observations
    out, back = _by_relation(links, "links", given), _by_relation(incoming, "incoming", given)
    new = _new_ids(out, back, given, table, may_be_old)
    ends = _Ends(given.ids, new, may_be_old)
    return new, [
        _links(data, each, out.get(each.name, {}), back.get(each.name), ends)
        for each in relations_of(given)
    ]


def _by_relation(links: Any, name: str, given: Observations) -> dict[Any, Any]:
    names = [each.name for each in relations_of(given)]
    is_dict = has_relations(links) and not isinstance(links, Graph)
    if links is None and name == "incoming":
        return {}
    if isinstance(links, Graph) and not links.ids:  # only a table names the new vertices
        return {
            each.name: replace(links, things=[] if each.things else None)
            for each in relations_of(given)
        }
    if len(names) == 1:
        is_named = is_dict and [*links] == [given.edge_options.get("name", names[0])]
        is_named = is_named or (is_dict and [*map(type, links.values())] == [Graph])
        return {names[0]: next(iter(links.values())) if is_named else links}
    if not is_dict or links.keys() - names:
        others = f", and not {listed(links.keys() - names, 3)}" if is_dict else ""
        raise ValueError(
            f"the model has the relations {listed(names, 12)}{others}; give {name} by relation, as "
            f"in {{{names[0]!r}: {{new id: ids}}}}"
        )
    return dict(links)


def _new_ids(
    out: dict[Any, Any],
    back: dict[Any, Any],
    given: Observations,
    table: Attributes | None,
    may_be_old: bool,
) -> Ids:
    """A matrix names no vertex, so its rows take the ids of a table's, or else their numbers."""
    old, names, table_ids = given.ids, list[Any](), None if table is None else table.ids
    if out and not any(map(_names_rows, out.values())):
        count = checked_matrix(next(iter(out.values())), "links").shape[0]
        return Ids(count, value_array(table_ids) if table_ids and len(table_ids) == count else None)
    for links in filter(_names_rows, (*out.values(), *back.values())):
        own = list(links.ids if isinstance(links, Graph) else getattr(links, "index", links))
        is_old = (old.find(own) >= 0) & (not counts_rows(links) or not is_frame(links))
        if is_old.any() and not (may_be_old or isinstance(links, Graph)):
            known = listed([own[i] for i in np.flatnonzero(is_old)], 5)
            raise ValueError(
                f"the model has the vertices {known} already; use predict_vertices for those, "
                "and give each new vertex a new id"
            )
        names += [own[i] for i in np.flatnonzero(~is_old)]
    new = Ids(len(names := list(dict.fromkeys(names))), value_array(names))
    if not (graphs := [each for each in out.values() if isinstance(each, Graph)]):
        return new
    is_apart = all(each.things is None and (old.find(list(each.ids)) < 0).all() for each in graphs)
    if is_apart and any(each.adjacency.size for each in graphs):
        raise ValueError(
            f"the edges name {listed(names, 3)}, and none of the model's vertices "
            f"({listed(old.of(np.arange(min(old.count, 4))), 3)}); write the ids the same way"
        )
    # Every id that the model lacks is a new vertex, be it in a graph or only in the table.
    others = table_ids or []
    is_other = (old.find(others) < 0) & (new.find(others) < 0)
    return new.with_others(list(dict.fromkeys(others[i] for i in np.flatnonzero(is_other))))


def _names_rows(links: Any) -> bool:
    is_dict = isinstance(links, Mapping) and not sparse.issparse(links)
    return is_dict or isinstance(links, Graph) or is_instance(links, "pandas", "DataFrame")


class _Ends(NamedTuple):
    """Finds the vertices that edges name."""

    old: Ids
    new: Ids
    may_be_old: bool

    def rows(self, ids: list[Any], name: str) -> Integers:
        if not self.may_be_old:
            return self.old.count + self.new.rows(ids, name)
        places = self.new.find(ids)
        return np.where(places < 0, self.columns(ids, name), self.old.count + places)

    def columns(self, ids: list[Any], name: str) -> Integers:
        rows = self.old.find(ids)
        others = np.flatnonzero(rows < 0)
        rows[others] = self.old.count + (places := self.new.find([ids[i] for i in others]))
        self.old.rows([ids[i] for i in others[places < 0]], name)
        return rows


def _links(data: Training, relation: Relation, links: Any, incoming: Any, ends: _Ends) -> Links:
    given, is_graph = data.observations, isinstance(links, Graph)
    of = "" if relation.name is None else f"[{relation.name!r}]"
    if incoming is not None and (is_graph or relation.things):
        raise TypeError(
            f"a Graph, or a two-mode relation, has all its edges in links; omit incoming{of}"
        )
    if is_graph:
        if (links.things is None) != (relation.things is None):
            raise ValueError(
                f"only one of links{of} and the model's graph is two-mode; "
                f"pass {keyword('two_mode', relation.things is not None)} for the new edges"
            )
        links = _read_alike(links, given.options_of(relation.name))
    new_things: list[Any] = []
    out = _entries(links, f"links{of}", relation, ends, new_things)
    if relation.things is not None:
        return Links(relation, out, None, new_things)
    back = Entries(out.columns, out.rows, out.weights) if is_graph else None
    if incoming is not None:
        back = _entries(incoming, f"incoming{of}", relation, ends, new_things)
    if not is_symmetric(data.features, relation.name):
        return Links(relation, out, back or Entries(*(each[:0] for each in out)), [])  # type: ignore[arg-type]
    old, count = ends.old.count, ends.old.count + ends.new.count
    block = range(0 if ends.may_be_old else old, count), range(old)
    if back is not None and (back.block(*block) != out.block(*block)).nnz:
        raise ValueError(
            "the model's graph is undirected, but the edges toward the new vertices differ "
            "from those that leave them; give each edge once, without a direction"
        )
    if incoming is not None:  # it may be all that names an edge between two new vertices
        assert back is not None
        is_further = ~np.isin(back.rows * count + back.columns, out.rows * count + out.columns)
        out = Entries(*(np.append(a, b[is_further]) for a, b in zip(out, back, strict=True)))
    return Links(relation, out, None, [])


def _entries(
    links: Any, name: str, relation: Relation, ends: _Ends, new_things: list[Any]
) -> Entries:
    """It adds to ``new_things`` those that the relation lacks."""

    def columns(ids: list[Any]) -> Integers:
        if relation.things is None:
            return ends.columns(ids, name)
        others = np.flatnonzero((places := relation.things.find(ids)) < 0)
        new_things.extend(dict.fromkeys(names := [ids[i] for i in others]))
        places[others] = relation.things.count + Ids(len(new_things), value_array(new_things)).find(
            names
        )
        return places

    if isinstance(links, Mapping) and not sparse.issparse(links):
        lists = [_weighted(each, vertex, name) for vertex, each in links.items()]
        rows = np.repeat(ends.rows(list(links), name), np.array([*map(len, lists)], np.int64))
        weights = checked_array([w for each in lists for w in each.values()], name, 1)
        return Entries(rows, columns([end for each in lists for end in each]), weights)
    is_graph, old, new = isinstance(links, Graph), ends.old.count, ends.new.count
    edges = as_sparse(checked_matrix(links.adjacency if is_graph else links, name)).tocoo()
    if is_graph:
        rows = ends.columns(list(links.ids), name)
        places = rows if links.things is None else columns(list(links.things))
    elif is_frame(links):
        if not hasattr(links, "index") and len(links) != new:
            raise ValueError(f"{name} has {len(links)} rows; give each new vertex one, in order")
        has_index, places = hasattr(links, "index"), columns(column_names(links))
        rows = (
            ends.rows(list(links.index), f"the index of {name}")
            if has_index
            else old + np.arange(new)
        )
    else:
        (height, width), own = edges.shape, relation.matrix.shape[1]
        if height != new or not (width >= own if relation.things else width in (old, old + new)):
            raise ValueError(
                f"{name} has shape {edges.shape}; give it a row for each of the {new} new "
                f"vertices and a column for each of the model's {own}, or pass a dict"
            )
        new_things.extend(range(own, width) if relation.things else ())
        return Entries(old + edges.row.astype(np.int64), edges.col.astype(np.int64), edges.data)
    return Entries(rows[edges.row], places[edges.col], edges.data)


def _weighted(ends: Any, vertex: Any, name: str) -> Mapping[Any, Any]:
    if isinstance(ends, Mapping):
        return ends
    if isinstance(ends, str) or not isinstance(ends, Iterable):
        raise TypeError(f"{name}[{vertex!r}] must be a list of vertex ids, such as [{ends!r}]")
    return dict.fromkeys(ends, 1.0)


def _read_alike(graph: Graph, options: Mapping[str, Any]) -> Graph:
    """Refuse edges that were read, by default, without what the model's own were read with."""
    for option, lack in (("weight", "weights"), ("directed", "direction")):
        if options.get(option) and graph.options.get(option, True) is None:
            raise ValueError(
                f"the model's edges were read with {lack}, and the new ones without; "
                f"pass {keyword(option)} for them, or read them like the model"
            )
    if not options.get("weight", True) and graph.options.get("weight") is True:
        return replace(graph, adjacency=edges_only(graph.adjacency))
    return graph
