"""A call's checked data, from which tasks are made for any reading and any hidden labels."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsrc._checks import listed
from fastsrc._inputs.graphs import Reading
from fastsrc._inputs.labels import Labels, checked_labels
from fastsrc._inputs.matrices import Rows, check_same_width
from fastsrc._inputs.task import Task, vertex_task, wanted_rows
from fastsrc._inputs.vertices import Ids, is_instance, matrix_and_ids


@dataclass(frozen=True)
class Problem:
    """Label the rows ``wanted`` of ``queries``, or of ``matrix`` itself if there are none."""

    matrix: Rows
    labels: Labels
    ids: Ids  # of the rows that are answered
    wanted: NDArray[np.int64]
    queries: Rows | None = None
    _rows: dict[Reading, Rows] = field(default_factory=dict)

    def task(self, reading: Reading) -> Task:
        """What a method is asked under one reading of the matrix."""
        reading = replace(reading, unlabeled=None)
        if reading not in self._rows:
            self._rows[reading] = reading.rows(self.matrix)
        rows, (numbers, classes) = self._rows[reading], self.labels
        if self.queries is None:
            return vertex_task(reading.kind, rows, numbers, classes, self.wanted)
        atom_rows, queries = np.flatnonzero(numbers >= 0), reading.rows(self.queries)
        return Task(
            reading.kind, rows, atom_rows, numbers[atom_rows], classes, queries, self.wanted, False
        )

    def truth(self) -> NDArray[np.int64]:
        """The class numbers of the wanted vertices."""
        return self.labels.numbers[self.wanted]

    def among(self, known: NDArray[np.bool_]) -> "Problem":
        """Leave-one-out among the labelled rows in ``known``, with the other labels hidden."""
        numbers = np.where(known, self.labels.numbers, -1)
        labels = Labels(numbers, self.labels.classes)
        return replace(self, labels=labels, wanted=np.flatnonzero(numbers >= 0), queries=None)


def labelled_matrix(A: Any, y: Any, reading: Reading, name: str = "A") -> tuple[Rows, Labels, Ids]:
    """A checked matrix with its labels and ids."""
    matrix, ids = matrix_and_ids(A, name, reading.kind)
    reading.check_shape(matrix, name)
    return matrix, checked_labels(y, ids, reading.unlabeled), ids


def vertex_problem(A: Any, y: Any, reading: Reading, vertices: Any, labelled: bool) -> Problem:
    """The problem of the labelled vertices, each held out, or of the unlabelled ones."""
    matrix, labels, ids = labelled_matrix(A, y, reading)
    remedy = "with no label; use predict_vertices" if labelled else "with a label; use loo"
    wanted = wanted_rows(vertices, ids, (labels.numbers >= 0) == labelled, remedy)
    if labelled and len(wanted) == 0:
        raise ValueError("vertices is empty; name at least one labelled vertex, or omit it")
    return Problem(matrix, labels, ids, wanted)


def query_problem(X: Any, y: Any, Q: Any, reading: Reading, vertices: Any) -> Problem:
    """The problem of the rows of Q."""
    matrix, labels, _ = labelled_matrix(X, y, reading, "X")
    if all(is_instance(table, "pandas", "DataFrame") for table in (X, Q)):
        Q = _with_columns(Q, X.index if reading.kind == "kernel" else X.columns)
    queries, ids = matrix_and_ids(Q, "Q", "features")
    check_same_width(matrix, queries)
    return Problem(
        matrix, labels, ids, wanted_rows(vertices, ids, np.ones(ids.count, bool), ""), queries
    )


def _with_columns(frame: Any, columns: Any) -> Any:
    if frame.columns.equals(columns):
        return frame
    if differing := set(frame.columns) ^ set(columns):
        raise ValueError(
            f"only one of X and Q has the columns {listed(differing, 5)}; give both the same ones"
        )
    return frame[columns]
