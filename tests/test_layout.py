"""Imports point one way, and Numba's internals stay in one folder."""

import ast
import re
from graphlib import TopologicalSorter

import pytest

from fastsrc._jit.fingerprint import COMPILED_PARTS
from fastsrc._tasks import TASKS
from tests.helpers import ROOT

# Each may import only from those before it.
LAYERS = (
    "_constants _portable _memo _checks _options _jit _kernels _runtime _inputs _display _tasks "
    "_features _training _solvers _methods _ensembles _promises _storage _api "
    "_files _estimators _paper _cli"
).split()


def imports_of(part):
    """The dotted names that a file or a folder of the package imports."""
    path = ROOT / "fastsrc" / part.removesuffix(".py")
    for file in [*path.rglob("*.py")] or [path.with_suffix(".py")]:
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                yield from (f"{node.module}.{alias.name}" for alias in node.names)
            elif isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)


def own_parts(part):
    return {name.split(".")[1] for name in imports_of(part) if name.startswith("fastsrc._")}


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_down(layer):
    assert own_parts(layer) <= set(LAYERS[: LAYERS.index(layer) + 1])


@pytest.mark.parametrize("part", COMPILED_PARTS)
def test_the_fingerprint_covers_all_that_kernels_import(part):
    assert own_parts(part) <= {name.removesuffix(".py") for name in COMPILED_PARTS}


@pytest.mark.parametrize("layer", sorted(set(LAYERS) - {"_jit"}))
def test_only_jit_imports_the_compiler(layer):
    assert not [name for name in imports_of(layer) if name.startswith(("numba", "llvmlite"))]


def test_imports_have_no_circle():
    """Those inside functions count too. The package's own lazy names are left out."""
    files = {
        ".".join(file.relative_to(ROOT).with_suffix("").parts): file
        for file in (ROOT / "fastsrc").rglob("*.py")
    }
    graph = {}
    for module, file in files.items():
        names = list(imports_of(str(file.relative_to(ROOT / "fastsrc"))))
        graph[module] = {*names, *(name.rpartition(".")[0] for name in names)} & files.keys()
    assert len(list(TopologicalSorter(graph).static_order())) == len(files)


def test_only_a_task_tests_its_name():
    tests = re.compile("|".join(f'[=!]= "{name}"' for name in TASKS))
    files = (ROOT / "fastsrc").rglob("*.py")
    assert [file.name for file in files if tests.search(file.read_text("utf-8"))] == []
