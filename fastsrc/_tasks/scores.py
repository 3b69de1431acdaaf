"""What a method answers, and what a task makes of that."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsrc._constants import Integers, Marks, Matrix, Vector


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

    @classmethod
    def joined(cls, count: int, parts: Iterable[tuple[Integers | slice, "Scores"]]) -> "Scores":
        """Those of so many queries, from parts and their places. It keeps what all parts have."""
        fields: dict[str, Any] = {}
        for places, part in parts:
            own = {
                k: np.asarray(v)
                for k, v in part._asdict().items()
                if v is not None and k != "about"
            }
            fields = fields or {k: np.empty((count, *v.shape[1:]), v.dtype) for k, v in own.items()}
            fields = {name: whole for name, whole in fields.items() if name in own}
            for name, whole in fields.items():
                whole[places] = own[name]
        return cls(**fields, about=part.about)

    def with_rows(self, places: Integers, other: "Scores") -> "Scores":
        """With other scores for some of the queries. It may overwrite its own arrays."""
        fields: dict[str, Any] = {}
        for name in self._fields:
            own, part = getattr(self, name), getattr(other, name)
            if name != "about" and own is not None:
                fields[name] = own if np.ndim(own) else np.full(len(self.scores), own, float)
                fields[name][places] = 0 if part is None else part
        return self._replace(**fields)


class Predictions(NamedTuple):
    """For each query a class, a row of booleans or a number; and its scores in their final form."""

    predicted: NDArray[Any]
    margin: Vector
    scored: Scores
