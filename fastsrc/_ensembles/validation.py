"""The folds on which members are chosen and weighed.

Holding out one vertex leaves its class a label short. On a dense graph that alone can tell the
class, so a member would be judged by a clue that no real query has. Each of these folds hides as
large a share of every class.
"""

import numpy as np

from fastsrc._memo import Memo
from fastsrc._methods.folds import places_in_class
from fastsrc._tasks.base import Targets

_MOST_FOLDS = 5


class Validation:
    """About ``most`` labelled rows in stratified folds. A class's only label is in none."""

    def __init__(self, targets: Targets, is_balanced: bool, most: int) -> None:
        self.targets, sizes, self._rests = targets, targets.sizes, Memo()
        worth = 1 / np.maximum(sizes, 1) if is_balanced else np.ones(len(sizes))
        wanted = np.ceil(most * worth * sizes / (worth @ sizes or 1))  # a rare class is kept whole
        taken = np.minimum(wanted, sizes) * (sizes > 1)
        # A sample needs fewer folds, and so fewer fits.
        shares = taken / np.maximum(sizes, 1)
        n_folds = max(int(np.ceil(_MOST_FOLDS * shares.max())), 1)

        rows, place = places_in_class(targets)
        labels = targets.numbers[rows]
        fold = np.where(place < taken[labels], place % n_folds, -1)
        self.folds = [np.sort(rows[fold == each]) for each in range(fold.max(initial=-1) + 1)]
        self.rows = np.concatenate([*self.folds, rows[:0]])
        self.labels = targets.numbers[self.rows]
        importance = (worth / np.where(shares > 0, shares, 1))[self.labels]
        self.importance = importance * len(importance) / (importance.sum() or 1)  # in the metric

    def without(self, fold: int) -> Targets:
        """The targets with a fold hidden. Every member gets the same object, and so shares work."""
        is_hidden = np.zeros(len(self.targets.numbers), bool)
        is_hidden[self.folds[fold]] = True
        return self._rests.recall(fold, lambda: self.targets.hiding(is_hidden))
