"""From scores to a class: one rule for every method."""

from typing import NamedTuple

import numpy as np

from fastsrc._constants import ILL_CONDITIONED, SCORE, TIE, Integers, Marks, Matrix, Vector
from fastsrc._jit.decorators import entry_point


class Decisions(NamedTuple):
    """An item for each query."""

    own_class: Integers  # the class that holding it out leaves an atom short, or -1
    error_bound: Vector
    status: Marks
    share: Vector  # the largest class's, of the code; it becomes the concentration
    predicted: Integers
    margin: Vector


def new_decisions(own_class: Integers) -> Decisions:
    """Room for these queries, of which nothing is known yet."""
    error_bound, share, margin = np.zeros((3, len(own_class)))
    status = np.zeros(len(own_class), np.int8)
    return Decisions(own_class, error_bound, status, share, np.empty_like(own_class), margin)


@entry_point
def choose_classes(scores: Matrix, class_sizes: Vector, out: Decisions) -> None:
    """The best score wins; a tie goes to the class with more atoms, then to the first."""
    for i in range(len(scores)):
        best, second, n_present, most = -np.inf, -np.inf, 0, 0.0
        for k in range(len(class_sizes)):
            if class_sizes[k] - (k == out.own_class[i]) == 0:
                scores[i, k] = -np.inf
            else:
                best, second = max(best, scores[i, k]), max(second, min(best, scores[i, k]))
                n_present += 1
        out.predicted[i], out.margin[i] = 0, best - second
        for k in range(len(class_sizes)):
            size = class_sizes[k] - (k == out.own_class[i])
            if scores[i, k] >= best - SCORE and size > most:
                out.predicted[i], most = k, size
        if second >= best - SCORE:
            out.status[i] = max(out.status[i], TIE)
        elif n_present > 1 and best - second <= out.error_bound[i]:
            out.status[i] = max(out.status[i], ILL_CONDITIONED)
        if n_present > 1:  # from [1 / K, 1] to [0, 1]
            out.share[i] = (n_present * out.share[i] - 1.0) / (n_present - 1)
        out.share[i] = min(max(out.share[i], 0.0), 1.0)
