"""The least-squares support vector machine, one class against the rest."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from fastsrc._checks import check_number
from fastsrc._constants import Vector
from fastsrc._inputs.requests import Request
from fastsrc._inputs.training import Training
from fastsrc._methods.base import Fitted, Method, Scored
from fastsrc._methods.kernel_machine import FittedMachine
from fastsrc._methods.linear import FittedLinear, Linear
from fastsrc._runtime.scheduler import Running
from fastsrc._solvers.kernel_machines import lssvm
from fastsrc._solvers.kernel_machines.expansion import Expansion
from fastsrc._solvers.kernel_machines.kernel_functions import check_kernel
from fastsrc._solvers.kernel_machines.least_squares import targets


@dataclass(frozen=True, kw_only=True)
class LSSVM(Method):
    """Solve (K + I/C)α + b = ±1 with Σα = 0, for each class against the rest.

    Parameters
    ----------
    C : float
        Larger values fit the labels more closely.
    kernel, gamma, degree, coef0
        As for `SVM`.

    Examples
    --------
    >>> import fastsrc
    >>> method = fastsrc.LSSVM(kernel="linear", C=0.5)
    >>> fastsrc.predict([[0], [2]], ["a", "b"], [[3]], method).scores
    array([[-1.,  1.]])
    """

    _name = "lssvm"
    _steadier = 'lower C, or use "linear" with ridge=0.001 or more'

    C: float = 1
    kernel: str = "rbf"
    gamma: float | str = "scale"
    degree: int = 3
    coef0: float = 1

    def __post_init__(self) -> None:
        check_number("C", self.C, positive=True)
        check_kernel(self.kernel, self.gamma, self.degree, self.coef0)

    def _fit(self, data: Training) -> Fitted[Any]:
        if self._is_primal(data):
            return FittedLinear(self, data, 1 / self.C)
        return FittedLSSVM(self, data)

    def _is_primal(self, data: Training) -> bool:
        """Whether to solve the same machine in its features: smaller, and accurate at any C."""
        is_linear = self.kernel == "linear" and data.kind == "features" and data.weights is None
        return is_linear and data.n_features < len(data.atom_rows)

    def _score_each(
        self, param: str, values: Sequence[Any], data: Training, request: Request, running: Running
    ) -> Iterable[Scored]:
        if param != "C":
            return super()._score_each(param, values, data, request, running)
        ridges = [1 / each.C for each in self._variants(param, values)]
        if self._is_primal(data):
            return Linear()._score_each("ridge", ridges, data, request, running)
        return FittedLSSVM(self, data).score_ridges(ridges, request, running)


class FittedLSSVM(FittedMachine[LSSVM]):
    """One solve gives both the expansion and every atom's held-out scores."""

    solution: lssvm.Fit | None = None

    def _new_scorer(self, running: Running) -> Expansion:
        fit = self._solved(running)
        return Expansion(*self.kernel_and_atoms(), fit.alpha, fit.offset)

    def score(self, request: Request, running: Running) -> Scored:
        fit = self._solved(running)
        if request.held_out:
            return Scored.settled(fit.held_out[request.own_atoms(self.data)], fit.error)
        return Scored.settled(self._score_queries(request, running).scores, fit.error)

    def score_ridges(
        self, ridges: Sequence[float], request: Request, running: Running
    ) -> Iterable[Scored]:
        """The scores at each 1/C, from one decomposition."""
        for solution in self._solve(ridges, running):
            variant = FittedLSSVM(self.method, self.data)
            variant.solution, variant.memo["atoms"] = solution, self.kernel_and_atoms()
            yield variant.score(request, running)

    def _influences(self, request: Request, label: int, running: Running) -> Vector:
        # The scores are a weighted mean of the targets, and the weights solve the same system.
        kernel, atoms = self.kernel_and_atoms()
        K, similar = kernel.square(atoms, running), self._similarities(request)
        fit = lssvm.solve(K, (similar - K.mean(axis=1))[:, None], [1 / self.method.C], running)[0]
        return 1 / len(K) + fit.alpha[:, 0]

    def _solved(self, running: Running) -> lssvm.Fit:
        if self.solution is None:
            copies = 1 if self.data.weights is None else self.data.weights
            self.solution = self._solve([1 / (self.method.C * copies)], running)[0]
        return self.solution

    def _solve(self, ridges: Sequence[Any], running: Running) -> list[lssvm.Fit]:
        lssvm.require_room(len(self.data.atom_rows), 2)
        kernel, atoms = self.kernel_and_atoms()
        T = targets(self.data.labels, self.data.n_classes)
        return lssvm.solve(kernel.square(atoms, running), T, ridges, running)
