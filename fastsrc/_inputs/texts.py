"""How programs and people spell ids, gaps and column names, and how text stays text in CSV."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from decimal import Decimal

ID_NAME = re.compile("(node|vertex|user)?(id|name)|node|vertex|user")
WEIGHT_NAMES = ("weight", "edgeweight", "weights", "w", "wt")
TOTAL = re.compile(r"(?i)(grand )?(totals?|sum):?")
GAPS = frozenset({"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT", "?"})
GAPS |= {"NULL", "null", "None"}

_END = "(node|vertex|id|user|name)"
_SOURCE = re.compile(f"(source|src|from|start|origin|sender){_END}*|{_END}+(1|a|from)")
_TARGET = re.compile(f"(target|tgt|dst|dest|destination|to|end|receiver){_END}*|{_END}+(2|b|to)")
_AS_FLOAT = re.compile(r"-?\d{1,30}\.0+|-?\d(\.\d{1,30})?[eE]\+\d\d?")  # pandas' 2.0, R's 1e+05
_SIGNED_NUMBER = re.compile(r"'*[+-]((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?)?")
# A spreadsheet that splits on another separator starts new cells there, whatever the quoting.
_FORMULA = r"""(?='*\s*[=+\-@]|'*[\t\r])""", r"""(?='*[ "]*[=+\-@])"""


class CellError(ValueError):
    """A text that cannot be read. Whoever catches it says where the text stands."""

    def __init__(self, text: str, problem: str) -> None:
        super().__init__(f"{text!r:.60} {problem}")
        self.text = text


def as_whole_number(text: str) -> str:
    """A whole number that was written as a float, in digits; any other text as it is."""
    if _AS_FLOAT.fullmatch(text) and (value := Decimal(text)) == int(value):
        return str(int(value))
    return text


def tidied(text: str) -> str:
    """The text without what no reader can see: outer or repeated spaces, and Unicode's forms."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


def folded(text: str) -> str:
    """The same, also without what programs change unasked: case, and how numbers look."""
    return unicodedata.normalize("NFKC", as_whole_number(" ".join(text.split()))).casefold()


def key(name: str) -> str:
    """A column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def alike(texts: Collection[str]) -> list[str]:
    """Those of some distinct texts that differ from another only as `folded` ignores."""
    spellings = Counter(map(folded, texts))
    if len(spellings) == len(texts):
        return []
    twins = (text for text in texts if spellings[folded(text)] > 1)
    return sorted(twins, key=lambda text: (folded(text), text))


def escaped(text: str) -> str:
    """With a ' wherever a spreadsheet would start a formula."""
    if _SIGNED_NUMBER.fullmatch(text):
        return text
    return re.sub(rf"\A{_FORMULA[0]}|(?<=[;\t\r\n]){_FORMULA[1]}", "'", text)


def unescaped(text: str) -> str:
    """The text that was `escaped` to this."""
    if "'" not in text or _SIGNED_NUMBER.fullmatch(text):
        return text
    return re.sub(rf"\A'{_FORMULA[0]}|(?<=[;\t\r\n])'{_FORMULA[1]}", "", text)


def named_ends(keys: Sequence[str]) -> tuple[int, int] | None:
    """The columns whose names say that they are the source and the target."""
    source, target = (
        next((i for i, name in enumerate(keys) if end.fullmatch(name)), None)
        for end in (_SOURCE, _TARGET)
    )
    return None if source is None or target is None else (source, target)
