"""Options and fixtures of the benchmarks."""

import time
import warnings
from statistics import mean

import pytest
import scipy.linalg  # noqa: F401  (loads SciPy's BLAS, so that its threads are limited too)
from threadpoolctl import threadpool_limits

import fastsrc

SHORT = 0.2  # seconds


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


@pytest.fixture(scope="session")
def compiled():
    fastsrc.backend.warmup(["screen", "l1", "omp", "svm", "lssvm"])


def seconds_of(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def warm_seconds_of(call):
    """A short call runs twice, since whatever ran before has emptied the processor's caches."""
    seconds = seconds_of(call)
    return seconds_of(call) if seconds < SHORT else seconds


@pytest.fixture
def measure(benchmark, quick, compiled):
    """Time ``call()`` for about three seconds, and return its result.

    A ``rival`` takes turns with it, so that both meet the machine at the same speed.
    """

    def run(group, case, call, rival=None, most=100, **facts):
        benchmark.group, turns, seconds = group, [], seconds_of(call)
        benchmark.extra_info.update(case=case, turns=turns, **facts)

        def take_turn():
            turns.append(warm_seconds_of(rival))
            if seconds < SHORT:
                call()

        rounds = 1 if quick or seconds > 6 else min(max(int(3 / seconds), 5), most)
        return benchmark.pedantic(call, setup=rival and take_turn, rounds=rounds)

    return run


@pytest.fixture
def measure_sample(benchmark, quick, compiled):
    """Time ``call(*prepare(item))`` once for each item; ``count`` of them make a whole run.

    The ``rival`` does a whole run, at even intervals between the items. With ``repeats``, each
    item counts at the best of so many further calls, and the rival at its best.
    """

    def run(group, case, call, items, prepare, count, rival, repeats=0):
        benchmark.group, turns = f"{group}, per vertex", [warm_seconds_of(rival)]
        benchmark.extra_info.update(case=case, workload=group, count=count, turns=turns)
        interval = len(items) // (1 if quick else min(int(15 / turns[0]) + 1, 9))
        remaining, best = enumerate(items, 1), []

        def setup():
            position, item = next(remaining)
            if position % interval == 0:
                turns.append(warm_seconds_of(rival))
                call(*prepare(item))
            problem = prepare(item)
            if repeats:
                best.append(min(seconds_of(lambda: call(*problem)) for _ in range(repeats)))
                benchmark.extra_info.update(seconds=count * mean(best), rival=min(turns))
            return problem, {}

        call(*prepare(items[0]))
        return benchmark.pedantic(call, setup=setup, rounds=len(items))

    return run
