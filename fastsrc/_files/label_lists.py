"""Files of ids and labels."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection

from fastsrc._checks import listed, warn
from fastsrc._files.tables import NUMBER, Row, Table, key, keys

_ID = re.compile("(node|vertex|user)?(id|name)|node|vertex|user")
_LABEL = re.compile("(class)?label|class|category|group|community|y")


def read_labels(table: Table, field: str | int | None, ids: Collection[str]) -> dict[str, str]:
    """The label of every id in the file, with "" for a blank one."""
    names, rows = _split_header(table, field, ids)
    if not rows:
        raise ValueError(
            f"{table.path} has a header and no labels; check that it is the right file"
        )
    width = len(names.cells) if names else max(len(row.cells) for row in rows)
    id_column, label_column = _columns(table, names, rows, field, width)
    found: dict[str, tuple[str, int]] = {}
    for row in rows:
        cells = row.cells + [""] * (width - len(row.cells))
        name, label = cells[id_column], cells[label_column]
        if (
            len(cells) > width
            or not name
            or "\n" in name + label
            or (names and keys(row) == keys(names))
        ):
            raise table.error(
                row,
                f"expected an id and a label, in at most {width} columns; "
                "mend the line, and quote text that holds the separator",
            )
        if row.is_one_piece and name not in ids:
            raise table.error(
                row, "this may be a note or a vertex; remove it, or add its separator and label"
            )
        earlier, line = found.get(name, ("", 0))
        if earlier and label and label != earlier:
            raise table.error(
                row,
                f"vertex {name!r} has the label {label!r} here and {earlier!r} on line {line}; "
                "keep one",
            )
        found[name] = (earlier, line) if earlier else (label, row.line)
    table.check_comments({*ids, *found}, 1)
    if not any(name in ids for name in found):
        raise ValueError(
            f"{table.path} shares no id with the graph: it has {listed(found, 3)} and the graph "
            f"has {listed(ids, 3)}; ids are matched as text, so write them the same way"
        )
    _check_spellings(table, {name: line for name, (_, line) in found.items()}, ids)
    _warn_of_doubtful({label for label, _ in found.values()})
    return {name: label for name, (label, _) in found.items()}


def _split_header(
    table: Table, field: str | int | None, ids: Collection[str]
) -> tuple[Row | None, list[Row]]:
    rows, by_name = table.rows, isinstance(field, str) and not field.isdecimal()

    def is_header(names: list[str]) -> bool:
        if by_name:
            return len(names) > 1 and key(str(field)) in names
        return len(names) > 1 and any(_ID.fullmatch(name) for name in names)

    place = table.find_header(is_header)
    if place is not None and not any(row.cells[0] in ids for row in rows[: place + 1]):
        return rows[place], rows[place + 1 :]
    place = next((i for i, row in enumerate(rows) if len(row.cells) > 1 or row.cells[0] in ids), 0)
    first, rest = rows[place], rows[place + 1 :]
    if len(first.cells) < 2 and first.cells[0] not in ids:
        raise table.error(first, "a label file needs two columns; give each line an id and a label")
    if by_name:
        return first, rest
    label_recurs = any(row.cells[1:2] == first.cells[1:2] for row in rest)
    if first.cells[0] in ids or label_recurs or NUMBER.fullmatch(first.cells[0]):
        if is_header(keys(first)) and not label_recurs:
            raise table.error(
                first, "this may be a header or a vertex; name its label column with label_field="
            )
        if place > 0:
            raise table.error(
                rows[0], "this may be a title or a vertex; remove it, or add the header id,label"
            )
        return None, rows
    if any(map(_LABEL.fullmatch, keys(first))) or (
        rest and all(NUMBER.fullmatch(row.cells[0]) for row in rest)
    ):
        return first, rest
    if not any(row.cells[0] in ids for row in rest):
        return None, rows  # the caller's error says more
    raise table.error(
        first, "this may be a header or a vertex without edges; make the first line id,label"
    )


def _columns(
    table: Table, names: Row | None, rows: list[Row], field: str | int | None, width: int
) -> tuple[int, int]:
    known = keys(names) if names else []
    label = None if field is None else table.column(names, field, "label_field", width)
    # "id" is a better key than "name", and a column without a name is a spreadsheet's row number.
    ranked = sorted(range(len(known)), key=lambda i: ("id" not in known[i], i))
    others = [i for i in range(width) if i != label]
    id_column = next((i for i in ranked if i != label and _ID.fullmatch(known[i])), others[0])
    if label is not None:
        return id_column, label
    choices = [i for i in others if i != id_column and (not names or names.cells[i])]
    if len(choices) > 1 and names:
        choices = [i for i in choices if _LABEL.fullmatch(known[i])]
    if len(choices) != 1:
        widest = names or max(rows, key=lambda row: len(row.cells))
        raise table.error(
            widest, "cannot tell which column is the label; name or number it with label_field="
        )
    return id_column, choices[0]


def _folded(text: str) -> str:
    """The text without what programs change unasked: letter case, and how an accent is encoded."""
    return unicodedata.normalize("NFKC", text).casefold()


def _check_spellings(table: Table, lines: dict[str, int], ids: Collection[str]) -> None:
    """Refuse to make a new vertex of what is probably another spelling of an unlisted one."""
    unlisted = {_folded(name): name for name in ids if name not in lines}
    for name, line in lines.items():
        if name not in ids and (other := unlisted.get(_folded(name))):
            raise table.error(
                Row(line, [name]),
                f"the graph has {other!a}, not {name!a}; write them alike, "
                "or give each a line if they are two vertices",
            )


def _warn_of_doubtful(labels: set[str]) -> None:
    if markers := sorted(labels & {"NA", "N/A", "NaN", "nan", "NULL", "None", "#N/A", "?"}):
        warn(
            f"the label {markers[0]!r} counts as a class; "
            f"if it means none, pass unlabeled={markers[0]!r}"
        )
    spellings = Counter(map(_folded, labels))
    if alike := sorted(label for label in labels if spellings[_folded(label)] > 1):
        warn(
            f"the labels {listed(alike, 4)} count as different classes; "
            "if they are not, write them alike"
        )
