"""The arrays that the sparse methods' kernels read and write."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsrc._constants import Flags, Indices, Integers, Marks, Matrix, Vector
from fastsrc._kernels.linalg.top_k import Partition
from fastsrc._kernels.support.buffers import Sparse

Pair = tuple[int, int]

# Where the inner products of all the atoms are: nowhere, in ``counts``, or in ``gram``.
NO_GRAM, COUNT_GRAM, FLOAT_GRAM = range(3)
NO_CLASS = -1
MOST_CORRECTED = 2  # held-out coordinates, for which a Gram matrix can be corrected


class Atoms(NamedTuple):
    """The training rows. The first four fields say which arrays are in use."""

    is_table: bool  # ``table`` stands in for ``columns``
    gram_kind: int
    has_lengths: bool
    is_weighted: bool  # else each row's entries are equal and positive
    rows: Sparse
    columns: Sparse  # the transpose
    table: Matrix  # dense rows of unit norm
    counts: NDArray[np.uint16]  # all inner products, where they are small whole numbers
    gram: Matrix
    scale: Vector  # 1 / norm, or 0 for a zero row
    lengths: Vector  # the norms to code with, at most 1
    labels: Integers  # NO_CLASS for an atom that stands for a corrupted coordinate
    # By entry of a common column: how many from it on are of its group, tied too, and of its class.
    runs: Indices


class Queries(NamedTuple):
    """A chunk of queries. In the index arrays, -1 stands for none."""

    rows: Sparse
    row: Integers  # each query's line of ``rows``
    own_atom: Integers  # the atom that is the query itself, and so is left out
    held_out: Integers  # queries × 2: the start and the stop of the coordinates to remove
    norms: Vector  # the norms that ``eps`` and ``lam`` are measured against
    cosines: Matrix  # queries × atoms, where the atoms are a table


class Query(NamedTuple):
    """One query, after ``hold_out``."""

    position: int
    row: int
    own_atom: int
    held_out: Pair
    scale: float
    gram_kind: int  # the atoms', or NO_GRAM where holding out would cancel its digits


class Workspace(NamedTuple):
    """One thread's arrays."""

    # Per atom, and put back as found after each query.
    scale: Vector  # 1 / norm without the held-out coordinates
    removed: Matrix  # the values at the first of those coordinates, and at the second
    sums: Vector  # 0, until products with a vector gather here
    seen: Flags  # False
    # Per coordinate, and 0 between uses.
    residual: Vector
    slots: Indices
    # A list of coordinates, and one of candidate atoms with what is known of each.
    coordinates: Indices
    found: Indices
    cosines: Vector  # with the query
    partition: Partition


class Limits(NamedTuple):
    """Where to report, in the order that one solve gets there: rising s, falling eps and lam."""

    s: Integers
    eps: Vector
    lam: Vector


class Output(NamedTuple):
    """What a sparse method writes, a row for each query at each of its limits."""

    wants_scores: bool
    wants_codes: bool
    status: Marks
    stop: Marks
    lam: Vector
    scores: Matrix
    concentration: Vector  # the largest class's share of the code's l1 norm
    least_pivot: Vector  # of the solve, which tells how well it is conditioned
    error_bound: Vector  # how far rounding may have moved the difference of two scores
    sizes: Integers  # atoms in the code
    atoms: Indices
    coef: Matrix
    cancelled: Integers  # one item, which another thread sets to end a long solve
