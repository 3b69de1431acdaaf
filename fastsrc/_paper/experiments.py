"""Measure. Every function returns a row per setting and a column per replicate."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

import fastsrc
from fastsrc import simulate

Table = NDArray[np.float64]
Graph = tuple[Any, NDArray[Any]]

METHODS = ("screen", "l1")
CONTAMINATED: dict[str, dict[str, Any]] = {
    "screen": {"method": "screen"},
    "l1": {"method": "l1"},
    "robust l1": {"method": "l1", "robust": True},
}
SCHEMES = ("by class", "by vertex")

# Sparse rows of class 0 are closer in angle to class 1's dense rows than to one another.
FAILING_V, FAILING_PRIOR = ((0.1, 0.1), (0.1, 0.5)), (0.5, 0.5)

RECIPES: dict[tuple[str, str], dict[str, Any]] = {
    ("screen", "defaults"): {},
    ("screen", "paper's recipe"): {"weighted": False, "pad": True},
    ("l1", "defaults"): {},
    ("l1", "paper's recipe"): {"weighted": False},
}


@dataclass
class Experiments:
    """Seeded experiments that call ``advance(1)`` after each leave-one-out run."""

    rng: np.random.Generator
    advance: Callable[[int], None]

    def blockmodel(self, n: int) -> Graph:
        """A graph from the paper's model."""
        return simulate.sbm(n, simulate._PAPER_V, simulate._PAPER_PRIOR, rng=self.rng)

    def error(self, graph: Graph, method: str, **options: Any) -> float:
        """One leave-one-out error."""
        error = fastsrc.loo_error(*graph, method, progress=False, **options)
        self.advance(1)
        return error

    def against_size(
        self, sizes: Sequence[int], replicates: int
    ) -> tuple[dict[str, Table], dict[str, Table]]:
        """Figure 1: each method's errors and seconds, on the same graphs and one thread.

        Both find every score, as in the paper. `loo_error` would spare screening alone some solves.
        """
        errors, seconds = (
            {m: np.empty((len(sizes), replicates)) for m in METHODS} for _ in range(2)
        )
        for row, column in np.ndindex(len(sizes), replicates):
            graph = self.blockmodel(sizes[row])
            for method in METHODS:
                start = time.perf_counter()
                result = fastsrc.loo(*graph, method, progress=False, n_jobs=1)
                seconds[method][row, column] = time.perf_counter() - start
                errors[method][row, column] = result.error
                self.advance(1)
        return errors, seconds

    def consistency(self, V: Any, prior: Any, sizes: Sequence[int], replicates: int) -> Table:
        """Screening's error on a model as it grows."""
        graphs = (simulate.sbm(n, V, prior, rng=self.rng) for n in sizes for _ in range(replicates))
        return np.reshape(
            [self.error(graph, "screen") for graph in graphs], (len(sizes), replicates)
        )

    def against_contamination(
        self, draw: Callable[[], Graph], rates: Sequence[float], replicates: int
    ) -> dict[tuple[str, str], Table]:
        """Figure 2: the errors of each method under each scheme."""
        errors = {
            (m, scheme): np.empty((len(rates), replicates))
            for scheme in SCHEMES
            for m in CONTAMINATED
        }
        for row, column in np.ndindex(len(rates), replicates):
            A, y = draw()
            for scheme, labels in zip(SCHEMES, (y, None), strict=True):
                damaged = simulate.contaminate(A, rates[row], y=labels, rng=self.rng)
                for name, options in CONTAMINATED.items():
                    errors[name, scheme][row, column] = self.error((damaged, y), **options)
        return errors

    def shuffled(self, graph: Graph, replicates: int) -> dict[tuple[str, str], Table]:
        """Table 1: each recipe's error in the file's order of vertices, and then in random ones."""
        A, y = graph
        orders = [np.arange(len(y)), *(self.rng.permutation(len(y)) for _ in range(replicates))]
        return {
            key: np.array([self.error((A[np.ix_(p, p)], y[p]), key[0], **options) for p in orders])
            for key, options in RECIPES.items()
        }
