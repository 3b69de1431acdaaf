"""Which transformers make a method's rows, for each reading and for each view."""

from dataclasses import dataclass

from scipy import sparse

from fastsrc._features.base import Features, NewRows, Table, Transformer, UnitRows
from fastsrc._features.columns import LogDegree, Standardised
from fastsrc._features.graph import Edges, Hubs, NeighboursMean, Walks
from fastsrc._features.propagation import Propagated
from fastsrc._features.words import TfIdf, Topics
from fastsrc._inputs.matrices import Rows, as_sparse, density
from fastsrc._inputs.observations import Observations
from fastsrc._inputs.reading import Reading

VIEWS = ("columns", "degrees", "words", "topics", "main topics")
WIDE = 100  # columns; a wider table is taken for words or an embedding, and its rows' angles count


@dataclass(unsafe_hash=True)
class Joined(Transformer):
    """Sparse rows side by side, each times its factor."""

    sources: tuple[Transformer, ...]
    factors: tuple[float, ...] = (1, 1)

    def fit(self, features: Features) -> Rows:
        return self._joined([features.rows(each) for each in self.sources])

    def transform(self, new: NewRows, features: Features) -> Rows:
        return self._joined([features.transform(each, new) for each in self.sources])

    def _joined(self, parts: list[Rows]) -> Rows:
        pairs = zip(parts, self.factors, strict=True)
        whole = sparse.hstack([as_sparse(part) * factor for part, factor in pairs], format="csr")
        whole.eliminate_zeros()
        return whole


def description(reading: Reading, observations: Observations) -> Transformer:
    """The rows that the reading options define."""
    if reading.kind != "graph":
        return Table(reading.weighted)
    edges, weight = edge_description(reading, reading.direction), reading.feature_weight
    if observations.attributes is None or weight == 0:
        return edges
    table = _smoothed(UnitRows(Table()), reading, reading.smooth)
    if weight == 1:
        return table
    return Joined((UnitRows(edges), table), ((1 - weight) ** 0.5, weight**0.5))


def edge_description(reading: Reading, direction: str) -> Transformer:
    """A graph's rows without its attributes."""
    if direction == "both":
        return Joined((edge_description(reading, "out"), edge_description(reading, "in")))
    edges = Edges(direction, reading.weighted, reading.loops)
    if reading.hubs == "keep" and reading.hops == 1:
        return edges
    return Walks(Hubs(edges, reading.hubs == "damp"), reading.hops)


def view(name: str, depth: int, reading: Reading, features: Features) -> Transformer:
    """One of the views that `Regression` describes."""
    is_graph, attributes = reading.kind == "graph", features.observations.attributes
    table: Transformer = Table(is_graph or reading.weighted)
    neighbours = Edges("undirected", reading.weighted, "drop")
    mean, logs = NeighboursMean(neighbours), LogDegree(neighbours)
    degrees = Standardised((logs, Propagated(logs, mean, 1)))
    if name == "degrees" or (is_graph and attributes is None):
        return degrees
    if name != "columns":
        filled = features.memo.recall(("dense", table), lambda: density(features.rows(table)))
        words = UnitRows(Standardised((table,))) if filled > 0.5 else TfIdf(table)
        if name == "words":
            return _smoothed(words, reading, depth)
        return Topics(Propagated(words, _smoothing(reading), depth), 64 if name == "topics" else 16)
    if attributes is not None and attributes.shape[1] > WIDE:
        table = view("topics", 0, reading, features)
    own = Standardised((table,))
    if not is_graph:
        return own
    around = [Propagated(own, mean, times) for times in range(1, depth + 1)]
    return Standardised((own, *around, degrees) if depth else (own,))


def _smoothing(reading: Reading) -> Hubs:
    return Hubs(Edges("undirected", reading.weighted, "add"))


def _smoothed(unit: Transformer, reading: Reading, times: int) -> Transformer:
    return UnitRows(Propagated(unit, _smoothing(reading), times)) if times else unit
