"""Large sparse graphs, and graphs with hubs."""

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.linalg import lsqr

import fastsrc
from benchmarks.processes import PEAK, needs_proc, python
from benchmarks.workloads import default_s, sized_graph
from tests.datasets import sample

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


@pytest.mark.parametrize("case", ["fastsrc", "peer"])
@pytest.mark.parametrize("ridge", [0, 1])
@pytest.mark.parametrize("name", ["github", "facebook_pages", "pubmed"])
def test_hubs(name, ridge, case, measure, quick, long):
    """Both solve the same sample of the vertices, on one thread."""
    A, y = sized_graph(name, quick)
    vertices = sample(len(y), 10 if quick else 200 if name == "github" else 1000)
    calls = {
        "fastsrc": lambda: fastsrc.loo(A, y, ridge=ridge, vertices=vertices, n_jobs=1).scores,
        "peer": lambda: lsqr_loop(A, y, vertices, ridge),
    }
    ours, rival = calls["fastsrc"](), calls["fastsrc"] if case == "peer" else None
    scores = measure(
        f"{name}, ridge={ridge}", case, calls[case], rival, scale=len(y) / len(vertices)
    )
    assert np.mean(abs(scores - ours).max(axis=1) < 1e-3) > 0.97
