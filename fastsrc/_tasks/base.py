"""What a task provides. An instance of one holds the *targets* of some of the rows."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fastsrc._checks import keyword
from fastsrc._constants import SCORE, Flags, Integers, Matrix, Vector
from fastsrc._inputs import labels
from fastsrc._inputs.markers import labels_among
from fastsrc._inputs.vertices import Ids
from fastsrc._memo import Memo
from fastsrc._tasks.figures import Figures
from fastsrc._tasks.scores import Predictions, Scores

Cells = list[tuple[str, Any]]  # of a file: an id, and what stands beside it


class Targets(ABC):
    """Folds are dealt within the ``numbers``, which are -1 for the unlabelled rows."""

    task: ClassVar[str]
    constant_baseline: ClassVar[str]  # its name in a comparison
    has_classes: ClassVar[bool] = False  # a row has one, so that the columns' scores compete
    has_lists: ClassVar[bool] = False  # a row has a list of labels
    is_quantity: ClassVar[bool] = False  # a cell is a number, and an error is in its units

    def __init__(self, numbers: Integers, names: NDArray[Any], weights: Vector | None = None):
        self.numbers, self.names = np.asarray(numbers, np.int64), names
        self.count = len(names)  # columns of scores; a class with every label hidden is still one
        self.weights = weights  # each labelled row counts as this many copies
        self.is_known = self.numbers >= 0
        self.rows = np.flatnonzero(self.is_known)
        self.labels = self.numbers[self.rows]
        self.sizes = np.bincount(self.labels, weights, self.count)
        self.memo = Memo()  # what the methods that are fitted to these targets can share

    @classmethod
    @abstractmethod
    def from_values(cls, rows: Integers, values: NDArray[Any], count: int, unlabeled: Any) -> Self:
        """The targets of ``count`` rows, from a caller's values for some of them."""

    @classmethod
    def read(cls, y: Any, ids: Ids, unlabeled: Any, count: int | None = None) -> Self:
        """From a sequence for the first ``count`` rows or all, or a dict or Series keyed by id."""
        rows, values = labels.rows_and_values(y, ids, count, may_repeat=cls.has_lists)
        return cls.from_values(rows, values, ids.count, unlabeled)

    @classmethod
    def from_cells(cls, cells: Cells, like: Self | None = None) -> Cells:
        """The values of ``y`` that a file's filled cells stand for, perhaps to add to some."""
        return cells

    @classmethod
    def is_label(cls, values: NDArray[Any], unlabeled: Any) -> Flags:
        """Which values of ``y`` are neither missing nor a marker."""
        return labels_among(values, unlabeled)[0]

    def check_contrast(self) -> None:
        """Refuse labels that leave a method nothing to tell apart."""
        return

    def merged(self, y: Any, ids: Ids, unlabeled: Any) -> Self:
        """With the labels of a dict or a Series added, changed or withdrawn."""
        if not labels.has_ids(y):
            return self.read(y, ids, unlabeled)
        values, (rows, changes) = np.full(ids.count, None), labels.rows_and_values(y, ids)
        values[self.rows] = np.fromiter(self.as_given(self.truth(self.rows)), object)
        values[rows] = changes
        return self.from_values(np.arange(ids.count), values, ids.count, unlabeled)

    @abstractmethod
    def hiding(self, hidden: Flags) -> Self:
        """The same without the labels of some rows."""

    @abstractmethod
    def truth(self, rows: Integers) -> NDArray[Any]:
        """The targets of some labelled rows, in the form of a decision."""

    @abstractmethod
    def to_fit(self) -> NDArray[Any]:
        """What least squares fits: labelled rows × `count`."""

    def as_they_are(self) -> Self:
        """The same, for a method that is defined to fit every target as it was given."""
        return self

    @abstractmethod
    def to_spread(self) -> sparse.csr_array:
        """What each labelled row sends along the edges."""

    @abstractmethod
    def state(self) -> dict[str, Any]:
        """The arguments that make it again, by their stored names. The first is by row."""

    def with_more_rows(self, count: int) -> Self:
        """The same, followed by so many unlabelled rows."""
        by_row, *others = self.state().values()
        return type(self)(
            np.append(by_row, [False if by_row.dtype == bool else -1] * count), *others
        )

    def on_all_rows(self, table: sparse.csr_array) -> sparse.csr_array:
        """A table of the labelled rows, with empty rows for the others."""
        starts = table.indptr[np.append(0, self.is_known.cumsum())]
        return sparse.csr_array(
            (table.data, table.indices, starts), (len(starts) - 1, table.shape[1])
        )

    @abstractmethod
    def decide(self, scored: Scores, own_atoms: Integers) -> Predictions:
        """Predict from scores. A query that is held out has its own atom, and any other -1."""

    def as_given(self, decisions: NDArray[Any]) -> NDArray[Any]:
        """Decisions in the caller's own values."""
        return decisions

    def classes(self) -> NDArray[Any]:
        """A result's ``classes``."""
        return self.names.copy()

    @staticmethod
    @abstractmethod
    def summary(count: int) -> str:
        """What a summary says of so many columns."""

    @classmethod
    def summary_of_values(cls, values: Collection[Any]) -> str:
        """What a command says of the values of ``y``."""
        return f"with {cls.summary(len(set(values)))}"

    @staticmethod
    @abstractmethod
    def report(
        classes: NDArray[Any], truth: NDArray[Any], predicted: NDArray[Any], scores: Matrix
    ) -> Any:
        """`LOOResult.report`, from the fields of those names."""

    @abstractmethod
    def figures(self, truth: NDArray[Any], predictions: Predictions) -> Figures:
        """What a comparison needs."""

    @abstractmethod
    def constant(self, truth: NDArray[Any]) -> Predictions:
        """The best single answer for these entries."""

    @abstractmethod
    def misfits(self, truth: NDArray[Any], predictions: Predictions) -> Vector:
        """How far each truth is from what was predicted, for conformal prediction."""

    def within(self, predictions: Predictions, misfit: NDArray[np.float64]) -> dict[str, Any]:
        """A result's field with all that is no further than this, by entry or by class."""
        return {"sets": predictions.scored.scores >= self._level(predictions) - misfit - SCORE}

    def _level(self, predictions: Predictions) -> Matrix:
        """A column of the scores that it takes to be predicted."""
        return predictions.scored.scores.max(axis=1, keepdims=True)

    def link(self, logits: Matrix, slopes: Vector | None) -> None:
        """Turn some of a blend's weighted sums into its scores, in place."""
        return

    @classmethod
    def require_classes(cls, what: str, remedy: str) -> None:
        """Refuse what has no meaning without classes."""
        if not cls.has_classes:
            raise ValueError(
                f"{what} applies only to classes; for {keyword('task', cls.task)}, {remedy}"
            )


Task: TypeAlias = type[Targets]


class Columns(Targets):
    """A row of ``values`` for each labelled row. For the folds, those are all of one class."""

    def __init__(
        self, is_known: Flags, values: NDArray[Any], names: NDArray[Any], is_table: bool = False
    ):
        super().__init__(np.where(is_known, 0, -1), names)
        self.given = self.values = values  # as the caller gave them, and as they are fitted
        self.is_table = is_table  # the caller gave these columns, so they stay even if empty
        if values.shape != (len(self.rows), self.count):
            raise ValueError("the targets do not fit the labelled rows")

    def hiding(self, hidden: Flags) -> Self:
        rest: dict[str, Any] = {
            "is_known": self.is_known & ~hidden,
            "values": self.given[~hidden[self.rows]],
        }
        return type(self)(*(self.state() | rest).values())

    def truth(self, rows: Integers) -> NDArray[Any]:
        return self.given[self.rows.searchsorted(rows)]

    def to_fit(self) -> NDArray[Any]:
        return self.values

    def to_spread(self) -> sparse.csr_array:
        """A last column of ones gives the total weight, to take a mean by."""
        return sparse.csr_array(np.column_stack([self.values, np.ones(len(self.rows), bool)]))

    def state(self) -> dict[str, Any]:
        return {
            "is_known": self.is_known,
            "values": self.given,
            "names": self.names,
            "is_table": self.is_table,
        }

    def guess(self) -> Vector:
        """A blend's weighted sum where there is no evidence."""
        return self.values.mean(axis=0)

    def fit_link(
        self, mixed: Matrix, truth: NDArray[Any]
    ) -> tuple[Vector | None, Vector, float | None]:
        """The slopes, the offsets and the threshold for a blend's centred, held-out sums."""
        return None, self.guess(), None
