"""Files of labels: a table with their ids, or one label a line."""

from collections.abc import Set
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from fastsrc._checks import listed, warn
from fastsrc._constants import Vector
from fastsrc._files.formats import table_text
from fastsrc._files.keyed_tables import LABEL_NAME, split_header
from fastsrc._files.splitting import split_table
from fastsrc._files.tables import Column, Row, Table, are_numbers, is_name
from fastsrc._inputs.cells import GAPS
from fastsrc._inputs.texts import ID_NAME, TOTAL, folded, key
from fastsrc._tasks.base import Task
from fastsrc._tasks.classes import Classes


def label_table(path: Path, comments: bool | None, task: Task) -> Table:
    """The cells of a label file."""
    return split_table(path, table_text(path), comments, has_lists=task.has_lists)


def read_labels(
    table: Table,
    ids: Set[str],
    id_field: Column,
    label_field: Column,
    comments: bool | None,
    task: Task = Classes,
) -> dict[str, Any]:
    """The target of every id in the file, with "" for a blank one."""
    if id_field is None and _is_one_column(table, ids):
        pairs = [*_by_line(table, ids, label_field, task).items()]
    else:
        header, body, id_column = split_header(table, ids, id_field, label_field)
        column = _label_column(header, body, id_column, label_field, task)
        pairs = _by_id(header, body, ids, id_column, column, task)
        if comments is None:
            table.check_comments(header, ids | dict(pairs).keys(), 2)
    return targets_by_id(pairs, task)


def targets_by_id(pairs: list[tuple[str, Any]], task: Task) -> dict[str, Any]:
    """From ids and their cells: a label, a tuple of labels or a number, or "" for a blank."""
    found: dict[str, Any] = {name: "" for name, _ in pairs}
    filled = [(name, cell) for name, cell in pairs if cell not in (None, "") and cell == cell]
    return found | dict(task.from_cells(filled))


def target_cells(body: Table, column: int, task: Task) -> list[Any]:
    """A column's texts or, for numbers, its values with NaN for a gap."""
    return (
        body.cells(column)
        if not task.is_quantity
        else finite_numbers(body, column, "the target").tolist()
    )


def finite_numbers(body: Table, column: int, name: str) -> Vector:
    """Numbers are read here, where a decimal comma is known and an error can name the line."""
    codes = body.column(column)
    used, places = np.unique(codes, return_inverse=True)
    is_gap = np.array([body.texts[code] in GAPS for code in used.tolist()], bool)[places]
    alone = replace(body, codes=np.column_stack([body.column(0), np.where(is_gap, 0, codes)]))
    remedy = "write it as 1234.5, leave it blank, or remove the column"
    values = alone.numbers(1, f"in {name}, the value", remedy, "0")
    body.refuse(~np.isfinite(values), f"{name} is infinite; mend it, or leave it blank")
    return np.where(is_gap, np.nan, values)


def read_ids(table: Table, ids: set[str]) -> list[str]:
    """One id a line, perhaps under a header, or a table's column of them."""
    if table.widths.max() > 1 and ids.issuperset(
        lines := [" ".join(table.row(i).cells) for i in range(len(table))]
    ):
        return lines  # names with spaces
    if table.widths.max() > 1:
        _, body, column = split_header(table, ids, None, None)
        return body.cells(column)
    first, *rest = table.cells(0)
    is_header = first not in ids and (ID_NAME.fullmatch(key(first)) or key(first) in ("test", "x"))
    return rest if is_header else [first, *rest]


def _by_id(
    header: Row | None, body: Table, ids: Set[str], id_column: int, label_column: int, task: Task
) -> list[tuple[str, Any]]:
    width = len(header.cells) if header else int(body.widths.max())
    broken = [code for code, text in enumerate(body.texts) if "\n" in text]
    names, labels = body.cells(id_column), body.cells(label_column)
    is_bad = (body.widths > width) | (body.column(id_column) == 0)
    is_bad |= np.isin(body.column(id_column), broken) | np.isin(body.column(label_column), broken)
    if header and header.cells[id_column] not in ids:
        is_bad |= np.array(names, object) == header.cells[id_column]
    body.refuse(
        is_bad,
        f"expected an id and a label, in at most {width} columns; "
        "mend the line, and quote text that holds the separator",
    )
    found: dict[str, str] = {}
    for i, (name, label, line) in enumerate(zip(names, labels, body.lines.tolist(), strict=True)):
        if line in body.unsplit and name not in ids:
            raise body.error(
                body.row(i),
                "this may be a note or a vertex; remove it, or add its separator and label",
            )
        earlier = found[name] = found.get(name) or label
        if label and label != earlier and not task.has_lists:
            first = body.lines[list(zip(names, labels, strict=True)).index((name, earlier))]
            raise body.error(
                body.row(i),
                f"vertex {name!r} has the label {label!r} here and {earlier!r} on line {first}; "
                'keep one, or pass task="multilabel"',
            )
    if ids.isdisjoint(found):
        raise ValueError(
            f"{body.path} shares no id with the graph: it has {listed(found, 3)} and the graph "
            f"has {listed(ids, 3)}; ids are matched as text, so write them the same way"
        )
    if task.is_quantity and TOTAL.fullmatch(names[-1]) and names[-1] not in ids:
        raise body.error(body.row(len(body) - 1), "this looks like a total; remove or rename it")
    if strangers := [name for name in found if name not in ids]:
        # A new vertex may be another spelling of one that the file does not list.
        unlisted = {folded(name): name for name in ids if name not in found}
        for name in strangers:
            if other := unlisted.get(folded(name)):
                raise body.error(
                    body.row(names.index(name)),
                    f"the graph has {other!a}, not {name!a}; write them alike, "
                    "or give each a line if they are two vertices",
                )
    return list(zip(names, target_cells(body, label_column, task), strict=True))


def _label_column(
    header: Row | None, body: Table, id_column: int, field: Column, task: Task
) -> int:
    if field is not None:
        return body.place_of(header, field, "label_field")
    width = len(header.cells) if header else max(int(body.widths.max()), 2)
    choices = [i for i in range(width) if i != id_column and (not header or header.cells[i])]
    if len(choices) > 1 and header:
        choices = [
            i for i in choices if LABEL_NAME.fullmatch(header.keys[i]) and body.column(i).any()
        ]
        choices = [i for i in choices if not task.has_classes or not names_each(body, i)]
    if len(choices) != 1:
        raise body.error(
            header or body.row(int(body.widths.argmax())),
            "cannot tell which column is the label; name or number it with label_field=",
        )
    if task.has_classes and names_each(body, choices[0]):
        warn(
            f"nearly every vertex in {body.path} has a class of its own; "
            f"if those are the classes, pass label_field={choices[0] + 1}, "
            'and for a quantity, task="numeric"'
        )
    return choices[0]


def names_each(body: Table, column: int) -> bool:
    """Whether nearly every vertex has a text of its own here, as in Gephi's Label."""
    filled = int(np.count_nonzero(body.column(column)))
    return filled > 4 and int(body.used(column).sum()) >= 0.9 * filled


def _is_one_column(table: Table, ids: Set[str]) -> bool:
    """Labels such as "Neural Networks" look like two columns, but not with ids in the first."""
    if table.widths.max() == 1:
        return not table.is_unique(0) or ids.isdisjoint(table.distinct(0))
    firsts = table.distinct(0)
    return table.separator == " " and 2 * len(firsts) <= len(table) and ids.isdisjoint(table.texts)


def _by_line(table: Table, ids: Set[str], field: Column, task: Task) -> dict[str, str]:
    """Line i holds the label of vertex i, for vertices that are numbered from 0 or from 1."""
    labels = (
        [" ".join(table.row(i).cells) for i in range(len(table))]
        if table.widths.max() > 1
        else table.cells(0)
    )
    lines, (first, *rest) = table.lines, labels
    is_named = key(first) in (key(str(field)), "x") or LABEL_NAME.fullmatch(key(first))
    if first not in rest and (is_named or (are_numbers(rest) and not are_numbers([first]))):
        labels, lines = rest, lines[1:]
    elif is_name(field):
        raise ValueError(f"label_field={field!r} is no column of {table.path}; omit it")
    numbers = [
        int(name) for name in ids if name.isdecimal() and len(name) < 19 and name == str(int(name))
    ]
    if len(numbers) == len(ids) and (not task.has_classes or len(set(labels)) < len(labels)):
        start = min(min(numbers), 1)
        count = max(numbers) + 1 - start
        if len(labels) < count == lines[-1] - lines[0] + 1:  # a blank line is a blank label
            return dict(zip(map(str, (lines - lines[0] + start).tolist()), labels, strict=True))
        if len(labels) == count:
            return {str(i): label for i, label in enumerate(labels, start)}
    raise table.error(
        table.top[0],
        f"these {len(labels)} lines are not one label for each vertex of a graph numbered from 0 "
        "or 1; write two columns, an id and a label",
    )
