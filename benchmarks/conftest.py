"""Options and fixtures of the benchmarks."""

import time
import warnings

import pytest
import scipy.linalg  # noqa: F401  (loads SciPy's BLAS, so that its threads are limited too)
from threadpoolctl import threadpool_limits


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="run each benchmark once, and small")
    parser.addoption("--long", action="store_true", help="also run the cases that take minutes")


@pytest.fixture
def quick(request):
    return request.config.getoption("--quick")


@pytest.fixture
def long(request, quick):
    """Skip a case that takes minutes, unless it is asked for or is run small."""
    if not (quick or request.config.getoption("--long")):
        pytest.skip("takes minutes; pass --long")


@pytest.fixture(autouse=True)
def _one_blas_thread_and_no_advice():
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        yield


@pytest.fixture
def measure(benchmark, quick):
    """Time ``call()`` for about two seconds, after one call that compiles; return its result."""

    def run(group, case, call, **facts):
        benchmark.group = group
        benchmark.extra_info.update(case=case, **facts)
        call()
        start = time.perf_counter()
        if not quick:
            call()
        rounds = 1 if quick else min(max(int(2 / (time.perf_counter() - start)), 3), 300)
        return benchmark.pedantic(call, rounds=rounds)

    return run


@pytest.fixture
def measure_sample(benchmark):
    """Time ``call(*arguments)`` once for each item; ``count`` of them make a whole run."""

    def run(group, case, call, items, prepare, count):
        benchmark.group = f"{group}, per vertex"
        benchmark.extra_info.update(case=case, workload=group, count=count)
        remaining = iter(items)
        call(*prepare(items[0]))
        return benchmark.pedantic(
            call, setup=lambda: (prepare(next(remaining)), {}), rounds=len(items)
        )

    return run
