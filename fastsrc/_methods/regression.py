"""Ridge regression on a description of each vertex that needs no scaling by the caller."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fastsrc._checks import check_choice, check_count, check_flag, check_number
from fastsrc._constants import Matrix, Vector
from fastsrc._inputs.matrices import Rows
from fastsrc._inputs.requests import Request
from fastsrc._inputs.training import Training, plain_training
from fastsrc._methods.base import Fitted, Method, Scored
from fastsrc._methods.lssvm import LSSVM, FittedLSSVM
from fastsrc._runtime.blas import on_one_blas_thread, product
from fastsrc._runtime.memory import blocks
from fastsrc._runtime.scheduler import Running
from fastsrc._solvers import views
from fastsrc._solvers.kernel_machines import ridge
from fastsrc._solvers.kernel_machines.least_squares import targets

MOST_BASIS = 1500  # columns of a linear view, beyond which the system is solved in the atoms
_LANDMARKS = 700


@dataclass(frozen=True, kw_only=True)
class Regression(Method):
    """Fit ±1 targets by ridge regression on a view of the attributes. `Blend` weighs several.

    Parameters
    ----------
    view : {"columns", "words", "topics", "main topics", "degrees"}
        The standardised attributes, beside ``depth`` rounds of their neighbours' means; their
        tf-idf rows, smoothed ``depth`` times; 64 or 16 principal components of those; or the
        logarithms of a vertex's degree and its neighbours'. A table has only the first two,
        and a graph without attributes has the last in place of the first.
    depth : int
    gamma : float
        0 is a linear fit. Above it, an RBF kernel through 700 landmarks, whose γ is this over the
        rows' mean squared norm.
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

    view: str = "columns"
    depth: int = 0
    gamma: float = 0
    ridge: float = 1
    balanced: bool = False

    def __post_init__(self) -> None:
        check_choice("view", self.view, views.NAMES)
        check_count("depth", self.depth, least=0)
        check_number("gamma", self.gamma)
        check_number("ridge", self.ridge, positive=True)
        check_flag("balanced", self.balanced)

    def _fit(self, data: Training) -> "FittedRegression":
        kind = data.reading.kind
        if kind == "kernel":
            raise ValueError('method="regression" needs features; for kind="kernel" use "lssvm"')
        if kind == "features" and (self.depth or self.view not in ("columns", "words")):
            raise ValueError('a table has only the views "columns" and "words", at depth 0')
        if self.view not in ("columns", "degrees") and views.table_of(data) is None:
            raise ValueError(f'view="{self.view}" needs attributes; pass features=')
        return FittedRegression(self, data)

    def _compile(self) -> None:
        LSSVM()._compile()


class FittedRegression(Fitted[Regression]):
    """The weights of a basis or, for a wide linear view, an LS-SVM on it."""

    solution: ridge.Solution | None = None

    def prepare(self, running: Running) -> None:
        if dual := self._dual():
            dual.prepare(running)
        else:
            self._solved(running)

    def score(self, request: Request, running: Running) -> Scored:
        data, rows = self.data, self._rows(request)
        if dual := self._dual():
            table = None if request.table is None else rows
            scores = dual.score(request._replace(table=table), running).scores
        else:
            scores = self._score_in_basis(request, rows, running)
        if self.method.balanced:
            for chunk in blocks(*scores.shape):
                is_own = data.numbers[request.rows[chunk], None] == np.arange(data.n_classes)
                sizes = np.maximum(data.class_sizes - is_own * request.held_out, 1)
                scores[chunk] = (scores[chunk] + 1) / 2 * request.n_atoms(data) / sizes
        return Scored.settled(scores)

    def _influences(self, request: Request, label: int, running: Running) -> Vector:
        if dual := self._dual():
            return dual._influences(request, label, running)
        fit, at, rows = self._solved(running), self._basis().at, self._view().rows
        pull = product(fit.root.T, product(fit.root, at(rows[request.rows])[0] - fit.mean))
        atoms = self.data.atom_rows
        parts = [
            product(at(rows[atoms[chunk]]) - fit.mean, pull)
            for chunk in blocks(len(atoms), len(pull))
        ]
        return 1 / len(atoms) + np.concatenate(parts)

    def _score_in_basis(self, request: Request, rows: Rows, running: Running) -> Matrix:
        data, fit, basis = self.data, self._solved(running), self._basis()
        scores = np.empty((len(request.rows), data.n_classes))

        def fill(chunk: slice) -> None:
            wanted = request.rows[chunk]
            values = basis.at(rows[wanted])
            if request.held_out:
                T = targets(data.numbers[wanted], data.n_classes)
                scores[chunk] = fit.held_out(values, T, len(data.labels))
            else:
                scores[chunk] = fit.at(values)

        running.run(fill, blocks(len(scores), max(len(fit.mean), data.n_classes)))
        return scores

    def _view(self) -> views.View:
        return on_one_blas_thread(views.view_of, self.data, self.method.view, self.method.depth)

    def _rows(self, request: Request) -> Any:
        view = self._view()
        if request.table is None or view.of_table is None:
            return view.rows
        return view.of_table(self.data.reading.rows(request.table))

    def _basis(self) -> ridge.Basis:
        def make() -> ridge.Basis:
            rows = self._view().rows
            if self.method.gamma == 0:
                return ridge.linear_basis(rows.shape[1])
            mean_square = float((rows * rows).sum()) / rows.shape[0] or 1.0
            return ridge.landmark_basis(rows, self.method.gamma / mean_square, _LANDMARKS)

        return self.memo.recall("basis", make)

    def _dual(self) -> FittedLSSVM | None:
        data, rows = self.data, self._view().rows
        if self.method.gamma or rows.shape[1] <= min(MOST_BASIS, max(len(data.labels), views.WIDE)):
            return None
        method = LSSVM(kernel="linear", C=1 / self.method.ridge, gamma=1)
        return self.memo.recall(
            "dual",
            lambda: FittedLSSVM(
                method, plain_training(rows, data.numbers, data.classes, "features")
            ),
        )

    def _solved(self, running: Running) -> ridge.Solution:
        if self.solution is None:
            data, penalty = self.data, self.method.ridge
            T = targets(data.labels, data.n_classes)
            arrays = self._basis(), self._view().rows, data.atom_rows, T
            self.solution = ridge.solve(*arrays, penalty, running.quiet())
        return self.solution
