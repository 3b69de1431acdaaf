"""Edges that are already in memory, as a DataFrame, an array or a list of pairs."""

from collections import Counter
from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsrc._checks import check_count, keyword, listed, warn
from fastsrc._files.edge_columns import EdgeOptions
from fastsrc._files.edges import Edges, build_graph, relations_among
from fastsrc._files.relations import EdgesByRelation
from fastsrc._files.spellings import unify_ids
from fastsrc._inputs.frames import is_frame, read_frame
from fastsrc._inputs.markers import is_present
from fastsrc._inputs.matrices import from_tensor, real_array, require_array_like
from fastsrc._inputs.texts import WEIGHT_NAMES, key, named_ends
from fastsrc._inputs.vertices import Ids, value_array
from fastsrc._runtime.memory import require_memory

_RELATION_NAMES = "type", "edgetype", "relation", "relationship"


def graph_of(table: Any, options: EdgeOptions, vertices: Any) -> Any:
    """Do the work of `fastsrc.io.from_edges`."""
    table, none = from_tensor(table), np.empty(0, np.int64)
    ids = None if vertices is None else _checked_vertices(from_tensor(vertices))
    is_empty = ids is not None and (
        0 in table.shape if hasattr(table, "shape") else not (table := list(table))
    )
    edges = (
        Edges("edges", [], none, none, None, None) if is_empty else _listed_edges(table, options)
    )
    parts = None
    if options.relation is not None or options.two_mode:
        tidy = partial(unify_ids, exact_ids=options.exact_ids)
        edges = (parts := EdgesByRelation({"things": edges}, options.two_mode, tidy)).vertices
    if ids is None:
        unify_ids(edges, options.exact_ids)
    else:
        _put_in_order(edges, ids)
    named: dict[str, Any] = {"weight": False if options.weight is False else None}
    if parts is None:
        return build_graph(edges, options.directed, named)
    named |= {"relation": options.relation if isinstance(options.relation, str) else None}
    graphs = parts.graphs({"things": named}, {"things": options.directed})
    return graphs["things"] if options.relation is None else graphs


def _put_in_order(edges: Edges, ids: list[Any]) -> None:
    places = Ids(len(ids), value_array(ids)).find(edges.ids, across_types=False)
    if strangers := [name for name, place in zip(edges.ids, places, strict=True) if place < 0]:
        raise ValueError(
            f"edges names {listed(strangers, 5)}, which vertices lacks; list every vertex"
        )
    edges.rename(ids, places)


def _checked_vertices(vertices: Any) -> list[Any]:
    if isinstance(vertices, str) or not isinstance(vertices, Iterable):
        check_count("vertices", vertices, otherwise=", or a list of ids")
        require_memory(200 * int(vertices), f"{vertices:,} vertices", "check the count")
        return list(range(int(vertices)))
    ids = vertices.tolist() if hasattr(vertices, "tolist") else list(vertices)
    if repeated := [name for name, count in Counter(ids).items() if count > 1]:
        raise ValueError(f"vertices repeats {listed(repeated, 5)}; list each vertex once")
    return ids


def _listed_edges(table: Any, options: EdgeOptions) -> Edges:
    """Columns go by name, or by number from 1."""
    (names, columns), (source, target, weight) = _columns(table), options[1:4]
    keys = [key(name) if isinstance(name, str) else "" for name in names]

    def place(option: str, wanted: Any) -> int:
        if wanted in names:
            return names.index(wanted)
        if isinstance(wanted, str) and key(wanted) in keys:
            return keys.index(key(wanted))
        if isinstance(wanted, int | np.integer) and 1 <= wanted <= len(columns):
            return int(wanted) - 1
        choices = listed(names) if names else f"the numbers from 1 to {len(columns)}"
        raise ValueError(f"{option}={wanted!r} is no column of edges; use one of {choices}")

    given = None if weight is None or weight is False else place("weight", weight)
    kinds = None if options.relation is None else place("relation", options.relation)
    others = [
        i for i in range(len(columns)) if i not in (given, kinds) and keys[i : i + 1] != ["weight"]
    ]
    if source is not None and target is not None:
        ends = place("source", source), place("target", target)
    elif source is None and target is None and (named := named_ends(keys)):
        ends = named
    elif source is None and target is None and 2 <= len(others) <= 2 + (not any(keys)):
        ends = others[0], others[1]
    else:
        raise ValueError("cannot tell which columns hold the edge; pass source= and target=")
    if ends[0] == ends[1] or given in ends or (kinds is not None and kinds in (*ends, given)):
        raise ValueError("source, target, weight or relation share a column; give each its own")
    if weight is None and any(keys):
        given = next((i for i, k in enumerate(keys) if k in WEIGHT_NAMES and i not in ends), None)
    elif weight is None and len(others) == 3 and {*ends} == {*others[:2]}:
        given = others[2]
    ids, places = _numbered("an id", *(columns[end] for end in ends))
    weights = None if given is None else real_array(columns[given], "the weights' column", 1)
    sources, targets = np.split(places, 2)
    edges = Edges("edges", ids, sources, targets, weights, None)
    if kinds is not None:
        edges.relations = relations_among(
            *_numbered("a relation", columns[kinds], columns[kinds][:0])
        )
    if ignored := [name for i, name in enumerate(names) if i not in (*ends, given, kinds)]:
        edges.notes.append(f"ignored {listed(ignored)}")
    for name in (each for each in ignored if kinds is None and key(str(each)) in _RELATION_NAMES):
        if len({*map(str, columns[names.index(name)].tolist())}) > 1:
            warn(
                f"the kinds of edge in the column {name!r} are merged into one graph; "
                f"pass {keyword('relation', name)} to keep them apart, or drop that column"
            )
    return edges


def _columns(table: Any) -> tuple[list[Any], list[NDArray[Any]]]:
    if is_frame(table):
        array, (_, names, columns, _) = table, read_frame(table)
    else:
        require_array_like(table if hasattr(table, "shape") else [], "edges")
        # As objects, or NumPy would turn numbers beside text into text.
        array = np.asarray(table) if hasattr(table, "shape") else np.array(list(table), object)
        names = []
        is_on_its_side = array.ndim == 2 and len(array) == 2 and array.shape[1] > 3
        columns = list(array if is_on_its_side else array.T) if array.ndim == 2 else []
    if len(columns) < 2 or not len(array):
        raise ValueError(f"edges has shape {array.shape}; pass a row of two ids for each edge")
    return names, columns


def _numbered(
    what: str, sources: NDArray[Any], targets: NDArray[Any]
) -> tuple[list[Any], NDArray[Any]]:
    """The distinct ids, sorted where they can be, and the place of each end among them."""
    is_alike = sources.dtype.kind == targets.dtype.kind
    ends = np.concatenate([sources, targets], dtype=None if is_alike else object)
    if not (known := is_present(ends)).all():
        row = known.argmin() % len(sources)
        raise ValueError(f"row {row} of edges lacks {what}; drop it, as with edges.dropna()")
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
