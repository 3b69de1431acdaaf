"""What the least-squares methods share. They differ only in the ridge problem that they set up."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from fastsrc._constants import Integers, Matrix, Vector
from fastsrc._features.base import Transformer
from fastsrc._methods.base import Fitted, Method, Refit, Scored
from fastsrc._runtime.scheduler import Running
from fastsrc._solvers.ridge.problem import Ridge, Solution, Subproblems
from fastsrc._training.requests import Request
from fastsrc._training.training import Training


class RidgeMethod(Method):
    """A method that fits the targets by penalised least squares."""

    _penalty_option: ClassVar[str] = "ridge"

    @abstractmethod
    def _problem(self, fitted: "FittedRidge") -> Ridge:
        """The primal or the dual form, on these data."""

    def _transformer(self, data: Training) -> Transformer:
        return data.unit_description

    def _ridge(self, data: Training) -> Any:
        return getattr(self, self._penalty_option)

    def _adjust(self, scores: Matrix, data: Training, request: Request) -> None:
        """Change the solver's scores in place."""

    def _fit(self, data: Training) -> "FittedRidge":
        return FittedRidge(self, data)

    def _score_each(
        self, param: str, values: Sequence[Any], data: Training, request: Request, running: Running
    ) -> Iterable[Scored]:
        if param != self._penalty_option:
            return super()._score_each(param, values, data, request, running)
        problem = self._problem(fitted := self._fit(data))
        ridges = [each._ridge(data) for each in self._variants(param, values)]
        return (fitted.scored(problem, s, request, running) for s in problem.solve(ridges, running))


class FittedRidge(Fitted[Any]):
    """The solution is no cache, and stays in a pickle."""

    method: RidgeMethod
    solution: Solution | None = None

    def __init__(self, method: RidgeMethod, data: Training, shared: Subproblems | None = None):
        super().__init__(method, data)
        self.memo["shared"] = shared

    def prepare(self, running: Running) -> None:
        self._solved(self.method._problem(self), running)

    def score(self, request: Request, running: Running) -> Scored:
        if (shared := self.memo.get("shared")) is not None and not request.held_out:
            if (scores := shared.scores(self.data.targets, request.rows, running)) is not None:
                self.method._adjust(scores, self.data, request)
                return Scored.from_solve(scores)
        problem = self.method._problem(self)
        return self.scored(problem, self._solved(problem, running), request, running)

    def scored(
        self, problem: Ridge, solution: Solution, request: Request, running: Running
    ) -> Scored:
        """The scores under one solution."""
        data = self.data
        if request.held_out:
            scores = problem.held_out(solution, request.own_atoms(data), running)
        elif request.table is None:
            scores = problem.scores(solution, problem.rows, request.rows, running)
        else:
            queries = request.queries(data, self.method._transformer(data))
            scores = problem.scores(solution, queries, np.arange(len(request.rows)), running)
        self.method._adjust(scores, data, request)
        return Scored.from_solve(scores, solution.error)

    def refitter(self, queries: Integers, running: Running) -> Refit:
        problem = self.method._problem(self)
        shared = problem.without_some(self.method._ridge(self.data), queries, running)
        if shared is not None and self.solution is None:
            self.solution = shared.whole
        return lambda targets: FittedRidge(self.method, replace(self.data, targets=targets), shared)

    def _influences(self, request: Request, label: int, running: Running) -> Vector:
        problem = self.method._problem(self)
        query = request.queries(self.data, self.method._transformer(self.data))
        return problem.influences(self._solved(problem, running), query, running)

    def _solved(self, problem: Ridge, running: Running) -> Solution:
        if self.solution is None:
            self.solution = problem.solve([self.method._ridge(self.data)], running)[0]
        return self.solution
