"""Other packages' graphs, and the labels and attributes that they hold. None is imported."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from scipy import sparse

from fastsrc._checks import listed
from fastsrc._inputs.frames import pandas_values
from fastsrc._inputs.matrices import as_dense, checked_matrix, from_tensor, real_array
from fastsrc._inputs.tables import Attributes, as_attribute
from fastsrc._inputs.vertices import Graph, is_instance


class _Container(ABC):
    def __init__(self, held: Any, name: str) -> None:
        self.held, self.name = held, name

    @abstractmethod
    def graph(self) -> Any:
        """A `Graph`, or a matrix if the vertices have no ids."""

    @abstractmethod
    def names(self) -> list[Any]:
        """Those that `values` takes."""

    @abstractmethod
    def values(self, name: Any) -> Any:
        """An item or a row for each vertex, in order."""

    def table(self) -> Any:
        """What ``kind="features"`` stands for."""
        return self.graph()

    def named(self, name: Any, where: str) -> Any:
        if name not in self.names():
            raise ValueError(
                f"{where} names {name!r}, which {self.name} does not hold; "
                f"use one of {listed(self.names(), 12) or 'its own, once it has some'}"
            )
        return self.values(name)

    def adjacency(self, ends: Any, weights: Any, count: int, is_directed: bool) -> sparse.csr_array:
        """From two rows of ends. Parallel edges add up."""
        values = real_array(weights, f'the "weight" attribute of {self.name}', 1)
        if not is_directed:
            back = ends[0] != ends[1]
            ends, values = np.hstack([ends, ends[::-1, back]]), np.append(values, values[back])
        return sparse.csr_array((values, tuple(ends)), shape=(count, count))


class _NetworkX(_Container):
    def graph(self) -> Graph:
        row = {vertex: i for i, vertex in enumerate(self.held)}
        edges = list(self.held.edges(data="weight", default=1))
        ends = np.array([[row[edge[end]] for edge in edges] for end in (0, 1)], np.int64)
        weights = [edge[2] for edge in edges]
        return Graph(self.adjacency(ends, weights, len(row), self.held.is_directed()), list(row))

    def names(self) -> list[Any]:
        return list(dict.fromkeys(name for own in self.held.nodes.values() for name in own))

    def values(self, name: Any) -> Any:
        return np.fromiter((own.get(name) for own in self.held.nodes.values()), object)


class _IGraph(_Container):
    def graph(self) -> Any:
        graph = self.held
        ends = np.array(graph.get_edgelist(), np.int64).reshape(-1, 2).T
        given = graph.es["weight"] if "weight" in graph.es.attributes() else [1] * graph.ecount()
        weights = [1 if each is None else each for each in given]
        adjacency = self.adjacency(ends, weights, graph.vcount(), graph.is_directed())
        return Graph(adjacency, graph.vs["name"]) if "name" in self.names() else adjacency

    def names(self) -> list[Any]:
        return self.held.vs.attributes()

    def values(self, name: Any) -> Any:
        return np.fromiter(self.held.vs[name], object)


class _AnnData(_Container):
    def graph(self) -> Graph:
        if "connectivities" not in self.held.obsp:
            raise ValueError(
                f'{self.name} has no obsp["connectivities"]; run scanpy.pp.neighbors on it, '
                'or pass kind="features"'
            )
        return Graph(self.held.obsp["connectivities"], self.held.obs_names.tolist())

    def table(self) -> Graph:
        return Graph(self.held.X, self.held.obs_names.tolist())

    def names(self) -> list[Any]:
        data = self.held
        return [*data.obs, *data.obsm, *["X"] * (data.X is not None), *data.layers]

    def values(self, name: Any) -> Any:
        data = self.held
        return next(
            (part[name] for part in (data.obs, data.obsm, data.layers) if name in part), data.X
        )


class _Geometric(_Container):
    def graph(self) -> sparse.csr_array:
        ends, count = np.asarray(from_tensor(self.held.edge_index)), self.held.num_nodes
        is_pairs = ends.ndim == 2 and len(ends) == 2 and (ends.dtype.kind in "iu" or not ends.size)
        if not is_pairs or count is None or ((ends < 0) | (ends >= count)).any():
            raise ValueError(
                f"the edge_index of {self.name} must be two rows of whole numbers from 0 to below "
                f"num_nodes, which is {count}; it has shape {ends.shape}"
            )
        weights = getattr(self.held, "edge_weight", None)
        weights = np.ones(ends.shape[1]) if weights is None else weights
        return self.adjacency(ends.astype(np.int64), weights, int(count), True)

    def table(self) -> Any:
        return self.named("x", 'kind="features"')

    def names(self) -> list[Any]:
        keys = getattr(self.held, "keys", None)
        own = list(keys()) if callable(keys) else dir(self.held)
        return [name for name in own if hasattr(getattr(self.held, name, None), "shape")]

    def values(self, name: Any) -> Any:
        values = from_tensor(getattr(self.held, name))
        return values if sparse.issparse(values) else np.asarray(values)


def _container(A: Any, name: str) -> _Container | None:
    for module, class_name, kind in (
        ("networkx", "Graph", _NetworkX),
        ("igraph", "Graph", _IGraph),
        ("anndata", "AnnData", _AnnData),
    ):
        if is_instance(A, module, class_name):
            return kind(A, name)
    return _Geometric(A, name) if hasattr(A, "edge_index") and hasattr(A, "num_nodes") else None


def matrix_in(A: Any, name: str, kind: str) -> Any:
    """The graph or the table in a container; anything else as it is."""
    if (container := _container(A, name)) is None:
        return A
    return container.table() if kind == "features" else container.graph()


def names_in(features: Any) -> list[str]:
    """The names that ``features`` gives, if it is one or a list of them."""
    items = features if isinstance(features, list | tuple) else [features]
    return list(items) if all(isinstance(each, str) for each in items) else []


def looked_up(A: Any, name: str, y: Any, features: Any) -> tuple[Any, Any]:
    """``y`` and ``features``, with what the container holds in place of their names."""
    names = names_in(features)
    if not (names or isinstance(y, str)):
        return y, features
    if (container := _container(A, name)) is None:
        raise TypeError(
            f"y must be a sequence of labels, and features a table; only a graph from networkx, "
            f"igraph, AnnData or PyTorch Geometric can hold them by name, and {name} is none"
        )
    if isinstance(y, str):
        y = container.named(y, "y")
        y = y.astype(object).to_numpy() if is_instance(y, "pandas", "Series") else y
        y = y[:, 0] if isinstance(y, np.ndarray) and y.shape[1:] == (1,) else y
    if names:
        features = _joined({each: container.named(each, "features") for each in names})
    return y, features


def _joined(parts: dict[str, Any]) -> Any:
    """Matrices side by side or, if any part is a single column, a table of all their columns."""
    parts = {name: _stacked(part) for name, part in parts.items()}
    if all(part.ndim == 2 and not hasattr(part, "iloc") for part in parts.values()):
        matrices = list(parts.values())
        return matrices[0] if len(parts) == 1 else sparse.hstack([*map(sparse.csr_array, matrices)])
    columns: dict[Any, Any] = {}
    for name, part in parts.items():
        if part.ndim == 1:
            columns[name] = part
        else:
            own = (
                part.items()
                if hasattr(part, "iloc")
                else enumerate(as_dense(checked_matrix(part, name)).T)
            )
            columns |= {f"{name}[{key}]": column for key, column in own}
    categorical = frozenset(name for name, each in columns.items() if each.dtype.name == "category")
    arrays = [
        as_attribute(pandas_values(each)) if hasattr(each, "iloc") else each
        for each in columns.values()
    ]
    return Attributes(None, list(columns), arrays, "features", categorical)


def _stacked(values: Any) -> Any:
    """An attribute that holds a vector for each vertex, as a matrix."""
    is_nested = values.ndim == 1 and values.dtype == object and np.ndim(next(iter(values), 0))
    return real_array(list(values), "features", 2) if is_nested else values
