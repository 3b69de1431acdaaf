"""What a method is asked: which rows are atoms, which are queries, and what is held out."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsrc._checks import listed
from fastsrc._inputs.matrices import Rows
from fastsrc._inputs.vertices import Ids


@dataclass(frozen=True)
class Task:
    """Score some rows of ``queries`` against some of ``rows``; the two may be one matrix."""

    kind: str
    rows: Rows
    atom_rows: NDArray[np.int64]  # ascending
    labels: NDArray[np.int64]  # per atom
    classes: NDArray[Any]
    queries: Rows
    query_rows: NDArray[np.int64]
    leave_one_out: bool  # each query is an atom, to be left out

    @property
    def n_classes(self) -> int:
        """The classes that any atom has."""
        return len(self.classes)

    @property
    def own_atom(self) -> NDArray[np.int64]:
        """For each query, the atom that is left out, or -1."""
        if self.leave_one_out:
            return np.searchsorted(self.atom_rows, self.query_rows)
        return np.full(len(self.query_rows), -1)

    @property
    def n_atoms(self) -> int:
        """The atoms that one query can use."""
        return len(self.atom_rows) - self.leave_one_out

    @property
    def n_held_out(self) -> int:
        """The coordinates that a sparse method removes for each query."""
        return self.rows.shape[1] // self.rows.shape[0] if self.kind == "graph" else 0

    @property
    def n_features(self) -> int:
        """The coordinates that are left."""
        return self.rows.shape[1] - self.n_held_out

    def held_out(self) -> NDArray[np.int64]:
        """Queries × 2: the coordinates to remove, or -1."""
        coordinates = np.full((len(self.query_rows), 2), -1)
        for half in range(self.n_held_out):
            coordinates[:, half] = self.query_rows + half * self.rows.shape[0]
        return coordinates

    def class_sizes(self) -> NDArray[np.int64]:
        """Queries × classes: how many atoms each query has of each class."""
        sizes = np.tile(
            np.bincount(self.labels, minlength=self.n_classes), (len(self.query_rows), 1)
        )
        if self.leave_one_out:
            sizes[np.arange(len(sizes)), self.labels[self.own_atom]] -= 1
        return sizes


def vertex_task(
    kind: str,
    rows: Rows,
    numbers: NDArray[np.int64],
    classes: NDArray[Any],
    wanted: NDArray[np.int64],
) -> Task:
    """Score the rows ``wanted``, which are all labelled or all unlabelled, against the others."""
    atom_rows = np.flatnonzero(numbers >= 0)
    leave_one_out = bool(len(wanted) and numbers[wanted[0]] >= 0)
    if leave_one_out and len(atom_rows) < 2:
        raise ValueError("holding out the only labelled vertex leaves no atoms; label at least two")
    return Task(kind, rows, atom_rows, numbers[atom_rows], classes, rows, wanted, leave_one_out)


def wanted_rows(
    vertices: Any, ids: Ids, allowed: NDArray[np.bool_], otherwise: str
) -> NDArray[np.int64]:
    """The rows named by ``vertices=``, or all that are allowed; ``otherwise`` ends the error."""
    if vertices is None:
        return np.flatnonzero(allowed)
    if isinstance(vertices, str) or not isinstance(vertices, Iterable):
        raise TypeError(f"vertices must be a list of vertex ids, such as [{vertices!r}]")
    if getattr(vertices, "dtype", None) == np.bool_:
        raise TypeError("vertices must list vertex ids; for a mask, pass np.flatnonzero(mask)")
    rows = ids.rows(vertices, "vertices")
    if not allowed[rows].all():
        raise ValueError(f"vertices names {listed(ids.of(rows[~allowed[rows]]), 5)}, {otherwise}")
    return rows
