"""What a thread knows of all the atoms, most of which are outside the active set.

Each atom has a *place*. That is its index, or on sparse rows without a Gram matrix, its place in
the `Reach`; an atom that is not reached has a correlation of zero.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsrc._constants import Indices, Integers, Matrix
from fastsrc._jit.decorators import step_kernel
from fastsrc._kernels.active_set.chains import Chains, new_chains
from fastsrc._kernels.active_set.factor import MOST_STEPS
from fastsrc._kernels.active_set.reach import N_ATOMS, Reach, new_reach
from fastsrc._kernels.dictionary.types import NO_GRAM, Atoms, Query, Workspace
from fastsrc._kernels.support.buffers import BLOCK, as_int, row_length, zero_matrix

# Rows of ``by_place``. MERIT ranks the atoms as candidates, and CORRELATION is the last scan's.
COSINE_WITH_QUERY, LENGTH, STANDING, MERIT, CORRELATION, SLACK, NEXT_SLACK, BEST = range(8)
# An atom's standing. An outsider is AWAY from its bound, or ARRIVED there at the present λ, or has
# been RIDING along it, as the twin of an active atom does.
ACTIVE, CANDIDATE, AWAY, ARRIVED, RIDING = range(5)
BUCKETS = 32  # what the rows are padded by


class Survey(NamedTuple):
    """Only the pages that are written take memory, and each kind of scan writes its own."""

    by_place: Matrix
    suspects: Indices  # their places
    wrong_from: Indices  # by suspect: the first step that it would have changed
    history: Integers  # by suspect: two bits of standing for each step
    exact: Matrix  # steps × a register of suspects: their correlations
    factors: NDArray[np.float32]  # active atoms × BLOCK, for a scan of the Gram matrix
    fits: NDArray[np.float32]  # BLOCK × atoms, from that scan
    residuals: Matrix  # coordinates × BLOCK, for a scan without it; zero between scans
    correlations: Matrix  # places × BLOCK, from that scan
    row_after: Indices  # by sparse atom: 0, or 1 + its row, while cosines with the rows are wanted
    column_after: Indices  # by atom: 0, or 1 + its column
    reach: Reach
    chains: Chains


class Problem(NamedTuple):
    """One query, and all that its solve reads besides the active set."""

    atoms: Atoms
    query: Query
    work: Workspace
    survey: Survey


def new_survey(n_atoms: int, n_coordinates: int, n_entries: int) -> Survey:
    """Room for one thread. ``n_entries`` counts those of sparse atoms."""
    room = row_length(n_atoms + BUCKETS)
    suspects, wrong_from, row_after, column_after = np.zeros((4, room), np.uint32)
    return Survey(
        by_place=zero_matrix(BEST + 1, room),
        suspects=suspects,
        wrong_from=wrong_from,
        history=np.zeros(room, np.int64),
        exact=zero_matrix(MOST_STEPS, BLOCK),
        factors=zero_matrix(room, BLOCK // 2).view(np.float32),
        fits=zero_matrix(BLOCK, row_length(room // 2)).view(np.float32),
        residuals=zero_matrix(n_coordinates, BLOCK),
        correlations=zero_matrix(room, BLOCK),
        row_after=row_after,
        column_after=column_after,
        reach=new_reach(n_atoms, n_coordinates, n_entries),
        chains=new_chains(n_atoms, n_coordinates, n_entries),
    )


@step_kernel
def is_local(problem: Problem) -> bool:
    """Whether only the reached atoms have places."""
    return problem.query.gram_kind == NO_GRAM and not problem.atoms.is_table


@step_kernel
def n_places(problem: Problem) -> int:
    """How many atoms have a place."""
    return problem.survey.reach.sizes[N_ATOMS] if is_local(problem) else len(problem.atoms.scale)


@step_kernel
def place_of(problem: Problem, atom: int) -> int:
    """The place of an atom that has one."""
    place_after = problem.survey.reach.place_after
    return as_int(place_after[atom]) - 1 if is_local(problem) else as_int(atom)


@step_kernel
def number_rows(problem: Problem, active: Indices, is_wanted: bool) -> None:
    """Set ``row_after`` for the active atoms, or clear it."""
    for p in range(len(active) * is_local(problem)):
        problem.survey.row_after[active[p]] = (p + 1) * is_wanted


@step_kernel
def list_atoms(problem: Problem, places: Indices, count: int) -> None:
    """Put in ``work.found`` the atoms of the first so many places."""
    for i in range(count):
        place = places[i]
        problem.work.found[i] = problem.survey.reach.atoms[place] if is_local(problem) else place
