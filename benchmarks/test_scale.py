"""Large sparse graphs, and graphs with hubs."""

from functools import partial

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.linalg import lsqr

import fastsrc
from benchmarks.processes import PEAK, needs_proc, python
from benchmarks.workloads import HUBS, default_s, sized_graph
from fastsrc._solvers.sparse_coding.chunks import Job
from tests.datasets import sample, sparse_blockmodel
from tests.reference import naive

GROWING = """
import time, fastsrc
from tests.datasets import sparse_blockmodel
fastsrc.backend.warmup([{options!r}["method"]])
start = time.perf_counter()
A, y = sparse_blockmodel({n})
drawn = time.perf_counter()
error = fastsrc.loo_error(A, y, **{options!r})
print(drawn - start, time.perf_counter() - drawn, error)
"""


@needs_proc
@pytest.mark.parametrize("n", [100_000, 1_000_000])
@pytest.mark.parametrize("method", ["screen", "l1", "omp"])
def test_growth(method, n, benchmark, quick, long):
    """The default s would let l1 and OMP grow a code of thousands of atoms for each vertex."""
    if quick and n < 1_000_000:
        pytest.skip("a quick run takes one size")
    options = {"method": method} | ({} if method == "screen" else {"s": 10})
    code = GROWING.format(options=options, n=n // 500 if quick else n) + PEAK
    benchmark.group = "growth"
    drawing, seconds, error, peak = benchmark.pedantic(python, (code,))
    benchmark.extra_info.update(case=f"{method} {n}", drawing=drawing, seconds=seconds, bytes=peak)
    assert error < 0.5


def lsqr_loop(A, y, vertices, ridge):
    """The peer: sparse products, ``argpartition`` and LSQR for each vertex. Returns the scores."""
    columns, squares, s = A.T.tocsr(), (A * A).sum(axis=1), default_s(len(y))
    scores = np.zeros((len(vertices), y.max() + 1))
    for entry, i in enumerate(vertices):
        query = A[[i]]
        query.data[query.indices == i] = 0
        products = query @ columns
        kept = (products.indices != i) & (products.data > 0)
        chosen = products.indices[kept]
        if len(chosen) == 0:
            continue
        scale = (squares - columns[[i]].toarray()[0] ** 2)[chosen] ** -0.5
        if len(chosen) > s:
            best = np.argpartition(chosen * 1e-16 - products.data[kept] * scale, s)[:s]
            chosen, scale = chosen[best], scale[best]
        atoms, x = A[chosen], query.toarray()[0] / np.linalg.norm(query.data)
        atoms.data *= np.repeat(scale, np.diff(atoms.indptr)) * (atoms.indices != i)
        coef = lsqr(atoms.T, x, damp=ridge**0.5, atol=1e-9, btol=1e-9)[0]
        fits = (sparse.eye_array(y.max() + 1, format="csr")[y[chosen]].T * coef) @ atoms
        lengths = np.sqrt((fits * fits).sum(axis=1))
        scores[entry] = abs(fits @ x) / np.where(lengths > 1e-7, lengths, np.inf)
    return scores


@pytest.mark.parametrize("case", ["labels", "peer"])
@pytest.mark.parametrize("ridge", [0, 1])
@pytest.mark.parametrize("name", HUBS)
def test_hubs(name, ridge, case, measure, quick, long):
    """Each takes turns with `loo` on the same sample of the vertices, on one thread."""
    A, y = sized_graph(name, quick)
    vertices = sample(len(y), 10 if quick else HUBS[name])
    options = {"ridge": ridge, "vertices": vertices, "n_jobs": 1}
    calls = {
        "labels": lambda: fastsrc.loo_error(A, y, **options),
        "peer": lambda: lsqr_loop(A, y, vertices, ridge),
    }
    ours, scale = partial(fastsrc.loo, A, y, **options), len(y) / len(vertices)
    found = measure(f"{name}, ridge={ridge}", case, calls[case], ours, scale=scale)
    if case == "labels":
        assert found == ours().error
    else:
        assert np.mean(abs(found - ours().scores).max(axis=1) < 1e-3) > 0.97


@pytest.mark.parametrize("leaves", [14_000, 56_000])
def test_star(leaves, measure, quick):
    n = leaves // 20 if quick else leaves
    A = sparse.csr_array((np.ones(n), (np.zeros(n, int), np.arange(1, n + 1))), (n + 1, n + 1))
    model = fastsrc.fit(A + A.T, np.arange(n + 1) % 3, "l1", s=10)
    result = measure(
        "single", f"star {leaves}", lambda: model.loo(range(1, 101), n_jobs=1), scale=0.01
    )
    assert len(result.truth) == 100


def test_auto_on_a_correlation_matrix(measure, quick):
    A = np.corrcoef(np.random.default_rng(0).normal(size=(60 if quick else 600, 200)))
    known = {i: i % 3 for i in range(len(A) // 2)}
    assert measure("single", "correlations", lambda: fastsrc.loo_error(A, known, "auto")) > 0.5


def test_a_tiny_call(measure):
    """Its kernels take some microseconds, so this is Python's share of any call."""
    A, y = sized_graph("sbm_12", False)
    expected = np.mean(naive.evaluate(A.toarray(), y, range(12))[0] != y)
    assert measure("single", "tiny", lambda: fastsrc.loo_error(A, y)) == expected


def count_arrivals(dask_worker):
    """Make a worker count the times that a job is unpickled in it."""
    restore, dask_worker.arrivals = Job.__setstate__, []
    Job.__setstate__ = lambda job, state: dask_worker.arrivals.append(1) or restore(job, state)


def test_two_worker_processes(benchmark, quick, long, compiled):
    distributed = pytest.importorskip("distributed")
    A, y = sparse_blockmodel(2000 if quick else 1_000_000)
    local = fastsrc.loo(A, y)
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=2, **options) as cluster,
        cluster.get_client() as client,
    ):
        client.run(count_arrivals)
        benchmark.group = "single"
        result = benchmark.pedantic(lambda: fastsrc.loo(A, y, client=client))
        arrivals = client.run(lambda dask_worker: len(dask_worker.arrivals))
    benchmark.extra_info["case"] = "cluster"
    assert np.array_equal(result.scores, local.scores)
    assert list(arrivals.values()) == [1, 1]
