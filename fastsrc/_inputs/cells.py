"""What a column holds, told from its cells: numbers, dates or text."""

import re
from collections import Counter
from datetime import UTC, date, datetime
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsrc._constants import Vector
from fastsrc._inputs.texts import GAP_MARKERS, as_whole_number

GAPS = GAP_MARKERS | {"", "n/a", "null", "NaT", "<NA>"}
_TRUTHS = {"true": 1.0, "false": 0.0}
_NUMBER = re.compile(r"(?i)[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf(inity)?)")
_CURRENCY = r"(?:[A-Z]{0,2}[$¢-¥\u20a0-\u20cf]|USD|EUR|GBP|CHF|JPY|CNY|INR)"
_AMOUNT = re.compile(
    rf"[+−(-]?{_CURRENCY}?\s?[+−-]?\d[\d\s.,'’]*(?P<unit>{_CURRENCY}|[%‰]|°?[^\W\d_]{{1,12}}[/\w.]{{0,3}}|°)?\)?"
)
_DATE = re.compile(
    r"(?i)(\d{1,4}([/.-])\d\d?\2\d{1,4}|(\d\d?[ -])?[a-z]{3,9}\.?[ -](\d\d?,? )?\d{4}"
    r"|\d\d?[ -][a-z]{3}[ -]\d\d)([T ].*)?"
)
_MONTH = re.compile("(?i)jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|^\\d+[/.-]\\d")


def as_texts(name: Any, values: NDArray[Any]) -> list[str]:
    """Each cell as text, which is empty for a gap. 7, 7.0 and "7" are one text."""

    def text(cell: Any) -> str:
        if isinstance(cell, str):
            return cell.strip()
        if isinstance(cell, list | tuple | dict | set | np.ndarray | complex):
            raise TypeError(f"the column {name!r} holds {cell!r:.30}; give each value a column")
        if isinstance(cell, date):
            return cell.isoformat()
        written = as_whole_number(str(cell)) if isinstance(cell, Number) else str(cell)
        return "" if written in GAPS else written

    return [
        text(cell) for cell in (values.astype(str) if values.dtype.kind == "M" else values).tolist()
    ]


def kind_of(texts: list[str]) -> str:
    """ "numbers", "dates" or "text", by most cells. Those that only look so are refused later."""
    counts = Counter(text for text in texts if text not in GAPS)

    def mostly(chosen: list[str]) -> bool:
        return (
            2 * len(chosen) > len(counts)
            and 2 * sum(map(counts.__getitem__, chosen)) > counts.total()
        )

    if mostly([text for text in counts if _DATE.fullmatch(text) and _MONTH.search(text)]):
        return "dates"
    amounts = {text: found["unit"] for text in counts if (found := _AMOUNT.fullmatch(text))}
    # "5 kg" and "5kg, 7kg, 9kg" are amounts, where "1st, 2nd, 3rd" and "4A, 4B" are categories.
    is_one_unit = len(set(amounts.values()) - {None}) == 1 and len(amounts) > 2
    numbers = [
        text
        for text in counts
        if _NUMBER.fullmatch(text)
        or text.lower() in _TRUTHS
        or (text in amounts and (is_one_unit or not re.search(r"\d[^\W\d_]", text)))
    ]
    return "numbers" if mostly(numbers) else "text"


def as_numbers(name: Any, values: NDArray[Any]) -> Vector:
    """Floats, with NaN for a gap."""
    if values.dtype.kind not in "biuf":
        texts = as_texts(name, values)
        value_of = {text: _number(name, text) for text in dict.fromkeys(texts)}
        values = np.array([value_of[text] for text in texts])
    if np.isinf(values).any():
        raise ValueError(f"the column {name!r} has an infinite value; mend it, or leave a gap")
    return values.astype(np.float64, copy=False)


def as_days(name: Any, values: NDArray[Any]) -> Vector:
    """The days since 1970, with NaN for a gap."""
    texts = as_texts(name, values)
    value_of = {text: _days(name, text) for text in dict.fromkeys(texts)}
    return np.array([value_of[text] for text in texts])


def _number(name: Any, text: str) -> float:
    if _NUMBER.fullmatch(text):
        return float(text)
    if text in GAPS or text.lower() in _TRUTHS:
        return _TRUTHS.get(text.lower(), np.nan)
    raise ValueError(
        f"the column {name!r} has {text!r} among numbers or amounts; write each as 1234.5, without "
        "a unit, or leave a gap. For categories, start each with a letter, or use a Categorical"
    )


def _days(name: Any, text: str) -> float:
    if text in GAPS:
        return np.nan
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise ValueError(
            f"the column {name!r} has {text!r} among dates, which are read only in ISO's form; "
            "write each as 2024-02-01"
        ) from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() / 86_400
