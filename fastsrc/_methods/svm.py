"""The support vector machine, one class against another."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsrc._checks import check_choice, check_count, check_number, listed
from fastsrc._constants import NOT_CONVERGED, Vector
from fastsrc._inputs.requests import Request
from fastsrc._inputs.training import Training
from fastsrc._methods.base import Method, Scored
from fastsrc._methods.kernel_machine import FittedMachine
from fastsrc._runtime.scheduler import Running
from fastsrc._solvers.kernel_machines.batches import InseparableError
from fastsrc._solvers.kernel_machines.election import Election
from fastsrc._solvers.kernel_machines.kernel_functions import check_kernel
from fastsrc._solvers.kernel_machines.one_against_one import Machines, Task, fit_pairs, require_room
from fastsrc._solvers.kernel_machines.refits import HeldOut, hold_out


@dataclass(frozen=True, kw_only=True)
class SVM(Method):
    """The soft-margin support vector machine with an offset, one-against-one.

    Parameters
    ----------
    C : float
        The cost of violating the margin; ``inf`` is the hard margin.
    kernel : {"rbf", "linear", "poly"}
        exp(−γ‖x − z‖²), x·z, or (γ x·z + coef0)^degree. Ignored with ``kind="kernel"``.
    gamma : float or "scale"
        "scale" is 1 / (m · the variance of all the features' values).
    degree : int
    coef0 : float
    tol : float
        The largest violation of the optimality conditions at which a solve stops.
    max_iter : int, optional
        The cap on one solve's steps; by default 10⁷, or 100 for each atom if that is more.
    class_weight : dict, "balanced" or None
        A factor on C by label. "balanced" is t / (K · the class's size) for t atoms.

    Examples
    --------
    >>> import fastsrc
    >>> method = fastsrc.SVM(kernel="linear")
    >>> fastsrc.predict([[0], [2]], ["a", "b"], [[3]], method).scores
    array([[-2.,  2.]])
    """

    _name = "svm"
    _remedy = "the SVM hit max_iter, so scale the features, lower C or raise max_iter"

    C: float = 1
    kernel: str = "rbf"
    gamma: float | str = "scale"
    degree: int = 3
    coef0: float = 1
    tol: float = 1e-3
    max_iter: int | None = None
    class_weight: Mapping[Any, float] | str | None = None

    def __post_init__(self) -> None:
        if self.C != math.inf:
            check_number("C", self.C, positive=True)
        check_kernel(self.kernel, self.gamma, self.degree, self.coef0)
        check_number("tol", self.tol, positive=True)
        if self.max_iter is not None:
            check_count("max_iter", self.max_iter, otherwise=" or None")
        if isinstance(self.class_weight, Mapping):
            for label, weight in self.class_weight.items():
                check_number(f"class_weight[{label!r}]", weight, positive=True)
        elif self.class_weight is not None:
            check_choice("class_weight", self.class_weight, ("balanced",))

    def _fit(self, data: Training) -> "FittedSVM":
        return FittedSVM(self, data)

    def _compile(self) -> None:
        Method._compile(SVM())  # these options may not suit the example

    def _costs(self, sizes: NDArray[Any], mean_size: float, classes: NDArray[Any]) -> Vector:
        """C for each class."""
        if isinstance(self.class_weight, str):
            return float(self.C) * (mean_size / np.where(sizes > 0, sizes, 1))
        given, labels = self.class_weight or {}, classes.tolist()
        # A key may name a class whose only vertex is hidden, but then no class lacks a key.
        if (unknown := given.keys() - set(labels)) and set(labels) - given.keys():
            raise ValueError(f"class_weight names {listed(unknown)}; use {listed(labels)}")
        return float(self.C) * np.array([given.get(label, 1.0) for label in labels])


class FittedSVM(FittedMachine[SVM]):
    """A machine for every two classes."""

    solution: Machines | None = None

    def machines(self, running: Running) -> Machines:
        """The solution, found now if it is not yet known."""
        if self.solution is None:
            sizes = self.data.class_sizes
            self.solution = fit_pairs(self._task(sizes.sum() / np.count_nonzero(sizes)), running)
        return self.solution

    def score(self, request: Request, running: Running) -> Scored:
        require_room(len(self.data.labels), self.data.n_classes, len(request.rows))
        if request.held_out:
            with suppress(InseparableError):  # the classes may overlap only at the vertex held out
                return self._score_held_out(request, running)
            return self._score_by_new_fits(request, running)
        machines, scored = self.machines(running), self._score_queries(request, running)
        scored.status[:] = NOT_CONVERGED * machines.unconverged.any()
        return scored._replace(duality_gap=np.full(len(request.rows), machines.gaps.max()))

    def _new_scorer(self, running: Running) -> Election:
        return Election(*self.kernel_and_atoms(), self.data.labels, self.machines(running))

    def _influences(self, request: Request, label: int, running: Running) -> Vector:
        """Each support vector's term in the decisions between this class and the others."""
        weights, is_own = self.machines(running).weights, self.data.labels == label
        coef = abs(weights[:, label])
        coef[is_own] = abs(weights[is_own]).sum(axis=1)
        return coef * self._similarities(request)

    def _score_held_out(self, request: Request, running: Running) -> Scored:
        data, own, sizes = self.data, request.own_atoms(self.data), self.data.class_sizes
        scores = np.empty((len(own), data.n_classes))
        whole = HeldOut(own, scores, np.empty(len(own)), np.empty(len(own), bool))
        mean_sizes = np.ones(len(own))
        if self.method.class_weight == "balanced":  # hiding a class's only atom raises the mean
            classes_left = np.count_nonzero(sizes) - (sizes[data.labels[own]] == 1)
            mean_sizes = (sizes.sum() - 1) / classes_left
        for mean_size in np.unique(mean_sizes):
            entries = np.flatnonzero(mean_sizes == mean_size)
            own_costs = self._atom_costs(sizes - 1, mean_size)
            hold_out(self._task(mean_size), own_costs, whole, entries, running)
        status = (NOT_CONVERGED * whole.unconverged).astype(np.int8)
        return Scored(scores, status, duality_gap=whole.gaps)

    def _score_by_new_fits(self, request: Request, running: Running) -> Scored:
        parts = []
        for row in request.rows:
            part = self._without(row).score(Request(np.array([row])), running.quiet())
            parts.append((part.scores, part.status, part.duality_gap))
        scores, status, gaps = map(np.concatenate, zip(*parts, strict=True))
        return Scored(scores, status, duality_gap=gaps)

    def _atom_costs(self, sizes: NDArray[Any], mean_size: float) -> Vector:
        costs = self.method._costs(sizes, mean_size, self.data.classes)[self.data.labels]
        return costs if self.data.weights is None else costs * self.data.weights

    def _task(self, mean_size: float) -> Task:
        data, tol, max_iter = self.data, float(self.method.tol), self.method.max_iter
        costs = self._atom_costs(data.class_sizes, mean_size)
        return Task(*self.kernel_and_atoms(), data.labels, data.n_classes, costs, tol, max_iter)
