"""Containers with several types of node. The labelled type is the vertices, and the rest things."""

from collections.abc import Iterator, Mapping, Sized
from itertools import compress
from typing import Any

import numpy as np
from scipy import sparse

from fastsrc._checks import is_instance, listed, warn
from fastsrc._inputs.containers import Geometric, NetworkX
from fastsrc._inputs.labels import has_ids
from fastsrc._inputs.matrices import edges_only
from fastsrc._inputs.vertices import Graph
from fastsrc._runtime.memory import require_memory


class _Bipartite(NetworkX):
    def __init__(self, held: Any, name: str, is_vertex: Any) -> None:
        super().__init__(held, name)
        self.is_vertex = is_vertex

    def graph(self) -> Graph:
        whole = super().graph()
        edges = whole.adjacency + whole.adjacency.T if self.held.is_directed() else whole.adjacency
        own, others = np.flatnonzero(self.is_vertex), np.flatnonzero(~self.is_vertex)
        vertices, things = ([whole.ids[i] for i in each] for each in (own, others))
        return Graph(edges[own][:, others], vertices, things=things)

    def __iter__(self) -> Iterator[Any]:
        return compress(self.held, self.is_vertex)

    def values(self, name: Any) -> Any:
        return super().values(name)[self.is_vertex]


class _Heterogeneous(Geometric):
    """PyTorch Geometric's HeteroData. What it holds by name is looked up in the vertices' type."""

    def __init__(self, data: Any, name: str, node_type: str) -> None:
        super().__init__(data[node_type], name)
        self.data, self.node_type = data, node_type

    def graph(self) -> dict[str, Graph]:
        own, vertices = self.node_type, list(range(self.held.num_nodes))
        near = self._leaving(own)
        found, met = dict(near), {own, *(kind for kind, _ in near.values())}
        used = met.copy()
        for first, (middle, to_middle) in near.items():
            for second, (kind, onward) in self._leaving(middle).items():
                if kind not in met:
                    entries = np.diff(onward.indptr)[to_middle.indices].sum(dtype=float)
                    require_memory(32 * entries, f"reaching {kind!r}", "delete that type")
                    found[f"{first}, {second}"] = kind, to_middle @ edges_only(onward)
                    used.add(kind)
        if far := [each for each in self.data.node_types if each not in used]:
            warn(
                f"the types {listed(far)} of {self.name} are over two edges from {own!r}, "
                "and unused"
            )
        return {
            name: Graph(edges, vertices, things=None if kind == own else [*range(edges.shape[1])])
            for name, (kind, edges) in found.items()
        }

    def _leaving(self, start: str) -> dict[str, tuple[str, sparse.csr_array]]:
        """By relation: the type at its other end, and its edges. A reverse is left out."""
        found: dict[str, tuple[str, sparse.csr_array]] = {}
        for source, relation, target in sorted(
            self.data.edge_types, key=lambda e: e[1][:4] == "rev_"
        ):
            if start in (source, target):
                sizes = self.data[source].num_nodes, self.data[target].num_nodes
                edges = Geometric(self.data[source, relation, target], self.name).edges(*sizes)
                kind, edges = (target, edges) if source == start else (source, edges.T.tocsr())
                if kind == start or all(k != kind or (e != edges).nnz for k, e in found.values()):
                    found[f"{source} {relation} {target}"] = kind, edges
        return found


def with_labelled_side(A: Any, y: Any, name: str) -> Any:
    """``A``, as a container that knows its vertices if it also holds things."""
    if is_instance(A, "networkx", "Graph"):
        is_vertex = _labelled_side(A, y)
        return A if is_vertex is None else _Bipartite(A, name, is_vertex)
    if hasattr(A, "node_types") and hasattr(A, "edge_types"):
        return _Heterogeneous(A, name, _labelled_type(A, y, name))
    if isinstance(A, Mapping) and not sparse.issparse(A):
        return {each: with_labelled_side(graph, y, name) for each, graph in A.items()}
    return A


def _labelled_side(graph: Any, y: Any) -> Any:
    """A mask of the nodes, if the graph says that it is bipartite and ``y`` has only one side."""
    side = dict(graph.nodes(data="bipartite"))
    kinds = [each for each in (0, 1) if each in side.values()]
    if len(kinds) < 2 or None in side.values() or any(side[u] == side[v] for u, v in graph.edges()):
        return None
    if isinstance(y, str):
        met = {side[node] for node, label in graph.nodes(data=y) if label is not None}
    elif has_ids(y):
        met = {side[node] for node in getattr(y, "index", y) if node in side}
    else:
        sizes = [sum(each == kind for each in side.values()) for kind in kinds]
        met = {sizes.index(len(y))} if isinstance(y, Sized) and len(y) in sizes else set()
    return np.array([each in met for each in side.values()]) if len(met) == 1 else None


def _labelled_type(data: Any, y: Any, name: str) -> str:
    kinds = list(data.node_types)
    if not (isinstance(y, str) or has_ids(y)):
        kinds = [each for each in kinds if data[each].num_nodes == len(y)]
    if len(kinds) > 1:
        kinds = [each for each in kinds if hasattr(data[each], y if isinstance(y, str) else "y")]
    if len(kinds) != 1:
        raise ValueError(
            f"cannot tell which node type of {name} ({listed(data.node_types)}) is labelled; keep "
            'the labels in that type alone, as with data["paper"].y = labels, and pass their name'
        )
    return kinds[0]
