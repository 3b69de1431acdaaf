"""Two simple rules that a method should beat."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fastsrc._inputs.matrices import as_sparse, edges_only
from fastsrc._inputs.task import Task
from fastsrc._kernels.dictionary.class_scores import NO_EVIDENCE
from fastsrc._methods.base import Scored
from fastsrc._solvers.kernel_machines.kernel_functions import Kernel, blocks, fitted_kernel

_NEAREST = 5


def largest_class(task: Task) -> Scored:
    """Every class ties, and a tie goes to the largest."""
    return Scored.settled(np.zeros((len(task.query_rows), task.n_classes)))


def neighbour_vote(task: Task) -> Scored:
    """A vote for each labelled neighbour; without a graph, for the five nearest atoms."""
    membership = sparse.eye_array(task.n_classes, format="csr")[task.labels]
    neighbours = _neighbours(task) if task.kind == "graph" else _nearest(task)
    votes = (neighbours @ membership).toarray()
    return Scored(votes, np.int8(NO_EVIDENCE) * ~votes.any(axis=1))


def _neighbours(task: Task) -> sparse.csr_array:
    edges = as_sparse(edges_only(task.rows[task.query_rows])).tocoo()
    n = task.rows.shape[0]
    other = edges.col % n  # direction="both" has two halves
    kept = other != task.query_rows[edges.row]
    pairs = sparse.csr_array(
        (edges.data[kept], (edges.row[kept], other[kept])), (edges.shape[0], n)
    )
    return as_sparse(edges_only(pairs))[:, task.atom_rows]


def _nearest(task: Task) -> sparse.csr_array:
    kernel = (
        Kernel("given") if task.kind == "kernel" else fitted_kernel(task.rows, "linear", 1, 1, 0)
    )
    atoms, own = kernel.points(task.rows, task.atom_rows), task.own_atom
    count, squares = min(_NEAREST, task.n_atoms), kernel.diagonal(atoms)
    nearest: NDArray[np.int64] = np.empty((len(own), count), np.int64)
    for chunk in blocks(len(own), len(squares)):
        distances = squares - 2 * kernel.block(atoms.take(own[chunk]), atoms)
        distances[np.arange(len(distances)), own[chunk]] = np.inf
        nearest[chunk] = np.argpartition(distances, count - 1)[:, :count]
    parts = np.ones(nearest.size), nearest.ravel(), np.arange(len(own) + 1) * count
    return sparse.csr_array(parts, shape=(len(own), len(squares)))
