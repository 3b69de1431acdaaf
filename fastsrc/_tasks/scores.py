"""What a method answers, and what a task makes of that."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsrc._constants import Marks, Matrix, Vector


class Scores(NamedTuple):
    """A method's answer, a row per query, before any class is chosen."""

    scores: Matrix
    status: Marks
    concentration: Vector | None = None
    duality_gap: Vector | None = None
    error_bound: Vector | float = 0.0  # a margin up to this may be due to rounding
    about: Mapping[str, Any] = {}  # further fields of the result, which describe the fit
    threshold: Vector | float | None = None  # the score from which one of several labels is given

    @classmethod
    def from_solve(cls, scores: Matrix, error: float = 0.0) -> "Scores":
        """Scores from a direct solve, which rounding may have moved by this share of 1 or more."""
        sizes = np.maximum(scores.max(axis=1, initial=1), -scores.min(axis=1, initial=0))
        return cls(scores, np.zeros(len(scores), np.int8), error_bound=error * sizes)


class Predictions(NamedTuple):
    """For each query a class, a row of booleans or a number; and its scores in their final form."""

    predicted: NDArray[Any]
    margin: Vector
    scored: Scores
