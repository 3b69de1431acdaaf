"""Run a sparse solver over all the queries, and gather its scores or its codes."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from fastsrc._constants import Marks, Vector
from fastsrc._kernels.dictionary.types import Atoms, Limits, Output, Queries
from fastsrc._runtime.memory import require_memory
from fastsrc._runtime.scheduler import Running
from fastsrc._solvers.sparse_coding.chunks import Job, Scratch, Solver, new_output
from fastsrc._solvers.sparse_coding.dictionary import reach

_CHUNK_ITEMS = 2**20  # a chunk's room for scores, or for codes, which are s wide until packed
_LONG_CODE = 500  # from this s on, one solve can outlast a wait for Ctrl-C


class Coded(NamedTuple):
    """A code for each query, on atoms of unit norm."""

    coef: sparse.csr_array
    stop: Marks
    lam: Vector


def score_all(
    solver: Solver,
    atoms: Atoms,
    queries: Queries,
    limits: Limits,
    n_classes: int,
    running: Running,
    idle: list[Scratch] | None = None,
) -> Output:
    """The scores, with each query's limits in adjacent rows. ``idle`` keeps the threads' room."""
    job = Job(solver, atoms, queries, limits, n_classes, [] if idle is None else idle)
    count, n_limits = len(queries.row), len(limits.s)
    # Planning would be a tenth of a small call. No query reaches more than all the atoms.
    if running.needs_no_plan(count * _seconds(job, float(len(atoms.scale)))):
        return job(slice(0, count))
    whole = new_output(count * n_limits, n_classes, 0)

    def receive(chunk: slice, part: Output) -> None:
        rows = slice(chunk.start * n_limits, chunk.stop * n_limits)
        whole.scores[rows], whole.status[rows] = part.scores, part.status
        whole.concentration[rows], whole.error_bound[rows] = part.concentration, part.error_bound

    _run(job, n_classes * n_limits, receive, running)
    return whole


def code_all(
    solver: Solver, atoms: Atoms, queries: Queries, limits: Limits, running: Running
) -> Coded:
    """The codes, at one limit."""
    by_start: dict[int, Output] = {}
    job = Job(solver, atoms, queries, limits, None)
    _run(job, limits.s[-1], lambda chunk, part: by_start.update({chunk.start: part}), running)
    joined = {
        name: np.concatenate([getattr(by_start[start], name) for start in sorted(by_start)])
        for name in ("sizes", "atoms", "coef", "stop", "lam")
    }
    starts = np.concatenate([[0], np.cumsum(joined["sizes"])])
    parts = joined["coef"], joined["atoms"].astype(np.int32), starts
    coef = sparse.csr_array(parts, shape=(len(queries.row), len(atoms.scale))).sorted_indices()
    return Coded(coef, joined["stop"], joined["lam"])


def _seconds(job: Job, reached: Any) -> Any:
    """The cost of a query that shares a coordinate with this many atoms, or of each of several."""
    return job.solver.seconds(reached, int(job.limits.s[-1])) * math.sqrt(len(job.limits.s))


def _run(job: Job, items: int, receive: Callable[[slice, Output], None], running: Running) -> None:
    """Run a job that writes this many items for each query."""
    s, reached = int(job.limits.s[-1]), reach(job.atoms, job.queries)
    size = job.solver.largest_code(job.atoms, reached, job.limits)
    threads = min(running.n_threads, len(reached))
    require_memory(
        16 * size**2 * threads,
        f"factoring {size:,.0f} atoms on each of {threads} threads",
        "pass a smaller s or n_jobs" + ", or omit pad=True" * getattr(job.solver, "pad", False),
    )
    chunks = running.chunks(_seconds(job, reached), most=_CHUNK_ITEMS // items + 1)
    running.feed(job, chunks, receive, portable=True, may_be_long=s > _LONG_CODE)
