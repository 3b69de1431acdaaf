"""Label a graph's vertices by sparse representation.

>>> import fastsrc
>>> A, y = fastsrc.simulate.sbm(200, [[0.4, 0.05], [0.05, 0.4]], [0.5, 0.5], rng=0)
>>> fastsrc.loo_error(A, y, method="screen")
0.0
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

from fastsrc._methods.names import METHODS as _METHODS

if _TYPE_CHECKING:
    from fastsrc import backend, io, plot, simulate
    from fastsrc import estimators as estimators
    from fastsrc._evaluation.calls import evaluate, loo, loo_error, predict, predict_vertices
    from fastsrc._evaluation.codes import Codes, sparse_code
    from fastsrc._evaluation.comparisons import Comparison, compare
    from fastsrc._evaluation.curves import Curve, loo_curve
    from fastsrc._evaluation.explanations import Explanation, explain
    from fastsrc._evaluation.models import Model, fit
    from fastsrc._evaluation.reports import Report, Suspects
    from fastsrc._evaluation.results import LOOResult, Result
    from fastsrc._methods.l1 import L1
    from fastsrc._methods.linear import Linear
    from fastsrc._methods.lssvm import LSSVM
    from fastsrc._methods.omp import OMP
    from fastsrc._methods.regression import Regression
    from fastsrc._methods.screen import Screen
    from fastsrc._methods.spread import Spread
    from fastsrc._methods.svm import SVM
    from fastsrc._model_selection.auto import Auto
    from fastsrc._model_selection.blend import Blend

__version__ = "0.2.1"

__all__ = [
    "L1",
    "LSSVM",
    "OMP",
    "SVM",
    "Auto",
    "Blend",
    "Codes",
    "Comparison",
    "Curve",
    "Explanation",
    "LOOResult",
    "Linear",
    "Model",
    "Regression",
    "Report",
    "Result",
    "Screen",
    "Spread",
    "Suspects",
    "backend",
    "compare",
    "evaluate",
    "explain",
    "fit",
    "io",
    "loo",
    "loo_curve",
    "loo_error",
    "plot",
    "predict",
    "predict_vertices",
    "simulate",
    "sparse_code",
]

# Names load at first use, so that importing the package does not load Numba.
_HOMES = {
    "_evaluation.calls": ("evaluate", "loo", "loo_error", "predict", "predict_vertices"),
    "_evaluation.results": ("LOOResult", "Result"),
    "_evaluation.reports": ("Report", "Suspects"),
    "_evaluation.models": ("Model", "fit"),
    "_evaluation.codes": ("Codes", "sparse_code"),
    "_evaluation.curves": ("Curve", "loo_curve"),
    "_evaluation.comparisons": ("Comparison", "compare"),
    "_evaluation.explanations": ("Explanation", "explain"),
    **{module: (name,) for module, name in _METHODS.values()},
}
_SUBMODULES = ("estimators", "io", "plot", "backend", "simulate")

if not _TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in _SUBMODULES:
            return _import_module(f"fastsrc.{name}")
        for home, names in _HOMES.items():
            if name in names:
                globals()[name] = getattr(_import_module(f"fastsrc.{home}"), name)
                return globals()[name]
        raise AttributeError(f"module 'fastsrc' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
