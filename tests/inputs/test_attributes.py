"""A graph beside a table of attributes."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import fastsrc
from fastsrc._methods import fitted_dictionary
from tests.datasets import load_graph
from tests.helpers import assert_same, awkward_graph, ignore_advice, seeds
from tests.reference import naive

A, Y = load_graph("sbm_60")
X = np.random.default_rng(0).normal(size=(60, 8)) + np.eye(8)[Y]


@ignore_advice
@pytest.mark.parametrize("method", ["screen", "l1", "omp", "svm", "lssvm", "linear"])
def test_the_two_extreme_weights(method):
    method = fastsrc.SVM(tol=1e-10) if method == "svm" else method
    assert_same(fastsrc.loo(A, Y, method, features=X, feature_weight=0), fastsrc.loo(A, Y, method))
    alone = fastsrc.loo(naive.unit(X), Y, method, kind="features")
    assert_same(fastsrc.loo(A, Y, method, features=X, feature_weight=1), alone, atol=1e-6)


@ignore_advice
@seeds(10)
def test_the_rows_are_those_of_the_definition(seed):
    rng = np.random.default_rng(seed)
    A, y = awkward_graph(rng)
    table, smooth = rng.random((len(y), 5)) * (rng.random((len(y), 5)) < 0.6), seed % 3
    step = naive.read_graph(A, "undirected", loops="add")
    step = step / np.sqrt(np.outer(*[abs(step).sum(axis=1)] * 2))
    attributes = naive.unit(np.linalg.matrix_power(step, smooth) @ naive.unit(table))
    rows = np.hstack([0.7**0.5 * naive.unit(A), 0.3**0.5 * attributes])
    options = {"features": sparse.csr_array(table), "feature_weight": 0.3, "smooth": smooth}
    result = fastsrc.loo(A, y, "screen", ridge=1, s=4, unlabeled=-1, **options)
    for i, scores in zip(result.vertices, result.scores, strict=True):
        kept, others = np.delete(rows, i, axis=1), np.where(np.arange(len(y)) == i, -1, y)
        expected = fastsrc.predict(kept, others, kept[[i]], "screen", ridge=1, s=4, unlabeled=-1)
        assert_allclose(
            scores[np.isin(result.classes, expected.classes)], expected.scores[0], atol=1e-9
        )


def test_a_frame_is_matched_by_id():
    frame = pd.DataFrame(X).sample(frac=1, random_state=0)
    graph = fastsrc.io.Graph(A, [str(i) for i in range(60)])
    assert_same(
        fastsrc.loo(graph, Y, "screen", features=frame), fastsrc.loo(A, Y, "screen", features=X)
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"features": X[1:]}, r"\(59, 8\) for 60 vertices"),
        ({"features": pd.DataFrame(X, range(1, 61))}, "names 60, but there is no such vertex"),
        ({"features": np.where(X > 2, np.inf, X)}, "infinite"),
        ({"features": pd.DataFrame({"age": X[:, 0], "code": 7 - Y})}, "'code' .* the label itself"),
        ({"features": X, "kind": "features"}, "applies only"),
        ({"features": X, "feature_weight": 2}, "from 0 to 1"),
        ({"smooth": 1}, "pass features="),
    ],
)
def test_mistakes(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fastsrc.loo(A, Y, **options)


def test_comparing_every_pair_is_announced(monkeypatch):
    monkeypatch.setattr(fitted_dictionary, "_MANY_PAIRS", 1000)
    with pytest.warns(UserWarning, match="compared with all 60"):
        fastsrc.loo(A, Y, "screen", features=X)
