"""Choosing a candidate by leave-one-out."""

import numpy as np
from numpy.testing import assert_allclose

import fastsrc
from fastsrc._ensembles import defaults
from fastsrc._ensembles.validation import Validation
from fastsrc._methods.costs import Cost
from fastsrc._tasks.classes import Classes
from tests.datasets import load_graph
from tests.helpers import assert_same, ignore_advice

pytestmark = ignore_advice

SCREEN = {"method": "screen"}
CANDIDATES = [{"s": 3}, {"method": "lssvm", "loops": "add"}, {"method": "omp", "s": 4}]


def test_auto_uses_the_candidate_with_the_least_error():
    A, y = load_graph("sbm_90")
    known = dict(enumerate(y[:70]))
    result = fastsrc.predict_vertices(A, known, "auto", candidates=CANDIDATES, direction="both")
    folds = Validation(Classes(np.where(np.arange(90) < 70, y, -1), np.arange(3)), False, 70).folds
    errors = [
        sum(
            len(f) * fastsrc.evaluate(A, known, test=f, direction="both", **SCREEN | each).error
            for f in folds
        )
        / 70
        for each in CANDIDATES
    ]
    assert_allclose(result.candidate_errors, errors)
    assert result.chosen == {**CANDIDATES[np.argmin(errors)], "direction": "both"}
    assert_same(result, fastsrc.predict_vertices(A, known, **SCREEN | result.chosen))


def test_auto_chooses_and_predicts_for_each_fold_with_its_labels_hidden():
    A, y = load_graph("sbm_50")
    result = fastsrc.loo(A, y, "auto", candidates=CANDIDATES)
    assert len({str(each) for each in result.chosen}) > 1
    for k, chosen in enumerate(result.chosen):
        hidden = np.where(result.folds == k, np.nan, y)
        alone = fastsrc.predict_vertices(A, hidden, "auto", candidates=CANDIDATES)
        assert chosen == alone.chosen
        assert_allclose(result.scores[result.folds == k], alone.scores, atol=1e-10)


def test_the_default_candidates_follow_the_graph(monkeypatch):
    A, y = load_graph("sbm_40")
    known = dict(enumerate(y[:30]))

    def settings(name, A, **options):
        listing = fastsrc.predict_vertices(A, known, "auto", **options).method.candidates
        return {each.get(name) for each in listing}

    assert settings("direction", A) == {None, "both", "undirected"}
    assert settings("direction", A + A.T) == {None}
    assert settings("direction", A, direction="in") == {"in"}
    assert settings("weighted", A + A.T) == {None, False}
    monkeypatch.setattr(defaults, "_AUTO_BUDGET", Cost(20, 20, np.inf))
    assert (settings("method", A), settings("hops", A)) == ({"screen", "spread"}, {None})


def test_auto_on_features_kernels_and_tiny_graphs():
    X, y = np.repeat(np.eye(3), 4, axis=0) + 0.1, np.repeat(list("abc"), 4)
    assert fastsrc.predict(X, y, X[::4], "auto").predicted.tolist() == list("abc")
    assert fastsrc.loo_error(X @ X.T, y, "auto", kind="kernel") == 0
    assert fastsrc.loo(np.ones((2, 2)), [0, 1], "auto").predicted.tolist() == [1, 0]


def test_auto_does_not_count_a_guess_as_evidence():
    A = np.kron(np.eye(3), np.ones((3, 3)))
    result = fastsrc.predict_vertices(
        A, {0: 0, 1: 0, 3: 1, 4: 1}, "auto", candidates=[{"method": "lssvm"}]
    )
    assert result.status.tolist() == ["ok"] * 2 + ["no_evidence"] * 3


def test_auto_does_not_beat_chance_on_shuffled_labels():
    A, y = load_graph("sbm_200")
    assert fastsrc.loo_error(A + A.T > 0, np.random.default_rng(0).permutation(y), "auto") > 0.55
