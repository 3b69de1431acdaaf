"""Report the code that row COEF of an active set holds."""

from fastsrc._constants import Matrix
from fastsrc._jit.decorators import inlined_kernel, kernel
from fastsrc._kernels.active_set.factor import COEF, FIT, LABEL, PRODUCT, ActiveSet
from fastsrc._kernels.active_set.survey import Problem
from fastsrc._kernels.dictionary.class_scores import ClassFits, empty_fits, report_fits
from fastsrc._kernels.dictionary.types import Output, Queries
from fastsrc._kernels.support.buffers import fill, inner


@inlined_kernel
def report_code(
    problem: Problem,
    queries: Queries,
    chosen: ActiveSet,
    size: int,
    by_angle: bool,
    out: Output,
    entry: int,
) -> None:
    """Write the scores or the code on the first so many active atoms. It uses ``work.found``."""
    atoms, query, work, _ = problem
    by_row, fits, used = chosen.by_row, empty_fits(out.scores.shape[1]), 0
    if len(fits.products) > 0:  # a call for codes has no classes
        for p in range(size):
            by_row[LABEL, p] = atoms.labels[chosen.atoms[p]]
        _class_fits(chosen.U, by_row, size, fits)
    for p in range(size):
        work.found[used], work.cosines[used] = chosen.atoms[p], by_row[PRODUCT, p]
        by_row[FIT, used] = by_row[COEF, p]
        used += by_row[COEF, p] != 0.0
    report_fits(atoms, queries, query, work, fits, by_row[FIT], used, by_angle, out, entry)


@kernel
def _class_fits(U: Matrix, by_row: Matrix, size: int, fits: ClassFits) -> None:
    """A class's fit is as long as U times its coefficients. It spends the labels."""
    labels, coef, fit = by_row[LABEL], by_row[COEF], by_row[FIT]
    for last in range(size - 1, -1, -1):
        label = labels[last]
        if label < 0.0:
            continue
        fill(fit[: last + 1], 0.0)
        for p in range(last + 1):
            if labels[p] == label:
                labels[p], factor = -1.0, coef[p]
                fits.products[int(label)] += factor * by_row[PRODUCT, p]
                for i in range(p + 1):
                    fit[i] += factor * U[i, p]
        fits.squares[int(label)] = inner(fit[: last + 1], fit)
