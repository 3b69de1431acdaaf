"""The least-squares support vector machine, one class against the rest."""

from dataclasses import dataclass
from typing import Any

from fastsrc._methods.costs import Cost
from fastsrc._methods.kernel_options import KernelMachine
from fastsrc._methods.ridge import FittedRidge, RidgeMethod
from fastsrc._solvers.kernel_machines.support_vectors import kernel_and_atoms
from fastsrc._solvers.ridge.dual import Dual
from fastsrc._solvers.ridge.primal import Primal
from fastsrc._solvers.ridge.problem import Ridge
from fastsrc._training.training import Training


@dataclass(frozen=True, kw_only=True)
class LSSVM(KernelMachine, RidgeMethod):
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
    _steadier = 'lower C, or use "linear" with a ridge of 0.001 or more'
    _penalty_option = "C"

    def _cost(self, data: Training) -> Cost:
        return super()._cost(data)._replace(kernel_rows=len(data.atom_rows))

    def _ridge(self, data: Training) -> Any:
        return 1 / (self.C * (1 if data.targets.weights is None else data.targets.weights))

    def _problem(self, fitted: FittedRidge) -> Ridge:
        data = fitted.data
        rows, targets = data.features.rows(data.unit_description), data.targets
        is_table = not data.reading.is_kernel and not data.own_offsets
        if self.kernel == "linear" and is_table and targets.weights is None:
            if rows.shape[1] < len(targets.rows):  # the primal is smaller, and accurate at any C
                return Primal(rows, targets, None)
        atoms = fitted.memo.recall("atoms", lambda: kernel_and_atoms(data, self))
        return Dual(rows, targets, atoms)
