"""A checksum of all that shapes machine code and that Numba's own cache key omits."""

import hashlib
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable

import numba

from fastsrc._jit.gate import USES_INTERNALS

# Kernels import from nowhere else, as a test checks.
COMPILED_PARTS = ("_constants.py", "_portable.py", "_jit", "_kernels")
_SETTINGS = (
    "BOUNDSCHECK",
    "OPT",
    "LOOP_VECTORIZE",
    "SLP_VECTORIZE",
    "DEBUGINFO_DEFAULT",
    "USING_SVML",
)


@cache
def fingerprint() -> str:
    """Sixteen hexadecimal digits."""
    settings = [repr(getattr(numba.config, name, None)) for name in _SETTINGS]
    checksum = hashlib.sha256(repr((USES_INTERNALS, settings)).encode())
    for part in COMPILED_PARTS:
        for source in _sources(files("fastsrc") / part):
            checksum.update(source.read_bytes())
    return checksum.hexdigest()[:16]


def _sources(path: Traversable) -> Iterator[Traversable]:
    if path.name.endswith(".py"):
        yield path
    elif path.name != "__pycache__" and path.is_dir():
        for child in sorted(path.iterdir(), key=lambda child: child.name):
            yield from _sources(child)
