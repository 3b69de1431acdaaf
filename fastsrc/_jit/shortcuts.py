"""Changes to how Numba compiles, which rest on Numba's internals. None changes a result."""

import gc
import os
from copy import copy
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.compiler_lock import global_compiler_lock
from numba.core.typed_passes import PreLowerStripPhis

from fastsrc._jit.indexing import UnsignedIndexing


class _KernelCompiler(Compiler):
    def define_pipelines(self) -> list[Any]:
        (passes,) = super().define_pipelines()
        passes.add_pass_after(UnsignedIndexing, PreLowerStripPhis)
        passes.finalize()
        return [passes]


class EntryCompiler(_KernelCompiler):
    """Pauses the garbage collector, which would scan the compiler's many objects for a second."""

    def compile_extra(self, function: Any) -> Any:
        was_enabled = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(function)
        finally:
            if was_enabled:
                gc.enable()


class LinkedCompiler(_KernelCompiler):
    """Compiles code that only runs linked into an entry point, which optimises and emits it.

    Numba would do both again at each level of the call tree, a third of the compile time.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.state.library = _LinkedLibrary(self.state.targetctx.codegen(), "fastsrc")


class _LinkedLibrary(JITCodeLibrary):
    @property
    def codegen(self) -> Any:
        codegen = copy(self._codegen)
        codegen.set_env = lambda name, env: None  # there is no machine code to attach it to
        return codegen

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True


def finish_compiling_before_forks() -> None:
    """A child would inherit the compiler's lock from a thread that it lacks, and wait for ever."""
    if hasattr(os, "register_at_fork"):
        lock = global_compiler_lock._lock
        os.register_at_fork(
            before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release
        )
