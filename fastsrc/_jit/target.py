"""The processor that Numba compiles for, which its settings may make another than this one."""

import platform

import numba
from llvmlite import binding

from fastsrc import _portable


def _features() -> frozenset[str]:
    named = numba.config.CPU_FEATURES
    if named is not None:
        return frozenset(each[1:] for each in named.split(",") if each.startswith("+"))
    host = (name for name, is_present in binding.get_host_cpu_features().items() if is_present)
    return frozenset(name for name in host if numba.config.ENABLE_AVX or name[:3] != "avx")


FEATURES = _features()

# The float64s in a register. Eight sums of this width must fit in the registers.
LANES = 8 if "avx512f" in FEATURES and not numba.config.DISABLE_JIT else 4


def portable_processor() -> tuple[str, str] | None:
    """The named target's model and features as Numba words them, if this processor can run it."""
    machine = platform.machine().lower()
    if machine not in _portable.TARGETS or not FEATURES.issuperset(_portable.TARGETS[machine][1]):
        return None
    name, features = _portable.settings(machine).values()
    return name, features
