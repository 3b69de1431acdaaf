"""The one route from a fitted method to a result."""

from copy import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsrc._constants import STATUS_NAMES
from fastsrc._evaluation.loo_results import LOOResult
from fastsrc._evaluation.results import Result
from fastsrc._inputs.targets import Classes, Targets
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


def loo_error_of(fitted: Fitted[Any], vertices: Any, running: Running) -> float:
    """The error of `loo_result_of`. For classes, that needs only the decisions."""
    if not isinstance(fitted.data.targets, Classes):
        return loo_result_of(fitted, vertices, running).error
    _, request, truth = requests.trial(fitted.data, vertices)
    predicted = answer(fitted.for_labels(), request, running).predicted
    return int(np.count_nonzero(predicted != truth)) / len(truth)


def scored_result_of(
    fitted: Fitted[Any], trial: Trial, running: Running, promises: Promises
) -> LOOResult:
    """Answer a trial whose data the method was fitted to."""
    data, request, truth = trial
    return LOOResult(
        vertices=data.observations.ids.of(request.rows),
        **_fields(fitted, request, running, promises),
        truth=_as_given(data.targets, truth),
        is_split=not request.held_out,
    )


def classes_of(targets: Targets) -> NDArray[Any]:
    """A copy of the labels; numbers have none."""
    return targets.names[: 0 if targets.task == "numeric" else None].copy()


def _as_given(targets: Targets, decisions: NDArray[Any]) -> NDArray[Any]:
    return targets.names[decisions] if targets.task == "classes" else decisions


def _fields(
    fitted: Fitted[Any], request: Request, running: Running, promises: Promises
) -> dict[str, Any]:
    promises.check_task((targets := fitted.data.targets).task)
    scored = (decided := answer(fitted, request, running)).scored
    has_probabilities = fitted.method._gives_probabilities and targets.task != "numeric"
    return {
        "predicted": _as_given(targets, decided.predicted),
        "classes": classes_of(targets),
        "task": targets.task,
        "scores": scored.scores,
        "margin": decided.margin,
        "status": np.array(STATUS_NAMES)[scored.status],
        "method": fitted.method,
        "concentration": scored.concentration,
        "duality_gap": scored.duality_gap,
        "probabilities": scored.scores.clip(0) if has_probabilities else None,
        "preparation": copy(fitted.data.observations.preparation),
        **scored.about,
        **promises.fields(fitted, request, decided, running),
    }
