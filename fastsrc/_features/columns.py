"""Columns of numbers, sorted by what they hold and put on one scale.

*Counts* are indicators, or mostly zero, and of one size: words, tags and categories. The rest are
*measurements*, such as an age or an income, each with a scale of its own.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fastsrc._constants import Flags, Matrix, Vector
from fastsrc._features.base import Features, NewRows, RowWise, Transformer, sample_of
from fastsrc._inputs.matrices import Rows, as_dense, as_sparse, unit_rows

_MOST_DEVIATIONS = 6.0
_SAMPLE, _QUANTILES = 5000, 256
_LARGEST_COUNT = 30.0  # times the usual one; a larger is clipped
_DWARFING = 30.0  # times the size of the median column
_LEAST_DEVIATION = 0.35  # so that a hundred rare indicators do not drown three measurements


def _sample(table: Rows) -> Rows:
    some = table if table.shape[0] <= _SAMPLE else table[sample_of(table.shape[0], _SAMPLE)]
    return some.astype(np.float64, copy=False)


def has_heavy_tails(table: Matrix) -> Flags:
    """For each column, whether some value lies so far out that it would set the scale."""
    sample, low, high = _sample(table), table.min(axis=0), table.max(axis=0)
    median = np.median(sample, axis=0)
    deviation = 1.48 * np.median(abs(sample - median), axis=0)
    has_two_values = ((sample == low) | (sample == high)).all(axis=0)
    return (np.maximum(high - median, median - low) / 8 > deviation) & ~has_two_values


def is_erased_by_unit_rows(table: Rows) -> bool:
    """Whether one column would be nearly all that scaling the rows to unit norm leaves."""
    entries = as_sparse(table[np.sort(sample_of(table.shape[0], _SAMPLE // 5))].astype(np.float64))
    filled, (unit, norms) = np.bincount(entries.indices), unit_rows(entries)
    if len(np.unique(norms[norms > 0])) < 2:
        return False
    is_used = filled >= 0.02 * entries.shape[0]
    sums = np.bincount(entries.indices, abs(entries.data) / abs(entries.data).max())
    sizes = np.sort(sums[is_used] / filled[is_used])
    is_dwarfing = len(sizes) > 0 and sizes[-1] > _DWARFING * sizes[(len(sizes) - 1) // 2]
    return bool(is_dwarfing or abs(unit).mean(axis=0).max() > 0.99 * np.mean(norms > 0))


@dataclass(unsafe_hash=True)
class ColumnKinds(Transformer):
    """The table as it is, with the places of its ``counts`` and of its ``measurements``."""

    source: Transformer

    def learn(self, features: Features) -> None:
        table = features.rows(self.source)
        is_dense = isinstance(table, np.ndarray)
        entries = as_sparse(_sample(table) if is_dense else table)
        width, logs = table.shape[1], np.log(abs(entries.data))
        filled = np.bincount(entries.indices, minlength=width)
        size = np.bincount(entries.indices, logs, width) / np.maximum(filled, 1)
        varies = np.bincount(entries.indices, abs(logs - size[entries.indices]) > 1e-9, width) > 0
        share, is_used = filled / entries.shape[0], filled > 0
        if is_dense and not is_used.all():  # the sample may miss a rare entry
            is_used = np.asarray(table.any(axis=0))
        is_count = is_used & ((share <= 0.5) | ~varies)
        usual = np.median(size[is_count]) if is_count.any() else 0.0
        is_count &= (share < 0.02) | (abs(size - usual) < np.log(10))
        self.usual = float(np.exp(usual))
        self.counts = np.flatnonzero(is_count)
        self.measurements = np.flatnonzero(is_used & ~is_count)
        self.fullest = self.counts[np.argsort(-filled[self.counts], kind="stable")]

    def fit(self, features: Features) -> Rows:
        return features.rows(self.source)

    def transform(self, new: NewRows, features: Features) -> Rows:
        return features.transform(self.source, new)


@dataclass(unsafe_hash=True)
class Counts(RowWise):
    """The columns of counts, or the ``most`` that are fullest, as multiples of the usual count."""

    source: ColumnKinds
    most: int | None = None

    def learn(self, features: Features) -> None:
        kinds = features.fitted(self.source)
        self.columns, self.usual = np.sort(kinds.fullest[: self.most]), kinds.usual

    def apply(self, *parts: Any) -> Rows:
        counts = as_sparse(parts[0][:, self.columns]).astype(np.float64)
        counts.data = (counts.data / self.usual).clip(-_LARGEST_COUNT, _LARGEST_COUNT)
        return counts


@dataclass(unsafe_hash=True)
class Measurements(RowWise):
    """The other columns as standard scores. One with heavy tails is first replaced by its ranks."""

    source: ColumnKinds

    def learn(self, features: Features) -> None:
        self.columns = features.fitted(self.source).measurements
        # An outlier that the sample misses sets no scale, and is clipped.
        table, self.ranks = self._own(features.sample(self.source)).astype(np.float64), {}
        for column in np.flatnonzero(has_heavy_tails(table)):
            ordered = np.sort(table[:, column])
            knots = np.unique(ordered[np.linspace(0, len(ordered) - 1, _QUANTILES).astype(int)])
            below = (ordered.searchsorted(knots) + ordered.searchsorted(knots, "right")) / 2
            self.ranks[column] = knots, np.log(below / (len(ordered) - below))  # logistic scores
        self.scaler = Scaler.fit(self._ranked(table))

    def apply(self, *parts: Any) -> Rows:
        return self.scaler.scores(self._ranked(self._own(parts[0])))

    def _own(self, table: Rows) -> Matrix:
        own = table if len(self.columns) == table.shape[1] else table[:, self.columns]
        return as_dense(own)

    def _ranked(self, table: Matrix) -> Matrix:
        table = table.astype(np.float64) if self.ranks else table
        for column, (knots, scores) in self.ranks.items():
            table[:, column] = np.interp(table[:, column], knots, scores)
        return table


@dataclass
class Scaler:
    """Mean 0 and variance 1 for each column, with outliers clipped."""

    mean: Vector
    factor: Vector

    @classmethod
    def fit(cls, table: NDArray[Any], least_deviation: float = 0.0) -> "Scaler":
        largest = np.maximum(table.max(axis=0), -table.min(axis=0))
        unit = 2.0 ** np.frexp(largest.astype(np.float64))[1].clip(-1000, 1000)
        shrunk = table / unit  # keeps the squares finite
        mean, deviation = shrunk.mean(axis=0) * unit, shrunk.std(axis=0)
        is_constant = deviation < (1e-6 if table.dtype == np.float32 else 1e-12)
        return cls(
            mean, 1 / np.where(is_constant, np.inf, (deviation * unit).clip(least_deviation))
        )

    def scores(self, table: NDArray[Any]) -> Matrix:
        from fastsrc._kernels.linalg.standard_scores import standard_scores

        if not self.mean.shape == self.factor.shape == table.shape[1:]:  # the kernel trusts them
            raise ValueError("the model's scales do not fit its attributes; fit and save it again")
        out = np.empty(table.shape)
        standard_scores(
            np.require(table, None, ["C", "W"]), self.mean, self.factor, _MOST_DEVIATIONS, out
        )
        return out


@dataclass(unsafe_hash=True)
class Standardised(RowWise):
    """Standard scores. Each column of counts, or of a mean ``like`` some, varies as those do."""

    source: Transformer
    like: Transformer | None = None

    @property
    def is_copy(self) -> bool:
        return self.like is not None

    def learn(self, features: Features) -> None:
        least = _LEAST_DEVIATION * isinstance(self.source, Counts)
        self.scaler = Scaler.fit(as_dense(features.sample(self.source)), least)
        if (like := self.like) is not None:
            key = "deviations", like
            self.scaler.factor *= features.memo.recall(
                key, lambda: features.sample(like).std(axis=0)
            )

    def apply(self, *parts: Any) -> Rows:
        return self.scaler.scores(as_dense(parts[0]))


@dataclass(unsafe_hash=True)
class SideBySide(RowWise):
    """Tables joined by their rows, each times its factor."""

    sources: tuple[Transformer, ...]
    factors: tuple[float, ...] | None = None
    is_sparse: bool = False

    def inputs(self) -> tuple[Transformer, ...]:
        return self.sources

    @property
    def is_copy(self) -> bool:
        return not self.is_sparse

    def apply(self, *parts: Any) -> Rows:
        if self.factors is not None:
            parts = tuple(part * factor for part, factor in zip(parts, self.factors, strict=True))
        if not self.is_sparse:
            return np.hstack(parts)
        whole = sparse.hstack([as_sparse(part) for part in parts], format="csr")
        whole.eliminate_zeros()
        return whole


@dataclass(unsafe_hash=True)
class WithOnes(RowWise):
    """A further column of ones, by which a unit row still shows the size of a lone column."""

    source: Transformer

    def apply(self, *parts: Any) -> Rows:
        return np.column_stack([as_dense(parts[0]), np.ones(parts[0].shape[0])])


@dataclass(unsafe_hash=True)
class LogDegree(Transformer):
    """One column: log(1 + the number of neighbours)."""

    edges: Transformer

    def fit(self, features: Features) -> Rows:
        return np.log1p(np.diff(as_sparse(features.rows(self.edges)).indptr))[:, None]

    def transform(self, new: NewRows, features: Features) -> Rows:
        return np.log1p(np.diff(as_sparse(features.transform(self.edges, new)).indptr))[:, None]
