"""Score held-out vertices by a rule that was itself fitted without their labels."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fastsrc._methods.base import Scored
from fastsrc._training.requests import Request
from fastsrc._training.training import Training

N_FOLDS = 10


class Folds:
    """A fold for each row: its position mod ten."""

    def __init__(self, data: Training) -> None:
        self.data, self.of_row = data, np.arange(data.n_rows) % N_FOLDS

    def among(self, request: Request) -> list[int]:
        """The folds that have a query."""
        return np.unique(self.of_row[request.rows]).tolist()

    def without(self, fold: int) -> Training:
        """The data with a fold's labels hidden."""
        return self.data.hiding(self.of_row == fold)

    def score(
        self, request: Request, score_fold: Callable[[int, Request], Scored]
    ) -> tuple[Scored, list[Any]]:
        """Join the scores of each fold's queries. Also returns each fold's ``about``, or None."""
        count, own = len(request.rows), self.of_row[request.rows]
        fields: dict[str, Any] = {
            "scores": np.empty((count, self.data.targets.count)),
            "status": np.empty(count, np.int8),
            "concentration": np.empty(count),
            "duality_gap": np.empty(count),
        }
        abouts: list[Any] = [None] * N_FOLDS
        error_bound = np.zeros(count)
        for fold in self.among(request):
            part = score_fold(fold, request._replace(rows=request.rows[own == fold]))
            abouts[fold] = part.about
            error_bound[own == fold] = part.error_bound
            fields = {name: v for name, v in fields.items() if getattr(part, name) is not None}
            for name, whole in fields.items():
                whole[own == fold] = getattr(part, name)
        return Scored(**fields, error_bound=error_bound, about={"folds": own}), abouts
