"""Decide each query's class, and warn of those that cannot be trusted."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsrc._checks import warn
from fastsrc._constants import (
    ILL_CONDITIONED,
    NO_EVIDENCE,
    NOT_CONVERGED,
    STATUS_NAMES,
    Marks,
    Vector,
)
from fastsrc._methods.base import Fitted, Scored
from fastsrc._methods.thresholds import threshold_for
from fastsrc._runtime.memory import require_room_for_scores
from fastsrc._runtime.scheduler import Running
from fastsrc._training.requests import Request
from fastsrc._training.training import Training


class Decided(NamedTuple):
    """For each query a class, a row of booleans or a number; and its scores in their final form."""

    predicted: NDArray[Any]
    margin: Vector
    scored: Scored


def answer(fitted: Fitted[Any], request: Request, running: Running) -> Decided:
    """Score, decide, and warn of the entries that cannot be trusted."""
    require_room_for_scores(len(request.rows), fitted.data.targets.count)
    decided = decide(
        fitted.data,
        request,
        with_threshold(fitted.score_with_status(request, running), fitted, request, running),
    )
    _warn_of_status(decided.scored.status, fitted)
    return decided


def with_threshold(
    scored: Scored, fitted: Fitted[Any], request: Request, running: Running
) -> Scored:
    """The scores of several labels, with a threshold if the method has not set its own."""
    if fitted.data.targets.task != "multilabel" or scored.threshold is not None:
        return scored
    return scored._replace(threshold=threshold_for(fitted, request, running))


def decide(data: Training, request: Request, scored: Scored) -> Decided:
    """Choose each query's class, and finish its scores, status and concentration."""
    from fastsrc._kernels.decision import choose_classes, new_decisions

    if data.targets.task == "numeric":
        return Decided(scored.scores[:, 0].copy(), np.full(len(request.rows), np.inf), scored)
    if data.targets.task == "multilabel":
        leads = scored.scores - np.reshape(scored.threshold, (-1, 1))  # type: ignore[arg-type]
        return Decided(leads >= 0, abs(leads).min(axis=1), scored)
    rows, share = request.rows, scored.concentration
    out = new_decisions(data.targets.numbers[rows] if request.held_out else np.full(len(rows), -1))
    out.status[:] = scored.status
    out.error_bound[:] = scored.error_bound
    out.share[:] = 0 if share is None else share
    scores = np.ascontiguousarray(scored.scores)
    choose_classes(scores, data.targets.sizes.astype(np.float64), out)
    concentration = None if share is None else out.share
    final = scored._replace(scores=scores, status=out.status, concentration=concentration)
    return Decided(out.predicted, out.margin, final)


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
        can_read_otherwise = fitted.data.own_offsets and not method._has_candidates
        selection = "auto" if fitted.data.targets.task == "classes" else "blend"
        remedy = (
            f'direction="both", loops="add" or method="{selection}"'
            if can_read_otherwise
            else "more labels"
        )
        warn(
            f'{unsupported} of {entries} entries have status "no_evidence": they resemble no '
            f"labelled vertex, so their labels are guesses; try {remedy}"
        )
