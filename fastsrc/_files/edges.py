"""What every reader finds, and the rules for repeated and two-way edges."""

import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fastsrc._checks import warn
from fastsrc._inputs.graphs import undirected
from fastsrc._inputs.matrices import edges_only
from fastsrc._inputs.vertices import Graph


@dataclass
class Edges:
    """Edges as a file lists them; ``sources`` and ``targets`` are places in ``ids``."""

    path: Path
    ids: list[str]
    sources: NDArray[np.int64]
    targets: NDArray[np.int64]
    weights: NDArray[np.float64] | None
    directed: bool | None  # None where the file does not say
    labels: dict[str, object] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def build_graph(edges: Edges, ids: list[str], directed: bool | None) -> Graph:
    """The graph on ``ids``, which hold the file's own and perhaps more."""
    place = {name: i for i, name in enumerate(ids)}
    _warn_of_lookalikes(edges.path, place)
    row = np.array([place[name] for name in edges.ids], np.int64)
    weights = np.ones(len(edges.sources)) if edges.weights is None else edges.weights
    if not np.isfinite(weights).all():
        raise ValueError(f"{edges.path} has a weight that is NaN or infinite; remove that edge")
    adjacency = sparse.csr_array(
        (weights, (row[edges.sources], row[edges.targets])), (len(ids), len(ids))
    )
    repeats = len(weights) - adjacency.nnz
    adjacency.eliminate_zeros()
    if edges.weights is None:
        adjacency = edges_only(adjacency)
    # A file that declares itself undirected lists each edge in an arbitrary direction.
    is_directed = edges.directed is not False and (edges.directed if directed is None else directed)
    if not is_directed:
        if directed is None:
            _check_both_ways_agree(edges.path, adjacency, ids)
        adjacency = undirected(adjacency)
    count = adjacency.nnz if is_directed else sparse.triu(adjacency).nnz
    notes = [
        f"{count} edges",
        "directed" if is_directed else "undirected",
        "unweighted" if edges.weights is None else "weighted",
        *[f"{repeats} repeats {'counted once' if edges.weights is None else 'summed'}"]
        * (repeats > 0),
        *edges.notes,
    ]
    return Graph(adjacency, ids, ", ".join(notes))


def _warn_of_lookalikes(path: Path, ids: Collection[str]) -> None:
    for name in ids:
        if (composed := unicodedata.normalize("NFC", name)) != name and composed in ids:
            warn(
                f"{path} has {name!a} and {composed!a}, which look alike and count as two "
                "vertices; if they are one, write them alike"
            )
            return


def _check_both_ways_agree(path: Path, adjacency: sparse.csr_array, ids: list[str]) -> None:
    both = adjacency.multiply(edges_only(adjacency.T.tocsr())).tocsr()
    rows, columns = (abs(both - both.T) > 1e-12 * abs(both)).nonzero()
    if len(rows):
        u, v = rows[0], columns[0]
        raise ValueError(
            f"{path} gives {ids[u]!r} to {ids[v]!r} the weight {both[u, v]:g}, and the way back "
            f"{both[v, u]:g}; pass directed=True to keep both, or directed=False for the larger"
        )
