"""Class scores from the machines of every two classes."""

import numpy as np

from fastsrc._constants import Integers, Matrix
from fastsrc._kernels.svm.votes import PairMachines, count_votes
from fastsrc._solvers.kernel_machines.kernel_functions import Kernel, Points
from fastsrc._solvers.kernel_machines.one_against_one import Machines
from fastsrc._solvers.kernel_machines.support_vectors import SupportVectors


class PairVoting:
    """±f where there is one pair, else votes and a tie-breaker."""

    def __init__(self, kernel: Kernel, atoms: Points, labels: Integers, machines: Machines) -> None:
        weights, n_classes = machines.weights, len(machines.offsets)
        support = np.flatnonzero(weights.any(axis=1))
        points = atoms if len(support) == len(labels) else atoms.take(support)
        self._support = SupportVectors(kernel, points)
        by_class = np.argsort(labels[support], kind="stable")
        starts = np.searchsorted(labels[support][by_class], np.arange(n_classes + 1))
        classes = np.unique(labels)
        self._pairs = PairMachines(weights, machines.offsets, classes, support, by_class, starts)
        # Each class reads all of a block's values again, so with many they should stay in cache.
        self.width = max(len(support), n_classes) * (1 + n_classes // 16)

    def __call__(self, queries: Points) -> Matrix:
        return self.held_out(queries, np.empty(0, np.int64), np.empty((0, 0)))

    def held_out(self, queries: Points, own: Integers, refitted: Matrix) -> Matrix:
        """The scores, where ``refitted`` replaces the decisions of each query's ``own`` class."""
        values = np.ascontiguousarray(self._support.values(queries))
        votes, sums = np.zeros((2, len(self._pairs.offsets), len(queries.index)))
        count_votes(self._pairs, values, own, refitted, votes, sums)
        return np.where(votes.sum(axis=0) == 1, sums, votes + sums / (3 * (abs(sums) + 1))).T
