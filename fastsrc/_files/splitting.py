"""Split delimited text as people save it: any usual separator, comments, blank rows and titles.

The csv module defines the result. NumPy's parser gives the same several times faster, and takes
over wherever a file goes on in plain rows of one width.
"""

import csv
import io
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import count, islice

import numpy as np
from numpy.typing import NDArray

from fastsrc._checks import keyword
from fastsrc._files.source import File
from fastsrc._files.tables import Row, Table
from fastsrc._inputs.texts import unescaped
from fastsrc._runtime.memory import require_memory
from fastsrc._runtime.progress import Advance, progress_bar

_SAMPLE = 200  # rows
_BLOCK = 2**21  # characters
_MOST_CELL_LINES = 20


def split_table(file: File, text: str, has_lists: bool = False) -> Table:
    """Split by whichever separator gives the most rows of one width."""
    text = re.sub(r"(?i)\Asep=.[ \t]*$", "", text[:80], flags=re.M) + text[80:]  # Excel's hint
    marks = () if file.comments is False else ("#", "%")
    separator = _separator(text, marks, has_lists)
    code_of: dict[str, int] = defaultdict(count(1).__next__, {"": 0})
    reader = _Reader(text, separator, marks)
    codes, sizes, lines = array("i"), array("i"), array("q")

    def take(rows: Iterator[list[str]]) -> None:
        for cells in rows:
            codes.extend(map(code_of.__getitem__, cells))
            sizes.append(len(cells))
            lines.append(reader.start)

    with progress_bar("auto", len(text), "B") as advance:
        try:
            rows = reader.rows()
            take(islice(rows, _SAMPLE))
            body = _plain_rows(text[reader.place :], separator, code_of, advance)
            if body is None:
                reader.advance = advance
                take(rows)
        except csv.Error as error:
            raise ValueError(
                f"{file}, line {reader.start}: {error}; check the quotation marks there"
            ) from None
    if not lines:
        remedy = (
            f"pass {keyword('comments', False)}"
            if reader.comments
            else "check that it is the right file"
        )
        raise ValueError(f"{file} holds no rows{' but comments' * bool(reader.comments)}; {remedy}")

    body = np.zeros((0, 0), np.int32) if body is None else body
    height, width = len(lines) + len(body), max(max(sizes), body.shape[1])
    what = f"{file}, with {height:,} rows and {width:,} cells in the widest,"
    require_memory(16 * height * width, what, "check its separator and line ends")
    grid = np.zeros((height, width), np.int32)
    grid[: len(lines)][np.arange(width) < np.array(sizes)[:, None]] = codes
    grid[len(lines) :, : body.shape[1]] = body
    numbers = np.concatenate([lines, reader.line + 1 + np.arange(len(body))])
    unsplit = frozenset(np.array(lines)[np.array(sizes) == 1].tolist() * (not separator.isspace()))
    texts = list(code_of)
    if "'" in text and texts != (own := [unescaped(each).strip() for each in texts]):
        texts = list(code_of := dict(zip(dict.fromkeys(own), count())))
        grid = np.array([code_of[each] for each in own], np.int32)[grid]
    table = Table(file, separator, texts, grid, numbers, reader.comments, unsplit)
    if separator == "," and all(re.fullmatch(r"\S+\s+\S+\s+-?\d+", r.cells[0]) for r in table.top):
        raise table.error(
            table.top[0], "the comma may be a separator or a decimal mark; use points, or tabs"
        )
    return table


class _Reader:
    """Rows by the csv module, with a record of where they were."""

    def __init__(self, text: str, separator: str, marks: tuple[str, ...]) -> None:
        self.text, self.separator, self.marks = text, separator, marks
        self.comments: list[Row] = []
        self.start = self.line = self.place = 0  # the row's first line, its last, and its end
        self.advance: Advance = lambda _: None
        self._is_in_row = False

    def rows(self) -> Iterator[list[str]]:
        dialect = {"delimiter": self.separator, "skipinitialspace": True, "strict": True}
        for cells in csv.reader(self._lines(), **dialect):  # type: ignore[arg-type]
            self._is_in_row = False
            if self.line > self.start:
                self._check_long_cells(cells)
            if any(cells := [cell.strip() for cell in cells]):
                yield cells

    def _lines(self) -> Iterator[str]:
        for block in _blocks(self.text, 2**16):
            self.advance(len(block))
            for line in io.StringIO(block):
                self.line, self.place = self.line + 1, self.place + len(line)
                if not self._is_in_row and line.lstrip().startswith(self.marks):
                    cells = line.split() if self.separator == " " else line.split(self.separator)
                    cells = [cell.strip().strip('"') for cell in cells if cell.strip()]
                    self.comments.append(Row(self.line, cells))
                    continue
                self.start, self._is_in_row = self.start if self._is_in_row else self.line, True
                yield self._tidied(line)

    def _tidied(self, line: str) -> str:
        if self.separator == " ":
            return line.replace("\t", " ").strip() + "\n"
        if '" ' in line:  # the strict parser allows no space after a closing quote
            return re.sub(rf'" +(?=[{self.separator}\n]|$)', '"', line)
        return line

    def _check_long_cells(self, cells: list[str]) -> None:
        """Two stray quotes would hide the rows between them in one cell."""
        for place, cell in enumerate(cells):
            _, *later = cell.strip().split("\n")
            are_rows = all(part.count(self.separator) >= max(place, 1) for part in later)
            if later and (are_rows or place == 0 or len(later) > _MOST_CELL_LINES):
                raise csv.Error("a quotation runs over several lines")


def _blocks(text: str, size: int) -> Iterator[str]:
    """Whole lines, about this many characters at a time."""
    start = 0
    while start < len(text):
        stop = text.find("\n", start + size) + 1 or len(text)
        yield text[start:stop]
        start = stop


def _separator(text: str, marks: tuple[str, ...], has_lists: bool) -> str:
    fits = {each: _fit(_Reader(text, each, marks)) for each in ("\t", ";", ",", "|", " ")}
    best = max(("\t", ";", ",", "|"), key=fits.__getitem__)  # the first, of two that fit equally
    # Names and titles hold spaces, so whitespace must fit much better than punctuation does,
    # unless that may join the labels in a cell.
    return " " if fits[" "] > fits[best] * (1 if best == "\t" or has_lists else 2.5) else best


def _fit(reader: _Reader) -> int:
    widths: Counter[int] = Counter()
    try:
        widths.update(map(len, islice(reader.rows(), _SAMPLE)))
    except csv.Error:
        pass  # the rows before it still count, and the error comes again if this one wins
    return max((rows for width, rows in widths.items() if width > 1), default=0)


def _plain_rows(
    text: str, separator: str, code_of: dict[str, int], advance: Advance
) -> NDArray[np.int32] | None:
    """The rows' codes, or None where a comment, a gap or a quotation needs the csv module."""
    text = text.rstrip("\n")
    if separator == " ":
        text = text.replace("\t", " ")
        if "  " in text or "\n " in text or text.startswith(" "):
            text = re.sub(r"(?m)^ +| +(?= )", "", text)
    if not text.strip() or "\n\n" in text or text.startswith("\n"):
        return None
    cells = _fixed_width_cells(text, separator, advance)
    if cells is None:
        return None
    distinct, places = _distinct(cells.ravel())
    joined = b"\n".join(distinct.tolist()).decode()
    if re.search(r"(?m)^\s*[#%]", joined) if "#" in joined or "%" in joined else False:
        return None
    if '"' in joined:
        joined = re.sub(r'(?m)^ *"([^"\n]*)" *$', r"\1", joined)
        if '"' in joined:
            return None
    texts = map(str.strip, joined.split("\n"))
    codes = np.fromiter(map(code_of.__getitem__, texts), np.int32)[places].reshape(cells.shape)
    return codes if codes[:, 0].all() or codes.any(axis=1).all() else None


def _fixed_width_cells(text: str, separator: str, advance: Advance) -> NDArray[np.bytes_] | None:
    """Each cell's UTF-8 bytes, padded to whole words; None if the rows differ in width."""
    parts: list[NDArray[np.bytes_]] = []
    size, n_cells = 8, text.count(separator) + text.count("\n") + 1
    for block in _blocks(text, _BLOCK):
        while True:
            if n_cells * size > 8 * len(text):  # one long cell would widen them all
                return None
            try:
                part = np.loadtxt(
                    io.BytesIO(block.encode()),
                    f"S{size}",
                    comments=None,
                    delimiter=separator,
                    ndmin=2,
                    encoding="latin1",
                )
            except ValueError:
                return None
            if not part.view(np.uint8)[:, size - 1 :: size].any():  # so none was cut short
                break
            size *= 2
        if parts and part.shape[1] != parts[0].shape[1]:
            return None
        parts.append(part)
        advance(len(block))
    return np.concatenate(parts)


def _distinct(cells: NDArray[np.bytes_]) -> tuple[NDArray[np.bytes_], NDArray[np.int64]]:
    """``np.unique`` with its inverse, by way of a hash, since numbers sort far faster than text."""
    words = cells.view(">u8").reshape(len(cells), -1)
    hashes = words[:, 0].astype(np.uint64)
    for word in words.T[1:]:
        hashes = (hashes ^ (hashes >> 29)) * np.uint64(0x9E3779B97F4A7C15) + word
    values, places = np.unique(hashes, return_inverse=True)
    if words.shape[1] == 1:
        return values.astype(">u8").view(cells.dtype), places
    distinct = np.empty(len(values), cells.dtype)
    distinct[places] = cells
    is_exact = (distinct[places] == cells).all()
    return (distinct, places) if is_exact else np.unique(cells, return_inverse=True)
