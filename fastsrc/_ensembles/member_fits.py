"""The members' fits for the length of one call, on threads or on a cluster."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np

from fastsrc._checks import silenced
from fastsrc._constants import Integers
from fastsrc._ensembles.members import Member
from fastsrc._ensembles.thinning import thinned
from fastsrc._ensembles.validation import Validation
from fastsrc._memo import Memo
from fastsrc._methods.base import Fitted, Refit
from fastsrc._methods.folds import in_fixed_order
from fastsrc._runtime.memory import runs
from fastsrc._runtime.progress import Advance
from fastsrc._runtime.scheduler import Scheduler
from fastsrc._runtime.threads import stop_if_cancelled
from fastsrc._training.requests import Request
from fastsrc._training.training import Training

Item = TypeVar("Item")

SAMPLE = 200  # unlabelled rows that a refit may be asked for, beside its hidden ones
_MOST_KEPT_KERNEL = 3000  # rows; a dozen larger ones would take gigabytes
_WORTH_THREADS = 1000  # labels; with fewer, a fold's time is mostly Python's


class MemberFits:
    """Each member on all the labels, or on some. Work is kept if it is ``shared`` by folds."""

    may_round = False  # as for a `Fitted`
    level: int | None = None  # that the vertices are `thinned` to, as they are asked about

    def __init__(self, members: list[Member], data: Training, scheduler: Scheduler, shared: bool):
        self.members, self.data, self.shared = members, data, shared
        self.client, self.scheduler = scheduler.client, scheduler.quiet().locally()
        self._wholes, self._refits = Memo(), Memo()

    def whole(self, number: int) -> Fitted[Any]:
        """A member on all the labels."""
        fitted = self._wholes.recall(number, lambda: self.members[number].fit(self.data))
        fitted.may_round = self.may_round
        return fitted

    def adopt(self, number: int, fitted: Fitted[Any]) -> None:
        """Take a fit to all the labels that there is already."""
        self._wholes[number] = fitted

    def request(self, rows: Integers) -> Request:
        """What the members are judged by, for rows whose labels they do not have."""
        if self.level is None:
            return Request(rows)
        return self._wholes.recall(rows.tobytes(), partial(thinned, self.data, rows, self.level))

    def refit(self, number: int) -> Refit:
        """A member's `Fitted.refitter`."""

        def make() -> Refit:
            queries = in_fixed_order(~self.data.targets.is_known)[:SAMPLE]
            return self.whole(number).refitter(queries, self.scheduler)

        is_kept = self.shared and not self._has_large_kernel(number)
        return self._refits.recall(number, make) if is_kept else make()

    def _has_large_kernel(self, number: int) -> bool:
        if len(self.data.atom_rows) <= _MOST_KEPT_KERNEL:
            return False
        cost = partial(self.members[number].cost, self.data)
        return self._refits.recall(("cost", number), cost).kernel_rows > 0

    def over_folds(
        self,
        number: int,
        validation: Validation,
        folds: list[int],
        use: Callable[[Fitted[Any], Integers, Scheduler], Item],
    ) -> list[Item]:
        """``use(the member without a fold, that fold's rows, scheduler)`` for each of the folds."""
        refit = self.refit(number) if folds else None

        def of(fold: int, scheduler: Scheduler) -> Item:
            assert refit is not None
            with silenced():
                return use(refit(validation.without(fold)), validation.folds[fold], scheduler)

        if len(self.data.atom_rows) < _WORTH_THREADS:
            return [of(fold, self.scheduler) for fold in folds]
        first = [of(fold, self.scheduler) for fold in folds if fold == 0]  # makes what they share
        rest = [fold for fold in folds if fold]
        each = partial(of, scheduler=self.scheduler.alone())
        return first + self.scheduler.map(each, rest, np.ones(len(rest)))

    def each(
        self, task: Callable[["MemberFits", int], Item], items: Iterable[int], advance: Advance
    ) -> list[Item]:
        """``task(self, item)`` for each item. A cluster gets the data once, and divides them."""
        job, results = _Job(self, task, list(items)), {}

        def receive(chunk: slice, result: list[Item]) -> None:
            results[chunk.start] = result
            advance(len(result))

        scheduler = Scheduler(n_jobs=1, progress=False, client=self.client)
        scheduler.feed(job, runs(len(job.items), 1), receive, portable=True)
        return [item for start in sorted(results) for item in results[start]]

    def each_member(
        self, task: Callable[["MemberFits", int], Item], numbers: list[int], advance: Advance
    ) -> list[Item]:
        """`each` for some members. Methods share little work, so threads can overlap them."""
        if self.client is not None or len(self.data.atom_rows) < _WORTH_THREADS:
            return self.each(task, numbers, advance)
        names = [self.members[number].method._name for number in numbers]
        groups = [
            [n for n, own in zip(numbers, names, strict=True) if own == name]
            for name in dict.fromkeys(names)
        ]
        results: dict[int, Item] = {}

        def receive(chunk: slice, done: list[list[Item]]) -> None:
            results.update(zip(groups[chunk.start], done[0], strict=True))
            advance(len(done[0]))

        def work(chunk: slice) -> list[list[Item]]:
            return [_Job(self, task, group)(slice(None)) for group in groups[chunk]]

        self.scheduler.feed(work, runs(len(groups), 1), receive)
        return [results[number] for number in numbers]

    def locally(self) -> "MemberFits":
        """The same fits, without a cluster."""
        local = object.__new__(MemberFits)
        vars(local).update(vars(self), client=None)
        return local

    def __getstate__(self) -> dict[str, Any]:
        """A worker has other tasks for its other threads."""
        return vars(self) | {"client": None, "scheduler": self.scheduler.alone()}


@dataclass
class _Job:  # no tuple, which Dask would scatter item by item
    fits: MemberFits
    task: Callable[[MemberFits, int], Any]
    items: list[int]

    def __call__(self, chunk: slice) -> list[Any]:
        results = []
        for item in self.items[chunk]:
            stop_if_cancelled()
            with silenced():
                results.append(self.task(self.fits, item))
        return results
