"""Label spreading and the regression, against their definitions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fastsrc
from tests.datasets import load_graph
from tests.helpers import awkward_graph, choose, ignore_advice, random_reading, seeds
from tests.reference import naive

pytestmark = ignore_advice


@seeds(20)
def test_spreading_equals_its_sum_with_each_label_removed(seed):
    rng = np.random.default_rng(seed)
    (A, y), reading, steps = awkward_graph(rng), random_reading(rng), choose(rng, 1, 2, 3, 10)
    S = naive.read_graph(naive.read_graph(A, **reading)[:, : len(y)], "undirected")
    roots = np.sqrt(abs(S).sum(axis=1)) + ~S.any(axis=1)
    S = 0.7 * S / np.outer(roots, roots)
    start = min(choose(rng, 1, 2, 3), steps)
    total = sum(np.linalg.matrix_power(S, k) for k in range(start, steps + 1)) * (
        1 - np.eye(len(y))
    )
    for call in (fastsrc.loo, fastsrc.predict_vertices):
        result = call(A, y, "spread", alpha=0.7, steps=steps, start=start, unlabeled=-1, **reading)
        expected, known = (
            total[result.vertices] @ (y[:, None] == result.classes),
            result.scores > -np.inf,
        )
        assert_allclose(result.scores[known], expected[known], atol=1e-12)
        if A.min() >= 0:
            assert_array_equal(result.status == "no_evidence", ~expected.any(axis=1))


@pytest.mark.parametrize(
    "options",
    [
        {"method": "spread", "rule": "log"},
        {"method": "regression", "depth": 2, "balanced": True},
        {"method": "regression", "gamma": 1},
        {"method": "regression", "view": "words", "depth": 1},
        {"method": "regression", "view": "main topics", "depth": 2},
        {"method": "regression", "view": "degrees"},
    ],
    ids=str,
)
def test_leave_one_out_equals_a_refit(options):
    A, y = load_graph("sbm_50")
    options = options | {"features": np.random.default_rng(0).random((50, 150)) < 0.1}
    held_out = fastsrc.loo(A, y, vertices=range(4), **options)
    for i in range(4):
        refit = fastsrc.predict_vertices(A, np.where(np.arange(50) == i, np.nan, y), **options)
        assert_allclose(held_out.scores[i], refit.scores[0], atol=1e-7)


def test_the_linear_view_is_ridge_regression_on_standard_scores():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(40, 3)) * [1, 1e6, 1e-6], np.arange(40) % 3
    expected = fastsrc.loo((X - X.mean(0)) / X.std(0), y, "linear", ridge=1, kind="features")
    assert_allclose(
        fastsrc.loo(X, y, "regression", kind="features").scores, expected.scores, atol=1e-9
    )
