"""Fit softmax(Σ wₘ scoresₘ + b) to labels by penalised log loss, with every wₘ ≥ 0."""

import numpy as np
from numpy.typing import NDArray

from fastsrc._constants import Integers, Matrix, Vector

# The penalties, for members scaled to scores of unit spread. With few labels they keep the weights
# near the prior's, which add up to _PRIOR_TOTAL, and the offsets near 0.
_PRIOR_TOTAL, _ON_WEIGHTS, _ON_OFFSETS = 2.5, 2.0, 3.0
_LEAST_SHRUNK = 0.1  # so that the members still rank the classes


def softmax(logits: Matrix) -> Matrix:
    """Each row's probabilities, in place."""
    logits -= logits.max(axis=1, keepdims=True)
    np.exp(logits, out=logits)
    logits /= logits.sum(axis=1, keepdims=True)
    return logits


def stack(
    scores: NDArray[np.float64], labels: Integers, importance: Vector, prior: Vector
) -> tuple[Vector, Vector]:
    """The weights and the offsets, for members × atoms × classes of scaled scores."""
    from scipy.optimize import minimize  # slow to import

    count, t, n_classes = scores.shape
    start = np.append(_PRIOR_TOTAL * prior / (prior.sum() or 1), np.zeros(n_classes))
    penalty = np.repeat([_ON_WEIGHTS, _ON_OFFSETS], [count, n_classes])
    # On a coarse grid, or the optimiser would magnify rounding that threads can change.
    flat = scores.round(7, out=scores).reshape(count, t * n_classes)

    def loss(x: Vector) -> tuple[float, Vector]:
        p = softmax((x[:count] @ flat).reshape(t, n_classes) + x[count:])
        misfit = -importance @ np.log(p[np.arange(t), labels] + 1e-300)
        p[np.arange(t), labels] -= 1
        p *= importance[:, None]
        pull = penalty * (x - start)
        return float(misfit + (x - start) @ pull / 2), np.append(flat @ p.ravel(), p.sum(0)) + pull

    bounds = [(0, None)] * count + [(None, None)] * n_classes
    stops = {"ftol": 1e-9, "gtol": 1e-4, "maxcor": 30}
    x = minimize(loss, start, jac=True, bounds=bounds, options=stops).x
    return x[:count], x[count:]


def shrinkage(
    scores: NDArray[np.float64],
    labels: Integers,
    importance: Vector,
    weights: Vector,
    offsets: Vector,
) -> float:
    """The share of a fit that its labels support: (χ² − 2 df) / χ².

    χ² is its gain over the classes' shares alone. By Akaike, 2 df of that will not carry over.
    """
    used = scores[weights > 0]
    p = softmax(np.tensordot(weights[weights > 0], used, 1) + offsets)
    shares = np.bincount(labels, importance, scores.shape[2]) / importance.sum()
    chi_squared = 2 * importance @ np.log((p[np.arange(len(p)), labels] + 1e-300) / shares[labels])
    used -= np.einsum("mik,ik->mi", used, p)[:, :, None]
    used *= np.sqrt(p * importance[:, None])
    curvatures = np.linalg.eigvalsh(np.tensordot(used, used, ((1, 2), (1, 2))))
    df = (curvatures / (curvatures + _ON_WEIGHTS)).sum()
    return float(max(1 - 2 * df / chi_squared, _LEAST_SHRUNK)) if chi_squared > 0 else _LEAST_SHRUNK
