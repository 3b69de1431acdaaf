"""The cosines between active atoms and candidates, without the held-out coordinates."""

from typing import Any

from numpy.typing import NDArray

from fastsrc._jit.decorators import step_kernel
from fastsrc._kernels.active_set.chains import add_cosines, chain
from fastsrc._kernels.active_set.factor import (
    FIRST_REMOVED,
    PANEL,
    SCALE,
    SECOND_REMOVED,
    ActiveSet,
    project,
)
from fastsrc._kernels.active_set.survey import Problem
from fastsrc._kernels.dictionary.types import COUNT_GRAM, NO_GRAM, Workspace
from fastsrc._kernels.support.buffers import as_int, inner
from fastsrc._kernels.support.simd import (
    LANES,
    gather,
    load,
    pick,
    prefetch,
    repeat,
    splat,
    store,
)

_CACHED_ATOMS = 400  # the counts of so many stay in a core's own cache


@step_kernel
def fill_next_row(problem: Problem, chosen: ActiveSet, column: int, has_all: bool) -> None:
    """Make the next row of ``columns``, for `enter`, from a candidate's cosines with the others.

    With ``has_all``, the columns are all the atoms in order.
    """
    atoms, query, _, survey = problem
    j, width = as_int(chosen.candidates[column]), chosen.now[0]["width"]
    row, scale = chosen.columns[chosen.now[0]["active"]], chosen.by_column[SCALE]
    if query.gram_kind == COUNT_GRAM and len(atoms.scale) > _CACHED_ATOMS:
        _prefetch_row(atoms.counts[j], chosen)
    project(chosen, column)
    if query.gram_kind == COUNT_GRAM:
        _corrected_row(atoms.counts[j], chosen, column, has_all)
    elif query.gram_kind != NO_GRAM:
        _corrected_row(atoms.gram[j], chosen, column, has_all)
    elif atoms.is_table:
        for i in range(width):
            row[i] = (
                inner(atoms.table[j], atoms.table[chosen.candidates[i]]) * scale[i] * scale[column]
                - row[i]
            )
    else:
        for i in range(0, width, LANES):
            store(row, i, splat(0.0) - load(row, i))
        add_cosines(survey.chains, atoms.rows, j, scale[column], survey.column_after, row)


@step_kernel
def _prefetch_row(products: NDArray[Any], chosen: ActiveSet) -> None:
    for i in range(chosen.now[0]["width"]):
        prefetch(products, chosen.candidates[i])


@step_kernel
def _corrected_row(products: NDArray[Any], chosen: ActiveSet, column: int, has_all: bool) -> None:
    """Holding out a coordinate is a rank-one correction of the products that all queries share."""
    by_column, row = chosen.by_column, chosen.columns[chosen.now[0]["active"]]
    scale, first, second = by_column[SCALE], by_column[FIRST_REMOVED], by_column[SECOND_REMOVED]
    own_scale, own_first, own_second = (
        repeat(scale, column),
        repeat(first, column),
        repeat(second, column),
    )
    is_corrected = first[column] != 0.0 or second[column] != 0.0
    for j in range(0, chosen.now[0]["width"], LANES):
        product = load(products, j) if has_all else pick(products, chosen.candidates, j)
        if is_corrected:
            product -= own_first * load(first, j) + own_second * load(second, j)
        store(row, j, product * own_scale * load(scale, j) - load(row, j))


@step_kernel
def fill_panel(problem: Problem, chosen: ActiveSet, size: int, i: int, count: int) -> None:
    """The cosines of so many active atoms with a register of the ``count`` in ``work.found``."""
    atoms, query, work, survey = problem
    for spare in range(count, i + LANES):
        work.found[spare] = work.found[i]
    if query.gram_kind == COUNT_GRAM:
        _corrected_panel(atoms.counts, work, chosen, size, i)
    elif query.gram_kind != NO_GRAM:
        _corrected_panel(atoms.gram, work, chosen, size, i)
    else:
        for p in range(size):
            store(chosen.knots[p], PANEL, splat(0.0))
        for lane in range(min(LANES, count - i)):
            j = as_int(work.found[i + lane])
            if atoms.is_table:
                for p in range(size):
                    other = chosen.atoms[p]
                    product = inner(atoms.table[j], atoms.table[other])
                    chosen.knots[p, PANEL + lane] = product * work.scale[j] * work.scale[other]
                continue
            chain(survey.chains, atoms.rows, j, work.scale[j], query.held_out)
            if size > 0:
                column = chosen.knots[:, PANEL + lane]
                add_cosines(survey.chains, atoms.rows, j, work.scale[j], survey.row_after, column)


@step_kernel
def _corrected_panel(
    products: NDArray[Any], work: Workspace, chosen: ActiveSet, size: int, i: int
) -> None:
    found, first, second = load(work.found, i), work.removed[0], work.removed[1]
    scale = gather(work.scale, found)
    own_first, own_second = gather(first, found), gather(second, found)
    for p in range(size):
        j = as_int(chosen.atoms[p])
        product = gather(products[j], found) - own_first * repeat(first, j)
        product -= own_second * repeat(second, j)
        store(chosen.knots[p], PANEL, product * scale * repeat(work.scale, j))
