"""A table of numbers, categories, dates, text and gaps becomes a matrix, by rules that it keeps."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fastsrc._checks import warn
from fastsrc._constants import Flags, Integers, Vector
from fastsrc._features.columns import has_heavy_tails
from fastsrc._inputs import cells
from fastsrc._inputs.matrices import Rows, as_dense, column_order
from fastsrc._inputs.tables import Attributes, names_ids
from fastsrc._inputs.texts import GAPS, folded, key
from fastsrc._inputs.words import vocabulary, word_indicators, words_of

_EMPTY, _DAY = "ignored, as it is empty", 86_400_000  # in milliseconds
_ROW_NUMBERS = ("", "unnamed0", "index", "level0", "indexlevel0")  # as pandas saves its index
# Texts that recur are free text only if they are more than so many, of so many words on average.
_MOST_PHRASES, _PHRASE = 30, 3
_READERS: dict[str, Callable[..., cells.Values]] = {
    "numbers": cells.as_numbers,
    "dates": cells.as_days,
}


class Rule(NamedTuple):
    """What is done with one column."""

    kind: str  # "numbers", "dates", "categories", "words" or "ignored"
    note: str
    fill: float = 0.0  # for a gap
    scale: float = 1.0
    marks_gaps: bool = False  # in a further column
    levels: tuple[str, ...] = ()  # the categories, or the vocabulary
    form: tuple[str, ...] = ()  # of amounts or dates, for new rows that do not show it

    @property
    def is_numeric(self) -> bool:
        return self.kind in _READERS

    def read(self, name: Any, values: NDArray[Any]) -> NDArray[Any]:
        """The column as numbers, places among the levels or free text, with NaN for a gap."""
        if self.is_numeric:
            return _READERS[self.kind](name, values, *self.form).values
        if not self.levels:
            return np.full(len(values), np.nan)
        texts = cells.as_texts(name, values)
        if self.kind == "words":
            return np.array([text or np.nan for text in texts], object)
        place = {folded(level): i for i, level in enumerate(self.levels)}
        if values.dtype.kind in "iuf":  # pandas has read 01 as 1
            place = {each.lstrip("0") or "0": i for each, i in place.items()} | place
        place |= {level: i for i, level in enumerate(self.levels)}
        own = {text: place.get(text, place.get(folded(text), np.nan)) for text in set(texts)}
        return np.array([own[text] for text in texts], np.float64)


class Encoder(NamedTuple):
    """A rule for each column."""

    names: list[Any]
    rules: list[Rule]

    @classmethod
    def fit(cls, table: Attributes) -> "Encoder":
        """Choose each column's rule by what it holds."""
        encoder = cls(table.names, [_rule(table, place) for place in range(len(table.names))])
        if all(rule.kind == "ignored" for rule in encoder.rules):
            raise ValueError(
                f"{table.origin} has no column of numbers, categories or words; add one"
            )
        return encoder

    @property
    def notes(self) -> dict[Any, str]:
        """What is done with each column."""
        return {name: rule.note for name, rule in zip(self.names, self.rules, strict=True)}

    @property
    def n_numbers(self) -> int:
        """The columns of `transform` that come before its indicators."""
        return sum(rule.is_numeric + rule.marks_gaps for rule in self.rules)

    @property
    def column_names(self) -> list[Any]:
        """Those of the columns of `transform`."""
        names = [name for name, rule in zip(*self, strict=True) if rule.is_numeric]
        names += [f"{name} is missing" for name, rule in zip(*self, strict=True) if rule.marks_gaps]
        return names + [
            f"{name} has {level}" if rule.kind == "words" else f"{name} is {level}"
            for name, rule in zip(*self, strict=True)
            for level in rule.levels
        ]

    @property
    def is_word(self) -> Flags:
        """For each column of `transform`."""
        kinds = [False, *(rule.kind == "words" for rule in self.rules)]
        return np.repeat(kinds, [self.n_numbers, *(len(rule.levels) for rule in self.rules)])

    def read(self, table: Attributes, fitted: str = "X") -> list[Vector]:
        """`Rule.read` for each column. They are matched by name, or in an array by place."""
        places = self._places(table, fitted)

        def column(name: Any, rule: Rule, place: int) -> Vector:
            texts, rows = table.written.get(table.names[place], (table.columns[place], slice(None)))
            if table.decimal_mark and rule.kind == "numbers":
                rule = rule._replace(form=(table.decimal_mark, *rule.form[1:]))
            return rule.read(name, texts)[rows]

        return list(map(column, *self, places))

    def columns_of(self, matrix: Rows) -> list[Vector]:
        """What `transform` made some rows of, but for the scale of dates, and for text."""
        numeric = [i for i, rule in enumerate(self.rules) if rule.is_numeric]
        marked = [i for i in numeric if self.rules[i].marks_gaps]
        start = len(numeric) + len(marked)
        columns = [np.full(matrix.shape[0], np.nan) for _ in self.rules]
        for i, values in zip(numeric + marked, as_dense(matrix[:, :start]).T, strict=True):
            is_first = np.isnan(columns[i]).all()
            columns[i] = values.copy() if is_first else np.where(values, np.nan, columns[i])
        for i, rule in enumerate(self.rules):
            if rule.levels:
                rows, levels = matrix[:, start : (start := start + len(rule.levels))].nonzero()
                columns[i][rows] = np.nan if rule.kind == "words" else levels
        return columns

    def merged(
        self, matrix: Rows, texts: Mapping[Any, Any], table: Attributes, rows: Integers, count: int
    ) -> Attributes:
        """The table that was encoded, of ``count`` rows, with those of another at ``rows``."""
        columns, places = [], self._places(table, "the model")
        for name, rule, old, new, place in zip(
            *self, self.columns_of(matrix), self.read(table, "the model"), places, strict=True
        ):
            whole = np.full(count, np.nan, new.dtype)
            whole[: len(old)] = (
                old * rule.scale + rule.fill if rule.kind == "dates" else texts.get(name, old)
            )
            whole[rows] = new
            if rule.kind == "dates":
                whole = (whole * _DAY).round().astype("datetime64[ms]")
            elif rule.kind == "categories":
                whole = np.array([*rule.levels, None])[np.nan_to_num(whole, nan=-1).astype(int)]
            if place >= 0 and (rule.kind == "categories" or rule.note == _EMPTY):
                whole = whole.astype(object)
                whole[rows[np.isnan(new)]] = table.columns[place][np.isnan(new)]
            columns.append(whole)
        categorical = (name for name, rule in zip(*self, strict=True) if rule.kind == "categories")
        return Attributes(None, self.names, columns, table.origin, frozenset(categorical))

    def in_forms_of(self, earlier: "Encoder") -> "Encoder":
        """After `merged`, which shows neither how a column was written nor an ignored one."""
        rules = [
            old if old.kind == new.kind == "ignored" else new._replace(form=old.form or new.form)
            for old, new in zip(earlier.rules, self.rules, strict=True)
        ]
        return self._replace(rules=rules)

    def _places(self, table: Attributes, fitted: str) -> list[int]:
        """An ignored column may be absent. A file may have others, such as one for the labels."""
        if table.ids is None or table.names == self.names:
            if len(table.names) != len(self.rules):
                raise ValueError(
                    f"{table.origin} has {len(table.names)} columns but {fitted} has "
                    f"{len(self.rules)}; give both a row per observation, with the same features"
                )
            return list(range(len(self.rules)))
        own = {folded(str(name)) for name in self.names}
        offered = {folded(str(name)) for name in table.names}
        wanted = [
            n
            for n, rule in zip(*self, strict=True)
            if rule.kind != "ignored" or folded(str(n)) in offered
        ]
        kept = [
            i
            for i, n in enumerate(table.names)
            if folded(str(n)) in own or not (table.is_file or names_ids(n))
        ]
        order = column_order([table.names[i] for i in kept], wanted, f"{fitted} and {table.origin}")
        place = {name: kept[i] for name, i in zip(wanted, order, strict=True)}
        return [place.get(name, -1) for name in self.names]

    def transform(self, columns: list[Vector]) -> Rows:
        """From `read`: the numbers, marks of their gaps, and indicators of categories and words."""
        numbers, marks, indicators = [], [], []
        for rule, values in zip(self.rules, columns, strict=True):
            is_gap = values != values
            if rule.is_numeric:
                filled = np.where(is_gap, rule.fill, values)
                numbers.append(
                    (filled - rule.fill) / rule.scale if rule.kind == "dates" else filled
                )
                marks += [is_gap * 1.0] * rule.marks_gaps
            elif rule.kind == "words":
                indicators.append(word_indicators(np.where(is_gap, "", values), rule.levels))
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
        is_filled |= values == values
    return is_filled


def _rule(table: Attributes, place: int) -> Rule:
    name, values, kind = table.names[place], table.columns[place], "numbers"
    if values.dtype.kind not in "biuf":
        texts, is_categorical = cells.as_texts(name, values), name in table.categorical
        kind = "text" if is_categorical else cells.kind_of(texts)
        if kind == "text":
            return _of_text([text for text in texts if text], is_categorical)
    mark = [table.decimal_mark] * (kind == "numbers")
    numbers, form = _READERS[kind](name, values, *mark)
    if name in table.written:
        form = _READERS[kind](name, table.written[name][0], *mark).form
    known = numbers[~np.isnan(numbers)]
    if not len(known):
        return Rule("ignored", _EMPTY)
    is_index = key(str(name)) in _ROW_NUMBERS
    if (is_index or names_ids(name)) and len(np.unique(known[known % 1 == 0])) == len(numbers):
        if is_index:
            warn(
                f"the column {name!r} is taken for a saved index, and ignored; rename it to use it"
            )
        return Rule("ignored", f"ignored, as it {'is a saved index' if is_index else 'holds ids'}")
    notes, gaps = [kind], len(numbers) - len(known)
    notes += ["with outliers, so regressions use their ranks"] * bool(
        has_heavy_tails(known[:, None])[0]
    )
    notes += [f"{gaps} gaps filled with the median and marked"] * (gaps > 0)
    scale = (float(known.std()) or 1.0) if kind == "dates" else 1.0
    return Rule(kind, ", ".join(notes), float(np.median(known)), scale, gaps > 0, (), form)


def _of_text(texts: list[str], is_categorical: bool) -> Rule:
    spellings = sorted(set(texts), reverse=True)
    levels = tuple(sorted({folded(text): text for text in spellings}.values()))
    if GAPS.issuperset(spellings):
        return Rule("ignored", _EMPTY)
    is_own = len(texts) > 4 and len(levels) >= 0.9 * len(texts)
    if not is_categorical and (is_own or len(levels) > _MOST_PHRASES):
        words = words_of(levels)
        is_prose = np.mean([*map(len, words)]) >= _PHRASE and 10 * len(levels) > len(texts)
        if (is_own or is_prose) and (known := vocabulary(words)):
            return Rule("words", f"free text, as {len(known)} words", levels=known)
        if is_own:
            return Rule("ignored", "ignored, as nearly every row has a text of its own")
    return Rule("categories", f"{len(levels)} categories", levels=levels)
