"""Run the kernels' tests again: as plain Python, with bounds checks, and as on a newer Numba."""

import pytest

from tests.helpers import run_python

pytestmark = pytest.mark.slow

KERNEL_TESTS = ["tests/kernels", "tests/methods/test_machines.py", "tests/test_backend.py"]
SHORT_PASS = ["tests/kernels/test_screening.py", "tests/kernels/test_omp.py"]


@pytest.mark.parametrize(
    ("setting", "files"),
    [
        ("NUMBA_BOUNDSCHECK", KERNEL_TESTS),
        ("NUMBA_DISABLE_JIT", KERNEL_TESTS),
        ("_FASTSRC_GATE_OFF", SHORT_PASS),
    ],
    ids=["bounds_checks", "no_jit", "gate_off"],
)
def test_kernels_under(setting, files):
    # The slow ones compile the same stages again, inside a caller's own function.
    run = run_python(
        "-m", "pytest", "-qx", "-m", "not shared and not slow", *files, **{setting: "1"}
    )
    assert run.returncode == 0, run.stdout[-4000:]
