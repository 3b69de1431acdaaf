"""Tables as text, and as pandas frames."""

from collections.abc import Iterable, Sequence
from typing import Any

from fastsrc._checks import import_extra


def text_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """Aligned columns: the first to the left and the others to the right."""
    cells = [[str(cell) for cell in row] for row in (header, *rows)]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    return "\n".join(
        "  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in cells
    )


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """The same in Markdown."""
    rule = ["---", *["--:"] * (len(header) - 1)]
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (header, rule, *rows))


def data_frame(columns: dict[str, Any]) -> Any:
    """A pandas DataFrame, or an error that says how to install pandas."""
    return import_extra("pandas", "pandas").DataFrame(columns)
