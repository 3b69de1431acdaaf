"""The iterative solver agrees with the direct one, and sizes that cannot fit are refused."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import fastsrc
from fastsrc._runtime import memory
from fastsrc._solvers.sparse_coding import screening
from tests.datasets import load_graph, sample
from tests.helpers import (
    IS_SLOW_RUN,
    always_iterate,
    assert_matches_reference,
    assert_same,
    awkward_graph,
    choose,
    graph_with_hubs,
    ignore_advice,
    random_reading,
    seeds,
)
from tests.reference import naive

pytestmark = ignore_advice


def by_each_solver(monkeypatch, call, most_to_factor=0):
    """The direct solver's result, and then that of one that always tries iterating first."""
    with monkeypatch.context() as patch:
        patch.setattr(screening, "_LEAST_TO_ITERATE", 10**9)
        direct = call()
        always_iterate(patch, most_to_factor)
        return direct, call()


@seeds(24)
def test_the_two_solvers_agree(seed, monkeypatch):
    rng, n = np.random.default_rng(seed), 70 if IS_SLOW_RUN else 300
    A = (rng.random((n, n)) < 1 / np.arange(1, n + 1)) * choose(
        rng, 1.0, rng.integers(1, 3, (n, n))
    )
    y, vertices = rng.integers(0, 3, n), range(0, n, 20)
    options = {"s": choose(rng, 9, 60), "ridge": choose(rng, 0, 1), "pad": choose(rng, False, True)}
    rule = choose(rng, "angle", "residual")
    direct, iterative = by_each_solver(
        monkeypatch, lambda: fastsrc.loo(A, y, vertices=vertices, rule=rule, **options)
    )
    assert_allclose(iterative.scores, direct.scores, atol=1e-8)
    assert (iterative.scores != direct.scores).any()
    assert_array_equal(iterative.status, direct.status)
    direct, iterative = by_each_solver(
        monkeypatch, lambda: fastsrc.sparse_code(A[5:], A[:5], "screen", **options)
    )
    assert abs(iterative.coef - direct.coef).max() < 1e-8


@seeds(60)
def test_awkward_graphs_match_the_reference(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    always_iterate(monkeypatch, most_to_factor=100)
    options = {"s": choose(rng, "auto", 3, None), "rule": choose(rng, "angle", "residual")}
    options |= choose(rng, random_reading(rng), random_reading(rng), {"kind": "features"})
    assert_matches_reference(*awkward_graph(rng), **options)


@seeds(18)
def test_the_two_solvers_agree_around_hubs(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    A, y = graph_with_hubs(rng, weighted=seed % 2)
    known, reading = dict(enumerate(y[8:], 8)), random_reading(rng)
    direct, iterative = by_each_solver(
        monkeypatch, lambda: fastsrc.predict_vertices(A, known, "screen", s=None, **reading)
    )
    assert_same(iterative, direct, atol=1e-8)


def shortest_code(X, x):
    """By the SVD, with the package's threshold on a squared singular value."""
    return np.linalg.pinv(naive.unit(X).T, rtol=1e-7) @ naive.unit(x)


@pytest.mark.parametrize("ratio", [1, 3])
def test_a_chain_of_pivots_with_an_atom_to_spare(ratio, monkeypatch):
    """Substituting along it would multiply an error by the ratio at each of thirty steps."""
    X = np.eye(31, 30) + ratio * np.eye(31, 30, -1)
    x = np.random.default_rng(0).uniform(1, 2, 30)
    always_iterate(monkeypatch, most_to_factor=0)
    wide = np.pad(X, ((0, 0), (0, 300)))
    codes = fastsrc.sparse_code(wide, [np.pad(x, (0, 300))], "screen", s=None)
    assert_allclose(codes.coef.toarray()[0], shortest_code(X, x), atol=1e-9)


def test_a_negligible_weight_makes_no_atom_independent(monkeypatch):
    X = np.array([[1, 0, 1e-14], [0, 1, 0], [1, 1, 0], [1, 2, 0]])
    always_iterate(monkeypatch, most_to_factor=0)
    codes = fastsrc.sparse_code(X, [[2, 1, 0]], "screen", s=None)
    assert_allclose(codes.coef.toarray()[0], shortest_code(X, np.array([2, 1, 0])), atol=1e-9)


@pytest.mark.skipif(IS_SLOW_RUN, reason="too large without the JIT")
def test_two_hubs_with_the_same_leaves(monkeypatch):
    """Their columns are equal, which all but cancels a pivot of the preconditioner."""
    X = np.zeros((1210, 50))
    X[:, :2], X[-10:, 2:12], X[-5:, 12] = 1, np.eye(10), 1
    x = (np.arange(50) % 3 == 0) * 1.0
    always_iterate(monkeypatch, most_to_factor=0)
    codes = fastsrc.sparse_code(X, [x], "screen", s=None)
    assert_allclose(codes.coef.toarray()[0], shortest_code(X, x), atol=1e-9)


def test_nearly_dependent_atoms_are_factored_after_all(monkeypatch):
    X = np.array([[1, 1, 0, 1], [1, 1.0001, 0, 1], [0, 1, 1, 1]])
    call = lambda: fastsrc.predict(X, [0, 1, 1], [[1, 2, 1, 1]], "screen", s=None)  # noqa: E731
    direct, fallen_back = by_each_solver(monkeypatch, call, most_to_factor=3)
    assert_array_equal(fallen_back.scores, direct.scores)


def test_a_slow_iteration_falls_back_to_factoring_or_says_so(monkeypatch):
    rng = np.random.default_rng(0)
    A, y = (
        (rng.random((40, 40)) < 0.3) * rng.random((40, 40)) * np.logspace(0, 6, 40),
        np.arange(40) % 2,
    )
    call = lambda: fastsrc.loo(A, y, s=None, pad=True, vertices=[0, 1])  # noqa: E731
    direct, fallen_back = by_each_solver(monkeypatch, call, most_to_factor=40)
    assert_array_equal(fallen_back.scores, direct.scores)
    monkeypatch.setattr(screening, "_most_to_factor", lambda: 0)
    with pytest.warns(UserWarning, match="not_converged"):
        assert set(call().status) == {"not_converged"}


@pytest.mark.slow
@pytest.mark.shared
@pytest.mark.parametrize("ridge", [0, 1])
def test_the_two_solvers_agree_on_github(ridge, monkeypatch):
    A, y = load_graph("github")
    chosen = fastsrc.loo(A, y, ridge=ridge, vertices=sample(len(y), 12))
    monkeypatch.setattr(screening, "_LEAST_TO_ITERATE", 10**9)
    direct = fastsrc.loo(A, y, ridge=ridge, vertices=chosen.vertices)
    assert_allclose(chosen.scores, direct.scores, atol=1e-6)
    assert (chosen.scores != direct.scores).any()


@pytest.mark.shared
@pytest.mark.parametrize(
    "options",
    [{"pad": True, "s": 90_000}, {"method": "l1", "s": None}, {"method": "omp", "s": None}],
)
def test_a_call_that_cannot_fit_is_refused(options, monkeypatch):
    monkeypatch.setattr(memory, "machine_bytes", lambda: 8e9)
    with pytest.raises(MemoryError, match=r"needs [\d,.]+ GB .* smaller s"):
        fastsrc.loo(sparse.eye_array(100_000, k=1), np.arange(100_000) % 2, **options)
