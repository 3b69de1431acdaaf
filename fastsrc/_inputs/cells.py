"""What a column holds, told from its cells: numbers, dates or text."""

import re
from collections import Counter
from collections.abc import Callable, Hashable
from datetime import date, time
from numbers import Number
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsrc._constants import Vector
from fastsrc._inputs.amounts import AMOUNT, PLAIN, read_amounts
from fastsrc._inputs.dates import DATE, read_dates
from fastsrc._inputs.texts import GAPS, CellError, as_whole_number

_TRUTHS = {"true": 1.0, "false": 0.0}


class Values(NamedTuple):
    """A column as floats, with NaN for a gap, and the form in which it was written."""

    values: Vector
    form: tuple[str, ...] = ()  # the decimal mark and the unit; or what comes first in a date


def as_texts(name: Hashable, values: NDArray[Any]) -> list[str]:
    """Each cell as text, which is empty for a gap. 7, 7.0 and "7" are one text."""

    def text(cell: Any) -> str:
        if isinstance(cell, str):
            return cell.strip()
        if isinstance(cell, list | tuple | dict | set | np.ndarray | complex):
            raise TypeError(f"the column {name!r} holds {cell!r:.30}; give each value a column")
        if isinstance(cell, date | time):
            return cell.isoformat()
        written = as_whole_number(str(cell)) if isinstance(cell, Number) else str(cell)
        return "" if written in GAPS else written

    cells = values.astype(str) if values.dtype.kind == "M" else values
    return [text(cell) for cell in cells.tolist()]


def kind_of(texts: list[str]) -> str:
    """ "numbers", "dates" or "text", by most cells. Those that only look so are refused later."""
    counts = Counter(text for text in texts if text not in GAPS)

    def mostly(chosen: list[str]) -> bool:
        return 2 * len(chosen) > len(counts) and 2 * sum(counts[t] for t in chosen) > counts.total()

    if mostly([text for text in counts if DATE.fullmatch(text)]):
        return "dates"
    amounts = {text: found["unit"] for text in counts if (found := AMOUNT.fullmatch(text))}
    # "5 kg" and "5kg, 7kg, 9kg" are amounts, where "1st, 2nd, 3rd" and "4A, 4B" are categories.
    is_one_unit = len(set(amounts.values()) - {None}) == 1 and len(amounts) > 2
    numbers = [
        text
        for text in counts
        if PLAIN.fullmatch(text)
        or text.lower() in _TRUTHS
        or (text in amounts and (is_one_unit or not re.search(r"\d[^\W\d_]", text)))
    ]
    return "numbers" if mostly(numbers) else "text"


def as_numbers(name: Hashable, values: NDArray[Any], *form: str) -> Values:
    """Numbers, truth values or amounts. ``form`` is that of other rows of the column."""
    if values.dtype.kind in "biuf":
        read = Values(values.astype(np.float64, copy=False))
    else:
        remedy = (
            "write each as 1234.5, or leave a gap. "
            "For categories, start each with a letter, or use a Categorical"
        )
        # A number's own text has a decimal point, whatever the others have.
        form = form if any(isinstance(cell, str) for cell in values.tolist()) else ()
        read = _read(name, values, read_amounts, form, _TRUTHS, remedy)
    if np.isinf(read.values).any():
        raise ValueError(f"the column {name!r} has an infinite value; mend it, or leave a gap")
    return read


def as_days(name: Hashable, values: NDArray[Any], *form: str) -> Values:
    """The days since 1970, or for times of day since midnight."""
    return _read(name, values, read_dates, form, {}, "write each as 2024-02-01, or leave a gap")


def _read(
    name: Hashable,
    values: NDArray[Any],
    reader: Callable[..., tuple[Any, ...]],
    form: tuple[str, ...],
    words: dict[str, float],
    remedy: str,
) -> Values:
    texts = as_texts(name, values)
    value_of = {text: words.get(text.lower(), np.nan) for text in dict.fromkeys(texts)}
    others = [text for text in value_of if text not in GAPS and text.lower() not in words]
    try:
        numbers, *shown = reader(others, *form)
    except CellError as error:
        raise ValueError(f"in the column {name!r}, {error}; {remedy}") from None
    value_of.update(zip(others, numbers, strict=True))
    return Values(np.array([value_of[text] for text in texts], np.float64), tuple(shown))
