"""Send each query to the screening kernel that suits it."""

import math
from dataclasses import dataclass

import numpy as np

from fastsrc._constants import Vector
from fastsrc._kernels.dictionary.types import Atoms, Limits
from fastsrc._kernels.screening.path import screen_nested
from fastsrc._kernels.screening.routes import (
    Routing,
    factoring_seconds,
    iteration_seconds,
)
from fastsrc._kernels.screening.screen import screen
from fastsrc._kernels.screening.selection import Screening
from fastsrc._runtime.memory import machine_bytes
from fastsrc._solvers.sparse_coding.chunks import Chunk
from fastsrc._solvers.sparse_coding.full_gram import COUNT_BYTES, has_room

_LEAST_TO_ITERATE = 128  # fewer atoms factor in less time than iterating takes to set up


@dataclass(frozen=True)
class ScreeningSolver:
    """A `Solver` that factors small selections and iterates on large sparse ones."""

    options: Screening

    @property
    def pad(self) -> bool:
        return self.options.pad

    def solve(self, chunk: Chunk) -> None:
        arrays = chunk.atoms, chunk.queries, chunk.scratch.work, chunk.out
        if len(chunk.limits.s) > 1:
            screen_nested(*arrays, chunk.limits.s, self.options)
            return
        s = int(chunk.limits.s[0])
        must_multiply = not (chunk.atoms.is_table or has_room(chunk.atoms, COUNT_BYTES))
        iterations = _iterations(self.options.ridge)
        routing = Routing(iterations, must_multiply, _LEAST_TO_ITERATE, _most_to_factor())
        if chunk.atoms.has_lengths:  # these are only ever factored
            routing = routing._replace(iterations=np.inf, most_to_factor=s)
        screen(*arrays, s, self.options, routing)

    def seconds(self, atoms: Atoms, reach: Vector, s: int) -> Vector:
        size = np.minimum(reach + s * self.pad, s)
        iterating = _iterations(self.options.ridge) * iteration_seconds(size, 30 * size)
        return 1e-6 + 3e-9 * reach + np.minimum(factoring_seconds(size), iterating)

    def passes(self, atoms: Atoms, limits: Limits, is_held_out: bool) -> float:
        # A query that is no atom has no row there, and reads only the chosen atoms' products.
        return 1 if is_held_out else min(int(limits.s[-1]) ** 2 / (3 * len(atoms.scale)), 1)

    def largest_code(self, atoms: Atoms, reach: Vector, limits: Limits) -> float:
        s = float(limits.s[-1])
        size = s if self.pad else min(s, reach.max(initial=0))
        must_factor = self.pad or len(limits.s) > 1 or atoms.is_table or atoms.has_lengths
        return size if must_factor else min(size, _most_to_factor())


def _iterations(ridge: float) -> float:
    """How many iterations a solve around a hub is expected to take, with its set-up."""
    return 55 + 45 / math.sqrt(1 + 100 * ridge)


def _most_to_factor() -> int:
    """Beyond this many atoms only the iterative solver runs, to bound each thread's memory."""
    return int(min(8000, math.sqrt(machine_bytes() / 200)))
