"""Sort a call's keywords into the method's, the reading's and the run's."""

from typing import Any, NamedTuple

from fastsrc._inputs.graphs import Reading
from fastsrc._methods.base import MethodOptions
from fastsrc._methods.names import build_method, names_of
from fastsrc._runtime.scheduler import Running

GENERAL = [*names_of(Reading), *names_of(Running), "vertices"]


class Options(NamedTuple):
    """A call's checked keywords."""

    method: MethodOptions
    reading: Reading
    running: Running
    vertices: Any
    given: dict[str, Any]  # the reading options that the caller named


def split_options(method: Any, keywords: dict[str, Any]) -> Options:
    """Check every keyword, before any work is done."""
    rest = dict(keywords)
    given = {name: rest.pop(name) for name in names_of(Reading) if name in rest}
    running = Running(**{name: rest.pop(name) for name in names_of(Running) if name in rest})
    vertices = rest.pop("vertices", None)
    chosen = build_method(method, rest, GENERAL)
    if running.client is not None and not chosen._uses_clusters:
        raise ValueError(f'method "{chosen._name}" runs on one machine; omit client')
    return Options(chosen, Reading(**given), running, vertices, given)
