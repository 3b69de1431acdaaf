"""The minimum-squared-error linear discriminant."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from fastsrc._checks import check_number
from fastsrc._constants import Matrix, Vector
from fastsrc._inputs.matrices import as_dense, select
from fastsrc._inputs.requests import Request
from fastsrc._inputs.training import Training
from fastsrc._methods.base import Fitted, Method, Scored
from fastsrc._runtime.blas import on_one_blas_thread
from fastsrc._runtime.memory import require_memory
from fastsrc._runtime.scheduler import Running
from fastsrc._solvers.kernel_machines.expansion import features, query_features
from fastsrc._solvers.kernel_machines.least_squares import Decomposed, Plane, targets

Item = TypeVar("Item")


@dataclass(frozen=True, kw_only=True)
class Linear(Method):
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

    ridge: float = 0

    def __post_init__(self) -> None:
        check_number("ridge", self.ridge)

    def _fit(self, data: Training) -> "FittedLinear":
        if data.kind == "kernel":
            raise ValueError('method="linear" needs features; for kind="kernel" use "lssvm"')
        return FittedLinear(self, data, self.ridge)

    def _score_each(
        self, param: str, values: Sequence[Any], data: Training, request: Request, running: Running
    ) -> Iterable[Scored]:
        ridges = [each.ridge for each in self._variants(param, values)]
        return self._fit(data).score_ridges(ridges, request, running)


class FittedLinear(Fitted[Any]):
    """A plane for each class."""

    plane: Plane | None = None

    def __init__(self, method: Method, data: Training, ridge: float) -> None:
        super().__init__(method, data)
        self.ridge = ridge

    def prepare(self, running: Running) -> None:
        self.plane = self._from_svd(lambda svd: svd.plane(self.ridge), running)

    def score(self, request: Request, running: Running) -> Scored:
        if self.plane is None or request.held_out:
            return self.score_ridges([self.ridge], request, running)[0]
        scores = on_one_blas_thread(self.plane.at, query_features(self.data, request))
        return Scored.settled(scores, self.plane.error)

    def score_ridges(
        self, ridges: Sequence[float], request: Request, running: Running
    ) -> list[Scored]:
        """The scores at each ridge, from one decomposition."""

        def at(svd: Decomposed, ridge: float) -> Matrix:
            if request.held_out:
                return svd.held_out(request.own_atoms(self.data), ridge)
            return svd.plane(ridge).at(query_features(self.data, request))

        return self._from_svd(
            lambda svd: [Scored.settled(at(svd, each), svd.error(each)) for each in ridges], running
        )

    def _influences(self, request: Request, label: int, running: Running) -> Vector:
        query = as_dense(query_features(self.data, request))[0]
        return self._from_svd(lambda svd: svd.influences(query, self.ridge), running)

    def _from_svd(self, use: Callable[[Decomposed], Item], running: Running) -> Item:
        data = self.data
        rows = select(features(data), data.atom_rows)
        t, m = rows.shape
        needed = 8 * (4 * t * m + 5 * min(t, m) ** 2)
        require_memory(needed, f"a linear fit of {t} atoms on {m} features", 'use method="screen"')
        T = targets(data.labels, data.n_classes)
        return running.algebra(lambda: use(Decomposed(as_dense(rows), T)), t * m * min(t, m))
