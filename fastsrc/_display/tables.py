"""Tables as text, and as pandas frames."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from numpy.typing import NDArray

from fastsrc._checks import import_extra, listed


class Tabular:
    """A result that is a table."""

    def to_frame(self) -> Any:
        """The table, as a pandas DataFrame.

        Examples
        --------
        >>> import numpy as np, fastsrc
        >>> fastsrc.loo(np.kron(np.eye(2), 1 - np.eye(3)), list("aaabbb")).report().to_frame()
          class  precision  recall   f1  support  average_precision
        0     a        1.0     1.0  1.0        3                1.0
        1     b        1.0     1.0  1.0        3                1.0
        """
        return data_frame(self._columns())

    def to_dict(self) -> dict[str, list[Any]]:
        """The table, as a list for each column. It needs no pandas.

        Examples
        --------
        >>> import fastsrc
        >>> fastsrc.sparse_code([[1, 0], [0, 1]], [[3, 4]], "omp").to_dict()["n_atoms"]
        [2]
        """
        return as_lists(self._columns())

    def _columns(self) -> dict[str, Any]:
        raise NotImplementedError


class Shares(list[float]):
    """A column from 0 to 1, which a file for people gets with few digits."""


def as_lists(columns: dict[str, Any]) -> dict[str, list[Any]]:
    """Arrays as Python's own values."""
    return {
        name: each if isinstance(each, list) else each.tolist() for name, each in columns.items()
    }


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


def natural_order(classes: Sequence[Any] | NDArray[Any]) -> list[int]:
    """The places of sorted classes, but with "2" before "10" where they are text."""

    def key(place: int) -> list[Any]:
        parts = re.split(r"(\d+)", classes[place])
        return [
            (len(part.lstrip("0")), part.lstrip("0")) if i % 2 else part
            for i, part in enumerate(parts)
        ]

    places = range(len(classes))
    return (
        sorted(places, key=key) if all(isinstance(each, str) for each in classes) else list(places)
    )


def describe(candidate: Mapping[str, Any]) -> str:
    """Call keywords as ``fastsrc compare --methods`` takes them."""
    options = ",".join(f"{name}={value}" for name, value in candidate.items() if name != "method")
    return f"{candidate.get('method', 'screen')}:{options}".rstrip(":")


def column_notes(notes: Mapping[Any, str], most: int) -> str:
    """What was done with the columns, with those that were treated alike together."""
    groups: dict[str, list[Any]] = {}
    for name, note in notes.items():
        groups.setdefault(note, []).append(name)
    return ", ".join(f"{listed(names, most)} ({note})" for note, names in groups.items())
