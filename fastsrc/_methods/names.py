"""The table of method names."""

from dataclasses import fields
from importlib import import_module
from typing import Any

from fastsrc._checks import check_choice, listed
from fastsrc._methods.base import MethodOptions

# By public class name, so that only the method in use is imported.
METHODS = {
    "screen": "Screen",
    "l1": "L1",
    "omp": "OMP",
    "svm": "SVM",
    "lssvm": "LSSVM",
    "linear": "Linear",
    "auto": "Auto",
}


def names_of(options: Any) -> list[str]:
    """The field names of a dataclass."""
    return [field.name for field in fields(options)]


def build_method(method: Any, options: dict[str, Any], general: list[str]) -> MethodOptions:
    """A method from its name and options; ``general`` are the call's other keywords."""
    is_instance = isinstance(method, MethodOptions)
    if not is_instance:
        if not isinstance(method, str):
            raise TypeError(
                f"method must be one of {listed(METHODS)} or an instance such as Screen(s=10), "
                f"not {method!r}"
            )
        check_choice("method", method, METHODS)
    kind = type(method) if is_instance else getattr(import_module("fastsrc"), METHODS[method])
    valid = f"its options are {', '.join(names_of(kind))}, and the call's are {', '.join(general)}"
    if unknown := [name for name in options if name not in names_of(kind)]:
        raise TypeError(f'method "{kind._name}" has no option {listed(unknown)}; {valid}')
    if is_instance and options:
        raise TypeError(f"pass {listed(options)} inside {kind.__name__}(), not beside it; {valid}")
    return method if is_instance else kind(**options)
