"""The caller's data, checked once."""

from dataclasses import dataclass, replace
from typing import Any

from fastsrc._inputs.attributes import checked_attributes
from fastsrc._inputs.matrices import Rows
from fastsrc._inputs.narrowing import packed, unpacked
from fastsrc._inputs.reading import Reading
from fastsrc._inputs.targets import Classes, checked_classes
from fastsrc._inputs.vertices import Ids, is_instance, matrix_and_ids

_TABLES = ("matrix", "attributes")


@dataclass(frozen=True, eq=False)
class Observations:
    """A graph, a table or a kernel, with the ids of its rows."""

    matrix: Rows
    ids: Ids
    columns: Any = None  # a DataFrame's, which a table of queries is matched to
    attributes: Rows | None = None  # a row for each vertex of a graph

    def copy(self) -> "Observations":
        """The same data, out of reach of the caller's later edits."""
        attributes = None if self.attributes is None else self.attributes.copy()
        return replace(self, matrix=self.matrix.copy(), attributes=attributes)

    def __getstate__(self) -> dict[str, Any]:
        tables = {
            name: packed(vars(self)[name]) for name in _TABLES if vars(self)[name] is not None
        }
        return vars(self) | tables

    def __setstate__(self, state: dict[str, Any]) -> None:
        tables = {name: unpacked(state[name]) for name in _TABLES if state[name] is not None}
        vars(self).update(state, **tables)


def checked_data(
    A: Any, y: Any, reading: Reading, unlabeled: Any, name: str = "A", features: Any = None
) -> tuple[Observations, Classes]:
    """Check a caller's matrix and labels; ``name`` is what errors call the matrix."""
    matrix, ids = matrix_and_ids(A, name, reading.kind)
    reading.check_shape(matrix, name)
    columns = None
    if is_instance(A, "pandas", "DataFrame"):
        columns = (A.index if reading.kind == "kernel" else A.columns).copy(deep=True)
    targets = checked_classes(y, ids, unlabeled)
    attributes = None
    if features is not None:
        if reading.kind != "graph":
            raise ValueError(f'features applies only to kind="graph"; join them to {name} instead')
        attributes = checked_attributes(features, ids, targets.numbers)
    elif reading.smooth or reading.feature_weight not in (0, Reading.feature_weight):
        raise ValueError(
            "feature_weight and smooth apply to attributes; pass features=, or omit them"
        )
    return Observations(matrix, ids, columns, attributes), targets
