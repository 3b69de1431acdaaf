"""The keywords that ask for promises, and the fields of a result that keep them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fastsrc._checks import check_flag, check_number
from fastsrc._inputs.targets import require_classes
from fastsrc._methods.base import Fitted
from fastsrc._methods.decision import Decided
from fastsrc._promises import sets
from fastsrc._promises.abstention import labels_for_answers, least_margin
from fastsrc._promises.calibration import certainty, held_out
from fastsrc._promises.typicality import nearness, typicality
from fastsrc._runtime.scheduler import Running
from fastsrc._training.requests import Request
from fastsrc._training.shift import warn_of_shift

_SPARE = 20  # times the fewest labels that could show a promise


@dataclass(frozen=True)
class Promises:
    """What a caller asks for beside the predictions."""

    confidence: float | None = None
    max_error: float | None = None
    novelty: bool = False

    def __post_init__(self) -> None:
        check_flag("novelty", self.novelty)
        for name, example in (("confidence", 0.9), ("max_error", 0.05)):
            if (value := getattr(self, name)) is not None:
                check_number(name, value, signed=True)
                if not (0 < value < 1 or (name, value) == ("max_error", 0)):
                    raise ValueError(
                        f"{name}={value} is no share between 0 and 1; pass one such as {example}"
                    )

    def check_task(self, task: str) -> None:
        """Refuse what the task has no meaning for."""
        if self.max_error is not None:
            require_classes(task, "max_error", "pass confidence=")

    def fields(
        self, fitted: Fitted[Any], request: Request, decided: Decided, running: Running
    ) -> dict[str, Any]:
        """The result's fields for these."""
        data, fields = fitted.data, dict[str, Any]()
        if request.new is None and (self.confidence or self.max_error):
            warn_of_shift(data)
        if self.confidence is not None:
            known = held_out(fitted, running, _SPARE * sets.labels_for_sets(self.confidence))
            misfit = sets.largest_misfit(known.misfit, self.confidence)
            if data.targets.task == "numeric":
                fields["intervals"] = sets.intervals_within(decided, misfit)
            else:
                fields["sets"] = sets.sets_within(decided, misfit)
        if self.max_error is not None:
            wanted = _SPARE * labels_for_answers(self.max_error) if self.max_error else 0
            known = held_out(fitted, running, wanted)
            # Counting all that could be asked for gives a vertex one answer, whatever is asked.
            n_queries = data.n_rows - len(data.atom_rows) if request.new is None else None
            least = least_margin(known.certainty, known.is_wrong, self.max_error, n_queries)
            fields["least_margin"] = np.inf if least is None else least
            fields["answered"] = (certainty(decided) >= fields["least_margin"]) & (
                least is not None
            )
        if self.novelty:
            fields["typicality"] = typicality(fitted, request, running)
        return fields


def calibrate_all(fitted: Fitted[Any], running: Running) -> None:
    """Do now the work that the promises need."""
    held_out(fitted, running)
    nearness(fitted, running)
