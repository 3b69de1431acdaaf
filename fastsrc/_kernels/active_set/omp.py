"""Code a chunk of queries by orthogonal matching pursuit."""

import numpy as np

from fastsrc import _constants
from fastsrc._constants import AT_EPS, AT_S, EXHAUSTED
from fastsrc._jit.borrowing import borrowed
from fastsrc._jit.decorators import entry_point, kernel
from fastsrc._kernels.active_set.cholesky_update import (
    COEF,
    CORRELATION,
    DIRECTION,
    PIVOT,
    SIGN,
    ActiveSet,
    Z,
    enter,
    has_room,
    with_room,
)
from fastsrc._kernels.active_set.correlations import begin_query, end_query, survey
from fastsrc._kernels.active_set.working_set import current_code, enrol
from fastsrc._kernels.dictionary.class_scores import report
from fastsrc._kernels.dictionary.hold_out import hold_out, put_back
from fastsrc._kernels.dictionary.types import Atoms, Limits, Output, Queries, Workspace
from fastsrc._kernels.support.buffers import as_int


@entry_point
def pursue(
    atoms: Atoms,
    queries: Queries,
    work: Workspace,
    owned: ActiveSet,
    out: Output,
    limits: Limits,
    by_angle: bool,
) -> int:
    """Grow each query's code, and report at each of the ``limits`` in turn.

    Returns the room that the active set came to need, for the next chunk.
    """
    atoms, queries, work, chosen, out = borrowed((atoms, queries, work, owned, out))
    for position in range(len(queries.row)):
        query = hold_out(atoms, queries, position, work)
        begin_query(atoms, queries, query, work, chosen)
        now = chosen.now[0]
        for setting in range(len(limits.s)):
            entry = position * len(limits.s) + setting
            eps = limits.eps[setting] / queries.norms[position]
            while True:
                if out.cancelled[0]:
                    return len(chosen.atoms)
                if eps > 0.0 and now["squared_residual"] <= eps * eps + 1e-15:
                    out.stop[entry] = AT_EPS
                elif now["active"] >= limits.s[setting]:
                    out.stop[entry] = AT_S
                elif not _find_best(work, survey(atoms, queries.rows, query, work, chosen)):
                    out.stop[entry] = EXHAUSTED
                else:
                    if not has_room(chosen, as_int(1)):
                        owned = with_room(owned, as_int(1))
                        chosen = borrowed(owned)
                    enrol(atoms, query, work, chosen, as_int(1))
                    _refit(chosen)
                    continue
                break
            gram, coef, size = current_code(chosen, work)
            report(atoms, queries, query, work, gram, coef, size, by_angle, out, entry)
        end_query(chosen, work)
        put_back(atoms, query, work)
    return len(chosen.atoms)


@kernel
def _find_best(work: Workspace, count: int) -> bool:
    """Put first the new atom most correlated with the residual, if any is."""
    found, correlations, largest = work.found, work.cosines, 0.0
    for i in range(count):
        if abs(correlations[i]) > largest and work.slot_after[found[i]] == 0:
            largest = abs(correlations[i])
    if largest <= _constants.CORRELATION:
        return False
    best = -1
    for i in range(count):
        if abs(correlations[i]) >= largest - _constants.CORRELATION:
            if work.slot_after[found[i]] == 0 and (best < 0 or found[i] < found[best]):
                best = i
    found[0], correlations[0] = found[best], correlations[best]
    return True


@kernel
def _refit(chosen: ActiveSet) -> None:
    """Let the newest atom enter. With the cosines as targets, the direction is the fit itself."""
    now, state = chosen.now[0], chosen.state
    newest = now["enrolled"] - 1
    if state[PIVOT, newest] <= _constants.ZERO_PIVOT:
        return
    enter(chosen, newest, state[CORRELATION, newest])
    last = now["active"] - 1
    now["squared_residual"] -= state[Z, last] * state[Z, last]
    for a in range(last + 1):
        state[COEF, a], state[CORRELATION, a] = state[DIRECTION, a], 0.0
        state[SIGN, a] = np.sign(state[DIRECTION, a])
