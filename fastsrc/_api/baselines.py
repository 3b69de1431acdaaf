"""Simple rules that a method should beat."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fastsrc._constants import NO_EVIDENCE
from fastsrc._ensembles.blend import Blend
from fastsrc._features.base import Features
from fastsrc._features.descriptions import edge_description
from fastsrc._inputs.matrices import as_sparse, edges_only
from fastsrc._inputs.observations import Observations
from fastsrc._inputs.reading_options import ReadingOptions
from fastsrc._methods.base import decide
from fastsrc._methods.decision import answer
from fastsrc._methods.regression import Regression
from fastsrc._methods.spread import Spread, affordable_steps
from fastsrc._runtime.memory import blocks
from fastsrc._runtime.scheduler import Scheduler
from fastsrc._solvers.kernel_machines.kernel_functions import Kernel, fitted_kernel
from fastsrc._tasks.scores import Predictions, Scores
from fastsrc._training.requests import Request, Trial
from fastsrc._training.training import Training

_NEAREST = 5


def suited_to(data: Training, scheduler: Scheduler) -> dict[str, Callable[[Trial], Predictions]]:
    """The baselines for these data, by name, with their kernels compiled."""
    baselines: dict[str, Callable[[Trial], Predictions]] = {
        data.targets.constant_baseline: lambda trial: trial.data.targets.constant(trial.truth)
    }
    if data.targets.has_classes:
        baselines["neighbour_vote"] = _neighbour_vote
    if data.reading.is_graph:
        (spread := Spread(steps=affordable_steps(data)))._compile()
        baselines["spread"] = lambda trial: answer(
            spread._fit(trial.data), trial.request, scheduler
        )
    if data.observations.attributes is not None:
        Regression()._compile()
        baselines["attributes_only"] = partial(_attributes_only, scheduler)
    return baselines


def _attributes_only(scheduler: Scheduler, trial: Trial) -> Predictions:
    """A blend of the table alone or, as leave-one-out would take ten, its best regression."""
    given = trial.data.observations
    assert given.attributes is not None
    features = Features(
        Observations(given.attributes.astype(np.float64, copy=False), given.ids), scheduler.n_jobs
    )
    data = Training(features, trial.data.targets, ReadingOptions(kind="features"))
    blend, members = Blend()._with_members(data)
    quick = [each for each in members if isinstance(each.method, Regression)]
    if not (trial.request.is_held_out and quick):
        return answer(blend._fit(data), trial.request, scheduler)
    answers = [answer(each.fit(data), trial.request, scheduler) for each in quick]
    errors = [data.targets.figures(trial.truth, each) for each in answers]
    return answers[int(np.argmin([each.metrics["error"] for each in errors]))]


def _neighbour_vote(trial: Trial) -> Predictions:
    """A vote for each labelled neighbour; without a graph, for the five nearest atoms."""
    data, request = replace(trial.data, reading=replace(trial.data.reading, hops=1)), trial.request
    neighbours = _neighbours(data, request) if data.reading.is_graph else _nearest(data, request)
    votes = (neighbours @ data.targets.to_spread()).toarray()
    return decide(data, request, Scores(votes, np.int8(NO_EVIDENCE) * ~votes.any(axis=1)))


def _neighbours(data: Training, request: Request) -> sparse.csr_array:
    rows = data.features.rows(edge_description(data.reading, data.reading.direction))
    edges = as_sparse(edges_only(rows[request.rows])).tocoo()
    n = data.n_rows
    other = edges.col % n  # direction="both" has two halves
    kept = other != request.rows[edges.row]
    pairs = sparse.csr_array(
        (edges.data[kept], (edges.row[kept], other[kept])), (edges.shape[0], n)
    )
    return as_sparse(edges_only(pairs))[:, data.atom_rows]


def _nearest(data: Training, request: Request) -> sparse.csr_array:
    is_given = data.reading.is_kernel
    kernel = Kernel("given") if is_given else fitted_kernel(data.rows, "linear", 1, 1, 0)
    atoms, own = kernel.points(data.rows, data.atom_rows), request.own_atoms(data)
    count, squares = min(_NEAREST, request.n_atoms(data)), kernel.diagonal(atoms)
    nearest: NDArray[np.int64] = np.empty((len(own), count), np.int64)
    for chunk in blocks(len(own), len(squares)):
        distances = squares - 2 * kernel.block(kernel.points(data.rows, request.rows[chunk]), atoms)
        if request.is_held_out:
            distances[np.arange(len(distances)), own[chunk]] = np.inf
        nearest[chunk] = np.argpartition(distances, count - 1)[:, :count]
    parts = np.ones(nearest.size), nearest.ravel(), np.arange(len(own) + 1) * count
    return sparse.csr_array(parts, shape=(len(own), len(squares)))
