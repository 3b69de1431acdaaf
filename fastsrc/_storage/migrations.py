"""Spell out, in the parts of an older file, the defaults that it was saved under."""

from dataclasses import replace
from typing import Any

from fastsrc._inputs.reading_options import ReadingOptions
from fastsrc._methods.base import Method
from fastsrc._methods.omp import OMP
from fastsrc._methods.screen import Screen
from fastsrc._tasks import TASKS


def to_version_3(parts: dict[str, Any]) -> None:
    """Numbers were fitted as they came, and screening kept up to as many atoms as columns."""
    given, targets = parts["observations"], parts["targets"]
    if TASKS[parts["task"]].is_quantity:
        targets["is_bounded"] = False

    def pinned(method: Method, reading: ReadingOptions) -> Method:
        is_alone = given.attributes is not None and reading.feature_weight == 1
        is_affected = isinstance(method, Screen) and method.s == "auto" and not method.ridge
        if not is_affected or (parts["reading"].is_graph and not is_alone):
            return method
        t = int((targets["numbers"] >= 0).sum())
        m = (given.attributes if is_alone else given.matrix).shape[1]
        return replace(method, s=OMP()._sparsity(t, m, is_table=True))  # type: ignore[type-var]

    parts["method"] = pinned(parts["method"], parts["reading"])
    for member in parts["fit"].get("members", ()):
        member["method"] = pinned(member["method"], member["reading"])
