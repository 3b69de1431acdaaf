"""The checked data that a method is fitted to."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsrc._constants import Flags, Integers, Vector
from fastsrc._inputs.attributes import checked_attributes, joined, smoothed
from fastsrc._inputs.graphs import Reading
from fastsrc._inputs.labels import checked_labels
from fastsrc._inputs.matrices import Rows, unit_rows
from fastsrc._inputs.narrowing import narrowed, packed, unpacked
from fastsrc._inputs.vertices import Ids, is_instance, matrix_and_ids
from fastsrc._memo import Memo

_TABLES = ("matrix", "attributes")


@dataclass(frozen=True, eq=False)
class Observations:
    """All that does not depend on the labels, and so is shared by every fold and candidate."""

    matrix: Rows
    ids: Ids
    columns: Any = None  # a DataFrame's, which a table of queries is matched to
    attributes: Rows | None = None  # a row for each vertex of a graph
    memo: Memo = field(default_factory=Memo)

    def rows(self, reading: Reading) -> Rows:
        """A row per observation."""
        if self.attributes is None or reading.feature_weight == 0:
            return self.graph_rows(reading)
        return self.memo.recall(("attributed", reading), lambda: self._with_attributes(reading))

    def graph_rows(self, reading: Reading) -> Rows:
        """The same without the attributes."""
        key = reading.kind, reading.direction, reading.weighted, reading.loops, reading.hubs
        return self.memo.recall((*key, reading.hops), lambda: reading.rows(self.matrix))

    def smoothing_step(self, weighted: bool) -> Any:
        """The matrix that spreads attributes one edge further."""
        return self.graph_rows(
            Reading(direction="undirected", weighted=weighted, loops="add", hubs="damp")
        )

    def _with_attributes(self, reading: Reading) -> Rows:
        assert self.attributes is not None
        table = unit_rows(self.attributes)[0]
        if reading.smooth:
            table = smoothed(self.smoothing_step(reading.weighted), table, reading.smooth)
        if reading.feature_weight == 1:
            return table
        return joined(self.graph_rows(reading), table, reading.feature_weight)

    def copy(self) -> "Observations":
        """The same data, out of reach of the caller's later edits."""
        attributes = None if self.attributes is None else self.attributes.copy()
        return replace(self, matrix=self.matrix.copy(), attributes=attributes, memo=Memo())

    def __getstate__(self) -> dict[str, Any]:
        tables = {
            name: packed(vars(self)[name]) for name in _TABLES if vars(self)[name] is not None
        }
        return vars(self) | tables

    def __setstate__(self, state: dict[str, Any]) -> None:
        tables = {name: unpacked(state[name]) for name in _TABLES if state[name] is not None}
        vars(self).update(state, **tables)


class Training:
    """Observations under one reading, with the labels that are known. The labelled are *atoms*."""

    def __init__(
        self,
        observations: Observations,
        numbers: Integers,
        classes: NDArray[Any],
        reading: Reading,
        given: dict[str, Any] | None = None,
        weights: Vector | None = None,
    ) -> None:
        self.observations, self.classes, self.reading = observations, classes, reading
        self.numbers = np.asarray(numbers, np.int64)  # each row's class, or -1
        self.given = given or {}  # the reading options that the caller named
        self.weights = weights  # each atom counts as this many copies
        self.atom_rows = np.flatnonzero(self.numbers >= 0)
        self.labels = self.numbers[self.atom_rows]
        self.class_sizes = np.bincount(self.labels, weights, len(classes))

    @property
    def kind(self) -> str:
        """What the rows are: "graph", "features" or "kernel". Attributes alone are features."""
        is_table = self.observations.attributes is not None and self.reading.feature_weight == 1
        return "features" if is_table else self.reading.kind

    @property
    def rows(self) -> Rows:
        """A row per observation, labelled or not."""
        return self.observations.rows(self.reading)

    @property
    def n_classes(self) -> int:
        """The classes, those with every label hidden included."""
        return len(self.classes)

    @property
    def own_offsets(self) -> tuple[int, ...]:
        """Vertex i's own coordinates, which a sparse method holds out, are i plus each of these."""
        if self.kind != "graph":
            return ()
        return (0, len(self.numbers)) if self.reading.direction == "both" else (0,)

    @property
    def n_features(self) -> int:
        """The coordinates that are left after holding out."""
        return self.rows.shape[1] - len(self.own_offsets)

    def hiding(self, hidden: Flags) -> "Training":
        """The same data without the labels of some rows."""
        numbers = np.where(hidden, -1, self.numbers)
        return Training(self.observations, numbers, self.classes, self.reading, self.given)

    def read_as(self, reading: Reading, given: dict[str, Any] | None = None) -> "Training":
        """The same data under another reading."""
        return Training(self.observations, self.numbers, self.classes, reading, given)

    def copy(self) -> "Training":
        """The same data, with nothing worked out, and out of reach of the caller's edits."""
        return Training(
            self.observations.copy(), self.numbers, self.classes, self.reading, self.given
        )

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        labels = narrowed(self.numbers), self.classes
        return Training, (self.observations, *labels, self.reading, self.given, self.weights)


def checked_training(
    A: Any,
    y: Any,
    reading: Reading,
    given: dict[str, Any],
    unlabeled: Any,
    name: str = "A",
    features: Any = None,
) -> Training:
    """Check a caller's matrix and labels; ``name`` is what errors call the matrix."""
    matrix, ids = matrix_and_ids(A, name, reading.kind)
    reading.check_shape(matrix, name)
    columns = None
    if is_instance(A, "pandas", "DataFrame"):
        columns = (A.index if reading.kind == "kernel" else A.columns).copy(deep=True)
    numbers, classes = checked_labels(y, ids, unlabeled)
    attributes = None
    if features is not None:
        if reading.kind != "graph":
            raise ValueError(f'features applies only to kind="graph"; join them to {name} instead')
        attributes = checked_attributes(features, ids, numbers)
    elif given.get("smooth") or given.get("feature_weight", 0) not in (0, Reading.feature_weight):
        raise ValueError(
            "feature_weight and smooth apply to attributes; pass features=, or omit them"
        )
    return Training(
        Observations(matrix, ids, columns, attributes), numbers, classes, reading, given
    )


def plain_training(
    rows: Rows, numbers: Integers, classes: NDArray[Any], kind: str, weights: Vector | None = None
) -> Training:
    """Training data from rows that are checked already, and taken as they are."""
    observations = Observations(rows, Ids(rows.shape[0]))
    return Training(observations, numbers, classes, Reading(kind=kind), weights=weights)
