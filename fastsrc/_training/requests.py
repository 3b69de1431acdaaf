"""What a fitted method is asked to score."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fastsrc._checks import is_instance, listed
from fastsrc._constants import Flags, Integers
from fastsrc._features.base import NewRows, Transformer
from fastsrc._features.graph import Edges, is_symmetric
from fastsrc._inputs.containers import feature_names, matrix_in
from fastsrc._inputs.matrices import (
    Rows,
    as_dense,
    by_name,
    check_same_width,
    checked_matrix,
    from_tensor,
    select,
)
from fastsrc._inputs.tables import Attributes, as_table
from fastsrc._inputs.vertices import Graph, Ids, matrix_and_ids, value_array
from fastsrc._runtime.memory import runs
from fastsrc._training.shift import warn_of_shift
from fastsrc._training.training import Training

_MOST_NEW_ENTRIES, _FEWEST_NEW_ROWS = 2_000_000, 500


@dataclass(frozen=True, eq=False)
class Request:
    """Rows of the training data that have no label. Each is a *query*."""

    call: ClassVar[str] = "score_vertices"  # the method of `Fitted` that answers it
    is_held_out: ClassVar[bool] = False

    rows: Integers

    def part(self, places: Integers | slice) -> Self:
        """Some of the queries, to be scored."""
        return replace(self, rows=self.rows[places])

    def table(self, data: Training, transformer: Transformer) -> Rows:
        """The table that ``rows`` counts in, in the form that this gives the training data."""
        return data.features.on_demand(transformer)

    def queries(self, data: Training, transformer: Transformer) -> Rows:
        """Its rows of that table."""
        return select(self.table(data, transformer), self.rows)

    def ids(self, data: Training) -> NDArray[Any]:
        """The caller's names for the queries."""
        return data.observations.ids.of(self.rows)

    def as_new(self, data: Training) -> NewRows:
        """Copies of the queries, as if they came after the fit."""
        given = data.observations
        if not data.reading.is_graph:
            return NewRows(given.matrix[self.rows])

        def copies(name: Any, things: Any = None) -> NewRows:
            out, back = (
                self.queries(data, Edges(way, True, "drop", name)) for way in ("out", "in")
            )
            return NewRows(out, None if is_symmetric(data.features, name) else back, things=things)

        relations = {
            each.name: copies(each.name, each.things and each.matrix[self.rows])
            for each in given.relations
        }
        new = replace(copies(None), relations=relations)
        if given.attributes is None:
            return new
        attributes = given.attributes[self.rows].astype(np.float64)
        return replace(new, attributes=attributes, has_attributes=self.has_attributes(data))

    def has_attributes(self, data: Training) -> Flags:
        """For each query, where the data have attributes."""
        return data.observations.has_attributes[self.rows]  # type: ignore[index]

    def own_offsets(self, data: Training) -> tuple[int, ...]:
        """Query i has the columns ``rows[i]`` plus each of these for itself."""
        return data.own_offsets

    def own_atoms(self, data: Training) -> Integers:
        """For each query, the atom that is left out, or -1."""
        return np.full(len(self.rows), -1)

    def n_atoms(self, data: Training) -> int:
        """The atoms that one query can use."""
        return len(data.atom_rows) - self.is_held_out

    def warn_of_shift(self, data: Training) -> None:
        """Warn if such queries differ plainly from the labelled rows."""
        warn_of_shift(data)


class HeldOutRequest(Request):
    """Atoms, each to be predicted without its own label."""

    call, is_held_out = "score_held_out", True

    def own_atoms(self, data: Training) -> Integers:
        return np.searchsorted(data.atom_rows, self.rows)


@dataclass(frozen=True, eq=False)
class NewRequest(Request):
    """Rows that came after the fit."""

    call = "score_new"

    new: NewRows
    names: NDArray[Any] | None = None
    linked: tuple[Integers, Training] | None = None  # those with links to others; a graph with them

    def table(self, data: Training, transformer: Transformer) -> Rows:
        return data.features.transform(transformer, self.new)

    def ids(self, data: Training) -> NDArray[Any]:
        return self.rows if self.names is None else self.names

    def as_new(self, data: Training) -> NewRows:
        return self.new.part(self.rows)

    def has_attributes(self, data: Training) -> Flags:
        return self.new.has_attributes[self.rows]  # type: ignore[index]

    def own_offsets(self, data: Training) -> tuple[int, ...]:
        return ()

    def warn_of_shift(self, data: Training) -> None:
        """The data's unlabelled rows say nothing of these."""


def all_of(new: NewRows, names: NDArray[Any] | None = None) -> NewRequest:
    """Every one of some checked rows."""
    return NewRequest(np.arange(new.matrix.shape[0]), new, names)


def in_chunks(data: Training, count: int, copies: int = 1) -> list[slice]:
    """New rows' features may be as wide as the graph, so that only some should be made at once."""
    return runs(count, max(_MOST_NEW_ENTRIES // data.n_rows, _FEWEST_NEW_ROWS) // copies or 1)


def held_out(data: Training, vertices: Any = None) -> Request:
    """The labelled vertices, or those named, each to be predicted from the others."""
    remedy = "with no label; use predict_vertices"
    rows = _named_rows(vertices, data.observations.ids, data.targets.is_known, remedy)
    if len(rows) == 0:
        raise ValueError("vertices is empty; name at least one labelled vertex, or omit it")
    if len(data.atom_rows) < 2:
        raise ValueError("holding out the only labelled vertex leaves no atoms; label at least two")
    return HeldOutRequest(rows)


class Trial(NamedTuple):
    """Queries whose targets are known, and the data to predict them from."""

    data: Training
    request: Request
    truth: NDArray[Any]


def trial(data: Training, vertices: Any = None, test: Any = None, train: Any = None) -> Trial:
    """Leave-one-out or, with ``test`` or ``train``, a fixed split."""
    if test is not None or train is not None:
        return split(data, test, vertices, train)
    request = held_out(data, vertices)
    if vertices is None:
        warn_of_shift(data)
    return Trial(data, request, data.targets.truth(request.rows))


def split(data: Training, test: Any, vertices: Any = None, train: Any = None) -> Trial:
    """The vertices named by ``test``, with every label hidden but those of ``train``."""
    if vertices is not None or (test is None and train is None):
        raise TypeError("test names the vertices to evaluate; pass it, and omit vertices")
    ids, is_known = data.observations.ids, data.targets.is_known
    is_kept = np.zeros(data.n_rows, bool)
    is_kept[_named_rows(train, ids, is_known, "with no label; leave those out", "train")] = True
    remedy = "with no label to score against; leave those out"
    rows = _named_rows(test, ids, is_known & ~is_kept if test is None else is_known, remedy, "test")
    if train is not None and is_kept[rows].any():
        both = listed(ids.of(rows[is_kept[rows]]), 5)
        raise ValueError(f"train and test both name {both}; keep each vertex in one of them")
    is_kept[rows] = False
    if np.bincount(rows, minlength=1).max() != 1 or not is_kept.any():
        raise ValueError(
            "test must name some labelled vertices once each, and leave some to learn from"
        )
    (rest := data.hiding(~is_kept)).targets.check_contrast()
    return Trial(rest, Request(rows), data.targets.truth(rows))


def unlabelled(data: Training, vertices: Any = None) -> Request:
    """The unlabelled vertices, or those named."""
    ids = data.observations.ids
    return Request(_named_rows(vertices, ids, ~data.targets.is_known, "with a label; use loo"))


def new_rows(data: Training, Q: Any, vertices: Any = None) -> Request:
    """The rows of a caller's table, or those named."""
    encoder, columns = data.observations.encoder, data.observations.columns
    names, Q = feature_names(Q), matrix_in(Q, "Q", "features")
    if encoder is not None and isinstance(Q, Graph):
        values = list(as_dense(checked_matrix(Q.adjacency, "Q")).T)
        Q = Attributes(Q.ids, names or [], values, "Q")
    if encoder is not None and (given := as_table(Q, "Q")) is not None:
        table = encoder.transform(encoder.read(given))
        ids = Ids(len(given), None if given.ids is None else value_array(given.ids))
    else:
        table, ids = matrix_and_ids(Q, "Q", "features")
        table = by_name(table, names, columns, "X and Q")
    check_same_width(data.observations.matrix, table)
    rows = _named_rows(vertices, ids, np.ones(ids.count, bool), "")
    return all_of(NewRows(select(table, rows)), ids.of(rows))


def _named_rows(
    vertices: Any, ids: Ids, allowed: Flags, otherwise: str, name: str = "vertices"
) -> Integers:
    """The rows named by ``vertices=``, or all that are allowed; ``otherwise`` ends the error."""
    if vertices is None:
        return np.flatnonzero(allowed)
    vertices = from_tensor(vertices)
    if isinstance(vertices, str) or not isinstance(vertices, Iterable):
        raise TypeError(f"{name} must be a list of vertex ids, such as [{vertices!r}]")
    if len(shape := getattr(vertices, "shape", (0,))) != 1:
        raise ValueError(f"{name} has shape {shape}; pass one split, such as {name}[:, 0]")
    is_series, values = is_instance(vertices, "pandas", "Series"), list(vertices)
    if _is_mask(values, ids.count, name):
        rows = np.flatnonzero(values)
        if is_series:
            rows = ids.rows(vertices.index[rows], f"the index of {name}")  # type: ignore[attr-defined]
    else:
        rows = ids.rows(values, name)
    if not allowed[rows].all():
        raise ValueError(f"{name} names {listed(ids.of(rows[~allowed[rows]]), 5)}, {otherwise}")
    return rows


def _is_mask(values: list[Any], count: int, name: str) -> bool:
    if values and all(isinstance(each, bool | np.bool_) for each in values):
        if len(values) != count:
            raise TypeError(
                f"{name} is a mask of {len(values)} items for {count} vertices; "
                "give each vertex one, or list the ids"
            )
        return True
    if len(values) == count > 2 and all(isinstance(v, Real) and v in (0, 1) for v in values):
        return True  # as ids, they would name two vertices many times
    return False
