"""The cache of machine code."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.helpers import ROOT, run_python

SMALL_SCRIPT = "import fastsrc; print(fastsrc.backend.top_s([1, 3, 2], 2), fastsrc.__file__)"
TINY_SCRIPT = """
import numpy as np
from fastsrc._kernels.svm.rbf import rbf_exponents
rbf_exponents(block := np.zeros((1, 1)), np.ones(1), np.zeros(1), 1.0)
print(block[0].tolist(), rbf_exponents.stats.cache_misses.total())
"""


def copy_package(folder):
    shutil.copytree(
        ROOT / "fastsrc", folder / "fastsrc", ignore=shutil.ignore_patterns("__pycache__")
    )


@pytest.mark.slow
def test_an_edit_to_a_callee_in_a_subfolder_recompiles(tmp_path):
    copy_package(tmp_path)
    cache = {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    assert run_python("-c", SMALL_SCRIPT, cwd=tmp_path, **cache).stdout.startswith("[1 2]")
    callee = tmp_path / "fastsrc/_kernels/linalg/top_k.py"
    callee.write_text(
        callee.read_text().replace("value > values[j - gap]", "value < values[j - gap]")
    )
    assert run_python("-c", SMALL_SCRIPT, cwd=tmp_path, **cache).stdout.startswith("[2 1]")


@pytest.mark.slow
def test_without_a_writable_cache_folder(tmp_path):
    # Files stand where the folders would go, which stops even root.
    copy_package(tmp_path)
    for blocked in ("fastsrc/_jit/__pycache__", "home"):
        (tmp_path / blocked).touch()
    nowhere = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(tmp_path / "home"))
    run = run_python("-c", SMALL_SCRIPT, cwd=tmp_path, **nowhere)
    assert run.stdout.startswith(f"[1 2] {tmp_path}"), run.stderr
    assert not list(tmp_path.rglob("*.code"))


@pytest.mark.slow
def test_warmup_fails_when_it_can_keep_nothing(tmp_path):
    (tmp_path / "file").touch()
    run = run_python("-m", "fastsrc", "warmup", "linear", NUMBA_CACHE_DIR=str(tmp_path / "file"))
    assert (run.returncode, run.stdout) == (1, "")
    assert "set NUMBA_CACHE_DIR" in run.stderr


def misses(folder, prelude="", **environment):
    """Run a small kernel from a copy of the package; return how often it had to compile."""
    environment = {"NUMBA_CACHE_DIR": str(folder / "cache")} | environment
    run = run_python("-c", prelude + TINY_SCRIPT, cwd=folder, **environment)
    assert run.stdout.startswith("[-1.0]"), run.stderr
    return int(run.stdout.split()[-1])


def test_a_damaged_file_is_compiled_again_and_mended(tmp_path):
    copy_package(tmp_path)
    assert misses(tmp_path) == 1
    (file,) = tmp_path.rglob("*.code")
    file.write_bytes(file.read_bytes()[:100])
    assert [misses(tmp_path), misses(tmp_path)] == [1, 0]


@pytest.mark.slow
def test_a_full_disk_and_a_zip_still_give_the_answer(tmp_path):
    archive = shutil.make_archive(tmp_path / "package", "zip", ROOT, "fastsrc")
    prelude = (
        f"import resource, sys; sys.path.insert(0, {archive!r})\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))\n"
        "import fastsrc; assert 'package.zip' in fastsrc.__file__\n"
    )
    assert misses(tmp_path, prelude) == 1
    assert not list(tmp_path.glob("cache/*/*"))


@pytest.mark.slow
def test_prebuilt_code_runs_only_on_its_own_processor_and_source(tmp_path):
    copy_package(tmp_path)
    misses(tmp_path)
    (tmp_path / "cache/fastsrc").rename(tmp_path / "fastsrc/_prebuilt")
    assert misses(tmp_path) == 0
    assert misses(tmp_path, NUMBA_CPU_NAME="generic") == 1
    with (tmp_path / "fastsrc/_constants.py").open("a") as source:
        source.write("# edited\n")
    assert misses(tmp_path) == 1


def test_a_clone_uses_the_installed_packages_code(tmp_path):
    copy_package(tmp_path)
    misses(tmp_path)
    (installed := tmp_path / "site/fastsrc").mkdir(parents=True)
    (tmp_path / "cache/fastsrc").rename(installed / "_prebuilt")
    prelude = f"import sysconfig, numba; sysconfig.get_path = lambda _: {str(installed.parent)!r}"
    assert misses(tmp_path, prelude, NUMBA_CACHE_DIR="") == 0


def test_a_fork_waits_for_another_threads_compilation(tmp_path):
    copy_package(tmp_path)
    prelude = """
import os, signal, threading, time, fastsrc.backend
from numba.core.compiler_lock import global_compiler_lock
def hold():
    with global_compiler_lock: time.sleep(0.5)
threading.Thread(target=hold).start()
time.sleep(0.1)
if os.fork(): os._exit(os.wait()[1])
signal.alarm(60)
"""
    assert misses(tmp_path, prelude) == 1


@pytest.mark.slow
def test_processes_compile_at_once(tmp_path):
    copy_package(tmp_path)
    with ThreadPoolExecutor(3) as pool:
        assert 1 in list(pool.map(misses, [tmp_path] * 3))
    assert misses(tmp_path) == 0
