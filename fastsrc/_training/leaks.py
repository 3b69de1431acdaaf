"""Find the label among the attributes, where it would make every error look like 0."""

from collections.abc import Sequence
from math import lgamma, log
from typing import Any

import numpy as np
from scipy import sparse

from fastsrc._checks import listed, warn
from fastsrc._constants import Integers, Matrix, Vector
from fastsrc._features.base import Features, sample_of
from fastsrc._features.relations import adjacency
from fastsrc._inputs.matrices import Rows, as_dense, as_sparse
from fastsrc._inputs.observations import Observations
from fastsrc._tasks.base import Columns, Targets
from fastsrc._training.neighbour_leaks import made_from_neighbours

_FEWEST_LABELS, _MOST_CHECKED = 20, 10_000
_MOST_SAMPLED, _MOST_COMPARED = 1000, 100  # rows and columns, to compare with the neighbours
_CHANCE = 1e-3  # that any column of a table matches the labels so well by luck
_FEWEST_IN_CLASS = 5  # for a refusal; a rare word may rightly match a smaller class


def check_for_leaks(given: Observations, targets: Targets, origin: str = "features") -> None:
    """Refuse a column of the attributes, or of a named table, that was made from the labels."""
    table, encoder = given.matrix if given.attributes is None else given.attributes, given.encoder
    if encoder is None and given.attributes is None:
        return
    some = sample_of(len(targets.rows), _MOST_CHECKED)
    labelled = table[targets.rows[some]]
    if encoder is None:
        names: Any = (
            range(table.shape[1]) if given.kept_columns is None else given.kept_columns[1].tolist()
        )
        place = _copied_column(labelled, targets, some)
        copies = [] if place is None else [names[place]]
    else:
        # Only columns of numbers can be what the caller made, and those come first.
        names = [name for name, rule in zip(*encoder, strict=True) if rule.is_numeric]
        columns = encoder.columns_of(table[targets.rows])
        is_absent = ~np.asarray(given.has_attributes)[targets.rows]
        copies = [
            name
            for name, values in zip(encoder.names, columns, strict=True)
            if _is_target(values, targets, len(columns))
            or (
                is_absent.any()
                and _is_target(np.where(is_absent, np.nan, values), targets, len(columns))
            )
        ]
    if copies:
        raise ValueError(
            f"column {copies[0]!r} of {origin} is the label itself, "
            "so every error would look like 0; drop that column"
        )
    numbers = labelled if encoder is None else labelled[:, : len(names)]
    _check_indicators(numbers, targets.labels[some], names, origin)
    if given.attributes is not None:
        filled = np.asarray((numbers[:_MOST_SAMPLED] != 0).mean(axis=0)).ravel()
        fullest = np.argsort(-filled, kind="stable")[: min(_MOST_COMPARED, (filled > 0.03).sum())]
        features, relations = Features(given), [each.name for each in given.relations]
        graphs = (
            (adjacency(features, each) for each in [*relations, None])
            if relations
            else [given.matrix]
        )
        places = (made_from_neighbours(each, table, fullest, targets) for each in graphs)
        if len(fullest) and (place := next((p for p in places if p is not None), None)) is not None:
            raise ValueError(
                f"column {names[place]!r} of {origin} was made from the neighbours' labels, and so "
                "hands each labelled vertex its own label back; drop it, since the methods count "
                "those labels themselves"
            )


def _is_target(values: Vector, targets: Targets, n_columns: int) -> bool:
    """Whether a column of the labelled rows is their class, their number or one of their labels."""
    if not isinstance(targets, Columns):
        return _is_copy(values, targets.labels, n_columns)
    is_filled = ~np.isnan(values)
    return _equal_column(values[is_filled, None], targets.given[is_filled]) is not None


def _is_rare(sizes: Integers, log_tries: float) -> bool:
    """Whether so many tries are unlikely to match groups of these sizes by luck."""
    ways = lgamma(sizes.sum() + 1) - sum(lgamma(size + 1) for size in sizes)
    is_rare_word = len(sizes) == 2 and sizes.min() < _FEWEST_IN_CLASS
    return bool(ways > log_tries - log(_CHANCE) and not is_rare_word)


def _is_copy(values: Vector, labels: Integers, n_columns: int) -> bool:
    """Whether a column has, apart from its gaps, one value for each class and another for each."""
    values, labels = values[~np.isnan(values)], labels[~np.isnan(values)]
    if len(labels) < _FEWEST_LABELS:
        return False
    _, firsts, classes, sizes = np.unique(labels, True, True, True)
    if len(np.unique(values[firsts])) < len(sizes) or (values != values[firsts][classes]).any():
        return False
    return _is_rare(sizes, log(n_columns) + lgamma(len(sizes) + 1))


def _copied_column(table: Rows, targets: Targets, atoms: Integers) -> int | None:
    """A column of some atoms' rows that `_is_target`, if there is one."""
    if isinstance(targets, Columns):
        return _equal_column(table, targets.given[atoms])
    labels = targets.labels[atoms]
    firsts = np.unique(labels, return_index=True)[1]
    # A copy is 0 in at most one class, and two rows of a class rule most other columns out.
    columns = np.flatnonzero((table[firsts] != 0).sum(axis=0) >= max(len(firsts) - 1, 1))
    some = np.arange(0, len(labels), len(labels) // 50 + 1)
    twins = firsts[np.searchsorted(labels[firsts], labels[some])]
    columns = columns[
        (as_dense(table[some][:, columns]) == as_dense(table[twins][:, columns])).all(0)
    ]
    copies = (c for c in columns if _is_copy(as_dense(table[:, [c]])[:, 0], labels, table.shape[1]))
    return next(copies, None)


def _equal_column(table: Rows, values: Matrix) -> int | None:
    # Equal columns have equal sums under random weights, and others nearly never.
    weights = np.random.default_rng(0).random(len(values))
    sums = weights @ table
    for wanted, total in zip(values.T, weights @ values, strict=True):
        for column in np.flatnonzero(abs(sums - total) < 1e-6 * abs(total)):
            sizes = np.unique(wanted, return_counts=True)[1]
            log_tries = log(sums.size * len(values.T))
            if (as_dense(table[:, [column]])[:, 0] == wanted).all() and _is_rare(sizes, log_tries):
                return int(column)
    return None


def _check_indicators(
    table: Rows, labels: Integers, column_names: Sequence[Any], origin: str
) -> None:
    """Refuse indicators of all the classes, and warn of some, or of those with gaps."""
    classes, sizes = np.unique(labels, return_inverse=True, return_counts=True)[1:]
    t, filled = len(labels), np.asarray((table != 0).sum(axis=0))
    columns = np.flatnonzero((filled >= _FEWEST_IN_CLASS) & (filled <= sizes.max()))
    if t < _FEWEST_LABELS or len(sizes) < 2 or not len(columns):
        return
    members = sparse.csr_array((np.ones(t), (classes, np.arange(t))))
    counts = (members @ as_sparse((table[:, columns] != 0) * 1.0)).tocoo()
    exact: dict[int, Any] = {}
    partial: dict[int, Any] = {}
    is_pure = (counts.data == filled[columns[counts.col]]) & (2 * counts.data > sizes[counts.row])
    for k, column in zip(counts.row[is_pure], columns[counts.col[is_pure]], strict=True):
        size, count = sizes[k], filled[column]
        odds = lgamma(t + 1) - lgamma(t - count + 1) - lgamma(size + 1) + lgamma(size - count + 1)
        if odds > log(table.shape[1] * len(sizes) / _CHANCE):
            (exact if count == size else partial)[k] = column_names[column]
    names = listed([*(partial | exact).values()], 4)
    if len(exact) >= len(sizes) - 1:
        raise ValueError(
            f"the columns {names} of {origin} are indicators of the label itself, "
            "so every error would look like 0; drop them"
        )
    if exact or len(partial) == len(sizes):
        warn(
            f"in {origin}, {names} each mark one class and no other; "
            "if they were made from the label, drop them, or the errors will look too low"
        )
