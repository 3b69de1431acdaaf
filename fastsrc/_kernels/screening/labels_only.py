"""What may be skipped when only a query's class is wanted, and not its scores."""

import math

import numpy as np

from fastsrc._constants import (
    CLEAR_LEAD,
    ERROR_FACTOR,
    LEAST_FIT,
    ZERO_FIT,
    Integers,
    Vector,
)
from fastsrc._jit.decorators import kernel
from fastsrc._kernels.dictionary.class_scores import ClassFits
from fastsrc._kernels.dictionary.types import Output, Workspace
from fastsrc._kernels.screening.selection import Screening
from fastsrc._kernels.support.buffers import fill


@kernel
def only_class(labels: Integers, work: Workspace, size: int, options: Screening) -> int:
    """The class of all of ``work.found[:size]``, if it is sure to win and no more is wanted; or -1.

    The other classes fit nothing, and by either rule it leads them by half of cosine² / (1 + ridge)
    or more, for the cosine of any of its atoms.
    """
    if not options.labels_only:
        return -1
    largest = 0.0
    for a in range(size):
        if labels[work.found[a]] != labels[work.found[0]]:
            return -1
        largest = max(largest, work.cosines[a])
    return labels[work.found[0]] if largest * largest > LEAST_FIT * (1.0 + options.ridge) else -1


@kernel
def report_class(label: int, out: Output, entry: int) -> None:
    """Write scores that name this class and say no more."""
    fill(out.scores[entry], 0.0)
    out.scores[entry, label], out.concentration[entry], out.error_bound[entry] = 1.0, 1.0, 0.0


@kernel
def tolerable_error(scores: Vector, fits: ClassFits, by_angle: bool) -> float:
    """The largest error estimate at which the best class still has a clear lead.

    A class's fit is taken to be off by up to ERROR_FACTOR times that estimate. This moves its
    residual by as much, and turns it by that over its length.
    """
    best = 0
    for k in range(len(scores)):
        best = k if scores[k] > scores[best] else best
    length, tolerable = math.sqrt(max(fits.squares[best], 0.0)), np.inf
    if length <= ZERO_FIT:
        return 0.0
    for k in range(len(scores)):
        if k == best:
            continue
        if not by_angle:
            tolerable = min(tolerable, (scores[best] - scores[k] - CLEAR_LEAD) / 2.0)
            continue
        lead = math.acos(scores[k]) - math.acos(scores[best]) - CLEAR_LEAD
        other = math.sqrt(max(fits.squares[k], 0.0))
        tolerable = min(tolerable, lead * length)
        if fits.l1_norms[k] > 0.0:  # a fit that stays too short to have a direction scores 0
            tolerable = min(
                tolerable, max(lead * length * other / (length + other), ZERO_FIT - other)
            )
    return tolerable / ERROR_FACTOR
