"""Folds, for the methods that have no exact leave-one-out."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from fastsrc._constants import Flags, Integers
from fastsrc._tasks.base import Targets
from fastsrc._tasks.scores import Scores
from fastsrc._training.requests import Request
from fastsrc._training.training import Training

N_FOLDS = 10
_SEED = 0x5F01D5  # no small one, with which callers may have shuffled their own rows


def in_fixed_order(is_wanted: Flags) -> Integers:
    """Some rows, in a pseudo-random order that depends only on how many rows there are."""
    order = _permutation(len(is_wanted))
    return order[is_wanted[order]]


@lru_cache(maxsize=1)
def _permutation(count: int) -> Integers:
    return np.random.default_rng(_SEED).permutation(count)


def places_in_class(targets: Targets) -> tuple[Integers, Integers]:
    """The labelled rows, and each one's place among those of its class, in that order."""
    rows = in_fixed_order(targets.is_known)
    rows = rows[np.argsort(targets.numbers[rows], kind="stable")]
    labels = targets.numbers[rows]
    return rows, np.arange(len(rows)) - np.searchsorted(labels, labels)


class Folds:
    """The labelled rows, dealt to up to ten folds within each class.

    A fold that left its own classes shorter than the others would be judged by that clue.
    """

    def __init__(self, data: Training) -> None:
        self.data, self.of_row = data, np.full(data.n_rows, -1)
        rows, places = places_in_class(data.targets)
        is_alone = data.targets.sizes[data.targets.numbers[rows]] == 1  # or one fold might take all
        self.of_row[rows] = np.where(is_alone, is_alone.cumsum() - 1, places) % N_FOLDS

    def in_order(self) -> Integers:
        """The labelled rows, so that the first few are a random sample that takes few folds."""
        rows = in_fixed_order(self.data.targets.is_known)
        return rows[np.argsort(self.of_row[rows], kind="stable")]

    def among(self, request: Request) -> list[int]:
        """The folds that have a query."""
        return np.flatnonzero(np.bincount(self.of_row[request.rows])).tolist()

    def without(self, fold: int) -> Targets:
        """The targets with a fold hidden."""
        return self.data.targets.hiding(self.of_row == fold)

    def score(self, request: Request, score_fold: Callable[[int, Integers], Scores]) -> Scores:
        """Join the scores of each fold's queries."""
        own = self.of_row[request.rows]
        places = {fold: np.flatnonzero(own == fold) for fold in self.among(request)}
        parts = ((each, score_fold(fold, request.rows[each])) for fold, each in places.items())
        return Scores.joined(len(own), parts)._replace(about={"folds": own})
