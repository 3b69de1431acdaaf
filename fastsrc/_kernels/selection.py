"""Top-s selection by partition, with ties going to the lower index."""

import numpy as np

from fastsrc._jit import kernel
from fastsrc._kernels.arrays import Indices, Matrix, Vector
from fastsrc._kernels.tolerances import COSINE


@kernel
def count_above(values: Vector, count: int, limit: float) -> int:
    """How many of ``values[:count]`` exceed the limit."""
    above = 0
    for i in range(count):
        above += values[i] > limit
    return above


@kernel
def kth_largest(values: Vector, count: int, k: int, scratch: Matrix) -> float:
    """The k-th largest of ``values[:count]``, from 1; ``scratch`` has two rows that long."""
    above, below = scratch[0], scratch[1]
    if count > 64:
        # Counting runs in SIMD lanes and partitioning does not, so first bracket the answer.
        low, high, n_high = -np.inf, np.inf, 0
        for i in range(0, count, count // 48):
            if low < values[i] < high:
                n_above = count_above(values, count, values[i])
                if n_above < k:
                    high, n_high = values[i], n_above
                else:
                    low = values[i]
        kept = 0
        for i in range(count):
            above[np.uint64(kept)] = values[i]
            kept += (values[i] >= low) & (values[i] <= high)
        values, count, k = above, kept, k - n_high
    seed = 1
    while True:
        # A scrambled position, because sorted and periodic inputs are common.
        seed = (seed * 1103515245 + 12345) & 0x7FFFFFFF
        a, b, c = values[0], values[(seed * count) >> 31], values[count - 1]
        pivot = max(min(a, b), min(max(a, b), c))
        n_above = n_below = 0
        for i in range(count):
            # Writing both ways and counting one leaves no branch to mispredict.
            value = values[i]
            above[np.uint64(n_above)] = value
            below[np.uint64(n_below)] = value
            n_above += value > pivot
            n_below += value < pivot
        if k <= n_above:
            values, count = above, n_above
        elif k > count - n_below:
            values, count, k = below, n_below, k - (count - n_below)
        else:
            return pivot


@kernel
def keep_top(indices: Indices, values: Vector, count: int, s: int, scratch: Matrix) -> int:
    """Move the s best of ``count`` candidates to the front, in order; return how many."""
    if count <= s:
        return count
    cut = kth_largest(values, count, s, scratch)
    n_better, n_tied = count_above(values, count, cut + COSINE), 0
    tied = scratch[2]
    for i in range(count):
        if (values[i] >= cut - COSINE) & (values[i] <= cut + COSINE):
            tied[n_tied] = -float(indices[i])
            n_tied += 1
    last_tied = -kth_largest(tied, n_tied, s - n_better, scratch)
    kept = 0
    for i in range(count):
        index, value = indices[i], values[i]
        indices[np.uint64(kept)] = index
        values[np.uint64(kept)] = value
        kept += (value > cut + COSINE) | ((value >= cut - COSINE) & (index <= last_tied))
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
