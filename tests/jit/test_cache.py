"""The cache of machine code."""

import shutil
from concurrent.futures import ThreadPoolExecutor

from tests.helpers import ROOT, run_python

SMALL_SCRIPT = "import fastsrc; print(fastsrc.backend.top_s([1, 3, 2], 2), fastsrc.__file__)"


def test_without_a_writable_cache_folder(tmp_path):
    # Files stand where the folders would go, which stops even root.
    shutil.copytree(
        ROOT / "fastsrc", tmp_path / "fastsrc", ignore=shutil.ignore_patterns("__pycache__")
    )
    for blocked in ("fastsrc/_kernels/backend/__pycache__", "home"):
        (tmp_path / blocked).touch()
    nowhere = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(tmp_path / "home"))
    run = run_python("-c", SMALL_SCRIPT, cwd=tmp_path, **nowhere)
    assert run.stdout.startswith(f"[1 2] {tmp_path}"), run.stderr
    assert not list(tmp_path.rglob("*.nbi"))


def test_processes_compile_at_once(tmp_path):
    def run(_):
        return run_python("-c", SMALL_SCRIPT, NUMBA_CACHE_DIR=str(tmp_path)).stdout[:5]

    with ThreadPoolExecutor(3) as pool:
        assert [*pool.map(run, range(3)), run(None)] == ["[1 2]"] * 4
    assert list(tmp_path.rglob("*.nbi"))
