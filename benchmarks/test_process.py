"""Start-up time, peak memory and Ctrl-C, each in a fresh process."""

import statistics
import time

import pytest

from benchmarks.processes import PEAK, needs_proc, python
from tests.datasets import load_graph

SCRIPT = """
import time, fastsrc
start = time.perf_counter()
A, y = fastsrc.simulate.sbm(100, [[0.3, 0.1], [0.1, 0.3]], [0.5, 0.5], rng=0)
fastsrc.loo_error(A, y, method={method!r})
print(time.perf_counter() - start)
"""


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
        "import fastsrc; from tests.datasets import load_graph\n"
        f"fastsrc.loo_error(*load_graph({name!r}))" + PEAK
    )
    python(code)
    benchmark.group = "memory"
    (peak,) = benchmark.pedantic(python, (code,))
    benchmark.extra_info.update(case="pubmed", bytes=peak)
    assert peak > 0


INTERRUPTED = """
import os, signal, threading, time, fastsrc
from tests.datasets import endless_call
fastsrc.backend.warmup([{method!r}])
call, sent = endless_call({method!r}, n={n}), []
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would ignore it
def interrupt():
    sent.append(time.perf_counter())
    os.kill(os.getpid(), signal.SIGINT)
threading.Timer({delay}, interrupt).start()
try:
    call()
except KeyboardInterrupt:
    print(time.perf_counter() - sent[0], flush=True)
    os._exit(0)
"""


@pytest.mark.parametrize("method", ["screen", "l1", "omp", "svm", "lssvm", "linear"])
def test_ctrl_c(method, benchmark, quick):
    code = INTERRUPTED.format(method=method, n=5000 if quick else 12_000, delay=0.1 if quick else 3)
    benchmark.group = "ctrl-c"
    (seconds,) = benchmark.pedantic(python, (code,))
    benchmark.extra_info.update(case=method, seconds=seconds)
    assert seconds >= 0
