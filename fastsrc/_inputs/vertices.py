"""The caller's names for the rows of a matrix."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import repeat
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fastsrc._checks import is_instance, listed
from fastsrc._inputs.matrices import Rows, checked_matrix
from fastsrc._inputs.texts import as_whole_number, folded, tidied
from fastsrc._memo import Memo

FROM_EDGES = "pass fastsrc.io.from_edges(edges)"
TWO_MODE = 'for a two-mode table of vertices × things, pass {"things": A}'


@dataclass(frozen=True)
class Ids:
    """Row i is called ``names[i]``, or i where there are no names."""

    count: int
    names: NDArray[Any] | None = None
    memo: Memo = field(default_factory=Memo, compare=False)

    def of(self, rows: NDArray[np.int64]) -> NDArray[Any]:
        """The ids of some rows."""
        return rows if self.names is None else self.names[rows]

    def find(self, ids: list[Any], across_types: bool = True) -> NDArray[np.int64]:
        """The rows of some ids, or -1. A text that is no id finds one that is only typed otherwise.

        ``across_types``, the number 7 and the text "7" also find each other.
        """
        row_of = {} if self.names is None else self.memo.recall("rows", self._row_by_name)
        exact = map(self._position, ids) if self.names is None else map(row_of.get, ids, repeat(-1))
        rows = np.fromiter(exact, np.int64, len(ids))
        is_text = self.names is not None and isinstance(next(iter(self.names), None), str)
        for i in np.flatnonzero(rows < 0).tolist():
            texts = is_text + isinstance(ids[i], str)
            if texts > (not across_types):
                rows[i] = self._typed_otherwise(str(ids[i]))
        return rows

    def find_each_once(self, ids: list[Any]) -> NDArray[np.int64]:
        """`find` for a table's rows. If it has both "Ann" and "ann", they are two vertices."""
        rows = self.find(ids)
        for i in np.flatnonzero((np.bincount(rows + 1)[rows + 1] > 1) & (rows >= 0)).tolist():
            own = self.of(rows[i : i + 1]).tolist()[0]
            if isinstance(own, str) and tidied(own) != tidied(str(ids[i])):
                rows[i] = -1
        return rows

    def rows(self, ids: Iterable[Any], where: str, across_types: bool = False) -> NDArray[np.int64]:
        """The rows of some ids; ``where`` names the argument that holds them."""
        rows = self.find(ids := list(ids), across_types)
        if (rows < 0).any():
            strangers = [ids[i] for i in np.flatnonzero(rows < 0)]
            examples = listed(self.of(np.arange(min(self.count, 4))), 3)
            raise ValueError(
                f"{where} names {listed(strangers, 5)}, but there is no such vertex; "
                f"use the ids of the {self.count} vertices ({examples})"
            )
        return rows

    def with_others(self, ids: list[Any]) -> "Ids":
        """These ids, and then some more."""
        own = self.of(np.arange(self.count))
        if own.dtype.kind == "U":
            ids = [each if isinstance(each, str) else as_whole_number(str(each)) for each in ids]
        return Ids(self.count + len(ids), value_array([*own.tolist(), *ids]))

    def _position(self, key: Any) -> int:
        is_number = isinstance(key, int | np.integer | Real) and not isinstance(key, bool)
        return int(key) if is_number and 0 <= key < self.count and key == int(key) else -1

    def _typed_otherwise(self, text: str) -> int:
        if self.names is None:
            number = folded(text)
            is_whole = number.isdecimal() and len(number) < 19 and number == str(int(number))
            return self._position(int(number)) if is_whole else -1
        fold, row_of = self.memo.recall("texts", self._row_by_text)
        return row_of.get(fold(text), -1)

    def _row_by_text(self) -> tuple[Callable[[str], str], dict[str, int]]:
        """Case counts where it alone tells two of the ids apart."""
        texts = [*map(str, self.of(np.arange(self.count)).tolist())]
        for fold in (folded, tidied, str):
            if len(row_of := {fold(text): row for row, text in enumerate(texts)}) == self.count:
                break
        return fold, row_of

    def _row_by_name(self) -> dict[Any, int]:
        assert self.names is not None
        rows = {name: row for row, name in enumerate(self.names.tolist())}
        if len(rows) < self.count:
            raise ValueError("some rows share an id; make the index unique, as with reset_index")
        return rows


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """An adjacency matrix with the ids of its vertices. It serves wherever ``A`` does.

    Attributes
    ----------
    adjacency : csr_array
    ids : list
        The id of each row.
    description : str
        How the graph was read.
    options : dict
        The same as keywords of `read_graph`, which a model keeps to read new edges by.
    things : list or None
        The id of each column, if the graph is two-mode.

    Examples
    --------
    >>> from scipy import sparse
    >>> from fastsrc.io import Graph
    >>> Graph(sparse.csr_array([[0, 1], [0, 0]]), ["a", "b"], "made by hand")
    <Graph: 2 vertices; made by hand>
    """

    adjacency: sparse.csr_array
    ids: list[Any]
    description: str = "given as a matrix"
    options: Mapping[str, Any] = field(default_factory=dict)
    things: list[Any] | None = None

    def __repr__(self) -> str:
        return f"<Graph: {len(self.ids)} vertices; {self.description}>"


class Relations(dict[Any, Graph]):
    """A dict of graphs on the same vertices, by the names of their relations. It serves as ``A``.

    Attributes
    ----------
    ids : list
    description : str
        As in a `Graph`.

    Examples
    --------
    >>> from fastsrc.io import from_edges
    >>> from_edges([("a", "b", "pays"), ("b", "c", "knows")], relation=3)["pays"]
    <Graph: 3 vertices; 1 edges, undirected, unweighted>
    """

    @property
    def ids(self) -> list[Any]:
        return list(dict.fromkeys(each for graph in self.values() for each in graph.ids))

    @property
    def description(self) -> str:
        return "; ".join(f"{name}: {graph.description}" for name, graph in self.items())


def matrix_and_ids(A: Any, name: str, kind: str) -> tuple[Rows, Ids]:
    """The checked matrix of whatever was passed as ``name``, and the ids of its rows."""
    names = None
    if isinstance(A, Graph):
        names, A = value_array(list(A.ids)), A.adjacency
    if is_instance(A, "pandas", "DataFrame"):
        names = value_array(A.index.tolist())
        if kind != "features" and A.shape[0] == A.shape[1]:
            A = _columns_in_row_order(A, name)
        elif kind == "graph":
            raise ValueError(
                f'{name} has shape {A.shape}, but kind="graph" needs a square matrix; for a list '
                f'of edges, {FROM_EDGES}, for a table of observations, kind="features", and '
                + TWO_MODE
            )
    elif kind == "graph" and _lists_named_edges(A):
        raise TypeError(f"{name} must be a matrix of numbers; for a list of edges, {FROM_EDGES}")
    matrix = checked_matrix(A, name)
    if names is not None and len(names) != matrix.shape[0]:
        raise ValueError(
            f"{name} has {len(names)} ids for {matrix.shape[0]} rows; give each row one"
        )
    return matrix, Ids(matrix.shape[0], names)


def _columns_in_row_order(frame: Any, name: str) -> Any:
    # CSV files give numeric ids back as numbers in the index and as text in the header.
    rows, columns = frame.index.map(str), frame.columns.map(str)
    if columns.is_unique and rows.is_unique and set(rows) == set(columns):
        return frame.iloc[:, columns.get_indexer(rows)]
    raise ValueError(
        f"the index ({listed(rows, 3)}) and the columns ({listed(columns, 3)}) of {name} must name "
        f'the same vertices; relabel them, pass {name}.to_numpy(), or use kind="features". '
        f"For a list of edges, {FROM_EDGES}"
    )


def _lists_named_edges(A: Any) -> bool:
    first = A[0] if isinstance(A, list | np.ndarray) and np.iterable(A) and len(A) else None
    is_pair = isinstance(first, list | tuple | np.ndarray) and np.iterable(first) and len(first) > 1
    return is_pair and isinstance(first[0], str)  # type: ignore[index]


def value_array(values: list[Any]) -> NDArray[Any]:
    """A flat array of the same values, of a native dtype only where that changes none of them."""
    if all(isinstance(value, int | float | str | np.generic) for value in values):
        array = np.array(values)
        if all(a == b for a, b in zip(array.tolist(), values, strict=True)):
            return array
    return np.fromiter(values, object, len(values))
