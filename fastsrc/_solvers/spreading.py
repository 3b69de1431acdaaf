"""Label spreading, Σ αᵏSᵏY, and the part of it that a vertex's own label sends back to it."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from fastsrc._constants import Integers, Matrix, Vector
from fastsrc._features.adjacency import walk_reach
from fastsrc._features.base import Transformer
from fastsrc._features.propagation import multiply
from fastsrc._inputs.matrices import Rows, as_dense
from fastsrc._runtime.memory import blocks, runs
from fastsrc._runtime.scheduler import Scheduler
from fastsrc._runtime.threads import stop_if_cancelled
from fastsrc._tasks.base import Targets
from fastsrc._training.training import Training

_BLOCK_ENTRIES = 2**21
_FEW_CLASSES, _SHARED_POWERS = 64, 2  # the first products are kept for other rules and steps


def spread(
    data: Training,
    step: Transformer,
    weights: Vector,
    rows: Integers,
    dtype: type,
    scheduler: Scheduler,
) -> Matrix:
    """These rows of Σ weightsₖ stepᵏ Y, for k from 0."""
    targets, n = data.targets, data.n_rows
    width = (sent := _sent(targets)).shape[1]
    scores = weights[0] * sent[rows].toarray() if weights[0] else np.zeros((len(rows), width))

    def add(weight: float, carried: Any, classes: slice, some: slice) -> None:
        scores[some, classes] += weight * carried[rows[some]]

    def carry(classes: slice, table: Any) -> Any:
        if table is None:
            table = sent[:, classes].astype(dtype).toarray()
        return multiply(data.features, step, table, scheduler)

    for classes in runs(
        width, _FEW_CLASSES if is_kept(targets, 1) else max(_BLOCK_ENTRIES // 4 // n, 4)
    ):
        carried = None
        for power in range(1, len(weights)):
            make = partial(carry, classes, carried)
            carried = (
                targets.memo.recall((step, dtype, power), make)
                if is_kept(targets, power)
                else make()
            )
            if weight := weights[power]:
                scheduler.quiet().run(
                    partial(add, weight, carried, classes), blocks(len(rows), 8 * carried.shape[1])
                )
    return scores


def is_kept(targets: Targets, power: int) -> bool:
    """Whether the products up to this one are made only once, so that a few rows cost little."""
    return _sent(targets).shape[1] <= _FEW_CLASSES and power <= _SHARED_POWERS


def _sent(targets: Targets) -> sparse.csr_array:
    return targets.memo.recall("sent", lambda: targets.on_all_rows(targets.to_spread()))


def own_targets(targets: Targets, rows: Integers) -> sparse.coo_array:
    """These rows of Y."""
    return _sent(targets)[rows].tocoo()


def returns(step: sparse.csr_array, steps: range, rows: Integers, scheduler: Scheduler) -> Vector:
    """These items of the diagonal of Σ stepᵏ. A walk out and back needs only half the steps."""

    def of(chunk: slice) -> Vector:
        total, walks = np.zeros(chunk.stop - chunk.start), _walks(step, rows[chunk])
        for k, (near, far) in zip(range(1, steps.stop, 2), pairwise(walks), strict=False):
            if k in steps:
                total += _column_products(near, far)
            if k + 1 in steps:
                total += _column_products(far, far)
        return total

    return np.concatenate(scheduler.run(of, _chunks(step, steps.stop // 2, rows, scheduler)))


def from_others(
    step: sparse.csr_array, targets: Targets, steps: range, rows: Integers, scheduler: Scheduler
) -> Matrix:
    """What the other vertices send to each of these, found without a subtraction."""

    def of(chunk: slice) -> Matrix:
        own, walks = rows[chunk], _walks(step, rows[chunk])
        total = np.zeros((len(own), sent.shape[1]))
        for k, walk in zip(range(steps.stop), map(sparse.coo_array, walks), strict=False):
            if k in steps:
                weights = walk.data * (walk.row != own[walk.col])
                total += sparse.csr_array((weights, (walk.col, walk.row)), walk.shape[::-1]) @ sent
        return total

    sent = _sent(targets)
    return np.concatenate(scheduler.run(of, _chunks(step, steps[-1], rows, scheduler)))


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


def _chunks(step: sparse.csr_array, hops: int, rows: Integers, scheduler: Scheduler) -> list[slice]:
    """Runs of rows whose walks fit in a block."""
    reach = walk_reach(step, hops)[rows] + 1
    number = reach.cumsum() // min(_BLOCK_ENTRIES, max(reach.sum() / scheduler.n_threads + 1, 1e5))
    cuts = [0, *(np.flatnonzero(np.diff(number)) + 1).tolist(), len(rows)]
    return [slice(start, stop) for start, stop in pairwise(cuts)]
