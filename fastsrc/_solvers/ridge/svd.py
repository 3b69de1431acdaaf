"""The primal form's SVD, for features that may be of any scale and rank, and for a ridge of 0."""

import numpy as np
from numpy.typing import NDArray

from fastsrc._constants import Matrix, Vector
from fastsrc._runtime.memory import blocks
from fastsrc._runtime.threads import stop_if_cancelled
from fastsrc._solvers.ridge.problem import Solution

_EPS = float(np.finfo(float).eps)
_SAFETY = 1e3  # a small singular value also makes the scores of other rows large
_HIGH_LEVERAGE = 1e-5  # 1 − leverage loses too many digits below this


class Decomposed:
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
        self.level = T.mean(axis=0)
        self.projected = np.hstack([self.U.T @ T[:, part] for part in blocks(T.shape[1], len(T))])
        # Weights along this part of μ are a second way to make the offset.
        self.spare = (self.mean - self.Vt.T @ (self.Vt @ self.mean)) * (rank < X.shape[1])

    def solution(self, ridge: float) -> Solution:
        """The fit at one ridge."""
        weights = self.Vt.T @ (self.projected / (self.S + ridge / self.S)[:, None])
        offset = self.level - self.mean @ weights
        if ridge == 0:  # the shortest split of the offset between b and the spare weights
            weights += np.outer(self.spare, offset) / (1 + self.spare @ self.spare)
        return Solution(ridge, weights, self.level, self.mean, self.error(ridge))

    def influences(self, x: Vector, ridge: float) -> Vector:
        """The weights of the atoms' targets in the scores of x."""
        x, share = x - self.mean, 1 / len(self.T)
        weights = share + self.U @ (self.Vt @ x / (self.S + ridge / self.S))
        spare = (ridge == 0) * (x @ self.spare) / (1 + self.spare @ self.spare)
        return weights + spare * (share - self.U @ (self.Vt @ self.mean / self.S))

    def error(self, ridge: float) -> float:
        """How far rounding may move a score of about 1."""
        if len(self.S) == 0:
            return 0.0
        least = np.hypot(self.S[-1], np.sqrt(ridge))
        # With few atoms to a direction, leaving one out can square the condition number.
        squared = _EPS * (self.S[0] / least) ** 2 * (2 * len(self.S) > len(self.X))
        return float(max(_SAFETY * self.noise / least, squared))

    def held_out(self, atoms: NDArray[np.int64], ridge: float) -> Matrix:
        """Each atom's scores without it: Tᵢ − (RT)ᵢ / Rᵢᵢ, where R maps targets to residuals."""
        scores = np.empty((len(atoms), self.T.shape[1]))
        for chunk in blocks(len(atoms), 4 * self.T.shape[1]):
            scores[chunk] = self._held_out(atoms[chunk], ridge)
        return scores

    def _held_out(self, atoms: NDArray[np.int64], ridge: float) -> Matrix:
        U, T, t = self.U[atoms], self.T[atoms], len(self.T)
        residuals = T - self.level - U @ self.projected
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
        elif len(exact):  # the same formula holds with the pseudoinverse of [X, 1][X, 1]ᵀ for R
            mixing = 1 / t - self.U @ (self.Vt @ self.mean / self.S)
            mixing /= np.sqrt(1 + self.spare @ self.spare)
            own, inverted = mixing[atoms[exact]], U[exact] / self.S**2
            residuals[exact] = inverted @ self.projected + np.outer(own, mixing @ self.T)
            slack[exact] = (inverted * U[exact]).sum(axis=1) + own * own
        scores = T - residuals / slack[:, None]
        for entry in high[~is_exact]:
            stop_if_cancelled()
            others = np.arange(t) != atoms[entry]
            refit = Decomposed(self.X[others], self.T[others])
            scores[entry] = refit.solution(ridge).at(self.X[[atoms[entry]]])[0]
        return scores
