"""A checksum of all that shapes machine code and that Numba's own cache key omits."""

import zlib
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable

import numba

from fastsrc._jit.gate import USES_INTERNALS
from fastsrc._jit.target import LANES

# Kernels import from nowhere else, as a test checks.
COMPILED_PARTS = ("_constants.py", "_jit", "_kernels")


@cache
def fingerprint() -> str:
    """Eight hexadecimal digits."""
    settings = USES_INTERNALS, LANES, bool(numba.config.BOUNDSCHECK)
    checksum = zlib.crc32(repr(settings).encode())
    for part in COMPILED_PARTS:
        for source in _sources(files("fastsrc") / part):
            checksum = zlib.crc32(source.read_bytes(), checksum)
    return f"{checksum:08x}"


def _sources(path: Traversable) -> Iterator[Traversable]:
    if path.name.endswith(".py"):
        yield path
    elif path.name != "__pycache__" and path.is_dir():
        for child in sorted(path.iterdir(), key=lambda child: child.name):
            yield from _sources(child)
