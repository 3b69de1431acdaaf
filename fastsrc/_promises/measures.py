"""Measures of how much labelled evidence is near a query."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fastsrc._checks import silenced
from fastsrc._constants import Integers, Matrix, Vector
from fastsrc._features.base import Table, Transformer
from fastsrc._features.descriptions import neighbours, view
from fastsrc._inputs.matrices import as_sparse
from fastsrc._inputs.reading_options import ReadingOptions
from fastsrc._methods.base import Fitted
from fastsrc._methods.folds import in_fixed_order
from fastsrc._methods.sparse_coding import SparseMethod
from fastsrc._methods.spread import Spread, affordable_steps
from fastsrc._runtime.memory import blocks
from fastsrc._runtime.scheduler import Scheduler
from fastsrc._solvers.kernel_machines.kernel_functions import Kernel, fitted_kernel
from fastsrc._solvers.kernel_machines.support_vectors import SupportVectors
from fastsrc._tasks.classes import Classes
from fastsrc._training.requests import Request
from fastsrc._training.training import Training

_GROUPS = 8  # the classes are hidden in so many groups, to find the measure that notices
_MOST_ATOMS, _NEAREST = 5000, 3


@dataclass(frozen=True)
class ArrivingLabels:
    """All that spreads to a vertex from the labels, over the root of its degree."""

    spread: Spread

    def of(self, fitted: Fitted[Any], request: Request, scheduler: Scheduler) -> Matrix:
        """Queries × 2: the measure and, for those held out, the same without their own group."""
        data = fitted.data
        spread = data.targets.memo.recall(self, lambda: self.spread._fit(_in_groups(data)))
        sums = spread.score(request, scheduler).scores
        edges = as_sparse(request.queries(data, neighbours(data.reading)))
        total = sums.sum(axis=1)
        own = sums[np.arange(len(sums)), _groups(data, request.rows)] if request.is_held_out else 0
        roots = np.sqrt(abs(edges).sum(axis=1))
        return np.column_stack([total, total - own]) / np.where(roots > 0, roots, np.inf)[:, None]


@dataclass(frozen=True)
class NearestAtoms:
    """Minus the mean distance to the nearest few atoms; of a given kernel, its largest values."""

    rows: Transformer

    def of(self, fitted: Fitted[Any], request: Request, scheduler: Scheduler) -> Matrix:
        """As for `ArrivingLabels`."""
        data = fitted.data
        rows, atoms = data.targets.memo.recall(self, lambda: self._atoms(data))
        queries, count = request.queries(data, self.rows), min(_NEAREST, max(len(rows) - 1, 1))

        def nearest(distances: Matrix) -> Vector:
            return -np.partition(distances, count - 1)[:, :count].mean(axis=1)

        def measure(chunk: slice) -> Matrix:
            points = atoms.kernel.points(queries[chunk].astype(np.float64))
            distances = points.squares[:, None] + atoms.points.squares - 2 * atoms.values(points).T
            if not request.is_held_out:
                return nearest(distances)[:, None]
            own = request.rows[chunk, None]
            others = np.where(own == rows, np.inf, distances)
            strangers = np.where(_groups(data, own) == _groups(data, rows), np.inf, distances)
            return np.column_stack([nearest(others), nearest(strangers)])

        return np.vstack(scheduler.run(measure, blocks(len(request.rows), len(rows))))

    def _atoms(self, data: Training) -> tuple[Integers, SupportVectors]:
        rows = sample_of_atoms(data, _MOST_ATOMS)
        if data.reading.is_kernel:
            return rows, SupportVectors(kernel := Kernel("given"), kernel.points(data.rows, rows))
        table = Request(rows).queries(data, self.rows).astype(np.float64)
        kernel = fitted_kernel(table, "linear", 1, 1, 0)
        return rows, SupportVectors(kernel, kernel.points(table))


@dataclass(frozen=True)
class Concentration:
    """The largest class's share of a sparse code. A stranger's code is spread over many."""

    def of(self, fitted: Fitted[Any], request: Request, scheduler: Scheduler) -> Matrix:
        """As for `ArrivingLabels`."""
        data = fitted.data
        with silenced():
            shares = np.empty((len(request.rows), 2))
            shares.T[:] = fitted.score(request, scheduler).concentration
            groups = _groups(data, np.arange(data.n_rows))
            for group in np.unique(groups[request.rows]) if request.is_held_out else ():
                rest, is_own = data.hiding(groups == group), groups[request.rows] == group
                if len(rest.atom_rows):
                    scored = fitted.method._fit(rest).score(
                        Request(request.rows[is_own]), scheduler
                    )
                    shares[is_own, 1] = scored.concentration
        return shares


Measure = ArrivingLabels | NearestAtoms | Concentration


def measures_for(fitted: Fitted[Any], rows: Integers) -> list[Measure]:
    """Those that suit a model, and are cheap enough for these labelled rows."""
    # Of two classes, the one that is left would explain a stranger alone.
    is_sparse = isinstance(fitted.method, SparseMethod)
    has_codes = is_sparse and len(np.unique(fitted.data.targets.labels)) > 2
    return [*_of_data(fitted.data, rows), *[Concentration()] * has_codes]


def _of_data(data: Training, rows: Integers) -> list[Measure]:
    reading, features = data.reading, data.features
    if reading.is_kernel:
        return [NearestAtoms(data.description)]
    measures: list[Measure] = []
    if reading.is_graph:
        measures.append(ArrivingLabels(Spread(steps=affordable_steps(_in_groups(data), rows))))
        if data.observations.attributes is None or reading.feature_weight == 0:
            return measures
    return [*measures, NearestAtoms(Table()), NearestAtoms(view("words", 0, reading, features))]


def sample_of_atoms(data: Training, most: int) -> Integers:
    """Labelled rows at random. A saved model's typicality rests on this very sample."""
    rows = in_fixed_order(data.targets.is_known)
    return np.concatenate([rows[first::10] for first in range(10)])[:most]


def _groups(data: Training, rows: Integers) -> Integers:
    return data.targets.numbers[rows] % _GROUPS


def _in_groups(data: Training) -> Training:
    """The plain graph, with the classes merged into groups."""
    numbers = np.where(data.targets.is_known, _groups(data, np.arange(data.n_rows)), -1)
    reading = ReadingOptions(weighted=data.reading.weighted, loops="drop")
    return replace(data, targets=Classes(numbers, np.arange(numbers.max() + 1)), reading=reading)
