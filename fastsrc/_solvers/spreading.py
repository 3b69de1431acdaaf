"""Label spreading, Σ αᵏSᵏY, and the part of it that a vertex's own label sends back to it."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from scipy import sparse

from fastsrc._constants import Integers, Matrix, Vector
from fastsrc._features.adjacency import walk_reach
from fastsrc._inputs.matrices import Rows, as_dense
from fastsrc._runtime.memory import runs
from fastsrc._runtime.scheduler import Running
from fastsrc._runtime.threads import stop_if_cancelled

_BLOCK_ENTRIES = 2**21


def spread(
    step: sparse.csr_array, numbers: Integers, n_classes: int, steps: int, rows: Integers
) -> Matrix:
    """These rows of Σ stepᵏ Y, for k from 1 to ``steps``."""
    scores = np.zeros((len(rows), n_classes))
    for classes in runs(n_classes, max(_BLOCK_ENTRIES // 4 // len(numbers), 4)):
        carried = (numbers[:, None] == np.arange(n_classes)[classes]).astype(np.float64)
        for _ in range(steps):
            carried = step @ carried
            scores[:, classes] += carried[rows]
    return scores


def returns(step: sparse.csr_array, steps: int, rows: Integers, running: Running) -> Vector:
    """These items of the diagonal of Σ stepᵏ. A walk out and back needs only half the steps."""

    def of(chunk: slice) -> Vector:
        total, walks = np.zeros(chunk.stop - chunk.start), _walks(step, rows[chunk])
        for k, (near, far) in zip(range(1, steps + 1, 2), pairwise(walks), strict=False):
            total += _column_products(near, far)
            if k < steps:
                total += _column_products(far, far)
        return total

    return np.concatenate(running.run(of, _chunks(step, (steps + 1) // 2, rows, running)))


def from_classmates(
    step: sparse.csr_array, numbers: Integers, steps: int, rows: Integers, running: Running
) -> Vector:
    """What the other vertices of each one's class send it, found without a subtraction."""

    def of(chunk: slice) -> Vector:
        own, walks = rows[chunk], _walks(step, rows[chunk])
        total = np.zeros(len(own))
        next(walks)
        for _ in range(steps):
            walk = sparse.coo_array(next(walks))
            counts = (numbers[walk.row] == numbers[own[walk.col]]) & (walk.row != own[walk.col])
            total += np.bincount(walk.col, walk.data * counts, len(own))
        return total

    return np.concatenate(running.run(of, _chunks(step, steps, rows, running)))


def _walks(step: sparse.csr_array, rows: Integers) -> Iterator[Rows]:
    """These columns of step⁰, step¹, …, which turn dense once that is faster."""
    n, count = step.shape[0], len(rows)
    walk = sparse.csc_array((np.ones(count), rows, np.arange(count + 1)), (n, count))
    while True:
        yield walk
        stop_if_cancelled()
        if isinstance(walk, np.ndarray):
            walk = step @ walk
        elif (
            20 * np.diff(step.indptr)[walk.indices].sum() > step.nnz * count
            and n * count <= 4 * _BLOCK_ENTRIES
        ):
            walk = step @ walk.toarray(order="C")
        else:
            walk = (walk.T @ step).T  # step is symmetric


def _column_products(left: Rows, right: Rows) -> Vector:
    if isinstance(right, np.ndarray):
        return np.einsum("ij,ij->j", as_dense(left), right)
    return (left * right).sum(axis=0)


def _chunks(step: sparse.csr_array, hops: int, rows: Integers, running: Running) -> list[slice]:
    """Runs of rows whose walks fit in a block."""
    reach = walk_reach(step, hops)[rows] + 1
    number = reach.cumsum() // min(_BLOCK_ENTRIES, max(reach.sum() / running.n_threads + 1, 1e5))
    cuts = [0, *(np.flatnonzero(np.diff(number)) + 1).tolist(), len(rows)]
    return [slice(start, stop) for start, stop in pairwise(cuts)]
