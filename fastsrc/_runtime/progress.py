"""The progress bar."""

import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Advance = Callable[[int], None]

_SECONDS_BEFORE_BAR = 2.0


def seconds_before_bar(progress: bool | str) -> float:
    """How long a call runs before its bar may show."""
    return _SECONDS_BEFORE_BAR if progress == "auto" else 0.0 if progress else math.inf


@contextmanager
def progress_bar(progress: bool | str, total: int, unit: str = "it") -> Iterator[Advance]:
    """Yield a function that counts finished items; a bar shows them when it is due."""
    watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    wanted = watched if progress == "auto" else progress
    due = time.monotonic() + seconds_before_bar(progress)
    bar, done = None, 0

    def advance(count: int) -> None:
        nonlocal bar, done
        done += count
        if bar is not None:
            bar.update(count)
        elif wanted and time.monotonic() >= due:
            from tqdm import tqdm

            bar = tqdm(
                total=total,
                initial=done,
                desc="fastsrc",
                leave=progress != "auto",
                unit=unit,
                unit_scale=unit == "B",
            )

    try:
        advance(0)
        yield advance
    finally:
        if bar is not None:
            bar.close()
