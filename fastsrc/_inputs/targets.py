"""What is to be predicted for some of the rows: a class, several labels, or a number."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fastsrc._constants import Flags, Integers, Vector
from fastsrc._inputs.narrowing import narrowed
from fastsrc._memo import Memo


class Targets(ABC):
    """Folds are dealt within the ``numbers``, which are -1 for the unlabelled rows."""

    task: ClassVar[str]

    def __init__(self, numbers: Integers, names: NDArray[Any], weights: Vector | None = None):
        self.numbers, self.names = np.asarray(numbers, np.int64), names
        self.count = len(names)  # columns of scores; a class with every label hidden is still one
        self.weights = weights  # each labelled row counts as this many copies
        self.is_known = self.numbers >= 0
        self.rows = np.flatnonzero(self.is_known)
        self.labels = self.numbers[self.rows]
        self.sizes = np.bincount(self.labels, weights, self.count)
        self.memo = Memo()  # what the methods that are fitted to these targets can share

    @abstractmethod
    def hiding(self, hidden: Flags) -> Self:
        """The same without the labels of some rows."""

    @abstractmethod
    def truth(self, rows: Integers) -> NDArray[Any]:
        """The targets of some labelled rows, in the form of a decision."""

    @abstractmethod
    def to_fit(self) -> NDArray[Any]:
        """What least squares fits: labelled rows × `count`."""

    @abstractmethod
    def to_spread(self) -> sparse.csr_array:
        """What each labelled row sends along the edges."""

    @abstractmethod
    def state(self) -> dict[str, Any]:
        """The arguments that make it again, in order, by their stored names."""

    def on_all_rows(self, table: sparse.csr_array) -> sparse.csr_array:
        """A table of the labelled rows, with empty rows for the others."""
        starts = table.indptr[np.append(0, self.is_known.cumsum())]
        return sparse.csr_array(
            (table.data, table.indices, starts), (len(starts) - 1, table.shape[1])
        )


class Classes(Targets):
    """Row i is of the class ``names[numbers[i]]``. Least squares fits 1 for it, and else −1."""

    task = "classes"

    def hiding(self, hidden: Flags) -> Self:
        return type(self)(np.where(hidden, -1, self.numbers), self.names)

    def truth(self, rows: Integers) -> Integers:
        return self.numbers[rows]

    def to_fit(self) -> NDArray[Any]:
        return np.where(self.labels[:, None] == np.arange(self.count), np.int8(1), np.int8(-1))

    def to_spread(self) -> sparse.csr_array:
        return sparse.eye_array(self.count, dtype=np.int8, format="csr")[self.labels]

    def state(self) -> dict[str, Any]:
        return {"numbers": self.numbers, "names": self.names}

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return Classes, (narrowed(self.numbers), self.names, self.weights)


class Columns(Targets):
    """A row of ``values`` for each labelled row. For the folds, those are all of one class."""

    def __init__(
        self, is_known: Flags, values: NDArray[Any], names: NDArray[Any], is_table: bool = False
    ):
        super().__init__(np.where(is_known, 0, -1), names)
        self.values = values
        self.is_table = is_table  # the caller gave these columns, so they stay even if empty
        if values.shape != (len(self.rows), self.count):
            raise ValueError("the targets do not fit the labelled rows")

    def hiding(self, hidden: Flags) -> Self:
        return type(self)(
            self.is_known & ~hidden, self.values[~hidden[self.rows]], self.names, self.is_table
        )

    def truth(self, rows: Integers) -> NDArray[Any]:
        return self.values[self.rows.searchsorted(rows)]

    def to_spread(self) -> sparse.csr_array:
        """A last column of ones gives the total weight, to take a mean by."""
        return sparse.csr_array(np.column_stack([self.values, np.ones(len(self.rows), bool)]))

    def state(self) -> dict[str, Any]:
        return {
            "is_known": self.is_known,
            "values": self.values,
            "names": self.names,
            "is_table": self.is_table,
        }


class Multilabel(Columns):
    """Whether each labelled row has each of the labels. Least squares fits 1 if so, and else −1."""

    task = "multilabel"

    def to_fit(self) -> NDArray[Any]:
        return np.where(self.values, np.int8(1), np.int8(-1))


class Numeric(Columns):
    """One column of numbers."""

    task = "numeric"

    def truth(self, rows: Integers) -> Vector:
        return super().truth(rows)[:, 0]

    def to_fit(self) -> NDArray[Any]:
        return self.values


TASKS: dict[str, Any] = {kind.task: kind for kind in (Classes, Multilabel, Numeric)}


def require_classes(task: str, what: str, remedy: str) -> None:
    """Refuse the other tasks."""
    if task != "classes":
        raise ValueError(f'{what} applies only to classes; for task="{task}", {remedy}')
