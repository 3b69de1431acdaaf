"""The limits that Linux control groups put on this process.

psutil reads none of them, and joblib and Dask only the root group's, which misses a nested one.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_ROOT = Path("/")


def memory_limit() -> float:
    """In bytes, or infinity."""
    names = "memory.max", "memory.limit_in_bytes"
    return min(
        (_number(group / name) for group in _groups("memory") for name in names), default=math.inf
    )


def core_limit() -> float:
    """The quota of processor time, in cores, or infinity."""
    shares = [math.inf]
    for group in _groups("cpu"):
        for quota, period in (
            (_number(group / "cpu.max"), _number(group / "cpu.max", 1)),
            (_number(group / "cpu.cfs_quota_us"), _number(group / "cpu.cfs_period_us")),
        ):
            shares += [quota / period] * (period < math.inf)
    return min(shares)


def _groups(controller: str) -> Iterator[Path]:
    """The process's groups in either version, with those above them, whose limits also hold."""
    with suppress(OSError):
        for line in (_ROOT / "proc/self/cgroup").read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                mount = _ROOT / "sys/fs/cgroup" / (controllers and controller)
                own = Path(name.lstrip("/"))
                yield from (mount / each for each in (own, *own.parents))


def _number(file: Path, place: int = 0) -> float:
    """A positive number in a file; "max", -1 and an absent file all mean no limit."""
    with suppress(OSError, ValueError, IndexError):
        return max(int(file.read_text().split()[place]), 0) or math.inf
    return math.inf
