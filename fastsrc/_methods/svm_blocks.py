"""Fit many classes without the whole kernel, whose fresh memory costs as much as its values.

A block between two classes serves only their pair, so it is computed when that pair is solved.
"""

import numpy as np
from numpy.typing import NDArray

from fastsrc._methods import svm_pairs
from fastsrc._methods.similarity import Kernel, Points, blocks
from fastsrc._methods.svm_pairs import Pair, RowCache
from fastsrc._parallel import Running, stop_if_cancelled

_MANY_ATOMS = 2000  # a smaller kernel is cheaper made at once


class ClassBlocks:
    """Each class's own block of the kernel, which all its pairs share."""

    def __init__(
        self, kernel: Kernel, atoms: Points, labels: NDArray[np.int64], running: Running
    ) -> None:
        self.diagonal, self.running = kernel.diagonal(atoms), running
        self._kernel, self._labels = kernel, labels
        self._points = {k: atoms.take(np.flatnonzero(labels == k)) for k in np.unique(labels)}
        self._own = {k: kernel.square(points, running) for k, points in self._points.items()}

    def fit_pair(
        self,
        first: NDArray[np.int64],
        second: NDArray[np.int64],
        costs: NDArray[np.float64],
        tol: float,
        max_iter: int,
    ) -> Pair:
        """As `RowCache.fit_pair`, for two whole classes."""
        atoms, split = np.concatenate([first, second]), len(first)
        a, b, local = self._labels[first[0]], self._labels[second[0]], np.arange(len(atoms))
        rows = np.empty((len(atoms), len(atoms)))
        rows[:split, :split], rows[split:, split:] = self._own[a], self._own[b]
        for chunk in blocks(split, len(second)):
            stop_if_cancelled()
            between = self._kernel.block(self._points[a].take(chunk), self._points[b])
            rows[chunk, split:], rows[split:, chunk] = between, between.T
        given = Kernel("given")
        cache = RowCache(given, given.points(rows), self.running, whole=rows)
        pair = cache.fit_pair(local[:split], local[split:], costs[atoms], tol, max_iter)
        pair.problem.members[local] = atoms[pair.members]
        return pair


def kernel_for_one_fit(
    kernel: Kernel, atoms: Points, labels: NDArray[np.int64], running: Running
) -> RowCache | ClassBlocks:
    """Blocks where they take less memory than the whole kernel and fit the cache's bound."""
    sizes = np.sort(np.bincount(labels)).astype(np.float64)
    items = (sizes**2).sum() + running.n_threads * sizes[-2:].sum() ** 2
    if len(labels) >= _MANY_ATOMS and items < min(len(labels) ** 2, svm_pairs.CACHE_BYTES / 8):
        return ClassBlocks(kernel, atoms, labels, running)
    return RowCache(kernel, atoms, running)
