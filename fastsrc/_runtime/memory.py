"""Keep work within memory: cut it into blocks, or refuse it before it starts."""

import os
from functools import cache

from fastsrc._checks import keyword
from fastsrc._runtime.container import memory_limit

PASSING_SCORES = 2**25  # the most that a call should hold on its way to a smaller result

_BLOCK_ITEMS = 2**20  # a block of this many values stays in the processor's cache


class TooLargeError(MemoryError, ValueError):
    """A call's arguments ask for more memory than the machine has."""


@cache
def machine_bytes() -> float:
    """The machine's memory, or the container's limit if that is lower."""
    if not hasattr(os, "sysconf"):
        import psutil  # required on Windows alone

        return float(psutil.virtual_memory().total)
    total = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return min(total, memory_limit())


def require_memory(needed: float, what: str, remedy: str) -> None:
    """Raise unless ``needed`` bytes fit."""
    if needed > machine_bytes():
        raise TooLargeError(
            f"{what} needs {needed / 1e9:,.1f} GB of memory and this machine has "
            f"{machine_bytes() / 1e9:,.1f} GB; {remedy}"
        )


def require_room_for_scores(count: int, n_classes: int) -> None:
    """Refuse, before the work, a table of scores that cannot fit."""
    what = f"a score for each of {count:,} entries in {n_classes:,} classes"
    require_memory(
        8 * count * n_classes, what, f"pass {keyword('vertices')} in batches, or merge rare classes"
    )


def blocks(count: int, width: int) -> list[slice]:
    """Runs of rows that are each a cache-sized block of this width."""
    return runs(count, max(_BLOCK_ITEMS // max(width, 1), 32))


def runs(count: int, height: int) -> list[slice]:
    """Cut ``count`` rows into runs of ``height``; of no rows there is one empty run."""
    return [slice(first, min(first + height, count)) for first in range(0, max(count, 1), height)]
