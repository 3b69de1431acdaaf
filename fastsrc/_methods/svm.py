"""The support vector machine, one class against another."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsrc._checks import check_choice, check_count, check_number, listed, warn
from fastsrc._constants import SCORE
from fastsrc._inputs.task import Task
from fastsrc._kernels.dictionary.class_scores import NOT_CONVERGED
from fastsrc._methods.base import Method, Scored
from fastsrc._runtime.scheduler import Running
from fastsrc._solvers.kernel_machines.class_blocks import ClassBlocks, kernel_for_one_fit
from fastsrc._solvers.kernel_machines.kernel_functions import (
    Kernel,
    Points,
    check_kernel,
    kernel_problem,
)
from fastsrc._solvers.kernel_machines.row_cache import Pair, RowCache, new_problem, solve, without
from fastsrc._solvers.sparse_coding.dictionary import example_tasks

Pairs = dict[tuple[int, int], Pair]


@dataclass(frozen=True, kw_only=True)
class SVM(Method):
    """The soft-margin support vector machine with an offset, one-against-one.

    Parameters
    ----------
    C : float
        The cost of violating the margin; ``inf`` is the hard margin.
    kernel : {"rbf", "linear", "poly"}
        exp(−γ‖x − z‖²), x·z, or (γ x·z + coef0)^degree. Ignored with ``kind="kernel"``.
    gamma : float or "scale"
        "scale" is 1 / (m · the variance of all the features' values).
    degree : int
    coef0 : float
    tol : float
        The largest violation of the optimality conditions at which a solve stops.
    max_iter : int, optional
        The cap on one solve's steps; by default 10⁷, or 100 for each atom if that is more.
    class_weight : dict, "balanced" or None
        A factor on C by label. "balanced" is t / (K · the class's size) for t atoms.

    Examples
    --------
    >>> import fastsrc
    >>> method = fastsrc.SVM(kernel="linear")
    >>> fastsrc.predict([[0], [2]], ["a", "b"], [[3]], method).scores
    array([[-2.,  2.]])
    """

    _name = "svm"
    _remedy = "the SVM hit max_iter, so scale the features, lower C or raise max_iter"

    C: float = 1
    kernel: str = "rbf"
    gamma: float | str = "scale"
    degree: int = 3
    coef0: float = 1
    tol: float = 1e-3
    max_iter: int | None = None
    class_weight: Mapping[Any, float] | str | None = None

    def __post_init__(self) -> None:
        if self.C != math.inf:
            check_number("C", self.C, positive=True)
        check_kernel(self.kernel, self.gamma, self.degree, self.coef0)
        check_number("tol", self.tol, positive=True)
        if self.max_iter is not None:
            check_count("max_iter", self.max_iter, otherwise=" or None")
        if isinstance(self.class_weight, Mapping):
            for label, weight in self.class_weight.items():
                check_number(f"class_weight[{label!r}]", weight, positive=True)
        elif self.class_weight is not None:
            check_choice("class_weight", self.class_weight, ("balanced",))

    def _score(self, task: Task, running: Running) -> Scored:
        kernel, atoms, queries = kernel_problem(task, self)
        sizes = np.bincount(task.labels, minlength=task.n_classes)
        costs = self._costs(sizes, task.classes)[task.labels]
        if task.leave_one_out:
            return self._leave_one_out(task, RowCache(kernel, atoms, running), sizes)
        pairs = self._fit(
            kernel_for_one_fit(kernel, atoms, task.labels, running), task.labels, costs
        )
        return _tally(pairs, _decide(pairs, kernel, atoms, queries, running), task.n_classes)

    def _costs(self, sizes: NDArray[Any], classes: NDArray[Any]) -> NDArray[np.float64]:
        """C for each class, or 0 for one without atoms."""
        if isinstance(self.class_weight, str):
            weights = sizes.sum() / (np.count_nonzero(sizes) * np.where(sizes > 0, sizes, 1))
        else:
            given, labels = self.class_weight or {}, classes.tolist()
            # A key may name a class whose only vertex is hidden, but then no class lacks a key.
            if (unknown := given.keys() - set(labels)) and set(labels) - given.keys():
                raise ValueError(f"class_weight names {listed(unknown)}; use {listed(labels)}")
            weights = np.array([given.get(label, 1.0) for label in labels])
        return np.where(sizes > 0, float(self.C) * weights, 0.0)

    def _cap(self, n_atoms: int) -> int:
        return int(min(self.max_iter or max(10**7, 100 * n_atoms), 2**62))

    def _fit(
        self, cache: RowCache | ClassBlocks, labels: NDArray[np.int64], costs: NDArray[np.float64]
    ) -> Pairs:
        """Solve for every two classes; ``costs`` is C for each atom, and 0 leaves its class out."""
        members = {int(k): np.flatnonzero(labels == k) for k in np.unique(labels[costs > 0])}
        keys, cap = list(combinations(members, 2)), self._cap(len(labels))

        def fit(key: tuple[int, int]) -> Pair:
            return cache.fit_pair(members[key[0]], members[key[1]], costs, float(self.tol), cap)

        seconds = [1e-4 + 2e-9 * (len(members[a]) + len(members[b])) ** 2 for a, b in keys]
        pairs = dict(zip(keys, cache.running.map(fit, keys, seconds), strict=True))
        self._warn_of_rounding(pairs, cache.diagonal)
        return pairs

    def _leave_one_out(self, task: Task, cache: RowCache, sizes: NDArray[np.int64]) -> Scored:
        """Fit once for each set of costs that hiding a vertex leads to, and mend that fit."""
        own = task.own_atom
        groups: dict[tuple[float, ...], list[int]] = {}
        for k in np.unique(task.labels[own]):
            costs = self._costs(sizes - (np.arange(len(sizes)) == k), task.classes)
            groups.setdefault(tuple(costs), []).append(k)
        scores, gaps = np.empty((len(own), len(sizes))), np.empty(len(own))
        status = np.empty(len(own), np.int8)
        for key, classes in groups.items():
            entries, costs = (
                np.flatnonzero(np.isin(task.labels[own], classes)),
                np.array(key)[task.labels],
            )
            pairs = self._fit(cache, task.labels, costs)
            scored = _tally(
                pairs, self._held_out(pairs, cache, task.labels, costs, own[entries]), len(sizes)
            )
            scores[entries], status[entries] = scored.scores, scored.status
            gaps[entries] = np.asarray(scored.duality_gap)
        return Scored(scores, status, duality_gap=gaps)

    def _held_out(
        self,
        pairs: Pairs,
        cache: RowCache,
        labels: NDArray[np.int64],
        costs: NDArray[np.float64],
        atoms: NDArray[np.int64],
    ) -> NDArray[np.float64]:
        """`_decide` for atoms, each left out of the pairs whose solution rests on it."""
        quiet, cap = cache.running.quiet(), self._cap(len(labels))
        outcome = _decide(pairs, cache.kernel, cache.atoms, cache.atoms.take(atoms), quiet)
        refits = []
        for column, (key, pair) in enumerate(pairs.items()):
            # Without a free support vector, even a member with β = 0 can move the offset.
            settled = pair.converged and pair.scalar("n_free") > 0
            needed = pair.members[pair.beta != 0] if settled else pair.members
            refits += [(entry, column, key) for entry in np.flatnonzero(np.isin(atoms, needed))]

        def refit(job: tuple[int, int, tuple[int, int]]) -> None:
            entry, column, key = job
            start, steps = pairs[key].problem, cap
            if not pairs[key].converged:
                # That start knows the label, and the whole cap for each vertex would never end.
                first, second = (np.flatnonzero(labels == k) for k in key)
                start = new_problem(cache, first, second, costs)
                steps = self.max_iter or cap // len(labels)
            pair = solve(without(start, atoms[entry]), cache, float(self.tol), steps)
            decision = pair.decisions[np.argmax(pair.problem.members == atoms[entry])]
            outcome[:, entry, column] = decision, pair.converged, pair.scalar("gap")

        cache.running.map(refit, refits, [1e-4 + 2e-10 * len(labels) ** 2] * len(refits))
        return outcome

    def _warn_of_rounding(self, pairs: Pairs, diagonal: NDArray[np.float64]) -> None:
        weight = max((abs(pair.beta).sum() for pair in pairs.values()), default=0.0)
        noise = np.finfo(float).eps * abs(diagonal).max() * weight
        if noise > max(self.tol, 1e-4):
            warn(
                f"the kernel's values are so large that rounding may move the SVM's scores by "
                f"{noise:.1g}; centre and scale the features, or lower C"
            )

    def _compile(self) -> None:
        SVM()._score(example_tasks()[0], Running(n_jobs=1, progress=False))


def support(pairs: Pairs, n_atoms: int) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """The support vectors, and their β in each pair: support vectors × pairs."""
    is_used = np.zeros(n_atoms, bool)
    for pair in pairs.values():
        is_used[pair.members[pair.beta != 0]] = True
    used = np.flatnonzero(is_used)
    weights = np.zeros((len(used), len(pairs)))
    for column, pair in enumerate(pairs.values()):
        kept = pair.beta != 0
        weights[np.searchsorted(used, pair.members[kept]), column] = pair.beta[kept]
    return used, weights


def _decide(
    pairs: Pairs, kernel: Kernel, atoms: Points, queries: Points, running: Running
) -> NDArray[np.float64]:
    """3 × queries × pairs: the decisions, whether their solves converged, and the gaps."""
    used, weights = support(pairs, len(atoms.index))
    outcome = np.empty((3, len(queries.index), len(pairs)))
    for column, pair in enumerate(pairs.values()):
        outcome[:, :, column] = np.c_[[pair.scalar("offset"), pair.converged, pair.scalar("gap")]]
    outcome[0] += kernel.combine(queries, atoms.take(used), weights, running)
    return outcome


def _tally(pairs: Pairs, outcome: NDArray[np.float64], n_classes: int) -> Scored:
    decisions, converged, gaps = outcome
    status = np.int8(NOT_CONVERGED) * (converged == 0).any(axis=1)
    return Scored(
        vote(list(pairs), decisions, n_classes), status, duality_gap=gaps.max(axis=1, initial=0)
    )


def vote(
    keys: list[tuple[int, int]], decisions: NDArray[np.float64], n_classes: int
) -> NDArray[np.float64]:
    """Class scores from the pairs' decisions: ±f for one pair, else votes and a tie-breaker."""
    votes, sums = np.zeros((2, n_classes, len(decisions)))
    for (first, second), decision in zip(keys, decisions.T, strict=True):
        wins = decision >= -SCORE  # so that rounding does not decide an exact draw
        votes[first] += wins
        votes[second] += ~wins
        sums[first] += decision
        sums[second] -= decision
    return (sums if len(keys) == 1 else votes + sums / (3 * (abs(sums) + 1))).T
