"""How a fitted method does on labelled vertices that it has not seen."""

from typing import Any, NamedTuple

import numpy as np

from fastsrc._checks import silenced
from fastsrc._constants import OK, TIE, Flags, Integers, Vector
from fastsrc._methods.base import Fitted, decide
from fastsrc._methods.decision import with_threshold
from fastsrc._methods.folds import Folds
from fastsrc._runtime.scheduler import Scheduler
from fastsrc._tasks.scores import Predictions
from fastsrc._training.requests import HeldOutRequest, Request

ENOUGH_LABELS = 2000  # more would move a coverage by under a point
SPARE = 20  # times the fewest labels that could show a promise


class Calibration(NamedTuple):
    """An item for each of the first labelled vertices of `Folds.in_order`."""

    misfit: Vector  # how large a set must be to hold the truth
    certainty: Vector
    is_wrong: Flags
    predicted: Any = None  # a class or a number; format 2 has none


def certainty(predictions: Predictions) -> Vector:
    """The margin, or -inf for an entry that is never to be answered."""
    return np.where(np.isin(predictions.scored.status, (OK, TIE)), predictions.margin, -np.inf)


def held_out(fitted: Fitted[Any], scheduler: Scheduler, wanted: float = 0) -> Calibration:
    """For `ENOUGH_LABELS`, or as many as are ``wanted``, if there are so many."""
    t = len(fitted.data.atom_rows)
    count = int(min(max(ENOUGH_LABELS, wanted), t)) * (t > 1)
    known = fitted.calibration.get("held_out")
    if known is None or len(known.misfit) < count:
        known = fitted.calibration["held_out"] = _measured(fitted, count, scheduler)
    return Calibration._make(None if each is None else each[:count] for each in known)


def held_out_by_class(
    fitted: Fitted[Any], scheduler: Scheduler, wanted: float
) -> tuple[Calibration, Integers]:
    """With about ``wanted`` of the rarest class, if there are so many; and their true classes."""
    targets, known = fitted.data.targets, fitted.calibration.get("held_out")
    if known is not None and known.predicted is None:
        del fitted.calibration["held_out"]
    known = held_out(
        fitted, scheduler, wanted * len(targets.rows) / targets.sizes[targets.sizes > 0].min()
    )
    return known, targets.truth(Folds(fitted.data).in_order()[: len(known.misfit)])


def _measured(fitted: Fitted[Any], count: int, scheduler: Scheduler) -> Calibration:
    if not count:
        return Calibration(np.empty(0), np.empty(0), np.empty(0, bool), np.empty(0))
    targets = fitted.data.targets
    request = HeldOutRequest(Folds(fitted.data).in_order()[:count])
    truth = targets.truth(request.rows)
    with silenced():
        scored = fitted.score_to_calibrate(request, scheduler)
        scored = with_threshold(scored, fitted, Request(request.rows), scheduler)
    predictions = decide(fitted.data, request, scored)
    is_wrong = (predictions.predicted != truth).reshape(count, -1).any(axis=1)
    predicted = None if targets.has_lists else predictions.predicted
    return Calibration(
        targets.misfits(truth, predictions), certainty(predictions), is_wrong, predicted
    )
