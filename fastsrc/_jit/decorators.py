"""The compilation policy of every kernel.

Only entry points can be called from Python and are cached. The kernels under them compile
into their callers, without the Python wrappers that take much of Numba's compile time.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import overload, register_jitable

from fastsrc._jit.fingerprint import fingerprint
from fastsrc._jit.gate import USES_INTERNALS, unsaved

Function = TypeVar("Function", bound=Callable[..., Any])

# Full fastmath would break the tests for infinity and NaN.
_OPTIONS: dict[str, Any] = {"fastmath": {"reassoc", "contract"}, "error_model": "numpy"}
_OPTIONS["forceinline"] = False  # or a callee would inherit it
_KERNEL, _ALLOCATING, _STAGE = dict(_OPTIONS), dict(_OPTIONS), dict(_OPTIONS)
_ENTRY = {**_OPTIONS, "nogil": True}

if USES_INTERNALS:
    from fastsrc._jit.cache import MachineCodeCache
    from fastsrc._jit.shortcuts import EntryCompiler, LinkedCompiler, finish_compiling_before_forks

    finish_compiling_before_forks()

    # A callee inherits _nrt, which switches reference counting, unless it names its own.
    _STAGE |= {"no_cfunc_wrapper": True, "_nrt": True}
    _ALLOCATING = _STAGE | {"pipeline_class": LinkedCompiler}
    _KERNEL = _ALLOCATING | {"_nrt": False}
    _ENTRY |= {"no_cfunc_wrapper": True, "pipeline_class": EntryCompiler}


def kernel(function: Function) -> Function:
    """Compile a kernel that neither makes nor returns arrays, and so counts no references."""
    return cast(Function, register_jitable(**_KERNEL)(function))


def step_kernel(function: Function) -> Function:
    """A `kernel` that is compiled into its callers, since it has many arrays and little to do."""
    return cast(Function, register_jitable(**_KERNEL | {"forceinline": True})(function))


def allocating_kernel(function: Function) -> Function:
    """Compile a kernel that makes or returns arrays."""
    return cast(Function, register_jitable(**_ALLOCATING)(function))


def inlined_kernel(function: Function) -> Function:
    """An `allocating_kernel` that is compiled into its callers.

    Passing a chunk's fifty arrays to a function takes a tenth of the time of a small solve.
    """
    return cast(Function, register_jitable(**_ALLOCATING | {"forceinline": True})(function))


def entry_point(function: Function) -> Function:
    """Compile, at its first call, a kernel that Python calls without holding the GIL.

    It may return only numbers. Numba converts an array through Python code, and crashes if a
    Ctrl-C that was pressed while the kernel ran lands there.
    """
    if USES_INTERNALS:
        compiled = numba.njit(**_ENTRY)(function)
        compiled._cache = MachineCodeCache(function)
        return cast(Function, compiled)
    # Numba names a cache file after the function, and misses edits to callees in other files.
    function.__qualname__ += f"_{fingerprint()}"
    try:
        return cast(Function, numba.njit(cache=True, **_ENTRY)(function))
    except (RuntimeError, OSError):  # no cache folder is writable
        unsaved.add(function.__name__)
        return cast(Function, numba.njit(**_ENTRY)(function))


def without_dispatch(entry: Function) -> Function:
    """An `entry_point` for callers that pass the very types that it has been called with.

    Finding the types of a hundred arrays takes longer than a small solve.
    """
    # The order of `overloads` is of no use here, and walking it would hash the types.
    compiled = list(dict.values(getattr(entry, "overloads", {}))) if USES_INTERNALS else []
    return compiled[0].entry_point if len(compiled) == 1 else entry


def compiles_as(stage: Callable[..., Any]) -> Callable[[Function], Function]:
    """Let a user's own ``@njit`` call the decorated function, by running ``stage`` in its place."""

    def register(function: Function) -> Function:
        overload(function, jit_options=_STAGE, strict=False)(lambda *args, **keywords: stage)
        return function

    return register
