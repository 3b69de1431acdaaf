"""The minimum-squared-error linear discriminant."""

from dataclasses import dataclass

from fastsrc._checks import check_number
from fastsrc._methods.ridge import FittedRidge, RidgeMethod
from fastsrc._options import option
from fastsrc._solvers.ridge.primal import Primal
from fastsrc._solvers.ridge.problem import Ridge
from fastsrc._training.training import Training


@dataclass(frozen=True, kw_only=True)
class Linear(RidgeMethod):
    """The minimum-norm least-squares fit of ±1 targets on [x, 1], one class against the rest.

    Parameters
    ----------
    ridge : float
        A penalty on the squared weights, which spares the offset.

    Examples
    --------
    >>> import fastsrc
    >>> fastsrc.predict([[0], [2]], ["a", "b"], [[3]], fastsrc.Linear()).scores
    array([[-2.,  2.]])
    """

    _name = "linear"

    ridge: float = option(0, "penalty on the coefficients", check_number)

    def _fit(self, data: Training) -> FittedRidge:
        data.reading.require_rows(self._name)
        return super()._fit(data)

    def _problem(self, fitted: FittedRidge) -> Ridge:
        data = fitted.data
        return Primal(data.features.rows(data.unit_description), data.targets.as_they_are(), None)
