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
from numba.extending import overload, register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Full fastmath would break the tests for infinity and NaN.
_OPTIONS = {"fastmath": {"reassoc", "contract"}, "error_model": "numpy", "no_cfunc_wrapper": True}
_INNER_OPTIONS, _ENTRY_OPTIONS = dict(_OPTIONS), {**_OPTIONS, "nogil": True}

# A release of Numba that we have not tested goes without the shortcuts.
_USE_SHORTCUTS = numba.version_info.short <= (0, 68) and not numba.config.DISABLE_JIT
if _USE_SHORTCUTS:
    from fastsrc._jit.shortcuts import EntryCompiler, LinkedCompiler, QuickCache

    _INNER_OPTIONS["pipeline_class"] = LinkedCompiler
    _ENTRY_OPTIONS["pipeline_class"] = EntryCompiler


def kernel(function: Function) -> Function:
    """Compile a kernel that neither makes nor returns arrays, and so counts no references."""
    return cast(Function, register_jitable(_nrt=False, **_INNER_OPTIONS)(function))


def allocating_kernel(function: Function) -> Function:
    """Compile a kernel that makes or returns arrays."""
    return cast(Function, register_jitable(_nrt=True, **_INNER_OPTIONS)(function))


def entry_point(function: Function) -> Function:
    """Compile, at its first call, a kernel that Python calls without holding the GIL.

    It may return only numbers. Numba converts an array through Python code, and crashes if a
    Ctrl-C that was pressed while the kernel ran lands there.
    """
    # Numba names a cache file after the function, and misses edits to callees in other files.
    function.__qualname__ += f"_{_fingerprint():08x}"
    try:
        compiled = numba.njit(cache=True, **_ENTRY_OPTIONS)(function)
    except RuntimeError:  # no cache folder is writable
        return cast(Function, numba.njit(**_ENTRY_OPTIONS)(function))
    if _USE_SHORTCUTS:
        compiled._cache = QuickCache(function)
    return cast(Function, compiled)


def compiles_as(stage: Callable[..., Any]) -> Callable[[Function], Function]:
    """Let a user's own ``@njit`` call the decorated function, by running ``stage`` in its place."""

    def register(function: Function) -> Function:
        options = {**_OPTIONS, "_nrt": True}
        overload(function, jit_options=options, strict=False)(lambda *args, **keywords: stage)
        return function

    return register


@cache
def _fingerprint() -> int:
    """Checksum of all that decides the machine code and that Numba's own cache key omits."""
    package = Path(__file__).parents[1]
    sources = [Path(__file__), *sorted((package / "_kernels").rglob("*.py"))]
    code = b"".join(path.read_bytes() for path in sources)
    return zlib.crc32(code, bool(numba.config.BOUNDSCHECK))
