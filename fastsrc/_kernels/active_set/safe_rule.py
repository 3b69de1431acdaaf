"""Choose the few atoms that the lasso path must watch, with proof that the rest stay out.

A scan gives every atom's correlation and rate, and so predicts them along a straight line.
Later events bend the path. If the residual has drifted a distance δ from its predicted value,
no unit atom's correlation is further than δ from its own prediction. So an atom whose predicted
*slack*, λw − |c|, exceeds δ cannot enter. The least slack is concave in the step, so its values
at the scan and at a *horizon* bound it in between. The homotopy tracks δ² as the product of
the coefficients' and the correlations' drifts, and asks for a new scan before the bound fails.
The path is exactly the one that watching every atom would give.
"""

import numpy as np

from fastsrc._constants import COSINE, LAST_LAMBDA, SAME_STEP
from fastsrc._jit.decorators import kernel
from fastsrc._kernels.active_set.cholesky_update import (
    COEF_DRIFT,
    CORRELATION_DRIFT,
    DIRECTION,
    OLD_DIRECTION,
    OLD_RATE,
    RATE,
    ActiveSet,
)
from fastsrc._kernels.active_set.homotopy import entry_step
from fastsrc._kernels.active_set.working_set import weight_of
from fastsrc._kernels.dictionary.types import Atoms, Workspace
from fastsrc._kernels.linalg.top_k import kth_largest
from fastsrc._kernels.support.buffers import as_int
from fastsrc._kernels.support.simd import (
    LANES,
    if_above,
    larger,
    least,
    load,
    pack,
    pick,
    smaller,
    splat,
    store,
)

# Sets only the speed: watching more atoms makes steps dearer and scans rarer.
_WATCHED = 56
_CROWD = 400  # adding more at once, as a star's tied leaves, would cost their number squared


@kernel
def begin_path(
    chosen: ActiveSet, atoms: Atoms, work: Workspace, count: int, positive: bool
) -> None:
    """Set λ to the largest at which the code is not zero, from the first scan."""
    lam = 0.0
    for i in range(count):
        c = work.cosines[i] if positive else abs(work.cosines[i])
        if c > COSINE:
            lam = max(lam, c / weight_of(atoms, as_int(work.found[i])))
    chosen.now[0]["lam"] = chosen.now[0]["first_lam"] = lam
    chosen.now[0]["drift_rate"] = 0.5


@kernel
def pick_near(chosen: ActiveSet, atoms: Atoms, work: Workspace, count: int, positive: bool) -> int:
    """Move the atoms to add to the front of the scan's list, and bound the others."""
    now = chosen.now[0]
    keys, nearness, weights = work.partition.keys, work.nearness, work.weights
    for i in range(0, count + 1, LANES):
        store(weights, i, splat(1.0))
    for i in range(count if atoms.has_lengths else 0):
        weights[i] = weight_of(atoms, as_int(work.found[i]))
    # The padding stands for the atoms that the scan did not reach.
    store(work.cosines, count, splat(0.0))
    store(work.rates, count, splat(0.0))

    # Nearness is the step at which a drift like the last round's would use up the slack. Atoms
    # that are already at their bound are always added, and do not count as watched.
    lam, same = now["lam"], SAME_STEP * now["first_lam"]
    drift_rate, zero = splat(min(now["drift_rate"] + 0.05, 3.0)), splat(0.0)
    for i in range(0, count, LANES):
        c, rate, weight = load(work.cosines, i), load(work.rates, i), load(weights, i)
        step = (splat(lam) * weight - c) / (larger(weight - rate, zero) + drift_rate)
        if not positive:
            step = smaller(
                step, (splat(lam) * weight + c) / (larger(weight + rate, zero) + drift_rate)
            )
        store(nearness, i, step)
        store(keys, i, zero - if_above(step, step, splat(1e3 * same)))
    cut = np.inf
    if count > _WATCHED:
        cut = same - kth_largest(keys, count, as_int(_WATCHED), work.partition)
    _bound_the_rest(chosen, work, count, cut, positive)

    # Where rounds are short, add the first atom to enter too. The next segment then needs no
    # bound, so the path always gets further.
    is_crowded = count > _CROWD and _count_near(work, count, cut) > _CROWD
    if is_crowded:  # watch none of them, and scan again after each event
        for i in range(0, count, LANES):
            store(nearness, i, splat(np.inf))
        cut, now["slack"], now["final_slack"] = 0.0, -1.0, -1.0
    if is_crowded or now["events"] - now["events_at_scan"] <= 2:
        _mark_first_entry(chosen, work, count, positive)
        now["free_event"] = now["events"]
    store(nearness, count, splat(np.inf))
    limit, n_near = splat(np.nextafter(cut, np.inf)), 0
    for i in range(0, count, LANES):
        step = if_above(load(nearness, i), splat(1.0), pick(work.slot_after, work.found, i))
        pack(work.found, n_near, load(work.found, i), limit, step)
        n_near = pack(work.cosines, n_near, load(work.cosines, i), limit, step)
    return _lowest_first(work, n_near) if n_near > _CROWD and is_crowded else n_near


@kernel
def _count_near(work: Workspace, count: int, cut: float) -> int:
    n_near = 0
    for i in range(count):
        n_near += work.nearness[i] <= cut and work.slot_after[work.found[i]] == 0
    return n_near


@kernel
def _lowest_first(work: Workspace, count: int) -> int:
    """Of atoms that would all enter at once, keep only the one that the tie rule takes."""
    for i in range(1, count):
        if work.found[i] < work.found[0]:
            work.found[0], work.cosines[0] = work.found[i], work.cosines[i]
    return 1


@kernel
def _bound_the_rest(
    chosen: ActiveSet, work: Workspace, count: int, cut: float, positive: bool
) -> None:
    """The least slack, now and at the horizon, of the atoms that are less near than ``cut``."""
    now, nearness, weights = chosen.now[0], work.nearness, work.weights
    lam, horizon = now["lam"], min(cut, now["lam"])
    slack, final_slack = splat(lam), splat(lam - horizon)
    for i in range(0, count, LANES):
        c, weight, step = load(work.cosines, i), load(weights, i), load(nearness, i)
        final = c - splat(horizon) * load(work.rates, i)
        if not positive:
            c, final = larger(c, splat(0.0) - c), larger(final, splat(0.0) - final)
        slack = smaller(slack, if_above(splat(lam) * weight - c, step, splat(cut)))
        final = splat(lam - horizon) * weight - final
        final_slack = smaller(final_slack, if_above(final, step, splat(cut)))
    now["horizon"], now["slack"], now["final_slack"] = horizon, least(slack), least(final_slack)


@kernel
def _mark_first_entry(chosen: ActiveSet, work: Workspace, count: int, positive: bool) -> None:
    """Give nearness 0 to the atoms outside the set that would enter first, before the path ends."""
    now = chosen.now[0]
    entries, nearness, weights = work.partition.keys, work.nearness, work.weights
    lam, same = now["lam"], SAME_STEP * now["first_lam"]
    first = splat(lam - LAST_LAMBDA * now["first_lam"] - same)
    for i in range(0, count, LANES):
        step = entry_step(
            load(work.cosines, i), load(work.rates, i), load(weights, i), lam, positive
        )
        step = if_above(step, splat(1.0), pick(work.slot_after, work.found, i))
        store(entries, i, step)
        first = smaller(first, step)
    limit = splat(least(first) + same)
    for i in range(0, count, LANES):
        store(
            nearness, i, smaller(load(nearness, i), if_above(splat(0.0), limit, load(entries, i)))
        )


@kernel
def restart_drift(chosen: ActiveSet) -> None:
    """Measure the drift from the present point and direction."""
    now, state = chosen.now[0], chosen.state
    now["scan_lam"], now["events_at_scan"] = now["lam"], now["events"]
    for j in range(0, now["working"], LANES):
        store(state[OLD_DIRECTION], j, load(state[DIRECTION], j))
        store(state[OLD_RATE], j, load(state[RATE], j))
        store(state[COEF_DRIFT], j, splat(0.0))
        store(state[CORRELATION_DRIFT], j, splat(0.0))
