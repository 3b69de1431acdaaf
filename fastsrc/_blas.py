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
