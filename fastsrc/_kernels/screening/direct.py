"""Screening: fit each query by least squares on the s atoms most similar to it."""

import numpy as np

from fastsrc._jit.borrowing import borrowed
from fastsrc._jit.decorators import entry_point
from fastsrc._kernels.dictionary.class_scores import report
from fastsrc._kernels.dictionary.hold_out import hold_out, put_back
from fastsrc._kernels.dictionary.sub_gram import chosen_gram, stretch
from fastsrc._kernels.dictionary.types import Atoms, Output, Queries, Workspace
from fastsrc._kernels.linalg.min_norm import minimum_norm
from fastsrc._kernels.screening.routes import SOLVED, TO_ITERATE, UNDECIDED, Routing, should_iterate
from fastsrc._kernels.screening.selection import SavedEntries, Screening, augment, restore, select
from fastsrc._kernels.support.buffers import grown, square_in


@entry_point
def screen(
    atoms: Atoms,
    queries: Queries,
    work: Workspace,
    out: Output,
    s: int,
    options: Screening,
    routing: Routing,
) -> None:
    """Select, factor and score a chunk's unsolved queries, or route them TO_ITERATE."""
    atoms, queries, work, out = borrowed((atoms, queries, work, out))
    gram_buffer = factor_buffer = np.empty(0, np.float64)
    routes, saved = routing.routes, SavedEntries(work.partition.above, work.partition.below)
    for entry in range(len(queries.row)):
        if routes[entry] == SOLVED or out.cancelled[0]:
            continue
        query = hold_out(atoms, queries, entry, work)
        size = select(atoms, queries, query, work, out, s, options.pad)
        if routes[entry] == UNDECIDED and should_iterate(routing, atoms.rows, work.found, size):
            routes[entry] = TO_ITERATE
            put_back(atoms, query, work)
            continue

        gram_buffer, factor_buffer = grown(gram_buffer, size), grown(factor_buffer, size)
        gram, factor = square_in(gram_buffer, size), square_in(factor_buffer, size)
        if size > 0:
            chosen_gram(atoms, query, work, size, gram, factor)
        if atoms.has_lengths:
            stretch(atoms.lengths, work.found, size, gram, work.cosines)
        augment(gram, size, work.cosines, options.ridge, saved)
        coef, pivot = minimum_norm(gram, size, factor)
        restore(gram, size, saved)
        for a in range(size if atoms.has_lengths else 0):
            coef[a] *= atoms.lengths[work.found[a]]

        out.least_pivot[entry] = pivot
        report(atoms, queries, query, work, gram, coef, size, options.by_angle, out, entry)
        routes[entry] = SOLVED
        put_back(atoms, query, work)
