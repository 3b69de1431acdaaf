"""The compilation policy of every kernel.

Only entry points can be called from Python and are cached. The kernels under them compile
into their callers, without the Python wrappers that take much of Numba's compile time.
"""

import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Full fastmath would break the tests for infinity and NaN.
_OPTIONS = {"fastmath": {"reassoc", "contract"}, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a kernel that neither makes nor returns arrays, and so counts no references."""
    return cast(Function, register_jitable(_nrt=False, **_OPTIONS)(function))


def allocating_kernel(function: Function) -> Function:
    """Compile a kernel that makes or returns arrays."""
    return cast(Function, register_jitable(_nrt=True, **_OPTIONS)(function))


def entry_point(function: Function) -> Function:
    """Compile, at its first call, a kernel that Python calls without holding the GIL."""
    # Numba names a cache file after the function, and misses edits to callees in other files.
    function.__qualname__ += f"_{_fingerprint():08x}"
    try:
        return cast(Function, numba.njit(nogil=True, cache=True, **_OPTIONS)(function))
    except RuntimeError:  # no cache folder is writable
        return cast(Function, numba.njit(nogil=True, **_OPTIONS)(function))


@cache
def _fingerprint() -> int:
    """Checksum of all that decides the machine code and that Numba's own cache key omits."""
    sources = [Path(__file__), *sorted(Path(__file__).with_name("_kernels").glob("*.py"))]
    code = b"".join(path.read_bytes() for path in sources)
    return zlib.crc32(code, bool(numba.config.BOUNDSCHECK))
