"""A SIMD register of float64 lanes, for loops that must keep their sums in registers.

Each function's Python body is its definition, and runs when the JIT is off. Its decorator
emits the same operation on LLVM vectors. Lanes do arithmetic through the usual operators.
``Singles`` is the same register with twice as many lanes, of float32.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsrc._jit import vectors
from fastsrc._jit.target import LANES

Lanes = NDArray[np.float64]
Singles = NDArray[np.float32]
Array = NDArray[Any]

SINGLE_LANES = 2 * LANES


class _Value(np.ndarray):
    """Several sums may start from one register, so ``+=`` must make a new one, as when compiled."""

    def __iadd__(self, other: Any) -> Any:  # type: ignore[misc]
        return self + other

    def __isub__(self, other: Any) -> Any:  # type: ignore[misc]
        return self - other


@vectors.load
def load(row: Array, start: int) -> Lanes:
    """``row[start : start + LANES]`` as float64."""
    return row[start + np.arange(LANES)].astype(np.float64)


@vectors.load_singles
def load_singles(row: Array, start: int) -> Singles:
    """``row[start : start + SINGLE_LANES]`` as float32."""
    return row[start + np.arange(SINGLE_LANES)].astype(np.float32)


@vectors.store
def store(row: Array, start: int, lanes: Array) -> None:
    """Set as many floats of ``row`` as there are lanes, from ``start`` on."""
    row[start + np.arange(len(lanes))] = lanes


@vectors.pack
def pack(row: Array, start: int, lanes: Lanes, left: Lanes, right: Lanes) -> int:
    """Store from ``start`` on the lanes where ``left > right``, and return where they end.

    It may spoil the rest of ``row[start : start + LANES]``.
    """
    kept = lanes[left > right]
    row[start + np.arange(len(kept))] = kept
    return start + len(kept)


@vectors.pick
def pick(row: Array, indices: Array, start: int) -> Lanes:
    """``row[indices[start : start + LANES]]`` as float64."""
    return row[indices[start + np.arange(LANES)]].astype(np.float64)


@vectors.gather
def gather(row: Array, places: Lanes) -> Lanes:
    """``row[places]`` as float64, for a loop over rows with the same places."""
    return row[places.astype(int)].astype(np.float64)


@vectors.scatter
def scatter(row: Array, places: Lanes, lanes: Lanes) -> None:
    """Set ``row[places]``, in a row of float64."""
    row[places.astype(int)] = lanes


@vectors.repeat
def repeat(row: Array, index: int) -> Lanes:
    """``row[index]`` in every lane."""
    return np.full(LANES, row[index], dtype=np.float64)


@vectors.repeat_single
def repeat_single(row: Array, index: int) -> Singles:
    """``row[index]`` in every lane, as float32."""
    return np.full(SINGLE_LANES, row[index], dtype=np.float32)


@vectors.splat
def splat(value: float) -> Lanes:
    """``value`` in every lane."""
    return np.full(LANES, value, dtype=np.float64).view(_Value)


@vectors.counting
def counting(start: int) -> Lanes:
    """``start``, ``start + 1`` and so on."""
    return start + np.arange(LANES, dtype=np.float64)


@vectors.equal
def equal(left: Lanes, right: Lanes) -> Lanes:
    """One in the lanes that are equal and zero in the others."""
    return (left == right).astype(np.float64)


@vectors.magnitude
def magnitude(lanes: Array) -> Array:
    """The absolute values."""
    return abs(lanes)


@vectors.times_sign
def times_sign(value: Lanes, other: Lanes) -> Lanes:
    """``value``, negated in the lanes where ``other`` has its sign bit set."""
    return np.where(np.signbit(other), -value, value)


@vectors.larger
def larger(left: Array, right: Array) -> Array:
    """The larger of each pair."""
    return np.where(left > right, left, right)


@vectors.smaller
def smaller(left: Lanes, right: Lanes) -> Lanes:
    """The smaller of each pair."""
    return np.where(left < right, left, right)


@vectors.if_above
def if_above(value: Lanes, left: Lanes, right: Lanes) -> Lanes:
    """``value`` in the lanes where ``left > right``, and infinity in the others."""
    return np.where(left > right, value, np.inf)


@vectors.only_above
def only_above(value: Lanes, left: Lanes, right: Lanes) -> Lanes:
    """``value`` in the lanes where ``left > right``, and zero in the others."""
    return np.where(left > right, value, 0.0)


@vectors.any_above
def any_above(left: Lanes, right: Lanes) -> bool:
    """Whether ``left > right`` in some lane."""
    return bool((left > right).any())


@vectors.running_sums
def running_sums(lanes: Lanes) -> Lanes:
    """Each lane plus those before it."""
    return lanes.cumsum()


@vectors.greatest
def greatest(lanes: Lanes) -> float:
    """The largest lane."""
    return lanes.max()


@vectors.least
def least(lanes: Lanes) -> float:
    """The smallest lane."""
    return lanes.min()


@vectors.total
def total(lanes: Lanes) -> float:
    """The sum of the lanes."""
    return lanes.sum()


@vectors.prefetch
def prefetch(row: Array, index: int) -> None:
    """Ask for the cache line of ``row[index]``; no result depends on it."""


@vectors.count_bits
def count_bits(word: np.uint64) -> int:
    """The number of ones in a word."""
    return int(word).bit_count()
