"""A table of numbers, categories, dates and gaps becomes a matrix; new rows follow its rules."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fastsrc._checks import listed, warn
from fastsrc._constants import Flags, Vector
from fastsrc._features.columns import has_heavy_tails
from fastsrc._inputs import cells
from fastsrc._inputs.matrices import Rows
from fastsrc._inputs.tables import Attributes
from fastsrc._inputs.texts import alike, key

_ROW_NUMBERS = ("", "unnamed0", "index", "level0", "indexlevel0")  # as pandas saves its index
_READERS: dict[str, Callable[[Any, NDArray[Any]], Vector]] = {
    "numbers": cells.as_numbers,
    "dates": cells.as_days,
}


class Rule(NamedTuple):
    """What is done with one column."""

    kind: str  # "numbers", "dates", "categories" or "ignored"
    note: str
    fill: float = 0.0  # for a gap
    scale: float = 1.0
    marks_gaps: bool = False  # in a further column
    levels: tuple[str, ...] = ()

    def read(self, name: Any, values: NDArray[Any]) -> Vector:
        """The column as numbers, or as places among the levels, with NaN for a gap."""
        if self.kind in _READERS:
            return _READERS[self.kind](name, values)
        place = {level: float(i) for i, level in enumerate(self.levels)}
        texts = cells.as_texts(name, values) if place else [""] * len(values)
        return np.array([place.get(text, np.nan) for text in texts])


class Encoder(NamedTuple):
    """A rule for each column."""

    names: list[Any]
    rules: list[Rule]

    @classmethod
    def fit(cls, table: Attributes) -> "Encoder":
        """Choose each column's rule by what it holds."""
        pairs = zip(table.names, table.columns, strict=True)
        encoder = cls(table.names, [_rule(*pair, pair[0] in table.categorical) for pair in pairs])
        if all(rule.kind == "ignored" for rule in encoder.rules):
            raise ValueError(f"{table.origin} has no column of numbers or categories; add one")
        return encoder

    @property
    def notes(self) -> dict[Any, str]:
        """What is done with each column."""
        return {name: rule.note for name, rule in zip(self.names, self.rules, strict=True)}

    def read(self, table: Attributes, fitted: str = "X") -> list[Vector]:
        """`Rule.read` for each column. They are matched by name, or in an array by place."""
        columns = table.columns
        if table.ids is not None and table.names != self.names:
            needed = {name for name, rule in zip(*self, strict=True) if rule.kind != "ignored"}
            if differing := (needed - set(table.names)) | (set(table.names) - set(self.names)):
                raise ValueError(
                    f"only one of {fitted} and {table.origin} has the columns "
                    f"{listed(differing, 5)}; give both the same ones"
                )
            by_name = dict(zip(table.names, columns, strict=True))
            columns = [by_name.get(name, columns[0]) for name in self.names]
        if len(columns) != len(self.rules):
            raise ValueError(
                f"{table.origin} has {len(columns)} columns but {fitted} has {len(self.rules)}; "
                "give both a row per observation, with the same features"
            )
        return [rule.read(name, each) for name, rule, each in zip(*self, columns, strict=True)]

    def transform(self, columns: list[Vector]) -> Rows:
        """From `read`: the numbers, the marks of their gaps, and an indicator for each category."""
        numbers, marks, indicators = [], [], []
        for rule, values in zip(self.rules, columns, strict=True):
            is_gap = np.isnan(values)
            if rule.kind in _READERS:
                filled = np.where(is_gap, rule.fill, values)
                numbers.append(
                    (filled - rule.fill) / rule.scale if rule.kind == "dates" else filled
                )
                marks += [is_gap * 1.0] * rule.marks_gaps
            elif rule.levels:
                rows = np.flatnonzero(~is_gap)
                entries = np.ones(len(rows)), (rows, values[rows].astype(np.int64))
                indicators.append(sparse.csr_array(entries, (len(values), len(rule.levels))))
        dense = [np.column_stack(numbers + marks)] if numbers else []
        if not indicators:
            return dense[0]
        return sparse.hstack([*map(sparse.csr_array, dense), *indicators], format="csr")


def has_values(columns: list[Vector]) -> Flags:
    """Which rows have anything but gaps."""
    is_filled = np.zeros(len(columns[0]), bool)
    for values in columns:
        is_filled |= ~np.isnan(values)
    return is_filled


def _rule(name: Any, values: NDArray[Any], is_categorical: bool) -> Rule:
    kind = "numbers"
    if values.dtype.kind not in "biuf":
        texts = cells.as_texts(name, values)
        kind = "text" if is_categorical else cells.kind_of(texts)
        if kind == "text":
            return _of_text(name, [text for text in texts if text], is_categorical)
    numbers = _READERS[kind](name, values)
    known = numbers[~np.isnan(numbers)]
    if not len(known):
        return Rule("ignored", "ignored, as it is empty")
    is_whole = len(known) == len(numbers) and not (known % 1).any()
    if key(str(name)) in _ROW_NUMBERS and is_whole and len(np.unique(known)) == len(known):
        warn(f"the column {name!r} is taken for a saved index, and ignored; rename it to use it")
        return Rule("ignored", "ignored, as it is a saved index")
    notes, gaps = [kind], len(numbers) - len(known)
    notes += ["with outliers, so regressions use their ranks"] * bool(
        has_heavy_tails(known[:, None])[0]
    )
    notes += [f"{gaps} gaps filled with the median and marked"] * (gaps > 0)
    scale = (float(known.std()) or 1.0) if kind == "dates" else 1.0
    return Rule(kind, ", ".join(notes), float(np.median(known)), scale, gaps > 0)


def _of_text(name: Any, texts: list[str], is_categorical: bool) -> Rule:
    levels = tuple(sorted(set(texts)))
    if cells.GAPS.issuperset(levels):
        return Rule("ignored", "ignored, as it is empty")
    if not is_categorical and len(texts) > 4 and len(levels) >= 0.9 * len(texts):
        return Rule("ignored", "ignored, as nearly every row has a text of its own")
    if twins := alike(levels):
        warn(
            f"{listed(twins, 4)} in the column {name!r} count as different categories; "
            "if they are not, write them alike"
        )
    return Rule("categories", f"{len(levels)} categories", levels=levels)
