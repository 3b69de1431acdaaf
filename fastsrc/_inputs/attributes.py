"""A table about a graph's vertices, checked and put in their order."""

from typing import Any

import numpy as np

from fastsrc._checks import listed, warn
from fastsrc._constants import Integers
from fastsrc._inputs.matrices import Rows, as_dense, as_sparse, checked_matrix, density
from fastsrc._inputs.vertices import ID_NAME, Ids, is_instance, key

_DENSE = 0.1
_LEAST_TO_ACCUSE = 20  # labelled vertices; among fewer, a column may match the labels by chance


def checked_attributes(features: Any, ids: Ids, numbers: Integers) -> Rows:
    """A row per vertex; a DataFrame's rows are matched by id."""
    names = None
    if is_instance(features, "pandas", "DataFrame"):
        features = _indexed_by_id(features, ids)
        features, names = _in_vertex_order(features, ids), features.columns.tolist()
    table = checked_matrix(features, "features")
    if table.shape[0] != ids.count or table.shape[1] == 0:
        raise ValueError(
            f"features has shape {table.shape} for {ids.count} vertices; "
            "give each vertex a row, or pass a DataFrame indexed by vertex id"
        )
    table = as_dense(table) if density(table) >= _DENSE else as_sparse(table)
    if (column := label_column(table, numbers)) is not None:
        raise ValueError(
            f"column {names[column] if names else column!r} of features is the label itself, "
            "so every error would look like 0; drop that column"
        )
    return table


def _indexed_by_id(frame: Any, ids: Ids) -> Any:
    """The frame, indexed by the column that holds the ids if its own index only counts rows."""
    if (
        frame.index.name is not None
        or frame.index.dtype.kind not in "iu"
        or not frame.columns.is_unique
    ):
        return frame
    for name in frame.columns:
        column, is_named = frame[name], bool(ID_NAME.fullmatch(key(str(name))))
        if not (is_named or column.dtype.kind in "iuO") or not column.is_unique:
            continue
        share = np.mean(ids.find(column.tolist()) >= 0)
        if share > 0.5 and (is_named or column.dtype.kind == "O"):
            return frame.set_index(name)
        if share == 1 and len(frame) > 5 and column.tolist() != frame.index.tolist():
            warn(
                f"the column {name!r} of features holds each vertex's id once, but the rows are "
                f"matched by the index; if it names them, pass features.set_index({name!r})"
            )
    return frame


def _in_vertex_order(frame: Any, ids: Ids) -> Any:
    if texts := [name for name, kind in frame.dtypes.items() if kind.kind not in "biuf"]:
        raise TypeError(
            f"features has columns that are not numbers ({listed(texts, 5)}); "
            "drop them, or pass pandas.get_dummies(features)"
        )
    rows = ids.rows(frame.index.tolist(), "the index of features", loosely=True)
    counts = np.bincount(rows, minlength=ids.count)
    if (counts != 1).any():
        problem = "several rows" if counts.max() > 1 else "no row"
        odd = ids.of(np.flatnonzero(counts > 1 if counts.max() > 1 else counts == 0))
        raise ValueError(f"features has {problem} for {listed(odd, 5)}; give each vertex one row")
    return frame.to_numpy(np.float64, na_value=np.nan)[np.argsort(rows)]


def label_column(table: Rows, numbers: Integers) -> int | None:
    """A column with one value for each class, and a different one for each, if there is any."""
    known = np.flatnonzero(numbers >= 0)
    _, firsts, labels = np.unique(numbers[known], return_index=True, return_inverse=True)
    if len(firsts) < 2 or len(known) < max(_LEAST_TO_ACCUSE, 2 * len(firsts)):
        return None
    values = as_dense(table[known[firsts]])
    for column in np.flatnonzero(np.diff(np.sort(values, axis=0), axis=0).all(axis=0)):
        # A sample rules most columns out.
        if all(
            (as_dense(table[known[part]][:, [column]])[:, 0] == values[labels[part], column]).all()
            for part in (slice(None, None, len(known) // 20), slice(None))
        ):
            return int(column)
    return None
