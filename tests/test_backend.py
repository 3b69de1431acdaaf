"""The stages on plain arrays, from Python and from a caller's own compiled code."""

import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import fastsrc
from fastsrc import backend
from tests.helpers import choose, seeds
from tests.reference import naive


def dependent_atoms(rng):
    X = rng.integers(0, 2, (rng.integers(1, 40), rng.integers(1, 40))) * 1.0
    return X * choose(rng, 1, 1e-8, 1e6), rng.normal(size=X.shape[1])


@pytest.mark.parametrize("store_x", [np.asarray, sparse.csc_array])
@pytest.mark.parametrize("store_q", [np.asarray, sparse.coo_matrix])
def test_inner_products(store_x, store_q):
    X, Q = np.split(np.random.default_rng(0).integers(-1, 2, (12, 9)), [7])
    assert_array_equal(backend.inner_products(store_x(X), store_q(Q)), Q @ X.T)


@seeds(60)
def test_top_s_equals_a_stable_sort(seed):
    rng = np.random.default_rng(seed)
    values = rng.integers(0, choose(rng, 1, 3, 40, 10**6), rng.integers(1, 500)) / 7
    values[rng.random(len(values)) < 0.1] = -np.inf
    s = rng.integers(1, len(values) + 5)
    rounded = values + rng.uniform(0, 4e-13, len(values))
    assert_array_equal(backend.top_s(rounded, s), np.argsort(-values, kind="stable")[:s])


@seeds(60)
def test_least_squares_is_the_pseudoinverse(seed):
    X, x = dependent_atoms(np.random.default_rng(seed))
    expected = np.linalg.pinv(X.T, 1e-9) @ x
    assert_allclose(
        backend.least_squares(X @ X.T, X @ x), expected, atol=1e-8 * abs(expected).max()
    )


def test_ridge():
    assert_allclose(backend.least_squares([[1, 1], [1, 1]], [3, 3], ridge=1), [1, 1])


@seeds(20)
def test_class_scores(seed):
    rng = np.random.default_rng(seed)
    X, x = dependent_atoms(rng)
    X, norm = naive.unit(X), np.linalg.norm(x)
    coef, labels = rng.normal(size=len(X)), rng.integers(0, 3, len(X))
    arguments = X @ X.T, X @ x, coef, labels, 4, norm
    fits = np.array([coef[labels == k] @ X[labels == k] for k in range(4)])
    assert_allclose(
        np.cos(backend.class_angles(*arguments)), abs(naive.unit(fits) @ x) / norm, atol=1e-9
    )
    assert_allclose(backend.class_residuals(*arguments), np.linalg.norm(x - fits, axis=1))


@seeds(30)
def test_omp_equals_the_coder(seed):
    rng = np.random.default_rng(seed)
    (X, x), s, eps = dependent_atoms(rng), choose(rng, 1, 5, None), choose(rng, 0, 1.5)
    coef, stop = backend.omp(X @ X.T, X @ x, np.linalg.norm(x), s, eps)
    codes = fastsrc.sparse_code(X, [x], "omp", s=s, eps=eps, normalize=False)
    assert_allclose(coef @ X, codes.reconstruct(X)[0], atol=1e-8)
    assert [stop] == codes.stop or coef.all()


@pytest.mark.parametrize("count", [0, 1, 4])
def test_the_solvers_take_a_row_for_each_query(count):
    X, Q = np.split(np.random.default_rng(0).normal(size=(30 + count, 12)), [30])
    gram, products, norms = X @ X.T, Q @ X.T, np.linalg.norm(Q, axis=1)
    coef = backend.least_squares(gram, products)
    assert_allclose(coef, Q @ np.linalg.pinv(X), atol=1e-9)
    for solve in backend.homotopy, backend.omp:
        together = solve(gram, products, norms, 5)
        assert {len(each) for each in together} == {count}
        for i in range(count):
            for got, alone in zip(together, solve(gram, products[i], norms[i], 5), strict=True):
                assert_array_equal(got[i], alone)


@seeds(12)
def test_the_rounding_of_a_float32_gram_is_no_direction(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(choose(rng, 25, 60), 20)) * 10 ** rng.uniform(-1, 1, (1, 1))
    narrow, wide = (
        (A @ A.T, A[:, :3].sum(axis=1)) for A in (X.astype("f4"), X.astype("f4").astype(float))
    )
    assert_allclose(backend.least_squares(*narrow), backend.least_squares(*wide), atol=1e-3)
    for solve in backend.homotopy, backend.omp:
        got, wanted = (solve(*system, 3**0.5)[0] for system in (narrow, wide))
        assert np.count_nonzero(got) <= 20
        assert_allclose(got, wanted, atol=1e-3 * abs(wanted).sum())


@pytest.mark.slow
def test_omp_runs_inside_njit():
    solve = numba.njit(lambda gram, s: backend.omp(gram, np.array([3.0, 4.0]), 5.0, s, 0))
    for s, coef, stop in [(None, [3, 4], "exhausted"), (1, [0, 4], "s")]:
        assert_allclose(solve(np.eye(2), s)[0], coef)
        assert solve(np.eye(2), s)[1] == stop


def pipeline(X, Q, labels):
    products = backend.inner_products(X, Q)[0]
    gram = backend.inner_products(X, X)
    best = backend.top_s(products, 2)
    coef = backend.least_squares(gram, products) + backend.least_squares(gram.T, products, ridge=1)
    angles = backend.class_angles(gram, products, coef, labels, 2, 3.0)
    return best, coef, angles, backend.class_residuals(gram, products, coef, labels, 2, 3.0)


@pytest.mark.slow
def test_stages_run_and_check_inside_njit():
    X, Q = np.split(np.random.default_rng(0).random((6, 9)), [5])
    labels, compiled = np.array([0, 1, 0, 1, 1]), numba.njit(pipeline)
    for got, expected in zip(compiled(X, Q, labels), pipeline(X, Q, labels), strict=True):
        assert_allclose(got, expected)
    with pytest.raises(ValueError, match="labels must run from 0"):
        compiled(X, Q, labels + 1)
    with pytest.raises(ValueError, match="same features"):
        compiled(X, Q[:, :4].copy(), labels)


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("top_s", ([1, np.nan], 1), "NaN"),
        ("top_s", ([1, 2], 0), "at least 1"),
        ("top_s", ([[1, 2]], 1), "1-D"),
        ("least_squares", (np.eye(3), [1, 2]), "square"),
        ("least_squares", (np.ones((2, 3)), [1, 2]), "square"),
        ("least_squares", ([[np.inf]], [1]), "infinity"),
        ("omp", (np.eye(2), np.ones((3, 4)), 2), "square"),
        ("omp", (np.eye(2), np.ones((3, 2)), [2, 2]), "2 items for 3 rows"),
        ("omp", (np.eye(2), [3, 4], 1), "true norm"),
        ("omp", (np.eye(2), [3, 4], 5, 0), "at least 1"),
        ("homotopy", (np.eye(2), np.ones((1, 1, 2)), 2), "2-D"),
        ("class_angles", (np.eye(2), [1, 1], [1], [0, 0], 1, 1), "an item for each"),
        ("class_angles", (np.eye(2), [1, 1], [1, 1], [0, 0.5], 1, 1), "whole"),
        ("class_residuals", (np.eye(2), [1, 1], [1, 1], [0, -1], 1, 1), "from 0"),
        ("warmup", (["knn"],), "unknown"),
    ],
)
def test_bad_arguments(name, arguments, message):
    with pytest.raises(ValueError, match=message):
        getattr(backend, name)(*arguments)
