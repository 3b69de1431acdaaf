"""Vertices that arrive after the fit: their edges to the model's vertices, and their attributes."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from fastsrc._checks import is_instance, keyword, listed, warn
from fastsrc._constants import Flags, Integers
from fastsrc._features.adjacency import undirected, with_loops
from fastsrc._features.base import Features, NewRows
from fastsrc._features.encoding import has_values
from fastsrc._features.graph import is_symmetric
from fastsrc._inputs.frames import column_names, is_frame
from fastsrc._inputs.matrices import (
    Rows,
    as_dense,
    as_sparse,
    checked_array,
    checked_matrix,
    edges_only,
    from_tensor,
)
from fastsrc._inputs.observations import Observations
from fastsrc._inputs.tables import (
    Attributes,
    as_table,
    check_one_row_each,
    counts_rows,
    keyed_by_id,
)
from fastsrc._inputs.vertices import Graph, Ids, value_array
from fastsrc._training.checking import is_described
from fastsrc._training.requests import NewRequest, Request
from fastsrc._training.training import Training


def arrivals(data: Training, links: Any, features: Any, incoming: Any) -> Request:
    """The new vertices."""
    given, old = data.observations, data.observations.ids
    table = _checked_table(features := from_tensor(features), given)
    if isinstance(links, Graph):
        if incoming is not None:
            raise TypeError("a Graph has the edges in both directions; omit incoming")
        new, out, back = _from_graph(_read_alike(links, given), old, table)
    else:
        new = _new_ids(links, incoming, old, table)
        out = _edges(links, "links", new, old)
        back = None if incoming is None else _edges(incoming, "incoming", new, old)
    out, inner = _apart(out, old.count)
    back, inner_back = (None, None) if back is None else _apart(back, old.count)
    if is_symmetric(data.features):
        if back is not None and (back != out).nnz:
            raise ValueError(
                "the model's graph is undirected, but the edges toward the new vertices differ "
                "from those that leave them; give each edge once, without a direction"
            )
        back = None
    elif back is None:
        back = sparse.csr_array(out.shape)
    attributes = () if features is None else _attributes(features, table, new, given)
    rows, linked = NewRows(out, back, *attributes), None
    if inner is not None or inner_back is not None:
        none = sparse.csr_array((new.count, new.count))
        inner = undirected(
            none if inner is None else inner, (none if inner_back is None else inner_back).T.tocsr()
        )
        linked = _with_linked(data, rows, inner if back is not None else undirected(inner))
    return NewRequest(np.arange(new.count), rows, new.of(np.arange(new.count)), linked)


def _apart(edges: sparse.csr_array, count: int) -> tuple[sparse.csr_array, sparse.csr_array | None]:
    """The edges to the old vertices, and any to the new ones."""
    if (edges.indices < count).all():
        return sparse.csr_array(
            (edges.data, edges.indices, edges.indptr), (edges.shape[0], count)
        ), None
    return edges[:, :count], edges[:, count:]


def _with_linked(
    data: Training, new: NewRows, inner: sparse.csr_array
) -> tuple[Integers, Training] | None:
    """The new vertices that have links to others, and the model's graph with those added."""
    inner = with_loops(inner, "drop")
    if not len(places := np.union1d(*inner.nonzero())):
        return None
    given, out = data.observations, as_sparse(new.matrix)[places]
    back = out if new.incoming is None else as_sparse(new.incoming)[places]
    blocks = [[as_sparse(given.matrix), back.T], [out, inner[places][:, places]]]
    matrix = checked_matrix(sparse.block_array(blocks, format="csr"), "links")
    given = replace(given, matrix=matrix, ids=Ids(matrix.shape[0]))
    if given.attributes is not None and new.attributes is not None:
        parts = [given.attributes, new.attributes[places].astype(given.attributes.dtype)]
        given = replace(
            given,
            attributes=sparse.vstack(parts, "csr")
            if sparse.issparse(parts[0])
            else np.vstack(parts),
            has_attributes=np.append(
                np.asarray(given.has_attributes), np.asarray(new.has_attributes)[places]
            ),
        )
    features = Features(given, data.features.scheduler.n_jobs)
    return places, replace(
        data, features=features, targets=data.targets.with_more_rows(len(places))
    )


def _read_alike(graph: Graph, given: Observations) -> Graph:
    """Refuse edges that were read, by default, without what the model's own were read with."""
    for option, lack in (("weight", "weights"), ("directed", "direction")):
        if given.edge_options.get(option) and graph.options.get(option, True) is None:
            raise ValueError(
                f"the model's edges were read with {lack}, and the new ones without; "
                f"pass {keyword(option)} for them, or read them like the model"
            )
    if not given.edge_options.get("weight", True) and graph.options.get("weight") is True:
        return replace(graph, adjacency=edges_only(graph.adjacency))
    return graph


def _checked_table(features: Any, given: Observations) -> Attributes | None:
    if features is None and given.attributes is not None:
        raise ValueError(
            f"the model reads attributes; pass those of the new vertices with {keyword('features')}"
        )
    if features is not None and given.attributes is None:
        raise ValueError("the model was fitted without attributes; omit features")
    return None if features is None else as_table(features, "features")


def _new_ids(links: Any, incoming: Any, old: Ids, table: Attributes | None) -> Ids:
    """A matrix names no vertex, so its rows take the ids of a table's, or else their numbers."""
    if isinstance(links, Mapping):
        names = list(dict.fromkeys([*links, *(incoming if isinstance(incoming, Mapping) else ())]))
    elif is_instance(links, "pandas", "DataFrame"):
        names = links.index.tolist()
    else:
        count = checked_matrix(links, "links").shape[0]
        is_named = table is not None and table.ids is not None and len(table) == count
        return Ids(count, value_array(table.ids) if is_named else None)  # type: ignore[arg-type, union-attr]
    known = [name for name, row in zip(names, old.find(names), strict=True) if row >= 0]
    if known and not counts_rows(links):
        raise ValueError(
            f"the model has the vertices {listed(known, 5)} already; use predict_vertices for "
            "those, and give each new vertex a new id"
        )
    return Ids(len(names), value_array(names))


def _edges(links: Any, name: str, new: Ids, old: Ids) -> sparse.csr_array:
    """New vertices × the old ones and then, if they are named, the new."""
    shape = new.count, old.count + new.count
    if is_frame(links):
        entries, has_index = as_sparse(checked_matrix(links, name)).tocoo(), hasattr(links, "index")
        if not has_index and len(links) != new.count:
            raise ValueError(f"{name} has {len(links)} rows; give each new vertex one, in order")
        rows = (
            new.rows(links.index, f"the index of {name}")[entries.row] if has_index else entries.row
        )
        columns = _ends(column_names(links), name, new, old)[entries.col]
        weights = entries.data
    elif isinstance(links, Mapping):
        lists = [_weighted(ends, vertex, name) for vertex, ends in links.items()]
        rows = np.repeat(new.rows(links, name), np.array([len(each) for each in lists], np.int64))
        columns = _ends([end for each in lists for end in each], name, new, old)
        weights = checked_array([w for each in lists for w in each.values()], name, 1)
    else:
        matrix = checked_matrix(links, name)
        if matrix.shape not in (shape, (new.count, old.count)):
            raise ValueError(
                f"{name} has shape {matrix.shape}; give it a row for each of the {new.count} new "
                f"vertices and a column for each of the model's {old.count}, or pass a dict"
            )
        return as_sparse(matrix)
    kept = weights != 0
    return sparse.csr_array((weights[kept], (rows[kept], columns[kept])), shape)


def _weighted(ends: Any, vertex: Any, name: str) -> Mapping[Any, Any]:
    if isinstance(ends, Mapping):
        return ends
    if isinstance(ends, str) or not isinstance(ends, Iterable):
        raise TypeError(f"{name}[{vertex!r}] must be a list of vertex ids, such as [{ends!r}]")
    return dict.fromkeys(ends, 1.0)


def _ends(ends: list[Any], name: str, new: Ids, old: Ids) -> Integers:
    """The rows of the edges' ends, where the new vertices come after the old."""
    rows = old.find(ends)
    others = np.flatnonzero(rows < 0)
    rows[others] = old.count + (places := new.find([ends[i] for i in others]))
    old.rows([ends[i] for i in others[places < 0]], name)
    return rows


def _from_graph(
    graph: Graph, old: Ids, table: Attributes | None
) -> tuple[Ids, sparse.csr_array, sparse.csr_array]:
    """Every id that the model lacks is a new vertex, be it in the graph or only in the table."""
    names, edges = list(graph.ids), as_sparse(checked_matrix(graph.adjacency, "links")).tocoo()
    rows = old.find(names)
    if edges.nnz and (rows < 0).all():
        raise ValueError(
            f"the edges name {listed(names, 3)}, and none of the model's vertices "
            f"({listed(old.of(np.arange(min(old.count, 4))), 3)}); write the ids the same way"
        )
    new = Ids(int((rows < 0).sum()), value_array([names[i] for i in np.flatnonzero(rows < 0)]))
    if table is not None and table.ids is not None:
        is_other = (old.find(table.ids) < 0) & (new.find(table.ids) < 0)
        new = new.with_others(list(dict.fromkeys(table.ids[i] for i in np.flatnonzero(is_other))))
    is_new = rows < 0
    rows[is_new] = old.count + np.arange(is_new.sum())

    def matrix(own: Integers, other: Integers) -> sparse.csr_array:
        ends = rows[own[kept := is_new[own]]] - old.count, rows[other[kept]]
        return sparse.csr_array((edges.data[kept], ends), (new.count, old.count + new.count))

    return new, matrix(edges.row, edges.col), matrix(edges.col, edges.row)


def _attributes(
    features: Any, table: Attributes | None, new: Ids, given: Observations
) -> tuple[Rows, Flags]:
    """The attributes as the model's own were prepared, and which vertices have any."""
    if table is None:
        matrix = checked_matrix(features, "features")
        if given.encoder is not None:
            table = Attributes(None, list(range(matrix.shape[1])), list(as_dense(matrix).T))
    elif counts_rows(features) and new.names is not None:
        table = keyed_by_id(table, new)
        if table.ids == list(range(new.count)) and (new.find(table.ids) < 0).all():
            table = replace(table, ids=new.names.tolist())  # rows in order, and columns by name
    is_filled: Any = True
    if table is not None:
        table = _rows_of(
            table if given.encoder else replace(table, written={}), new, given.encoder is not None
        )
        if given.encoder is None:
            matrix = checked_matrix(np.column_stack(table.columns), "features")
        else:
            columns = given.encoder.read(table, "the model")
            matrix, is_filled = given.encoder.transform(columns), has_values(columns)
    assert given.attributes is not None
    width, kept = given.kept_columns or (given.attributes.shape[1], None)
    if matrix.shape != (new.count, width):
        raise ValueError(
            f"features has shape {matrix.shape}; give it a row for each of the {new.count} new "
            f"vertices, with the {width} columns that the model was fitted to"
        )
    matrix = matrix if kept is None else matrix[:, kept]
    matrix = as_dense(matrix) if isinstance(given.attributes, np.ndarray) else as_sparse(matrix)
    return matrix, is_filled & is_described(matrix)


def _rows_of(table: Attributes, new: Ids, may_lack: bool) -> Attributes:
    """A row for each new vertex, in order. The table may hold others too."""
    if table.ids is None:
        return table
    places, source = new.find(table.ids), np.full(new.count, -1)
    check_one_row_each(table, places[places >= 0], new)
    source[places[places >= 0]] = np.flatnonzero(places >= 0)
    cells = (
        table.written.get(name, (own, np.arange(len(own))))
        for name, own in zip(table.names, table.columns, strict=True)
    )
    columns = [texts[rows[source]] for texts, rows in cells]
    if len(absent := np.flatnonzero(source < 0)):
        lack = f"{table.origin} has no row for {len(absent)} vertices ({listed(new.of(absent), 3)})"
        if len(absent) == new.count or not may_lack:
            raise ValueError(f"{lack}; index it by the new vertices' ids")
        warn(f"{lack}, whose attributes count as gaps")
        columns = [np.where(source < 0, None, each) for each in columns]
    return replace(table, ids=new.of(np.arange(new.count)).tolist(), columns=columns, written={})
