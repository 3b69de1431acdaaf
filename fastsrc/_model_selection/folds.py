"""Score held-out vertices by a rule that was itself fitted without their labels."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fastsrc._inputs.requests import Request
from fastsrc._inputs.training import Training
from fastsrc._methods.base import Scored

N_FOLDS = 10


def folds_of(request: Request) -> list[int]:
    """The folds that have a query. A vertex's fold is its row's position mod ten."""
    return np.unique(request.rows % N_FOLDS).tolist()


def without_fold(data: Training, fold: int) -> Training:
    """The data with a fold's labels hidden."""
    return data.hiding(np.arange(len(data.numbers)) % N_FOLDS == fold)


def out_of_fold(
    data: Training, request: Request, score: Callable[[Training, Request], Scored]
) -> tuple[Scored, list[Any]]:
    """Join ``score(the data with a fold hidden, that fold's queries)`` over the folds.

    Also returns each fold's ``about``, with None for a fold without queries.
    """
    count = len(request.rows)
    fields: dict[str, Any] = {
        "scores": np.empty((count, data.n_classes)),
        "status": np.empty(count, np.int8),
        "concentration": np.empty(count),
        "duality_gap": np.empty(count),
        "doubt": np.zeros(count),
    }
    abouts: list[Any] = [None] * N_FOLDS
    for fold in folds_of(request):
        entries = np.flatnonzero(request.rows % N_FOLDS == fold)
        part = score(without_fold(data, fold), request._replace(rows=request.rows[entries]))
        abouts[fold] = part.about
        if part.doubt is None:
            part = part._replace(doubt=np.zeros(len(entries)))
        fields = {name: whole for name, whole in fields.items() if getattr(part, name) is not None}
        for name, whole in fields.items():
            whole[entries] = getattr(part, name)
    return Scored(**fields, about={"folds": request.rows % N_FOLDS}), abouts
