"""Boosted trees, which take labels as input as well as targets."""

import numpy as np
from numpy.testing import assert_array_equal

import fastsrc
from tests.datasets import planted
from tests.helpers import ignore_advice, run_python

pytestmark = ignore_advice

RNG = np.random.default_rng(0)
X = RNG.normal(size=(300, 2))
Y = (X.prod(axis=1) > 0) * 1
A = planted(Y, 0.03, 0.03)


def test_they_learn_an_interaction_and_edges_that_cross():
    assert fastsrc.evaluate(A, Y, "trees", features=X, test=range(60)).error < 0.2
    assert fastsrc.evaluate(planted(Y, 0.005, 0.06), Y, "trees", test=range(60)).error < 0.05


def test_a_folds_labels_change_none_of_its_scores():
    result = fastsrc.loo(A, Y, "trees", features=X, rounds=5)
    fold = np.flatnonzero(result.folds == 4)
    changed = fastsrc.evaluate(A, Y ^ (result.folds == 4), "trees", features=X, rounds=5, test=fold)
    assert_array_equal(changed.scores, result.scores[fold])


def test_shuffled_labels_give_chance_on_sparse_and_dense_graphs():
    y = np.random.default_rng(1).permutation(Y)
    for graph in (A, 1 - np.eye(300)):
        assert fastsrc.loo_error(graph, y, "trees", features=X, rounds=20) > 0.42


def test_they_join_a_blend_only_with_enough_labels():
    for count in (199, 200):
        result = fastsrc.predict_vertices(A, dict(enumerate(Y[:count])), "blend", features=X)
        assert ({"method": "trees"} in result.method.candidates) == (count == 200)


def test_lightgbm_is_imported_only_when_they_run():
    code = (
        "import sys, fastsrc; fastsrc.loo([[1] * 3] * 3, [0, 1, 1], 'blend'); print(*sys.modules)"
    )
    modules = run_python("-c", code).stdout.split()
    assert "fastsrc._ensembles.blend" in modules
    assert "lightgbm" not in modules
