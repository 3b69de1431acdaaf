"""The minimum-squared-error linear discriminant."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsrc._checks import check_number
from fastsrc._inputs.matrices import Rows, as_dense, select
from fastsrc._inputs.task import Task
from fastsrc._methods.base import Method, Scored
from fastsrc._runtime.memory import require_memory
from fastsrc._runtime.scheduler import Running
from fastsrc._runtime.threads import stop_if_cancelled
from fastsrc._solvers.kernel_machines.kernel_functions import features

Matrix = NDArray[np.float64]

_EPS = float(np.finfo(float).eps)
_HIGH_LEVERAGE = 1e-5  # 1 − leverage loses too many digits below this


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

    def _score(self, task: Task, running: Running) -> Scored:
        return self._score_each("ridge", [self.ridge], task, running)[0]

    def _score_each(
        self, param: str, values: Sequence[Any], task: Task, running: Running
    ) -> list[Scored]:
        if task.kind == "kernel":
            raise ValueError('method="linear" needs features; for kind="kernel" use "lssvm"')
        ridges = [replace(self, ridge=value).ridge for value in values]
        rows, queries = features(task)
        t, m = len(task.atom_rows), rows.shape[1]
        needed = 8 * (4 * t * m + 5 * min(t, m) ** 2)
        require_memory(needed, f"a linear fit of {t} atoms on {m} features", 'use method="screen"')

        def scores() -> list[Matrix]:
            fit = _Decomposed(
                as_dense(select(rows, task.atom_rows)), targets(task.labels, task.n_classes)
            )
            if task.leave_one_out:
                return [fit.held_out(task.own_atom, ridge) for ridge in ridges]
            return [fit.predict(select(queries, task.query_rows), ridge) for ridge in ridges]

        return [Scored.settled(matrix) for matrix in running.algebra(scores, t * m * min(t, m))]


def targets(labels: NDArray[np.int64], n_classes: int) -> Matrix:
    """Atoms × classes: 1 for an atom's own class and −1 for the others."""
    return np.where(labels[:, None] == np.arange(n_classes), 1.0, -1.0)


class _Decomposed:
    """The SVD of the centred atoms, X − μ = U S Vᵀ, which serves every ridge.

    Centring keeps a large mean from hiding the features' own variation.
    """

    def __init__(self, X: Matrix, T: Matrix) -> None:
        self.X, self.T, self.mean = X, T, X.mean(axis=0)
        centred = X - self.mean
        centred -= centred.mean(axis=0)
        U, S, Vt = np.linalg.svd(centred, full_matrices=False)
        self.noise = _EPS * (max(X.shape) * S[0] + 4 * len(X) ** 0.5 * abs(self.mean).max())
        rank = np.count_nonzero(S > self.noise)
        self.U, self.S, self.Vt = U[:, :rank], S[:rank], Vt[:rank]
        self.projected = self.U.T @ T
        # Weights along this part of μ are a second way to make the offset.
        self.spare = (self.mean - self.Vt.T @ (self.Vt @ self.mean)) * (rank < X.shape[1])

    def predict(self, Q: Rows, ridge: float) -> Matrix:
        """The scores of some queries."""
        weights = self.Vt.T @ (self.projected / (self.S + ridge / self.S)[:, None])
        offset = self.T.mean(axis=0) - self.mean @ weights
        if ridge == 0:  # the shortest split of the offset between b and the spare weights
            weights += np.outer(self.spare, offset) / (1 + self.spare @ self.spare)
        if isinstance(Q, np.ndarray):
            return (Q - self.mean) @ weights + self.T.mean(axis=0)
        return Q @ weights + (self.T.mean(axis=0) - self.mean @ weights)

    def held_out(self, atoms: NDArray[np.int64], ridge: float) -> Matrix:
        """Each atom's scores without it: Tᵢ − (RT)ᵢ / Rᵢᵢ, where R maps targets to residuals."""
        U, T, t = self.U[atoms], self.T[atoms], len(self.T)
        residuals = T - self.T.mean(axis=0) - U @ self.projected
        slack = 1 - 1 / t - (U * U).sum(axis=1)
        high = np.flatnonzero(slack < _HIGH_LEVERAGE)
        # An atom that alone spans a direction is fitted exactly. Its row of R, formed in full,
        # tells it from a mere outlier, for which only a refit is accurate.
        rows = -U[high] @ self.U.T - 1 / t
        rows[np.arange(len(high)), atoms[high]] += 1
        is_exact = np.linalg.norm(rows, axis=1) <= 4 * self.noise * np.linalg.norm(
            U[high] / self.S, axis=1
        )
        exact = high[is_exact]
        residuals[exact], slack[high] = 0, np.where(is_exact, 0, 1)
        if ridge > 0:
            shrunk = U * (ridge / (self.S**2 + ridge))
            residuals, slack = residuals + shrunk @ self.projected, slack + (shrunk * U).sum(axis=1)
        else:  # the same formula holds with the pseudoinverse of [X, 1][X, 1]ᵀ for R
            mixing = 1 / t - self.U @ (self.Vt @ self.mean / self.S)
            mixing /= np.sqrt(1 + self.spare @ self.spare)
            own, inverted = mixing[atoms[exact]], U[exact] / self.S**2
            residuals[exact] = inverted @ self.projected + np.outer(own, mixing @ self.T)
            slack[exact] = (inverted * U[exact]).sum(axis=1) + own * own
        scores = T - residuals / slack[:, None]
        for entry in high[~is_exact]:
            stop_if_cancelled()
            others = np.arange(t) != atoms[entry]
            refit = _Decomposed(self.X[others], self.T[others])
            scores[entry] = refit.predict(self.X[[atoms[entry]]], ridge)[0]
        return scores
