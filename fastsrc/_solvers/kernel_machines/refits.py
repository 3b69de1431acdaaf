"""The SVM's leave-one-out: solve again without each atom the pairs whose solution rests on it."""

import threading
from typing import NamedTuple

import numpy as np

from fastsrc._constants import Flags, Indices, Integers, Matrix, Vector
from fastsrc._kernels.svm.smo import BETA, CONVERGED, GRADIENT, TARGET, Batch
from fastsrc._runtime.memory import blocks
from fastsrc._runtime.scheduler import Scheduler
from fastsrc._solvers.kernel_machines import batches
from fastsrc._solvers.kernel_machines.batches import OpenTile
from fastsrc._solvers.kernel_machines.one_against_one import Task, fit_pairs
from fastsrc._solvers.kernel_machines.tiles import Bands
from fastsrc._solvers.kernel_machines.voting import PairVoting

_BATCH_MEMBERS = 2**13  # of all the refits that a thread holds at once


class HeldOut(NamedTuple):
    """A row for each entry of a request."""

    atoms: Integers
    scores: Matrix
    gaps: Vector
    unconverged: Flags


def hold_out(
    task: Task, own_costs: Vector, whole: HeldOut, entries: Integers, scheduler: Scheduler
) -> None:
    """Fill some entries. An atom's C is ``own_costs`` where its class is the one that loses."""
    atoms = whole.atoms[entries]
    whole.scores[entries] = np.nan  # an atom that is alone in its class leaves no machine
    refits = _Refits(task, own_costs, whole.scores, atoms, entries)
    machines = fit_pairs(task, scheduler, refits)
    voting, own = PairVoting(task.kernel, task.atoms, task.labels, machines), task.labels[atoms]
    repeats = refits.entry_of[atoms] != entries
    whole.scores[entries[repeats]] = whole.scores[refits.entry_of[atoms[repeats]]]

    def fill(chunk: slice) -> None:
        queries, refitted = task.atoms.take(atoms[chunk]), whole.scores[entries[chunk]]
        whole.scores[entries[chunk]] = voting.held_out(queries, own[chunk], refitted)

    scheduler.quiet().run(fill, blocks(len(atoms), voting.width))
    whole.gaps[entries] = np.maximum(refits.gaps[atoms], _largest_without(machines.gaps)[own])
    whole.unconverged[entries] = (
        refits.unconverged[atoms] | _largest_without(machines.unconverged)[own]
    )


class _Refits:
    """Write, in each entry's row of ``decisions``, its class's decision with every other class."""

    def __init__(
        self, task: Task, own_costs: Vector, decisions: Matrix, atoms: Integers, entries: Integers
    ) -> None:
        self.task, self.own_costs, self.decisions = task, own_costs, decisions
        count = len(task.labels)
        self.entry_of = np.full(count, -1)
        self.entry_of[atoms] = entries
        self.is_wanted = (self.entry_of >= 0) & (np.bincount(task.labels) > 1)[task.labels]
        self.gaps, self.unconverged = np.zeros(count), np.zeros(count, bool)
        self._costs_stay = np.array_equal(own_costs, task.costs)
        self._lock = threading.Lock()  # an atom is in several tiles

    def seconds(self, bands: Bands, tiles: Integers) -> Vector:
        wanted = np.array([self.is_wanted[atoms].sum() for atoms in bands.atoms])
        refits = (wanted[tiles] * bands.counts[tiles[::-1]]).sum(axis=0)
        return refits * _seconds_of_refit((bands.sizes / bands.counts)[tiles].sum(axis=0))

    def __call__(self, opened: OpenTile, solved: Batch, scheduler: Scheduler) -> None:
        costs, own = self.task.costs, self.own_costs
        if self._costs_stay:
            self._refit(opened, solved, (costs, costs), solved.state[:, TARGET] != 0, scheduler)
        elif self.is_wanted[opened.tile.atoms].any():
            for target, sides in [(1, (own, costs)), (-1, (costs, own))]:
                start = self.task.solve(opened, *sides)
                self._refit(opened, start, sides, start.state[:, TARGET] == target, scheduler)

    def _refit(
        self,
        opened: OpenTile,
        solved: Batch,
        costs: tuple[Vector, Vector],
        may_leave: Flags,
        scheduler: Scheduler,
    ) -> None:
        task, now = self.task, solved.now
        pairs, places = np.nonzero(may_leave & self.is_wanted[opened.atom_of[solved.members]])
        members, has_converged = solved.members[pairs, places], now["outcome"][pairs] == CONVERGED
        # Without a free support vector, even a member with β = 0 can move the offset.
        matters = (solved.state[pairs, BETA, places] != 0) | (now["n_free"][pairs] == 0)

        def without_each(start: Batch, chosen: Integers, steps: int) -> None:
            def refit(chunk: slice) -> None:
                pair, member = pairs[chosen[chunk]], members[chosen[chunk]]
                batch = batches.part(start, pair)
                batch.now["iterations"], batch.now["leaving"] = 0, _place_of(member, batch)
                batches.solve(batch, opened.source, task.tol, steps)
                self._record(opened, pair, batch, np.arange(len(pair)), _place_of(member, batch))

            seconds = _seconds_of_refit(now["size"][pairs[chosen]])
            scheduler.run(
                refit, scheduler.chunks(seconds, _BATCH_MEMBERS // may_leave.shape[1] + 1)
            )

        same = has_converged & ~matters
        self._record(opened, pairs[same], solved, pairs[same], places[same])
        without_each(solved, np.flatnonzero(has_converged & matters), task.cap)
        if not has_converged.all():
            # That start knows the label, and the whole cap for each vertex would never end.
            steps = task.max_iter or task.cap // len(task.labels)
            without_each(opened.problems(*costs), np.flatnonzero(~has_converged), steps)

    def _record(
        self, opened: OpenTile, pairs: Integers, batch: Batch, problems: Integers, places: Integers
    ) -> None:
        """Keep the decision at one member of each of these problems, which solve these pairs."""
        state, now = batch.state, batch.now[problems]
        atoms = opened.atom_of[batch.members[problems, places]]
        others = opened.tile.opponents(pairs, self.task.labels[atoms])
        fit = state[problems, TARGET, places] - state[problems, GRADIENT, places]
        self.decisions[self.entry_of[atoms], others] = fit + now["offset"]
        self.unconverged[atoms[now["outcome"] != CONVERGED]] = True
        with self._lock:
            np.maximum.at(self.gaps, atoms, now["gap"])


def _seconds_of_refit(sizes: Vector) -> Vector:
    return 2e-6 + 5e-8 * sizes + 2e-10 * sizes**2


def _place_of(members: Indices, batch: Batch) -> Integers:
    """Where each problem now has one of its members."""
    return np.argmax(batch.members == members[:, None], axis=1)


def _largest_without(by_pair: Matrix | Flags) -> Vector | Flags:
    """For each class, the largest value among the pairs of other classes."""
    classes, largest = np.arange(len(by_pair)), np.full(len(by_pair), by_pair.max())
    for k in divmod(int(by_pair.argmax()), len(by_pair)):
        largest[k] = by_pair.max(where=np.outer(classes != k, classes != k), initial=0)
    return largest
