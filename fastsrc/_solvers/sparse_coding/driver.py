"""Run a sparse solver over all the queries, and gather its scores or its codes."""

import math
from collections.abc import Callable
from typing import Any

from fastsrc._checks import keyword
from fastsrc._kernels.dictionary.types import Atoms, Limits, Output, Queries
from fastsrc._runtime.memory import require_memory
from fastsrc._runtime.scheduler import Scheduler
from fastsrc._solvers.sparse_coding.chunks import Chunk, Job, Scratch, Solver, new_output
from fastsrc._solvers.sparse_coding.codes import CheckedCodes, checked_codes, joined
from fastsrc._solvers.sparse_coding.dictionary import reach

_CHUNK_ITEMS = 2**20  # a chunk's room for scores, or for codes, which are s wide until packed
_CACHED_COSINES, _FEWEST_FOR_BLAS = 2**16, 256  # a table's chunk keeps queries × atoms of them
_LONG_CODE = 500  # from this s on, one solve can outlast a wait for Ctrl-C


def score_all(
    solver: Solver,
    atoms: Atoms,
    queries: Queries,
    limits: Limits,
    n_classes: int,
    scheduler: Scheduler,
    idle: list[Scratch],
) -> Output:
    """The scores, with each query's limits in adjacent rows. ``idle`` keeps the threads' room."""
    job = Job(solver, atoms, queries, limits, n_classes, _output, idle)
    count, n_limits = len(queries.row), len(limits.s)
    if _is_small(job, scheduler):
        return job(slice(0, count))
    whole = new_output(count * n_limits, n_classes, 0)

    def receive(chunk: slice, part: Output) -> None:
        rows = slice(chunk.start * n_limits, chunk.stop * n_limits)
        whole.scores[rows], whole.status[rows] = part.scores, part.status
        whole.concentration[rows], whole.error_bound[rows] = part.concentration, part.error_bound

    _run(job, receive, scheduler)
    return whole


def code_all(
    solver: Solver,
    atoms: Atoms,
    queries: Queries,
    limits: Limits,
    scheduler: Scheduler,
    idle: list[Scratch],
) -> CheckedCodes:
    """The codes, at one limit."""
    job = Job(solver, atoms, queries, limits, None, checked_codes, idle)
    if _is_small(job, scheduler):
        return job(slice(0, len(queries.row)))
    by_start: dict[int, CheckedCodes] = {}
    _run(job, lambda chunk, part: by_start.update({chunk.start: part}), scheduler)
    return joined([by_start[start] for start in sorted(by_start)])


def _output(solver: Solver, chunk: Chunk) -> Output:
    return chunk.out


def _is_small(job: Job, scheduler: Scheduler) -> bool:
    """Planning would be a tenth of a small call. No query reaches more than all the atoms."""
    if (count := len(job.queries.row)) == 1 and job.limits.s[-1] <= _LONG_CODE:
        return scheduler.needs_no_plan(0.0)
    seconds = count * _seconds(job, float(len(job.atoms.scale)))
    return count <= _most_queries(job) and scheduler.needs_no_plan(seconds)


def _most_queries(job: Job) -> int:
    """In a chunk."""
    s = job.limits.s
    most = _CHUNK_ITEMS // (job.n_classes * len(s) if job.n_classes else int(s[-1])) + 1
    if job.atoms.is_table:
        return min(most, max(_CACHED_COSINES // len(job.atoms.scale), _FEWEST_FOR_BLAS))
    return most


def _seconds(job: Job, reached: Any) -> Any:
    """The cost of a query that shares a coordinate with this many atoms, or of each of several."""
    s = job.limits.s
    return job.solver.seconds(job.atoms, reached, int(s[-1])) * math.sqrt(len(s))


def _run(job: Job, receive: Callable[[slice, Any], None], scheduler: Scheduler) -> None:
    s, reached = int(job.limits.s[-1]), reach(job.atoms, job.queries)
    size = job.solver.largest_code(job.atoms, reached, job.limits)
    threads = min(scheduler.n_threads, len(reached))
    require_memory(
        16 * size**2 * threads,
        f"factoring {size:,.0f} atoms on each of {threads} threads",
        "pass a smaller s or n_jobs"
        + f", or omit {keyword('pad', True)}" * getattr(job.solver, "pad", False),
    )
    chunks = scheduler.chunks(_seconds(job, reached), most=_most_queries(job))
    scheduler.feed(job, chunks, receive, portable=True, may_be_long=s > _LONG_CODE)
