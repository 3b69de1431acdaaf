"""Drive the SMO kernel on two classes at a time, from one cache of kernel rows."""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from fastsrc._kernels.support.buffers import row_length
from fastsrc._kernels.svm import smo
from fastsrc._kernels.svm.smo import BETA, DIAGONAL, GRADIENT, HIGH, LOW, TARGET, Problem
from fastsrc._runtime.scheduler import Running
from fastsrc._runtime.threads import stop_if_cancelled
from fastsrc._solvers.kernel_machines.kernel_functions import Kernel, Points

CACHE_BYTES = 2**30

_FETCH = 64  # rows computed together after a miss, so that BLAS has a block to work on
_WORK_BETWEEN_CHECKS = 2 * 10**7  # members × iterations: about 50 ms
# Classes whose convex hulls are this close, relative to the kernel's size, overlap.
_TOUCHING = 1e-13


class RowSource(Protocol):
    """Where a solve finds its kernel: atom i's row is ``rows[row_of[i]]``, or -1 is missing."""

    diagonal: NDArray[np.float64]
    rows: NDArray[np.float64]
    row_of: NDArray[np.int64]

    def fetch(self, problem: Problem, atom: int) -> None:
        """Compute this atom's row, and some that the solver will probably ask for next."""


class RowCache:
    """Kernel rows for every pair of classes: all of them if they fit, else the latest."""

    def __init__(self, kernel: Kernel, atoms: Points, running: Running) -> None:
        self.kernel, self.atoms, self.diagonal = kernel, atoms, kernel.diagonal(atoms)
        count = len(self.diagonal)
        room = max(CACHE_BYTES // (8 * count), 8)
        if room >= count:
            self.rows, self.row_of = kernel.square(atoms, running), np.arange(count)
            self.running = running
        else:
            self.rows, self.row_of = np.empty((room, count)), np.full(count, -1)
            self.running = running.alone()  # rows come and go, so threads cannot share them
        self._owner, self._next = np.full(len(self.rows), -1), 0

    def fit_pair(
        self,
        first: NDArray[np.int64],
        second: NDArray[np.int64],
        costs: NDArray[np.float64],
        tol: float,
        max_iter: int,
    ) -> "Pair":
        """Solve for the atoms of two classes; ``costs`` is C for every atom."""
        return solve(new_problem(self, first, second, costs), self, tol, max_iter)

    def fetch(self, problem: Problem, atom: int) -> None:
        """Compute this atom's row and some more, in place of the oldest."""
        wanted = _likely_next(problem, atom)
        missing = wanted[self.row_of[wanted] < 0]
        missing = missing[np.sort(np.unique(missing, return_index=True)[1])]
        missing = missing[: min(_FETCH, len(self.rows) // 4)]
        slots = (self._next + np.arange(len(missing))) % len(self.rows)
        evicted = self._owner[slots]
        self.row_of[evicted[evicted >= 0]] = -1
        self.rows[slots] = self.kernel.block(self.atoms.take(missing), self.atoms)
        self.row_of[missing], self._owner[slots], self._next = slots, missing, slots[-1] + 1


class Pair(NamedTuple):
    """A solved two-class problem, in which f = Kβ + offset is positive for the first class."""

    problem: Problem
    converged: bool

    @property
    def members(self) -> NDArray[np.int64]:
        """The atoms, in the order of `beta` and `decisions`."""
        return self.problem.members[: self.problem.now["size"][0]].astype(np.int64)

    @property
    def beta(self) -> NDArray[np.float64]:
        """The signed dual coefficients."""
        return self.problem.state[BETA, : self.problem.now["size"][0]]

    @property
    def decisions(self) -> NDArray[np.float64]:
        """f at each member."""
        state = self.problem.state[:, : self.problem.now["size"][0]]
        return state[TARGET] - state[GRADIENT] + self.scalar("offset")

    def scalar(self, name: str) -> float:
        """The "offset", the duality "gap", "n_free" or "iterations"."""
        return float(self.problem.now[name][0])


def new_problem(
    cache: RowSource,
    first: NDArray[np.int64],
    second: NDArray[np.int64],
    costs: NDArray[np.float64],
) -> Problem:
    """The problem at β = 0 for the atoms of two classes; ``costs`` is C for every atom."""
    atoms = np.concatenate([first, second])
    size, split = len(atoms), len(first)
    state, members = np.zeros((smo.N_ROWS, row_length(size))), np.zeros(row_length(size), np.uint32)
    members[:size], state[DIAGONAL, :size] = atoms, cache.diagonal[atoms]
    state[HIGH, :split], state[LOW, split:size] = costs[first], -costs[second]
    state[[TARGET, GRADIENT], :split], state[[TARGET, GRADIENT], split:size] = 1, -1
    now = np.zeros(1, smo.NOW)
    now["size"] = now["active"] = now["restored"] = size
    now["leaving"], now["flat"] = -1, 1e-15 * (abs(state[DIAGONAL]).max() or 1.0)
    return Problem(now, state, members)


def without(problem: Problem, atom: int) -> Problem:
    """A warm start for the same problem less one atom."""
    copy = Problem(problem.now.copy(), problem.state.copy(), problem.members.copy())
    copy.now["iterations"], copy.now["leaving"] = 0, np.argmax(copy.members == atom)
    return copy


def solve(problem: Problem, cache: RowSource, tol: float, max_iter: int) -> Pair:
    """Solve in short runs, fetching kernel rows between them."""
    now = problem.now[0]
    is_hard = np.isinf(problem.state[HIGH]).any() and np.isinf(problem.state[LOW]).any()
    stride = 20 + now["size"] // 4 if is_hard else 1 + _WORK_BETWEEN_CHECKS // (now["size"] + 50)
    until = min(stride, max_iter)
    while True:
        stop_if_cancelled()
        code = smo.solve(problem, cache.rows, cache.row_of, tol, int(until), not is_hard)
        if code >= 0:
            cache.fetch(problem, code)
            continue
        if is_hard:
            _stretch_or_refuse(problem, code == smo.PAUSED and until < max_iter)
        if code == smo.PAUSED and until < max_iter:
            until = min(until + stride, max_iter)
        elif now["active"] < now["size"]:
            now["restored"] = 0
        else:
            smo.certify(problem)
            return Pair(problem, code == smo.CONVERGED)


def _likely_next(problem: Problem, atom: int) -> NDArray[np.int64]:
    """The missing atom, then those whose rows the solver will probably ask for."""
    now = problem.now[0]
    beta, gradient, low, high = problem.state[: HIGH + 1, : now["size"]]
    if now["restored"] < now["size"]:
        places = now["restored"] + np.flatnonzero(beta[now["restored"] :])
    else:
        keys = np.where([beta < high, beta > low], [-gradient, gradient], np.inf)[
            :, : now["active"]
        ]
        count = min(_FETCH, now["active"])
        places = np.argpartition(keys, count - 1)[:, :count].T.ravel()
    return np.concatenate([[atom], problem.members[places]])


def _stretch_or_refuse(problem: Problem, stretch: bool) -> None:
    """For a hard margin, scale β to the best point on its ray, or find the classes inseparable.

    β / (½Σ|β|) joins a point of each class's convex hull, so its length bounds their distance.
    Where the hulls overlap, scaling makes that bound fall geometrically.
    """
    state = problem.state
    fit = state[TARGET] - state[GRADIENT]
    total, squared_norm = abs(state[BETA]).sum(), (state[BETA] * fit).sum()
    if total > 0 and squared_norm <= _TOUCHING * abs(state[DIAGONAL]).max() * (total / 2) ** 2:
        raise ValueError(
            "C=inf is the hard margin, but two of the classes cannot be separated with this "
            "kernel (at least in float64); pass a finite C"
        )
    if stretch and total > 1.1 * squared_norm:
        state[BETA] *= total / squared_norm
        state[GRADIENT] = state[TARGET] - fit * (total / squared_norm)
