"""A transformer is fitted to the observations once, and can then describe new rows the same way."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np
from scipy import sparse

from fastsrc._constants import Flags, Integers, Vector
from fastsrc._inputs.matrices import Rows, edges_only, unit_rows
from fastsrc._inputs.observations import Observations
from fastsrc._memo import Memo
from fastsrc._runtime.scheduler import Scheduler

MANY_ROWS = 20_000  # beyond this, dense features are made in blocks, and propagated in float32


@dataclass(frozen=True, eq=False)
class NewRows:
    """Observations that came after the fit. New vertices are not linked to each other."""

    matrix: Rows  # rows of a table, or each new vertex's edges to the old ones
    incoming: Rows | None = None  # the edges back, where they differ
    attributes: Rows | None = None
    has_attributes: Flags | bool = False
    relations: Mapping[Any, "NewRows"] = field(default_factory=dict)  # the same, in each alone
    things: Any = None  # in one that is two-mode: theirs, where new ones have further columns
    # Their features, which a blend's members share.
    memo: Memo = field(default_factory=Memo, init=False)

    @property
    def reversed(self) -> "NewRows":
        """The same vertices, with each edge turned round."""
        if (incoming := self.incoming) is None:
            return self
        turned = {name: each.reversed for name, each in self.relations.items()}
        return self.memo.recall(
            "reversed", lambda: NewRows(incoming, self.matrix, relations=turned)
        )

    def part(self, rows: Integers) -> "NewRows":
        """Some of them."""
        own = {
            name: each[rows]
            for name, each in vars(self).items()
            if isinstance(each, np.ndarray | sparse.sparray)
        }
        relations = {name: each.part(rows) for name, each in self.relations.items()}
        return replace(self, **own, relations=relations)  # type: ignore[arg-type]


class Transformer(ABC):
    """A dataclass of options, by which it is hashed. `Features` fits a copy of it."""

    rows: Any  # what `fit` returned

    @property
    def is_copy(self) -> bool:
        """Whether its rows are so quickly made from its inputs' that they are not worth keeping."""
        return False

    def learn(self, features: "Features") -> None:  # noqa: B027
        """Set the attributes that are estimated from the observations. A saved model has them."""

    @abstractmethod
    def fit(self, features: "Features") -> Rows | None:
        """A row for each observation."""

    @abstractmethod
    def transform(self, new: NewRows, features: "Features") -> Rows:
        """The same columns for new rows, with nothing learnt from them."""

    def inputs(self) -> tuple["Transformer", ...]:
        """The transformers whose rows this one reads."""
        return tuple(each for each in vars(self).values() if isinstance(each, Transformer))


class RowWise(Transformer):
    """Each row comes from the same row of its inputs, so a large table need not be stored."""

    source: Any

    def inputs(self) -> tuple[Transformer, ...]:
        return (self.source,)

    @abstractmethod
    def apply(self, *parts: Any) -> Rows:
        """Some rows, from those of the inputs, which it must not change."""

    def fit(self, features: "Features") -> None:
        """The rows wait until they are needed."""

    def transform(self, new: NewRows, features: "Features") -> Rows:
        return self.apply(*(features.transform(each, new) for each in self.inputs()))


Kind = TypeVar("Kind", bound=Transformer)


class Features:
    """The fitted transformers of some observations, which every fold and member shares."""

    def __init__(self, observations: Observations, n_jobs: int = 1) -> None:
        self.observations, self.memo = observations, Memo()
        self.scheduler = Scheduler(n_jobs=n_jobs, progress=False)
        self.is_large = observations.ids.count > MANY_ROWS
        self.learnt: dict[Transformer, dict[str, Any]] = {}  # no cache, so a pickle has it

    def fitted(self, transformer: Kind) -> Kind:
        """The transformer with these options, fitted now if it was not before."""

        def fit() -> Kind:
            own = copy(transformer)
            if transformer not in self.learnt:
                own.learn(self)
                names = vars(own).keys() - vars(transformer).keys()
                self.learnt[transformer] = {name: vars(own)[name] for name in sorted(names)}
            vars(own).update(self.learnt[transformer])
            own.rows = own.fit(self)
            return own

        return self.memo.recall(transformer, fit)

    def rows(self, transformer: Transformer) -> Rows:
        """A row for each observation. Nothing may write to them."""
        own: Any = self.fitted(transformer)
        if own.rows is None:
            own.rows = own.apply(*map(self.rows, own.inputs()))
        return own.rows

    def on_demand(self, transformer: Transformer) -> Any:
        """The same, but many rows are made only as they are indexed."""
        own: Any = self.fitted(transformer)
        is_lazy = self.is_large or (own.is_copy and self.observations.ids.count > MANY_ROWS // 4)
        if own.rows is not None or not is_lazy:
            return self.rows(transformer)
        return _OnDemand(own, [self.on_demand(each) for each in own.inputs()])

    def sample(self, transformer: Transformer) -> Rows:
        """The rows that a scale is learnt from: all of them, or very many at random."""
        rows = self.on_demand(transformer)
        if self.is_large:
            return rows[np.sort(sample_of(rows.shape[0], MANY_ROWS // 2))]
        return rows[:] if isinstance(rows, _OnDemand) else rows

    def transform(self, transformer: Transformer, new: NewRows) -> Rows:
        """A row for each new one. Nothing may write to them."""
        return new.memo.recall(transformer, lambda: self.fitted(transformer).transform(new, self))

    def learnt_by(self, transformer: Transformer) -> dict[Transformer, dict[str, Any]]:
        """What this transformer, and all that it reads, have learnt so far."""
        found = {transformer: self.learnt[transformer]} if self.learnt.get(transformer) else {}
        for each in transformer.inputs():
            found |= self.learnt_by(each)
        return found


class _OnDemand:
    def __init__(self, transformer: RowWise, inputs: list[Any]) -> None:
        self.transformer, self.inputs = transformer, inputs
        self.shape = inputs[0].shape[0], self[:1].shape[1]

    def __getitem__(self, wanted: Any) -> Rows:
        return self.transformer.apply(*(each[wanted] for each in self.inputs))


def sample_of(count: int, most: int) -> Integers:
    """Random rows, since evenly spaced ones could follow a period in their order."""
    return np.random.default_rng(0).choice(count, min(count, most), replace=False)


def noise(first: Integers, second: Integers) -> Vector:
    """From 0 to 1, and fixed for each pair, so that no fold or order changes it."""
    mixed = first.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) + second.astype(np.uint64)
    for _ in range(2):
        mixed = (mixed ^ (mixed >> 31)) * np.uint64(0xBF58476D1CE4E5B9)
    return (mixed >> 11) / 2.0**53


@dataclass(unsafe_hash=True)
class Table(Transformer):
    """A graph's attributes or, where there are none, the matrix itself."""

    weighted: bool = True

    def fit(self, features: Features) -> Rows:
        given = features.observations
        return self.transform(NewRows(given.matrix, attributes=given.attributes), features)

    def transform(self, new: NewRows, features: Features) -> Rows:
        table = new.matrix if new.attributes is None else new.attributes
        return table if self.weighted else edges_only(table)


@dataclass(unsafe_hash=True)
class UnitRows(RowWise):
    """Rows scaled to unit norm."""

    source: Transformer

    def apply(self, *parts: Any) -> Rows:
        return unit_rows(parts[0].astype(np.float64, copy=False))[0]
