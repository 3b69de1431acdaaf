"""The caller's names for the rows of a matrix."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fastsrc._checks import listed
from fastsrc._inputs.matrices import Rows, checked_matrix
from fastsrc._inputs.texts import as_whole_number
from fastsrc._memo import Memo

FROM_EDGES = "pass fastsrc.io.from_edges(edges)"


@dataclass(frozen=True)
class Ids:
    """Row i is called ``names[i]``, or i where there are no names."""

    count: int
    names: NDArray[Any] | None = None
    memo: Memo = field(default_factory=Memo, compare=False)

    def of(self, rows: NDArray[np.int64]) -> NDArray[Any]:
        """The ids of some rows."""
        return rows if self.names is None else self.names[rows]

    def find(self, ids: list[Any], loosely: bool = True) -> NDArray[np.int64]:
        """The rows of some ids, or -1. ``loosely``, the number 7 or 7.0 finds the text "7"."""
        if self.names is None:
            return np.fromiter(map(self._position, ids), np.int64, len(ids))
        row_of = self.memo.recall("rows", self._row_by_name)
        if loosely and self.names.dtype.kind == "U":  # pandas reads a file's ids as numbers
            ids = [str(each) if str(each) in row_of else as_whole_number(str(each)) for each in ids]
        return np.fromiter((row_of.get(each, -1) for each in ids), np.int64, len(ids))

    def find_as_written(self, ids: list[Any]) -> NDArray[np.int64]:
        """`find`, where a file's text "7" also finds the vertex 7."""
        rows = self.find(ids)
        texts = [i for i in np.flatnonzero(rows < 0) if isinstance(ids[i], str)]
        if texts and (self.names is None or self.names.dtype.kind != "U"):
            row_of = self.memo.recall("texts", self._row_by_text)
            rows[texts] = [row_of.get(ids[i], -1) for i in texts]
        return rows

    def rows(self, ids: Iterable[Any], where: str, loosely: bool = False) -> NDArray[np.int64]:
        """The rows of some ids; ``where`` names the argument that holds them."""
        rows = self.find(ids := list(ids), loosely)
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
        assert self.names is not None
        if self.names.dtype.kind == "U":
            ids = [each if isinstance(each, str) else as_whole_number(str(each)) for each in ids]
        return Ids(self.count + len(ids), value_array([*self.names.tolist(), *ids]))

    def _position(self, key: Any) -> int:
        is_number = isinstance(key, int | np.integer | Real) and not isinstance(key, bool)
        return int(key) if is_number and 0 <= key < self.count and key == int(key) else -1

    def _row_by_text(self) -> dict[str, int]:
        return {str(name): row for row, name in enumerate(self.of(np.arange(self.count)).tolist())}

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

    def __repr__(self) -> str:
        return f"<Graph: {len(self.ids)} vertices; {self.description}>"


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
                f'of edges, {FROM_EDGES}, and for a table of observations, kind="features"'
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


def is_instance(value: Any, module: str, class_name: str) -> bool:
    """``isinstance`` for an optional package, without importing it."""
    return isinstance(value, getattr(sys.modules.get(module), class_name, ()))


def value_array(values: list[Any]) -> NDArray[Any]:
    """A flat array of the same values, of a native dtype only where that changes none of them."""
    if all(isinstance(value, int | float | str | np.generic) for value in values):
        array = np.array(values)
        if all(a == b for a, b in zip(array.tolist(), values, strict=True)):
            return array
    return np.fromiter(values, object, len(values))
