"""Which row of an edge list is its header, and which columns hold the edge.

A header is never read as an edge, nor an edge as a header: doubt is an error.
"""

import re
from collections.abc import Container, Sequence
from itertools import combinations
from typing import NamedTuple

from fastsrc._files.tables import (
    NUMBER,
    Column,
    Row,
    Table,
    are_numbers,
    is_name,
    is_pandas_default,
)
from fastsrc._inputs.texts import key

_THING = "(node|vertex|id|user|name)"
_SOURCE = re.compile(f"(source|src|from|start|origin|sender){_THING}*|{_THING}+(1|a|from)")
_TARGET = re.compile(
    f"(target|tgt|dst|dest|destination|to|end|receiver){_THING}*|{_THING}+(2|b|to)"
)
WEIGHT_NAMES = ("weight", "weights", "edgeweight", "w", "wt")
ROW_NAMES = ("", "index", "row", "rownames", "x", "unnamed0")  # as R and pandas head them
_ASK = "cannot tell which columns hold the edge; name or number them with source= and target="
_MOST_COMPARED = 30  # columns


class EdgeOptions(NamedTuple):
    """What the caller said about an edge list."""

    header: bool | None = None
    source: Column = None
    target: Column = None
    weight: Column = None

    @property
    def names(self) -> set[str]:
        """The keys of the columns that were given by name."""
        return {key(str(column)) for column in self[1:] if is_name(column)}


def named_ends(keys: Sequence[str]) -> tuple[int, int] | None:
    """The columns whose names say that they are the source and the target."""
    source, target = (
        next((i for i, name in enumerate(keys) if end.fullmatch(name)), None)
        for end in (_SOURCE, _TARGET)
    )
    return None if source is None or target is None else (source, target)


def split_header(
    table: Table, options: EdgeOptions, known: Container[str]
) -> tuple[Row | None, Table]:
    """The header, if there is one, and the edges; ``known`` are ids from elsewhere."""
    if options.header is False:
        return None, table

    def is_recognised(row: Row) -> bool:
        return options.names <= set(row.keys) if options.names else bool(named_ends(row.keys))

    named = table.find_header(is_recognised)
    place = (table.find_header(lambda row: len(row.cells) > 1) or 0) if named is None else named
    first, rest = table.row(place), table[place + 1 :]
    numbered = [int(c) - 1 for c in options[1:3] if c is not None and str(c).isdecimal()]
    ends = (len(numbered) == 2 and min(numbered) >= 0 and numbered) or named_ends(first.keys)
    ends = ends or (0, 1)

    def is_edge(row: Row) -> bool:
        cells = [row.cells[end] for end in ends if end < len(row.cells)]
        return len(cells) == 2 and (
            are_numbers(cells) or any(cell in known or rest.holds(cell, ends) for cell in cells)
        )

    if named is None and (hidden := table.commented_header()):
        is_named = is_recognised(hidden) or _are_twin_names(hidden.cells[:2], table)
        if is_named or (options.header and is_edge(first)):
            return hidden, table
    if options.header is None and named is None:
        if is_pandas_default(first) and _differs_from_numbers(first, rest):
            return first, rest
        says_header = bool(options.names) or _is_header_by_content(first, rest, ends)
        if says_header is False or (is_edge(first) and not says_header):
            return None, table
        is_certain = bool(says_header) and not is_edge(first)
    else:
        is_certain = options.header is True or not is_edge(first)
    if not is_certain:
        raise table.error(
            first, "this may be a header or an edge; pass header=True or header=False"
        )
    for row in table.top[:place]:
        if len(row.cells) == len(first.cells) and is_edge(row):
            raise table.error(
                row,
                f"this may be an edge, but line {first.line} is a header; "
                "put the header first, or pass header=False",
            )
    return _with_row_names(first, rest), rest


def _differs_from_numbers(first: Row, rest: Table) -> bool:
    """Whether 0, 1, … cannot be an edge: its first cell is empty, or the other ids are all text."""
    return not first.cells[0] or (
        len(rest) > 0 and not any(map(NUMBER.fullmatch, rest.distinct(0, 1)))
    )


def _are_twin_names(cells: list[str], rest: Table) -> bool:
    """Whether two cells are such as protein1 and protein2, above ids of another form."""
    pair = re.fullmatch(r"(\D{2,})(1\n(?:\1)2|a\n\1b)", "\n".join(map(key, cells)))
    if not pair or not len(rest):
        return False
    return not any(key(cell).startswith(pair[1]) for row in rest.top for cell in row.cells[:2])


def _is_header_by_content(first: Row, rest: Table, ends: Sequence[int]) -> bool | None:
    """Whether the first row's kinds of cell differ from the others'; None if that tells nothing."""
    if not first.cells[0] or _are_twin_names(first.cells[:2], rest):
        return True
    if len(rest) and len(first.cells) == rest.widths.min() - 1 and rest.counts_rows(0):
        return True
    others = [i for i in range(min(len(first.cells), _MOST_COMPARED)) if i not in ends]
    if numeric := [i for i in others if not len(rest) or are_numbers(rest.distinct(i))]:
        return not are_numbers([first.cells[i] for i in numeric])
    heads = [first.cells[end] for end in ends if end < len(first.cells)]
    is_numeric = [are_numbers(rest.distinct(end)) for end in ends]
    is_telling = all(is_numeric) or (any(is_numeric) and len(rest) > 3)
    return True if is_telling and not any(map(NUMBER.fullmatch, heads)) else None


def _with_row_names(header: Row, rest: Table) -> Row:
    """R's ``write.table`` leaves its column of row names out of the header."""
    is_short = len(rest) > 0 and rest.widths.max() == len(header.cells) + 1
    if is_short and rest.is_unique(0) and rest.overlap(1, 2) >= rest.overlap(0, 1) / 2:
        if rest.counts_rows(0) or rest.overlap(1, 2) > 0:
            return Row(header.line, ["", *header.cells])
    return header


def end_columns(header: Row | None, body: Table, options: EdgeOptions) -> tuple[int, int]:
    """The source's column and the target's: by option, by name, and then by their values."""
    given = {
        name: body.place_of(header, column, name)
        for name, column in options._asdict().items()
        if name != "header" and column is not None and column is not False
    }
    if ("source" in given) != ("target" in given):
        raise ValueError("only one end of the edges is named; pass both source= and target=")
    if "source" in given:
        if given["source"] == given["target"]:
            raise ValueError(f"source={options.source!r} is also the target; name two columns")
        return given["source"], given["target"]
    if header is None:
        if body.widths[0] > 2 and _belie_first_two(body):
            raise body.error(body.top[0], _ASK)
        return 0, 1
    if ends := named_ends(header.keys):
        return ends
    columns = [
        i
        for i, name in enumerate(header.keys)
        if i != given.get("weight")
        and not (len(header.keys) > 2 and name in WEIGHT_NAMES)
        and not (i == 0 and len(header.keys) > 2 and _names_rows(name, body))
    ]
    if len(header.cells) == 2:
        return 0, 1
    if len(columns) < 2 or not (ends := _overlapping_pair(body, columns[:_MOST_COMPARED])):
        raise body.error(header, _ASK)
    return ends


def _names_rows(name: str, body: Table) -> bool:
    return body.is_unique(0) if not name else name in (*ROW_NAMES, "id") and body.counts_rows(0)


def _overlapping_pair(body: Table, columns: list[int]) -> tuple[int, int] | None:
    """The two ends draw on one set of ids, which other columns rarely share."""
    overlaps = {pair: body.overlap(*pair) for pair in combinations(columns, 2)}
    first = columns[0], columns[1]
    *_, second, best = [0.0, *sorted(overlaps.values())]
    is_telling = best >= 0.2
    if body.counts_rows(first[0]) and len(body) > 5 and overlaps[first] < best:
        first = (-1, -1)  # an edge's number: only a clear winner will do
    if len(columns) <= 3 and first in overlaps and (not is_telling or overlaps[first] > best / 5):
        return first
    winner = max(overlaps, key=overlaps.__getitem__)
    return winner if is_telling and second < best / (1 if winner == first else 5) else None


def _belie_first_two(body: Table) -> bool:
    """Whether rows without names look like "1 pp 2", or like an edge after its number."""
    if (
        len(body) > 5
        and body.is_unique(0)
        and body.overlap(1, 2) > max(body.overlap(0, 1) * 0.9, 0.5)
    ):
        return body.counts_rows(0) or body.overlap(1, 2) > 2 * body.overlap(0, 1)
    is_relation = body.overlap(0, 1) == 0 and 2 * len(body.distinct(1)) < len(body.distinct(2))
    return is_relation and body.overlap(0, 2) >= 0.2
