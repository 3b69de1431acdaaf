"""Sparse representation by orthogonal matching pursuit."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fastsrc._checks import check_number
from fastsrc._kernels.active_set.omp import pursue
from fastsrc._kernels.dictionary.class_scores import Output
from fastsrc._kernels.dictionary.hold_out import Atoms, Queries
from fastsrc._methods.sparse_coding import SparseMethod
from fastsrc._solvers.sparse_coding.chunks import Scratch


@dataclass(frozen=True, kw_only=True)
class OMP(SparseMethod):
    """Add the atom most correlated with the residual, refit, and repeat.

    Parameters
    ----------
    s : int, "auto" or None
        Stop at this many atoms. "auto" is as for `Screen`.
    eps : float
        Stop once the residual's norm is no larger.
    rule : {"residual", "angle"}
        As for `Screen`.

    Examples
    --------
    >>> from fastsrc import OMP
    >>> OMP(s=5)
    OMP(s=5, eps=0, rule='residual')
    """

    _name = "omp"
    _nested = ("s", "eps")

    s: int | str | None = "auto"
    eps: float = 0
    rule: str = "residual"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("eps", self.eps)

    def _solve(
        self,
        atoms: Atoms,
        queries: Queries,
        scratch: Scratch,
        out: Output,
        limits: NDArray[np.float64],
    ) -> None:
        arrays = atoms, queries, scratch.work, scratch.chosen, out
        scratch.make_room(pursue(*arrays, limits, self.rule == "angle"))
