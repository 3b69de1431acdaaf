"""The graph times a dense block, and what changes when the rows are many."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fastsrc
from fastsrc._ensembles import conditions, member_fits, softmax_weights
from fastsrc._features import base, propagation
from fastsrc._features.graph import Edges
from fastsrc._runtime import scheduler
from fastsrc._solvers.ridge import dual
from tests.datasets import load_graph, sparse_blockmodel
from tests.features.test_transformers import training
from tests.helpers import assert_same, awkward_graph, ignore_advice, seeds

pytestmark = ignore_advice

A, Y = sparse_blockmodel(1500)
X = np.random.default_rng(0).normal(size=(1500, 30)) + np.eye(30)[Y]
KNOWN = dict(enumerate(Y[:1100]))


@seeds(6)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_product_on_any_number_of_threads(seed, dtype, monkeypatch):
    rng = np.random.default_rng(seed)
    A, y = awkward_graph(rng)
    table, features = rng.normal(size=(len(y), 1 + 7 * seed)).astype(dtype), training(A).features
    one = propagation.multiply(features, Edges(), table, scheduler.Scheduler(n_jobs=1))
    assert_allclose(one, A @ table, atol=100 * np.finfo(dtype).eps)
    monkeypatch.setattr(scheduler, "_SHORTEST_CHUNK", 1e-7)
    assert_array_equal(
        propagation.multiply(features, Edges(), table, scheduler.Scheduler(n_jobs=3)), one
    )


def test_float32_and_blocks_change_no_label(monkeypatch):
    monkeypatch.setattr(conditions, "_LARGE", 1000)
    expected = fastsrc.predict_vertices(A, KNOWN, "blend", features=X, n_jobs=1)
    assert_same(fastsrc.predict_vertices(A, KNOWN, "blend", features=X, n_jobs=3), expected, atol=0)
    exact = fastsrc.predict_vertices(A, KNOWN, "spread")
    monkeypatch.setattr(base, "MANY_ROWS", 1499)
    monkeypatch.setattr(base.Features, "sample", lambda self, each: self.on_demand(each)[:])
    candidates = [each for each in expected.method.candidates if each["method"] != "trees"]
    assert_same(fastsrc.predict_vertices(A, KNOWN, "spread"), exact, atol=0)
    narrow = fastsrc.predict_vertices(A, KNOWN, "blend", features=X, candidates=candidates)
    monkeypatch.undo()
    wide = fastsrc.predict_vertices(A, KNOWN, "blend", features=X, candidates=candidates)
    assert_same(narrow, wide, atol=1e-3)
    assert not np.array_equal(narrow.scores, wide.scores)


def test_a_member_without_weight_in_a_large_first_fold_is_dropped(monkeypatch):
    monkeypatch.setattr(softmax_weights, "_ENOUGH_TO_DROP", 200)
    asked, over_folds = [], member_fits.MemberFits.over_folds

    def spy(self, number, validation, folds, use):
        asked.append((number, folds))
        return over_folds(self, number, validation, folds, use)

    monkeypatch.setattr(member_fits.MemberFits, "over_folds", spy)
    candidates = [{"method": "spread"}, {"method": "spread", "rule": "against"}]
    fastsrc.predict_vertices(A, KNOWN, "blend", candidates=candidates)
    assert asked == [(0, [0]), (1, [0]), (0, [1, 2, 3, 4])]


def test_leave_one_out_makes_each_feature_and_kernel_once(monkeypatch):
    made, fit, blocks = [], propagation.Propagated.fit, dual._Blocks.__init__
    monkeypatch.setattr(propagation.Propagated, "fit", lambda s, f: made.append(s) or fit(s, f))
    monkeypatch.setattr(dual._Blocks, "__init__", lambda *args: made.append(None) or blocks(*args))
    monkeypatch.setattr(dual.Dual, "solve", None)
    A, y = load_graph("sbm_40")
    result = fastsrc.loo(A + A.T > 0, y, "blend", features=X[:40, :4])
    assert made.count(None) == sum(each["method"] == "lssvm" for each in result.method.candidates)
    assert len(set(made)) == len(made) - made.count(None) + 1 > 5
