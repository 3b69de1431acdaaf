"""Edge lists. A header is never read as an edge, nor an edge as a header: doubt is an error."""

import re
from collections.abc import Container
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fastsrc._checks import listed
from fastsrc._files.edges import Edges
from fastsrc._files.tables import NUMBER, Row, Table, keys, read_table

_THING = "(node|vertex|id|user|name)"
_SOURCE = re.compile(f"(source|src|from|start|origin|sender){_THING}*|{_THING}+(1|a|from)")
_TARGET = re.compile(
    f"(target|tgt|dst|dest|destination|to|end|receiver){_THING}*|{_THING}+(2|b|to)"
)
_WEIGHT = ("weight", "weights", "edgeweight", "w", "wt")


def read_edge_list(
    path: Path, header: bool | None, weight: str | int | None, known: Container[str]
) -> Edges:
    """Read two columns of ids and perhaps one of weights; ``known`` are ids from elsewhere."""
    table = read_table(path)
    names, rows = _split_header(table, header, weight, known)
    if not rows:
        raise ValueError(f"{path} has a header and no edges; check that it is the right file")
    width = len((names or rows[0]).cells)
    ends = (names and _named_ends(keys(names))) or (0, 1)
    if names and (width > 3 or not names.cells[0]) and not _named_ends(keys(names)):
        raise table.error(
            names, 'cannot tell which columns hold the edge; name them "source" and "target"'
        )
    for row in rows:
        cells = row.cells
        if len(cells) <= max(ends) or not (cells[ends[0]] and cells[ends[1]]):
            raise table.error(row, "an edge needs two ids; complete the line, or start it with #")
        if len(cells) > width or (len(cells) < width and not names):
            raise table.error(
                row,
                f"line {(names or rows[0]).line} has {width} columns; "
                "make them agree, and quote ids that hold the separator",
            )
        if (
            names
            and [cell.casefold() for cell in cells[:2]]
            == [cell.casefold() for cell in names.cells[:2]]
            and not header
        ):
            raise table.error(row, "this repeats the header; remove it")
    place: dict[str, int] = {}
    sources, targets = (
        np.array([place.setdefault(row.cells[end], len(place)) for row in rows], np.int64)
        for end in ends
    )
    table.check_comments(set(place), 2)

    column = _weight_column(table, names, rows[0], weight, ends)
    weights = None if column is None else _weights(table, rows, column)
    edges = Edges(path, list(place), sources, targets, weights, _declared_direction(names, rows))
    edges.notes.append(f"header on line {names.line}" if names else "no header")
    if ignored := [
        name for i, name in enumerate(names.cells if names else []) if i not in (*ends, column)
    ]:
        edges.notes.append(f"ignored {listed(ignored)}")
    return edges


def _named_ends(names: list[str]) -> tuple[int, int] | None:
    source, target = (
        next((i for i, name in enumerate(names) if end.fullmatch(name)), None)
        for end in (_SOURCE, _TARGET)
    )
    return None if source is None or target is None else (source, target)


def _split_header(
    table: Table, header: bool | None, weight: str | int | None, known: Container[str]
) -> tuple[Row | None, list[Row]]:
    """The header, if there is one, and the edges; a title above a header is dropped."""
    rows = table.rows
    if header is False:
        return None, rows
    named = table.find_header(lambda names: _named_ends(names) is not None)
    place = (
        next((i for i, row in enumerate(rows) if len(row.cells) > 1), 0) if named is None else named
    )
    first, rest = rows[place], rows[place + 1 :]
    ends = _named_ends(keys(first)) or (0, 1)
    ids = {row.cells[end] for row in rest for end in ends if end < len(row.cells)}

    def is_edge(row: Row) -> bool:
        cells = [row.cells[end] for end in ends if end < len(row.cells)]
        return len(cells) == 2 and (
            any(c in ids or c in known for c in cells) or _are_numbers(cells)
        )

    if header is None and named is None:
        says_header = _is_header_by_content(first, rest, ids, weight)
        if is_edge(first) and not says_header:
            return None, rows
        if says_header is False:
            return None, rows
        is_certain = bool(says_header) and not is_edge(first)
    else:
        is_certain = header is True or not is_edge(first)
    if not is_certain:
        raise table.error(
            first, "this may be a header or an edge; pass header=True or header=False"
        )
    for row in rows[:place]:
        if len(row.cells) == len(first.cells) and is_edge(row):
            raise table.error(
                row,
                f"this may be an edge, but line {first.line} is a header; "
                "put the header first, or pass header=False",
            )
    return first, rest


def _is_header_by_content(
    first: Row, rest: list[Row], ids: set[str], weight: str | int | None
) -> bool | None:
    """Whether the first row's kinds of cell differ from the others'; None if that tells nothing."""
    if isinstance(weight, str) and not weight.isdecimal():
        return True
    if len(first.cells) > 2 and all(_are_numbers(row.cells[2:3]) for row in rest):
        return not _are_numbers(first.cells[2:3])
    if _are_numbers(list(ids)) and not any(NUMBER.fullmatch(cell) for cell in first.cells[:2]):
        return True
    return None


def _are_numbers(cells: list[str]) -> bool:
    return bool(cells) and all(NUMBER.fullmatch(cell) for cell in cells)


def _weight_column(
    table: Table, names: Row | None, first: Row, weight: str | int | None, ends: tuple[int, int]
) -> int | None:
    width = len((names or first).cells)
    if weight is False:
        return None
    if weight is not None:
        column = table.column(names, weight, "weight", width)
        if column in ends:
            raise ValueError(f"weight={weight!r} is a column of ids in {table.path}; name another")
        return column
    if names:
        return next((i for i, name in enumerate(keys(names)) if name in _WEIGHT), None)
    if width > 3:
        raise table.error(
            first,
            "cannot tell which column is the weight; pass its number as weight=, or weight=False",
        )
    return 2 if width == 3 else None


def _weights(table: Table, rows: list[Row], column: int) -> NDArray[np.float64]:
    cells = [row.cells[column] if column < len(row.cells) else "" for row in rows]
    for row, cell in zip(rows, cells, strict=True):
        if not NUMBER.fullmatch(cell):
            raise table.error(
                row, f"the weight {cell!r} is not a number; mend it, or pass weight=False"
            )
    if commas := [i for i, cell in enumerate(cells) if "," in cell]:
        may_be_thousands = all(re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", cells[i]) for i in commas)
        if may_be_thousands or any("." in cell for cell in cells):
            raise table.error(
                rows[commas[0]],
                "the weight's comma may mark decimals or thousands; write it as 1234.5",
            )
    return np.array([float(cell.replace(",", ".")) for cell in cells])


def _declared_direction(names: Row | None, rows: list[Row]) -> bool | None:
    """Gephi's edge tables say "Directed" in a column called Type."""
    if names is None or "type" not in keys(names):
        return None
    column = keys(names).index("type")
    return (
        all("".join(row.cells[column : column + 1]).casefold() == "directed" for row in rows)
        or None
    )
