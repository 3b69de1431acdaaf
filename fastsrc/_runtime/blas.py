"""Hold BLAS to one thread while any call needs that."""

import operator
import os
import threading
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

Item = TypeVar("Item")


class _OneBlasThread:
    """BLAS's thread limit is the whole process's, so the last of overlapping calls restores it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._calls: set[object] = set()
        self._counts: list[tuple[Any, int]] = []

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
        self._lock, self._calls = threading.Lock(), set()
        self._leave(None)

    def _enter(self, call: object) -> None:
        with self._lock:
            self._calls.add(call)
            if not self._counts:
                self._counts = [(blas, blas.num_threads) for blas in _blas_libraries()]
                for blas, _ in self._counts:
                    blas.set_num_threads(1)

    def _leave(self, call: object) -> None:
        with self._lock:
            self._calls.discard(call)
            if not self._calls:
                for blas, count in self._counts:
                    blas.set_num_threads(count)
                self._counts = []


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
