"""Sparse representation by orthogonal matching pursuit."""

from dataclasses import dataclass
from typing import Any

from fastsrc._checks import check_number
from fastsrc._methods.sparse_coding import RULES, SparseMethod
from fastsrc._options import option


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

    eps: float = option(0, "stop at this residual", check_number)
    rule: str = option("residual", "how a class is scored", choices=RULES)

    def _solver(self, labels_only: bool = False) -> Any:
        from fastsrc._solvers.sparse_coding.active_set import PursuitSolver

        return PursuitSolver(self.rule == "angle")
