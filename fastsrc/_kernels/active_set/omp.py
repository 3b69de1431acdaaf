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
from fastsrc._kernels.active_set.correlations import begin_query, end_query, scan
from fastsrc._kernels.active_set.reach import Reach, clear_reach, scan_reach
from fastsrc._kernels.active_set.working_set import add_atoms, current_code
from fastsrc._kernels.dictionary.chains import Chains
from fastsrc._kernels.dictionary.class_scores import report
from fastsrc._kernels.dictionary.hold_out import hold_out, put_back
from fastsrc._kernels.dictionary.types import (
    NO_GRAM,
    Atoms,
    Limits,
    Output,
    Queries,
    Query,
    Workspace,
)
from fastsrc._kernels.support.buffers import Sparse, as_int
from fastsrc._kernels.support.simd import LANES, counting, larger, least, load, pack, splat, store


@entry_point
def pursue(
    atoms: Atoms,
    queries: Queries,
    work: Workspace,
    owned: ActiveSet,
    out: Output,
    limits: Limits,
    chains: Chains,
    reach: Reach,
    by_angle: bool,
) -> int:
    """Grow each query's code, and report at each of the ``limits`` in turn.

    Returns the room that the active set came to need, for the next chunk.
    """
    atoms, queries, work, chosen, out = borrowed((atoms, queries, work, owned, out))
    chains, reach = borrowed((chains, reach))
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
                elif not _find_best(atoms, queries.rows, query, work, chosen, chains, reach):
                    out.stop[entry] = EXHAUSTED
                else:
                    if not has_room(chosen, as_int(1)):
                        owned = with_room(owned, as_int(1))
                        chosen = borrowed(owned)
                    add_atoms(atoms, query, work, chosen, chains, as_int(1))
                    _refit(chosen)
                    continue
                break
            out.least_pivot[entry] = now["least_pivot"]
            gram, coef, size = current_code(chosen, work)
            report(atoms, queries, query, work, gram, coef, size, by_angle, out, entry)
        end_query(chosen, chains, work)
        clear_reach(reach)
        put_back(atoms, query, work)
    return len(chosen.atoms)


@kernel
def _find_best(
    atoms: Atoms,
    rows: Sparse,
    query: Query,
    work: Workspace,
    chosen: ActiveSet,
    chains: Chains,
    reach: Reach,
) -> bool:
    """Put first in the workspace the new atom most correlated with the residual, if any is."""
    found, correlations, zero = work.found, work.cosines, splat(0.0)
    if query.gram_kind == NO_GRAM and not atoms.is_table:
        found, count = reach.atoms, scan_reach(reach, chains, atoms, rows, query, work, chosen)
    else:
        count = scan(atoms, rows, query, work, chosen)
        for i in range(count):
            correlations[i] *= work.slot_after[found[i]] == 0
    store(correlations, count, zero)
    top = zero
    for i in range(0, count, LANES):
        top = larger(larger(load(correlations, i), zero - load(correlations, i)), top)  # not NaN
    largest = -least(zero - top)
    if largest <= _constants.CORRELATION:
        return False
    limit = splat(np.nextafter(largest - _constants.CORRELATION, -np.inf))
    tied, n_tied = work.partition.keys, 0
    for i in range(0, count, LANES):
        size = larger(load(correlations, i), zero - load(correlations, i))
        n_tied = pack(tied, n_tied, counting(i), size, larger(limit, zero))
    best = int(tied[0])
    for i in range(1, n_tied):
        if found[int(tied[i])] < found[best]:
            best = int(tied[i])
    work.found[0], correlations[0] = found[best], correlations[best]
    return True


@kernel
def _refit(chosen: ActiveSet) -> None:
    """Let the newest atom enter. With the cosines as targets, the direction is the fit itself."""
    now, state = chosen.now[0], chosen.state
    newest = now["working"] - 1
    if state[PIVOT, newest] <= _constants.ZERO_PIVOT:
        return
    enter(chosen, newest, state[CORRELATION, newest])
    last = now["active"] - 1
    now["squared_residual"] -= state[Z, last] * state[Z, last]
    for a in range(last + 1):
        state[COEF, a], state[CORRELATION, a] = state[DIRECTION, a], 0.0
        state[SIGN, a] = np.sign(state[DIRECTION, a])
