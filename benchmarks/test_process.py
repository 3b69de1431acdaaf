"""Start-up time and peak memory, each in a fresh process."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import pytest

from benchmarks.workloads import load_graph

SCRIPT = """
import time, fastsrc
start = time.perf_counter()
A, y = fastsrc.simulate.sbm(100, [[0.3, 0.1], [0.1, 0.3]], [0.5, 0.5], rng=0)
fastsrc.loo_error(A, y, method={method!r})
print(time.perf_counter() - start)
"""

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


@pytest.mark.parametrize("method", ["screen", "l1", "omp"])
def test_first_call(method, benchmark, tmp_path_factory, quick):
    """A whole script, with nothing compiled; a quick run keeps the cache."""

    def run():
        cache = {} if quick else {"NUMBA_CACHE_DIR": str(tmp_path_factory.mktemp("cache"))}
        return python(SCRIPT.format(method=method), **cache)

    benchmark.group = "start-up"
    benchmark.extra_info["case"] = f"first {method}"
    assert benchmark.pedantic(run, rounds=1 if quick else 3)[0] > 0


def test_later_script(benchmark, quick):
    """The script and the bare imports take turns, so that both meet the same noise."""
    times = {"later script": [], "import numba, scipy": []}

    def run():
        for case, code in zip(
            times, (SCRIPT.format(method="screen"), "import numba, scipy"), strict=True
        ):
            start = time.perf_counter()
            python(code)
            times[case].append(time.perf_counter() - start)

    python(SCRIPT.format(method="screen"))
    benchmark.group = "start-up"
    benchmark.pedantic(run, rounds=1 if quick else 15)
    script, imports = (statistics.median(seconds) for seconds in times.values())
    benchmark.extra_info.update(case="later", script=script, imports=imports)
    assert script > 0


@needs_proc
def test_memory(benchmark, quick):
    name = "sbm_100" if quick else "pubmed"
    load_graph(name)  # skips here if it is absent
    code = (
        "import fastsrc; from benchmarks.workloads import load_graph\n"
        f"fastsrc.loo_error(*load_graph({name!r}))" + PEAK
    )
    python(code)
    benchmark.group = "memory"
    (peak,) = benchmark.pedantic(python, (code,))
    benchmark.extra_info.update(case="pubmed", bytes=peak)
    assert peak > 0
