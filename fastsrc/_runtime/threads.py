"""Worker threads whose caller may be interrupted at any moment.

Threads are made per call and the kernels release the GIL. Numba's own threading layers would
abort the process when called from two Python threads or after a fork. The standard pools and
futures wait on locks written in Python, which a Ctrl-C can leave half released.
"""

import _thread
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Item = TypeVar("Item")

_POLL = 0.1  # seconds; not every platform wakes a waiting thread for Ctrl-C

_worker = threading.local()
_NEVER = np.zeros(1, np.int64)


def as_completed(
    function: Callable[[Any], Item], items: Sequence[Any], n_threads: int, *, daemon: bool = False
) -> Generator[tuple[int, Item], None, None]:
    """Yield each item's position and result. Closing the generator cancels what is left."""
    pending: SimpleQueue[int | None] = SimpleQueue()
    finished: SimpleQueue[tuple[int, Item] | BaseException] = SimpleQueue()
    cancelled, n_threads = np.zeros(1, np.int64), min(n_threads, len(items))
    for position in [*range(len(items)), *[None] * n_threads]:
        pending.put(position)

    def work() -> None:
        _worker.cancelled = cancelled
        try:
            while (position := pending.get()) is not None and not cancelled[0]:
                finished.put((position, function(items[position])))
        except BaseException as error:
            if not cancelled[0]:  # else its traceback would keep the call's arrays alive
                finished.put(error)

    def start_workers() -> None:
        try:
            for _ in range(n_threads):
                threading.Thread(target=work, daemon=daemon).start()
        except RuntimeError as error:  # the system has no more threads
            finished.put(error)

    try:
        _thread.start_new_thread(start_workers, ())  # even Thread.start waits on such a lock
        for _ in items:
            output = _wait_for(finished)
            if isinstance(output, BaseException):
                raise output
            yield output
    finally:
        cancelled[0] = 1


def cancel_flag() -> NDArray[np.int64]:
    """An item that becomes 1 once this thread's work is no longer wanted; kernels can read it."""
    return vars(_worker).get("cancelled", _NEVER)


def stop_if_cancelled() -> None:
    """Leave a long loop in a worker thread whose call has ended, as after Ctrl-C."""
    if cancel_flag()[0]:
        raise CancelledError


def _wait_for(queue: SimpleQueue[Item]) -> Item:
    while True:
        with suppress(Empty):
            return queue.get(timeout=_POLL)
