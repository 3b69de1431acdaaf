"""The least margin from which the answers err at no more than a given rate.

The held-out vertices are sorted by margin. From a starting point, each longer run of them is put
to an exact binomial test, until one fails. Tests in a fixed order need no correction, so the
chance of a false promise is shared only among the starting points.
"""

import math
from typing import Any, ClassVar

import numpy as np
from scipy.special import bdtr

from fastsrc._checks import keyword, listed, silenced, warn
from fastsrc._constants import SCORE, Flags, Vector
from fastsrc._methods.base import Fitted
from fastsrc._promises.base import Answers, Promise, Summary, check_rate
from fastsrc._promises.calibration import SPARE, certainty, held_out, held_out_by_class
from fastsrc._training.requests import NewRequest, Request

_CHANCE = 0.1  # of a draw of the labels for which the promise fails
_MOST_STARTS = 4
_FEWEST_IN_BATCH = 10  # new rows; fewer have no rate of their own, and count with later calls


class MaxError(Promise):
    """Which entries are sure enough to be answered."""

    keyword, fields = "max_error", ("answered", "least_margin")
    is_rate = True
    flag: ClassVar = {
        "type": float,
        "metavar": "SHARE",
        "help": "answer only up to this rate of error",
    }

    def is_asked(self, value: Any) -> bool:
        if value is not None:
            check_rate(self.keyword, value, 0.05, may_be_zero=True)
        return value is not None

    def check(self, fitted: Fitted[Any]) -> None:
        fitted.data.targets.require_classes(self.keyword, f"pass {keyword('confidence')}")

    def keep(self, value: Any, answers: Answers) -> dict[str, Any]:
        fitted, request, predictions, scheduler = answers
        known = held_out(fitted, scheduler, SPARE * labels_for_answers(value) if value else 0)
        least = least_margin(
            known.certainty, known.is_wrong, value, _batch(request, len(request.rows))
        )
        least = np.inf if least is None else least
        return {
            "least_margin": least,
            "answered": (certainty(predictions) >= least) & (least < np.inf),
        }

    def keep_per_class(self, value: Any, answers: Answers) -> dict[str, Any]:
        fitted, request, predictions, scheduler = answers
        targets, fewest = fitted.data.targets, labels_for_answers(value)
        known = held_out_by_class(fitted, scheduler, SPARE * fewest if value else 0)[0]
        least = np.full(targets.count, np.inf)
        counts = np.bincount(predictions.predicted, minlength=targets.count)
        with silenced():
            for k in range(targets.count):
                own, batch = known.predicted == k, _batch(request, int(counts[k]))
                found = least_margin(known.certainty[own], known.is_wrong[own], value, batch)
                least[k] = np.inf if found is None else found
        if np.isinf(least).any():
            warn(
                f"none is answered as {listed(targets.names[np.isinf(least)], 5)}, "
                "because the held-out "
                f"labels that are predicted so are too few, or too often wrong, to show "
                f"{keyword('max_error', value)}; "
                f"it takes at least {fewest} of a class without a mistake"
            )
        own = least[predictions.predicted]
        return {"least_margin": least, "answered": (certainty(predictions) >= own) & (own < np.inf)}

    def summary(self, result: Any) -> Summary:
        count, least = int(result.answered.sum()), result.least_margin
        margin = "each class's own margin" if np.ndim(least) else f"a margin of {least:.3g}"
        line = f"Answered {count}, from {margin}." if count else "Answered none."
        return [line], {"threshold": np.array(least).tolist(), "answered": count}


def _batch(request: Request, count: int) -> int | None:
    """The queries whose rate is promised, or None if they count with those of later calls."""
    return (
        None if isinstance(request, NewRequest) and len(request.rows) < _FEWEST_IN_BATCH else count
    )


def labels_for_answers(max_error: float, chance: float = _CHANCE) -> float:
    """The fewest that can show this rate, if none of them is wrong."""
    return math.ceil(math.log(chance) / math.log1p(-max_error)) if max_error else math.inf


def least_margin(
    certainty: Vector, is_wrong: Flags, max_error: float, n_queries: int | None
) -> float | None:
    """The threshold, or None to answer nothing. ``n_queries`` is None if they are unending."""
    count, fewest = len(certainty), labels_for_answers(max_error)
    if count < fewest:
        needed = f"it takes at least {fewest}" if max_error else "no number of them can show 0"
        warn(
            f"{count} held-out labels are too few to show {keyword('max_error', max_error)}, "
            "so none is "
            f"answered; {needed}"
        )
        return None
    order = np.argsort(-certainty, kind="stable")
    levels = certainty[order]
    # Margins that differ only by rounding are answered together, or not at all.
    ends = np.flatnonzero(np.append(levels[1:] < levels[:-1] - SCORE, True) & (levels > -np.inf))
    sizes, mistakes = ends + 1, is_wrong[order].cumsum()[ends]
    n_starts = int(min(count // fewest, _MOST_STARTS))
    chance = _CHANCE / n_starts
    passes = bdtr(mistakes, sizes, max_error) <= chance
    starts = np.geomspace(labels_for_answers(max_error, chance), count, n_starts, endpoint=False)
    allowed = np.zeros(len(ends), bool)
    for start in sizes.searchsorted(starts.round()):
        allowed[start:] |= np.logical_and.accumulate(passes[start:])
    for i in np.flatnonzero(allowed)[::-1]:
        answers = n_queries and math.ceil(n_queries * sizes[i] / count)
        # A lone query passes the bound just if it is wrong, so the test has shown that chance.
        is_shown = not answers or (n_queries == 1 and max_error <= _CHANCE)
        if is_shown or _chance_of_excess(mistakes[i], sizes[i], answers or 0, max_error) <= chance:
            return float(levels[ends[i]]) - SCORE / 2
    warn(
        f"none is answered, because even the surest of the {count} held-out labels are too few, or "
        f"too often wrong, to show {keyword('max_error', max_error)}; "
        f"it takes {int(starts[0].round())} "
        "without a mistake, so add labels or allow more"
    )
    return None


def _chance_of_excess(mistakes: int, size: int, answers: int, max_error: float) -> float:
    """That so many further answers err at a higher rate, as a few may by bad luck."""
    from scipy.stats import betabinom  # slow to import

    allowed = int(answers * max_error + 1e-9)
    return 1 - betabinom.pmf(np.arange(allowed + 1), answers, mistakes + 1, size - mistakes).sum()
