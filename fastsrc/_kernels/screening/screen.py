"""Screening: fit each query by least squares on the s atoms most similar to it."""

import numpy as np

from fastsrc._jit.borrowing import borrowed
from fastsrc._jit.decorators import entry_point
from fastsrc._kernels.dictionary.hold_out import hold_out, put_back
from fastsrc._kernels.dictionary.types import Atoms, Output, Queries, Workspace
from fastsrc._kernels.screening.direct import solve_directly
from fastsrc._kernels.screening.iterative import solve_iteratively
from fastsrc._kernels.screening.labels_only import only_class, report_class
from fastsrc._kernels.screening.routes import Routing, iteration_budget
from fastsrc._kernels.screening.selection import Screening, select
from fastsrc._kernels.support.buffers import grown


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
    """Select, solve and score a chunk of queries."""
    atoms, queries, work, out = borrowed((atoms, queries, work, out))
    gram_buffer = factor_buffer = np.empty(0, np.float64)
    for entry in range(len(queries.row)):
        if out.cancelled[0]:
            break
        query = hold_out(atoms, queries, entry, work)
        size = select(atoms, queries, query, work, out, s, options)
        label = only_class(atoms.labels, work, size, options)
        if label >= 0:
            report_class(label, out, entry)
        else:
            budget = iteration_budget(routing, atoms.rows, work.found, size)
            can_factor = size <= routing.most_to_factor
            is_solved = budget > 0 and solve_iteratively(
                atoms, queries, query, work, out, size, options, budget, can_factor
            )
            if not is_solved and not out.cancelled[0]:
                if budget > 0:  # iterating has reordered the atoms
                    select(atoms, queries, query, work, out, s, options)
                gram_buffer, factor_buffer = grown(gram_buffer, size), grown(factor_buffer, size)
                buffers = borrowed((gram_buffer, factor_buffer))
                solve_directly(atoms, queries, query, work, out, size, options, buffers)
        put_back(atoms, query, work)
