"""Sparse representation by screening."""

from dataclasses import dataclass, replace
from typing import Any

from fastsrc._checks import check_flag, check_number, keyword, warn
from fastsrc._methods.sparse_coding import RULES, SparseMethod
from fastsrc._options import option
from fastsrc._training.training import Training


@dataclass(frozen=True, kw_only=True)
class Screen(SparseMethod):
    """Fit each query by minimum-norm least squares on the s atoms most similar to it.

    Parameters
    ----------
    s : int, "auto" or None
        How many atoms to keep. "auto" is min(t / ln t, m) for t atoms and m features, with
        m / 3 on a table and without a ridge. None is no cap.
    ridge : float
        The multiple of the identity that is added to the atoms' Gram matrix.
    pad : bool
        Fill up to s with atoms whose cosine is zero or negative, as the paper does.
    rule : {"angle", "residual"}
        Score a class by the angle or by the distance between the query and its part of the fit.

    Examples
    --------
    >>> from fastsrc import Screen
    >>> Screen(s=10)
    Screen(s=10, ridge=0, pad=False, rule='angle')
    """

    _name = "screen"
    _remedy = "their iterative solves stalled, so pass a smaller s or a ridge"
    _nested = ("s",)

    ridge: float = option(0, "penalty on the coefficients", check_number)
    pad: bool = option(False, "fill up to s with unrelated atoms", check_flag)
    rule: str = option("angle", "how a class is scored", choices=RULES)

    def _sparsity(self, t: int, m: int, is_table: bool) -> int:
        """As s nears m, the fit becomes exact and says nothing."""
        return super()._sparsity(t, m // 3 if is_table and not self.ridge else m, is_table)

    def _advise(self, data: Training, s: int) -> None:
        if not data.own_offsets and s >= data.n_features > 1 and self.ridge == 0:
            warn(
                f"screening keeps {keyword('s', s)} atoms for {data.n_features} features, "
                "so the fit is exact "
                "and says little about the class; it needs a smaller s or ridge, "
                f"so pass {keyword('ridge', 1)}"
            )

    def _for_atoms_divided_by(self, length: float) -> "Screen":
        return replace(self, ridge=self.ridge / length / length)

    def _solver(self, labels_only: bool = False) -> Any:
        from fastsrc._solvers.sparse_coding.screening import Screening, ScreeningSolver

        by_angle = self.rule == "angle"
        return ScreeningSolver(Screening(float(self.ridge), bool(self.pad), by_angle, labels_only))
