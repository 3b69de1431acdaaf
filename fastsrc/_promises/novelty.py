"""Typicality: how much labelled evidence is near a query, as a p-value among the labels'."""

from typing import Any, ClassVar, NamedTuple

import numpy as np

from fastsrc._checks import check_flag
from fastsrc._constants import Vector
from fastsrc._methods.base import Fitted
from fastsrc._promises.base import Answers, Promise, Summary
from fastsrc._promises.calibration import ENOUGH_LABELS
from fastsrc._promises.measures import Measure, measures_for, sample_of_atoms
from fastsrc._runtime.scheduler import Scheduler
from fastsrc._tasks.figures import auc
from fastsrc._training.requests import HeldOutRequest

_UNUSUAL = 0.05  # a typicality


class CalibratedMeasure(NamedTuple):
    """A measure, and its sorted values for labelled vertices that were each held out."""

    measure: Measure
    values: Vector


class Novelty(Promise):
    """The share of the labelled vertices, and the query itself, that have no more evidence near."""

    keyword, fields = "novelty", ("typicality",)
    flag: ClassVar = {"action": "store_true", "help": "add each vertex's typicality"}

    def is_asked(self, value: Any) -> bool:
        check_flag(self.keyword, value)
        return bool(value)

    def keep(self, value: Any, answers: Answers) -> dict[str, Any]:
        fitted, request, _, scheduler = answers
        self.prepare(fitted, scheduler)
        measure, values = fitted.calibration["nearness"]
        own = measure.of(fitted, request, scheduler.quiet().locally())[:, 0]
        # Rounding must not set a query below a labelled vertex that is its equal.
        own += 1e-9 * (abs(own) + np.abs(values).mean()) if len(values) else 0
        return {"typicality": (values.searchsorted(own, "right") + 1) / (len(values) + 1)}

    def prepare(self, fitted: Fitted[Any], scheduler: Scheduler) -> None:
        """Of the measures that suit the data, take the one that best tells a hidden class."""
        if "nearness" in fitted.calibration:
            return
        rows, scheduler = sample_of_atoms(fitted.data, ENOUGH_LABELS), scheduler.quiet().locally()
        measures = measures_for(fitted, rows)
        pairs = [each.of(fitted, HeldOutRequest(rows), scheduler) for each in measures]
        is_known = np.arange(2 * len(rows)) < len(rows)
        best = int(np.argmax([auc(each.T.ravel(), is_known) for each in pairs]))
        values = np.sort(pairs[best][: len(rows) * (len(rows) > 1), 0])
        fitted.calibration["nearness"] = CalibratedMeasure(measures[best], values)

    def summary(self, result: Any) -> Summary:
        count = int(np.count_nonzero(result.typicality <= _UNUSUAL))
        by_chance = f"where chance gives about {_UNUSUAL * len(result.typicality):.0f}"
        return [f"Typicality: {count} at or below {_UNUSUAL}, {by_chance}."], {"unusual": count}
