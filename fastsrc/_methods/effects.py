"""What a query's relations and columns count: how far its class falls when each is taken away.

The queries are scored again as new rows, so this serves every method and fits nothing.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from fastsrc._checks import silenced
from fastsrc._constants import Integers, Matrix, Vector
from fastsrc._features.base import NewRows, sample_of
from fastsrc._features.relations import new_union
from fastsrc._inputs.matrices import Rows, as_dense, as_sparse
from fastsrc._inputs.observations import Observations
from fastsrc._methods.base import Fitted
from fastsrc._runtime.scheduler import Scheduler
from fastsrc._training.requests import all_of
from fastsrc._training.training import Training

_SAMPLE = 1000  # rows, to find the usual values by


class ValueEffect(NamedTuple):
    """Of making one of a query's values usual."""

    query: int
    column: Any  # its name
    direction: str  # "high" or "low"; or "" for a category, a word or the mark of a gap
    fall: float


class Effects(NamedTuple):
    """Falls in `lead`."""

    of_relations: dict[Any, Vector]  # for each query; a plain graph is called None
    of_values: list[ValueEffect]


def lead(fitted: Fitted[Any], scores: Matrix, labels: Integers) -> Vector:
    """Each label's log-odds or, without probabilities, its score less the best other."""
    own, others = scores[np.arange(len(labels)), labels], np.nan_to_num(scores, neginf=-1e300)
    others[np.arange(len(labels)), labels] = 0 if fitted.method._gives_probabilities else -1e300
    if not fitted.method._gives_probabilities:
        return own - others.max(axis=1)
    return np.log(np.maximum(own, 1e-300) / np.maximum(others.sum(axis=1), 1e-300))


def effects(
    fitted: Fitted[Any], new: NewRows, labels: Integers, most: int, scheduler: Scheduler
) -> Effects:
    """Of each relation, and of each query's ``most`` unusual values, which are made usual."""
    data, count = fitted.data, len(labels)
    names = [*new.relations] or [None] * data.reading.is_graph
    table = (
        new.attributes if data.reading.is_graph else new.matrix if data.reading.is_table else None
    )
    queries, columns, changes = _unusual(data, table, most)
    source = np.append(np.tile(np.arange(count), 1 + len(names)), queries)
    copies = _without_edges(data, new.part(source), names, count)
    if table is not None:
        places = len(source) - len(queries) + np.arange(len(queries))
        moved = table[source] - sparse.csr_array(
            (changes, (places, columns)), (len(source), table.shape[1])
        )
        copies = replace(copies, **{"attributes" if data.reading.is_graph else "matrix": moved})
    with silenced():
        leads = lead(fitted, fitted.score(all_of(copies), scheduler).scores, labels[source])
    falls = leads[source] - leads
    by_relation = {name: falls[count * (i + 1) : count * (i + 2)] for i, name in enumerate(names)}
    named, directions = (
        _column_names(data.observations, columns),
        np.where(changes > 0, "high", "low"),
    )
    if (encoder := data.observations.encoder) is not None:
        directions[columns >= sum(rule.is_numeric for rule in encoder.rules)] = ""
    own = queries.tolist(), named, directions.tolist(), falls[len(source) - len(queries) :].tolist()
    return Effects(by_relation, list(map(ValueEffect, *own)))


def _column_names(given: Observations, columns: Integers) -> list[Any]:
    """Those of some columns of the attributes' or the table's matrix."""
    names = given.columns if given.attributes is None else None
    names = names if given.encoder is None else given.encoder.column_names
    numbers = columns if given.kept_columns is None else given.kept_columns[1][columns]
    return [names[each] for each in columns] if names else numbers.tolist()


def _without_edges(data: Training, copies: NewRows, names: list[Any], count: int) -> NewRows:
    """Each run of ``count`` rows, from the second on, loses the edges of one relation."""
    runs = np.arange(copies.matrix.shape[0]) // count - 1

    def emptied(new: NewRows, number: int) -> NewRows:
        kept = sparse.diags_array((runs != number) * 1.0, format="csr")
        fields = {name: getattr(new, name) for name in ("matrix", "incoming", "things")}
        return replace(
            new,
            **{
                k: (kept @ as_sparse(v)).sorted_indices()
                for k, v in fields.items()
                if v is not None
            },
        )

    if not copies.relations:
        return emptied(copies, 0) if names else copies
    union = new_union(
        data.features, {name: emptied(copies.relations[name], i) for i, name in enumerate(names)}
    )
    return replace(union, attributes=copies.attributes, has_attributes=copies.has_attributes)


def _unusual(data: Training, table: Rows | None, most: int) -> tuple[Integers, Integers, Vector]:
    """The rows and columns of the values that are furthest from the usual, and how far they are."""
    if table is None:
        return np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0)
    usual, factors = data.features.memo.recall("usual", lambda: _usual(data.observations))
    every_row = sparse.csr_array(np.ones((table.shape[0], 1))) @ sparse.csr_array(usual[None])
    gaps = (as_sparse(table) - every_row).tocoo()
    order = np.lexsort([-abs(gaps.data) * factors[gaps.col], gaps.row])
    kept = order[np.arange(gaps.nnz) - gaps.row.searchsorted(gaps.row) < most]
    return gaps.row[kept], gaps.col[kept], gaps.data[kept]


def _usual(given: Observations) -> tuple[Vector, Vector]:
    """Each column's median, or 0 for an indicator; and what ranks the distances from it."""
    table = given.matrix if given.attributes is None else given.attributes
    sample = as_sparse(table[np.sort(sample_of(table.shape[0], _SAMPLE))].astype(np.float64))
    shares = np.bincount(sample.indices, minlength=sample.shape[1]) / sample.shape[0]
    numbers = len(shares) if given.encoder is None else given.encoder.n_numbers
    full = np.flatnonzero(shares[:numbers] >= 0.5)
    # A common word or category tells more than a rare one, which the labels have hardly met.
    usual, sizes = np.zeros(len(shares)), abs(sample).max(axis=0).toarray().ravel()
    factors = (2 + shares) / np.where(sizes > 0, sizes, 1)
    usual[full] = np.median(values := as_dense(sample[:, full]), axis=0)
    distances = abs(values - usual[full]).mean(axis=0)
    factors[full] = 1 / np.where(distances > 0, distances, 1)
    return usual, factors
