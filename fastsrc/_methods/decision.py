"""Decide each query's class, and warn of those that cannot be trusted."""

from dataclasses import replace
from typing import Any

import numpy as np

from fastsrc._checks import keyword, silenced, warn
from fastsrc._constants import (
    ILL_CONDITIONED,
    NO_EVIDENCE,
    NOT_CONVERGED,
    STATUS_NAMES,
    Marks,
    Vector,
)
from fastsrc._methods.base import Fitted, decide
from fastsrc._methods.folds import Folds, in_fixed_order
from fastsrc._runtime.memory import require_room_for_scores
from fastsrc._runtime.scheduler import Scheduler
from fastsrc._tasks.multilabel import best_threshold
from fastsrc._tasks.scores import Predictions, Scores
from fastsrc._training.requests import HeldOutRequest, NewRequest, Request, all_of, in_chunks

_ENOUGH_LABELS = 2000  # to choose a threshold by


def answer(fitted: Fitted[Any], request: Request, scheduler: Scheduler) -> Predictions:
    """Score, decide, and warn of the entries that cannot be trusted."""
    require_room_for_scores(len(request.rows), fitted.data.targets.count)
    scored = _scored(fitted, request, scheduler)
    if isinstance(request, NewRequest) and request.linked is not None:
        places, data = request.linked
        rows = Request(np.arange(fitted.data.n_rows, data.n_rows))
        with silenced():
            scored = scored.with_rows(places, fitted.score_in(data, rows, scheduler))
    predictions = decide(fitted.data, request, with_threshold(scored, fitted, request, scheduler))
    _warn_of_status(predictions.scored.status, fitted)
    return predictions


def _scored(fitted: Fitted[Any], request: Request, scheduler: Scheduler) -> Scores:
    is_wide = fitted.method._has_candidates or fitted.data.reading.hops > 1
    is_chunked = is_wide and isinstance(request, NewRequest)
    if not is_chunked or len(chunks := in_chunks(fitted.data, len(request.rows))) == 1:
        return fitted.score_with_status(request, scheduler)
    parts = ((each, all_of(request.part(each).as_new(fitted.data))) for each in chunks)
    scores = ((each, fitted.score_with_status(part, scheduler)) for each, part in parts)
    return Scores.joined(len(request.rows), scores)


def with_threshold(
    scored: Scores, fitted: Fitted[Any], request: Request, scheduler: Scheduler
) -> Scores:
    """The scores of several labels, with a threshold if the method has not set its own."""
    if not fitted.data.targets.has_lists or scored.threshold is not None:
        return scored
    return scored._replace(threshold=threshold_for(fitted, request, scheduler))


def threshold_for(fitted: Fitted[Any], request: Request, scheduler: Scheduler) -> Vector | float:
    """For each query. A held-out one gets that of a fit without its fold, which has not seen it."""
    if not request.is_held_out:
        if "threshold" not in fitted.calibration:
            fitted.calibration["threshold"] = _threshold_of(fitted, scheduler)
        return fitted.calibration["threshold"]
    folds, thresholds = Folds(fitted.data), np.empty(len(request.rows))
    for fold in folds.among(request):
        rest = fitted.method._fit(replace(fitted.data, targets=folds.without(fold)))
        thresholds[folds.of_row[request.rows] == fold] = _threshold_of(rest, scheduler)
    return thresholds


def _threshold_of(fitted: Fitted[Any], scheduler: Scheduler) -> float:
    targets = fitted.data.targets
    rows = in_fixed_order(targets.is_known)[:_ENOUGH_LABELS]
    with silenced():  # a lone label cannot be held out
        scores = fitted.score(
            (HeldOutRequest if len(rows) > 1 else Request)(rows), scheduler.quiet()
        ).scores
    return best_threshold(scores, targets.truth(rows))


def _warn_of_status(status: Marks, fitted: Fitted[Any]) -> None:
    """Warn once for all the entries that did not converge, and once if many lack evidence."""
    method = fitted.method
    entries, counts = len(status), np.bincount(status, minlength=len(STATUS_NAMES)).tolist()
    if stuck := counts[NOT_CONVERGED]:
        warn(f'{stuck} of {entries} entries have status "not_converged"; {method._remedy}')
    if unsure := counts[ILL_CONDITIONED]:
        warn(
            f'{unsure} of {entries} entries have status "ill_conditioned": the atoms are so nearly '
            f"dependent that rounding may decide their labels; {method._steadier}"
        )
    unsupported = counts[NO_EVIDENCE]
    if 10 * unsupported > entries:
        can_read_otherwise = fitted.data.reads_edges and not method._has_candidates
        selection = "auto" if fitted.data.targets.has_classes else "blend"
        remedy = (
            f"{keyword('direction', 'both')}, "
            f"{keyword('loops', 'add')} or {keyword('method', selection)}"
            if can_read_otherwise
            else "more labels"
        )
        warn(
            f'{unsupported} of {entries} entries have status "no_evidence": they resemble no '
            f"labelled vertex, so their labels are guesses; try {remedy}"
        )
