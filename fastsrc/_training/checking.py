"""Check a call's data once, and make numbers of its tables."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from fastsrc._checks import is_instance, keyword, listed, warn
from fastsrc._constants import Integers
from fastsrc._features import base
from fastsrc._features.base import sample_of
from fastsrc._features.columns import has_heavy_tails, is_erased_by_unit_rows
from fastsrc._features.encoding import Encoder, has_values
from fastsrc._inputs.containers import (
    NetworkX,
    feature_names,
    looked_up,
    matrix_in,
    names_in,
    relations_in,
)
from fastsrc._inputs.frames import is_frame
from fastsrc._inputs.labels import has_ids
from fastsrc._inputs.matrices import Rows, as_dense, as_sparse, checked_matrix, density, from_tensor
from fastsrc._inputs.observations import Observations, Relation
from fastsrc._inputs.reading_options import ReadingOptions
from fastsrc._inputs.relations import has_relations, with_relations
from fastsrc._inputs.sides import with_labelled_side
from fastsrc._inputs.tables import Attributes, as_table, counts_rows, keyed_by_id, vertex_rows
from fastsrc._inputs.vertices import Graph, Ids, matrix_and_ids, value_array
from fastsrc._tasks.base import Targets, Task
from fastsrc._tasks.classes import Classes
from fastsrc._training.leaks import check_for_leaks

_UNLIKE_ORDERS = "the relations list their vertices in different orders, and {} may follow any"
_DENSE = 0.1
_MOST_NOTES, _MOST_CHECKED = 100, 10_000  # columns; rows
_WIDEST = 2**16  # beyond this, a sparse table's empty columns are dropped


def checked_data(
    A: Any,
    y: Any,
    reading: ReadingOptions,
    unlabeled: Any,
    name: str = "A",
    features: Any = None,
    task: Task = Classes,
) -> tuple[Observations, Targets]:
    """Check a caller's matrix, labels and attributes; ``name`` is what errors call the matrix."""
    if features is not None and not reading.is_graph:
        raise ValueError(
            f"features applies only to {keyword('kind', 'graph')}; join them to {name} instead"
        )
    if features is None and (
        reading.smooth or reading.feature_weight not in (0, ReadingOptions.feature_weight)
    ):
        raise ValueError(
            "feature_weight and smooth apply to attributes; pass features=, or omit them"
        )
    if reading.is_graph:
        A = with_labelled_side(A, y, name)
    for graph in A.values() if type(A) is dict else [A]:
        if is_instance(graph, "networkx", "Graph") or isinstance(graph, NetworkX):
            _check_order(_out_of_order(graph), y, features)
    y, features = looked_up(A, name, y, features)
    if reading.is_table and ((is_frame(A) and 0 not in A.shape) or isinstance(A, Attributes)):
        table = as_table(A, name)
        assert table is not None
        ids = Ids(len(table), None if table.ids is None else value_array(table.ids))
        given, targets = _encoded(table, np.arange(len(table)), ids), task.read(y, ids, unlabeled)
        check_for_leaks(given, targets, table.origin)
        return given, targets
    if reading.is_graph and has_relations(A := relations_in(A)):
        given, is_in_order = with_relations(A, name)
        _check_order(None if is_in_order else _UNLIKE_ORDERS, y, features)
    else:
        given = _with_one_matrix(A, y, reading, name)
    if reading.relation is not None:
        given.relation(reading.relation)
    ids = given.ids
    if features is None:
        return given, task.read(y, ids, unlabeled)
    table = as_table(features := from_tensor(features), "features")
    if table is None:
        given = with_matrix(given, _checked_attributes(features))
    else:
        given = with_table(given, keyed_by_id(table, ids) if counts_rows(features) else table)
    targets = task.read(y, given.ids, unlabeled, ids.count)
    check_for_leaks(given, targets, "features" if table is None else table.origin)
    assert given.attributes is not None
    return replace(given, is_rescaled=is_erased_by_unit_rows(given.attributes)), targets


def _with_one_matrix(A: Any, y: Any, reading: ReadingOptions, name: str) -> Observations:
    matrix, ids = matrix_and_ids(matrix_in(A, name, reading.kind), name, reading.kind)
    reading.check_shape(matrix, name)
    if ids.names is None and not reading.is_graph:
        _check_row_order(y, ids, name)
    columns = feature_names(A) if reading.is_table else None
    columns = A.index.tolist() if is_instance(A, "pandas", "DataFrame") else columns
    return Observations(
        matrix, ids, columns, edge_options=dict(A.options) if isinstance(A, Graph) else {}
    )


def with_table(
    given: Observations, table: Attributes, earlier: Encoder | None = None
) -> Observations:
    """The graph with a table of attributes, of which ``earlier`` may have read a part."""
    if table.ids is None:
        _check_height((len(table), len(table.names)), given.ids)
    matrix, relations, (rows, ids) = given.matrix, given.relations, vertex_rows(table, given.ids)
    if ids is not given.ids:
        matrix = Relation(None, as_sparse(matrix)).with_height(ids.count).matrix
        relations = tuple(each.with_height(ids.count) for each in relations)
    encoded = _encoded(table, rows, ids, earlier)
    attributes = as_dense(encoded.matrix) if density(encoded.matrix) >= _DENSE else encoded.matrix
    return replace(
        encoded,
        matrix=matrix,
        attributes=attributes,
        edge_options=given.edge_options,
        relations=relations,
    )


def _encoded(
    table: Attributes, rows: Integers, ids: Ids, earlier: Encoder | None = None
) -> Observations:
    """The table as a matrix, whose row ``rows[i]`` comes from the table's row i."""
    encoder = Encoder.fit(table)
    read = encoder.read(table)
    encoder = encoder if earlier is None else encoder.in_forms_of(earlier)
    columns = [np.full(ids.count, np.nan, each.dtype) for each in read]
    for whole, values in zip(columns, read, strict=True):
        whole[rows] = values
    texts = {
        name: each
        for name, each in zip(encoder.names, columns, strict=True)
        if each.dtype == object
    }
    matrix = encoder.transform(columns)
    gapped = [name for name, rule in zip(*encoder, strict=True) if rule.marks_gaps]
    if gapped:
        warn(
            f"{table.origin} has gaps in {listed(gapped, 5)}, each filled with its column's median"
        )
    if len(absent := np.delete(np.arange(ids.count), rows)):
        warn(
            f"{table.origin} has no row for {len(absent)} vertices ({listed(ids.of(absent), 3)}), "
            "whose attributes count as gaps"
        )
    has_attributes = has_values(columns) & is_described(matrix)
    return Observations(
        matrix, ids, None, None, encoder, has_attributes, encoder.notes, texts=texts
    )


def _checked_attributes(features: Any) -> Rows:
    """A large table of float32 is not copied, since the transformers widen it a block at a time."""
    is_narrow = type(features) is np.ndarray and features.dtype == np.float32 and features.ndim == 2
    if is_narrow and len(features) > base.MANY_ROWS and np.isfinite(features.sum()):
        return features
    return checked_matrix(features, "features")


def with_matrix(given: Observations, table: Rows) -> Observations:
    """The graph with a matrix of attributes."""
    _check_height(table.shape, given.ids)
    width, used = table.shape[1], np.arange(min(table.shape[1], _WIDEST))
    is_dense = density(table[sample_of(table.shape[0], _MOST_CHECKED)]) >= _DENSE
    table = as_dense(table) if is_dense else as_sparse(table)
    notes: dict[Any, str] = {f"all {width} columns": "numbers"}
    if width > _WIDEST:
        entries = as_sparse(table)
        used, indices = np.unique(np.append(entries.indices, 0), return_inverse=True)
        table = sparse.csr_array(
            (entries.data, indices[:-1], entries.indptr), (table.shape[0], len(used))
        )
        notes = {f"all {width} columns": f"numbers, of which {len(used)} columns are not empty"}
    elif width <= _MOST_NOTES:
        ranked = "numbers, with outliers, so regressions use their ranks"
        notes = dict(
            enumerate(np.where(has_heavy_tails(as_dense(table)), ranked, "numbers").tolist())
        )
    return replace(
        given,
        attributes=table,
        has_attributes=is_described(table),
        preparation=notes,
        kept_columns=(width, used) if width > _WIDEST else None,
    )


def is_described(table: Rows) -> Any:
    """A row of zeros describes nothing, unless it is a single number."""
    is_filled = table.any(axis=1) if isinstance(table, np.ndarray) else np.diff(table.indptr) > 0
    return is_filled | (table.shape[1] == 1)


def _check_height(shape: tuple[int, ...], ids: Ids) -> None:
    if shape[0] != ids.count or shape[1] == 0:
        raise ValueError(
            f"features has shape {shape} for {ids.count} vertices; "
            "give each vertex a row, or pass a DataFrame indexed by vertex id"
        )


def _out_of_order(graph: Any) -> str | None:
    """networkx keeps its nodes as they were added, where an array often follows their numbers."""
    nodes = names = value_array(list(graph))
    if nodes.dtype.kind == "U" and np.char.isdecimal(nodes).all():
        nodes = nodes.astype(np.float64)
    if nodes.dtype.kind not in "iuf" or not (nodes[1:] < nodes[:-1]).any():
        return None
    return (
        f"the graph's nodes are numbers out of order ({listed(names, 3)}), and "
        "{} may follow that order or the numbers"
    )


def _check_order(doubt: str | None, y: Any, features: Any) -> None:
    """Where the vertices' order is in doubt, refuse whatever has no ids."""
    for name, each in {"y": y, "features": None if names_in(features) else features}.items():
        is_keyed = is_frame(each) or isinstance(each, str | Attributes) or has_ids(each)
        if doubt and each is not None and not is_keyed:
            raise ValueError(
                f"{doubt.format(name)}; pass a dict of labels, as with dict(zip(graph, y)) or "
                "dict(enumerate(y)), and a DataFrame of attributes by node"
            )


def _check_row_order(y: Any, ids: Ids, name: str) -> None:
    """A table's rows are often shuffled with their labels, and then lose their index."""
    if is_instance(y, "pandas", "Series") and len(y) == ids.count:
        if (np.diff(ids.rows(y.index, "y")) < 0).any():
            raise ValueError(
                f"y is a Series whose index is out of order, and {name} has no index; if y is in "
                "row order, pass y.to_numpy(), and if its index numbers the rows, y.sort_index()"
            )
