"""Delimited text as people save it: any usual separator, comments, blank rows and titles."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from fastsrc._checks import listed
from fastsrc._files.source import read_text

_SAMPLE = 200
_MOST_TITLE_ROWS = 10

NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")


class Row(NamedTuple):
    """A line's number and its cells, without surrounding space or empty cells at the end."""

    line: int
    cells: list[str]
    is_one_piece: bool = False  # it lacks the file's visible separator


class Table(NamedTuple):
    """The rows that hold anything, and the comments that were passed over."""

    path: Path
    rows: list[Row]
    comments: list[Row]

    def error(self, row: Row, problem: str) -> ValueError:
        """An error that shows a row."""
        return ValueError(f"{self.path}, line {row.line} ({listed(row.cells, 4)}): {problem}")

    def find_header(self, is_header: Callable[[list[str]], bool]) -> int | None:
        """The place of the first row, among the top few, whose column names are recognised."""
        places = (i for i, row in enumerate(self.rows[:_MOST_TITLE_ROWS]) if is_header(keys(row)))
        return next(places, None)

    def column(self, header: Row | None, wanted: str | int, option: str, width: int) -> int:
        """The place of the column that an option names, or numbers from 1."""
        names = header.cells if header else []
        if isinstance(wanted, str) and wanted in names:
            return names.index(wanted)
        if header and key(str(wanted)) in keys(header):
            return keys(header).index(key(str(wanted)))
        if str(wanted).isdecimal() and 1 <= int(wanted) <= width:
            return int(wanted) - 1
        choices = f"one of {listed(names)}" if names else f"a column's number, from 1 to {width}"
        raise ValueError(f"{option}={wanted!r} is no column of {self.path}; use {choices}")

    def check_comments(self, ids: set[str], width: int) -> None:
        """Refuse to drop as a comment what may be a row about a vertex such as ``#python``."""
        marks = {name[0] for name in ids} & {"#", "%"}
        for row in self.comments if marks else []:
            if row.cells[0][0] in marks and row.cells[0][1:2].strip() and len(row.cells) >= width:
                raise self.error(
                    row, "this may be a comment or a vertex; quote the id, or remove the line"
                )


def key(name: str) -> str:
    """A column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())


def keys(row: Row) -> list[str]:
    """The `key` of each cell."""
    return [key(cell) for cell in row.cells]


def read_table(path: Path) -> Table:
    """Split a file by whichever separator gives the most rows of one width."""
    lines = list(io.StringIO(read_text(path), newline=None))
    if "\0" in "".join(lines[:_SAMPLE]):
        raise ValueError(f"{path} is not UTF-8 text; save it again as UTF-8 text")
    if lines and re.fullmatch(r"sep=.\s*", lines[0], re.IGNORECASE):  # Excel's hint
        lines[0] = ""
    separator = _separator(lines)
    comments: list[Row] = []
    try:
        rows = [_trimmed(row) for row in _rows(lines, separator, comments)]
    except csv.Error as error:
        raise ValueError(f"{path}, {error}; check the quotation marks there") from None
    if not rows:
        raise ValueError(f"{path} holds no rows; check that it is the right file")
    table = Table(path, rows, comments)
    if separator == "," and all(re.fullmatch(r"\S+\s+\S+\s+-?\d+", row.cells[0]) for row in rows):
        raise table.error(
            rows[0], "the comma may be a separator or a decimal mark; use points, or tabs"
        )
    return table


def _separator(lines: Sequence[str]) -> str:
    fits = {each: _fit(lines, each) for each in ("\t", ";", ",", "|", " ")}
    best = max(("\t", ";", ",", "|"), key=fits.__getitem__)  # the first, of two that fit equally
    # Names and titles hold spaces, so whitespace must fit much better than punctuation does.
    return " " if fits[" "] > fits[best] * (1 if best == "\t" else 2.5) else best


def _trimmed(row: Row) -> Row:
    while not row.cells[-1]:
        row.cells.pop()
    return row


def _fit(lines: Sequence[str], separator: str) -> int:
    widths: Counter[int] = Counter()
    try:
        widths.update(len(row.cells) for row in islice(_rows(lines, separator, []), _SAMPLE))
    except csv.Error:
        pass  # the rows before it still count, and the error comes again if this one wins
    return max((count for width, count in widths.items() if width > 1), default=0)


def _rows(lines: Sequence[str], separator: str, comments: list[Row]) -> Iterator[Row]:
    start, in_record = 0, False

    def content() -> Iterator[str]:
        nonlocal start, in_record
        for number, line in enumerate(lines, 1):
            if not in_record and line.lstrip().startswith(("#", "%")):
                comments.append(Row(number, line.strip().split(separator)))
                continue
            start, in_record = start if in_record else number, True
            yield line.replace("\t", " ").strip() if separator == " " else line

    try:
        for cells in csv.reader(content(), delimiter=separator, skipinitialspace=True):
            in_record, cells = False, [cell.strip() for cell in cells]
            if any(cell.count("\n") > 20 for cell in cells) or (cells and "\n" in cells[0]):
                raise csv.Error("a quotation runs over several lines")
            if any(cells):
                yield Row(start, cells, len(cells) == 1 and not separator.isspace())
    except csv.Error as error:
        raise csv.Error(f"line {start}: {error}") from None
