"""Sort a call's keywords into the method's, the reading's and the run's."""

from dataclasses import fields
from importlib import import_module
from typing import Any, NamedTuple

from fastsrc._checks import check_choice, listed
from fastsrc._inputs.graphs import Reading
from fastsrc._methods.base import Method
from fastsrc._parallel import Running

# By public class name, so that only the method in use is imported.
METHODS = {"screen": "Screen"}


class Options(NamedTuple):
    """A call's checked keywords."""

    method: Method
    reading: Reading
    running: Running
    vertices: Any


def names_of(options: Any) -> list[str]:
    """The field names of a dataclass."""
    return [field.name for field in fields(options)]


def split_options(method: Any, keywords: dict[str, Any]) -> Options:
    """Check every keyword, before any work is done."""
    rest = dict(keywords)
    reading = Reading(**{name: rest.pop(name) for name in names_of(Reading) if name in rest})
    running = Running(**{name: rest.pop(name) for name in names_of(Running) if name in rest})
    vertices = rest.pop("vertices", None)
    general = [*names_of(Reading), *names_of(Running), "vertices"]
    return Options(build_method(method, rest, general), reading, running, vertices)


def build_method(method: Any, options: dict[str, Any], general: list[str]) -> Method:
    """A method from its name and options; ``general`` are the call's other keywords."""
    is_instance = isinstance(method, Method)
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
