"""Run the kernels' tests again as plain Python, and compiled with bounds checks."""

import pytest

from tests.helpers import run_python

KERNEL_TESTS = ["tests/kernels", "tests/methods/test_machines.py", "tests/test_backend.py"]


@pytest.mark.parametrize("setting", ["NUMBA_DISABLE_JIT", "NUMBA_BOUNDSCHECK"])
def test_kernels_under(setting):
    run = run_python("-m", "pytest", "-qx", "-m", "not shared", *KERNEL_TESTS, **{setting: "1"})
    assert run.returncode == 0, run.stdout[-4000:]
