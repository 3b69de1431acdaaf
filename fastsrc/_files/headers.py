"""Which row of a table is its header. None is read as data, nor data as one: doubt is an error."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from fastsrc._files.tables import NUMBER, Row, Table, are_numbers, is_pandas_default
from fastsrc._inputs.texts import GAPS, key

_MOST_COMPARED = 30  # columns


class Clues(NamedTuple):
    """What a kind of table shows of its header."""

    is_recognised: Callable[[Row], bool]  # by its names
    id_columns: Callable[[Row, Table], Sequence[int]]  # of a row that may be it, and those below
    is_data: Callable[[Row, Table], bool]  # by its ids
    has_row_names: Callable[[Row, Table], bool]  # that R's write.table left out of the header
    doubt: str | None  # the error; None takes a row in doubt for the header


def split_header(table: Table, clues: Clues, header: bool | None) -> tuple[Row | None, Table]:
    """The header, if there is one, and the rows below it. ``header`` is the caller's word."""
    top, body = _split(table, clues, header)
    if not len(body):
        raise ValueError(f"{table.file} has a header and no rows; check that it is the right file")
    if top and clues.has_row_names(top, body):
        top = Row(top.line, ["", *top.cells])
    return top, body


def is_short(header: Row, body: Table) -> bool:
    """Whether most rows have one more cell."""
    return 2 * int((body.widths == len(header.cells) + 1).sum()) > len(body)


def _split(table: Table, clues: Clues, header: bool | None) -> tuple[Row | None, Table]:
    if table.typed is not None:
        return table.row(0), table[1:]
    if header is False:
        return None, table
    named = table.find_header(clues.is_recognised)
    place = _after_titles(table) if named is None else named
    first, rest = table.row(place), table[place + 1 :]
    is_data = clues.is_data(first, rest)
    if named is None and (hidden := table.commented_header()):
        if clues.is_recognised(hidden) or _are_twin_names(hidden, table) or (header and is_data):
            return hidden, table
    if header is None:
        if is_pandas_default(first) and _is_unlike_numbers(first, rest, clues):
            return first, rest
        says_header = named is not None or _is_header_by_content(first, rest, clues)
        if says_header is False or (is_data and not says_header):
            for row in table.top[:place] if clues.doubt else ():
                if not clues.is_data(row, rest):
                    raise table.error(row, "this may be a title; remove it, or add a header below")
            return None, table
        if clues.doubt and (is_data or not says_header):
            raise table.error(first, clues.doubt)
    for row in table.top[:place]:
        if len(row.cells) == len(first.cells) and clues.is_data(row, rest):
            problem = f"this may be data, but line {first.line} is a header"
            raise table.error(row, f"{problem}; put the header first")
    return first, rest


def _after_titles(table: Table) -> int:
    widest = int(table.widths[: 10 * len(table.top)].max())
    return table.find_header(lambda row: len(row.cells) > min(widest / 2, 2)) or 0


def _is_unlike_numbers(first: Row, rest: Table, clues: Clues) -> bool:
    """Whether 0, 1, … cannot be data: its first cell is empty, or the rows below are text there."""
    if not first.cells[0] or not len(rest):
        return not first.cells[0]
    return any(
        (cells := rest.distinct(i)) and not any(map(NUMBER.fullmatch, cells))
        for i in range(min(len(first.cells), _MOST_COMPARED))
    )


def _are_twin_names(row: Row, rest: Table) -> bool:
    """Whether two cells are such as protein1 and protein2, above ids of another form."""
    pair = re.fullmatch(r"(\D{2,})(1\n(?:\1)2|a\n\1b)", "\n".join(map(key, row.cells[:2])))
    if not pair or not len(rest):
        return False
    return not any(key(cell).startswith(pair[1]) for row in rest.top for cell in row.cells[:2])


def _is_header_by_content(first: Row, rest: Table, clues: Clues) -> bool | None:
    """Whether the first row's kinds of cell differ from the others'; None if that tells nothing."""
    if not first.cells[0] or _are_twin_names(first, rest) or clues.has_row_names(first, rest):
        return True
    ids = [i for i in clues.id_columns(first, rest) if i < len(first.cells)]
    others = [i for i in range(min(len(first.cells), _MOST_COMPARED)) if i not in ids]
    if numeric := [i for i in others if not len(rest) or are_numbers(rest.distinct(i))]:
        heads = [first.cells[i] for i in numeric if first.cells[i] not in GAPS]
        return not are_numbers(heads) if heads else None
    is_numeric = [are_numbers(rest.distinct(i)) for i in ids]
    is_telling = any(is_numeric) and (all(is_numeric) or len(rest) > 3)
    return True if is_telling and not any(NUMBER.fullmatch(first.cells[i]) for i in ids) else None
