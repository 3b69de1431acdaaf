"""Files of labels: a table with their ids, or one label a line."""

from collections.abc import Set
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from fastsrc._checks import keyword, listed, warn
from fastsrc._files.id_columns import LABEL_NAME, split_rows, texts_of
from fastsrc._files.tables import Column, Row, Table, are_numbers, is_name
from fastsrc._inputs.texts import ID_NAME, TOTAL, folded, key
from fastsrc._inputs.vertices import Ids
from fastsrc._tasks.base import Targets, Task


def read_labels(
    table: Table,
    ids: Ids,
    id_field: Column,
    label_field: Column,
    task: Task,
    like: Targets | None = None,
) -> dict[Any, Any]:
    """The target of every id in the file, with "" for a blank one. A known id has its own type."""
    known = texts_of(table, ids)
    if id_field is None and _is_one_column(table, known):
        own = {*map(str, ids.of(np.arange(ids.count)).tolist())}
        pairs = [*_by_line(table, own, label_field, task).items()]
    else:
        header, body, id_column = split_rows(table, known, id_field, label_field, None)
        assert id_column is not None
        if _has_a_cell_for_each_label(header, body, id_column, label_field, task):
            header, body = None, _a_row_for_each_label(body)
        column = _label_column(header, body, id_column, label_field, task)
        pairs = _by_id(header, body, known, id_column, column, task)
        table.check_comments(header, known | dict(pairs).keys(), 2)
    names = list(dict(pairs))
    rows = ids.find_each_once(names)
    own_ids = dict(zip(compress(names, rows >= 0), ids.of(rows[rows >= 0]).tolist(), strict=True))
    return targets_by_id([(own_ids.get(name, name), cell) for name, cell in pairs], task, like)


def targets_by_id(pairs: list[tuple[Any, Any]], task: Task, like: Any = None) -> dict[Any, Any]:
    """From ids and their cells: a label, a tuple of labels or a number, or "" for a blank."""
    found: dict[Any, Any] = {name: "" for name, _ in pairs}
    filled = [(name, cell) for name, cell in pairs if cell not in (None, "") and cell == cell]
    return found | dict(task.from_cells(filled, like))


def _has_a_cell_for_each_label(
    header: Row | None, body: Table, id_column: int, field: Column, task: Task
) -> bool:
    """Whether a row is an id and then any number of labels, as in "7 red blue"."""
    is_wider = body.widths.max() > 2 and (header is None or len(header.cells) <= 2)
    is_ragged = body.widths.min() < body.widths.max()
    return (
        task.has_lists
        and id_column == 0
        and is_wider
        and (is_ragged or (header is not None and field is None))
    )


def _a_row_for_each_label(body: Table) -> Table:
    rows, columns = np.nonzero((body.codes[:, 1:] > 0) | (np.arange(body.codes.shape[1] - 1) == 0))
    codes = np.column_stack([body.codes[rows, 0], body.codes[rows, columns + 1]])
    return replace(body, codes=codes, lines=body.lines[rows])


def target_cells(body: Table, column: int, task: Task) -> list[Any]:
    """A column's texts or, for numbers, its values with NaN for a gap."""
    if not task.is_quantity:
        return body.cells(column)
    return body.numbers(
        column, "the target", "write it as 1234.5, or leave it blank", np.nan
    ).tolist()


def only_labels(y: dict[Any, Any], task: Task, unlabeled: Any) -> dict[Any, Any]:
    """Without the blanks and the markers."""
    y = {name: label for name, label in y.items() if label != ""}
    if unlabeled is None or not y:
        return y
    return dict(compress(y.items(), task.is_label(np.fromiter(y.values(), object), unlabeled)))


def read_ids(table: Table, ids: Ids) -> list[Any]:
    """One id a line, perhaps under a header, or a table's column of them."""
    lines = [" ".join(table.row(i).cells) for i in range(len(table))]  # names may have spaces
    if table.widths.max() > 1 and (ids.find(lines[1:] or lines) < 0).any():
        _, body, column = split_rows(table, texts_of(table, ids), None, None, None)
        lines = body.cells(column or 0)
    elif ids.find(lines[:1]) < 0 and (
        ID_NAME.fullmatch(key(lines[0])) or key(lines[0]) in ("test", "train", "x")
    ):
        del lines[0]
    return ids.of(ids.rows(lines, str(table.file), across_types=True)).tolist()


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
        if label and label != earlier and folded(label) != folded(earlier) and not task.has_lists:
            first = body.lines[list(zip(names, labels, strict=True)).index((name, earlier))]
            raise body.error(
                body.row(i),
                f"vertex {name!r} has the label {label!r} here and {earlier!r} on line {first}; "
                f"keep one, or pass {keyword('task', 'multilabel')}",
            )
    if ids.isdisjoint(found):
        raise ValueError(
            f"{body.file} shares no id with the graph: it has {listed(found, 3)} and the graph "
            f"has {listed(sorted(ids), 3)}; write them the same way"
        )
    if task.is_quantity and TOTAL.fullmatch(names[-1]) and names[-1] not in ids:
        raise body.error(body.row(len(body) - 1), "this looks like a total; remove or rename it")
    return list(zip(names, target_cells(body, label_column, task), strict=True))


def _label_column(
    header: Row | None, body: Table, id_column: int, field: Column, task: Task
) -> int:
    if field is not None:
        column = body.place_of(header, field, "label_field")
        if header is None and (body.widths == column + 1).any():  # the label may run on
            body.refuse(
                body.widths > column + 1,
                "this has more cells than other rows; quote a label that holds the separator",
            )
        return column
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
            "cannot tell which column is the label; "
            f"name or number it with {keyword('label_field')}",
        )
    if task.has_classes and names_each(body, choices[0]):
        warn(
            f"nearly every vertex in {body.file} has a class of its own; "
            f"if those are the classes, pass {keyword('label_field', choices[0] + 1)}, "
            f"and for a quantity, {keyword('task', 'numeric')}"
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
        raise ValueError(f"{keyword('label_field', field)} is no column of {table.file}; omit it")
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
