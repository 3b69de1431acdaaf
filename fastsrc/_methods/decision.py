"""Decide each query's class, and warn of those that cannot be trusted."""

from typing import Any, NamedTuple

import numpy as np

from fastsrc._checks import warn
from fastsrc._constants import (
    ILL_CONDITIONED,
    NO_EVIDENCE,
    NOT_CONVERGED,
    STATUS_NAMES,
    Integers,
    Marks,
    Vector,
)
from fastsrc._inputs.requests import Request
from fastsrc._inputs.training import Training
from fastsrc._kernels.decision import choose_classes, new_verdicts
from fastsrc._methods.base import Fitted, Method, Scored
from fastsrc._runtime.memory import require_memory
from fastsrc._runtime.scheduler import Running


class Decided(NamedTuple):
    """A class for each query, and its scores in their final form."""

    predicted: Integers
    margin: Vector
    scored: Scored


def answer(fitted: Fitted[Any], request: Request, running: Running) -> Decided:
    """Score, decide, and warn of the entries that cannot be trusted."""
    require_room_for_scores(len(request.rows), fitted.data.n_classes)
    decided = decide(fitted.data, request, fitted.score(request, running))
    _warn_of_status(decided.scored.status, fitted.data.kind, fitted.method)
    return decided


def require_room_for_scores(count: int, n_classes: int) -> None:
    """Refuse, before the work, a table of scores that cannot fit."""
    what = f"a score for each of {count:,} entries in {n_classes:,} classes"
    require_memory(8 * count * n_classes, what, "pass vertices= in batches, or merge rare classes")


def decide(data: Training, request: Request, scored: Scored) -> Decided:
    """Choose each query's class, and finish its scores, status and concentration."""
    rows, share = request.rows, scored.concentration
    out = new_verdicts(data.numbers[rows] if request.held_out else np.full(len(rows), -1))
    out.status[:] = scored.status
    out.doubt[:] = 0 if scored.doubt is None else scored.doubt
    out.share[:] = 0 if share is None else share
    scores = np.ascontiguousarray(scored.scores)
    choose_classes(scores, data.class_sizes.astype(np.float64), out)
    concentration = None if share is None else out.share
    final = scored._replace(scores=scores, status=out.status, concentration=concentration)
    return Decided(out.predicted, out.margin, final)


def _warn_of_status(status: Marks, kind: str, method: Method) -> None:
    """Warn once for all the entries that did not converge, and once if many lack evidence."""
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
        can_read_otherwise = kind == "graph" and not method._has_candidates
        remedy = (
            'direction="both", loops="add" or method="auto"'
            if can_read_otherwise
            else "more labels"
        )
        warn(
            f'{unsupported} of {entries} entries have status "no_evidence": they resemble no '
            f"labelled vertex, so their labels are guesses; try {remedy}"
        )
