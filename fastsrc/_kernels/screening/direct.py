"""Screening: fit each query by least squares on the s atoms most similar to it."""

from typing import Any

import numpy as np

from fastsrc._constants import COSINE
from fastsrc._jit.borrowing import borrowed
from fastsrc._jit.decorators import entry_point, kernel
from fastsrc._kernels.dictionary.class_scores import AT_S, EXHAUSTED, TIE, Output, report
from fastsrc._kernels.dictionary.cosines import query_cosines
from fastsrc._kernels.dictionary.hold_out import (
    Atoms,
    Queries,
    Query,
    Workspace,
    hold_out,
    put_back,
)
from fastsrc._kernels.dictionary.sub_gram import chosen_gram, stretch
from fastsrc._kernels.linalg.min_norm import minimum_norm
from fastsrc._kernels.linalg.top_k import keep_top
from fastsrc._kernels.support.buffers import Integers, grown, square_in
from fastsrc._kernels.support.simd import LANES, larger, least, load, pack, splat, store

# What ``Output.sizes`` holds until an entry is solved.
UNSOLVED, TO_ITERATE, TO_FACTOR = -1, -2, -3


@entry_point
def screen(
    atoms: Atoms,
    queries: Queries,
    work: Workspace,
    out: Output,
    s: int,
    ridge: float,
    pad: bool,
    by_angle: bool,
    iterations: float,
    least_to_iterate: int,
    most_to_factor: int,
) -> None:
    """Select, fit and score a chunk of queries, or mark those that are cheaper TO_ITERATE.

    ``iterations`` is how many an iterative solve is expected to take.
    """
    atoms, queries, work, out = borrowed((atoms, queries, work, out))
    gram_buffer = factor_buffer = np.empty(0, np.float64)
    for entry in range(len(queries.row)):
        if out.sizes[entry] >= 0 or out.cancelled[0]:
            continue
        query = hold_out(atoms, queries, entry, work)
        size = select(atoms, queries, query, work, out, s, pad)
        entries = 0
        for a in range(size if size >= least_to_iterate else 0):
            entries += atoms.rows.starts[work.found[a] + 1] - atoms.rows.starts[work.found[a]]
        is_large = iterations * iteration_seconds(size, entries) < factoring_seconds(size)
        is_large &= size >= least_to_iterate
        if out.sizes[entry] == UNSOLVED and (is_large or size > most_to_factor):
            out.sizes[entry] = TO_ITERATE
            put_back(atoms, query, work)
            continue

        gram_buffer, factor_buffer = grown(gram_buffer, size), grown(factor_buffer, size)
        gram, factor = square_in(gram_buffer, size), square_in(factor_buffer, size)
        if size > 0:
            chosen_gram(atoms, query, work, size, gram, factor)
        if len(atoms.lengths) > 0:
            stretch(atoms.lengths, work.found, size, gram, work.cosines)
        diagonal = work.scratch[0]
        for a in range(size):
            diagonal[a] = gram[a, a]
            gram[a, a] += ridge
            gram[a, size] = work.cosines[a]
        coef = minimum_norm(gram, size, factor)
        for a in range(size):
            gram[a, a] = diagonal[a]
            if len(atoms.lengths) > 0:
                coef[a] *= atoms.lengths[work.found[a]]

        report(atoms, queries, query, work, gram, coef, size, by_angle, out, entry)
        put_back(atoms, query, work)


@kernel
def select(
    atoms: Atoms, queries: Queries, query: Query, work: Workspace, out: Output, s: int, pad: bool
) -> int:
    """Put the chosen atoms first in ``work.found``, and return how many they are."""
    count = query_cosines(atoms, queries, query, work, -2.0 if pad else COSINE, s * pad)
    if count > s and n_mixed_best(atoms.labels, work, count) > s:
        out.status[query.position] = TIE
    out.stop[query.position] = AT_S if count >= s else EXHAUSTED
    return keep_top(work.found, work.cosines, count, s, work.scratch)


@kernel
def factoring_seconds(size: Any) -> Any:
    """An estimate. Only its ratio to the next one matters, so no timing changes a result."""
    return 1e-11 * size * size * (size + 150.0)


@kernel
def iteration_seconds(size: Any, entries: Any) -> Any:
    """An estimate of one iteration on atoms with this many entries."""
    return 2e-7 + 1e-9 * size + 6e-10 * entries


@kernel
def n_mixed_best(labels: Integers, work: Workspace, count: int) -> int:
    """How many candidates share the largest cosine, or 0 if they are all of one class."""
    store(work.cosines, count, splat(-np.inf))
    top = splat(-np.inf)
    for i in range(0, count, LANES):
        top = larger(top, load(work.cosines, i))
    limit, best, n_best = splat(-least(splat(0.0) - top) - COSINE), work.scratch[0], 0
    for i in range(0, count, LANES):
        n_best = pack(best, n_best, load(work.found, i), load(work.cosines, i), limit)
    for i in range(1, n_best):
        if labels[int(best[i])] != labels[int(best[0])]:
            return n_best
    return 0
