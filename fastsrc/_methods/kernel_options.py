"""The options that the SVM and the LS-SVM share."""

from dataclasses import dataclass

from fastsrc._checks import check_positive
from fastsrc._methods.base import Method
from fastsrc._options import option
from fastsrc._solvers.kernel_machines.kernel_functions import check_kernel


@dataclass(frozen=True, kw_only=True)
class KernelMachine(Method):
    """A cost of misfits, and a kernel function."""

    C: float = option(1, "cost of a misfit", check_positive)
    kernel: str = option("rbf", "the kernel function", choices=("rbf", "linear", "poly"))
    gamma: float | str = option("scale", "the kernel's scale, or scale")
    degree: int = option(3, "of the poly kernel")
    coef0: float = option(1, "of the poly kernel")

    def __post_init__(self) -> None:
        super().__post_init__()
        check_kernel(self.kernel, self.gamma, self.degree, self.coef0)
