"""A table of text in which each cell is a number: its place among the distinct texts."""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, filterfalse
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsrc._checks import keyword, listed
from fastsrc._constants import Flags, Integers, Vector
from fastsrc._files.source import File
from fastsrc._inputs.amounts import read_amounts
from fastsrc._inputs.tables import Attributes
from fastsrc._inputs.texts import GAPS, CellError, key

_MOST_TITLE_ROWS = 10

NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?")
_DECIMALS = re.compile(r"-?\d+(?:[.,]\d{3})*([.,])(?:\d\d?|\d{4,})")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")

Column = str | int | None  # how a caller names a column, or numbers it from 1


class MissingColumnError(ValueError):
    """An option names a column that this file lacks."""


class Row(NamedTuple):
    """A line's number and its cells, without surrounding space or empty cells at the end."""

    line: int
    cells: list[str]

    @property
    def keys(self) -> list[str]:
        """The `key` of each cell."""
        return [key(cell) for cell in self.cells]


@dataclass(frozen=True)
class Table:
    """The rows that hold anything, and the comments that were passed over."""

    file: File
    separator: str
    texts: list[str]  # distinct; the first is ""
    codes: NDArray[np.int32]  # rows × columns
    lines: Integers
    comments: list[Row]
    unsplit: frozenset[int]  # the lines that lack the separator
    typed: Attributes | None = None  # the same columns, where the file has their names and types

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, rows: slice) -> "Table":
        return replace(self, codes=self.codes[rows], lines=self.lines[rows])

    @cached_property
    def widths(self) -> Integers:
        """Each row's cells, up to the last that is not empty."""
        return self.codes.shape[1] - (self.codes[:, ::-1] > 0).argmax(axis=1)

    @cached_property
    def top(self) -> list[Row]:
        """The rows that may be a title or a header."""
        return [self.row(i) for i in range(min(len(self), _MOST_TITLE_ROWS))]

    @cached_property
    def decimal_mark(self) -> str:
        """The one that the first numbers show, if they agree and no thousands could be meant."""
        shown = {found[1] for found in map(_DECIMALS.fullmatch, self.texts[:10_000]) if found}
        return shown.pop() if len(shown) == 1 else ""

    def row(self, i: int) -> Row:
        """One row as text."""
        codes = np.trim_zeros(self.codes[i], "b").tolist()
        return Row(int(self.lines[i]), [self.texts[code] for code in codes])

    def column(self, column: int) -> NDArray[np.int32]:
        """A column's codes. A header may name columns that no row reaches."""
        is_there = column < self.codes.shape[1]
        return self.codes[:, column] if is_there else np.zeros(len(self), np.int32)

    def cells(self, column: int) -> list[str]:
        """A column as text."""
        return [self.texts[code] for code in self.column(column).tolist()]

    def used(self, *columns: int) -> Flags:
        """Which of the texts occur in these columns, the empty one aside."""
        used = np.zeros(len(self.texts), bool)
        for column in columns:
            used[self.column(column)] = True
        used[0] = False
        return used

    def distinct(self, *columns: int) -> list[str]:
        """The texts that occur in these columns."""
        return list(compress(self.texts, self.used(*columns).tolist()))

    def holds(self, text: str, columns: Iterable[int]) -> bool:
        """Whether a text occurs in these columns."""
        return text in self.texts and bool(self.used(*columns)[self.texts.index(text)])

    def overlap(self, first: int, second: int) -> float:
        """The share of two columns' distinct texts that both have."""
        a, b = self.used(first), self.used(second)
        return int((a & b).sum()) / max(int((a | b).sum()), 1)

    def is_unique(self, column: int) -> bool:
        """Whether every row has a text of its own in this column."""
        return int(self.used(column).sum()) == len(self)

    def counts_rows(self, column: int) -> bool:
        """Whether a column numbers the rows, from 0 or from 1."""
        first = self.texts[self.column(column)[0]] if len(self) else ""
        if first not in ("0", "1") or not self.is_unique(column):
            return False
        return self.cells(column) == [str(i + int(first)) for i in range(len(self))]

    def numbers(
        self, columns: int | slice, what: str, remedy: str, gap: float | None = None
    ) -> Vector:
        """Columns as finite numbers. An empty cell is refused, unless a ``gap`` stands for it."""
        codes = self.column(columns) if isinstance(columns, int) else self.codes[:, columns]
        used = np.flatnonzero(np.bincount(codes.ravel())).tolist()
        used = [code for code in used if gap is None or self.texts[code] not in GAPS]
        values = np.full(len(self.texts), gap or 0.0)
        try:
            texts = [self.texts[code] for code in used]
            values[used] = read_amounts(texts, self.decimal_mark).values
            if self.separator == ";" and not self.decimal_mark:
                _check_points(texts)
            if np.isinf(values).any():
                raise CellError(self.texts[np.isinf(values).argmax()], "is infinite")
        except CellError as error:
            row = (
                (codes == self.texts.index(error.text)).reshape(len(self), -1).any(axis=1).argmax()
            )
            raise self.error(self.row(int(row)), f"{what} {error}; {remedy}") from error
        return values[codes]

    def find_header(self, is_header: Callable[[Row], bool]) -> int | None:
        """The place of the first row, among the top few, whose column names are recognised."""
        return next((i for i, row in enumerate(self.top) if is_header(row)), None)

    def commented_header(self) -> Row | None:
        """The last comment above the first row, if it has as many cells as the widest row."""
        above = [row for row in self.comments if row.line < self.lines[0]]
        if not above:
            return None
        line, (first, *rest) = above[-1]
        first = first.lstrip("#% \t").strip('"')
        cells = [first, *rest] if first else rest
        return Row(line, cells) if len(cells) == self.widths.max() else None

    def place_of(self, header: Row | None, wanted: str | int, option: str) -> int:
        """The place of the column that an option names, or numbers from 1."""
        names = header.cells if header else []
        width = len(names) or int(self.widths.max())
        if isinstance(wanted, str) and wanted in names:
            return names.index(wanted)
        if header and is_name(wanted) and key(str(wanted)) in header.keys:
            return header.keys.index(key(str(wanted)))
        if str(wanted).isdecimal() and 1 <= int(wanted) <= width:
            return int(wanted) - 1
        choices = f"one of {listed(names)}" if names else f"a column's number, from 1 to {width}"
        raise MissingColumnError(
            f"{keyword(option, wanted)} is no column of {self.file}; use {choices}"
        )

    def error(self, row: Row, problem: str) -> ValueError:
        """An error that shows a row."""
        shown = listed([cell[:40] for cell in row.cells], 4)
        return ValueError(f"{self.file}, line {row.line} ({shown}): {problem}")

    def refuse(self, rows: Flags, problem: str) -> None:
        """Raise for the first of these rows, if there is one."""
        if rows.any():
            raise self.error(self.row(int(rows.argmax())), problem)

    def check_comments(self, header: Row | None, ids: Collection[str], width: int) -> None:
        """Refuse to drop as a comment what may be a row about a vertex such as ``#python``."""
        if self.file.comments is not None:
            return
        rows = [
            row
            for row in self.comments
            if re.fullmatch(r"[#%][^\s#%]+", row.cells[0])
            and width <= len(row.cells) <= max(width, self.codes.shape[1])
            and row.line != (header and header.line)
        ]
        known = set(ids) if rows else set()
        marks, are_numbered = {name[0] for name in known}, are_numbers(known)
        for row in rows:
            name, others = row.cells[0], row.cells[1:]
            is_struck_out = name[1:] in known or (are_numbered and are_numbers([name[1:]]))
            is_prose = are_numbered and not any(map(NUMBER.fullmatch, others))
            if name[0] in marks or not (is_struck_out or is_prose):
                raise self.doubt_of_comment(row)

    def doubt_of_comment(self, row: Row) -> ValueError:
        """The error for a line that starts with # or %, and may be a row."""
        return self.error(
            row,
            "this may be a comment or a vertex; "
            f"pass {keyword('comments', True)} to skip such lines, "
            f"or {keyword('comments', False)} to read them",
        )


def _check_points(texts: list[str]) -> None:
    """Where semicolons part the cells, 2.771 beside 515 is often a whole number too."""
    others = [text for text in texts if not re.fullmatch(r"-?\d{1,3}", text)]
    if 0 < len(others) < len(texts) and all(map(_THOUSANDS.fullmatch, others)):
        raise CellError(others[0], "has a point that may mark decimals or thousands")


def is_name(column: Column) -> bool:
    """Whether a caller gave a column by its name."""
    return isinstance(column, str) and not column.isdecimal()


def are_numbers(cells: Collection[str]) -> bool:
    """Whether there are cells, and each is a number."""
    return bool(cells) and all(map(NUMBER.fullmatch, filterfalse(str.isdecimal, cells)))


def is_pandas_default(row: Row) -> bool:
    """Whether a row is 0, 1, …, as pandas heads columns that have no names."""
    cells = row.cells[not row.cells[0] :]
    return len(row.cells) > 1 and cells == [str(i) for i in range(len(cells))]
