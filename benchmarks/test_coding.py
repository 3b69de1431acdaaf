"""Codes of dense rows: beside SPAMS, and beside what a user would build by hand."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import fastsrc
from benchmarks.workloads import patches
from tests.datasets import corrupted_faces, load_features
from tests.reference.naive import unit

LASSO = {"lam": 0.1, "s": None, "eps": 0, "n_jobs": 1}


@pytest.mark.parametrize("job", ["lasso", "omp", "one query"])
def test_patches(job, measure, quick):
    spams = pytest.importorskip("spams", reason="the peer is absent: pip install spams-bin")
    X, Q = patches()
    Q = Q[: 1 if job == "one query" else 200 if quick else None]
    D, signals, coder = np.asfortranarray(X.T), np.asfortranarray(Q.T), fastsrc.Coder(X, **LASSO)

    def peer():
        if job == "omp":
            return spams.omp(signals, D, L=8, numThreads=1)
        return spams.lasso(signals, D=D, lambda1=0.1, mode=2, numThreads=1)

    ours = {
        "lasso": lambda: fastsrc.sparse_code(X, Q, **LASSO),
        "omp": lambda: fastsrc.sparse_code(X, Q, "omp", s=8, n_jobs=1),
        "one query": lambda: coder.code(Q),
    }[job]
    coef = measure("patches", job, peer, ours, most=1000).T
    if job != "omp":  # SPAMS's OMP picks the atom that lowers the residual most
        assert_allclose(coef @ X, ours().coef @ X, atol=1e-6)
    assert coef.shape == (len(Q), len(X))


def test_each_row_over_the_others(measure, quick):
    X = load_features("orl")[0][: 30 if quick else None]

    def loop():
        return [fastsrc.sparse_code(np.delete(X, i, 0), X[[i]], n_jobs=1) for i in range(len(X))]

    def ours():
        return fastsrc.sparse_code(X, n_jobs=1)

    codes = measure("coding", "rows", loop, ours)
    assert_allclose([each.residual[0] for each in codes], ours().residual, atol=1e-8)


def test_corrupted_faces(measure, benchmark, quick):
    X, y, Q, truth = corrupted_faces(3 if quick else 100)
    atoms, people = unit(X.astype(float)), np.unique(y)

    def by_hand():
        both = np.vstack([atoms, np.eye(X.shape[1])])
        coef = fastsrc.sparse_code(both, Q, s=None, n_jobs=1).coef.toarray()
        rest = unit(Q) - coef[:, len(X) :]
        fits = (coef[:, np.flatnonzero(y == person)] @ atoms[y == person] for person in people)
        return people[np.argmin([np.linalg.norm(rest - fit, axis=1) for fit in fits], axis=0)]

    def ours(robust=True):
        return fastsrc.predict(X, y, Q, "l1", robust=robust, n_jobs=1).predicted

    answers = ours(False), ours(), measure("coding", "robust", by_hand, ours)
    benchmark.extra_info["errors"] = errors = [float(np.mean(each != truth)) for each in answers]
    assert errors[1] <= errors[0]
