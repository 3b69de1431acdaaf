"""Find the label among the attributes, where it would make every error look like 0."""

from math import lgamma, log
from typing import Any

import numpy as np
from scipy import sparse

from fastsrc._checks import listed, warn
from fastsrc._constants import Integers, Matrix, Vector
from fastsrc._inputs.matrices import Rows, as_dense, as_sparse
from fastsrc._tasks.base import Columns, Targets

_FEWEST_LABELS = 20
_CHANCE = 1e-3  # that any column of a table matches the labels so well by luck
_FEWEST_IN_CLASS = 5  # for a refusal; a rare word may rightly match a smaller class


def is_target(values: Vector, targets: Targets, n_columns: int) -> bool:
    """Whether a column of the labelled rows is their class, their number or one of their labels."""
    if not isinstance(targets, Columns):
        return _is_copy(values, targets.labels, n_columns)
    is_filled = ~np.isnan(values)
    return _equal_column(values[is_filled, None], targets.values[is_filled]) is not None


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


def report_copy(name: Any, origin: str, refuse: bool) -> None:
    """Raise or warn that a column is the label."""
    message = (
        f"column {name!r} of {origin} is the label itself, "
        "so every error would look like 0; drop that column"
    )
    if refuse:
        raise ValueError(message)
    warn(message)


def copied_column(table: Rows, targets: Targets, atoms: Integers) -> int | None:
    """A column of some atoms' rows that `is_target`, if there is one."""
    if isinstance(targets, Columns):
        return _equal_column(table, targets.values[atoms])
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
            sizes, log_tries = (
                np.unique(wanted, return_counts=True)[1],
                log(sums.size * len(values.T)),
            )
            if (as_dense(table[:, [column]])[:, 0] == wanted).all() and _is_rare(sizes, log_tries):
                return int(column)
    return None


def check_indicators(
    table: Rows, labels: Integers, name_of: Any, origin: str, refuse: bool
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
            (exact if count == size else partial)[k] = name_of(column)
    names = listed([*(partial | exact).values()], 4)
    if refuse and len(exact) >= len(sizes) - 1:
        raise ValueError(
            f"the columns {names} of {origin} are indicators of the label itself, "
            "so every error would look like 0; drop them"
        )
    if exact or len(partial) == len(sizes):
        warn(
            f"in {origin}, {names} each mark one class and no other; "
            "if they were made from the label, drop them, or the errors will look too low"
        )
