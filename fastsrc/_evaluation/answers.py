"""The one route from a fitted method to a result."""

from copy import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsrc._constants import STATUS_NAMES
from fastsrc._evaluation.results import LOOResult, Result
from fastsrc._methods.base import Fitted
from fastsrc._methods.decision import answer
from fastsrc._promises.keywords import Promises
from fastsrc._runtime.scheduler import Running
from fastsrc._training import requests
from fastsrc._training.requests import Request, Trial


def result_of(
    fitted: Fitted[Any],
    request: Request,
    running: Running,
    promises: Promises,
    ids: NDArray[Any] | None = None,
) -> Result:
    """Answer a request; ``ids`` are those of its new rows, if it has any."""
    ids = fitted.data.observations.ids.of(request.rows) if ids is None else ids
    return Result(vertices=ids, **_fields(fitted, request, running, promises))


def loo_result_of(fitted: Fitted[Any], vertices: Any, running: Running) -> LOOResult:
    """Answer for the labelled vertices, each held out."""
    return scored_result_of(fitted, requests.trial(fitted.data, vertices), running, Promises())


def scored_result_of(
    fitted: Fitted[Any], trial: Trial, running: Running, promises: Promises
) -> LOOResult:
    """Answer a trial whose data the method was fitted to."""
    data, request, truth = trial
    return LOOResult(
        vertices=data.observations.ids.of(request.rows),
        **_fields(fitted, request, running, promises),
        truth=data.targets.names[truth],
        is_split=not request.held_out,
    )


def _fields(
    fitted: Fitted[Any], request: Request, running: Running, promises: Promises
) -> dict[str, Any]:
    decided, classes = answer(fitted, request, running), fitted.data.targets.names
    scored = decided.scored
    return {
        "predicted": classes[decided.predicted],
        "classes": classes.copy(),
        "scores": scored.scores,
        "margin": decided.margin,
        "status": np.array(STATUS_NAMES)[scored.status],
        "method": fitted.method,
        "concentration": scored.concentration,
        "duality_gap": scored.duality_gap,
        "probabilities": scored.scores.clip(0) if fitted.method._gives_probabilities else None,
        "preparation": copy(fitted.data.observations.preparation),
        **scored.about,
        **promises.fields(fitted, request, decided, running),
    }
