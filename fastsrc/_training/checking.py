"""Check a call's data once, and make numbers of its tables."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from fastsrc._checks import listed, warn
from fastsrc._constants import Integers
from fastsrc._features import base
from fastsrc._features.base import sample_of
from fastsrc._features.columns import has_heavy_tails
from fastsrc._features.encoding import Encoder, has_values
from fastsrc._inputs.containers import looked_up, matrix_in, names_in
from fastsrc._inputs.frames import is_frame
from fastsrc._inputs.matrices import Rows, as_dense, as_sparse, checked_matrix, density, from_tensor
from fastsrc._inputs.observations import Observations
from fastsrc._inputs.reading_options import ReadingOptions
from fastsrc._inputs.tables import Attributes, as_table, counts_rows, keyed_by_id, vertex_rows
from fastsrc._inputs.texts import ID_NAME, key
from fastsrc._inputs.vertices import Ids, is_instance, matrix_and_ids, value_array
from fastsrc._tasks.base import Targets, Task
from fastsrc._tasks.classes import Classes
from fastsrc._training import leaks

_DENSE = 0.1
_MOST_NOTES, _MOST_CHECKED = 100, 10_000  # columns; labelled rows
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
        raise ValueError(f'features applies only to kind="graph"; join them to {name} instead')
    if features is None and (
        reading.smooth or reading.feature_weight not in (0, ReadingOptions.feature_weight)
    ):
        raise ValueError(
            "feature_weight and smooth apply to attributes; pass features=, or omit them"
        )
    unnamed = {
        "y": None if isinstance(y, str) else y,
        "features": None if names_in(features) else features,
    }
    y, features = looked_up(A, name, y, features)
    targets_of = partial(task.read, y, unlabeled=unlabeled)
    if reading.is_table and ((is_frame(A) and 0 not in A.shape) or isinstance(A, Attributes)):
        return _table_alone(A, targets_of, name)
    matrix, ids = matrix_and_ids(matrix_in(A, name, reading.kind), name, reading.kind)
    reading.check_shape(matrix, name)
    if is_instance(A, "networkx", "Graph"):
        _warn_of_node_order(ids, **unnamed)
    given = Observations(
        matrix, ids, A.index.tolist() if is_instance(A, "pandas", "DataFrame") else None
    )
    if features is None:
        return given, targets_of(ids)
    table = as_table(features := from_tensor(features), "features")
    if table is None:
        targets = targets_of(ids)
        return _with_matrix(given, _checked_attributes(features), targets), targets
    if counts_rows(features):
        table = keyed_by_id(table, ids)
    if table.ids is None:
        _check_height((len(table), len(table.names)), ids)
    rows, all_ids = vertex_rows(table, ids)
    targets = targets_of(all_ids, count=ids.count)
    if all_ids is not ids:
        matrix = as_sparse(matrix).copy()
        matrix.resize((all_ids.count, all_ids.count))
    encoded = _encoded(table, rows, all_ids, targets, refuse=True)
    attributes = as_dense(encoded.matrix) if density(encoded.matrix) >= _DENSE else encoded.matrix
    return replace(encoded, matrix=matrix, attributes=attributes), targets


def _table_alone(
    A: Any, targets_of: Callable[[Ids], Targets], name: str
) -> tuple[Observations, Targets]:
    table = as_table(A, name)
    assert table is not None
    ids = Ids(len(table), None if table.ids is None else value_array(table.ids))
    targets = targets_of(ids)
    given = _encoded(table, np.arange(len(table)), ids, targets, refuse=table is A)
    for column, rule in zip(*given.encoder, strict=True):
        if rule.kind == "numbers" and ID_NAME.fullmatch(key(str(column))):
            warn(
                f"the column {column!r} of {name} is used as a feature; "
                f"if it holds the ids, pass {name}.set_index({column!r})"
            )
    return given, targets


def _encoded(
    table: Attributes, rows: Integers, ids: Ids, targets: Targets, refuse: bool
) -> Observations:
    """The table as a matrix, whose row ``rows[i]`` comes from the table's row i."""
    encoder = Encoder.fit(table)
    columns = [np.full(ids.count, np.nan) for _ in table.columns]
    for name, whole, values in zip(table.names, columns, encoder.read(table), strict=True):
        whole[rows] = values
        if leaks.is_target(whole[targets.rows], targets, len(columns)):
            leaks.report_copy(name, table.origin, refuse)
    matrix = encoder.transform(columns)
    # Only columns of numbers can be indicators that the caller made, and those come first.
    numeric = [
        name for name, rule in zip(*encoder, strict=True) if rule.kind in ("numbers", "dates")
    ]
    labelled = matrix[targets.rows][:, : len(numeric)]
    leaks.check_indicators(labelled, targets.labels, numeric.__getitem__, table.origin, refuse)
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
    return Observations(matrix, ids, None, None, encoder, has_attributes, encoder.notes)


def _checked_attributes(features: Any) -> Rows:
    """A large table of float32 is not copied, since the transformers widen it a block at a time."""
    is_narrow = type(features) is np.ndarray and features.dtype == np.float32 and features.ndim == 2
    if is_narrow and len(features) > base.MANY_ROWS and np.isfinite(features.sum()):
        return features
    return checked_matrix(features, "features")


def _with_matrix(given: Observations, table: Rows, targets: Targets) -> Observations:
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
    some = sample_of(len(targets.rows), _MOST_CHECKED)
    labelled, labels = table[targets.rows[some]], targets.labels[some]
    if (column := leaks.copied_column(labelled, targets, some)) is not None:
        leaks.report_copy(int(used[column]), "features", refuse=True)
    leaks.check_indicators(labelled, labels, lambda c: int(used[c]), "features", refuse=True)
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


def _warn_of_node_order(ids: Ids, **given: Any) -> None:
    """networkx keeps its nodes as they were added, where an array often follows their numbers."""
    by_position = [
        name
        for name, each in given.items()
        if not (each is None or hasattr(each, "iloc") or isinstance(each, Mapping | Attributes))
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
