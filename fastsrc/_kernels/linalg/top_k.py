"""Top-s selection by partition, with ties going to the lower index."""

from typing import NamedTuple

import numpy as np

from fastsrc._constants import COSINE, Indices, Vector
from fastsrc._jit.decorators import kernel
from fastsrc._kernels.support.simd import LANES, Lanes, if_above, load, pack, smaller, splat, store


class Partition(NamedTuple):
    """Padded room for a selection. It holds nothing from one selection to the next."""

    above: Vector
    below: Vector
    keys: Vector  # what the caller ranks by


@kernel
def kth_largest(values: Vector, count: int, k: int, room: Partition) -> float:
    """The k-th largest of the padded ``values[:count]``, from 1. They may lie in ``room``."""
    above, below, seed = room.above, room.below, 1
    while True:
        # A scrambled position, because sorted and periodic inputs are common.
        seed = (seed * 1103515245 + 12345) & 0x7FFFFFFF
        a, b, c = values[0], values[(seed * count) >> 31], values[count - 1]
        pivot = max(min(a, b), min(max(a, b), c))
        store(values, count, splat(pivot))
        n_above = n_below = 0
        for i in range(0, count, LANES):
            lanes = load(values, i)
            n_above = pack(above, n_above, lanes, lanes, splat(pivot))
            n_below = pack(below, n_below, lanes, splat(pivot), lanes)
        if k <= n_above:
            values, count = above, n_above
        elif k > count - n_below:
            values, count, k = below, n_below, k - (count - n_below)
        else:
            return pivot


@kernel
def keep_top(indices: Indices, values: Vector, count: int, s: int, room: Partition) -> int:
    """Move the s best of ``count`` padded candidates to the front, in order; return how many."""
    if count <= s:
        return count
    cut = kth_largest(values, count, s, room)
    high, low = splat(cut + COSINE), splat(np.nextafter(cut - COSINE, -np.inf))
    count = _keep_above(indices, values, count, values, low)
    if count == s:
        return s
    # Those above the cut go first, and then those tied with it, by index.
    for i in range(0, count, LANES):
        place = smaller(load(indices, i), if_above(splat(-1.0), load(values, i), high))
        store(room.keys, i, splat(0.0) - place)
    least = kth_largest(room.keys, count, s, room)
    return _keep_above(indices, values, count, room.keys, splat(least - 0.5))


@kernel
def _keep_above(indices: Indices, values: Vector, count: int, keys: Vector, limit: Lanes) -> int:
    store(keys, count, splat(-np.inf))
    kept = 0
    for i in range(0, count, LANES):
        lanes = load(keys, i)
        pack(indices, kept, load(indices, i), lanes, limit)
        kept = pack(values, kept, load(values, i), lanes, limit)
    return kept


@kernel
def sort_best_first(indices: Indices, values: Vector, count: int) -> None:
    """Sort in place, so that each prefix is what ``keep_top`` would keep."""
    # Shell's sort: short, in place, and quick to compile.
    gap = count
    while gap > 1:
        gap = max(gap * 4 // 9, 1)
        for i in range(gap, count):
            index, value, j = indices[i], values[i], i
            while j >= gap and (
                value > values[j - gap] + COSINE
                or (value >= values[j - gap] - COSINE and index < indices[j - gap])
            ):
                indices[j], values[j] = indices[j - gap], values[j - gap]
                j -= gap
            indices[j], values[j] = index, value
