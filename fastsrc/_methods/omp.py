"""Sparse representation by orthogonal matching pursuit."""

from dataclasses import dataclass

from fastsrc._checks import check_number
from fastsrc._methods.sparse_coding import SparseMethod
from fastsrc._solvers.sparse_coding.active_set import PursuitSolver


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

    def _solver(self) -> PursuitSolver:
        return PursuitSolver(self.rule == "angle")
