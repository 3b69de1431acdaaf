"""Fit softmax(Σ wₘ scoresₘ + b) to labels by penalised log loss, with every wₘ ≥ 0."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from fastsrc._constants import Integers, Vector
from fastsrc._runtime.memory import blocks
from fastsrc._runtime.scheduler import Scheduler
from fastsrc._tasks.classes import softmax

# The penalties, for members scaled to scores of unit spread. With few labels they keep the weights
# near the prior's, which add up to PRIOR_TOTAL, and the offsets near 0.
PRIOR_TOTAL, _ON_WEIGHTS, _ON_OFFSETS = 2.5, 2.0, 3.0
_MOST_REPEATS = 4
_LEAST_SHRUNK = 0.1  # so that the members still rank the classes


def fit_by_log_loss(
    scores: NDArray[np.float64],
    labels: Integers,
    importance: Vector,
    prior: Vector,
    scheduler: Scheduler,
    n_relations: int = 0,
) -> tuple[Vector, Vector]:
    """The weights and the offsets, for members × atoms × classes of scaled scores.

    ``prior`` has each member's share of the default mix.
    """
    from scipy.optimize import minimize  # slow to import

    count, t, n_classes = scores.shape
    start = np.append(PRIOR_TOTAL * prior, np.zeros(n_classes))
    # Each relation repeats the members, and a weight that many share is penalised less.
    on_weights = _ON_WEIGHTS * min(1 + n_relations, _MOST_REPEATS)
    penalty = np.repeat([on_weights, _ON_OFFSETS], [count, n_classes])
    # On a coarse grid, or the optimiser would magnify rounding that threads can change.
    scores.round(7, out=scores)

    def misfit(x: Vector, rows: slice) -> Vector:
        """The loss on some rows, and then its gradient."""
        own = (np.arange(len(labels[rows])), labels[rows])
        flat = scores[:, rows].reshape(count, len(labels[rows]) * n_classes)
        p = softmax((x[:count] @ flat).reshape(-1, n_classes) + x[count:])
        value = -importance[rows] @ np.log(p[own] + 1e-300)
        p[own] -= 1
        p *= importance[rows, None]
        return np.concatenate([[value], flat @ p.ravel(), p.sum(axis=0)])

    def loss(x: Vector) -> tuple[float, Vector]:
        total, pull = sum(scheduler.run(partial(misfit, x), chunks)), penalty * (x - start)
        return total[0] + (x - start) @ pull / 2, total[1:] + pull  # type: ignore[index]

    chunks = blocks(t, 2 * count * n_classes)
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
