"""Files with a row for each vertex. What is done with their columns is for `Encoder` to say."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsrc._files.formats import table_text
from fastsrc._files.keyed_tables import split_header
from fastsrc._files.label_lists import (
    finite_numbers,
    label_table,
    read_labels,
    target_cells,
    targets_by_id,
)
from fastsrc._files.source import suffix
from fastsrc._files.splitting import split_table
from fastsrc._files.tables import Column, Row, Table, are_numbers, is_name, is_pandas_default
from fastsrc._inputs import cells
from fastsrc._inputs.tables import Attributes
from fastsrc._inputs.texts import ID_NAME, TOTAL, as_whole_number
from fastsrc._tasks.base import Task
from fastsrc._tasks.classes import Classes


def read_attributes(
    path: Path,
    ids: Collection[str] | None,
    id_field: Column,
    has_header: bool | None,
    comments: bool | None,
) -> Attributes:
    """A table by id. A graph's ``ids`` help to find its header and its column of ids."""
    table = split_table(path, table_text(path), comments)
    if ids is None or has_header is not None:
        header, body = _split(table, has_header, None)
        if (column := _id_column(header, body, id_field, None)) is None:
            raise ValueError(f"cannot tell which column of {path} holds the ids; pass id_field=")
        return _attributes(table, header, body, column, None, comments)
    known = set(ids)
    known |= {text for text in table.texts if text.endswith(".0") and text[:-2] in known}
    header, body, column = split_header(table, known, id_field, None)
    return _attributes(table, header, body, column, None, comments)


def read_rows(
    path: Path, id_field: Column, has_header: bool | None, comments: bool | None
) -> Attributes:
    """A table alone, which need not have ids."""
    table = split_table(path, table_text(path), comments)
    header, body = _split(table, has_header, None)
    return _attributes(
        table, header, body, _id_column(header, body, id_field, None), None, comments
    )


def read_observations(
    path: Path,
    labels: Path | None,
    id_field: Column,
    label_field: Column,
    has_header: bool | None,
    comments: bool | None,
    task: Task = Classes,
) -> tuple[Attributes, dict[str, Any]]:
    """A table alone, and its labels."""
    table = split_table(path, table_text(path), comments)
    header, body = _split(table, has_header, label_field)
    label = None
    if labels is None or labels.samefile(path):
        if label_field is None:
            raise ValueError(f"name the column of {path} that holds the labels with label_field=")
        label = body.place_of(header, label_field, "label_field")
    read = _attributes(
        table, header, body, _id_column(header, body, id_field, label), label, comments, task
    )
    assert read.ids is not None
    if labels is None or label is not None:
        y = targets_by_id([*zip(read.ids, target_cells(body, label or 0, task), strict=True)], task)
    else:
        listing = label_table(labels, comments, task)
        y = read_labels(listing, dict.fromkeys(read.ids).keys(), None, label_field, comments, task)
    return read, {name: label for name, label in y.items() if label != ""}


def _split(table: Table, has_header: bool | None, label_field: Column) -> tuple[Row | None, Table]:
    place = table.find_header(lambda row: 2 * len(row.cells) > table.widths.max()) or 0
    first, rest = table.row(place), table[place + 1 :]
    if has_header is None:
        numeric = [cell for i, cell in enumerate(first.cells) if are_numbers(rest.distinct(i))]
        is_named = is_name(label_field) or any(map(ID_NAME.fullmatch, first.keys))
        is_declared = is_pandas_default(first) or suffix(table.path) == ".parquet"
        has_header = not are_numbers(numeric) or is_named or is_declared
    header, body = (first, rest) if has_header else (None, table)
    if not len(body):
        raise ValueError(f"{table.path} has a header and no rows; check that it is the right file")
    if header and body.widths.min() == len(header.cells) + 1:  # R's row names
        header = Row(header.line, ["", *header.cells])
    return header, body


def _id_column(header: Row | None, body: Table, id_field: Column, label: int | None) -> int | None:
    if id_field is not None:
        return body.place_of(header, id_field, "id_field")
    keys = header.keys if header else []
    if named := [i for i, name in enumerate(keys) if ID_NAME.fullmatch(name)]:
        return min(named, key=lambda i: "id" not in keys[i])
    is_text = not are_numbers(body.distinct(0)) and cells.kind_of(body.cells(0)) == "text"
    looks_like_ids = is_text or body.counts_rows(0) or keys[:1] == [""]
    return 0 if looks_like_ids and body.is_unique(0) and label != 0 else None


def _attributes(
    table: Table,
    header: Row | None,
    body: Table,
    key: int | None,
    label: int | None,
    comments: bool | None,
    task: Task = Classes,
) -> Attributes:
    """The other columns. Without a column of ids, the rows count from 1."""
    width = len(header.cells) if header else int(body.widths.max())
    names = header.cells if header else [f"column {i + 1}" for i in range(width)]
    body.refuse(
        body.widths > width,
        "this has more cells than the header; quote text that holds the separator",
    )
    for row in table.comments if comments is None else ():
        is_wide = len(row.cells) == width if table.separator == " " else len(row.cells) > 1
        if is_wide and row.line > (header.line if header else body.lines[0] - 2):
            raise table.error(
                row,
                "this may be a comment or a vertex; pass comments=True to skip such lines, "
                "or comments=False to read them",
            )
    ids = [str(i + 1) for i in range(len(body))] if key is None else body.cells(key)
    if key is not None:
        codes = body.column(key)
        body.refuse(codes == 0, "this row has no id; give it one, or remove it")
        is_note = np.isin(body.lines, list(table.unsplit)) & (width > 1)
        body.refuse(is_note, "this may be a note or a vertex; remove it, or add its separators")
        body.refuse(np.bincount(codes)[codes] > 1, "this id has several rows; keep one")
        if all(map(str.isdecimal, whole := [as_whole_number(each) for each in ids])):
            ids = whole
    has_class = label is not None and body.column(label)[-1] and not task.is_quantity
    if TOTAL.fullmatch(ids[-1]) and not has_class:
        raise body.error(body.row(len(body) - 1), "this looks like a total; remove or rename it")
    kept = [i for i in range(width) if i not in (key, label)]
    if not kept:
        raise ValueError(f"{body.path} has no column of numbers or categories; add one")
    is_gap = np.array([text in cells.GAPS for text in body.texts])
    columns = [_column(body, i, names[i], is_gap) for i in kept]
    return Attributes(ids, [names[i] for i in kept], columns, str(body.path))


def _column(body: Table, column: int, name: str, is_gap: NDArray[np.bool_]) -> NDArray[Any]:
    """Floats, or texts."""
    codes = body.column(column)
    used, places = np.unique(codes, return_inverse=True)
    texts = np.array([body.texts[code] or None for code in used.tolist()], object)
    filled = texts[~is_gap[used]].tolist()
    is_boolean = {text.lower() for text in filled} <= {"true", "false"}
    if not are_numbers(filled) and (is_boolean or cells.kind_of(body.cells(column)) != "numbers"):
        return texts[places]
    return finite_numbers(body, column, repr(name))
