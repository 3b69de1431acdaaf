"""Descriptions of each vertex for a regression to run on. None of them sees a label."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from fastsrc._constants import Matrix
from fastsrc._inputs.attributes import smoothed
from fastsrc._inputs.graphs import Reading
from fastsrc._inputs.matrices import Rows, as_dense, as_sparse, density, unit_rows
from fastsrc._inputs.training import Training

WIDE = 100  # columns; a wider table is taken for words or an embedding, and its rows' angles count
_TOPICS = 16, 64
_MOST_DEVIATIONS = 6.0


class View(NamedTuple):
    """A row for each observation, and for a table, how to make the same of new rows."""

    rows: Rows
    of_table: Callable[[Rows], Rows] | None = None


def view_of(data: Training, name: str, depth: int) -> View:
    """One of the views that `Regression` describes."""
    key = "view", name, depth, data.reading.weighted
    return data.observations.memo.recall(key, lambda: _VIEWS[name](data, depth))


def table_of(data: Training) -> Rows | None:
    """A graph's attributes, if it has any, or the table that stands in for a graph."""
    return data.observations.attributes if data.reading.kind == "graph" else data.rows


def _columns(data: Training, depth: int) -> View:
    table = table_of(data)
    if table is None:
        return _degrees(data, depth)
    is_graph = data.reading.kind == "graph"
    if is_graph and table.shape[1] > WIDE:
        table = view_of(data, "topics", 0).rows
    standardise = _standardiser(table)
    parts = [standardise(table)]
    if not is_graph:
        return View(parts[0], standardise)
    for _ in range(depth):
        parts.append(_neighbours_mean(data) @ parts[-1])
    whole = np.hstack([*parts, view_of(data, "degrees", 0).rows] if depth else parts)
    return View(_standardiser(whole)(whole))


def _degrees(data: Training, depth: int) -> View:
    logs = np.log1p(np.diff(_neighbours_mean(data).indptr))
    both = np.column_stack([logs, _neighbours_mean(data) @ logs])
    return View(_standardiser(both)(both))


def _words(data: Training, depth: int) -> View:
    if depth:
        step = data.observations.smoothing_step(data.reading.weighted)
        return View(smoothed(step, view_of(data, "words", 0).rows, depth))
    table = table_of(data)
    assert table is not None
    if density(table) > 0.5:
        weigh = _standardiser(table)
    else:  # tf-idf
        rarity = np.log((2 + table.shape[0]) / (1 + (table != 0).sum(axis=0)))

        def weigh(rows: Rows) -> Rows:
            return as_sparse(unit_rows(rows)[0]) @ sparse.diags_array(rarity, format="csr")

    return View(unit_rows(weigh(table))[0], lambda rows: unit_rows(weigh(rows))[0])


def _topics(data: Training, depth: int, count: int = _TOPICS[1]) -> View:
    """The leading principal components of the smoothed words, by a randomised SVD."""
    words = view_of(data, "words", 0).rows

    def smooth(block: Matrix) -> Matrix:
        for _ in range(depth):
            block = data.observations.smoothing_step(data.reading.weighted) @ block
        return block

    def times(basis: Matrix) -> Matrix:
        image = smooth(words @ basis)
        return image - image.mean(axis=0)

    basis = np.random.default_rng(0).normal(size=(words.shape[1], min(count + 10, *words.shape)))
    for _ in range(4):
        basis = np.linalg.qr(words.T @ smooth(times(basis)))[0]
    image = times(basis)
    axes = np.linalg.eigh(image.T @ image)[1][:, -count:]
    return View(unit_rows(image @ axes)[0])


def _neighbours_mean(data: Training) -> sparse.csr_array:
    reading = Reading(direction="undirected", weighted=data.reading.weighted, loops="drop")

    def make() -> sparse.csr_array:
        edges = as_sparse(abs(unit_rows(data.observations.graph_rows(reading))[0]))
        totals = np.repeat(edges.sum(axis=1), np.diff(edges.indptr))
        return sparse.csr_array((edges.data / totals, edges.indices, edges.indptr), edges.shape)

    return data.observations.memo.recall(("mean", reading), make)


def _standardiser(table: Rows) -> Callable[[Rows], Rows]:
    """Give each column mean 0 and variance 1, and pull outliers in."""
    largest = abs(as_dense(table)).max(axis=0)
    unit = np.where(largest > 0, largest, 1)  # keeps the squares finite
    shrunk = as_dense(table) / unit
    mean, deviation = shrunk.mean(axis=0), shrunk.std(axis=0)
    deviation[deviation < 1e-12] = np.inf

    def standardise(rows: Rows) -> Rows:
        scores = as_dense(rows) / unit
        scores -= mean
        scores /= deviation
        return scores.clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS, out=scores)

    return standardise


_VIEWS: dict[str, Callable[[Training, int], View]] = {
    "columns": _columns,
    "degrees": _degrees,
    "words": _words,
    "topics": _topics,
    "main topics": lambda data, depth: _topics(data, depth, _TOPICS[0]),
}
NAMES = tuple(_VIEWS)
