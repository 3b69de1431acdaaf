"""Numbers as people write them: with a decimal comma, grouped digits, a currency or a unit."""

import re
from collections.abc import Collection
from itertools import filterfalse
from typing import NamedTuple

from fastsrc._inputs.texts import CellError

PLAIN = re.compile(r"(?i)[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf(inity)?)")
_CURRENCY = r"(?:[A-Z]{0,2}[$¢-¥\u20a0-\u20cf]|USD|EUR|GBP|CHF|JPY|CNY|INR)"
_UNIT = rf"{_CURRENCY}|[%‰]|°?[^\W\d_]{{1,12}}[/\w.]{{0,3}}|°"
AMOUNT = re.compile(
    rf"(?P<sign>[+−(-]?)(?P<currency>{_CURRENCY}?)\s?(?P<inner_sign>[+−(-]?)"
    rf"(?P<digits>[.,]?\d(?:[\d\s.,'’]{{0,60}}[\d.,])?(?:[eE][+-]?\d+)?)\s?(?P<unit>{_UNIT})?\)?"
)
# By decimal mark. In India, all groups but the last have two digits.
_DIGITS = {
    mark: re.compile(rf"(\d*|[1-9]\d{{0,2}}({groups}))([{mark}]\d*)?([eE][+-]?\d+)?")
    for mark, groups in ((".", r"([,\s'’]\d{3})+|(,\d\d)+,\d{3}"), (",", r"([.\s'’]\d{3})+"))
}


class AmbiguousError(CellError):
    """The cells can be read in two ways, which other rows of the same column may settle."""


class Amounts(NamedTuple):
    """The value of each text, and what the texts have shown of their form."""

    values: list[float]
    decimal_mark: str
    unit: str


def read_amounts(texts: Collection[str], decimal_mark: str = "", unit: str = "") -> Amounts:
    """Read one column. The mark and the unit may be known from other rows of it."""
    if decimal_mark != "," and all(map(PLAIN.fullmatch, filterfalse(str.isdecimal, texts))):
        return Amounts([*map(float, texts)], "." * any("." in text for text in texts), "")
    parts = [_parts(text) for text in texts]
    own = _only_unit(parts, unit)
    readings = {mark: [_value(each, mark) for each in parts] for mark in _DIGITS}
    valid: dict[str, list] = {mark: each for mark, each in readings.items() if None not in each}
    if not valid:
        nearest = min(readings.values(), key=lambda values: values.count(None))
        raise CellError(parts[nearest.index(None)].string, "is not a number like the others")
    if len(valid) == 2 and valid["."] == valid[","]:
        return Amounts(valid["."], "", own)
    mark = next(iter(valid)) if len(valid) == 1 else decimal_mark or _likelier_mark(parts, own)
    return Amounts(valid[mark], mark, own)


def _parts(text: str) -> re.Match[str]:
    parts = AMOUNT.fullmatch(text)
    if not parts or text.count("(") != text.endswith(")") or (parts["currency"] and parts["unit"]):
        raise CellError(text, "is not a number")
    return parts


def _only_unit(parts: list[re.Match[str]], known: str) -> str:
    """A cell may lack a currency. One that lacks another unit, as 900 beside 1.2k, must be 0."""
    units = [each["currency"] or each["unit"] or "" for each in parts]
    if not any(units):
        return ""
    usual = known or next(filter(None, units))
    for each, unit in zip(parts, units, strict=True):
        may_lack = re.fullmatch(_CURRENCY, usual) or not each["digits"].strip("0.,")
        if unit.casefold() != usual.casefold() and (unit or not may_lack):
            raise CellError(each.string, f"is not in {usual!r}, as other cells are")
    return usual


def _value(parts: re.Match[str], mark: str) -> float | None:
    if not _DIGITS[mark].fullmatch(digits := parts["digits"]):
        return None
    size = float(re.sub(rf"[^\d{mark}eE+-]", "", digits).replace(mark, "."))
    return -size if (parts["sign"] + parts["inner_sign"]).strip("+") else size


def _likelier_mark(parts: list[re.Match[str]], unit: str) -> str:
    """Where three digits follow every mark. Money has no three decimals."""
    with_comma = [each.string for each in parts if "," in each["digits"]]
    is_mixed = with_comma and any("." in each["digits"] for each in parts)
    if re.fullmatch(_CURRENCY, unit) and not is_mixed:
        return "." if with_comma else ","
    if with_comma:
        raise AmbiguousError(with_comma[0], "has a comma that may mark decimals or thousands")
    return "."
