"""Which columns of an edge list hold the edge, and what tells its header."""

from collections.abc import Container, Sequence
from itertools import combinations
from typing import Any, NamedTuple

from fastsrc._checks import keyword
from fastsrc._files.headers import Clues, split_header
from fastsrc._files.tables import (
    Column,
    Row,
    Table,
    are_numbers,
    is_name,
)
from fastsrc._inputs.texts import WEIGHT_NAMES, key, named_ends

ROW_NAMES = ("", "index", "row", "rownames", "x", "unnamed0")  # as R and pandas head them
_MOST_COMPARED = 30  # columns


class EdgeOptions(NamedTuple):
    """What the caller said about the edges."""

    header: bool | None = None
    source: Column = None
    target: Column = None
    weight: Column = None
    directed: bool | None = None
    matrix: str | None = None
    exact_ids: bool | None = None
    relation: Column = None
    two_mode: Any = None

    @property
    def names(self) -> set[str]:
        """The keys of the columns that were given by name."""
        return {key(str(column)) for column in (*self[1:4], self.relation) if is_name(column)}


def split_edges(
    table: Table, options: EdgeOptions, known: Container[str]
) -> tuple[Row | None, Table]:
    """The header, if there is one, and the edges; ``known`` are ids from elsewhere."""
    numbered = [int(c) - 1 for c in options[1:3] if c is not None and str(c).isdecimal()]

    def is_recognised(row: Row) -> bool:
        return options.names <= set(row.keys) if options.names else bool(named_ends(row.keys))

    def ends(row: Row, _: Table) -> Sequence[int]:
        return (
            numbered
            if len(numbered) == 2 and min(numbered) >= 0
            else named_ends(row.keys) or (0, 1)
        )

    def is_edge(row: Row, rest: Table) -> bool:
        cells = [row.cells[end] for end in ends(row, rest) if end < len(row.cells)]
        is_met = any(cell in known or rest.holds(cell, ends(row, rest)) for cell in cells)
        return len(cells) == 2 and (is_met or are_numbers(cells))

    doubt = (
        "this may be a header or an edge; "
        f"pass {keyword('header', True)} or {keyword('header', False)}"
    )
    return split_header(
        table,
        Clues(is_recognised, ends, is_edge, _has_row_names, None if options.names else doubt),
        options.header,
    )


def _has_row_names(header: Row, rest: Table) -> bool:
    if not (len(rest) and rest.widths.max() == len(header.cells) + 1 and rest.is_unique(0)):
        return False
    return rest.overlap(1, 2) >= rest.overlap(0, 1) / 2 and (
        rest.counts_rows(0) or rest.overlap(1, 2) > 0
    )


def end_columns(header: Row | None, body: Table, options: EdgeOptions) -> tuple[int, int]:
    """The source's column and the target's: by option, by name, and then by their values."""
    given = {
        name: body.place_of(header, column, name)
        for name in ("source", "target", "weight", "relation")
        if (column := getattr(options, name)) is not None and column is not False
    }
    if ("source" in given) != ("target" in given):
        raise ValueError(
            "only one end of the edges is named; "
            f"pass both {keyword('source')} and {keyword('target')}"
        )
    if "source" in given:
        if given["source"] == given["target"]:
            raise ValueError(
                f"{keyword('source', options.source)} is also the target; name two columns"
            )
        return given["source"], given["target"]
    if header is None:
        if "relation" not in given and body.widths[0] > 2 and _belie_first_two(body):
            raise body.error(body.top[0], _ask())
        first, second = (i for i in range(3) if i != min(given.get("relation", 2), 2))
        return first, second
    if ends := named_ends(header.keys):
        return ends
    columns = [
        i
        for i, name in enumerate(header.keys)
        if i not in given.values()
        and name not in WEIGHT_NAMES
        and not (i == 0 and len(header.keys) > 2 and _names_rows(name, body))
    ]
    if len(header.cells) == 2 and "weight" not in header.keys:
        return 0, 1
    if options.two_mode and len(columns) > 2:  # vertices and things share no ids to tell by
        raise body.error(header, _ask())
    if len(columns) < 2 or not (ends := _overlapping_pair(body, columns[:_MOST_COMPARED])):
        raise body.error(header, _ask())
    return ends


def _ask() -> str:
    return (
        "cannot tell which columns hold the edge; "
        f"name or number them with {keyword('source')} and {keyword('target')}"
    )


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
