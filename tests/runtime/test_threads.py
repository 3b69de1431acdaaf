"""fastsrc inside other people's threads and processes, and under Ctrl-C."""

import _thread
import gc
import itertools
import multiprocessing
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import joblib
import pytest
import scipy.linalg  # noqa: F401  (loads SciPy's BLAS before its threads are counted)
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_info, threadpool_limits

import fastsrc
from fastsrc._runtime import blas, scheduler
from tests.datasets import endless_call, load_graph
from tests.helpers import run_python

METHODS = ["screen", "l1", "svm", "lssvm"]


def scores(method):
    return fastsrc.loo(*load_graph("sbm_200"), method, n_jobs=2).scores


def blas_threads():
    return [each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"]


def join_threads_other_than(threads):
    for thread in set(threading.enumerate()) - threads:
        if thread.is_alive():
            thread.join()


def in_threads(methods):
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(scores, methods))


def in_processes(start):
    def run(methods):
        with multiprocessing.get_context(start).Pool(2) as pool:
            return pool.map(scores, methods)

    return run


def in_joblib(methods):
    return joblib.Parallel(2)(joblib.delayed(scores)(method) for method in methods)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize(
    "run", [in_threads, in_processes("fork"), in_processes("spawn"), in_joblib]
)
def test_results_and_blas_threads_are_kept(run):
    with threadpool_limits(2):
        before, expected = blas_threads(), [scores(method) for method in METHODS]
        for got, wanted in zip(run(METHODS * 3), expected * 3, strict=True):
            assert_allclose(got, wanted, rtol=0, atol=1e-10)
        assert blas_threads() == before


@pytest.fixture
def _heeding_ctrl_c():
    """A shell starts its background jobs with the signal ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("_heeding_ctrl_c")
@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize("method", ["screen", "l1", "omp", "svm"])
def test_ctrl_c_ends_a_call_and_its_threads(method, n_jobs):
    expected, call = scores(method), endless_call(method, n_jobs=n_jobs)
    before = set(threading.enumerate())
    gc.collect()  # Python drops an interrupt that lands in a finaliser of earlier tests' garbage
    threading.Timer(0.4, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        call()
    join_threads_other_than(before)
    assert_array_equal(scores(method), expected)


def interrupted_at(step, call):
    """Press Ctrl-C as the call's step-th function starts or returns; False if it has fewer."""
    steps = itertools.count()

    def press(frame, event, _):
        if event in ("call", "c_return") and next(steps) == step:
            raise KeyboardInterrupt

    gc.disable()  # Python drops an interrupt that lands in a finaliser
    try:
        sys.setprofile(press)
        call()
    except KeyboardInterrupt:
        return True
    finally:
        sys.setprofile(None)
        gc.enable()
    return False


@pytest.mark.parametrize(
    "call",
    [
        lambda scheduler: scheduler.map(time.sleep, [1e-4] * 4, seconds=[1] * 4),
        lambda scheduler: scheduler.algebra(int, operations=1e20),
        lambda scheduler: scheduler.algebra(int, operations=1),
    ],
    ids=["threads", "long algebra", "short algebra"],
)
def test_ctrl_c_may_land_anywhere(call):
    runner = scheduler.Scheduler(n_jobs=2, progress=False)
    with threadpool_limits(2):
        call(runner)
        before, threads, step = blas_threads(), set(threading.enumerate()), 0
        while interrupted_at(step, lambda: call(runner)):
            join_threads_other_than(threads)
            call(runner)
            assert blas_threads() == before
            step += 1
    assert step > 3


CONVERTING_SCRIPT = """
import sys, numpy as np, fastsrc
from fastsrc import backend
A, y = fastsrc.simulate.sbm(40, [[0.5, 0.1], [0.1, 0.5]], [0.5, 0.5], rng=0)
system = np.eye(2), [0.6, 0.8]
fit = *system, [0.6, 0.8], [0, 1], 2, 1
def everything():
    for method in ("screen", "l1", "omp", "svm", "lssvm"):
        fastsrc.loo(A, y, method, n_jobs=1)
    backend.top_s([1, 2], 1), backend.least_squares(*system), backend.homotopy(*system, 1)
    backend.class_angles(*fit), backend.class_residuals(*fit)
def press(frame, event, _):
    if event == "call" and frame.f_globals.get("__name__") == "numba.core.serialize":
        raise KeyboardInterrupt
everything()
sys.setprofile(press)
everything()
"""


@pytest.mark.slow
def test_no_kernel_returns_through_python_code():
    """Numba crashes if Ctrl-C, pressed while a kernel ran, lands where it converts the result."""
    run = run_python("-c", CONVERTING_SCRIPT)
    assert run.returncode == 0, run.stderr


LIMITS_SCRIPT = """
import threading, time, fastsrc
from concurrent.futures import ThreadPoolExecutor
from threadpoolctl import threadpool_info, threadpool_limits
from fastsrc._runtime.blas import on_one_blas_thread
def counts(): return {lib["num_threads"] for lib in threadpool_info() if lib["user_api"] == "blas"}
on_one_blas_thread(int)
before = counts()
with ThreadPoolExecutor(4) as pool:
    assert pool.submit(on_one_blas_thread, counts).result() == {1}
    list(pool.map(lambda i: on_one_blas_thread(time.sleep, 0.003 * (i % 5)), range(32)))
    assert counts() == before
    with threadpool_limits(1):
        assert counts() == {1}
    with threadpool_limits(2):
        assert pool.submit(on_one_blas_thread, counts).result() == {1}
        assert counts() == {2}
"""


def test_limits_hold_whichever_thread_came_first():
    run = run_python("-c", LIMITS_SCRIPT, OPENBLAS_NUM_THREADS="2")
    assert run.returncode == 0, run.stderr


def test_a_limit_per_thread_is_set_and_restored_in_each(monkeypatch):
    class Library(threading.local):
        internal_api, num_threads = "mkl", 8

        def set_num_threads(self, count):
            self.num_threads = count

    def seen():
        return blas.on_one_blas_thread(lambda: library.num_threads), library.num_threads

    library = Library()
    monkeypatch.setattr(blas, "_blas_libraries", lambda: [library])
    with ThreadPoolExecutor(1) as pool:
        assert blas.on_one_blas_thread(lambda: pool.submit(seen).result()) == (1, 8)
    assert library.num_threads == 8
