"""Iterating on a blockmodel's Gram matrix gives what factoring does."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import fastsrc
from fastsrc._solvers.sparse_coding.screening import ScreeningSolver
from tests.helpers import IS_SLOW_RUN, assert_same, choose, ignore_advice, seeds
from tests.reference import naive

pytestmark = [ignore_advice, pytest.mark.skipif(IS_SLOW_RUN, reason="needs 200 atoms a query")]


def blockmodel(rng, n=1500):
    A, y = fastsrc.simulate.sbm(n, [[0.3, 0.2], [0.2, 0.3]], [0.5, 0.5], rng=rng)
    return A.toarray(), y


def iterated_share(monkeypatch, A, y, **options):
    """Check 50 vertices against the graph at half its weights, which are always factored."""
    pivots, solve = [], ScreeningSolver.solve

    def spy(solver, chunk):
        solve(solver, chunk)
        pivots.extend(chunk.out.least_pivot)

    monkeypatch.setattr(ScreeningSolver, "solve", spy)
    whole, half = (fastsrc.loo(B, y, vertices=range(50), n_jobs=1, **options) for B in (A, A / 2))
    assert_same(whole, half, atol=1e-11)
    return np.mean(~np.isclose(pivots[:50], pivots[50:]))


@seeds(8)
def test_iterating_agrees_with_factoring(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    A, y = blockmodel(rng)
    A *= choose(rng, 1, rng.integers(1, 3, A.shape))
    options = {
        "ridge": choose(rng, 0, 0.05),
        "rule": choose(rng, "angle", "residual"),
        "direction": choose(rng, "out", "both"),
    }
    assert iterated_share(monkeypatch, A, y, s=192 + seed, **options) > 0.9


def test_twins_share_their_weight(monkeypatch):
    A, y = blockmodel(np.random.default_rng(0))
    A[100:140] = A[200:240]
    y[100:140] = 1 - y[200:240]
    assert iterated_share(monkeypatch, A, y) > 0.9
    assert_allclose(fastsrc.loo(A, y).scores[:2], naive.evaluate(A, y, [0, 1])[1], atol=1e-10)
    whole, half = (fastsrc.sparse_code(B[60:], B[:60], "screen").coef for B in (A, A / 2))
    assert abs(whole - half).max() < 1e-10


def test_near_twins_are_factored(monkeypatch):
    A, y = blockmodel(np.random.default_rng(0))
    A[750:] = A[:750]
    A[750:, -1] = 1 - A[750:, -1]
    assert iterated_share(monkeypatch, A, y) == 0
