"""The SVM, fitted."""

from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsrc._checks import listed
from fastsrc._constants import NOT_CONVERGED, Vector
from fastsrc._methods.base import Fitted
from fastsrc._runtime.memory import blocks, runs
from fastsrc._runtime.scheduler import Scheduler
from fastsrc._solvers.kernel_machines.batches import InseparableError
from fastsrc._solvers.kernel_machines.one_against_one import Machines, Task, fit_pairs, require_room
from fastsrc._solvers.kernel_machines.refits import HeldOut, hold_out
from fastsrc._solvers.kernel_machines.support_vectors import SupportVectors, kernel_and_atoms
from fastsrc._solvers.kernel_machines.voting import PairVoting
from fastsrc._tasks.scores import Scores
from fastsrc._training.requests import Request

_STORED = "weights", "offsets", "gaps", "iterations", "unconverged"  # the fields of `Machines`


class FittedSVM(Fitted[Any]):
    """A machine for every two classes. Their solution is no cache, and stays in a pickle."""

    solution: Machines | None = None

    def prepare(self, scheduler: Scheduler) -> None:
        self._voting(scheduler)

    def machines(self, scheduler: Scheduler) -> Machines:
        """The solution, found now if it is not yet known."""
        if self.solution is None:
            sizes = self.data.targets.sizes
            self.solution = fit_pairs(self._task(sizes.sum() / np.count_nonzero(sizes)), scheduler)
        return self.solution

    def score_held_out(self, request: Request, scheduler: Scheduler) -> Scores:
        require_room(len(self.data.atom_rows), self.data.targets.count, len(request.rows))
        with suppress(InseparableError):  # the classes may overlap only at the vertex held out
            return self._score_by_refits(request, scheduler)
        return self._score_by_new_fits(request, scheduler)

    def score_vertices(self, request: Request, scheduler: Scheduler) -> Scores:
        require_room(len(self.data.atom_rows), self.data.targets.count, len(request.rows))
        machines = self.machines(scheduler)
        voting = self._voting(scheduler)
        count = len(request.rows)
        queries, scores = self._points(request), np.empty((count, self.data.targets.count))

        def fill(chunk: slice) -> None:
            scores[chunk] = voting(queries.take(chunk))

        scheduler.run(fill, blocks(count, voting.width))
        status = np.full(count, NOT_CONVERGED * machines.unconverged.any(), np.int8)
        return Scores(scores, status, duality_gap=np.full(count, machines.gaps.max()))

    def state(self, scheduler: Scheduler) -> dict[str, Any]:
        return dict(zip(_STORED, self.machines(scheduler), strict=True))

    def restore(self, state: dict[str, Any]) -> None:
        self.solution, count = Machines(*map(state.__getitem__, _STORED)), self.data.targets.count
        shapes = self.solution.weights.shape, self.solution.offsets.shape
        if shapes != ((len(self.data.atom_rows), count), (count, count)):
            raise ValueError("the machines do not fit the labels")

    def _atoms(self) -> SupportVectors:
        return self.memo.recall("atoms", lambda: kernel_and_atoms(self.data, self.method))

    def _points(self, request: Request) -> Any:
        return self._atoms().kernel.points(request.queries(self.data, self.data.unit_description))

    def _voting(self, scheduler: Scheduler) -> PairVoting:
        atoms = self._atoms()
        parts = atoms.kernel, atoms.points, self.data.targets.labels, self.machines(scheduler)
        return self.memo.recall("voting", lambda: PairVoting(*parts))

    def influences(self, request: Request, label: int, scheduler: Scheduler) -> Vector:
        """Each support vector's term in the decisions between this class and the others."""
        weights, is_own = self.machines(scheduler).weights, self.data.targets.labels == label
        coef = abs(weights[:, label])
        coef[is_own] = abs(weights[is_own]).sum(axis=1)
        return coef * self._atoms().values(self._points(request))[:, 0]

    def _score_by_refits(self, request: Request, scheduler: Scheduler) -> Scores:
        data, own, sizes = self.data, request.own_atoms(self.data), self.data.targets.sizes
        scores = np.empty((len(own), data.targets.count))
        whole = HeldOut(own, scores, np.empty(len(own)), np.empty(len(own), bool))
        mean_sizes = np.ones(len(own))
        if self.method.class_weight == "balanced":  # hiding a class's only atom raises the mean
            classes_left = np.count_nonzero(sizes) - (sizes[data.targets.labels[own]] == 1)
            mean_sizes = (sizes.sum() - 1) / classes_left
        for mean_size in np.unique(mean_sizes):
            entries = np.flatnonzero(mean_sizes == mean_size)
            own_costs = self._atom_costs(sizes - 1, mean_size)
            hold_out(self._task(mean_size), own_costs, whole, entries, scheduler)
        status = (NOT_CONVERGED * whole.unconverged).astype(np.int8)
        return Scores(scores, status, duality_gap=whole.gaps)

    def _score_by_new_fits(self, request: Request, scheduler: Scheduler) -> Scores:
        def score(row: int) -> Scores:
            return self.without(row, scheduler).score(Request(np.array([row])), scheduler.quiet())

        parts = zip(runs(len(request.rows), 1), map(score, request.rows), strict=True)
        return Scores.joined(len(request.rows), parts)

    def _class_costs(self, sizes: NDArray[Any], mean_size: float) -> Vector:
        """C for each class."""
        if isinstance(self.method.class_weight, str):
            return float(self.method.C) * (mean_size / np.where(sizes > 0, sizes, 1))
        given, labels = self.method.class_weight or {}, self.data.targets.names.tolist()
        # A key may name a class whose only vertex is hidden, but then no class lacks a key.
        if (unknown := given.keys() - set(labels)) and set(labels) - given.keys():
            raise ValueError(f"class_weight names {listed(unknown)}; use {listed(labels)}")
        return float(self.method.C) * np.array([given.get(label, 1.0) for label in labels])

    def _atom_costs(self, sizes: NDArray[Any], mean_size: float) -> Vector:
        costs = self._class_costs(sizes, mean_size)[self.data.targets.labels]
        return costs if self.data.targets.weights is None else costs * self.data.targets.weights

    def _task(self, mean_size: float) -> Task:
        data, tol, max_iter = self.data, float(self.method.tol), self.method.max_iter
        costs = self._atom_costs(data.targets.sizes, mean_size)
        atoms, labels = self._atoms(), data.targets.labels
        return Task(atoms.kernel, atoms.points, labels, data.targets.count, costs, tol, max_iter)
