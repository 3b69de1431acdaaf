"""Fixed splits, reports by class, suspect labels, and reasons for every method."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import balanced_accuracy_score, precision_recall_fscore_support
from sklearn.model_selection import LeaveOneOut, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

import fastsrc
from fastsrc._methods.names import METHODS
from tests.datasets import load_graph
from tests.helpers import assert_same, ignore_advice

pytestmark = ignore_advice

A, Y = load_graph("sbm_60")
X = np.random.default_rng(0).normal(size=(60, 4)) + 2 * np.eye(4)[Y]
TEST = list(range(59, 39, -1))
KNOWN = dict(enumerate(Y[:40]))


def test_a_split_hides_its_labels_at_once():
    scored = fastsrc.evaluate(A, Y, "l1", test=TEST)
    assert_same(scored, fastsrc.predict_vertices(A, KNOWN, "l1", vertices=TEST))
    assert_array_equal(scored.truth, Y[TEST])
    assert fastsrc.compare(A, Y, ["l1"], test=TEST).errors["l1"] == scored.error
    assert fastsrc.loo_curve(A, Y, "l1", "eps", [0.9, 0.05], test=TEST).errors[1] == scored.error


@pytest.mark.parametrize("test", [[], [1, 1], range(40), [50]])
def test_a_split_must_make_sense(test):
    with pytest.raises(ValueError, match="test"):
        fastsrc.evaluate(A, KNOWN, "screen", test=test)


def test_estimators_are_compared_where_they_can_run():
    knn = KNeighborsClassifier()
    errors = fastsrc.compare(X, Y, [knn], kind="features").errors
    assert errors["KNeighborsClassifier"] == pytest.approx(
        1 - cross_val_score(knn, X, Y, cv=LeaveOneOut()).mean()
    )
    errors = fastsrc.compare(X, Y, {"knn": knn}, kind="features", test=TEST).errors
    assert errors["knn"] == pytest.approx(1 - knn.fit(X[:40], Y[:40]).score(X[40:], Y[40:]))
    with pytest.raises(ValueError, match="pass test="):
        fastsrc.compare(A, Y, [knn])


def test_the_report_agrees_with_scikit_learn():
    result = fastsrc.loo(A, Y, s=2)
    report = result.report()
    expected = precision_recall_fscore_support(Y, result.predicted)
    assert_allclose([report.precision, report.recall, report.f1, report.support], expected)
    assert report.balanced_error == pytest.approx(1 - balanced_accuracy_score(Y, result.predicted))
    assert report.baseline_error == pytest.approx(1 - np.bincount(Y).max() / 60)


def test_flipped_labels_lead_the_suspects():
    A, y = fastsrc.simulate.sbm(120, 0.03 + 0.4 * np.eye(3), [0.3, 0.3, 0.4], rng=0)
    given = np.where(np.arange(120) < 4, (y + 1) % 3, y)
    suspects = fastsrc.loo(A, given, "spread", rule="share", steps=2).suspects()
    assert set(suspects.vertices[:4]) == {0, 1, 2, 3}
    assert_array_equal(suspects.likelier[:4], y[suspects.vertices[:4]])
    assert suspects.strength[3] > 0 > suspects.strength[4]


@pytest.mark.parametrize("method", METHODS)
def test_explain_agrees_with_the_prediction(method):
    for vertex, call in ((7, fastsrc.loo), (50, fastsrc.predict_vertices)):
        why = fastsrc.explain(A, KNOWN, vertex, method, features=X)
        result = call(A, KNOWN, method, features=X, vertices=[vertex])
        assert_allclose(why.scores, result.scores[0])
        assert why.predicted == result.predicted[0]
        assert len(why.atoms) > 0
        assert vertex not in why.atoms
        assert (why.members is not None, why.chosen is not None) == (
            method == "blend",
            method == "auto",
        )


@pytest.mark.parametrize("method", ["lssvm", "linear", "regression", "spread"])
def test_the_weights_of_the_labels_add_up_to_the_scores(method):
    why = fastsrc.explain(A, KNOWN, 7, method, features=X)
    members = why.labels[:, None] == why.classes
    assert_allclose(
        why.coef @ (members if method == "spread" else 2 * members - 1), why.scores, atol=1e-8
    )
