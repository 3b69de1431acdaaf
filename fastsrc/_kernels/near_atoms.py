"""Choose the few atoms that the lasso path must watch, with proof that the rest stay out.

A survey gives every atom's correlation and rate, and so predicts them along a straight line.
Later events bend the path. If the residual has drifted a distance δ from its predicted value,
no unit atom's correlation is further than δ from its own prediction. So an atom whose predicted
*slack*, λw − |c|, exceeds δ cannot enter. The least slack is concave in the step, so its values
at the survey and at a *horizon* bound it in between. The homotopy tracks δ² as the product of
the coefficients' and the correlations' drifts, and asks for a new survey before the bound fails.
The path is exactly the one that watching every atom would give.
"""

import numpy as np

from fastsrc._jit import kernel
from fastsrc._kernels.active_set import (
    COEF_DRIFT,
    CORRELATION_DRIFT,
    DIRECTION,
    OLD_DIRECTION,
    OLD_RATE,
    RATE,
    ActiveSet,
)
from fastsrc._kernels.arrays import Vector, as_int
from fastsrc._kernels.atoms import Workspace
from fastsrc._kernels.homotopy import entry_step
from fastsrc._kernels.selection import kth_largest
from fastsrc._kernels.survey import weight_of
from fastsrc._kernels.tolerances import COSINE, LAST_LAMBDA, SAME_STEP

# These two set only the speed: how fast the residual is expected to drift, per unit of λ, and
# the fewest atoms to watch.
_DRIFT = 2.0
_WATCHED = 32


@kernel
def begin_path(
    chosen: ActiveSet, lengths: Vector, work: Workspace, count: int, positive: bool
) -> None:
    """Set λ to the largest at which the code is not zero, from the first survey."""
    lam = 0.0
    for i in range(count):
        c = work.cosines[i] if positive else abs(work.cosines[i])
        if c > COSINE:
            lam = max(lam, c / weight_of(lengths, as_int(work.found[i])))
    chosen.now[0]["lam"] = chosen.now[0]["first_lam"] = lam


@kernel
def pick_near(
    chosen: ActiveSet, lengths: Vector, work: Workspace, count: int, positive: bool
) -> int:
    """Move the atoms to enrol to the front of the survey's list, and bound the others."""
    now = chosen.now[0]
    lam, same = now["lam"], SAME_STEP * now["first_lam"]
    found, correlations, rates = work.found, work.cosines, work.rates
    nearness, entries, weights = work.scratch[2], work.scratch[3], work.scratch[4]
    for i in range(count):
        weights[i] = weight_of(lengths, as_int(found[i]))
    side = 0.0 if positive else 1.0
    for i in range(count):
        c, rate, weight = correlations[i], rates[i], weights[i]
        # Minus the step at which the expected drift uses up the slack. Atoms that are already at
        # their bound are always enrolled, and do not count towards the number watched.
        reach = (1.0 + _DRIFT) * weight
        rising = (lam * weight - c) / max(reach - rate, weight)
        step = min(rising, (lam * weight + side * c) / max(reach + side * rate, weight))
        nearness[i] = -step if step > 1e3 * same else -np.inf
    for i in range(count):
        entries[i] = entry_step(correlations[i], rates[i], weights[i], lam, positive)

    watched = _WATCHED + int(0.7 * count**0.5)
    horizon = -kth_largest(nearness, count, watched, work.scratch) if count > watched else np.inf
    # The first atom to enter is enrolled too, so the first segment needs no bound.
    first_entry = lam - LAST_LAMBDA * now["first_lam"] - same
    for i in range(count):
        if entries[i] < first_entry and work.slot_after[found[i]] == 0:
            first_entry = entries[i]

    n_near, cut, horizon = 0, -horizon - same, min(horizon, lam)
    slack, final_slack = lam, lam - horizon  # those of atoms that the survey did not reach
    for i in range(count):
        if work.slot_after[found[i]] > 0:
            continue
        c, bound = correlations[i], lam * weights[i]
        if nearness[i] >= cut or nearness[i] == -np.inf or entries[i] <= first_entry + same:
            found[n_near], correlations[n_near] = found[i], c
            n_near += 1
        else:
            final = c - horizon * rates[i]
            slack = min(slack, bound - max(c, -side * c))
            final_slack = min(final_slack, bound - horizon * weights[i] - max(final, -side * final))
    now["horizon"], now["slack"], now["final_slack"] = horizon, slack, final_slack
    return n_near


@kernel
def restart_drift(chosen: ActiveSet) -> None:
    """Measure the drift from the present point and direction."""
    now, state = chosen.now[0], chosen.state
    now["survey_lam"], now["events_at_survey"] = now["lam"], now["events"]
    for j in range(now["enrolled"]):
        state[OLD_DIRECTION, j], state[OLD_RATE, j] = state[DIRECTION, j], state[RATE, j]
        state[COEF_DRIFT, j] = state[CORRELATION_DRIFT, j] = 0.0
