"""Compile the methods' kernels ahead of their use."""

from fastsrc._methods.keywords import build_method
from fastsrc._methods.names import METHODS


def compile_share(share: int = 0, shares: int = 1) -> None:
    """Compile every method, or one of several shares of them for processes to divide."""
    methods = [build_method(name, {}) for name in METHODS]
    for method in [each for each in methods if not each._has_candidates][share::shares]:
        method._compile()
