"""Screening: fit each query by least squares on the s atoms most similar to it."""

import numpy as np

from fastsrc._jit import entry_point, kernel
from fastsrc._kernels.arrays import Integers, grown, square_in
from fastsrc._kernels.atoms import Atoms, Queries, Workspace, hold_out, put_back
from fastsrc._kernels.gram import chosen_gram, stretch
from fastsrc._kernels.least_squares import minimum_norm
from fastsrc._kernels.products import query_cosines
from fastsrc._kernels.scoring import AT_S, EXHAUSTED, TIE, Output, report
from fastsrc._kernels.selection import keep_top
from fastsrc._kernels.tolerances import COSINE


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
) -> None:
    """Select, fit and score a chunk of queries."""
    gram_buffer = factor_buffer = np.empty(0, np.float64)
    for entry in range(len(queries.row)):
        query = hold_out(atoms, queries, entry, work)
        count = query_cosines(atoms, queries, query, work, -2.0 if pad else COSINE, s * pad)
        if count > s and n_mixed_best(atoms.labels, work, count) > s:
            out.status[entry] = TIE
        size = keep_top(work.found, work.cosines, count, s, work.scratch)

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
        out.stop[entry] = AT_S if size == s else EXHAUSTED

        report(atoms, queries, query, work, gram, coef, size, by_angle, out, entry)
        put_back(atoms, query, work)


@kernel
def n_mixed_best(labels: Integers, work: Workspace, count: int) -> int:
    """How many candidates share the largest cosine, or 0 if they are all of one class."""
    best, largest = 0, work.cosines[0]
    for i in range(count):
        if work.cosines[i] > largest:
            best, largest = i, work.cosines[i]
    n_best, mixed = 0, False
    for i in range(count):
        if work.cosines[i] >= largest - COSINE:
            n_best += 1
            mixed |= labels[work.found[i]] != labels[work.found[best]]
    return n_best * mixed
