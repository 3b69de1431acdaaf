"""Files with a row for each vertex. What is done with their columns is for `Encoder` to say."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from fastsrc._constants import Vector
from fastsrc._files.formats import open_table
from fastsrc._files.id_columns import split_rows, texts_of
from fastsrc._files.label_lists import target_cells, targets_by_id
from fastsrc._files.source import File
from fastsrc._files.tables import Column, Row, Table, are_numbers
from fastsrc._inputs import cells
from fastsrc._inputs.amounts import AmbiguousError
from fastsrc._inputs.label_sets import as_lists, separator_of
from fastsrc._inputs.tables import Attributes, with_vectors_apart, without_column
from fastsrc._inputs.texts import GAPS, TOTAL, as_whole_number, folded
from fastsrc._inputs.vertices import Ids, value_array
from fastsrc._tasks.base import Task
from fastsrc._tasks.classes import Classes

# A column of more different numbers than this, all written plainly, is not kept as text too.
_MOST_CATEGORIES = 1000
_PLAIN = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d*)?([eE][+-]?\d+)?|\D*")


def read_attributes(
    file: File,
    ids: Ids | None,
    id_field: Column,
    header: bool | None,
    label_field: Column = None,
    task: Task = Classes,
    as_text: Collection[str] = (),
) -> tuple[Attributes, dict[str, Any], bool]:
    """A table, the labels in one of its columns, and whether it has ids or only counts its rows.

    A graph's ``ids`` help to find its header and its column of ids.
    """
    table = open_table(file)
    known = None if ids is None else texts_of(table, ids)
    top, body, key = split_rows(table, known, id_field, label_field, header)
    label = None if label_field is None else body.place_of(top, label_field, "label_field")
    read = _attributes(table, top, body, key, label, task, {*map(folded, as_text)})
    cells = (
        [] if label is None else zip(read.ids or (), target_cells(body, label, task), strict=True)
    )
    return read, targets_by_id(list(cells), task), key is not None


def without_labels(table: Attributes, y: Mapping[Any, Any]) -> Attributes:
    """The table without any column that holds these labels."""

    def parts(value: Any) -> set[str]:
        items = value if isinstance(value, tuple) else [value]
        return {folded(str(each)).lstrip("0") for each in items}

    rows = Ids(len(table), value_array(table.ids or [])).find(list(y))
    has_lists = any(isinstance(label, tuple) for label in y.values())
    for place in reversed(range(len(table.names))):
        texts: list[Any] = cells.as_texts(table.names[place], table.columns[place][rows[rows >= 0]])
        texts = [*map(tuple, as_lists(texts, separator_of(texts)))] if has_lists else texts
        pairs = zip(texts, compress(y.values(), rows >= 0), strict=True)
        if texts and all(label in GAPS or parts(text) == parts(label) for text, label in pairs):
            table = without_column(table, place)
    return table


def _attributes(
    table: Table,
    header: Row | None,
    body: Table,
    key: int | None,
    label: int | None,
    task: Task,
    as_text: set[str],
) -> Attributes:
    """The other columns. Without a column of ids, the rows count from 1."""
    width = len(header.cells) if header else int(body.widths.max())
    names = header.cells if header else [f"column {i + 1}" for i in range(width)]
    body.refuse(
        body.widths > width,
        "this has more cells than the header; quote text that holds the separator",
    )
    for row in table.comments if table.file.comments is None else ():
        is_wide = len(row.cells) == width if table.separator == " " else len(row.cells) > 1
        if is_wide and row.line > (header.line if header else body.lines[0] - 2):
            raise table.doubt_of_comment(row)
    numbers = range(1, len(body) + 1) if table.typed is None else (body.lines - 1).tolist()
    ids = [*map(str, numbers)] if key is None else body.cells(key)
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
        raise ValueError(f"{body.file} has no column of numbers or categories; add one")
    names = [names[i] for i in kept]
    if table.typed is not None:
        columns = [table.typed.columns[i][body.lines - 2] for i in kept]
        return with_vectors_apart(
            replace(table.typed, ids=ids, names=names, columns=columns, is_file=True)
        )
    columns, written = [], {}
    for i, name in zip(kept, names, strict=True):
        used, places = np.unique(body.column(i), return_inverse=True)
        texts = np.array([body.texts[code] or None for code in used.tolist()], object)
        numbers = None if folded(name) in as_text else _numbers(body, i, name)
        columns.append(texts[places] if numbers is None else numbers)
        is_plain = len(used) > _MOST_CATEGORIES and all(map(_PLAIN.fullmatch, filter(None, texts)))
        if numbers is not None and not is_plain:
            written[name] = texts, places.astype(np.int32)
    return with_vectors_apart(
        Attributes(
            ids, names, columns, str(body.file), frozenset(), written, True, body.decimal_mark
        )
    )


def _numbers(body: Table, column: int, name: str) -> Vector | None:
    """They are read here, where an error can name the line. Those in doubt wait for a model."""
    filled = [text for text in body.distinct(column) if text not in GAPS]
    is_boolean = {text.lower() for text in filled} <= {"true", "false"}
    if not are_numbers(filled) and (is_boolean or cells.kind_of(body.cells(column)) != "numbers"):
        return None
    remedy = "write it as 1234.5, leave it blank, or remove the column"
    try:
        return body.numbers(column, f"in {name!r}, the value", remedy, np.nan)
    except ValueError as error:
        if isinstance(error.__cause__, AmbiguousError):
            return None
        raise
