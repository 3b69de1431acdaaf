"""A whole method in one file: the nearest class mean."""

from dataclasses import dataclass

import numpy as np

from fastsrc._checks import check_number
from fastsrc._inputs.matrices import as_dense
from fastsrc._methods.base import Fitted, Method, Scored
from fastsrc._methods.costs import Cost
from fastsrc._options import option


@dataclass(frozen=True, kw_only=True)
class Centroid(Method):
    _name = "centroid"

    shrinkage: float = option(0, "rows of zeros that each class's mean counts", check_number)

    def _cost(self, data):
        return Cost(entries=data.n_rows * data.n_features)

    def _fit(self, data):
        return FittedCentroid(self, data)


class FittedCentroid(Fitted):
    def prepare(self, running):
        pass

    def score(self, request, running):
        rows, targets = as_dense(self.data.rows), self.data.targets
        scores = np.empty((len(request.rows), targets.count))
        for entry, row in enumerate(request.rows):
            members = targets.numbers == np.arange(targets.count)[:, None]
            members[:, row] = False
            means = members @ rows / (members.sum(axis=1) + self.method.shrinkage + 1e-9)[:, None]
            scores[entry] = -((means - rows[row]) ** 2).sum(axis=1)
        return Scored.from_solve(scores)
