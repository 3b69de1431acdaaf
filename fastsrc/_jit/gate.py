"""The one switch on all use of Numba's private interfaces."""

import os

import numba

# Raise this, and the bound in pyproject.toml, once the tests pass on a newer release.
# Beyond it results are the same, but slower.
_NEWEST_TESTED = (0, 68)

USES_INTERNALS: bool = (
    numba.version_info.short <= _NEWEST_TESTED
    and not numba.config.DISABLE_JIT
    and "_FASTSRC_GATE_OFF" not in os.environ  # how the tests play the next release
)

unsaved: set[str] = set()  # the kernels whose machine code no folder would take
