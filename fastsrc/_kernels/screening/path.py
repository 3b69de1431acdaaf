"""Screening at many values of s. Sorted best first, the atoms of each s are a prefix of the
next, and so is their Cholesky factor."""

import numpy as np

from fastsrc._constants import TIE, Integers
from fastsrc._jit.borrowing import borrowed
from fastsrc._jit.decorators import entry_point
from fastsrc._kernels.dictionary.class_scores import report
from fastsrc._kernels.dictionary.cosines import query_cosines
from fastsrc._kernels.dictionary.hold_out import hold_out, put_back
from fastsrc._kernels.dictionary.sub_gram import chosen_gram
from fastsrc._kernels.dictionary.types import Atoms, Output, Queries, Workspace
from fastsrc._kernels.linalg.cholesky import factor_in_order, least_pivot
from fastsrc._kernels.linalg.min_norm import minimum_norm, solve_factored
from fastsrc._kernels.linalg.top_k import keep_top, sort_best_first
from fastsrc._kernels.screening.labels_only import only_class, report_class
from fastsrc._kernels.screening.selection import (
    SavedEntries,
    Screening,
    augment,
    n_mixed_best,
    restore,
)
from fastsrc._kernels.support.buffers import grown, square_in, zeros


@entry_point
def screen_nested(
    atoms: Atoms,
    queries: Queries,
    work: Workspace,
    out: Output,
    levels: Integers,
    options: Screening,
) -> None:
    """Score a chunk of queries at each of the ascending sparsity ``levels``."""
    atoms, queries, work, out = borrowed((atoms, queries, work, out))
    gram_buffer = factor_buffer = spare_buffer = np.empty(0, np.float64)
    ridge, pad, by_angle = options.ridge, options.pad, options.by_angle
    saved = SavedEntries(work.partition.above, work.partition.below)
    for position in range(len(queries.row)):
        query = hold_out(atoms, queries, position, work)
        count = query_cosines(atoms, queries, query, work, levels[-1], pad)
        crowd = n_mixed_best(atoms.labels, work, count)
        most = keep_top(work.found, work.cosines, count, levels[-1], work.partition)
        label = only_class(atoms.labels, work, most, options)
        if label >= 0:  # every level keeps the best atom
            for level in range(len(levels)):
                report_class(label, out, position * len(levels) + level)
            put_back(atoms, query, work)
            continue
        sort_best_first(work.found, work.cosines, most)

        gram_buffer, factor_buffer = grown(gram_buffer, most), grown(factor_buffer, most)
        gram, factor = square_in(gram_buffer, most), square_in(factor_buffer, most)
        if most > 0:
            chosen_gram(atoms, query, work, most, gram, factor)
        inverse = zeros(most)
        augment(gram, most, work.cosines, ridge, saved)
        n_safe = factor_in_order(gram, most, factor, inverse)
        restore(gram, most, saved)

        for level in range(len(levels)):
            size, entry = min(levels[level], most), position * len(levels) + level
            if size <= n_safe:
                coef = solve_factored(factor, inverse, size, most)
                out.least_pivot[entry] = least_pivot(inverse, size)
            else:
                spare_buffer = grown(spare_buffer, size)
                augment(gram, size, work.cosines, ridge, saved)
                coef, out.least_pivot[entry] = minimum_norm(
                    gram, size, square_in(spare_buffer, size)
                )
                restore(gram, size, saved)
            if crowd > levels[level]:
                out.status[entry] = TIE
            report(atoms, queries, query, work, gram, coef, size, by_angle, out, entry)
        put_back(atoms, query, work)
