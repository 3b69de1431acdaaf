"""Screening by factoring the chosen atoms' Gram matrix."""

from fastsrc._constants import Vector
from fastsrc._jit.decorators import inlined_kernel
from fastsrc._kernels.dictionary.class_scores import report
from fastsrc._kernels.dictionary.sub_gram import chosen_gram, stretch
from fastsrc._kernels.dictionary.types import Atoms, Output, Queries, Query, Workspace
from fastsrc._kernels.linalg.min_norm import minimum_norm
from fastsrc._kernels.screening.selection import SavedEntries, Screening, augment, restore
from fastsrc._kernels.support.buffers import square_in


@inlined_kernel
def solve_directly(
    atoms: Atoms,
    queries: Queries,
    query: Query,
    work: Workspace,
    out: Output,
    size: int,
    options: Screening,
    buffers: tuple[Vector, Vector],
) -> None:
    """Solve and report on ``work.found[:size]``. Each buffer has room for their Gram matrix."""
    gram, factor = square_in(buffers[0], size), square_in(buffers[1], size)
    saved, entry = SavedEntries(work.partition.above, work.partition.below), query.position
    if size > 0:
        chosen_gram(atoms, query, work, size, gram, factor)
    if atoms.has_lengths:
        stretch(atoms.lengths, work.found, size, gram, work.cosines)
    augment(gram, size, work.cosines, options.ridge, saved)
    coef, out.least_pivot[entry] = minimum_norm(gram, size, factor)
    restore(gram, size, saved)
    for a in range(size if atoms.has_lengths else 0):
        coef[a] *= atoms.lengths[work.found[a]]
    report(atoms, queries, query, work, gram, coef, size, options.by_angle, out, entry)
