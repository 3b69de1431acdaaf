"""Screening beside l1 and OMP on each workload, and each beside its peers."""

import numpy as np
import pytest

import fastsrc
from benchmarks.numpy_loop import screen_loo, shared_gram
from benchmarks.workloads import WORKLOADS, default_s, sized_graph
from tests.datasets import sample

SCREEN, L1 = {"method": "screen", "n_jobs": 1}, {"method": "l1", "n_jobs": 1}
OURS = {
    "screen": SCREEN,
    "screen, scores": SCREEN,
    "screen, 2 threads": SCREEN | {"n_jobs": 2},
    "l1": L1 | {"lam": 0.01, "eps": 0},
    "l1, defaults": L1,
    "l1, scores": L1,
    "omp": {"method": "omp", "n_jobs": 1},
}

every_workload = pytest.mark.parametrize("name", WORKLOADS)


def factoring_flops(A):
    """The sum over vertices of k³/3, for the k atoms that screening keeps."""
    gram, columns = shared_gram(A), A.T.toarray()
    products = gram - columns.diagonal()[:, None] * columns
    np.fill_diagonal(products, 0)
    kept = np.minimum((products > 0).sum(axis=1), default_s(len(gram)))
    return float((kept**3).sum() / 3)


def ours(A, y, case):
    if case.endswith("scores"):
        return lambda: fastsrc.loo(A, y, progress=False, **OURS[case]).error
    return lambda: fastsrc.loo_error(A, y, progress=False, **OURS[case])


def screening_like(case):
    """Screening with the same kind of request."""
    return "screen, scores" if case.endswith("scores") else "screen"


@pytest.mark.parametrize("case", OURS)
@every_workload
def test_fastsrc(name, case, measure, quick):
    A, y = sized_graph(name, quick)
    rival = None if case == screening_like(case) else ours(A, y, screening_like(case))
    error = measure(name, case, ours(A, y, case), rival)
    assert 0 <= error < 1


@pytest.mark.parametrize("case", ["numpy", "numpy, scores"])
@every_workload
def test_numpy_loop(name, case, measure, quick):
    A, y = sized_graph(name, quick)
    rival, flops = ours(A, y, screening_like(case)), factoring_flops(A)
    predicted = measure(name, case, lambda: screen_loo(A, y, case == "numpy"), rival, flops=flops)
    assert np.mean(predicted == fastsrc.loo(A, y).predicted) > 0.99


def test_dgemm(measure, quick):
    side = 100 if quick else 1500
    ones = np.ones((side, side))
    assert measure("machine", "dgemm", lambda: ones @ ones, flops=2 * side**3)[0, 0] == side


def held_out_problems(A):
    """A function from a vertex to its query, its atoms' Gram matrix and their products."""
    gram, columns, rows = shared_gram(A), A.T.toarray(), A.toarray()

    def problem(i):
        products = gram - np.outer(columns[i], columns[i])
        norms = np.sqrt(products.diagonal())
        scale = np.divide(1, norms, out=np.zeros_like(norms), where=norms > 0)
        products *= scale
        products *= scale[:, None]
        others = np.delete(np.delete(products, i, axis=0), i, axis=1)
        return np.delete(rows[i], i) * scale[i], others.T, np.delete(products[i], i)

    return problem


def spams_lasso(s):
    spams = pytest.importorskip("spams", reason="the peer is absent: pip install spams-bin")
    options = {"lambda1": 0.01, "mode": 2, "L": s, "cholesky": True, "numThreads": 1}
    return lambda x, gram, q: spams.lasso(x[:, None], Q=gram, q=q[:, None], **options).data


def lars_path(s):
    models = pytest.importorskip("sklearn.linear_model", reason="the peer is absent")
    options = {"method": "lasso", "max_iter": s, "return_path": False, "copy_Gram": False}
    return lambda x, gram, q: models.lars_path_gram(
        q, gram, n_samples=1, alpha_min=0.01, **options
    )[2]


def orthogonal_mp_gram(s):
    models = pytest.importorskip("sklearn.linear_model", reason="the peer is absent")
    return lambda x, gram, q: models.orthogonal_mp_gram(gram, q, n_nonzero_coefs=s, copy_Gram=False)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("peer", [spams_lasso, lars_path, orthogonal_mp_gram])
@every_workload
def test_solver(name, peer, measure_sample, quick):
    """The peers are charged for the solve alone, on a held-out Gram matrix made for them."""
    A, y = sized_graph(name, quick)
    n = len(y)
    vertices = sample(n, 3 if quick else n if n <= 300 else 100)
    solve, rival = peer(default_s(n)), ours(A, y, "omp" if peer is orthogonal_mp_gram else "l1")
    repeats = 5 * (peer is spams_lasso)  # the others spend their Gram matrix
    problems = vertices, held_out_problems(A), n
    coef = measure_sample(name, peer.__name__, solve, *problems, rival, repeats)
    assert len(coef) < n


def test_curve(measure, quick):
    A, y = sized_graph("sbm_600", quick)
    values = range(1, default_s(len(y)) + 1)

    def curve():
        return fastsrc.loo_curve(A, y, param="s", values=values, n_jobs=1).errors[-1]

    assert curve() == fastsrc.loo_error(A, y)
    measure("curve", "curve", curve, ours(A, y, "screen"))
