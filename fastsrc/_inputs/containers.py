"""Other packages' graphs, and the labels and attributes that they hold. None is imported."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from typing import Any

import numpy as np
from scipy import sparse

from fastsrc._checks import is_instance, listed
from fastsrc._inputs.frames import column_names, is_frame, read_frame
from fastsrc._inputs.matrices import (
    Rows,
    as_dense,
    by_name,
    check_same_width,
    checked_matrix,
    from_tensor,
    real_array,
)
from fastsrc._inputs.tables import Attributes
from fastsrc._inputs.texts import WEIGHT_NAMES, key
from fastsrc._inputs.vertices import Graph


class Container(ABC):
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


class NetworkX(Container):
    def graph(self) -> Graph:
        row = {vertex: i for i, vertex in enumerate(self.held)}
        name = _weight_among({each for *_, own in self.held.edges(data=True) for each in own})
        edges = list(self.held.edges(data=name, default=1))
        ends = np.array([[row[edge[end]] for edge in edges] for end in (0, 1)], np.int64)
        weights = [edge[2] for edge in edges]
        return Graph(self.adjacency(ends, weights, len(row), self.held.is_directed()), list(row))

    def names(self) -> list[Any]:
        return list(dict.fromkeys(name for own in self.held.nodes.values() for name in own))

    def values(self, name: Any) -> Any:
        return np.fromiter((own.get(name) for own in self.held.nodes.values()), object)


class _IGraph(Container):
    def graph(self) -> Any:
        graph = self.held
        ends = np.array(graph.get_edgelist(), np.int64).reshape(-1, 2).T
        name = _weight_among(names := graph.es.attributes())
        given = graph.es[name] if name in names else [1] * graph.ecount()
        weights = [1 if each is None else each for each in given]
        adjacency = self.adjacency(ends, weights, graph.vcount(), graph.is_directed())
        return Graph(adjacency, graph.vs["name"]) if "name" in self.names() else adjacency

    def names(self) -> list[Any]:
        return self.held.vs.attributes()

    def values(self, name: Any) -> Any:
        return np.fromiter(self.held.vs[name], object)


class _AnnData(Container):
    def graph(self) -> Graph:
        keys = [each for each in self.held.obsp if each.endswith("connectivities")]
        keys = ["connectivities"] if "connectivities" in keys else keys
        if len(keys) != 1:
            remedy = (
                f"copy one of {listed(keys)} there" if keys else "run scanpy.pp.neighbors on it"
            )
            raise ValueError(
                f'{self.name} has no obsp["connectivities"]; {remedy}, or pass kind="features"'
            )
        return Graph(self.held.obsp[keys[0]], self.held.obs_names.tolist())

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


class Geometric(Container):
    def graph(self) -> Any:
        if self.held.edge_index is None and "adj_t" in self.names():
            return self.values("adj_t").T
        return self.edges(self.held.num_nodes, self.held.num_nodes)

    def edges(self, height: int, width: int) -> sparse.csr_array:
        """Sources × targets. Parallel edges add up."""
        ends = np.asarray(from_tensor(self.held.edge_index))
        is_pairs = ends.ndim == 2 and len(ends) == 2 and (ends.dtype.kind in "iu" or not ends.size)
        if not is_pairs or height is None or ((ends < 0) | (ends >= [[height], [width]])).any():
            raise ValueError(
                f"the edge_index of {self.name} must be two rows of whole numbers from 0 to below "
                f"num_nodes, which is {height}; it has shape {ends.shape}"
            )
        values = real_array(
            self._weights(ends.shape[1]), f'the "weight" attribute of {self.name}', 1
        )
        return sparse.csr_array((values, tuple(ends.astype(np.int64))), (int(height), int(width)))

    def _weights(self, count: int) -> Any:
        """The converters put them in "edge_attr", where whole numbers from 0 are kinds of edge."""
        for name in (_weight_among(self.names()), "edge_attr"):
            if name in self.names() and (values := self.values(name)).shape in (
                (count,),
                (count, 1),
            ):
                if name != "edge_attr" or values.dtype.kind == "f" or values.all():
                    return values.ravel()
            elif name == "edge_weight":
                return self.values(name)  # to be refused
        return np.ones(count)

    def table(self) -> Any:
        return self.named("x", 'kind="features"')

    def names(self) -> list[Any]:
        keys = getattr(self.held, "keys", None)
        own = list(keys()) if callable(keys) else dir(self.held)
        return [name for name in own if hasattr(getattr(self.held, name, None), "shape")]

    def values(self, name: Any) -> Any:
        values = from_tensor(getattr(self.held, name))
        return values if sparse.issparse(values) else np.asarray(values)


def _weight_among(names: Collection[Any]) -> Any:
    """The attribute of the edges that is their weight, if any is."""
    by_key = {key(str(name)): name for name in sorted(names, key=str)}
    return next((by_key[each] for each in WEIGHT_NAMES if each in by_key), "weight")


def _container(A: Any, name: str) -> Container | None:
    if isinstance(A, Container):
        return A
    for module, class_name, kind in (
        ("networkx", "Graph", NetworkX),
        ("igraph", "Graph", _IGraph),
        ("anndata", "AnnData", _AnnData),
    ):
        if is_instance(A, module, class_name):
            return kind(A, name)
    return Geometric(A, name) if hasattr(A, "edge_index") and hasattr(A, "num_nodes") else None


def matrix_in(A: Any, name: str, kind: str) -> Any:
    """The graph or the table in a container; anything else as it is."""
    if (container := _container(A, name)) is None:
        return A
    return container.table() if kind == "features" else container.graph()


def relations_in(A: Any) -> Any:
    """Those of a container that has been told its vertices; anything else as it is."""
    return A.graph() if isinstance(A, Container) else A


def feature_names(X: Any) -> list[Any] | None:
    """Those of a table's columns, if they have any."""
    if is_instance(X, "anndata", "AnnData"):
        return X.var_names.tolist()
    return column_names(X) if is_frame(X) else None


def matched_tables(X: Any, Q: Any, name: str) -> tuple[Rows, Rows]:
    """Both checked, with the columns of the second in the order of the first's."""
    left, right = checked_matrix(X, "X"), checked_matrix(Q, name)
    right = by_name(right, feature_names(Q), feature_names(X), f"X and {name}")
    check_same_width(left, right, name)
    return left, right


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
        read_frame(each.to_frame()).columns[0] if hasattr(each, "iloc") else each
        for each in columns.values()
    ]
    return Attributes(None, list(columns), arrays, "features", categorical)


def _stacked(values: Any) -> Any:
    """An attribute that holds a vector for each vertex, as a matrix."""
    is_nested = values.ndim == 1 and values.dtype == object and np.ndim(next(iter(values), 0))
    return real_array(list(values), "features", 2) if is_nested else values
