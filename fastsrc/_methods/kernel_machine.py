"""What the SVM and the LS-SVM share once they are fitted."""

from abc import abstractmethod

import numpy as np

from fastsrc._constants import Vector
from fastsrc._inputs.requests import Request
from fastsrc._methods.base import Fitted, Options, Scored
from fastsrc._runtime.memory import blocks
from fastsrc._runtime.scheduler import Running
from fastsrc._solvers.kernel_machines.expansion import (
    SupportVectors,
    kernel_and_atoms,
    query_features,
)
from fastsrc._solvers.kernel_machines.kernel_functions import Kernel, Points


class FittedMachine(Fitted[Options]):
    """A kernel machine. Its solution is no cache, and stays in a pickle."""

    @abstractmethod
    def _new_scorer(self, running: Running) -> SupportVectors:
        """The solution, found now if it is not yet known, in the form that scores queries."""

    def prepare(self, running: Running) -> None:
        self._scorer(running)

    def kernel_and_atoms(self) -> tuple[Kernel, Points]:
        """The kernel with its parameters worked out, and the atoms in its form."""
        return self.memo.recall("atoms", lambda: kernel_and_atoms(self.data, self.method))

    def _similarities(self, request: Request) -> Vector:
        """The kernel of one query with each atom."""
        kernel, atoms = self.kernel_and_atoms()
        return kernel.block(kernel.points(query_features(self.data, request)), atoms)[0]

    def _score_queries(self, request: Request, running: Running) -> Scored:
        scorer = self._scorer(running)
        queries = scorer.kernel.points(query_features(self.data, request))
        scores = np.empty((len(request.rows), self.data.n_classes))

        def fill(chunk: slice) -> None:
            scores[chunk] = scorer(queries.take(chunk))

        running.run(fill, blocks(len(scores), scorer.width))
        return Scored.settled(scores)

    def _scorer(self, running: Running) -> SupportVectors:
        return self.memo.recall("scorer", lambda: self._new_scorer(running))
