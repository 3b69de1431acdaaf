"""The cache of machine code."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.helpers import ROOT, run_python

SMALL_SCRIPT = "import fastsrc; print(fastsrc.backend.top_s([1, 3, 2], 2), fastsrc.__file__)"


def copy_package(folder):
    shutil.copytree(
        ROOT / "fastsrc", folder / "fastsrc", ignore=shutil.ignore_patterns("__pycache__")
    )


def test_an_edit_to_a_callee_in_a_subfolder_recompiles(tmp_path):
    copy_package(tmp_path)
    cache = {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    assert run_python("-c", SMALL_SCRIPT, cwd=tmp_path, **cache).stdout.startswith("[1 2]")
    callee = tmp_path / "fastsrc/_kernels/linalg/top_k.py"
    callee.write_text(
        callee.read_text().replace("value > values[j - gap]", "value < values[j - gap]")
    )
    assert run_python("-c", SMALL_SCRIPT, cwd=tmp_path, **cache).stdout.startswith("[2 1]")


def test_without_a_writable_cache_folder(tmp_path):
    # Files stand where the folders would go, which stops even root.
    copy_package(tmp_path)
    for blocked in ("fastsrc/_kernels/backend/__pycache__", "home"):
        (tmp_path / blocked).touch()
    nowhere = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(tmp_path / "home"))
    run = run_python("-c", SMALL_SCRIPT, cwd=tmp_path, **nowhere)
    assert run.stdout.startswith(f"[1 2] {tmp_path}"), run.stderr
    assert not list(tmp_path.rglob("*.nbi"))


@pytest.mark.slow
def test_processes_compile_at_once(tmp_path):
    def run(_):
        return run_python("-c", SMALL_SCRIPT, NUMBA_CACHE_DIR=str(tmp_path)).stdout[:5]

    with ThreadPoolExecutor(3) as pool:
        assert [*pool.map(run, range(3)), run(None)] == ["[1 2]"] * 4
    assert list(tmp_path.rglob("*.nbi"))
