"""Robust l1 equals the lasso over the atoms and an identity matrix, scored without the latter."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import fastsrc
from tests.datasets import corrupted_faces
from tests.helpers import (
    IS_SLOW_RUN,
    awkward_graph,
    choose,
    ignore_advice,
    seeds,
    take_route,
    traced,
)
from tests.reference import naive

pytestmark = ignore_advice


def scores_by_hand(atoms, x, labels, count, rule, **limits):
    coef = fastsrc.sparse_code(np.vstack([atoms, np.eye(len(x))]), [x], **limits).coef.toarray()[0]
    coef, corruption = np.split(coef, [len(atoms)])
    fits = np.array([coef[labels == k] @ atoms[labels == k] for k in range(count)])
    rest = x - corruption
    if rule == "residual":
        return -np.linalg.norm(rest - fits, axis=1)
    return abs(naive.unit(fits) @ rest) / max(np.linalg.norm(rest), 1e-9)


@seeds(36)
def test_the_scores_equal_those_by_hand(seed, monkeypatch):
    take_route(seed, monkeypatch)
    rng = np.random.default_rng(seed)
    A, _ = awkward_graph(rng, 12 if IS_SLOW_RUN else 30)
    y, rule = np.arange(len(A)) % 3, choose(rng, "angle", "residual")
    limits = {"s": choose(rng, 4, None), "eps": choose(rng, 0.05, 0.3)}
    result = fastsrc.loo(A, y, "l1", robust=True, rule=rule, **limits)
    for i in range(len(y)):
        others = np.delete(np.arange(len(y)), i)
        atoms, x = naive.hold_out(naive.read_graph(A), i, others)
        wanted = scores_by_hand(atoms, x, y[others], 3, rule, **limits)
        assert_allclose(result.scores[i], wanted, atol=1e-7)


@pytest.mark.parametrize("normalize", [True, False])
def test_a_code_names_the_corrupted_coordinates(normalize):
    X = np.random.default_rng(0).normal(size=(5, 40))
    clean = X[[2]] * 3
    query = clean + 50 * np.isin(np.arange(40), [7, 9])
    codes = fastsrc.sparse_code(X, query, robust=True, eps=0, normalize=normalize)
    assert_allclose(codes.reconstruct(X), clean, atol=1e-5)
    assert np.flatnonzero(abs(codes.corruption.toarray()) > 1e-6).tolist() == [7, 9]
    assert codes.kkt < 1e-8


def test_a_query_that_only_corruption_explains_has_no_evidence():
    result = fastsrc.predict(np.eye(3)[:2], [0, 1], [[0, 0, 1]], "l1", robust=True)
    assert result.status == ["no_evidence"]


@pytest.mark.skipif(IS_SLOW_RUN, reason="is large")
def test_a_wide_table_needs_no_square_matrix():
    X = np.random.default_rng(0).normal(size=(40, 4000))
    model = fastsrc.fit(X[:2, :9], [0, 1], "l1", kind="features", robust=True, s=20)
    model.predict(X[:1, :9])  # compiles
    result, _, peak = traced(lambda: fastsrc.predict(X, range(40), X, "l1", robust=True, s=20))
    assert result.predicted.tolist() == list(range(40))
    assert peak < 0.4 * 8 * 4000**2


@pytest.mark.slow
@pytest.mark.shared
def test_faces_with_half_their_pixels_replaced():
    X, y, Q, truth = corrupted_faces(60)
    assert np.mean(fastsrc.predict(X, y, Q, "l1", robust=True).predicted != truth) <= 0.2
