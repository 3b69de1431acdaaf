"""The support vector machine, one class against another."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsrc._checks import check_choice, check_count, check_number, listed
from fastsrc._constants import NOT_CONVERGED, Matrix, Vector
from fastsrc._inputs.requests import Request
from fastsrc._inputs.training import Training
from fastsrc._methods.base import Method, Scored
from fastsrc._methods.kernel_machine import FittedMachine
from fastsrc._runtime.scheduler import Running
from fastsrc._solvers.kernel_machines.class_blocks import kernel_for_one_fit
from fastsrc._solvers.kernel_machines.expansion import Expansion
from fastsrc._solvers.kernel_machines.kernel_functions import check_kernel
from fastsrc._solvers.kernel_machines.one_against_one import (
    Machines,
    Task,
    Votes,
    fit_pairs,
    hold_out,
)
from fastsrc._solvers.kernel_machines.row_cache import RowCache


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

    def _costs(self, sizes: NDArray[Any], classes: NDArray[Any]) -> NDArray[np.float64]:
        """C for each class, or 0 for one without atoms."""
        if isinstance(self.class_weight, str):
            weights = sizes.sum() / (np.count_nonzero(sizes) * np.where(sizes > 0, sizes, 1))
        else:
            given, labels = self.class_weight or {}, classes.tolist()
            # A key may name a class whose only vertex is hidden, but then no class lacks a key.
            if (unknown := given.keys() - set(labels)) and set(labels) - given.keys():
                raise ValueError(f"class_weight names {listed(unknown)}; use {listed(labels)}")
            weights = np.array([given.get(label, 1.0) for label in labels])
        return np.where(sizes > 0, float(self.C) * weights, 0.0)


class FittedSVM(FittedMachine[SVM]):
    """A machine for every two classes."""

    solution: Machines | None = None

    def machines(self, running: Running) -> Machines:
        """The solution, found now if it is not yet known."""
        if self.solution is None:
            costs = self.method._costs(self.data.class_sizes, self.data.classes)
            cache = kernel_for_one_fit(*self.kernel_and_atoms(), self.data.labels, running)
            self.solution = fit_pairs(self._task(costs), cache)[0]
        return self.solution

    def expansion(self, running: Running) -> Expansion:
        return self.machines(running).expansion

    def score(self, request: Request, running: Running) -> Scored:
        if request.held_out:
            return self._score_held_out(request, running)
        machines, scored = self.machines(running), self._score_queries(request, running)
        scored.status[:] = NOT_CONVERGED * (not machines.converged.all())
        return scored._replace(duality_gap=np.full(len(request.rows), machines.gaps.max(initial=0)))

    def _class_scores(self, decisions: Matrix) -> Matrix:
        assert self.solution is not None
        classes = self.solution.classes
        return self.memo.recall("votes", lambda: Votes(classes, self.data.n_classes))(decisions)

    def _influences(self, request: Request, label: int, running: Running) -> Vector:
        """Each support vector's term in the decisions between this class and the others."""
        machines = self.machines(running)
        support, weights, _ = machines.expansion
        coef = np.zeros(len(self.data.labels))
        coef[support] = abs(weights) @ (machines.classes == label).any(axis=1)
        return coef * self._similarities(request)

    def _score_held_out(self, request: Request, running: Running) -> Scored:
        """Fit once for each set of costs that hiding a vertex leads to, and mend that fit."""
        data, own = self.data, request.own_atoms(self.data)
        groups: dict[tuple[float, ...], list[int]] = {}
        for k in np.unique(data.labels[own]):
            sizes = data.class_sizes - (np.arange(data.n_classes) == k)
            groups.setdefault(tuple(self.method._costs(sizes, data.classes)), []).append(k)
        cache = RowCache(*self.kernel_and_atoms(), running)
        scores, gaps = np.empty((len(own), data.n_classes)), np.empty(len(own))
        status = np.empty(len(own), np.int8)
        for costs, classes in groups.items():
            entries = np.flatnonzero(np.isin(data.labels[own], classes))
            part = hold_out(self._task(np.array(costs)), cache, own[entries], data.n_classes)
            scores[entries], gaps[entries] = part.scores, part.gaps
            status[entries] = NOT_CONVERGED * ~part.converged
        return Scored(scores, status, duality_gap=gaps)

    def _task(self, class_costs: Vector) -> Task:
        labels, weights = self.data.labels, self.data.weights
        costs = class_costs[labels] * (1 if weights is None else weights)
        return Task(labels, costs, float(self.method.tol), self.method.max_iter)
