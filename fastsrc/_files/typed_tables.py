"""Parquet files and Excel workbooks, whose cells have types and need no splitting."""

import io
import zipfile
from collections import defaultdict
from datetime import datetime, time
from itertools import count, zip_longest
from typing import Any

import numpy as np

from fastsrc._checks import import_extra, listed
from fastsrc._files.source import File, check_length, parsing
from fastsrc._files.tables import Table
from fastsrc._inputs.frames import read_frame
from fastsrc._inputs.tables import Attributes
from fastsrc._inputs.texts import as_whole_number

_SAVED_INDEX = "__index_level_0__"  # pandas' name for an index that has none


def read_parquet(file: File) -> Table:
    """The names are its first row, and an index that pandas saved is its first column."""
    parquet, arrow = (import_extra(f"pyarrow{part}", "pyarrow") for part in (".parquet", ""))
    content = io.BytesIO(file.read_bytes())
    with parsing(file, "Parquet"):
        reader = parquet.ParquetFile(content)
        check_length(file, 2 * reader.metadata.num_rows * reader.metadata.num_columns)
        frame = reader.read()
        check_length(file, frame.nbytes // 4)
        index = (frame.schema.pandas_metadata or {}).get("index_columns", [])
        frame = frame.select(sorted(frame.column_names, key=lambda name: name not in index))
        for each in (each for each in index if isinstance(each, dict)):
            ids = range(each["start"], each["stop"], each["step"])
            if each["name"] is not None or ids != range(len(ids)):
                frame = frame.add_column(0, str(each["name"] or _SAVED_INDEX), arrow.array(ids))
        code_of: dict[str, int] = defaultdict(count(1).__next__, {"": 0})
        names = ["" if name == _SAVED_INDEX else name for name in frame.column_names]
        codes = np.empty((len(frame) + 1, len(names)), np.int32)
        codes[0] = [code_of[name.strip()] for name in names]
        for place, column in enumerate(frame.columns):
            cells = _as_text(column.combine_chunks(), arrow).fill_null("").dictionary_encode()
            own = [code_of[text.strip()] for text in cells.dictionary.to_pylist()]
            codes[1:, place] = np.array(own, np.int32)[cells.indices.to_numpy()]
        typed = read_frame(frame)
    attributes = Attributes(typed.ids, names, typed.columns, str(file), typed.categorical)
    return _table(file, code_of, codes, attributes)


def _as_text(column: Any, arrow: Any) -> Any:
    """A list of labels is joined. A vector serves only as an attribute, which keeps its type."""
    if not arrow.types.is_nested(column.type):
        return column.cast(arrow.large_string())
    item = getattr(column.type, "value_type", arrow.float64())
    if arrow.types.is_floating(item) or arrow.types.is_nested(item):
        return arrow.repeat("[…]", len(column))
    compute = import_extra("pyarrow.compute", "pyarrow")
    return compute.binary_join(column.cast(arrow.list_(arrow.string())), "|")


def read_workbook(file: File) -> Table:
    """The values of its only sheet that has any."""
    openpyxl, content = import_extra("openpyxl", "openpyxl"), io.BytesIO(file.read_bytes())
    code_of: dict[str, int] = defaultdict(count(1).__next__, {"": 0})
    sheets = {}
    with parsing(file, "an Excel workbook"):
        with zipfile.ZipFile(content) as archive:
            check_length(file, sum(member.file_size for member in archive.infolist()))
        for sheet in openpyxl.load_workbook(content, read_only=True, data_only=True):
            sheet.reset_dimensions()  # which some programs declare wrongly
            rows = [[code_of[_text(cell)] for cell in row] for row in sheet.values]
            if any(map(any, rows)):
                check_length(file, len(rows) * max(map(len, rows)))
                sheets[sheet.title] = rows
    if len(sheets) != 1:
        found = f"the sheets {listed(sheets)}" if sheets else "no rows"
        raise ValueError(f"{file} holds {found}; save the table in a workbook of its own")
    columns = np.array([*zip_longest(*sheets.popitem()[1], fillvalue=0)], np.int32)
    return _table(file, code_of, columns[columns.any(axis=1).argmax() :].T, None)


def _text(cell: Any) -> str:
    if isinstance(cell, datetime) and cell.time() == time():
        return cell.date().isoformat()
    if isinstance(cell, float):
        return as_whole_number(repr(cell))
    return "" if cell is None else str(cell).strip()


def _table(file: File, code_of: dict[str, int], codes: Any, typed: Attributes | None) -> Table:
    rows = np.flatnonzero(codes.any(axis=1))
    return Table(file, "\t", list(code_of), codes[rows], rows + 1, [], frozenset(), typed)
