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
    from fastsrc import backend as backend
    from fastsrc import estimators as estimators
    from fastsrc import io as io
    from fastsrc import plot as plot
    from fastsrc import simulate as simulate
    from fastsrc._api.calls import evaluate as evaluate
    from fastsrc._api.calls import loo as loo
    from fastsrc._api.calls import loo_error as loo_error
    from fastsrc._api.calls import predict as predict
    from fastsrc._api.calls import predict_vertices as predict_vertices
    from fastsrc._api.coder import Coder as Coder
    from fastsrc._api.coder import sparse_code as sparse_code
    from fastsrc._api.codes import Codes as Codes
    from fastsrc._api.comparisons import Comparison as Comparison
    from fastsrc._api.comparisons import compare as compare
    from fastsrc._api.curves import Curve as Curve
    from fastsrc._api.curves import loo_curve as loo_curve
    from fastsrc._api.explanations import Explanation as Explanation
    from fastsrc._api.explanations import explain as explain
    from fastsrc._api.loo_results import LOOResult as LOOResult
    from fastsrc._api.models import Model as Model
    from fastsrc._api.models import fit as fit
    from fastsrc._api.models import load as load
    from fastsrc._api.results import Result as Result
    from fastsrc._ensembles.auto import Auto as Auto
    from fastsrc._ensembles.blend import Blend as Blend
    from fastsrc._methods.l1 import L1 as L1
    from fastsrc._methods.linear import Linear as Linear
    from fastsrc._methods.lssvm import LSSVM as LSSVM
    from fastsrc._methods.omp import OMP as OMP
    from fastsrc._methods.regression import Regression as Regression
    from fastsrc._methods.screen import Screen as Screen
    from fastsrc._methods.spread import Spread as Spread
    from fastsrc._methods.svm import SVM as SVM
    from fastsrc._methods.trees import Trees as Trees
    from fastsrc._tasks.multilabel_report import MultilabelReport as MultilabelReport
    from fastsrc._tasks.numeric import NumericReport as NumericReport
    from fastsrc._tasks.reports import Report as Report
    from fastsrc._tasks.reports import Suspects as Suspects

__version__ = "0.5.0"

# Names load at first use, so that importing the package does not load Numba.
_HOMES = {
    "_api.calls": ("evaluate", "loo", "loo_error", "predict", "predict_vertices"),
    "_api.results": ("Result",),
    "_api.loo_results": ("LOOResult",),
    "_tasks.multilabel_report": ("MultilabelReport",),
    "_tasks.numeric": ("NumericReport",),
    "_tasks.reports": ("Report", "Suspects"),
    "_api.models": ("Model", "fit", "load"),
    "_api.codes": ("Codes",),
    "_api.coder": ("Coder", "sparse_code"),
    "_api.curves": ("Curve", "loo_curve"),
    "_api.comparisons": ("Comparison", "compare"),
    "_api.explanations": ("Explanation", "explain"),
    **{module.removeprefix("fastsrc."): (name,) for module, name in _METHODS.values()},
}
_SUBMODULES = ("estimators", "io", "plot", "backend", "simulate")

if not _TYPE_CHECKING:
    # A star must not import scikit-learn, which the estimators need.
    __all__ = sorted([*(name for names in _HOMES.values() for name in names), *_SUBMODULES[1:]])

    def __getattr__(name: str) -> object:
        if name in _SUBMODULES:
            return _import_module(f"fastsrc.{name}")
        for home, names in _HOMES.items():
            if name in names:
                globals()[name] = getattr(_import_module(f"fastsrc.{home}"), name)
                return globals()[name]
        raise AttributeError(f"module 'fastsrc' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *globals()["__all__"]})
