"""The data that a method is fitted to. Its labelled rows are the *atoms*."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from fastsrc._constants import Flags, Integers
from fastsrc._features.base import Features, Transformer, UnitRows
from fastsrc._features.descriptions import description, relations_read
from fastsrc._inputs.matrices import Rows
from fastsrc._inputs.observations import Observations
from fastsrc._inputs.reading_options import ReadingOptions
from fastsrc._inputs.vertices import Ids
from fastsrc._tasks.base import Targets


@dataclass(frozen=True, eq=False)
class Training:
    """The features of some observations under one reading, and the targets that are known."""

    features: Features
    targets: Targets
    reading: ReadingOptions
    given: dict[str, Any] = field(default_factory=dict)  # the reading options that the caller named

    @property
    def observations(self) -> Observations:
        return self.features.observations

    @property
    def atom_rows(self) -> Integers:
        return self.targets.rows

    @property
    def n_rows(self) -> int:
        return self.observations.ids.count

    @cached_property
    def description(self) -> Transformer:
        """What makes `rows`."""
        return description(self.reading, self.observations)

    @property
    def unit_description(self) -> Transformer:
        """The same as a kernel machine sees it: a vertex's edges at unit norm."""
        return UnitRows(self.description) if self.reads_edges else self.description

    @property
    def rows(self) -> Rows:
        """A row per observation, labelled or not."""
        return self.features.rows(self.description)

    @property
    def reads_edges(self) -> bool:
        """Whether `rows` has any part of a graph."""
        has_attributes = self.observations.attributes is not None
        return self.reading.is_graph and not (has_attributes and self.reading.feature_weight == 1)

    @cached_property
    def own_offsets(self) -> tuple[int, ...]:
        """Vertex i's own columns of `rows` are i plus each of these. A table has none."""
        count = len(relations_read(self.reading, self.observations)[0]) * self.reads_edges
        return tuple(
            range(0, count * (1 + (self.reading.direction == "both")) * self.n_rows, self.n_rows)
        )

    @property
    def width(self) -> int:
        """The columns of `rows`, without those that wait for new things."""
        waiting = self.observations.relations and relations_read(self.reading, self.observations)[1]
        return self.rows.shape[1] - len(waiting) * self.reads_edges

    @property
    def n_features(self) -> int:
        """The columns that are left after holding out."""
        return self.width - len(self.own_offsets)

    def hiding(self, hidden: Flags) -> "Training":
        """The same data without the targets of some rows."""
        return replace(self, targets=self.targets.hiding(hidden))

    def afresh(self) -> "Training":
        """The same data, with no features made yet."""
        return replace(
            self,
            features=Features(self.observations, self.features.scheduler.n_jobs),
            targets=self.targets.hiding(np.zeros(self.n_rows, bool)),
        )


def plain_training(rows: Rows, targets: Targets, kind: str) -> Training:
    """Training data from rows that are checked already, and taken as they are."""
    return Training(
        Features(Observations(rows, Ids(rows.shape[0]))), targets, ReadingOptions(kind=kind)
    )
