"""What the least-squares methods share. They differ only in the ridge problem that they set up."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, ClassVar

from fastsrc._constants import Integers, Matrix, Vector
from fastsrc._features.base import Transformer
from fastsrc._methods.base import Fitted, Method, Refit
from fastsrc._runtime.scheduler import Scheduler
from fastsrc._solvers.kernel_machines.support_vectors import SupportVectors
from fastsrc._solvers.ridge.problem import Predictor, Ridge, Solution, Subproblems
from fastsrc._tasks.scores import Scores
from fastsrc._training.requests import Request
from fastsrc._training.training import Training


class RidgeMethod(Method):
    """A method that fits the targets by penalised least squares."""

    _needs_classes = False
    _penalty_option: ClassVar[str] = "ridge"

    @abstractmethod
    def _problem(self, fitted: "FittedRidge") -> Ridge:
        """The primal or the dual form, on these data."""

    def _transformer(self, data: Training) -> Transformer:
        return data.unit_description

    @property
    def _has_landmarks(self) -> bool:
        """Whether its kernel is with a sample of the rows, and not with the atoms."""
        return False

    def _ridge(self, data: Training) -> Any:
        return getattr(self, self._penalty_option)

    def _adjust(self, scores: Matrix, data: Training, request: Request) -> None:
        """Change the solver's scores in place."""

    def _fit(self, data: Training) -> "FittedRidge":
        return FittedRidge(self, data)

    def _score_each(
        self,
        param: str,
        values: Sequence[Any],
        data: Training,
        request: Request,
        scheduler: Scheduler,
    ) -> Iterable[Scores]:
        if param != self._penalty_option:
            return super()._score_each(param, values, data, request, scheduler)
        problem = self._problem(self._fit(data))
        ridges = [each._ridge(data) for each in self._variants(param, values)]

        def score(solution: Solution) -> Scores:
            fitted = self._fit(data)
            fitted.solution, fitted.memo["problem"] = solution, problem
            return fitted.score(request, scheduler)

        return map(score, problem.solve(ridges, scheduler))


class FittedRidge(Fitted[Any]):
    """The solution is no cache, and stays in a pickle."""

    method: RidgeMethod
    solution: Solution | None = None
    stored: dict[str, Any] | None = None  # the state that it was loaded with

    def __init__(self, method: RidgeMethod, data: Training, shared: Subproblems | None = None):
        super().__init__(method, data)
        self.memo["shared"] = shared

    def prepare(self, scheduler: Scheduler) -> None:
        self._predictor(scheduler)

    def score_held_out(self, request: Request, scheduler: Scheduler) -> Scores:
        solution = self._solved(problem := self._problem(), scheduler)
        scores = problem.held_out(solution, request.own_atoms(self.data), scheduler)
        return self._adjusted(scores, solution.error, request)

    def score_vertices(self, request: Request, scheduler: Scheduler) -> Scores:
        if (shared := self.memo.get("shared")) is not None:
            if (scores := shared.scores(self.data.targets, request.rows, scheduler)) is not None:
                return self._adjusted(scores, 0.0, request)
        return self.score_new(request, scheduler)

    def score_new(self, request: Request, scheduler: Scheduler) -> Scores:
        transformer, predictor = self._predictor(scheduler)
        scores = predictor.scores(request.table(self.data, transformer), request.rows, scheduler)
        return self._adjusted(scores, predictor.solution.error, request)

    def _adjusted(self, scores: Matrix, error: float, request: Request) -> Scores:
        self.method._adjust(scores, self.data, request)
        return Scores.from_solve(scores, error)

    def state(self, scheduler: Scheduler) -> dict[str, Any]:
        if self.stored is not None:
            return self.stored
        transformer, (centres, solution) = self._predictor(scheduler)
        is_sample = centres is not None and self.method._has_landmarks
        return {
            "rows": transformer,
            "kernel": centres and centres.kernel,
            "landmarks": centres.points.rows if is_sample else None,  # type: ignore[union-attr]
            **solution.for_scoring(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.stored = state
        if not state["weights"].shape[1:] == state["level"].shape == (self.data.targets.count,):
            raise ValueError("the weights do not fit the labels")

    def refitter(self, queries: Integers, scheduler: Scheduler) -> Refit:
        ridge = self.method._ridge(self.data)
        shared = self.memo.get("refits") or self._problem().without_some(ridge, queries, scheduler)
        if shared is not None:
            self.solution = self.solution or shared.solution(self.data.targets, scheduler)
            self.memo["refits"] = shared if shared.is_small else None
        return lambda targets: FittedRidge(self.method, replace(self.data, targets=targets), shared)

    def influences(self, request: Request, label: int, scheduler: Scheduler) -> Vector:
        ridge = self.method._ridge(self.data)
        of = self.memo.recall("influences", lambda: self._problem().influences(ridge, scheduler))
        return of(request.queries(self.data, self.method._transformer(self.data)))

    def _problem(self) -> Ridge:
        """It may hold a decomposition, so it is kept only along a curve."""
        return self.memo.get("problem") or self.method._problem(self)

    def _predictor(self, scheduler: Scheduler) -> tuple[Transformer, Predictor]:
        def make() -> tuple[Transformer, Predictor]:
            problem = self._problem()
            predictor = Predictor(problem.centres, self._solved(problem, scheduler))
            return self.method._transformer(self.data), predictor

        return self.memo.recall("predictor", make if self.stored is None else self._as_stored)

    def _as_stored(self) -> tuple[Transformer, Predictor]:
        state: Any = self.stored
        kernel, rows, centres = state["kernel"], state["rows"], None
        if state["landmarks"] is not None:
            centres = SupportVectors(kernel, kernel.points(state["landmarks"]))
        elif kernel is not None:
            atoms = kernel.points(self.data.features.rows(rows), self.data.atom_rows)
            centres = SupportVectors(kernel, atoms)
        parts = (state[name] for name in ("weights", "level", "mean", "error"))
        return rows, Predictor(centres, Solution(None, *parts))

    def _solved(self, problem: Ridge, scheduler: Scheduler) -> Solution:
        if self.solution is None and (shared := self.memo.get("shared")) is not None:
            self.solution = shared.solution(self.data.targets, scheduler)
        if self.solution is None:
            self.solution = problem.solve([self.method._ridge(self.data)], scheduler)[0]
        return self.solution
