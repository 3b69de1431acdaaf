"""Sparse representation by screening."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from fastsrc._checks import check_flag, check_number, warn
from fastsrc._inputs.task import Task
from fastsrc._kernels.atoms import Atoms, Queries
from fastsrc._kernels.nested_screening import screen_nested
from fastsrc._kernels.scoring import Output
from fastsrc._kernels.screening import screen
from fastsrc._methods.sparse import Scratch, SparseMethod


@dataclass(frozen=True, kw_only=True)
class Screen(SparseMethod):
    """Fit each query by minimum-norm least squares on the s atoms most similar to it.

    Parameters
    ----------
    s : int, "auto" or None
        How many atoms to keep. "auto" is min(t / ln t, m) for t atoms and m features, and
        None is no cap.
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
    _nested = ("s",)

    s: int | str | None = "auto"
    ridge: float = 0
    pad: bool = False
    rule: str = "angle"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("ridge", self.ridge)
        check_flag("pad", self.pad)

    def _advise(self, task: Task, s: int) -> None:
        if task.kind == "features" and s >= task.n_features and self.ridge == 0:
            warn(
                f"screening keeps s={s} atoms for {task.n_features} features, so the fit is exact "
                "and says little about the class; pass a smaller s or ridge=1"
            )

    def _for_atoms_divided_by(self, length: float) -> "Screen":
        return replace(self, ridge=self.ridge / length / length)

    def _solve(
        self,
        atoms: Atoms,
        queries: Queries,
        scratch: Scratch,
        out: Output,
        limits: NDArray[np.float64],
    ) -> None:
        ridge, pad, by_angle = float(self.ridge), bool(self.pad), self.rule == "angle"
        if len(limits) == 1:
            screen(atoms, queries, scratch.work, out, int(limits[0, 0]), ridge, pad, by_angle)
        else:
            levels = limits[:, 0].astype(np.int64)
            screen_nested(atoms, queries, scratch.work, out, levels, ridge, pad, by_angle)

    def _seconds(self, reach: NDArray[np.float64], s: int) -> NDArray[np.float64]:
        size = s if self.pad else np.minimum(reach, s)
        return 1e-6 + 3e-9 * reach + size * size * (1.5e-9 + 1e-11 * size)
