"""The attributes of vertices that arrive after the fit."""

from dataclasses import replace
from typing import Any

import numpy as np

from fastsrc._checks import keyword, listed, warn
from fastsrc._constants import Flags
from fastsrc._features.encoding import has_values
from fastsrc._inputs.matrices import Rows, as_dense, as_sparse, checked_matrix
from fastsrc._inputs.observations import Observations
from fastsrc._inputs.tables import (
    Attributes,
    as_table,
    check_one_row_each,
    counts_rows,
    keyed_by_id,
)
from fastsrc._inputs.vertices import Ids
from fastsrc._training.checking import is_described


def checked_table(features: Any, given: Observations) -> Attributes | None:
    if features is None and given.attributes is not None:
        raise ValueError(
            f"the model reads attributes; pass those of the new vertices with {keyword('features')}"
        )
    if features is not None and given.attributes is None:
        raise ValueError("the model was fitted without attributes; omit features")
    return None if features is None else as_table(features, "features")


def table_by_id(
    features: Any, table: Attributes | None, new: Ids, given: Observations
) -> Attributes | None:
    """The same as the model's encoder reads it, and keyed by the vertices' ids if it has any."""
    if table is None and given.encoder is not None:
        matrix = checked_matrix(features, "features")
        return Attributes(None, list(range(matrix.shape[1])), list(as_dense(matrix).T))
    if table is not None and new.names is None and len(table) > new.count:
        raise ValueError(
            f"features has {len(table)} rows, and a matrix of links does not say which are its "
            f"{new.count}; give it only those, or pass links as a dict by id"
        )
    if table is not None and counts_rows(features) and new.names is not None:
        table = keyed_by_id(table, new)
        if table.ids == list(range(new.count)) and (new.find(table.ids) < 0).all():
            table = replace(table, ids=new.names.tolist())  # rows in order, and columns by name
    return table


def new_attributes(
    features: Any, table: Attributes | None, new: Ids, given: Observations
) -> tuple[Rows, Flags]:
    """The attributes as the model's own were prepared, and which vertices have any."""
    is_filled: Any = True
    if (table := table_by_id(features, table, new, given)) is None:
        matrix = checked_matrix(features, "features")
    else:
        table = rows_of(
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


def rows_of(table: Attributes, new: Ids, may_lack: bool) -> Attributes:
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
