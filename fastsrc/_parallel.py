"""Run chunks of work over threads, with progress, and keep BLAS to one thread meanwhile.

The pool is made per call and the kernels release the GIL. Numba's own threading layers would
abort the process when called from two Python threads or after a fork.
"""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from numbers import Integral
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Item = TypeVar("Item")

# Long enough to hide a call's overhead, and short enough for Ctrl-C and progress.
_SHORTEST_CHUNK, _LONGEST_CHUNK = 3e-3, 0.03
_SECONDS_BEFORE_BAR = 2.0


@dataclass(frozen=True, kw_only=True)
class Running:
    """The options that say how a call runs."""

    n_jobs: int = -1
    progress: bool | str = "auto"

    def __post_init__(self) -> None:
        if not isinstance(self.n_jobs, Integral) or self.n_jobs == 0:
            raise ValueError(
                f"n_jobs must be a count of threads or -1 for all, not {self.n_jobs!r}"
            )
        if self.progress not in (True, False, "auto"):
            raise ValueError(f'progress must be True, False or "auto", not {self.progress!r}')

    @property
    def n_threads(self) -> int:
        """-1 is every core that this process may use, -2 all but one, and so on."""
        if self.n_jobs > 0:
            return int(self.n_jobs)
        cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
        return max(cores + 1 + int(self.n_jobs), 1)

    def chunks(self, seconds: NDArray[np.float64], most: int | None = None) -> list[slice]:
        """Cut items of these estimated costs into runs of about equal cost, and ``most`` items."""
        if len(seconds) == 0:
            return [slice(0, 0)]
        elapsed = np.cumsum(seconds)
        length = elapsed[-1] / (16 * self.n_threads) if self.n_threads > 1 else _LONGEST_CHUNK
        number = (elapsed - seconds) // min(max(length, _SHORTEST_CHUNK), _LONGEST_CHUNK)
        if most is not None:
            number += np.arange(len(seconds)) // most
        cuts = [0, *(np.flatnonzero(np.diff(number)) + 1).tolist(), len(seconds)]
        return [slice(start, stop) for start, stop in pairwise(cuts)]

    def run(self, function: Callable[[slice], Item], chunks: Sequence[slice]) -> list[Item]:
        """``[function(chunk) for chunk in chunks]``."""
        results: dict[int, Item] = {}
        with (
            progress_bar(self.progress, chunks[-1].stop) as advance,
            closing(self._as_completed(function, chunks)) as completed,  # type: ignore[type-var]
        ):
            for position, result in completed:
                results[position] = result
                advance(chunks[position].stop - chunks[position].start)
        return [results[position] for position in range(len(chunks))]

    def quiet(self) -> "Running":
        """The same threads without a bar, for a step that is not the call's main work."""
        return Running(n_jobs=self.n_jobs, progress=False)

    def _as_completed(
        self, function: Callable[[slice], Item], chunks: Sequence[slice]
    ) -> Iterator[tuple[int, Item]]:
        if self.n_threads == 1 or len(chunks) == 1:
            yield from enumerate(map(function, chunks))
            return
        function(slice(0, 0))  # compiles in this thread, where Ctrl-C can reach it
        pool = ThreadPoolExecutor(self.n_threads)
        try:
            positions = {pool.submit(function, chunk): i for i, chunk in enumerate(chunks)}
            for future in as_completed(positions):
                yield positions[future], future.result()
        finally:
            pool.shutdown(cancel_futures=True)


@contextmanager
def progress_bar(progress: bool | str, total: int) -> Iterator[Callable[[int], None]]:
    """Yield a function that counts finished items; a bar shows them when it is due."""
    watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    wanted = watched if progress == "auto" else progress
    due = time.monotonic() + (_SECONDS_BEFORE_BAR if progress == "auto" else 0.0)
    bar, done = None, 0

    def advance(count: int) -> None:
        nonlocal bar, done
        done += count
        if bar is not None:
            bar.update(count)
        elif wanted and time.monotonic() >= due:
            from tqdm import tqdm

            bar = tqdm(total=total, initial=done, desc="fastsrc", leave=progress != "auto")

    try:
        advance(0)
        yield advance
    finally:
        if bar is not None:
            bar.close()


class _OneBlasThread:
    """BLAS's thread limit is the whole process's, so the last of overlapping calls restores it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._limiter: Any = None

    def __enter__(self) -> None:
        with self._lock:
            if self._users == 0:
                self._limiter = _blas_libraries().limit(limits=1)
            self._users += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                self._limiter.restore_original_limits()

    def after_fork(self) -> None:
        """The calls that were running in other threads do not exist in a child."""
        if self._users > 0:
            self._limiter.restore_original_limits()
        self._lock, self._users = threading.Lock(), 0


@cache
def _blas_libraries() -> Any:
    import scipy.linalg  # noqa: F401  (has a BLAS of its own, which must be loaded to be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


one_blas_thread = _OneBlasThread()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=one_blas_thread.after_fork)
