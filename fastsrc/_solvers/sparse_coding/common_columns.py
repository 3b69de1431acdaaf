"""Find the columns that very many atoms have, and sort them into groups for the kernels."""

import numpy as np

from fastsrc._constants import ROUNDING, Flags, Integers, Vector
from fastsrc._kernels.dictionary.types import Atoms
from fastsrc._kernels.support.buffers import Sparse

LEAST_SIZE = 1000  # atoms; a shorter column is as quickly read whole
GAIN = 4  # a common column has this many times the atoms that a query reads of it
FEWEST_QUERIES = 200  # that repay the sorting


def with_common_columns(atoms: Atoms, s: int) -> Atoms:
    """The same atoms, with those columns common of which codes of s atoms need only a few."""
    is_common, groups, sizes = _grouped(atoms, s)
    if not is_common.any():
        return atoms
    starts, indices, values = atoms.columns
    column = np.repeat(np.arange(len(is_common)), np.diff(starts))
    entries = np.flatnonzero(is_common[column])
    ties, own = _ties(groups, sizes), indices[entries]
    order = np.arange(len(indices))
    order[entries] = entries[np.lexsort(np.stack([own, ties[own], column[entries]]))]
    columns = Sparse(starts, indices[order], values[order])
    runs = np.zeros((len(order), 3), np.uint32)
    own, is_last = columns.indices[entries], np.diff(column[entries], append=-1) != 0
    for run, key in enumerate((groups, ties, atoms.labels)):
        is_last |= np.diff(key[own], append=0) != 0
        ends = np.flatnonzero(is_last) + 1
        runs[entries, run] = np.repeat(ends, np.diff(ends, prepend=0)) - np.arange(len(own))
    return atoms._replace(rows=_common_first(atoms.rows, is_common), columns=columns, runs=runs)


def _grouped(atoms: Atoms, s: int) -> tuple[Flags, Integers, Vector]:
    """The common columns, each atom's group, and its first entry in them at unit norm.

    From the longest on, each column splits the groups, unless that would leave too many.
    """
    starts, indices, values = atoms.columns
    lengths, count = np.diff(starts), 0
    is_common, groups = np.zeros(len(lengths), bool), np.zeros(len(atoms.scale), np.int64)
    firsts, long = np.zeros(len(groups)), np.flatnonzero(lengths >= LEAST_SIZE)
    for c in long[np.argsort(-lengths[long], kind="stable")]:
        if GAIN * (s + 2) * (count + 1) > lengths[c]:
            break
        own, weights = indices[starts[c] : starts[c + 1]], values[starts[c] : starts[c + 1]]
        units = np.where(firsts[own] > 0, firsts[own], abs(weights))
        kinds, kind = np.unique(groups[own] + 1j * (weights / units), return_inverse=True)
        if GAIN * (s + 2) * (count + len(kinds)) <= lengths[c]:
            is_common[c], groups[own], firsts[own] = True, count + 1 + kind, units
            count += len(kinds)
    return is_common, groups, firsts * atoms.scale


def _ties(groups: Integers, sizes: Vector) -> Integers:
    """Each atom's rank by group and by falling size, where rounding makes no difference."""
    order = np.lexsort([-sizes, groups])
    groups, sizes, ranks = groups[order], sizes[order], np.zeros(len(order), np.int64)
    is_new = (groups[1:] != groups[:-1]) | (sizes[1:] < sizes[:-1] * (1 - ROUNDING))
    ranks[order[1:]] = is_new.cumsum()
    return ranks


def _common_first(rows: Sparse, is_common: Flags) -> Sparse:
    row = np.repeat(np.arange(len(rows.starts) - 1), np.diff(rows.starts))
    order = np.argsort(2 * row + ~is_common[rows.indices], kind="stable")
    return Sparse(rows.starts, rows.indices[order], rows.values[order])
