"""Code a chunk of queries by the l1 homotopy."""

from fastsrc._constants import NOT_CONVERGED, STEP_CAP
from fastsrc._jit.borrowing import borrowed
from fastsrc._jit.decorators import entry_point
from fastsrc._kernels.active_set.cholesky_update import ActiveSet, has_room, with_room
from fastsrc._kernels.active_set.correlations import begin_query, end_query, scan
from fastsrc._kernels.active_set.homotopy import MOVING, NEEDS_SCAN, advance
from fastsrc._kernels.active_set.safe_rule import begin_path, pick_near, restart_drift
from fastsrc._kernels.active_set.working_set import add_atoms, current_code
from fastsrc._kernels.dictionary.chains import Chains
from fastsrc._kernels.dictionary.class_scores import report
from fastsrc._kernels.dictionary.hold_out import hold_out, put_back
from fastsrc._kernels.dictionary.types import Atoms, Limits, Output, Queries, Workspace


@entry_point
def lasso(
    atoms: Atoms,
    queries: Queries,
    work: Workspace,
    owned: ActiveSet,
    out: Output,
    limits: Limits,
    chains: Chains,
    positive: bool,
    by_angle: bool,
    events_per_atom: int,
) -> int:
    """Follow each query's path, and report at each of the ``limits`` in turn.

    Returns the room that the active set came to need, for the next chunk.
    """
    atoms, queries, work, chosen, out, chains = borrowed((atoms, queries, work, owned, out, chains))
    for position in range(len(queries.row)):
        query = hold_out(atoms, queries, position, work)
        begin_query(atoms, queries, query, work, chosen)
        now, norm = chosen.now[0], queries.norms[position]
        stop, is_first = NEEDS_SCAN, True
        for setting in range(len(limits.s)):
            s = limits.s[setting]
            eps, lam = limits.eps[setting] / norm, limits.lam[setting] / norm
            while stop in (MOVING, NEEDS_SCAN):
                if out.cancelled[0]:
                    return len(chosen.atoms)
                if stop == NEEDS_SCAN:
                    count = scan(atoms, queries.rows, query, work, chosen)
                    if is_first:
                        begin_path(chosen, atoms, work, count, positive)
                    count = pick_near(chosen, atoms, work, count, positive)
                    if not has_room(chosen, count):
                        owned = with_room(owned, count)
                        chosen = borrowed(owned)
                    add_atoms(atoms, query, work, chosen, chains, count)
                    restart_drift(chosen)
                    is_first = False
                stop = MOVING
                while stop == MOVING and not out.cancelled[0]:
                    stop = advance(chosen, s, eps, lam, positive, events_per_atom)

            entry = position * len(limits.s) + setting
            out.stop[entry], out.lam[entry] = stop, max(now["lam"], lam) * norm
            if stop == STEP_CAP:
                out.status[entry] = NOT_CONVERGED
            out.least_pivot[entry] = now["least_pivot"]
            gram, coef, size = current_code(chosen, work)
            report(atoms, queries, query, work, gram, coef, size, by_angle, out, entry)
            stop = MOVING
        end_query(chosen, chains, work)
        put_back(atoms, query, work)
    return len(chosen.atoms)
