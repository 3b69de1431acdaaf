"""A whole method in one file: the nearest class mean."""

from dataclasses import dataclass

import numpy as np

from fastsrc._checks import check_number
from fastsrc._inputs.matrices import as_dense
from fastsrc._methods.base import Fitted, Method
from fastsrc._methods.costs import Cost
from fastsrc._options import option
from fastsrc._tasks.scores import Scores


@dataclass(frozen=True, kw_only=True)
class Centroid(Method):
    _name = "centroid"

    shrinkage: float = option(0, "rows of zeros that each class's mean counts", check_number)

    def _cost(self, data):
        return Cost(entries=data.n_rows * data.n_features)

    def _fit(self, data):
        return FittedCentroid(self, data)


class FittedCentroid(Fitted):
    def score_vertices(self, request, scheduler):
        data = self.data
        members = data.targets.numbers == np.arange(data.targets.count)[:, None]
        sizes = members.sum(axis=1) + self.method.shrinkage + 1e-9
        means = members @ as_dense(data.rows) / sizes[:, None]
        queries = as_dense(request.queries(data, data.description))
        return Scores.from_solve(-((queries[:, None] - means) ** 2).sum(axis=2))
