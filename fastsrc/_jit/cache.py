"""Machine code kept in files: built with the package, or saved by an earlier run.

A file's name is a digest of all that shapes its code, so a file is only ever found by a process
that would compile the same, or that can run the portable target's code. One that cannot be
read or written is compiled again.
"""

import hashlib
import pickle
import sys
import sysconfig
import uuid
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any

import llvmlite
import numba
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.misc.appdirs import user_cache_dir

from fastsrc._jit.fingerprint import fingerprint
from fastsrc._jit.gate import unsaved
from fastsrc._jit.target import portable_processor


class MachineCodeCache(NullCache):
    """Stands in for Numba's cache of one function."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def load_overload(self, signature: Any, context: Any) -> Any:
        """The compiled function, or None. Unlike Numba's, this does not import the compiler."""
        rtsys.initialize(context)
        triple, *own = context.codegen().magic_tuple()
        for processor in filter(None, (own, portable_processor())):
            name = self._file_name(signature, (triple, *processor))
            for folder in (*_built_folders(), *_cache_folders()):
                if (parts := _read(folder / name)) is not None:
                    return CompileResult._rebuild(context, *parts)
        _announce()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """Keep the compiled function in the first folder that takes it."""
        if compiled.library.has_dynamic_globals:  # it holds addresses of this process
            return
        name = self._file_name(signature, compiled.codegen.magic_tuple())
        content = zlib.compress(serialize.dumps(compiled._reduce()))  # with a checksum
        for folder in _cache_folders():
            draft = folder / f"{uuid.uuid4().hex}.part"
            try:
                folder.mkdir(parents=True, exist_ok=True)
                draft.write_bytes(content)
                draft.replace(folder / name)
                return
            except OSError:
                with suppress(OSError):
                    draft.unlink()
        unsaved.add(self._function.__name__)

    def _file_name(self, signature: Any, processor: tuple[str, ...]) -> str:
        """``processor`` is the triple, the model and every feature."""
        python = sys.implementation.cache_tag, getattr(sys, "abiflags", "")
        versions = python, numba.__version__, llvmlite.__version__
        facts = self._function.__module__, str(signature), fingerprint(), versions, processor
        digest = hashlib.sha256(repr(facts).encode()).hexdigest()[:24]
        return f"{self._function.__name__}-{digest}.code"


def _built_folders() -> list[Traversable]:
    """In a clone Python imports the source, which the installed code fits until it is edited."""
    installed = [] if numba.config.CACHE_DIR else [Path(sysconfig.get_path("platlib"), "fastsrc")]
    return [package / "_prebuilt" for package in (files("fastsrc"), *installed)]


def _cache_folders() -> list[Path]:
    if numba.config.CACHE_DIR:
        return [Path(numba.config.CACHE_DIR, "fastsrc")]
    return [Path(__file__).parent / "__pycache__", Path(user_cache_dir("fastsrc", False))]


def _read(file: Traversable) -> Any:
    with suppress(OSError, KeyError, zlib.error):
        return pickle.loads(zlib.decompress(file.read_bytes()))
    return None


@cache
def _announce() -> None:
    if sys.stderr is not None and sys.stderr.isatty():
        print(
            "fastsrc: compiling for this machine, which takes some seconds and is kept for later",
            file=sys.stderr,
        )
