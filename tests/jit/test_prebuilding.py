"""Machine code that is built with the package: that it is whole, and that it travels."""

import platform
import shutil
import subprocess
import sys
import tomllib

import pytest

from fastsrc import _portable
from fastsrc._jit import gate, target
from tests.helpers import ROOT, run_python
from tests.jit.test_cache import TINY_SCRIPT, copy_package, misses

GAPS = """
import importlib, pkgutil, warnings, numpy as np, fastsrc._kernels
from fastsrc._features import base
from fastsrc._methods.names import METHODS
from fastsrc._methods.warmup import compile_share
from tests.datasets import load_graph, sparse_blockmodel
warnings.simplefilter("ignore")
found = pkgutil.walk_packages(fastsrc._kernels.__path__, "fastsrc._kernels.")
modules = [importlib.import_module(each.name) for each in found if ".backend" not in each.name]
kernels = {f for module in modules for f in vars(module).values() if hasattr(f, "signatures")}
compile_share()
built = {f: len(f.signatures) for f in kernels}
for A, y in (load_graph("sbm_40"), sparse_blockmodel(120)):
    X, known = np.random.default_rng(0).random((len(y), 3), np.float32), dict(enumerate(y[:35]))
    for method in METHODS:
        for base.MANY_ROWS in (20_000, 30):
            fastsrc.predict_vertices(A, known, method, features=X)
        fastsrc.loo(A, known, method, vertices=[0])
print(sorted(f.__name__ for f in kernels if len(f.signatures) > built[f] or not built[f]))
"""

needs_portable = pytest.mark.skipif(not target.portable_processor(), reason="no portable target")


@pytest.mark.slow
def test_every_kernel_that_a_default_call_reaches_is_prebuilt():
    run = run_python("-c", GAPS)
    assert run.stdout.strip() == "['screen_nested']", run.stderr  # which only a curve reaches


def test_an_install_gets_a_numba_that_is_supported():
    needed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    major, minor = gate._NEWEST_TESTED
    assert f"numba>=0.61,<{major}.{minor + 1}" in needed


@needs_portable
@pytest.mark.slow
def test_portable_code_runs_only_where_the_features_are(tmp_path):
    copy_package(tmp_path)
    assert misses(tmp_path, **_portable.settings(platform.machine())) == 1
    (tmp_path / "cache/fastsrc").rename(tmp_path / "fastsrc/_prebuilt")
    assert misses(tmp_path) == 0
    if platform.machine() == "x86_64":
        assert misses(tmp_path, NUMBA_CPU_NAME="x86-64", NUMBA_CPU_FEATURES="+sse2") == 1


@needs_portable
@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("qemu-x86_64"), reason="needs QEMU's user mode, qemu-user")
def test_portable_code_runs_on_another_model(tmp_path):
    copy_package(tmp_path)
    misses(tmp_path, **_portable.settings("x86_64"))
    (tmp_path / "cache/fastsrc").rename(tmp_path / "fastsrc/_prebuilt")
    script = TINY_SCRIPT + "import llvmlite.binding as llvm; print(llvm.get_host_cpu_name())"
    command = ["qemu-x86_64", "-cpu", "Haswell", sys.executable, "-c", script]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert run.stdout.split() == ["[-1.0]", "0", "haswell"], run.stderr
