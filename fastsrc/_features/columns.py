"""Columns of numbers, sorted by what they hold and put on one scale.

*Counts* are indicators, or mostly zero, and of one size: words, tags and categories. The rest are
*measurements*, such as an age or an income, each with a scale of its own.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from fastsrc._checks import warn
from fastsrc._constants import Flags, Matrix
from fastsrc._features.base import Features, NewRows, Transformer
from fastsrc._inputs.matrices import Rows, as_dense, as_sparse, unit_rows
from fastsrc._runtime.memory import blocks

_MOST_DEVIATIONS = 6.0
_SAMPLE, _QUANTILES = 5000, 256
_LARGEST_COUNT = 30.0  # times the usual one; a larger is clipped
_LEAST_DEVIATION = 0.35  # so that a hundred rare indicators do not drown three measurements


def _sample(table: Rows) -> Rows:
    """Random rows, since evenly spaced ones could follow a period in their order."""
    count = table.shape[0]
    return (
        table if count <= _SAMPLE else table[np.random.default_rng(0).integers(count, size=_SAMPLE)]
    )


def has_heavy_tails(table: Matrix) -> Flags:
    """For each column, whether some value lies so far out that it would set the scale."""
    sample, low, high = _sample(table), table.min(axis=0), table.max(axis=0)
    median = np.median(sample, axis=0)
    deviation = 1.48 * np.median(abs(sample - median), axis=0)
    has_two_values = ((sample == low) | (sample == high)).all(axis=0)
    return (np.maximum(high - median, median - low) / 8 > deviation) & ~has_two_values


def warn_if_erased(table: Rows) -> None:
    """Warn if the rows differ by little but their length, which scaling them to unit norm loses."""
    unit, norms = unit_rows(_sample(table))
    if len(np.unique(norms[norms > 0])) < 2:
        return
    if abs(unit).mean(axis=0).max() > 0.99 * np.mean(norms > 0):
        warn(
            "this method scales each row of features to unit norm, which erases the attributes, "
            'because one column makes up nearly all of each row; use method="blend"'
        )


@dataclass(unsafe_hash=True)
class ColumnKinds(Transformer):
    """The table as it is, with the places of its ``counts`` and of its ``measurements``."""

    source: Transformer

    def fit(self, features: Features) -> Rows:
        table = features.rows(self.source)
        is_dense = isinstance(table, np.ndarray)
        entries = as_sparse(_sample(table) if is_dense else table)
        width, logs = table.shape[1], np.log(abs(entries.data))
        filled = np.bincount(entries.indices, minlength=width)
        size = np.bincount(entries.indices, logs, width) / np.maximum(filled, 1)
        varies = np.bincount(entries.indices, abs(logs - size[entries.indices]) > 1e-9, width) > 0
        share, is_used = filled / entries.shape[0], table.any(axis=0) if is_dense else filled > 0
        is_count = is_used & ((share <= 0.5) | ~varies)
        usual = np.median(size[is_count]) if is_count.any() else 0.0
        is_count &= (share < 0.02) | (abs(size - usual) < np.log(10))
        self.usual = float(np.exp(usual))
        self.counts, self.measurements = (
            np.flatnonzero(is_count),
            np.flatnonzero(is_used & ~is_count),
        )
        self.fullest = self.counts[np.argsort(-filled[self.counts], kind="stable")]
        return table

    def transform(self, new: NewRows, features: Features) -> Rows:
        return features.transform(self.source, new)


@dataclass(unsafe_hash=True)
class Counts(Transformer):
    """The columns of counts, or the ``most`` that are fullest, as multiples of the usual count."""

    kinds: ColumnKinds
    most: int | None = None

    def fit(self, features: Features) -> Rows:
        return self._of(features.rows(self.kinds), features)

    def transform(self, new: NewRows, features: Features) -> Rows:
        return self._of(features.transform(self.kinds, new), features)

    def _of(self, table: Rows, features: Features) -> Rows:
        kinds = features.fitted(self.kinds)
        counts = as_sparse(table[:, np.sort(kinds.fullest[: self.most])])
        values = (counts.data / kinds.usual).clip(-_LARGEST_COUNT, _LARGEST_COUNT)
        return sparse.csr_array((values, counts.indices, counts.indptr), counts.shape)


@dataclass(unsafe_hash=True)
class Measurements(Transformer):
    """The other columns as standard scores. One with heavy tails is first replaced by its ranks."""

    kinds: ColumnKinds

    def fit(self, features: Features) -> Rows:
        table = self._own(features.rows(self.kinds), features)
        self.ranks = {}
        for column in np.flatnonzero(has_heavy_tails(table)):
            ordered = np.sort(_sample(table[:, column]))
            knots = np.unique(ordered[np.linspace(0, len(ordered) - 1, _QUANTILES).astype(int)])
            below = (ordered.searchsorted(knots) + ordered.searchsorted(knots, "right")) / 2
            self.ranks[column] = knots, np.log(below / (len(ordered) - below))  # logistic scores
        self.scaler = _Scaler(self._ranked(table))
        return self.scaler.scores(table)

    def transform(self, new: NewRows, features: Features) -> Rows:
        table = self._own(features.transform(self.kinds, new), features)
        return self.scaler.scores(self._ranked(table))

    def _own(self, table: Rows, features: Features) -> Matrix:
        columns = features.fitted(self.kinds).measurements
        return (
            table.take(columns, axis=1)
            if isinstance(table, np.ndarray)
            else table[:, columns].toarray()
        )

    def _ranked(self, table: Matrix) -> Matrix:
        for column, (knots, scores) in self.ranks.items():
            table[:, column] = np.interp(table[:, column], knots, scores)
        return table


class _Scaler:
    """Mean 0 and variance 1 for each column, with outliers clipped."""

    def __init__(self, table: Matrix, least_deviation: float = 0.0) -> None:
        largest = np.maximum(table.max(axis=0), -table.min(axis=0))
        unit = 2.0 ** np.frexp(largest)[1].clip(-1000, 1000)  # keeps the squares finite
        runs = blocks(*table.shape)
        mean = sum((table[run] / unit).sum(axis=0) for run in runs) / len(table)
        squares = sum(((table[run] / unit - mean) ** 2).sum(axis=0) for run in runs)
        deviation = np.sqrt(squares / len(table))
        self.mean = mean * unit
        self.deviation = np.where(
            deviation < 1e-12, np.inf, (deviation * unit).clip(least_deviation)
        )

    def scores(self, table: Matrix) -> Matrix:
        """In place."""
        table -= self.mean
        table /= self.deviation
        return table.clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS, out=table)


@dataclass(unsafe_hash=True)
class Standardised(Transformer):
    """Standard scores. Each column of counts, or of a mean ``like`` some, varies as those do."""

    source: Transformer
    like: Transformer | None = None

    def fit(self, features: Features) -> Rows:
        table = np.array(as_dense(features.rows(self.source)))
        self.scaler = _Scaler(table, _LEAST_DEVIATION * isinstance(self.source, Counts))
        if self.like is not None:
            self.scaler.deviation /= as_dense(features.rows(self.like)).std(axis=0).clip(1e-12)
        return self.scaler.scores(table)

    def transform(self, new: NewRows, features: Features) -> Rows:
        return self.scaler.scores(np.array(as_dense(features.transform(self.source, new))))


@dataclass(unsafe_hash=True)
class SideBySide(Transformer):
    """Dense tables, each times its factor."""

    sources: tuple[Transformer, ...]
    factors: tuple[float, ...] | None = None

    def fit(self, features: Features) -> Rows:
        return self._joined([features.rows(each) for each in self.sources])

    def transform(self, new: NewRows, features: Features) -> Rows:
        return self._joined([features.transform(each, new) for each in self.sources])

    def _joined(self, parts: list[Rows]) -> Rows:
        if self.factors is not None:
            parts = [part * factor for part, factor in zip(parts, self.factors, strict=True)]
        return parts[0] if len(parts) == 1 else np.hstack([as_dense(part) for part in parts])


@dataclass(unsafe_hash=True)
class LogDegree(Transformer):
    """One column: log(1 + the number of neighbours)."""

    edges: Transformer

    def fit(self, features: Features) -> Rows:
        return np.log1p(np.diff(as_sparse(features.rows(self.edges)).indptr))[:, None]

    def transform(self, new: NewRows, features: Features) -> Rows:
        return np.log1p(np.diff(as_sparse(features.transform(self.edges, new)).indptr))[:, None]
