"""Ways to start faster that rest on Numba's internals. None changes a result."""

import gc
from copy import copy
from typing import Any

from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.runtime import rtsys


class EntryCompiler(Compiler):
    """Pauses the garbage collector, which would scan the compiler's many objects for a second."""

    def compile_extra(self, function: Any) -> Any:
        was_enabled = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(function)
        finally:
            if was_enabled:
                gc.enable()


class LinkedCompiler(Compiler):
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


class QuickCache(FunctionCache):
    """Loads machine code without first importing the whole compiler, which takes 0.3 s."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)
