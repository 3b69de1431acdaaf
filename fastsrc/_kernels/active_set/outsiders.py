"""Verify a round of the lasso path against the atoms that were not candidates.

An atom's *slack* is λ − |c| / w. It is concave along a step, so only the steps' ends matter.
On sparse rows, one scan gives the correlations at all of them. A dense scan gives only those at
the last. If at the fraction f of the round the residual is within D f (1 − f) of the chord between
its two ends, then an atom with √slack₀ + √slack₁ > √D stays out. The others are checked exactly.
"""

import math

import numpy as np

from fastsrc._constants import SAME_STEP, SLOWEST_RATE, Matrix
from fastsrc._jit.decorators import step_kernel
from fastsrc._kernels.active_set.candidates import (
    MOST_ADDED,
    choose,
    dismiss,
    least_merits,
    mark_entered,
)
from fastsrc._kernels.active_set.chains import weighted_cosines
from fastsrc._kernels.active_set.correlations import (
    correlate_suspects,
    list_suspects,
    mark_above,
    scan_rows,
    scan_table,
)
from fastsrc._kernels.active_set.factor import (
    INTERCEPT,
    KEY,
    PANEL,
    RATE,
    SLOPES,
    WEIGHT,
    ActiveSet,
    Z,
)
from fastsrc._kernels.active_set.gram_scans import scan_last_step
from fastsrc._kernels.active_set.homotopy import BEND, EVENT, LAM, LIMITS
from fastsrc._kernels.active_set.survey import (
    ARRIVED,
    AWAY,
    BEST,
    CANDIDATE,
    CORRELATION,
    COSINE_WITH_QUERY,
    LENGTH,
    MERIT,
    NEXT_SLACK,
    RIDING,
    SLACK,
    STANDING,
    Problem,
    is_local,
    n_places,
    number_rows,
    place_of,
)
from fastsrc._kernels.dictionary.types import NO_GRAM
from fastsrc._kernels.support.buffers import BLOCK, Sparse, as_int, fill, inner
from fastsrc._kernels.support.simd import (
    LANES,
    Lanes,
    counting,
    greatest,
    if_above,
    larger,
    load,
    magnitude,
    only_above,
    pack,
    pick,
    repeat,
    smaller,
    splat,
    store,
)

_ON_BOUND = 10 * SAME_STEP  # a slack this small, as a share of the first λ

# These set only the speed, and were measured on the graphs of the benchmarks.
_FIRST_WATCHED, _WATCHED = 16, 20  # about so many atoms are candidates
_CLOSING = 0.2  # how much faster than before an atom may near its bound
_FAR = 2.5  # a candidate is dismissed at this multiple of the distance at which one is added
_HORIZON = 0.65  # a round ends early once λ has fallen by this share of that distance
_FEW_ATOMS, _NEAR_HORIZON = 512, 0.5  # among so few, a scan costs less than the steps it may undo
_SHORT_ROUND = 3  # steps; if an atom leaves so soon, the candidates serve for another


@step_kernel
def first_candidates(problem: Problem, chosen: ActiveSet, positive: bool) -> int:
    """List in ``work.found`` the atoms nearest to entering at the first λ, and return how many."""
    by_place, lam = problem.survey.by_place, splat(chosen.by_step[LAM, 0])
    floor, zero = splat(0.0 if positive else -np.inf), splat(0.0)
    for j in range(0, n_places(problem), LANES):
        size = magnitude(larger(load(by_place[COSINE_WITH_QUERY], j), floor))
        slack = lam - size * load(by_place[LENGTH], j)
        store(by_place[SLACK], j, slack)
        store(by_place[MERIT], j, zero - if_above(slack / splat(0.5 + _CLOSING), size, zero))
    near, loose = least_merits(problem, as_int(_FIRST_WATCHED))
    chosen.now[0]["horizon"] = _horizon(problem, near)
    return choose(problem, near, loose, as_int(1), as_int(MOST_ADDED))


@step_kernel
def _horizon(problem: Problem, near: float) -> float:
    return -near * (_NEAR_HORIZON if n_places(problem) <= _FEW_ATOMS else _HORIZON)


@step_kernel
def verify(problem: Problem, rows: Sparse, chosen: ActiveSet, positive: bool) -> tuple[int, int]:
    """How many of the round's steps no outsider would change, and how many were suspected."""
    now, by_step, survey = chosen.now[0], chosen.by_step, problem.survey
    steps, tolerance = now["steps"], _ON_BOUND * now["first_lam"]
    if is_local(problem):
        known = n_places(problem)
        scan_rows(problem, rows, chosen, now["first"] + steps - 1)
        fill(survey.by_place[SLACK][known : n_places(problem)], by_step[LAM, 0])
        for step in range(BLOCK):
            by_step[LIMITS, step] = by_step[LAM, step + 1] - tolerance if step < steps else np.inf
        mark_above(problem, by_step[LIMITS])
        for place in range(n_places(problem)):
            survey.by_place[CORRELATION, place] = survey.correlations[place, steps - 1]
        for j in range(0, n_places(problem), LANES):
            _next_slack(survey.by_place, j, by_step[LAM, steps], positive)
    else:
        if problem.query.gram_kind == NO_GRAM:
            error = scan_table(problem, rows, chosen)
        else:
            error = scan_last_step(problem, chosen, by_step[LAM, steps])
        _mark_unsafe(problem, by_step[LAM, steps] - error - tolerance, _bend(chosen), positive)
    count, valid = list_suspects(problem), steps
    number_rows(problem, chosen.atoms[: now["active"]], True)
    for i in range(0, count, LANES):
        correlate_suspects(problem, chosen, i, count, is_local(problem))
        _least_slacks(problem, chosen, i, count, positive)
        for lane in range(min(LANES, count - i)):
            survey.wrong_from[i + lane], survey.history[i + lane] = steps, 0
            # Late in a long path, the scan's error exceeds every slack.
            place, c = survey.suspects[i + lane], survey.exact[steps - 1, lane]
            size = (max(c, 0.0) if positive else abs(c)) * survey.by_place[LENGTH, place]
            survey.by_place[NEXT_SLACK, place] = by_step[LAM, steps] - tolerance - size
            if survey.by_place[BEST, lane] <= tolerance:
                _follow(problem, chosen, i, lane, positive)
                valid = min(valid, as_int(survey.wrong_from[i + lane]))
    number_rows(problem, chosen.atoms[: now["active"]], False)
    return valid, count


@step_kernel
def _next_slack(by_place: Matrix, j: int, lam: float, positive: bool) -> Lanes:
    size = magnitude(larger(load(by_place[CORRELATION], j), splat(0.0 if positive else -np.inf)))
    slack = splat(lam) - size * load(by_place[LENGTH], j)
    store(by_place[NEXT_SLACK], j, slack)
    return slack


@step_kernel
def _bend(chosen: ActiveSet) -> float:
    """The D of the round. Row BEND gets the squared distances from the chord, at each λ."""
    now, by_step, z = chosen.now[0], chosen.by_step, chosen.by_row[Z]
    steps, zero, one, largest = now["steps"], splat(0.0), splat(1.0), splat(0.0)
    length = by_step[LAM, 0] - by_step[LAM, steps]
    unit = 1.0 / length if length > 0.0 else 0.0
    for step in range(steps + 1, steps + LANES):
        by_step[LAM, step] = by_step[LAM, steps]
    for step in range(0, steps + 1, LANES):
        f, squared = (splat(by_step[LAM, 0]) - load(by_step[LAM], step)) * splat(unit), zero
        # Each atom that enters bends the residual along a new, orthogonal direction.
        for entry in range(1, steps):
            g = splat((by_step[LAM, 0] - by_step[LAM, entry]) * unit)
            part = (
                smaller(f, g) * (one - larger(f, g)) * splat(length * z[now["first"] + entry - 1])
            )
            squared += part * part
        store(by_step[BEND], step, squared)
        arch = f * (one - f)
        largest = larger(
            only_above(squared / larger(arch * arch, splat(1e-300)), arch, splat(1e-14)), largest
        )
    return 1.001 * math.sqrt(greatest(largest))


@step_kernel
def _mark_unsafe(problem: Problem, lam: float, bend: float, positive: bool) -> None:
    by_place, zero = problem.survey.by_place, splat(0.0)
    for j in range(0, n_places(problem), LANES):
        before, after = load(by_place[SLACK], j), _next_slack(by_place, j, lam, positive)
        lack = larger(splat(bend) - before - after, zero)
        unsafe = lack * lack - splat(4.0) * before * after
        store(by_place[MERIT], j, larger(unsafe, splat(1e-300) - smaller(before, after)))


@step_kernel
def _least_slacks(problem: Problem, chosen: ActiveSet, i: int, count: int, positive: bool) -> None:
    """Set row BEST to the least slack in the round, for a register of suspects."""
    survey, floor, least = problem.survey, splat(0.0 if positive else -np.inf), splat(np.inf)
    lengths = pick(survey.by_place[LENGTH], survey.suspects, i)
    for step in range(chosen.now[0]["steps"]):
        size = magnitude(larger(load(survey.exact[step], 0), floor))
        least = smaller(repeat(chosen.by_step[LAM], step + 1) - size * lengths, least)
    store(survey.by_place[BEST], 0, least)


@step_kernel
def _follow(problem: Problem, chosen: ActiveSet, i: int, lane: int, positive: bool) -> None:
    """Take a suspect through the steps, until it passes its bound or should have won a tie."""
    now, by_step, survey = chosen.now[0], chosen.by_step, problem.survey
    atom, tolerance = problem.work.found[i + lane], _ON_BOUND * now["first_lam"]
    place, history, wrong_from = survey.suspects[i + lane], 0, now["steps"]
    standing, length = as_int(survey.by_place[STANDING, place]), survey.by_place[LENGTH, place]
    for step in range(now["steps"] * (now["first_lam"] > 0.0)):
        c, lam = survey.exact[step, lane], by_step[LAM, step + 1]
        slack = lam - (c if positive else abs(c)) * length
        if slack > tolerance:
            standing = AWAY
            continue
        if standing == AWAY:
            standing = ARRIVED
        elif lam < by_step[LAM, step] - tolerance:
            standing = RIDING
        is_tied = standing == ARRIVED and atom < by_step[EVENT, step]
        # After another atom's event, a rider may stop riding with no fall in λ to show it.
        if (
            standing == RIDING
            and atom < by_step[EVENT, step]
            and lam >= by_step[LAM, step] - tolerance
        ):
            rate = _rate(problem, chosen, as_int(atom), lane, step)
            is_tied = 1.0 - math.copysign(length, c) * rate > SLOWEST_RATE
        if slack < -tolerance or is_tied:
            wrong_from = step
            break
        history |= (standing - AWAY) << 2 * step
    survey.wrong_from[i + lane], survey.history[i + lane] = wrong_from, history


@step_kernel
def _rate(problem: Problem, chosen: ActiveSet, atom: int, lane: int, step: int) -> float:
    """How fast a suspect's correlation falls with λ during a step."""
    atoms, _, work, survey = problem
    slopes = chosen.knots[: chosen.now[0]["first"] + step, SLOPES + step]
    if not is_local(problem):
        return inner(slopes, chosen.knots[:, PANEL + lane])
    product = weighted_cosines(survey.chains, atoms.rows, atom, survey.row_after, slopes)
    return product * work.scale[atom]


@step_kernel
def weigh(problem: Problem, chosen: ActiveSet, valid: int, count: int) -> None:
    """Before `keep_steps`, bring the standings and slacks to that point, and set the merits."""
    now, by_step, survey = chosen.now[0], chosen.by_step, problem.survey
    by_place, steps, zero = survey.by_place, now["steps"], splat(0.0)
    for i in range(count * (valid > 0)):
        standing = AWAY + (as_int(survey.history[i]) >> 2 * (valid - 1) & 3)
        by_place[STANDING, survey.suspects[i]] = standing
    length = by_step[LAM, 0] - by_step[LAM, steps]
    share = (by_step[LAM, 0] - by_step[LAM, valid]) / length if length > 0.0 else 1.0
    unit = 1.0 / length if length > 1e-3 * now["horizon"] or length > 1e-4 else 0.0
    distance = splat(0.0 if is_local(problem) else math.sqrt(by_step[BEND, valid]))
    for j in range(0, n_places(problem), LANES):
        before, after = load(by_place[SLACK], j), load(by_place[NEXT_SLACK], j)
        store(by_place[SLACK], j, before + (after - before) * splat(share) - distance)
        # The fall in λ that would use up the slack, were it to close a little faster than it did.
        closing = larger((before - after) * splat(unit), zero) + splat(_CLOSING)
        fall = if_above(
            larger(after, zero) / closing, magnitude(load(by_place[CORRELATION], j)), splat(1e-15)
        )
        is_in_doubt = splat(1.5) - magnitude(load(by_place[STANDING], j) - splat(AWAY))
        store(by_place[MERIT], j, zero - if_above(fall, is_in_doubt, zero))


@step_kernel
def next_candidates(problem: Problem, chosen: ActiveSet, s: int, valid: int, count: int) -> int:
    """After `keep_steps`, dismiss some candidates and list others in ``work.found``.

    None is dismissed unless the path got further, so it always does in the end.
    """
    now, survey, needed = chosen.now[0], problem.survey, 0
    by_place = survey.by_place
    mark_entered(problem, chosen)
    if valid > 0:
        _mark_riders(problem, chosen)
    are_fresh = now["leaving"] >= 0 and valid <= _SHORT_ROUND  # so the round was valid too
    near = loose = -np.inf
    if not are_fresh:
        near, loose = least_merits(problem, min(_WATCHED, 6 + 3 * max(s - now["active"], 0) // 2))
        now["horizon"] = _horizon(problem, near)
    dismiss(problem, chosen, _FAR * near if valid > 0 else -np.inf)
    for i in range(count):
        if survey.wrong_from[i] < now["steps"]:
            by_place[MERIT, survey.suspects[i]] = 1.0 / (1 + survey.wrong_from[i])
            needed += 1
    if now["leaving"] >= 0:
        place = place_of(problem, chosen.atoms[now["leaving"]])
        by_place[STANDING, place], by_place[MERIT, place] = ARRIVED, 0.0
    most = max(MOST_ADDED, now["width"] * (valid == 0))
    return 0 if are_fresh else choose(problem, near, loose, needed, most)


@step_kernel
def _mark_riders(problem: Problem, chosen: ActiveSet) -> None:
    """A twin of an active atom needs no column, and a crowd of them would take all."""
    by_column, by_place, lam = chosen.by_column, problem.survey.by_place, chosen.by_step[LAM, 0]
    tolerance, count = 0.1 * _ON_BOUND * chosen.now[0]["first_lam"], 0
    for j in range(0, chosen.now[0]["width"], LANES):
        gap = magnitude(magnitude(load(by_column[RATE], j)) - load(by_column[WEIGHT], j))
        drift = magnitude(load(by_column[INTERCEPT], j)) + splat(lam) * gap
        count = pack(by_column[KEY], count, counting(j), splat(tolerance), drift)
    for i in range(count):  # most have just entered
        place = chosen.places[int(by_column[KEY, i])]
        if by_place[STANDING, place] == CANDIDATE:
            by_place[STANDING, place], by_place[MERIT, place] = RIDING, -np.inf
