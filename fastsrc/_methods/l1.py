"""Sparse representation by the l1 homotopy."""

from dataclasses import dataclass, replace
from typing import Any

from fastsrc._checks import check_flag, check_number
from fastsrc._methods.sparse_coding import RULES, SparseMethod
from fastsrc._options import option


@dataclass(frozen=True, kw_only=True)
class L1(SparseMethod):
    """Follow the lasso path of ½‖x − Xβ‖² + λ‖β‖₁ down to the first of three limits.

    A plain lasso is ``L1(lam=..., s=None, eps=0)``.

    Parameters
    ----------
    s : int, "auto" or None
        Stop just before the support first exceeds this. "auto" is as for `Screen`.
    eps : float
        Stop where the residual has this norm.
    lam : float
        Stop at this λ. scikit-learn's ``alpha`` is ``lam / m`` for m features.
    positive : bool
        Allow no negative coefficient.
    rule : {"residual", "angle"}
        As for `Screen`.
    robust : bool
        For queries with corrupted coordinates. Add an atom of no class for each coordinate, and
        take their part of the fit from the query before the classes are scored. ``s`` counts
        these atoms too, and "auto" allows a further one for every two coordinates.

    Examples
    --------
    >>> from fastsrc import L1
    >>> L1(lam=0.01, eps=0)
    L1(s='auto', eps=0, lam=0.01, positive=False, rule='residual', robust=False)
    """

    _name = "l1"
    _remedy = "their paths hit the step cap, so raise lam or eps"
    _nested = ("s", "eps", "lam")

    eps: float = option(0.05, "stop at this residual", check_number)
    lam: float = option(0, "stop at this penalty", check_number)
    positive: bool = option(False, "no negative coefficients", check_flag)
    rule: str = option("residual", "how a class is scored", choices=RULES)
    robust: bool = option(False, "allow for corrupted coordinates", check_flag)

    @property
    def _is_robust(self) -> bool:
        return self.robust

    def _sparsity(self, t: int, m: int, is_table: bool) -> int:
        if self.s == "auto":
            return super()._sparsity(t, m, is_table) + m // 2 * self.robust
        return super()._sparsity(t + m * self.robust, m, is_table)

    def _for_atoms_divided_by(self, length: float) -> "L1":
        return replace(self, lam=self.lam / length)

    def _solver(self, labels_only: bool = False) -> Any:
        from fastsrc._solvers.sparse_coding.active_set import LassoSolver

        return LassoSolver(bool(self.positive), self.rule == "angle")
