"""Cut work into chunks, and run them over threads or a cluster."""

import math
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from numbers import Integral
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from fastsrc._runtime import container, dask, threads
from fastsrc._runtime.blas import on_one_blas_thread
from fastsrc._runtime.progress import progress_bar, seconds_before_bar

Item = TypeVar("Item")

# Long enough to hide a call's overhead, and short enough for Ctrl-C and progress.
_SHORTEST_CHUNK, _LONGEST_CHUNK = 3e-3, 0.03
_LONG_ALGEBRA = 1e10  # operations

_core_quota = cache(container.core_limit)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


@dataclass(frozen=True, kw_only=True)
class Scheduler:
    """The options that say how a call runs."""

    n_jobs: int = -1
    progress: bool | str = "auto"
    client: Any = None

    def __post_init__(self) -> None:
        if not isinstance(self.n_jobs, (int, Integral)) or self.n_jobs == 0:
            raise ValueError(
                f"n_jobs must be a count of threads or -1 for all, not {self.n_jobs!r}"
            )
        if self.progress not in (True, False, "auto"):
            raise ValueError(f'progress must be True, False or "auto", not {self.progress!r}')
        if self.client is not None:
            dask.check_client(self.client)

    @property
    def n_threads(self) -> int:
        """-1 is every core that this process may use, -2 all but one, and so on."""
        if self.n_jobs > 0:
            return int(self.n_jobs)
        return max(math.ceil(min(_cores(), _core_quota())) + 1 + int(self.n_jobs), 1)

    def is_one_chunk(self, seconds: float) -> bool:
        """Whether work of this estimated cost is too short to cut up."""
        return seconds <= _SHORTEST_CHUNK

    def needs_no_plan(self, seconds: float) -> bool:
        """Whether such work may simply be done here, with no cluster or bar to serve."""
        longest = _LONGEST_CHUNK if self.n_jobs == 1 else _SHORTEST_CHUNK
        return seconds < min(longest, seconds_before_bar(self.progress)) and self.client is None

    def chunks(self, seconds: NDArray[np.float64], most: int | None = None) -> list[slice]:
        """Cut items of these estimated costs into runs of about equal cost, and ``most`` items."""
        elapsed = seconds.cumsum()
        if len(seconds) == 0 or (
            self.is_one_chunk(elapsed[-1]) and len(seconds) <= (most or np.inf)
        ):
            return [slice(0, len(seconds))]
        length = elapsed[-1] / (16 * self.n_threads) if self.n_threads > 1 else _LONGEST_CHUNK
        number = (elapsed - seconds) // min(max(length, _SHORTEST_CHUNK), _LONGEST_CHUNK)
        if most is not None:
            number += np.arange(len(seconds)) // most
        cuts = [0, *(np.flatnonzero(np.diff(number)) + 1).tolist(), len(seconds)]
        return [slice(start, stop) for start, stop in pairwise(cuts)]

    def run(self, function: Callable[[slice], Item], chunks: Sequence[slice]) -> list[Item]:
        """``[function(chunk) for chunk in chunks]``."""
        results: dict[int, Item] = {}
        self.feed(function, chunks, lambda chunk, result: results.update({chunk.start: result}))
        return [results[chunk.start] for chunk in chunks]

    def feed(
        self,
        function: Callable[[slice], Item],
        chunks: Sequence[slice],
        receive: Callable[[slice, Item], None],
        *,
        portable: bool = False,
        may_be_long: bool = False,
    ) -> None:
        """Call ``receive(chunk, function(chunk))`` in this thread, as each chunk is done.

        A ``portable`` function can go to the cluster. A chunk that ``may_be_long`` never runs in
        the caller's thread, where it would keep Ctrl-C waiting.
        """
        if portable and self.client is not None:
            completed = dask.as_completed(self.client, function, chunks)
        elif may_be_long or (len(chunks) > 1 and self.n_threads > 1):
            function(slice(0, 0))  # compiles in this thread, where Ctrl-C can reach it
            completed = threads.as_completed(function, chunks, self.n_threads)
        else:
            completed = ((position, function(chunk)) for position, chunk in enumerate(chunks))
        with progress_bar(self.progress, chunks[-1].stop) as advance, closing(completed):
            for position, result in completed:
                receive(chunks[position], result)
                advance(chunks[position].stop - chunks[position].start)

    def map(
        self, function: Callable[[Any], Item], items: Sequence[Any] | NDArray[Any], seconds: Any
    ) -> list[Item]:
        """``[function(item) for item in items]``, for items of these estimated costs."""
        chunks = self.chunks(np.asarray(seconds, dtype=np.float64))
        parts = self.run(lambda chunk: [function(item) for item in items[chunk]], chunks)
        return [result for part in parts for result in part]

    def algebra(self, function: Callable[[], Item], operations: float) -> Item:
        """Run dense linear algebra, on BLAS's own threads if it is long and all cores are ours."""
        if operations < _LONG_ALGEBRA:
            return on_one_blas_thread(function)

        def work(_: None) -> Item:
            has_all = self.n_jobs == -1 and _core_quota() >= _cores()  # BLAS knows of no quota
            return function() if has_all else on_one_blas_thread(function)

        # Nothing interrupts LAPACK, so Ctrl-C leaves it to finish its present step alone.
        with closing(threads.as_completed(work, [None], 1, daemon=True)) as completed:
            return next(completed)[1]

    def alone(self) -> "Scheduler":
        """The same run on one thread."""
        return replace(self, n_jobs=1)

    def locally(self) -> "Scheduler":
        """The same run without a cluster."""
        return replace(self, client=None)

    def quiet(self) -> "Scheduler":
        """The same threads without a bar, for a step that is not the call's main work."""
        return replace(self, progress=False)
