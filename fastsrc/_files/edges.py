"""What every reader finds, and the rules for repeated and two-way edges."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fastsrc._checks import keyword
from fastsrc._constants import Flags, Integers, Vector
from fastsrc._features.adjacency import undirected
from fastsrc._files.source import File
from fastsrc._inputs.matrices import edges_only
from fastsrc._inputs.texts import folded
from fastsrc._inputs.vertices import Graph


@dataclass
class Edges:
    """Edges as a file lists them; ``sources`` and ``targets`` are places in ``ids``."""

    origin: File | str
    ids: list[Any]
    sources: NDArray[Any]
    targets: NDArray[Any]
    weights: Vector | None
    directed: bool | None  # None where the file does not say
    two_way: Flags | None = None  # the edges that the file itself calls undirected
    labels: dict[str, Any] = field(default_factory=dict)
    aliases: dict[str, list[str]] = field(default_factory=dict)  # attributes that could be ids
    notes: list[str] = field(default_factory=list)
    relations: tuple[list[Any], Integers] | None = None  # their names, and each edge's among them
    things: list[Any] | None = None  # if it is two-mode, what the ``targets`` are places in

    def rename(self, ids: list[Any], places: Integers) -> None:
        """Let the vertex that was at i be at ``places[i]`` in these ids."""
        self.ids, self.sources, self.targets = ids, places[self.sources], places[self.targets]

    def sort(self) -> None:
        """Whole numbers by value, then the rest as text, so the order of lines changes nothing."""
        order = _natural_order(self.ids)
        places = np.empty(len(order), np.int64)
        places[order] = np.arange(len(order))
        self.rename(np.array(self.ids, object)[order].tolist(), places)


def _natural_order(ids: list[str]) -> Integers:
    lengths = np.fromiter(map(len, ids), np.int64, len(ids))
    if "".join(ids).isdecimal() and lengths.max() < 19:
        values = np.fromiter(map(int, ids), np.int64, len(ids))
        return np.lexsort((np.where(values == 0, lengths, -lengths), values))  # 007, then 7
    keys = [name.lstrip("0") if name.isdecimal() else name for name in ids]
    order = np.array(sorted(sorted(range(len(ids)), key=ids.__getitem__), key=keys.__getitem__))
    digits = np.fromiter(map(len, keys), np.int64, len(ids))
    digits[~np.fromiter(map(str.isdecimal, ids), bool, len(ids))] = 2**62
    return order[np.argsort(digits[order], kind="stable")]


def relations_among(names: list[Any], codes: Integers) -> tuple[list[Any], Integers]:
    """`Edges.relations`, where names that are only typed otherwise are one."""
    spelling: dict[str, Any] = {}
    for name in sorted(names, key=lambda each: (len(str(each)), str(each)), reverse=True):
        spelling[folded(str(name))] = name
    place = {text: i for i, text in enumerate(sorted(spelling))}
    places = np.array([place[folded(str(name))] for name in names], np.int64)
    return [spelling[text] for text in place], places[codes]


def build_graph(edges: Edges, directed: bool | None, named: Mapping[str, Any]) -> Graph:
    """The graph of these edges. ``directed`` is the caller's wish, as are the ``named`` columns."""
    weights = np.ones(len(edges.sources)) if edges.weights is None else edges.weights
    if not np.isfinite(weights).all():
        raise ValueError(f"{edges.origin} has a weight that is NaN or infinite; remove that edge")

    def matrix(kept: Flags | slice) -> sparse.csr_array:
        ends = edges.sources[kept].astype(np.int32), edges.targets[kept].astype(np.int32)
        return sparse.csr_array(
            (weights[kept], ends),
            (len(edges.ids), len(edges.ids if edges.things is None else edges.things)),
        )

    adjacency = matrix(slice(None))
    repeats = len(weights) - adjacency.nnz
    if edges.two_way is not None and edges.two_way.any():
        adjacency = matrix(~edges.two_way) + mirrored(matrix(edges.two_way))
    adjacency.eliminate_zeros()
    # A file that declares itself undirected lists each edge in an arbitrary direction.
    is_directed = edges.directed is not False and (edges.directed if directed is None else directed)
    is_whole = is_directed or edges.things is not None  # without mirroring
    if edges.weights is None:
        adjacency = edges_only(adjacency if is_whole else adjacency + adjacency.T)
    elif not is_whole:
        if directed is None:
            _check_both_ways_agree(edges, adjacency)
        adjacency = undirected(adjacency)
    loops = np.count_nonzero(adjacency.diagonal())
    notes = [
        f"{adjacency.nnz if is_whole else (adjacency.nnz + loops) // 2} edges",
        f"to {len(edges.things)} things"
        if edges.things is not None
        else "directed"
        if is_directed
        else "undirected",
        "unweighted" if edges.weights is None else "weighted",
        *[f"{repeats} repeats {'counted once' if edges.weights is None else 'summed'}"]
        * (repeats > 0),
        *edges.notes,
    ]
    options = {
        "weight": (edges.weights is not None) or None,
        "directed": None if edges.things is not None else bool(is_directed) or directed,
    }
    options |= {name: column for name, column in named.items() if column is not None}
    return Graph(adjacency, edges.ids, ", ".join(notes), options, edges.things)


def mirrored(listed: sparse.csr_array) -> sparse.csr_array:
    """Undirected edges in both directions. One listed both ways with one weight counts once."""
    return (listed + listed.T.multiply(listed != listed.T)).tocsr()


def _check_both_ways_agree(edges: Edges, adjacency: sparse.csr_array) -> None:
    both = adjacency.multiply(edges_only(adjacency.T.tocsr())).tocsr()
    rows, columns = (abs(both - both.T) > 1e-12 * abs(both)).nonzero()
    if len(rows):
        u, v = rows[0], columns[0]
        raise ValueError(
            f"{edges.origin} gives {edges.ids[u]!r} to {edges.ids[v]!r} the weight {both[u, v]:g}, "
            f"and the way back {both[v, u]:g}; "
            f"pass {keyword('directed', True)} to keep both, "
            f"or {keyword('directed', False)} for the larger"
        )
