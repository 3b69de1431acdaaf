"""An SVM for every two classes, their votes, and their mending when an atom is left out."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import sparse

from fastsrc._checks import warn
from fastsrc._constants import SCORE, Flags, Integers, Matrix, Vector
from fastsrc._solvers.kernel_machines.class_blocks import ClassBlocks
from fastsrc._solvers.kernel_machines.expansion import Decider, Expansion
from fastsrc._solvers.kernel_machines.row_cache import Pair, RowCache, new_problem, solve, without

_CHUNK_ITEMS = 2**18  # decisions held at once by one thread


class Task(NamedTuple):
    """What every pair's problem is made from."""

    labels: Integers
    costs: Vector  # C for each atom; 0 leaves its class out
    tol: float
    max_iter: int | None

    @property
    def cap(self) -> int:
        """The most steps of one solve."""
        return int(min(self.max_iter or max(10**7, 100 * len(self.labels)), 2**62))


class Machines(NamedTuple):
    """What is kept of the solves, an item or a column for each pair of classes."""

    classes: Integers  # pairs × 2; the decision is positive for the first
    expansion: Expansion
    converged: Flags
    gaps: Vector
    iterations: Integers


class Votes:
    """Class scores from the pairs' decisions: ±f for one pair, else votes and a tie-breaker."""

    def __init__(self, classes: Integers, n_classes: int) -> None:
        self.first, self.second = (
            sparse.eye_array(n_classes, format="csr")[side].T for side in classes.T
        )

    def __call__(self, decisions: Matrix) -> Matrix:
        by_pair = np.ascontiguousarray(decisions.T)
        sums = self.first @ by_pair - self.second @ by_pair
        if len(by_pair) == 1:
            return sums.T
        wins = by_pair >= -SCORE  # so that rounding does not decide an exact draw
        return (self.first @ wins + self.second @ ~wins + sums / (3 * (abs(sums) + 1))).T


def fit_pairs(task: Task, cache: RowCache | ClassBlocks) -> tuple[Machines, list[Pair]]:
    """Solve for every two classes."""
    labels = task.labels
    members = {k: np.flatnonzero(labels == k) for k in np.unique(labels[task.costs > 0]).tolist()}
    keys = list(combinations(members, 2))

    def fit(key: tuple[int, int]) -> Pair:
        return cache.fit_pair(members[key[0]], members[key[1]], task.costs, task.tol, task.cap)

    seconds = [1e-4 + 2e-9 * (len(members[a]) + len(members[b])) ** 2 for a, b in keys]
    pairs = cache.running.map(fit, keys, seconds)
    weights = _by_pair([(each.members, each.beta) for each in pairs], len(labels))
    _warn_of_rounding(weights, cache.diagonal, task.tol)
    support = np.flatnonzero(np.diff(weights.indptr))
    offsets, gaps, iterations = (
        np.array([each.scalar(name) for each in pairs]) for name in ("offset", "gap", "iterations")
    )
    machines = Machines(
        classes=np.array(keys, np.int64).reshape(-1, 2),
        expansion=Expansion(support, weights[support], offsets),
        converged=np.array([each.converged for each in pairs], bool),
        gaps=gaps,
        iterations=iterations.astype(np.int64),
    )
    return machines, pairs


class HeldOut(NamedTuple):
    """A row for each atom that is left out."""

    scores: Matrix
    converged: Flags
    gaps: Vector


def hold_out(task: Task, cache: RowCache, atoms: Integers, n_classes: int) -> HeldOut:
    """Fit once, and solve again without each atom those pairs whose solution rests on it."""
    machines, pairs = fit_pairs(task, cache)
    decider = Decider(cache.kernel, cache.atoms, machines.expansion)
    votes = Votes(machines.classes, n_classes)
    rests_on = _by_pair([(each.members, _is_needed(each)) for each in pairs], len(task.labels))[
        atoms
    ]
    whole = HeldOut(
        np.empty((len(atoms), n_classes)), np.empty(len(atoms), bool), np.empty(len(atoms))
    )

    def refit(column: int, atom: int) -> Pair:
        start, steps = pairs[column].problem, task.cap
        if not pairs[column].converged:
            # That start knows the label, and the whole cap for each vertex would never end.
            first, second = (np.flatnonzero(task.labels == k) for k in machines.classes[column])
            start = new_problem(cache, first, second, task.costs)
            steps = task.max_iter or task.cap // len(task.labels)
        return solve(without(start, atom), cache, task.tol, steps)

    def fill(chunk: slice) -> None:
        decisions = decider(cache.atoms.take(atoms[chunk]))
        for row, entry in enumerate(range(chunk.start, chunk.stop)):
            converged, gaps = machines.converged.copy(), machines.gaps.copy()
            for column in rests_on.indices[rests_on.indptr[entry] : rests_on.indptr[entry + 1]]:
                pair = refit(column, atoms[entry])
                decisions[row, column] = pair.decisions[
                    np.argmax(pair.problem.members == atoms[entry])
                ]
                converged[column], gaps[column] = pair.converged, pair.scalar("gap")
            whole.converged[entry], whole.gaps[entry] = converged.all(), gaps.max(initial=0)
        whole.scores[chunk] = votes(decisions)

    seconds = 2e-5 + np.diff(rests_on.indptr) * (1e-4 + 2e-10 * len(task.labels) ** 2)
    cache.running.run(fill, cache.running.chunks(seconds, _CHUNK_ITEMS // (decider.width + 1) + 1))
    return whole


def _is_needed(pair: Pair) -> Flags:
    """For each member, whether the solution may change without it."""
    # Without a free support vector, even a member with β = 0 can move the offset.
    return (pair.beta != 0) | (not pair.converged or pair.scalar("n_free") == 0)


def _by_pair(columns: list[tuple[Integers, Vector | Flags]], n_atoms: int) -> sparse.csr_array:
    """Atoms × pairs, from each pair's members and their values."""
    atoms = np.concatenate([np.empty(0, np.int64), *(members for members, _ in columns)])
    values = np.concatenate([np.empty(0), *(values for _, values in columns)])
    starts = np.cumsum([0, *(len(members) for members, _ in columns)])
    matrix = sparse.csc_array((values, atoms, starts), shape=(n_atoms, len(columns))).tocsr()
    matrix.eliminate_zeros()
    return matrix


def _warn_of_rounding(weights: sparse.csr_array, diagonal: Vector, tol: float) -> None:
    noise = np.finfo(float).eps * abs(diagonal).max() * abs(weights).sum(axis=0).max(initial=0)
    if noise > max(tol, 1e-4):
        warn(
            f"the kernel's values are so large that rounding may move the SVM's scores by "
            f"{noise:.1g}; centre and scale the features, or lower C"
        )
