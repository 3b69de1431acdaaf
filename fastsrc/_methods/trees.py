"""Boosted trees on a vertex's attributes, on its neighbours', and on the labels around it."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsrc._checks import check_count, check_positive, keyword
from fastsrc._constants import Flags, Integers, Matrix, Vector
from fastsrc._features.base import Transformer
from fastsrc._features.columns import SideBySide
from fastsrc._features.descriptions import kinds_beside_text, neighbours, view
from fastsrc._features.graph import NeighboursMean
from fastsrc._features.propagation import NeighboursMaximum, multiply
from fastsrc._inputs.matrices import as_dense, as_sparse, gathered
from fastsrc._inputs.reading_options import ReadingOptions
from fastsrc._methods.base import Fitted, Method
from fastsrc._methods.costs import Cost
from fastsrc._methods.evidence import is_stranded
from fastsrc._methods.folds import N_FOLDS, Folds, places_in_class
from fastsrc._methods.regression import Regression
from fastsrc._options import option
from fastsrc._runtime.memory import require_memory
from fastsrc._runtime.scheduler import Scheduler
from fastsrc._solvers.boosting import Booster
from fastsrc._tasks.scores import Scores
from fastsrc._training.requests import Request
from fastsrc._training.training import Training

_ABSENT = 30.0  # the logit, negated, of a class whose labels are all hidden


@dataclass(frozen=True, kw_only=True)
class Trees(Method):
    """Gradient-boosted trees, whose scores are logits. `loo` hides ten folds in turn.

    On a graph they see a vertex's attributes, its neighbours' mean at one and two steps and their
    maximum, the degrees, and each class's share of the labels one and two steps away.

    Parameters
    ----------
    rounds : int
        How many trees to fit for each class, or in all for two classes.
    leaves : int
        The most that a tree has.
    learning_rate : float

    Examples
    --------
    >>> import fastsrc
    >>> X = [[x] for x in range(30)]
    >>> fastsrc.predict(X, ["a"] * 10 + ["b"] * 10 + ["a"] * 10, [[15]], "trees").predicted.tolist()
    ['b']
    """

    _name = "trees"
    _uses_reading = False

    rounds: int = option(60, "how many trees to fit for each class", check_count)
    leaves: int = option(12, "the most leaves of a tree", partial(check_count, least=2))
    learning_rate: float = option(0.15, "the share of each tree that is kept", check_positive)

    def _cost(self, data: Training) -> Cost:
        count, is_graph, columns = data.targets.count, data.reading.is_graph, 0
        if not is_graph or data.observations.attributes is not None:
            kinds = data.features.fitted(kinds_beside_text(data.reading, data.observations))
            columns = len(kinds.measurements) + len(kinds.counts)
        if is_graph:
            columns = 4 * min(columns, 128) + 2 * count + 2 + 4 * len(data.observations.relations)
        # Growing a tree costs about as much as 1,500 more rows and 20 more columns.
        cells = (len(data.atom_rows) + 1500) * (columns + 20) * (count if count > 2 else 1)
        return Cost(tree_cells=cells * self.rounds / 60)

    def _prior_weight(self, reading: ReadingOptions) -> float:
        return 0

    def _reads_attributes(self, reading: ReadingOptions) -> bool:
        return True

    def _guesses(self, data: Training, request: Request) -> Flags:
        return is_stranded(data, data.observations.attributes is not None, request)

    def _fit(self, data: Training) -> "FittedTrees":
        data.reading.require_rows(self._name)
        return FittedTrees(self, data)

    def _compile(self) -> None:
        Regression()._compile()  # for the features; LightGBM comes compiled


class FittedTrees(Fitted[Trees]):
    """The trees are no cache, and stay in a pickle."""

    booster: Booster | None = None
    stored_rows: Transformer | None = None

    def prepare(self, scheduler: Scheduler) -> None:
        if self.booster is None and np.count_nonzero(self.data.targets.sizes) > 1:
            options = self.method.rounds, self.method.leaves, self.method.learning_rate
            self.booster = Booster.fit(self._of_atoms(), self.data.targets.labels, *options)

    def score_vertices(self, request: Request, scheduler: Scheduler) -> Scores:
        scores = np.zeros((len(request.rows), self.data.targets.count))
        self.prepare(scheduler)
        if self.booster is not None and len(scores):
            scores[:] = -_ABSENT
            scores[:, self.booster.classes] = self.booster.logits(self._of_queries(request))
        return Scores.from_solve(scores)

    def state(self, scheduler: Scheduler) -> dict[str, Any]:
        self.prepare(scheduler)
        text = None if self.booster is None else self.booster.model.model_to_string()
        return {"rows": self._transformer(), "trees": text}

    def restore(self, state: dict[str, Any]) -> None:
        self.stored_rows = state["rows"]
        if state["trees"] is not None:
            self.booster = Booster.from_text(
                state["trees"], np.flatnonzero(self.data.targets.sizes)
            )

    def without(self, row: int, scheduler: Scheduler) -> "FittedTrees":
        folds = Folds(self.data).of_row
        rest = self.data.hiding(folds == folds[row])
        return self.memo.recall(("without", folds[row]), lambda: FittedTrees(self.method, rest))

    def influences(self, request: Request, label: int, scheduler: Scheduler) -> Vector:
        """The share of the trees in which an atom is in the query's leaf."""
        self.prepare(scheduler)
        if self.booster is None:
            return np.zeros(len(self.data.atom_rows))
        leaves = self.booster.leaves
        of_atoms = self.memo.recall("leaves", lambda: leaves(self._of_atoms()))
        return (of_atoms == leaves(self._of_queries(request))).mean(axis=1)

    def _transformer(self) -> Transformer:
        if self.stored_rows is not None:
            return self.stored_rows
        reading, features = self.data.reading, self.data.features
        own = view("columns", 0, reading, features)
        if not reading.is_graph or features.observations.attributes is None:
            return own
        around = view("columns", 2, reading, features)
        return SideBySide((around, NeighboursMaximum(own, neighbours(reading))))

    def _of_queries(self, request: Request) -> NDArray[Any]:
        rows = as_dense(request.queries(self.data, self._transformer()))
        if self.data.reading.is_graph:
            reached = self.memo.recall("reached", lambda: self._reached(self.data.targets.numbers))
            rows = np.hstack([rows, self._labels_around(reached, request)])
        return rows.astype(np.float32)

    def _of_atoms(self) -> NDArray[Any]:
        """An atom sees the labels of the other folds only, so that none of its own comes back."""
        data, targets = self.data, self.data.targets
        rows = as_dense(data.features.on_demand(self._transformer())[targets.rows])
        if not data.reading.is_graph:
            return rows.astype(np.float32)
        what = f"boosting on {data.n_rows:,} vertices in {targets.count:,} classes"
        require_memory(40 * data.n_rows * targets.count, what, f"use {keyword('method', 'screen')}")
        (ordered, places) = places_in_class(targets)
        around = np.empty((len(rows), 2 * targets.count))
        for fold in range(min(N_FOLDS, places.max() + 1)):
            own, numbers = ordered[places % N_FOLDS == fold], targets.numbers.copy()
            numbers[own] = -1
            around[targets.rows.searchsorted(own)] = self._labels_around(
                self._reached(numbers), Request(own)
            )
        return np.hstack([rows, around]).astype(np.float32)

    def _reached(self, numbers: Integers) -> tuple[NDArray[Any], NDArray[Any]]:
        """For each vertex, the indicator of its label, and the mean of its neighbours'."""
        known = (numbers[:, None] == np.arange(self.data.targets.count)).astype(np.float32)
        return known, multiply(self.data.features, self._mean(), known, Scheduler(n_jobs=1))

    def _labels_around(self, reached: tuple[NDArray[Any], ...], request: Request) -> Matrix:
        """Each class's share of the labels one step away, and two; NaN where there are none."""
        edges = as_sparse(request.queries(self.data, self._mean()))
        sums = [gathered(edges, table) for table in reached]
        with np.errstate(invalid="ignore"):
            return np.hstack([each / each.sum(axis=1, keepdims=True) for each in sums])

    def _mean(self) -> NeighboursMean:
        return NeighboursMean(neighbours(self.data.reading))
