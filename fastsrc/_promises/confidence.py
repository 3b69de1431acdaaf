"""Conformal prediction: sets and intervals that hold the truth for a given share of the entries."""

import math
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from fastsrc._checks import keyword, warn
from fastsrc._constants import Vector
from fastsrc._methods.base import Fitted
from fastsrc._promises.base import Promise, Summary, check_rate
from fastsrc._promises.calibration import SPARE, held_out
from fastsrc._runtime.scheduler import Scheduler
from fastsrc._tasks.scores import Predictions
from fastsrc._training.requests import Request


class Confidence(Promise):
    """Sets of classes or labels, or intervals of numbers."""

    keyword, fields = "confidence", ("sets", "intervals")
    suffers_from_shift = True
    flag: ClassVar = {
        "type": float,
        "metavar": "SHARE",
        "help": "add sets that are right this often",
    }

    def is_asked(self, value: Any) -> bool:
        if value is not None:
            check_rate(self.keyword, value, 0.9)
        return value is not None

    def keep(
        self,
        value: Any,
        fitted: Fitted[Any],
        request: Request,
        predictions: Predictions,
        scheduler: Scheduler,
    ) -> dict[str, Any]:
        known = held_out(fitted, scheduler, SPARE * _fewest_labels(value))
        return fitted.data.targets.within(predictions, _largest_misfit(known.misfit, value))

    def prepare(self, fitted: Fitted[Any], scheduler: Scheduler) -> None:
        held_out(fitted, scheduler)

    def columns(self, result: Any) -> dict[str, NDArray[Any] | None]:
        return {"set": result.sets}

    def columns_beside_predictions(self, result: Any) -> dict[str, NDArray[Any] | None]:
        ends = result.intervals
        return {} if ends is None else {"low": ends[:, 0], "high": ends[:, 1]}

    def summary(self, result: Any) -> Summary:
        if result.sets is not None:
            size = int(result.sets.sum()) / max(len(result.sets), 1)
            return [f"Sets: {size:.2f} classes on average."], {"mean_set_size": size}
        if not len(result.intervals):
            return [], {}
        width = float(np.diff(result.intervals).max())
        return [f"Intervals: {width:.4g} wide."], {"interval_width": width}


def _fewest_labels(confidence: float) -> int:
    """The fewest that can show this confidence."""
    return math.ceil(confidence / (1 - confidence) - 1e-9)


def _largest_misfit(held_out: Vector, confidence: float) -> float:
    """What a further entry's misfit is at most, with this chance, if it is like the others."""
    rank = max(math.ceil((len(held_out) + 1) * confidence - 1e-9), 1)
    if rank <= len(held_out):
        return float(np.sort(held_out)[rank - 1])
    warn(
        f"{len(held_out)} held-out labels are too few for {keyword('confidence', confidence)}, "
        "so nothing is "
        f"ruled out; it takes at least {max(_fewest_labels(confidence), 2)} labels"
    )
    return math.inf
