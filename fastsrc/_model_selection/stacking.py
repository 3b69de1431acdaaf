"""Fit softmax(Σ wₘ scoresₘ + b) to labels by penalised log loss, with every wₘ ≥ 0."""

import numpy as np
from numpy.typing import NDArray

from fastsrc._constants import Integers, Matrix, Vector

# The penalties, for members scaled to scores of unit spread. The pull towards equal weights
# matters only with few labels, where it keeps one lucky member from taking all.
_ON_WEIGHTS, _TOWARDS_EQUAL, _ON_OFFSETS = 1.0, 2.0, 5.0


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
    from scipy.optimize import minimize  # slow to import

    count, t, n_classes = scores.shape
    scores -= scores.mean(axis=2, keepdims=True)
    spreads = np.sqrt(np.einsum("mik,mik->m", scores, scores) / t)
    spreads[~(spreads > 1e-9)] = np.inf  # a member that says nothing
    scores /= spreads[:, None, None]
    scores.round(7, out=scores)  # or the optimiser would magnify rounding that threads can change

    def loss(x: Vector) -> tuple[float, Vector]:
        w, b = x[:count], x[count:]
        p = softmax(np.tensordot(w, scores, 1) + b)
        misfit = -importance @ np.log(p[np.arange(t), labels] + 1e-300)
        p[np.arange(t), labels] -= 1
        p *= importance[:, None]
        pull = np.append(_ON_WEIGHTS * w + _TOWARDS_EQUAL * (w - w.mean()), _ON_OFFSETS * b)
        slope = np.append(scores.reshape(count, -1) @ p.ravel(), p.sum(axis=0))
        return float(misfit + x @ pull / 2), slope + pull

    bounds = [(0, None)] * count + [(None, None)] * n_classes
    stops = {"ftol": 1e-15, "gtol": 1e-8, "maxcor": 30}
    x = minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds, options=stops).x
    return x[:count] / spreads, x[count:]
