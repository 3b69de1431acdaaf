"""The lasso's optimality conditions, and a solver that shares nothing with a homotopy."""

import numpy as np


def violation(atoms, x, coef, lam, positive=False):
    """The largest violation of the optimality conditions at lam."""
    correlations = atoms @ (x - coef @ atoms)
    excess = (correlations if positive else abs(correlations)) - lam
    gaps = abs(correlations - lam * np.sign(coef))[coef != 0]
    return max(excess.max(), gaps.max(initial=0), -coef.min() if positive else 0, 0)


def objective(atoms, x, coef, lam):
    return 0.5 * np.sum((x - coef @ atoms) ** 2) + lam * abs(coef).sum()


def coordinate_descent(atoms, x, lam, positive=False):
    coef, residual, squares = np.zeros(len(atoms)), x.copy(), (atoms**2).sum(axis=1)
    while violation(atoms, x, coef, lam, positive) > 1e-10:
        for j in np.flatnonzero(squares):
            pull = atoms[j] @ residual + squares[j] * coef[j]
            new = (max(pull - lam, 0) + (0 if positive else min(pull + lam, 0))) / squares[j]
            residual -= (new - coef[j]) * atoms[j]
            coef[j] = new
    return coef
