"""Simple rules that a method should beat."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fastsrc._constants import NO_EVIDENCE
from fastsrc._features.descriptions import edge_description
from fastsrc._inputs.matrices import as_sparse, edges_only
from fastsrc._methods.base import Scored
from fastsrc._runtime.memory import blocks
from fastsrc._solvers.kernel_machines.kernel_functions import Kernel, fitted_kernel
from fastsrc._training.requests import Request
from fastsrc._training.training import Training

_NEAREST = 5


def neighbour_vote(data: Training, request: Request) -> Scored:
    """A vote for each labelled neighbour; without a graph, for the five nearest atoms."""
    membership = sparse.eye_array(data.targets.count, format="csr")[data.targets.labels]
    neighbours = (
        _neighbours(data, request) if data.reading.kind == "graph" else _nearest(data, request)
    )
    votes = (neighbours @ membership).toarray()
    return Scored(votes, np.int8(NO_EVIDENCE) * ~votes.any(axis=1))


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
    is_given = data.reading.kind == "kernel"
    kernel = Kernel("given") if is_given else fitted_kernel(data.rows, "linear", 1, 1, 0)
    atoms, own = kernel.points(data.rows, data.atom_rows), request.own_atoms(data)
    count, squares = min(_NEAREST, request.n_atoms(data)), kernel.diagonal(atoms)
    nearest: NDArray[np.int64] = np.empty((len(own), count), np.int64)
    for chunk in blocks(len(own), len(squares)):
        distances = squares - 2 * kernel.block(kernel.points(data.rows, request.rows[chunk]), atoms)
        if request.held_out:
            distances[np.arange(len(distances)), own[chunk]] = np.inf
        nearest[chunk] = np.argpartition(distances, count - 1)[:, :count]
    parts = np.ones(nearest.size), nearest.ravel(), np.arange(len(own) + 1) * count
    return sparse.csr_array(parts, shape=(len(own), len(squares)))
