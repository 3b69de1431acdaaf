"""Sparse representation by screening."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from fastsrc._checks import check_flag, check_number, warn
from fastsrc._inputs.task import Task
from fastsrc._kernels.dictionary.class_scores import Output
from fastsrc._kernels.dictionary.hold_out import Atoms, Queries
from fastsrc._kernels.screening.conjugate_gradient import screen_iteratively
from fastsrc._kernels.screening.direct import (
    TO_ITERATE,
    factoring_seconds,
    iteration_seconds,
    screen,
)
from fastsrc._kernels.screening.path import screen_nested
from fastsrc._methods.sparse_coding import SparseMethod
from fastsrc._runtime.memory import machine_bytes
from fastsrc._runtime.scheduler import Running
from fastsrc._solvers.sparse_coding.chunks import Scratch, new_output
from fastsrc._solvers.sparse_coding.dictionary import (
    example_tasks,
    lay_out,
    new_workspace,
    query_chunk,
)

# Smaller selections factor in a millisecond, which spares most graphs a second compilation.
_LEAST_TO_ITERATE = 450


@dataclass(frozen=True, kw_only=True)
class Screen(SparseMethod):
    """Fit each query by minimum-norm least squares on the s atoms most similar to it.

    Parameters
    ----------
    s : int, "auto" or None
        How many atoms to keep. "auto" is min(t / ln t, m) for t atoms and m features, and
        None is no cap.
    ridge : float
        The multiple of the identity that is added to the atoms' Gram matrix.
    pad : bool
        Fill up to s with atoms whose cosine is zero or negative, as the paper does.
    rule : {"angle", "residual"}
        Score a class by the angle or by the distance between the query and its part of the fit.

    Examples
    --------
    >>> from fastsrc import Screen
    >>> Screen(s=10)
    Screen(s=10, ridge=0, pad=False, rule='angle')
    """

    _name = "screen"
    _remedy = "their iterative solves stalled, so pass a smaller s or a ridge"
    _nested = ("s",)

    s: int | str | None = "auto"
    ridge: float = 0
    pad: bool = False
    rule: str = "angle"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("ridge", self.ridge)
        check_flag("pad", self.pad)

    def _advise(self, task: Task, s: int) -> None:
        if task.kind == "features" and s >= task.n_features and self.ridge == 0:
            warn(
                f"screening keeps s={s} atoms for {task.n_features} features, so the fit is exact "
                "and says little about the class; pass a smaller s or ridge=1"
            )

    def _for_atoms_divided_by(self, length: float) -> "Screen":
        return replace(self, ridge=self.ridge / length / length)

    def _solve(
        self,
        atoms: Atoms,
        queries: Queries,
        scratch: Scratch,
        out: Output,
        limits: NDArray[np.float64],
    ) -> None:
        ridge, pad, by_angle = float(self.ridge), bool(self.pad), self.rule == "angle"
        arrays, s = (atoms, queries, scratch.work, out), int(limits[0, 0])
        if len(limits) > 1:
            screen_nested(*arrays, limits[:, 0].astype(np.int64), ridge, pad, by_angle)
            return
        # Atoms of their own lengths are only ever factored.
        iterations, most = (
            (np.inf, s) if len(atoms.lengths) else (self._iterations(), _most_to_factor())
        )
        screen(*arrays, s, ridge, pad, by_angle, iterations, _LEAST_TO_ITERATE, most)
        if (out.sizes == TO_ITERATE).any():
            screen_iteratively(*arrays, s, ridge, pad, by_angle, most)
            screen(*arrays, s, ridge, pad, by_angle, iterations, _LEAST_TO_ITERATE, most)

    def _iterations(self) -> float:
        """How many iterations a solve around a hub is expected to take, with its set-up."""
        return 30 + 500 / math.sqrt(1 + 100 * self.ridge)

    def _seconds(self, reach: NDArray[np.float64], s: int) -> NDArray[np.float64]:
        size = np.full(len(reach), float(s)) if self.pad else np.minimum(reach, s)
        solving = np.minimum(
            factoring_seconds(size), self._iterations() * iteration_seconds(size, 30 * size)
        )
        return 1e-6 + 3e-9 * reach + solving

    def _largest_code(
        self, atoms: Atoms, reach: NDArray[np.float64], limits: NDArray[np.float64]
    ) -> float:
        s = limits[-1, 0]
        size = s if self.pad else min(s, reach.max(initial=0))
        must_factor = self.pad or len(limits) > 1 or len(atoms.table) or len(atoms.lengths)
        return size if must_factor else min(size, _most_to_factor())

    def _compile(self) -> None:
        super()._compile()
        task, running = example_tasks()[0], Running(n_jobs=1, progress=False)
        atoms, queries = lay_out(task, running)
        nothing = query_chunk(atoms, queries, slice(0, 0))
        arrays = atoms, nothing, new_workspace(atoms), new_output(0, 0, 0)
        screen_iteratively(*arrays, 1, 0.0, False, True, 1)


def _most_to_factor() -> int:
    """Beyond this many atoms only the iterative solver runs, to bound each thread's memory."""
    return int(min(8000, math.sqrt(machine_bytes() / 200)))
