"""Dates and times of day, where their order of day, month and year leaves no doubt."""

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from fastsrc._inputs.texts import CellError

_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\\.?"
_DAY, _WEEKDAY = r"\d\d?(st|nd|rd|th|\.)?", r"(mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? "
_CLOCK = re.compile(r"(\d{1,3}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?")
DATE = re.compile(
    rf"(?i)({_WEEKDAY})?(\d{{1,4}}(?P<mark>[/.-])\d\d?(?P=mark)\d{{1,4}}"
    rf"|({_DAY}[ /-])?{_MONTH}[ /-]({_DAY},? )?\d{{4}}|\d\d?[ /-]{_MONTH}[ /-]\d\d)(,?[T ].*)?"
    rf"|{_CLOCK.pattern}(\s?[ap]m)?"
)
_THREE_NUMBERS = re.compile(r"(?:[^\W\d]+,? )?(\d\d?)[/.-](\d\d?)[/.-](\d{1,4})")
_EPOCH = datetime(1970, 1, 1)
_DAY_SECONDS = 86_400


class Dates(NamedTuple):
    """The days since 1970 of each text, and what comes first in 01/02/2024, if they show that."""

    values: list[float]
    first: str  # "day", "month" or ""


def read_dates(texts: Collection[str], first: str = "") -> Dates:
    """Read one column. What comes first may be known from other rows of it."""
    first = _first_field(texts, first)
    return Dates([_days(text, first) for text in texts], first)


def _first_field(texts: Collection[str], known: str) -> str:
    matches = filter(None, map(_THREE_NUMBERS.match, texts))
    fields = {each.string: tuple(map(int, each.groups())) for each in matches}
    if not known and fields:
        firsts, _, lasts = zip(*fields.values(), strict=True)
        # The year is the field that varies less.
        if max(lasts) <= 31 and max(lasts) - min(lasts) >= max(firsts) - min(firsts):
            raise CellError(next(iter(fields)), "may start with its year, or end with it")
    for text, (a, b, _) in fields.items():
        shown = "day" if a > 12 else "month" if b > 12 else known
        if known not in ("", shown):
            raise CellError(text, f"starts with the {shown}, and other cells with the {known}")
        known = shown
    for text, (a, b, _) in () if known else fields.items():
        if a != b:
            raise CellError(text, "may start with its day or with its month")
    return known


def _days(text: str, first: str) -> float:
    if clock := _CLOCK.fullmatch(text):  # a duration may pass 24 hours
        hours, minutes, seconds = map(float, clock.groups("0"))
        return (3600 * hours + 60 * minutes + seconds) / _DAY_SECONDS
    with suppress(ValueError):
        return _since_1970(datetime.fromisoformat(text))
    from dateutil import parser

    is_day_first = first == "day" and bool(_THREE_NUMBERS.match(text))
    with suppress(ValueError, OverflowError):
        if DATE.fullmatch(text):
            zones = lambda name, offset: offset or 0  # noqa: E731  (else the machine's zone counts)
            return _since_1970(
                parser.parse(text, None, default=_EPOCH, dayfirst=is_day_first, tzinfos=zones)
            )
    raise CellError(text, "is not a date")


def _since_1970(moment: datetime) -> float:
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() / _DAY_SECONDS
