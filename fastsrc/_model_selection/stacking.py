"""Fit softmax(Σ wₘ scoresₘ + b) to labels by penalised log loss, with every wₘ ≥ 0."""

import numpy as np
from numpy.typing import NDArray

from fastsrc._constants import Flags, Integers, Matrix, Vector

# The penalties, for members scaled to scores of unit spread. The pull towards equal weights
# matters only with few labels, where it keeps one lucky member from taking all.
_ON_WEIGHTS, _TOWARDS_EQUAL, _ON_OFFSETS = 1.0, 2.0, 5.0
_MOST_STEPS = 100


def softmax(logits: Matrix) -> Matrix:
    """Each row's probabilities, in place."""
    logits -= logits.max(axis=1, keepdims=True)
    np.exp(logits, out=logits)
    logits /= logits.sum(axis=1, keepdims=True)
    return logits


def stack(
    scores: NDArray[np.float64], labels: Integers, importance: Vector
) -> tuple[Vector, Vector]:
    """The weights and offsets for members × atoms × classes of scores, which it overwrites."""
    count, t, n_classes = scores.shape
    scores -= scores.mean(axis=2, keepdims=True)
    spreads = np.sqrt(np.einsum("mik,mik->m", scores, scores) / t)
    spreads[~(spreads > 1e-9)] = np.inf  # a member that says nothing
    scores /= spreads[:, None, None]
    penalty = np.diag([_ON_WEIGHTS + _TOWARDS_EQUAL] * count + [_ON_OFFSETS] * n_classes)
    penalty[:count, :count] -= _TOWARDS_EQUAL / count

    def loss(x: Vector) -> tuple[float, Matrix]:
        p = softmax(np.tensordot(x[:count], scores, 1) + x[count:])
        fit = importance @ np.log(p[np.arange(t), labels] + 1e-300)
        return float(x @ penalty @ x / 2 - fit), p

    x, is_weight = np.zeros(len(penalty)), np.arange(len(penalty)) < count
    value, p = loss(x)
    for _ in range(_MOST_STEPS):
        gradient, hessian = _derivatives(scores, labels, importance, p)
        step = _bounded_step(gradient + penalty @ x, hessian + penalty, x, is_weight)
        while (trial := loss(x + step))[0] > value + 1e-12 * t and abs(step).max() > 1e-12:
            step /= 2
        x, (value, p) = x + step, trial
        if abs(step).max() < 1e-8:
            break
    return x[:count].clip(0) / spreads, x[count:]


def _derivatives(
    scores: NDArray[np.float64], labels: Integers, importance: Vector, p: Matrix
) -> tuple[Vector, Matrix]:
    """The gradient and the Hessian of the log loss, by the weights and then the offsets."""
    count, mass = len(scores), p * importance[:, None]
    excess = mass.copy()
    excess[np.arange(len(labels)), labels] -= importance
    flat, means = scores.reshape(count, -1), np.einsum("mik,ik->mi", scores, p)
    by_weights = np.array([flat @ (each * mass).ravel() for each in scores])
    by_weights -= (means * importance) @ means.T
    mixed = np.einsum("mik,ik->mk", scores, mass) - means @ mass
    by_offsets = np.diag(mass.sum(axis=0)) - p.T @ mass
    gradient = np.concatenate([flat @ excess.ravel(), excess.sum(axis=0)])
    return gradient, np.block([[by_weights, mixed], [mixed.T, by_offsets]])


def _bounded_step(gradient: Vector, hessian: Matrix, x: Vector, is_weight: Flags) -> Vector:
    """Newton's step within the bounds, by an active-set method on the quadratic model."""
    step, is_held = np.zeros(len(x)), is_weight & (x <= 0) & (gradient > 0)
    for _ in range(4 * int(is_weight.sum()) + 1):
        free, move = ~is_held, np.zeros(len(x))
        move[free] = -np.linalg.solve(
            hessian[np.ix_(free, free)], (gradient + hessian @ step)[free]
        )
        falling = np.flatnonzero(is_weight & (move < 0))
        room = (x + step)[falling].clip(0) / -move[falling]
        if room.min(initial=1) < 1:
            step += room.min() * move
            first = falling[room.argmin()]
            step[first], is_held[first] = -x[first], True
            continue
        step += move
        pushes = np.where(is_held, gradient + hessian @ step, 0)
        if pushes.min() >= -1e-10:
            break
        is_held[pushes.argmin()] = False
    return step
