"""A transformer is fitted to the observations once, and can then describe new rows the same way."""

from abc import ABC, abstractmethod
from copy import copy
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from fastsrc._inputs.matrices import Rows, edges_only, unit_rows
from fastsrc._inputs.observations import Observations
from fastsrc._memo import Memo


class NewRows(NamedTuple):
    """Observations that came after the fit. New vertices are not linked to each other."""

    matrix: Rows  # rows of a table, or each new vertex's edges to the old ones
    incoming: Rows | None = None  # the edges back, where they differ
    attributes: Rows | None = None


class Transformer(ABC):
    """A dataclass of options, by which it is hashed. `Features` fits a copy of it."""

    rows: Rows  # what `fit` returned

    @abstractmethod
    def fit(self, features: "Features") -> Rows:
        """Learn from the observations, and return a row for each."""

    @abstractmethod
    def transform(self, new: NewRows, features: "Features") -> Rows:
        """The same columns for new rows, with nothing learnt from them."""


Kind = TypeVar("Kind", bound=Transformer)


class Features:
    """The fitted transformers of some observations, which every fold and member shares."""

    def __init__(self, observations: Observations) -> None:
        self.observations, self.memo = observations, Memo()

    def fitted(self, transformer: Kind) -> Kind:
        """The transformer with these options, fitted now if it was not before."""

        def fit() -> Kind:
            own = copy(transformer)
            own.rows = own.fit(self)
            return own

        return self.memo.recall(transformer, fit)

    def rows(self, transformer: Transformer) -> Rows:
        """A row for each observation. Nothing may write to them."""
        return self.fitted(transformer).rows

    def transform(self, transformer: Transformer, new: NewRows) -> Rows:
        """A row for each new one."""
        return self.fitted(transformer).transform(new, self)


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
class UnitRows(Transformer):
    """Rows scaled to unit norm."""

    source: Transformer

    def fit(self, features: Features) -> Rows:
        return unit_rows(features.rows(self.source))[0]

    def transform(self, new: NewRows, features: Features) -> Rows:
        return unit_rows(features.transform(self.source, new))[0]
