"""A command's table, as CSV or JSON."""

import csv
import io
import json
import math
import re
from typing import Any

Columns = dict[str, list[Any]]

_NOT_A_FORMULA = re.compile(r"[+-]((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?)?")
# A spreadsheet that splits on another separator starts new cells here, whatever the quoting.
_INNER_FORMULA = re.compile(r'[;\t\r\n](?=[ "]*[=+\-@])')


def as_csv(columns: Columns) -> bytes:
    """A table in which no text can run as a spreadsheet's formula."""
    text = io.StringIO()
    csv.writer(text).writerows(
        map(_inert, row) for row in (columns, *zip(*columns.values(), strict=True))
    )
    return text.getvalue().encode()


def as_cell(value: Any) -> Any:
    """Several labels are joined by a bar."""
    return "|".join(map(str, value)) if isinstance(value, tuple) else value


def _inert(cell: Any) -> Any:
    cell = as_cell(cell)
    if not isinstance(cell, str) or _NOT_A_FORMULA.fullmatch(cell):
        return cell
    is_risky = cell.lstrip().startswith(tuple("=+-@")) or cell.startswith(("\t", "\r"))
    return "'" * is_risky + _INNER_FORMULA.sub(r"\g<0>'", cell)


def as_json(summary: dict[str, Any], columns: Columns) -> str:
    """The summary with the table's rows. JSON has no infinity, so that is null."""
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return json.dumps(_finite({**summary, "table": rows}), allow_nan=False, default=str)


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
