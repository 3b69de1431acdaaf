"""Conformal prediction: sets and intervals that hold the truth for a given share of the entries."""

import math
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from fastsrc._checks import keyword, listed, warn
from fastsrc._constants import Integers, Vector
from fastsrc._methods.base import Fitted
from fastsrc._promises.base import Answers, Promise, Summary, check_rate
from fastsrc._promises.calibration import SPARE, Calibration, held_out, held_out_by_class
from fastsrc._runtime.memory import blocks
from fastsrc._runtime.scheduler import Scheduler

_NEAR, _LEAST_SCALE = 8, 0.01  # an eighth of the labels; of the median error


class Confidence(Promise):
    """Sets of classes or labels, or intervals of numbers."""

    keyword, fields = "confidence", ("sets", "intervals")
    is_rate = True
    flag: ClassVar = {
        "type": float,
        "metavar": "SHARE",
        "help": "add sets that are right this often",
    }

    def is_asked(self, value: Any) -> bool:
        if value is not None:
            check_rate(self.keyword, value, 0.9)
        return value is not None

    def keep(self, value: Any, answers: Answers) -> dict[str, Any]:
        fitted, _, predictions, scheduler = answers
        known = held_out(fitted, scheduler, SPARE * _fewest_labels(value))
        misfits, scales = known.misfit, np.ones(1)
        if fitted.data.targets.is_quantity and known.predicted is not None:
            misfits, scales = _by_size(known, predictions.predicted, value)
        if (largest := _largest_misfit(misfits, value)) == math.inf:
            _warn_if_few(len(misfits), value, "held-out labels are", "nothing is ruled out")
        return fitted.data.targets.within(predictions, largest * scales[:, None])

    def keep_per_class(self, value: Any, answers: Answers) -> dict[str, Any]:
        fitted, _, predictions, scheduler = answers
        targets = fitted.data.targets
        known, truth = held_out_by_class(fitted, scheduler, SPARE * _fewest_labels(value))
        sizes = np.bincount(truth, minlength=targets.count)
        if len(rare := np.flatnonzero(sizes < _fewest_labels(value))):
            what = f"labels of {listed(targets.names[rare], 5)} are"
            _warn_if_few(int(sizes[rare].max()), value, what, "every set holds such a class")
        largest = [_largest_misfit(known.misfit[truth == k], value) for k in range(targets.count)]
        return targets.within(predictions, np.array(largest))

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
        least, width = np.diff(result.intervals).min(), float(np.diff(result.intervals).max())
        return [f"Intervals: {least:.4g} to {width:.4g} wide."], {"interval_width": width}


def _fewest_labels(confidence: float) -> int:
    """The fewest that can show this confidence."""
    return math.ceil(confidence / (1 - confidence) - 1e-9)


def _largest_misfit(held_out: Vector, confidence: float) -> float:
    """What a further entry's misfit is at most, with this chance, if it is like the others."""
    rank = max(math.ceil((len(held_out) + 1) * confidence - 1e-9), 1)
    return float(np.sort(held_out)[rank - 1]) if rank <= len(held_out) else math.inf


def _warn_if_few(count: int, confidence: float, what: str, outcome: str) -> None:
    if count < (fewest := _fewest_labels(confidence)):
        warn(
            f"{count} {what} too few for {keyword('confidence', confidence)}, so {outcome}; "
            f"it takes at least {max(fewest, 2)} labels"
        )


def _by_size(known: Calibration, predicted: Vector, confidence: float) -> tuple[Vector, Vector]:
    """The held-out misfits in units of those that are near in size; and each query's unit.

    A misfit has no part in its own unit, as a query's has none.
    """
    count = len(known.misfit)
    near = max(count // _NEAR, 2 * _fewest_labels(confidence), 20)
    if count < 3 * near or not known.misfit.any():
        return known.misfit, np.ones(1)
    order = np.argsort(known.predicted, kind="stable")
    sizes, misfits = known.predicted[order], known.misfit[order]

    def units(places: Integers, skipped: int) -> Vector:
        def of(chunk: slice) -> Vector:
            own = places[chunk, None]
            others = (own - near // 2).clip(0, count - near - skipped) + np.arange(near)
            return np.quantile(misfits[others + skipped * (others >= own)], confidence, axis=1)

        return np.concatenate([*map(of, blocks(len(places), near))]) + _LEAST_SCALE * np.median(
            misfits[misfits > 0]
        )

    places = (sizes.searchsorted(predicted) + sizes.searchsorted(predicted, "right")) // 2
    distinct, inverse = np.unique(places, return_inverse=True)
    return misfits / units(np.arange(count), 1), units(distinct, 0)[inverse]
