"""A table as the caller has it: columns of any type, and the ids of its rows."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fastsrc._checks import import_extra, is_instance, listed, warn
from fastsrc._constants import Integers
from fastsrc._inputs.amounts import PLAIN
from fastsrc._inputs.cells import as_texts
from fastsrc._inputs.frames import is_frame, read_frame
from fastsrc._inputs.matrices import from_tensor, require_array_like
from fastsrc._inputs.texts import ID_NAME, key
from fastsrc._inputs.vertices import Ids, value_array


@dataclass(frozen=True, eq=False, repr=False)
class Attributes:
    """A table by vertex id, as `read_table` returns it. It serves as ``features``.

    Attributes
    ----------
    ids : list or None
        The id of each row, or None if the rows are in the vertices' order.
    names : list
        Of the columns.
    columns : list of ndarray
        Numbers with NaN for a gap, or objects with None.
    origin : str
        What messages call the table.
    categorical : frozenset
        The names of the columns that hold categories, whatever their values look like.
    written : dict
        For some columns of numbers, by name: the file's distinct texts, and each row's place
        among them. A model that has met 01 as a category reads it from there.
    is_file : bool
        Whether it was read from a file, whose further columns a model passes over.
    decimal_mark : str
        That of the file's numbers, if they show it.

    Examples
    --------
    >>> import numpy as np
    >>> from fastsrc.io import Attributes
    >>> Attributes(["ann", "bo"], ["age"], [np.array([31.0, 45.0])])
    <Attributes: 2 rows; 'age'>
    """

    ids: list[Any] | None
    names: list[Any]
    columns: list[NDArray[Any]]
    origin: str = "features"
    categorical: frozenset[Any] = frozenset()
    written: Mapping[Any, tuple[NDArray[Any], NDArray[Any]]] = field(default_factory=dict)
    is_file: bool = False
    decimal_mark: str = ""

    def to_frame(self) -> Any:
        """A pandas DataFrame, indexed by id.

        Examples
        --------
        >>> import numpy as np
        >>> from fastsrc.io import Attributes
        >>> float(Attributes(["ann"], ["age"], [np.array([31.0])]).to_frame().age["ann"])
        31.0
        """
        frame = import_extra("pandas", "pandas").DataFrame(dict(enumerate(self.columns)), self.ids)
        return frame.set_axis(self.names, axis=1).rename_axis("id")

    def without(self, names: Iterable[Any]) -> "Attributes":
        """The same table without some columns, as ``--ignore`` leaves it.

        Examples
        --------
        >>> import numpy as np
        >>> from fastsrc.io import Attributes
        >>> Attributes(["ann"], ["age", "zip"], [np.array([31.0])] * 2).without(["zip"])
        <Attributes: 1 rows; 'age'>
        """
        table = self
        for place in sorted({*map(self._place, names)}, reverse=True):
            table = without_column(table, place)
        return table

    def cells(self, names: Iterable[Any], ids: Iterable[Any]) -> dict[Any, list[Any]]:
        """Some columns as they were written, for these ids, with None for an id without a row.

        Examples
        --------
        >>> import numpy as np
        >>> from fastsrc.io import Attributes
        >>> Attributes(["ann"], ["town"], [np.array(["Lyon"])]).cells(["town"], ["bo", "ann"])
        {'town': [None, 'Lyon']}
        """
        rows, found = Ids(len(self), self.ids and value_array(self.ids)).find(list(ids)), {}  # type: ignore[arg-type]
        for place in map(self._place, names):
            name, values = self.names[place], self.columns[place]
            texts, own = self.written.get(name, (values, slice(None)))
            cells = [None if each != each else each for each in texts[own].tolist()]
            if values.dtype.kind == "f":
                cells = [
                    int(c) if isinstance(c, float) and c % 1 == 0 and abs(c) < 2**53 else c
                    for c in cells
                ]
            found[name] = [cells[row] if row >= 0 else None for row in rows.tolist()]
        return found

    def _place(self, name: Any) -> int:
        keys = [key(str(each)) for each in self.names]
        if name not in self.names and key(str(name)) not in keys:
            raise ValueError(
                f"{self.origin} has no column {name!r}; use some of {listed(self.names, 12)}"
            )
        return self.names.index(name) if name in self.names else keys.index(key(str(name)))

    def __len__(self) -> int:
        return len(self.columns[0] if self.columns else self.ids or ())

    def __repr__(self) -> str:
        return f"<Attributes: {len(self)} rows; {listed(self.names, 8)}>"


def as_table(data: Any, origin: str) -> Attributes | None:
    """A frame, a file's table, or an array with text or gaps; None for a matrix of numbers."""
    if isinstance(data, Attributes):
        return data
    if is_instance(data, "pandas", "Series"):
        data = data.to_frame()
    if is_frame(data) and data.shape[1]:
        index, names, columns, categorical = read_frame(data)
        return with_vectors_apart(Attributes(index, names, columns, origin, categorical))
    if sparse.issparse(data) or np.ma.is_masked(data):
        return None
    require_array_like(data := from_tensor(data), origin)
    array = np.asarray(data, None if hasattr(data, "dtype") else object)
    has_gaps = array.dtype.kind == "f" and array.size and np.isnan(array.min())
    if array.ndim != 2 or not array.size or not (has_gaps or array.dtype.kind in "OUTM"):
        return None
    return Attributes(None, list(range(array.shape[1])), list(array.T), origin)


def with_vectors_apart(table: Attributes) -> Attributes:
    """A column that has a vector in each cell, as a column for each of the coordinates."""
    names, columns = [], []
    for name, values in zip(table.names, table.columns, strict=True):
        matrix = _stacked(values) if values.dtype == object else None
        names += [name] if matrix is None else [f"{name}[{i}]" for i in range(len(matrix))]
        columns += [values] if matrix is None else list(matrix)
    return replace(table, names=names, columns=columns)


def _stacked(cells: NDArray[Any]) -> NDArray[Any] | None:
    """Coordinates × rows, if the first cell is a vector, or one that pandas saved as text."""

    def vector(cell: Any) -> Any:
        if isinstance(cell, str) and cell.startswith("[") and cell.endswith("]"):
            return (
                items
                if all(map(PLAIN.fullmatch, items := re.findall(r"[^\s,]+", cell[1:-1])))
                else cell
            )
        return cell

    first = vector(next((cell for cell in cells if cell is not None), None))
    if not isinstance(first, list | tuple | np.ndarray) or not len(first):
        return None
    gap = [np.nan] * len(first)
    try:
        matrix = np.array([gap if cell is None else vector(cell) for cell in cells], np.float64)
    except (TypeError, ValueError):
        return None
    return np.ascontiguousarray(matrix.T) if matrix.ndim == 2 else None


def counts_rows(frame: Any) -> bool:
    """Whether a frame has no index, or one that may be only the numbers that pandas gave it."""
    if not hasattr(index := getattr(frame, "index", None), "dtype"):
        return is_frame(frame)
    return index.name is None and index.dtype.kind in "iu"  # type: ignore[union-attr]


def keyed_by_id(table: Attributes, ids: Ids) -> Attributes:
    """A frame whose index only counts rows, keyed by the column that holds the ids, if one does."""
    for i, (name, values) in enumerate(zip(table.names, table.columns, strict=True)):
        is_named, is_text = names_ids(name), values.dtype == object
        first = ids.find(as_texts(name, values[:20]) if is_text else values[:20].tolist())
        if not is_named and 2 * len(np.unique(first[first >= 0])) <= len(first):
            continue
        keys = [int(v) if not is_text and v % 1 == 0 else v for v in values.tolist()]
        share = np.mean(ids.find(keys) >= 0) if len(set(keys)) == len(keys) else 0
        if share > 0.5 and (is_named or is_text) and len(table.names) > 1:
            return replace(without_column(table, i), ids=keys)
        if share == 1 and len(keys) > 5 and keys != table.ids:
            raise ValueError(
                f"the column {name!r} of features holds each vertex's id once, and the index only "
                f"counts the rows; if it names them, pass features.set_index({name!r}), and if "
                "not, name the index, as with features.rename_axis('id')"
            )
    return table


def names_ids(name: Any) -> bool:
    """Whether a column is called as ids are, such as "id", "customer_id" or "PassengerId"."""
    return bool(
        ID_NAME.fullmatch(key(str(name))) or re.search(r"[\W_][iI][dD]$|[a-z]I[dD]$", str(name))
    )


def without_column(table: Attributes, place: int) -> Attributes:
    """The same table with a column fewer."""
    names, columns = (each[:place] + each[place + 1 :] for each in (table.names, table.columns))
    return replace(table, names=names, columns=columns)


def vertex_rows(table: Attributes, ids: Ids) -> tuple[Integers, Ids]:
    """The vertex of each row, and the ids with those added that only the table has."""
    if table.ids is None:
        return np.arange(len(table)), ids
    rows = ids.find_each_once(table.ids)
    strangers = list(dict.fromkeys(table.ids[i] for i in np.flatnonzero(rows < 0)))
    # A matrix's rows have no other names, and a table that matches few ids is keyed otherwise.
    if strangers and ids.names is not None and 2 * (rows >= 0).sum() > min(len(rows), ids.count):
        warn(
            f"{table.origin} has rows for {len(strangers)} vertices without edges "
            f"({listed(strangers, 3)}), which are added to the graph"
        )
        ids = ids.with_others(strangers)
    rows = ids.rows(table.ids, f"the index of {table.origin}", across_types=True)
    check_one_row_each(table, rows, ids)
    return rows, ids


def check_one_row_each(table: Attributes, rows: Integers, ids: Ids) -> None:
    """Refuse a table that names one of these vertices twice."""
    if len(repeated := np.flatnonzero(np.bincount(rows) > 1)):
        named = listed(ids.of(repeated), 5)
        raise ValueError(f"{table.origin} has several rows for {named}; give each vertex one row")
