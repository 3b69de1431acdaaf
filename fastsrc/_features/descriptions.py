"""Which transformers make a method's rows, for each reading and for each view."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from fastsrc._features.base import Features, Table, Transformer, UnitRows
from fastsrc._features.columns import (
    ColumnKinds,
    Counts,
    LogDegree,
    Measurements,
    SideBySide,
    Standardised,
    WithOnes,
)
from fastsrc._features.graph import Edges, Hubs, NeighboursMean, Walks, is_symmetric
from fastsrc._features.propagation import Propagated
from fastsrc._features.relation_rows import EqualSquares, LogTotals, Things
from fastsrc._features.spectrum import Eigenvectors, MainEigenvectors
from fastsrc._features.words import Projected, TextPart, TfIdf, Topics
from fastsrc._inputs.observations import Observations
from fastsrc._inputs.reading_options import ReadingOptions

VIEWS = (
    "columns",
    "degrees",
    "words",
    "topics",
    "main topics",
    "eigenvectors",
    "main eigenvectors",
    "columns and eigenvectors",
    "things",
    "topics of things",
)
_TOPICS, _MOST_MEASUREMENTS, _MOST_TABLE_COUNTS = 64, 128, 1500
_EIGENVECTORS, _MANY_VERTICES = 128, 25_000
_COLUMN_SCALE = 0.3  # beside a unit row of eigenvectors
_TOPIC_SCALE = 0.35  # beside a measurement, since they are many


def description(reading: ReadingOptions, observations: Observations) -> Transformer:
    """The rows that the reading options define."""
    if not reading.is_graph:
        return Table(reading.weighted)
    edges, weight = _relations_side_by_side(reading, observations), reading.feature_weight
    if observations.attributes is None or weight == 0:
        return edges
    table = _smoothed(UnitRows(_attributes(observations)), reading, reading.smooth)
    if weight == 1:
        return table
    return SideBySide((UnitRows(edges), table), ((1 - weight) ** 0.5, weight**0.5), is_sparse=True)


def relations_read(reading: ReadingOptions, given: Observations) -> tuple[list[Any], list[Any]]:
    """The names of those whose columns are vertices, and of those whose columns are things."""
    chosen = given.relations if reading.relation is None else [given.relation(reading.relation)]
    # A walk of several edges goes from vertex to vertex.
    of_things = [each.name for each in chosen if each.things is not None and reading.hops == 1]
    of_vertices = [each.name for each in chosen if each.name not in of_things]
    return of_vertices if chosen else [None], of_things


def two_mode_relations(reading: ReadingOptions, given: Observations) -> list[Any]:
    """The names of those that are read and have things, whatever the hops."""
    return relations_read(replace(reading, hops=1), given)[1]


def _relations_side_by_side(reading: ReadingOptions, given: Observations) -> Transformer:
    """Those of the vertices come first, so that a vertex's own columns are evenly spaced."""
    if not given.relations and reading.relation is None:
        return edge_description(reading, reading.direction)
    of_vertices, of_things = relations_read(reading, given)
    parts = [
        edge_description(replace(reading, relation=each), reading.direction) for each in of_vertices
    ]
    for each in of_things:
        things = Things(each, reading.weighted)
        parts.append(Hubs(things) if reading.hubs == "damp" else things)
    return parts[0] if len(parts) == 1 else SideBySide((*map(EqualSquares, parts),), is_sparse=True)


def _attributes(observations: Observations) -> Transformer:
    if not observations.is_rescaled or observations.attributes is None:
        return Table()
    kinds = ColumnKinds(Table())
    both = SideBySide((Measurements(kinds), Counts(kinds)), is_sparse=True)
    return WithOnes(both) if observations.attributes.shape[1] == 1 else both


def edge_description(reading: ReadingOptions, direction: str) -> Transformer:
    """A graph's rows without its attributes."""
    if direction == "both":
        halves = edge_description(reading, "out"), edge_description(reading, "in")
        return SideBySide(halves, is_sparse=True)
    edges = Edges(direction, reading.weighted, reading.loops, reading.relation)
    if reading.hubs == "keep" and reading.hops == 1:
        return edges
    return Walks(Hubs(edges, reading.hubs == "damp"), reading.hops)


def column_kinds(reading: ReadingOptions) -> ColumnKinds:
    """A graph's attributes, or the table that stands in for a graph."""
    return ColumnKinds(Table(reading.is_graph or reading.weighted))


def neighbours(reading: ReadingOptions) -> Edges:
    """The edges to a vertex's neighbours in either direction."""
    return Edges("undirected", reading.weighted, "drop", reading.relation)


def view(name: str, depth: int, reading: ReadingOptions, features: Features) -> Transformer:
    """One of the views that `Regression` describes."""
    if name.endswith("eigenvectors"):
        # The solver's time grows with the square of their number.
        count = (
            _EIGENVECTORS
            if features.observations.ids.count <= _MANY_VERTICES
            else _EIGENVECTORS // 4
        )
        vectors = Eigenvectors(neighbours(reading), count)
        if name == "columns and eigenvectors":
            parts = view("columns", 0, reading, features), MainEigenvectors(vectors)
            return SideBySide(parts, (_COLUMN_SCALE, 1))
        return vectors if name == "eigenvectors" else MainEigenvectors(vectors)
    if name.endswith("things"):
        names = two_mode_relations(reading, features.observations)
        each_alone = tuple(TfIdf(Things(each, reading.weighted)) for each in names)
        things = UnitRows(SideBySide(each_alone, is_sparse=True))
        if name == "things":
            return _smoothed(things, reading, depth)
        return Topics(Propagated(things, _smoothing(reading), depth), _TOPICS)
    mean, logs = NeighboursMean(neighbours(reading)), LogDegree(neighbours(reading))
    degrees = Standardised(
        SideBySide((logs, Propagated(logs, mean, 1), *totals(reading, features)))
    )
    if name == "degrees" or (reading.is_graph and features.observations.attributes is None):
        return degrees
    if name == "columns":
        own = _columns(reading, features)
        around = [Standardised(Propagated(own, mean, k), own) for k in range(1, depth + 1)]
        return SideBySide((own, *around, degrees)) if depth else own
    found = features.fitted(kinds := column_kinds(reading))
    if len(found.counts) > len(found.measurements):
        words: Transformer = TfIdf(Counts(kinds))
    else:
        words = UnitRows(_every_column(kinds, found))
    if name == "words":
        return _smoothed(words, reading, depth)
    return Topics(
        Propagated(words, _smoothing(reading), depth), _TOPICS if name == "topics" else 16
    )


def totals(reading: ReadingOptions, features: Features) -> Iterator[Transformer]:
    """Each relation's degrees and summed weights."""
    of_vertices, of_things = relations_read(replace(reading, hops=1), features.observations)
    for name in of_vertices + of_things if features.observations.relations else ():
        for direction in ("out",) if is_symmetric(features, name) else ("out", "in"):
            yield LogTotals(Edges(direction, reading.weighted, "drop", name))
    yield from (LogTotals(Things(name, reading.weighted)) for name in of_things)


def has_every_column(kinds: ColumnKinds) -> bool:
    """Whether a graph's view "columns" holds each of these as it is."""
    return len(kinds.counts) <= _TOPICS and len(kinds.measurements) <= _MOST_MEASUREMENTS


def _every_column(kinds: ColumnKinds, found: ColumnKinds) -> Transformer:
    if not len(found.counts):
        return Measurements(kinds) if len(found.measurements) else Standardised(kinds)
    return SideBySide((Measurements(kinds), Standardised(Counts(kinds))))


def kinds_beside_text(reading: ReadingOptions, given: Observations) -> ColumnKinds:
    """`column_kinds` without the many words of free text, which would drown any other columns."""
    kinds = column_kinds(reading)
    if given.texts and _TOPICS < (is_word := given.encoder.is_word).sum() < len(is_word):
        return ColumnKinds(TextPart(kinds.source, False))
    return kinds


def _columns(reading: ReadingOptions, features: Features) -> Transformer:
    """Each column as it is, up to a limit beyond which principal components stand for the rest."""
    kinds = kinds_beside_text(reading, features.observations)
    found, step = features.fitted(kinds), _smoothing(reading)
    is_table, n_measured = not reading.is_graph, len(found.measurements)
    if is_table and len(found.counts) <= _MOST_TABLE_COUNTS:
        return _every_column(kinds, found)
    measured: Transformer = Measurements(kinds)
    if n_measured > _MOST_MEASUREMENTS and not is_table:
        measured = Projected(Propagated(measured, step, 0), _MOST_MEASUREMENTS)
    if not len(found.counts):
        return measured if n_measured else Standardised(kinds)
    parts = measured, Standardised(Counts(kinds, _TOPICS))
    if len(found.counts) <= _TOPICS:
        return SideBySide(parts)
    topics = Standardised(Topics(Propagated(TfIdf(Counts(kinds)), step, 0), _TOPICS))
    return SideBySide((*parts, topics), (1, 1, _TOPIC_SCALE))


def _smoothing(reading: ReadingOptions) -> Hubs:
    return Hubs(Edges("undirected", reading.weighted, "add", reading.relation))


def _smoothed(unit: Transformer, reading: ReadingOptions, times: int) -> Transformer:
    return UnitRows(Propagated(unit, _smoothing(reading), times)) if times else unit
