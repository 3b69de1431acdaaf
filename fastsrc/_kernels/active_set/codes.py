"""Report the code that row COEF of an active set holds."""

from fastsrc._jit.decorators import inlined_kernel, step_kernel
from fastsrc._kernels.active_set.factor import COEF, FIT, LABEL, PANEL, PRODUCT, ActiveSet
from fastsrc._kernels.active_set.survey import Problem
from fastsrc._kernels.dictionary.class_scores import ClassFits, empty_fits, report_fits
from fastsrc._kernels.dictionary.types import Output, Queries
from fastsrc._kernels.linalg.triangular import less_down
from fastsrc._kernels.support.simd import LANES, equal, load, repeat, splat, store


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
        _class_fits(chosen, size, fits)
    for p in range(size):
        work.found[used], work.cosines[used] = chosen.atoms[p], by_row[PRODUCT, p]
        by_row[FIT, used] = by_row[COEF, p]
        used += by_row[COEF, p] != 0.0
    report_fits(atoms, queries, query, work, fits, by_row[FIT], used, by_angle, out, entry)


@step_kernel
def _class_fits(chosen: ActiveSet, size: int, fits: ClassFits) -> None:
    """A class's fit is as long as U times its coefficients. Each class takes a lane in turn."""
    U, by_row = chosen.U, chosen.by_row
    classes, count = by_row[FIT], 0
    for p in range(size):
        for i in range(p + 1, (p | 3) + 1):  # the blocks of four rows reach below the diagonal
            U[i, p] = 0.0
        label = int(by_row[LABEL, p])
        if label >= 0:
            classes[count], count = label, count + (fits.squares[label] == 0.0)
            fits.squares[label] = 1.0
            fits.products[label] += by_row[COEF, p] * by_row[PRODUCT, p]
    for first in range(0, count, LANES):
        for p in range(size):
            is_own = equal(repeat(by_row[LABEL], p), load(classes, first))
            store(chosen.knots[p], PANEL, is_own * repeat(by_row[COEF], p))
        zero = squares = splat(0.0)
        for i in range(0, size, 4):
            fit = zero, zero, zero, zero
            for p in range(i, size):
                fit = less_down(fit, U, i, p, load(chosen.knots[p], PANEL))
            squares += fit[0] * fit[0] + fit[1] * fit[1] + fit[2] * fit[2] + fit[3] * fit[3]
        store(chosen.knots[0], PANEL, squares)
        for lane in range(min(LANES, count - first)):
            fits.squares[int(classes[first + lane])] = chosen.knots[0, PANEL + lane]
