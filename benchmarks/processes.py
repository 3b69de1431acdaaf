"""Measure in a fresh process."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

# VmHWM starts afresh in a new program, where ru_maxrss would keep the parent's.
PEAK = """
print(next(int(line.split()[1]) for line in open("/proc/self/status") if "VmHWM" in line) * 1024)
"""

needs_proc = pytest.mark.skipif(sys.platform != "linux", reason="peak memory is read from /proc")


def python(code, **environment):
    """The numbers that some code prints."""
    env = {**os.environ, **environment}
    env.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    command, root = [sys.executable, "-W", "ignore", "-c", code], Path(__file__).parents[1]
    run = subprocess.run(command, env=env, cwd=root, check=True, stdout=subprocess.PIPE, text=True)
    return [float(word) for word in run.stdout.split()]
