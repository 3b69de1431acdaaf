"""Tables of attributes: numbers stay, text becomes indicators, and gaps are filled and reported."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from fastsrc._checks import listed, warn
from fastsrc._constants import Integers
from fastsrc._files.edge_columns import ROW_NAMES
from fastsrc._files.formats import table_text
from fastsrc._files.keyed_tables import ID_NAME, split_header
from fastsrc._files.label_lists import names_each, read_labels
from fastsrc._files.spellings import GAP_MARKERS, warn_of_doubtful_labels
from fastsrc._files.splitting import split_table
from fastsrc._files.tables import (
    NUMBER,
    Column,
    Row,
    Table,
    are_numbers,
    is_name,
    is_pandas_default,
)
from fastsrc._inputs.attributes import label_column

_GAPS = GAP_MARKERS | {"n/a", "null"}
# Numbers that we refuse to read, but must not take for names: infinite, grouped, money or percent.
_MEANT_AS_NUMBER = re.compile(
    r"(?i)[+-]?(inf(inity)?|[$€£]?\s?\d+([\s.,'’]\d{3})*([.,]\d+)?\s?[%$€£]?)"
)
_TOTAL = re.compile(r"(?i)(grand )?(totals?|sum):?")


class Attributes(NamedTuple):
    """A row for each id."""

    ids: list[str]
    table: sparse.csr_array
    description: str


def read_attributes(
    path: Path,
    ids: list[str],
    y: Mapping[str, Any],
    id_field: Column,
    holds_labels: bool,
    comments: bool | None,
) -> Attributes:
    """The attributes of a graph's vertices; the file may be the one that holds the labels."""
    table, place = (
        split_table(path, table_text(path), comments),
        {name: i for i, name in enumerate(ids)},
    )
    has_field = is_name(id_field) and any(id_field in row.cells for row in table.top)
    header, body, column = split_header(
        table, place.keys(), id_field if has_field or holds_labels else None, None
    )
    if comments is None:
        table.check_comments(header, ids, 2)
    rows = np.array([place.get(name, -1) for name in body.cells(column)])
    body.refuse(
        rows < 0, "the graph has no such vertex; remove the line, or write its id the same way"
    )
    return _attributes(header, body, ids, rows, {column}, y, holds_labels)


def read_observations(
    path: Path,
    labels: Path | None,
    id_field: Column,
    label_field: Column,
    has_header: bool | None,
    comments: bool | None,
) -> tuple[Attributes, dict[str, str]]:
    """A table alone, and its labels. Without a column of ids, its rows count from 1."""
    table = split_table(path, table_text(path), comments)
    place = table.find_header(lambda row: 2 * len(row.cells) > table.widths.max()) or 0
    first, rest = table.row(place), table[place + 1 :]
    if has_header is None:
        numeric = [cell for i, cell in enumerate(first.cells) if are_numbers(rest.distinct(i))]
        has_header = not are_numbers(numeric) or is_pandas_default(first) or is_name(label_field)
    header, body = (first, rest) if has_header else (None, table)
    if not len(body):
        raise ValueError(f"{path} has a header and no rows; check that it is the right file")
    if header and body.widths.min() == len(header.cells) + 1:  # R's row names
        header = Row(header.line, ["", *header.cells])
    is_own = labels is None or labels.samefile(path)
    if is_own and label_field is None:
        raise ValueError(f"name the column of {path} that holds the labels with label_field=")
    skipped = (
        {body.place_of(header, label_field, "label_field")} if is_own and label_field else set()
    )
    keys = [i for i, name in enumerate(header.keys if header else []) if ID_NAME.fullmatch(name)]
    if id_field is not None:
        keys = [body.place_of(header, id_field, "id_field")]
    elif not keys and body.is_unique(0) and 0 not in skipped:
        keys = [0] * (
            body.counts_rows(0)
            or not are_numbers(body.distinct(0))
            or (header is not None and not header.cells[0])
        )
    ids = body.cells(keys[0]) if keys else [str(i + 1) for i in range(len(body))]
    known = {name: i for i, name in enumerate(ids)}
    if labels is None or is_own:
        y = dict(zip(ids, body.cells(min(skipped)), strict=True))
        warn_of_doubtful_labels(set(y.values()))
    else:
        y = read_labels(
            split_table(labels, table_text(labels), comments),
            known.keys(),
            None,
            label_field,
            comments,
        )
    y = {name: label for name, label in y.items() if label}
    if _TOTAL.fullmatch(ids[-1]) and ids[-1] not in y:
        raise body.error(body.row(len(body) - 1), "this looks like a total; remove or rename it")
    rows = np.array([known[name] for name in ids])
    return _attributes(header, body, ids, rows, skipped | set(keys[:1]), y, False), y


def _attributes(
    header: Row | None,
    body: Table,
    ids: list[str],
    rows: Integers,
    skipped: set[int],
    y: Mapping[str, Any],
    holds_labels: bool,
) -> Attributes:
    width = len(header.cells) if header else int(body.widths.max())
    names = header.cells if header else [f"column {i + 1}" for i in range(width)]
    body.refuse(
        body.widths > width,
        "this has more cells than the header; quote text that holds the separator",
    )
    body.refuse(np.bincount(rows)[rows] > 1, "this id has several rows; keep one")
    is_gap = np.array([text in _GAPS for text in body.texts])
    body = replace(body, codes=np.where(is_gap[body.codes], 0, body.codes))
    labels = [str(y.get(ids[row], "")) for row in rows]
    numbers = np.unique(["", *labels], return_inverse=True)[1][1:] - 1
    parts, gaps, ignored = [], {}, []
    for i in sorted(set(range(width)) - skipped):
        if not body.column(i).any() or (
            i == 0 and header and header.keys[0] in ROW_NAMES and body.counts_rows(0)
        ):
            continue
        if _is_label(body, i, labels, numbers):
            if holds_labels:
                continue
            raise ValueError(
                f"the column {names[i]!r} of {body.path} is the label itself, so every error "
                "would look like 0; remove that column"
            )
        part = _column(body, i, names[i], rows, len(ids))
        if part is None:
            ignored.append(names[i])
            continue
        parts.append(part)
        if missing := len(ids) - np.count_nonzero(body.column(i)):
            gaps[names[i]] = missing
    if not parts:
        raise ValueError(f"{body.path} has no column of numbers or categories; add one")
    if gaps:
        warn(
            f"{body.path} has {sum(gaps.values())} gaps, in {listed(gaps, 5)}, and no row for "
            f"{len(ids) - len(rows)} vertices; a gap counts as its column's mean, or as no category"
        )
    table = sparse.hstack(parts, format="csr")
    notes = [f"{len(parts)} columns as {table.shape[1]} attributes"]
    notes += [f"ignored {listed(ignored, 5)}, with a text for each row"] * bool(ignored)
    return Attributes(ids, table, ", ".join(notes))


def _is_label(body: Table, column: int, labels: Sequence[str], numbers: Integers) -> bool:
    codes, known = body.column(column), np.flatnonzero(numbers >= 0)
    is_copy = numbers.max() > 0 and all(body.texts[codes[i]] == labels[i] for i in known.tolist())
    return bool(is_copy) or label_column(codes[:, None].astype(np.float64), numbers) is not None


def _column(
    body: Table, column: int, name: str, rows: Integers, count: int
) -> sparse.csc_array | None:
    """One column of numbers, an indicator for each text, or None where the texts are names."""
    codes = body.column(column)
    used, places, counts = np.unique(codes[codes > 0], return_inverse=True, return_counts=True)
    texts = [body.texts[code] for code in used]
    is_number = [bool(NUMBER.fullmatch(text) or _MEANT_AS_NUMBER.fullmatch(text)) for text in texts]
    if 2 * counts[is_number].sum() > counts.sum() and 2 * sum(is_number) > len(texts):
        remedy = "write it as 1234.5, leave it blank, or remove the column"
        read = body.numbers(column, f"in {name!r}, the value", remedy, "0")
        body.refuse(~np.isfinite(read), f"{name!r} is infinite; mend it, or leave it blank")
        values = np.full((count, 1), read[codes > 0].mean())
        values[rows[codes > 0], 0] = read[codes > 0]
        return sparse.csc_array(values)
    if names_each(body, column):
        return None
    return sparse.csc_array((np.ones(len(places)), (rows[codes > 0], places)), (count, len(used)))
