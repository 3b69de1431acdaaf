"""Which queries a method can only guess, although it gives them scores."""

import numpy as np

from fastsrc._constants import Flags, Vector
from fastsrc._features.base import Transformer
from fastsrc._features.graph import Edges
from fastsrc._inputs.matrices import edges_only
from fastsrc._training.requests import NewRequest, Request
from fastsrc._training.training import Training

_NEIGHBOURS = Edges("undirected", False, "drop")


def shares_a_column(data: Training, transformer: Transformer, request: Request) -> Flags:
    """Whether an atom other than itself has an entry in one of each query's columns."""

    def columns() -> Vector:
        counts = data.targets.is_known @ edges_only(data.features.rows(transformer))
        return (counts > request.is_held_out).astype(np.float64)

    shared = data.targets.memo.recall(("columns", transformer, request.is_held_out), columns)
    return _has_entry(data, transformer, request, shared)


def has_labelled_neighbour(data: Training, request: Request) -> Flags:
    """Whether an edge in either direction joins each query to a labelled vertex."""
    is_known = data.targets.memo.recall(
        "is known", lambda: data.targets.is_known.astype(np.float64)
    )
    return _has_entry(data, _NEIGHBOURS, request, is_known)


def is_stranded(data: Training, with_attributes: bool, request: Request) -> Flags:
    """Whether no path leads from each query to another label, or to any attribute."""
    is_described = request.has_attributes(data) if with_attributes else False
    if np.all(is_described):
        return np.zeros(len(request.rows), bool)
    key = "evidence", with_attributes
    counts = data.targets.memo.recall(key, lambda: _evidence_within_reach(data, with_attributes))
    if not isinstance(request, NewRequest):
        return counts[request.rows] == data.targets.is_known[request.rows]
    return ~(_has_entry(data, _NEIGHBOURS, request, counts) | is_described)


def _evidence_within_reach(data: Training, with_attributes: bool) -> Vector:
    """For each vertex, how many labels, and rows of attributes, its component has."""
    from scipy.sparse.csgraph import connected_components

    # The edges run both ways, and SciPy finds the strong components without transposing them.
    island = data.features.memo.recall(
        "islands", lambda: connected_components(data.features.rows(_NEIGHBOURS), True, "strong")[1]
    )
    counts = data.targets.is_known * 1.0
    if with_attributes:
        counts += data.observations.has_attributes  # type: ignore[arg-type]
    return np.bincount(island, counts)[island]


def _has_entry(data: Training, transformer: Transformer, request: Request, marks: Vector) -> Flags:
    """Whether each query has an entry in a column whose mark is above 0."""
    return edges_only(request.queries(data, transformer)) @ marks > 0
