"""The score from which a vertex is given one of several labels."""

from dataclasses import replace
from typing import Any

import numpy as np

from fastsrc._checks import silenced
from fastsrc._constants import SCORE, Flags, Matrix, Vector
from fastsrc._methods.base import Fitted
from fastsrc._methods.folds import Folds, in_fixed_order
from fastsrc._runtime.scheduler import Running
from fastsrc._training.requests import Request

_ENOUGH_LABELS = 2000


def best_threshold(scores: Matrix, truth: Flags) -> float:
    """The one that gives these scores the highest micro-F1, midway between two of them."""
    order = np.argsort(-scores, axis=None, kind="stable")
    levels, hits = scores.ravel()[order], truth.ravel()[order].cumsum()
    levels = np.append(levels, levels[-1] - 1)
    ends = np.flatnonzero(levels[:-1] - levels[1:] > SCORE)
    end = ends[(hits[ends] / (ends + 1 + hits[-1])).argmax()]
    return float(levels[end] + levels[end + 1]) / 2


def threshold_for(fitted: Fitted[Any], request: Request, running: Running) -> Vector | float:
    """For each query. A held-out one gets that of a fit without its fold, which has not seen it."""
    if not request.held_out:
        if "threshold" not in fitted.calibration:
            fitted.calibration["threshold"] = _chosen(fitted, running)
        return fitted.calibration["threshold"]
    folds, thresholds = Folds(fitted.data), np.empty(len(request.rows))
    for fold in folds.among(request):
        rest = fitted.method._fit(replace(fitted.data, targets=folds.without(fold)))
        thresholds[folds.of_row[request.rows] == fold] = _chosen(rest, running)
    return thresholds


def _chosen(fitted: Fitted[Any], running: Running) -> float:
    targets = fitted.data.targets
    rows = in_fixed_order(targets.is_known)[:_ENOUGH_LABELS]
    with silenced():  # a lone label cannot be held out
        scores = fitted.score(Request(rows, held_out=len(rows) > 1), running.quiet()).scores
    return best_threshold(scores, targets.truth(rows))
