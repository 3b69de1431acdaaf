"""Hold BLAS to one thread while any call needs that. Apple's Accelerate has no such limit."""

import operator
import os
import threading
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

Item = TypeVar("Item")
Counts = list[tuple[Any, int]]


class _OneBlasThread:
    """A limit that is the whole process's is restored by the last of overlapping calls."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._calls: dict[object, Counts] = {}  # with the limits that are their own thread's
        self._shared: Counts = []

    def __call__(self, function: Callable[..., Item], *args: Any) -> Item:
        """Return ``function(*args)``."""
        call = object()
        try:
            self._enter(call)
            return function(*args)
        finally:
            # A Ctrl-C pressed during a product lands at the start of the next Python function.
            # It would skip a context manager's __exit__ altogether.
            try:
                self._leave(call)
            finally:
                self._leave(call)

    def after_fork(self) -> None:
        """The calls that were running in other threads do not exist in a child."""
        self._lock, self._calls = threading.Lock(), {}
        self._leave(None)

    def _enter(self, call: object) -> None:
        with self._lock:
            own = self._calls[call] = []
            for blas in _blas_libraries():
                if (count := blas.num_threads) != 1:
                    (own if _is_per_thread(blas) else self._shared).append((blas, count))
                    _set(blas, 1)

    def _leave(self, call: object) -> None:
        with self._lock:
            for blas, count in self._calls.get(call, ()):
                _set(blas, count)
            self._calls.pop(call, None)
            if not self._calls:
                for blas, count in self._shared:
                    _set(blas, count)
                self._shared = []


def _is_per_thread(blas: Any) -> bool:
    return blas.internal_api == "mkl" or getattr(blas, "threading_layer", "") == "openmp"


def _set(blas: Any, count: int) -> None:
    # From threadpoolctl 3.8, the public method lets the first thread to call it own OpenBLAS. We
    # must neither be locked out by the user's limit nor lock theirs out.
    getattr(blas, "_real_set_num_threads", blas.set_num_threads)(count)


@cache
def _blas_libraries() -> Any:
    import scipy.linalg  # noqa: F401  (has a BLAS of its own, which must be loaded to be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas").lib_controllers


on_one_blas_thread = _OneBlasThread()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=on_one_blas_thread.after_fork)


def product(left: Any, right: Any) -> Any:
    """``left @ right``, dense or sparse, on one thread."""
    return on_one_blas_thread(operator.matmul, left, right)
