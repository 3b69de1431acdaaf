"""Weighing candidates into probabilities."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import log_softmax

import fastsrc
from fastsrc._ensembles import log_loss
from fastsrc._runtime.scheduler import Scheduler
from tests.datasets import load_attributed, load_graph
from tests.helpers import awkward_graph, ignore_advice, seeds

pytestmark = ignore_advice

CANDIDATES = [{"s": 5, "ridge": 1}, {"method": "lssvm"}, {"method": "spread", "rule": "share"}]


@seeds(5)
def test_the_weights_minimise_the_penalised_loss(seed):
    rng = np.random.default_rng(seed)
    y, importance = rng.integers(3, size=80), rng.uniform(0.5, 2, 80)
    scores = rng.normal(size=(5, 80, 3)) + rng.normal(size=(5, 1, 1)) * np.eye(3)[y]
    prior = np.array([0, 1, 1, 4, 4])

    def loss(x):
        w, b = x[:5], x[5:]
        logits = np.tensordot(w, scores, 1) + b
        penalty = 2 * ((w - 2.5 * prior / 10) ** 2).sum() + 3 * b @ b
        return penalty / 2 - importance @ log_softmax(logits, axis=1)[range(80), y]

    bounds = [(0, None)] * 5 + [(None, None)] * 3
    best = minimize(loss, np.ones(8), method="SLSQP", bounds=bounds, tol=1e-14).x
    assert_allclose(
        np.concatenate(log_loss.fit_by_log_loss(scores, y, importance, prior / 10, Scheduler())),
        best,
        atol=1e-3,
    )


def test_the_probabilities_are_the_softmax_of_the_weighted_members():
    A, y = load_graph("sbm_90")
    known = dict(enumerate(y[:60]))
    result = fastsrc.predict_vertices(A, known, "blend", candidates=CANDIDATES)
    members = [
        fastsrc.predict_vertices(A, known, **{"method": "screen"} | each).scores
        for each in CANDIDATES
    ]
    offsets = np.log(result.probabilities) - np.tensordot(result.weights, members, 1)
    assert_allclose(np.diff(np.diff(offsets, axis=1), axis=0), 0, atol=1e-9)
    assert_allclose(result.probabilities.sum(axis=1), 1)
    assert result.weights.min() >= 0 < result.weights.max()


def test_loo_hides_whole_folds():
    A, y = load_graph("sbm_50")
    fold = fastsrc.loo(A, y, "blend", candidates=[{"s": 1}]).folds == 3
    result = fastsrc.loo(A, y, "blend", vertices=np.flatnonzero(fold))
    hidden = fastsrc.predict_vertices(A, np.where(fold, np.nan, y), "blend")
    assert_allclose(result.probabilities, hidden.probabilities, atol=1e-10)
    assert_allclose(result.weights[3], hidden.weights)
    assert np.isnan(result.weights[4]).all()


def test_shuffled_labels_give_chance():
    A, y = load_graph("sbm_200")
    result = fastsrc.loo(A + A.T > 0, np.random.default_rng(0).permutation(y), "blend")
    assert result.error > 0.55
    assert "no better" in repr(result)


@seeds(12)
def test_awkward_graphs_get_probabilities(seed):
    rng = np.random.default_rng(seed)
    A, y = awkward_graph(rng, [4, 9, 30][seed % 3])
    features = [
        None,
        rng.random((len(y), 2)),
        rng.random((len(y), 120)) < 0.02,
        np.ones((len(y), 1)),
    ][seed % 4]
    result = fastsrc.loo(A, y, "blend", features=features, unlabeled=-1, vertices=[0, 1, 2])
    assert_allclose(result.probabilities.sum(axis=1), 1)


@pytest.mark.parametrize("method", ["auto", "blend"])
def test_attributes_are_used_and_a_rare_class_can_count_in_full(method):
    rng = np.random.default_rng(0)
    A, y = rng.random((500, 500)) < 0.01, (rng.random(500) < 0.1) * 1
    options = {"features": rng.normal(size=(500, 2)) + y[:, None], "test": range(250)}
    plain, balanced = (
        fastsrc.evaluate(A | A.T, y, method, metric=metric, **options).report()
        for metric in ("error", "balanced")
    )
    assert balanced.balanced_error < min(plain.balanced_error - 0.05, 0.35)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "least"), [("cora", 0.83), ("citeseer", 0.71)])
def test_the_published_splits(name, least):
    A, X, y, masks = load_attributed(name)
    (train,), (test,) = masks["train"], masks["test"]
    known = np.where(train | test, y, -1)
    scored = fastsrc.evaluate(
        A, known, "blend", features=X, unlabeled=-1, test=np.flatnonzero(test)
    )
    assert 1 - scored.error >= least
