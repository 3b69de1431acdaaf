"""Start-up time, peak memory and Ctrl-C, each in a fresh process."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import pytest

from benchmarks.processes import PEAK, needs_proc, python
from tests.datasets import load_graph

SCRIPT = """
import fastsrc
A, y = fastsrc.simulate.sbm(100, [[0.3, 0.1], [0.1, 0.3]], [0.5, 0.5], rng=0)
print(fastsrc.loo_error(A, y, method={method!r}))
"""


METHODS = ["screen", "l1", "omp", "svm", "lssvm", "linear", "spread", "regression", "auto", "blend"]


@pytest.fixture(scope="module")
def installed(tmp_path_factory, request):
    """A folder with the package as pip installs it; a quick run takes the one in use."""
    if request.config.getoption("--quick"):
        return {}
    folder = tmp_path_factory.mktemp("installed")
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", folder]
    subprocess.run([*pip, Path(__file__).parents[1]], check=True)
    return {"PYTHONPATH": str(folder), "PYTHONSAFEPATH": "1", "NUMBA_CACHE_DIR": os.devnull}


@pytest.mark.parametrize("method", METHODS)
def test_first_call(method, benchmark, installed, quick):
    """A script with no cache, and the bare imports, take turns so that both meet the same noise."""
    if quick and method not in ("screen", "blend"):
        pytest.skip("a quick run takes two methods")
    times = {SCRIPT.format(method=method): [], "import numba, scipy": []}
    errors = []

    def run():
        for code, seconds in times.items():
            start = time.perf_counter()
            errors.extend(python(code, **installed))
            seconds.append(time.perf_counter() - start)

    benchmark.group = "start-up"
    benchmark.pedantic(run, rounds=1 if quick else 5)
    script, imports = (statistics.median(seconds) for seconds in times.values())
    benchmark.extra_info.update(case=method, script=script, imports=imports)
    assert max(errors) < 0.3  # chance is a half


@pytest.mark.parametrize("method", ["screen", "l1"])
def test_compiling(method, benchmark, tmp_path, quick):
    """The same script where no code fits; a quick run keeps the cache."""
    cache = {} if quick else {"NUMBA_CACHE_DIR": str(tmp_path)}
    benchmark.group = "compiling"
    benchmark.extra_info["case"] = method
    assert benchmark.pedantic(python, (SCRIPT.format(method=method),), cache)[0] < 0.3


@needs_proc
def test_memory(benchmark, quick):
    name = "sbm_100" if quick else "pubmed"
    load_graph(name)  # skips here if it is absent
    code = (
        "import fastsrc; from tests.datasets import load_graph\n"
        f"print(fastsrc.loo_error(*load_graph({name!r})))" + PEAK
    )
    python(code)
    benchmark.group = "memory"
    error, peak = benchmark.pedantic(python, (code,))
    benchmark.extra_info.update(case="pubmed", bytes=peak)
    assert error < 0.4


WHOLE_GRAPH = """
import sys, time, fastsrc
sys.path.append({root!r})
from tests.datasets import load_graph
A, y = load_graph({name!r})
start = time.perf_counter()
error = fastsrc.loo_error(A, y, method="screen", n_jobs={threads})
print(time.perf_counter() - start, error)
"""


@needs_proc
@pytest.mark.parametrize("threads", [1, 2])
def test_all_of_github(threads, benchmark, installed, quick, long):
    name = "sbm_100" if quick else "github"
    load_graph(name)  # skips here if it is absent
    code = WHOLE_GRAPH.format(root=str(Path(__file__).parents[1]), name=name, threads=threads)
    benchmark.group = "github"
    seconds, error, peak = benchmark.pedantic(python, (code + PEAK,), installed)
    benchmark.extra_info.update(case=threads, seconds=seconds, error=error, bytes=peak)
    assert error < 0.25  # always naming the largest class errs more


INTERRUPTED = """
import os, signal, threading, time, fastsrc
from tests.datasets import endless_call
fastsrc.backend.warmup([{method!r}])
cliques = [[i // 4 == j // 4 for i in range(8)] for j in range(8)]
call, sent = endless_call({method!r}, n={n}), []
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would ignore it
def interrupt():
    sent.append(time.perf_counter())
    os.kill(os.getpid(), signal.SIGINT)
threading.Timer({delay}, interrupt).start()
try:
    call()
except KeyboardInterrupt:
    seconds = time.perf_counter() - sent[0]
    print(seconds, fastsrc.loo_error(cliques, [0] * 4 + [1] * 4, {method!r}), flush=True)
    os._exit(0)
"""


@pytest.mark.parametrize("method", ["screen", "l1", "omp", "svm", "lssvm", "linear"])
def test_ctrl_c(method, benchmark, quick):
    code = INTERRUPTED.format(method=method, n=5000 if quick else 12_000, delay=0.1 if quick else 3)
    benchmark.group = "ctrl-c"
    seconds, next_error = benchmark.pedantic(python, (code,))
    benchmark.extra_info.update(case=method, seconds=seconds)
    assert next_error == 0  # it was interrupted, and the next call works
