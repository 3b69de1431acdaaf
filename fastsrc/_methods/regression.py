"""Ridge regression on a description of each vertex that needs no scaling by the caller."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from fastsrc._checks import check_count, check_flag, check_number, check_positive, keyword
from fastsrc._constants import Flags, Matrix
from fastsrc._features.base import Transformer
from fastsrc._features.columns import Scaler
from fastsrc._features.descriptions import (
    VIEWS,
    column_kinds,
    kinds_beside_text,
    totals,
    two_mode_relations,
    view,
)
from fastsrc._inputs.matrices import as_dense
from fastsrc._inputs.reading_options import ReadingOptions
from fastsrc._methods.costs import Cost
from fastsrc._methods.evidence import is_stranded
from fastsrc._methods.ridge import FittedRidge, RidgeMethod
from fastsrc._methods.spread import Spread
from fastsrc._options import option
from fastsrc._solvers.kernel_machines.kernel_functions import fitted_kernel
from fastsrc._solvers.kernel_machines.support_vectors import SupportVectors
from fastsrc._solvers.ridge.dual import Dual
from fastsrc._solvers.ridge.primal import Primal, landmarks
from fastsrc._solvers.ridge.problem import Ridge
from fastsrc._tasks.base import Task
from fastsrc._training.requests import Request
from fastsrc._training.training import Training

_OF_EDGES = "degrees", "eigenvectors", "main eigenvectors", "things", "topics of things"
_MOST_PRIMAL = 1500  # columns of a linear view, beyond which the dual form is solved


@dataclass(frozen=True, kw_only=True)
class Regression(RidgeMethod):
    """Fit ±1 targets by ridge regression on a view of the attributes. `Blend` weighs several.

    Parameters
    ----------
    view : str
        "columns" is the standardised attributes, beside ``depth`` rounds of their neighbours'
        means. "words" is their tf-idf rows, smoothed ``depth`` times, and "topics" and "main
        topics" are 64 and 16 principal components of those. "degrees" is the logarithms of a
        vertex's degree and its neighbours'. "eigenvectors" and "main eigenvectors" are up to 128
        and 32 of the damped graph's leading ones, and "columns and eigenvectors" has the latter
        beside the attributes. "things" and "topics of things" read a two-mode relation's things
        as words. A table has only "columns" and "words", and a graph without attributes has the
        degrees in place of the columns.
    depth : int
    gamma : float
        0 is a linear fit. Above it, an RBF kernel through up to 700 landmarks, whose γ is this
        over the rows' mean squared norm.
    ridge : float
    balanced : bool
        Divide each class's fitted share by its share of the atoms, in favour of rare classes.

    Examples
    --------
    >>> import fastsrc
    >>> fastsrc.predict([[0], [2]], ["a", "b"], [[3]], fastsrc.Regression(ridge=2)).scores
    array([[-1.,  1.]])
    """

    _name = "regression"
    _uses_reading = False

    view: str = option("columns", "what describes a vertex", choices=VIEWS)
    depth: int = option(0, "rounds of averaging over neighbours", partial(check_count, least=0))
    gamma: float = option(0, "the RBF kernel's scale, or 0 for a linear fit", check_number)
    ridge: float = option(1, "penalty on the coefficients", check_positive)
    balanced: bool = option(False, "favour rare classes", check_flag)

    def _check_task(self, task: Task) -> None:
        if self.balanced and not task.has_classes:
            raise ValueError(f"balanced does not apply to {keyword('task', task.task)}; omit it")

    def _fit(self, data: Training) -> FittedRidge:
        data.reading.require_rows(self._name)
        if data.reading.is_table and (self.depth or self.view not in ("columns", "words")):
            raise ValueError('a table has only the views "columns" and "words", at depth 0')
        is_bare = data.reading.is_graph and data.observations.attributes is None
        if is_bare and self.view not in ("columns", *_OF_EDGES):
            raise ValueError(
                f"{keyword('view', self.view)} needs attributes; pass {keyword('features')}"
            )
        if self.view.endswith("things") and not self._things(data):
            raise ValueError(f"{keyword('view', self.view)} needs a two-mode relation; pass one")
        return super()._fit(data)

    def _things(self, data: Training) -> list[Any]:
        names = two_mode_relations(data.reading, data.observations)
        return [data.observations.relation(each).matrix for each in names]

    def _cost(self, data: Training) -> Cost:
        if self.view.endswith("eigenvectors"):  # the solver's own vectors count too
            return Cost(entries=200 * data.n_rows)
        if self.view.endswith("things"):
            width = sum(each.shape[1] for each in self._things(data))
            if self.view != "things":
                return Cost(entries=100 * width)
            is_dual = width > min(_MOST_PRIMAL, max(len(data.atom_rows), 100))
            return Cost(len(data.atom_rows) * is_dual, data.n_rows * width * (self.depth > 0))
        if self.view != "words" and data.reading.is_graph:
            return Cost()
        read = (
            column_kinds(data.reading)
            if self.view == "words"
            else kinds_beside_text(data.reading, data.observations)
        )
        kinds = data.features.fitted(read)
        n, width = data.n_rows, len(kinds.counts) + len(kinds.measurements)
        return Cost(len(data.atom_rows) * (width > _MOST_PRIMAL), n * width * (self.depth > 0))

    def _prior_weight(self, reading: ReadingOptions) -> float:
        return 0 if self.view == "degrees" else 4 * (1 + self.depth)

    def _ignores_edges(self, reading: ReadingOptions) -> bool:
        return not self.depth and self.view not in (*_OF_EDGES, "columns and eigenvectors")

    def _reads_attributes(self, reading: ReadingOptions) -> bool:
        return self.view not in _OF_EDGES

    def _guesses(self, data: Training, request: Request) -> Flags:
        has_attributes = data.observations.attributes is not None
        reads_attributes = has_attributes and self._reads_attributes(data.reading)
        is_guess = is_stranded(data, reads_attributes, request)
        if self.view == "degrees" and data.observations.relations and is_guess.any():
            # Its totals are attributes, which need no label near.
            for each in totals(data.reading, data.features):
                is_guess &= as_dense(request.queries(data, each))[:, 0] == 0
        return is_guess

    def _transformer(self, data: Training) -> Transformer:
        return view(self.view, self.depth, data.reading, data.features)

    @property
    def _has_landmarks(self) -> bool:
        return self.gamma > 0

    def _problem(self, fitted: FittedRidge) -> Ridge:
        features, targets = fitted.data.features, fitted.data.targets
        rows = features.on_demand(transformer := self._transformer(fitted.data))
        if self._has_landmarks:
            key = "landmarks", transformer, self.gamma
            sample = features.memo.recall(
                key, lambda: landmarks(features.sample(transformer), self.gamma)
            )
            return Primal(rows, targets, *sample)
        if rows.shape[1] <= min(_MOST_PRIMAL, max(len(targets.rows), 100)):
            return Primal(rows, targets, None, np.eye(rows.shape[1]))

        rows = features.rows(transformer)

        def atoms() -> SupportVectors:
            kernel = fitted_kernel(rows, "linear", 1, 1, 0)
            return SupportVectors(kernel, kernel.points(rows, targets.rows))

        return Dual(rows, targets, fitted.memo.recall("atoms", atoms))

    def _adjust(self, scores: Matrix, data: Training, request: Request) -> None:
        if not self.balanced:
            return
        sizes, count = data.targets.sizes, request.n_atoms(data)
        scores += 1
        scores *= count / 2 / np.maximum(sizes, 1)
        if request.is_held_out:  # its own class is one short
            own = data.targets.numbers[request.rows]
            scores[np.arange(len(own)), own] *= np.maximum(sizes[own], 1) / np.maximum(
                sizes[own] - 1, 1
            )

    def _compile(self) -> None:
        RidgeMethod._compile(Regression(gamma=1))
        Spread()._compile()
        Scaler.fit(narrow := np.eye(2, dtype=np.float32)).scores(narrow)
