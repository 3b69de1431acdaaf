"""How programs and people spell ids, gaps and column names."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from decimal import Decimal

ID_NAME = re.compile("(node|vertex|user)?(id|name)|node|vertex|user")
TOTAL = re.compile(r"(?i)(grand )?(totals?|sum):?")
GAP_MARKERS = frozenset({"NA", "N/A", "NaN", "nan", "NULL", "None", "#N/A", "?"})
_AS_FLOAT = re.compile(r"-?\d{1,30}\.0+|-?\d(\.\d{1,30})?[eE]\+\d\d?")  # pandas' 2.0, R's 1e+05


def as_whole_number(text: str) -> str:
    """A whole number that was written as a float, in digits; any other text as it is."""
    if _AS_FLOAT.fullmatch(text) and (value := Decimal(text)) == int(value):
        return str(int(value))
    return text


def folded(text: str) -> str:
    """The text without what programs change unasked: case, and how accents and numbers look."""
    return unicodedata.normalize("NFKC", as_whole_number(text)).casefold()


def key(name: str) -> str:
    """A column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())


def alike(texts: Collection[str]) -> list[str]:
    """Those of some distinct texts that differ from another only as `folded` ignores."""
    spellings = Counter(map(folded, texts))
    return sorted(text for text in texts if spellings[folded(text)] > 1)
