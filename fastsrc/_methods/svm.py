"""The support vector machine, one class against another."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from fastsrc._checks import check_choice, check_count, check_positive
from fastsrc._methods.base import Fitted, Method
from fastsrc._methods.kernel_options import KernelMachine
from fastsrc._options import option
from fastsrc._training.training import Training


def _check_class_weight(name: str, weights: Any) -> None:
    if isinstance(weights, Mapping):
        for label, weight in weights.items():
            check_positive(f"{name}[{label!r}]", weight)
    elif weights is not None:
        check_choice(name, weights, ("balanced",))


@dataclass(frozen=True, kw_only=True)
class SVM(KernelMachine):
    """The soft-margin support vector machine with an offset, one-against-one.

    Parameters
    ----------
    C : float
        The cost of violating the margin; ``inf`` is the hard margin.
    kernel : {"rbf", "linear", "poly"}
        exp(−γ‖x − z‖²), x·z, or (γ x·z + coef0)^degree. Ignored with ``kind="kernel"``.
    gamma : float or "scale"
        "scale" is 1 / (m · the variance of all the features' values).
    degree : int
    coef0 : float
    tol : float
        The largest violation of the optimality conditions at which a solve stops.
    max_iter : int, optional
        The cap on one solve's steps; by default 10⁷, or 100 for each atom if that is more.
    class_weight : dict, "balanced" or None
        A factor on C by label. "balanced" is t / (K · the class's size) for t atoms.

    Examples
    --------
    >>> import fastsrc
    >>> method = fastsrc.SVM(kernel="linear")
    >>> fastsrc.predict([[0], [2]], ["a", "b"], [[3]], method).scores
    array([[-2.,  2.]])
    """

    _name = "svm"
    _remedy = "the SVM hit max_iter, so scale the features, lower C or raise max_iter"

    C: float = option(1, "cost of a misfit")
    tol: float = option(1e-3, "stopping tolerance", check_positive)
    max_iter: int | None = option(None, "cap on the steps")
    class_weight: Mapping[Any, float] | str | None = option(
        None, "weigh the classes alike", _check_class_weight, ("balanced",)
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.C != math.inf:
            check_positive("C", self.C)
        if self.max_iter is not None:
            check_count("max_iter", self.max_iter, otherwise=" or None")

    def _fit(self, data: Training) -> Fitted[Any]:
        from fastsrc._methods.fitted_svm import FittedSVM

        return FittedSVM(self, data)

    def _compile(self) -> None:
        Method._compile(SVM())  # these options may not suit the example
