"""A dict of graphs and two-mode tables becomes relations on one list of vertices."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from fastsrc._checks import is_instance, listed
from fastsrc._constants import Integers
from fastsrc._inputs.containers import matrix_in
from fastsrc._inputs.matrices import Rows, as_sparse, checked_matrix, from_tensor
from fastsrc._inputs.observations import Observations, Relation
from fastsrc._inputs.texts import WEIGHT_NAMES, key, named_ends
from fastsrc._inputs.vertices import FROM_EDGES, Graph, Ids, matrix_and_ids, value_array

MOST_RELATIONS = 200


class _Part(NamedTuple):
    """A relation with its own vertices."""

    matrix: Rows
    ids: Ids
    things: Ids | None


def has_relations(A: Any) -> bool:
    """Whether it is a dict of graphs, or two-mode. SciPy's DOK matrices are dicts too."""
    is_dict = isinstance(A, Mapping) and not sparse.issparse(A)
    return is_dict or (isinstance(A, Graph) and A.things is not None)


def check_count_of_relations(count: int, origin: Any) -> None:
    """Each relation takes room for every vertex."""
    if not 1 <= count <= MOST_RELATIONS:
        raise ValueError(
            f"{origin} has {count} relations; pass from 1 to {MOST_RELATIONS} kinds of edge, "
            f"each as a graph, or for the edges of one graph, {FROM_EDGES}"
        )


def with_relations(A: Any, name: str) -> tuple[Observations, bool]:
    """The relations of ``A``, and whether all list their vertices in the order that is kept."""
    graphs = {"things": A} if isinstance(A, Graph) else A
    check_count_of_relations(len(graphs), name)
    if None in graphs:
        raise ValueError(f"a relation of {name} is called None; give it a name")
    parts = {each: _part(graph, f"{name}[{each!r}]") for each, graph in graphs.items()}
    ids, rows = _all_vertices(parts, name)
    relations = tuple(
        Relation(each, _placed(part, rows[each], ids.count), part.things)
        for each, part in parts.items()
    )
    options = {each: dict(g.options) for each, g in graphs.items() if isinstance(g, Graph)}
    empty = sparse.csr_array((ids.count, ids.count))
    given = Observations(empty, ids, edge_options={"relations": options}, relations=relations)
    if len(relations) == 1 and relations[0].things is None:
        own = options.get(relations[0].name, {}) | {"name": relations[0].name}
        given = Observations(relations[0].matrix, ids, edge_options=own)
    return given, all((np.diff(each) > 0).all() for each in rows.values())


def _part(graph: Any, name: str) -> _Part:
    graph = matrix_in(from_tensor(graph), name, "graph")
    if _lists_edges(graph):
        raise ValueError(
            f"{name} looks like a list of edges or of neighbours, where a relation's graph should "
            f"be; {FROM_EDGES}, or if it is a table of vertices × things, a sparse matrix"
        )
    things = graph.things if isinstance(graph, Graph) else None
    if is_instance(graph, "pandas", "DataFrame"):
        is_square = set(graph.columns.map(str)) == set(graph.index.map(str))
        things = None if is_square else graph.columns.tolist()
    matrix, ids = matrix_and_ids(graph, name, "graph" if things is None else "features")
    height, width = matrix.shape
    if not height or (things is not None and len(set(things)) != width):
        raise ValueError(
            f"{name} has shape {matrix.shape}; give it a row for each vertex, "
            "and each column one id"
        )
    if things is None and height == width:
        return _Part(matrix, ids, None)
    return _Part(matrix, ids, Ids(width, None if things is None else value_array(list(things))))


def _lists_edges(graph: Any) -> bool:
    """Two columns of ids would pass for two things that every vertex has."""
    if isinstance(graph, Graph) or sparse.issparse(graph):
        return False
    if isinstance(graph, Mapping | set | str):
        return True
    keys = [key(str(each)) for each in getattr(graph, "columns", ())]
    if named_ends(keys) or (len(keys) == 3 and keys[2] in WEIGHT_NAMES):
        return True
    with suppress(TypeError, ValueError):
        table = np.asarray(graph)
        if table.ndim != 2 or table.shape[0] == table.shape[1] or min(table.shape) > 3:
            return table.ndim == 1
        ends = table[:, :2] if table.shape[1] < table.shape[0] else table[:2]
        return table.dtype.kind in "OUT" or bool((ends % 1 == 0).all() and ends.max() > 1)
    return False


def _all_vertices(parts: dict[Any, _Part], name: str) -> tuple[Ids, dict[Any, Integers]]:
    """Their ids, and the places of each relation's among them."""
    plain = {each: part.ids.count for each, part in parts.items() if part.ids.names is None}
    if len(set(plain.values())) > 1:
        sizes = ", ".join(f"{each!r} has {count}" for each, count in plain.items())
        raise ValueError(
            f"the relations of {name} differ in their number of rows ({sizes}); give each a row "
            "for every vertex, or give them ids, as fastsrc.io.from_edges does"
        )
    first = next(iter(plain), max(parts, key=lambda each: parts[each].ids.count))
    ids, rows = parts[first].ids, {}
    for each, part in parts.items():
        own = part.ids.of(np.arange(part.ids.count)).tolist()
        if len(set(own)) < len(own):
            raise ValueError(f"some rows of {name}[{each!r}] share an id; give each its own")
        found = rows[each] = ids.find_each_once(own)
        if others := [own[i] for i in np.flatnonzero(found < 0)]:
            if plain:
                raise ValueError(
                    f"{name}[{each!r}] has the vertices {listed(others, 3)}, but those of the "
                    f"matrix {name}[{first!r}] are its rows, from 0 to {ids.count - 1}; "
                    "give it ids, as with fastsrc.io.Graph(matrix, ids)"
                )
            found[found < 0] = ids.count + np.arange(len(others))
            ids = ids.with_others(others)
    check_ids_meet(rows, ids, name)
    if ids is not parts[first].ids:  # no relation has them all
        with suppress(TypeError):
            order = np.argsort(ids.of(np.arange(ids.count)), kind="stable")
            ids, places = Ids(ids.count, ids.of(order)), np.argsort(order)
            rows = {each: places[own] for each, own in rows.items()}
    return ids, rows


def check_ids_meet(rows: Mapping[Any, Integers], ids: Ids, origin: Any) -> None:
    """Refuse relations, given by their vertices' places, that share none with the rest."""
    first, *apart = rows
    is_met = np.zeros(ids.count, bool)
    is_met[rows[first]] = True
    while met := [each for each in apart if is_met[rows[each]].any() or not len(rows[each])]:
        is_met[np.concatenate([rows[each] for each in met])] = True
        apart = [each for each in apart if each not in met]
    if apart:
        one, other = (
            f"{each!r} ({listed(ids.of(rows[each][:4]), 3)})" for each in (first, apart[0])
        )
        raise ValueError(
            f"in {origin}, the relations {one} and {other} share no vertex; write the ids the same "
            "way in each, with the vertices first in one that is two-mode"
        )


def _placed(part: _Part, rows: Integers, count: int) -> sparse.csr_array:
    matrix = as_sparse(part.matrix)
    if np.array_equal(rows, np.arange(count)):
        return matrix
    edges = matrix.tocoo()
    columns = rows[edges.col] if part.things is None else edges.col
    shape = count, count if part.things is None else part.things.count
    return as_sparse(
        checked_matrix(sparse.coo_array((edges.data, (rows[edges.row], columns)), shape), "A")
    )
