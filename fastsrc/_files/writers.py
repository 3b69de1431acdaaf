"""A table as the bytes of a file whose ending names the format. Text stays text in each."""

import csv
import gzip
import io
import math
from collections.abc import Callable, Mapping
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any

from fastsrc._checks import import_extra
from fastsrc._display.tables import Shares
from fastsrc._files.formats import UNREAD_ENDINGS
from fastsrc._files.reading import NOT_LISTS
from fastsrc._files.source import File
from fastsrc._inputs.texts import escaped

Columns = Mapping[str, list[Any]]

_DIGITS = 6  # after the point; fewer would tie the top of a long queue
_PICTURES = ".png", ".svg", ".pdf", ".jpg", ".html"
_MOST_ROWS = 2**20 - 1  # Excel's
_MOST_COLUMNS = 2**14
_LONGEST_TEXT = 2**15 - 1
_LARGEST_EXACT = 10**15


class _Share(Decimal):
    """Its text has no exponent."""


def table_writer(path: Path) -> Callable[[Columns], bytes]:
    """It is found before the work, which a wrong ending or a missing extra would waste."""
    ending, write = File(path).suffix, partial[bytes](_delimited, ",")
    if ending == ".parquet":
        write = partial(_parquet, import_extra("pyarrow.parquet", "pyarrow"))
    elif ending == ".xlsx":
        write = partial(_workbook, import_extra("openpyxl", "openpyxl"))
    elif ending in (".tsv", ".tab"):
        write = partial(_delimited, "\t")
    elif ending in (*UNREAD_ENDINGS, *NOT_LISTS, *_PICTURES):
        raise ValueError(
            f"a table cannot be written as {path}; end it in .csv, .tsv, .parquet or .xlsx"
        )
    is_zipped = path.suffix.lower() == ".gz"
    return (lambda columns: gzip.compress(write(columns), mtime=0)) if is_zipped else write


def as_cell(value: Any) -> Any:
    """Several labels are joined by a bar."""
    return "|".join(map(str, value)) if isinstance(value, tuple) else value


def _rows(columns: Columns) -> list[list[Any]]:
    cells = (
        [_Share(f"{each:.{_DIGITS}f}") if math.isfinite(each) else each for each in column]
        if isinstance(column, Shares)
        else column
        for column in columns.values()
    )
    return [[*map(as_cell, row)] for row in (columns, *zip(*cells, strict=True))]


def _delimited(separator: str, columns: Columns) -> bytes:
    rows = ([escaped(c) if isinstance(c, str) else c for c in row] for row in _rows(columns))
    writer = csv.writer(text := io.StringIO(), delimiter=separator)
    quoting = csv.writer(text, delimiter=separator, quoting=csv.QUOTE_NONNUMERIC)
    for row in rows:  # or it would be read back as a comment
        (quoting if str(row[0]).startswith(("#", "%")) else writer).writerow(row)
    return text.getvalue().encode()


def _parquet(parquet: Any, columns: Columns) -> bytes:
    import pyarrow

    def array(values: list[Any]) -> Any:
        try:
            return pyarrow.array(values)
        except (pyarrow.ArrowException, OverflowError):  # ids of several types
            return pyarrow.array([None if each is None else str(as_cell(each)) for each in values])

    table = pyarrow.table({str(name): array(values) for name, values in columns.items()})
    parquet.write_table(table, content := io.BytesIO())
    return content.getvalue()


def _workbook(openpyxl: Any, columns: Columns) -> bytes:
    rows, remedy = _rows(columns), "write .csv or .parquet"
    if len(rows) > _MOST_ROWS + 1 or len(columns) > _MOST_COLUMNS:
        raise ValueError(
            f"a sheet holds {_MOST_ROWS:,} rows and {_MOST_COLUMNS:,} columns; {remedy}"
        )
    for text in (cell for row in rows for cell in row if isinstance(cell, str)):
        if len(text) > _LONGEST_TEXT or openpyxl.cell.cell.ILLEGAL_CHARACTERS_RE.search(text):
            raise ValueError(f"a sheet cannot hold the text {text!r:.60}; {remedy}")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()

    def cell(value: Any) -> Any:
        value = float(value) if isinstance(value, _Share) else value
        is_number = isinstance(value, int | float) and (
            math.isfinite(value) if isinstance(value, float) else abs(value) < _LARGEST_EXACT
        )
        if value is None or is_number:
            return value
        text = openpyxl.cell.WriteOnlyCell(sheet, str(value))
        text.data_type = "s"  # never a formula or an error
        return text

    for row in rows:
        sheet.append([*map(cell, row)])
    book.save(content := io.BytesIO())
    return content.getvalue()
