"""Choose the atoms most similar to a query, and set up their least-squares system."""

from typing import NamedTuple

import numpy as np

from fastsrc._constants import AT_S, COSINE, EXHAUSTED, TIE, Integers, Matrix, Vector
from fastsrc._jit.decorators import kernel
from fastsrc._kernels.dictionary.cosines import query_cosines
from fastsrc._kernels.dictionary.types import Atoms, Output, Queries, Query, Workspace
from fastsrc._kernels.linalg.top_k import keep_top
from fastsrc._kernels.support.simd import LANES, larger, least, load, pack, splat, store


class Screening(NamedTuple):
    """The method's options, but for s."""

    ridge: float
    pad: bool
    by_angle: bool
    labels_only: bool  # scores need only name the right class


class SavedEntries(NamedTuple):
    """The entries of a Gram matrix that ``augment`` overwrites."""

    diagonal: Vector
    column: Vector


@kernel
def select(
    atoms: Atoms,
    queries: Queries,
    query: Query,
    work: Workspace,
    out: Output,
    s: int,
    options: Screening,
) -> int:
    """Put the chosen atoms first in ``work.found``, and return how many they are."""
    count = query_cosines(atoms, queries, query, work, s, options.pad)
    if count > s and not options.labels_only and n_mixed_best(atoms.labels, work, count) > s:
        out.status[query.position] = TIE
    out.stop[query.position] = AT_S if count >= s else EXHAUSTED
    return keep_top(work.found, work.cosines, count, s, work.partition)


@kernel
def n_mixed_best(labels: Integers, work: Workspace, count: int) -> int:
    """How many candidates share the largest cosine, or 0 if they are all of one class."""
    store(work.cosines, count, splat(-np.inf))
    top = splat(-np.inf)
    for i in range(0, count, LANES):
        top = larger(top, load(work.cosines, i))
    limit, best, n_best = splat(-least(splat(0.0) - top) - COSINE), work.partition.keys, 0
    for i in range(0, count, LANES):
        n_best = pack(best, n_best, load(work.found, i), load(work.cosines, i), limit)
    for i in range(1, n_best):
        if labels[int(best[i])] != labels[int(best[0])]:
            return n_best
    return 0


@kernel
def augment(gram: Matrix, size: int, cosines: Vector, ridge: float, saved: SavedEntries) -> None:
    """Add the ridge and the right-hand side to the leading ``size`` rows."""
    for a in range(size):
        saved.diagonal[a], saved.column[a] = gram[a, a], gram[a, size]
        gram[a, a], gram[a, size] = gram[a, a] + ridge, cosines[a]


@kernel
def restore(gram: Matrix, size: int, saved: SavedEntries) -> None:
    """Undo ``augment``."""
    for a in range(size):
        gram[a, a], gram[a, size] = saved.diagonal[a], saved.column[a]
