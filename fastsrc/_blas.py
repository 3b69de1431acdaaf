"""Hold BLAS to one thread while any call needs that."""

import os
import threading
from functools import cache
from typing import Any


class _OneBlasThread:
    """BLAS's thread limit is the whole process's, so the last of overlapping calls restores it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._counts: list[tuple[Any, int]] = []

    def __enter__(self) -> None:
        entered = False
        try:
            with self._lock:
                self._users, entered = self._users + 1, True
                if self._users == 1:
                    self._counts = [(blas, blas.num_threads) for blas in _blas_libraries()]
                    for blas, _ in self._counts:
                        blas.set_num_threads(1)
        except BaseException:  # as after Ctrl-C, which would skip __exit__
            if entered:
                self.__exit__()
            raise

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                try:
                    self._restore()
                finally:
                    self._restore()  # what Ctrl-C cut short

    def after_fork(self) -> None:
        """The calls that were running in other threads do not exist in a child."""
        self._restore()
        self._lock, self._users = threading.Lock(), 0

    def _restore(self) -> None:
        for blas, count in self._counts:
            blas.set_num_threads(count)
        self._counts = []


@cache
def _blas_libraries() -> Any:
    import scipy.linalg  # noqa: F401  (has a BLAS of its own, which must be loaded to be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas").lib_controllers


one_blas_thread = _OneBlasThread()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=one_blas_thread.after_fork)
