"""The scikit-learn estimators."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import datasets
from sklearn.datasets import make_blobs
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, scale
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

import fastsrc
from fastsrc.estimators import AutoClassifier, LSSVMClassifier, SRClassifier, SVMClassifier
from tests.helpers import ignore_advice
from tests.reference import machines

X, Y = make_blobs(90, 8, centers=3, cluster_std=5, random_state=0)


@ignore_advice
@pytest.mark.parametrize(
    "estimator",
    [
        SRClassifier(),
        SRClassifier("l1", s=10),
        SVMClassifier(),
        LSSVMClassifier(),
        AutoClassifier(),
    ],
    ids=str,
)
def test_scikit_learns_checks(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert len(results) > 40
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


@pytest.mark.parametrize(
    ("estimator", "options"),
    [
        (SRClassifier(s=4), {"method": "screen", "s": 4}),
        (SRClassifier("l1", lam=0.1), {"method": "l1", "lam": 0.1}),
        (SRClassifier("omp", s=2, rule="angle"), {"method": "omp", "s": 2, "rule": "angle"}),
        (SVMClassifier(C=3, tol=1e-10), {"method": "svm", "C": 3, "tol": 1e-10}),
        (LSSVMClassifier(kernel="poly"), {"method": "lssvm", "kernel": "poly"}),
    ],
    ids=str,
)
def test_an_estimator_equals_predict(estimator, options):
    estimator.fit(sparse.csr_array(X[:70]), Y[:70])
    expected = fastsrc.predict(X[:70], Y[:70], X[70:], **options)
    assert_allclose(estimator.decision_function(X[70:]), expected.scores, atol=1e-8)
    assert_array_equal(estimator.predict(X[70:]), expected.predicted)


@pytest.mark.parametrize("y", [Y, Y == 0])
def test_the_svms_attributes_are_scikit_learns(y):
    weights, options = np.linspace(0.5, 2, 90), {"kernel": "linear", "C": 0.01, "tol": 1e-9}
    ours, theirs = (kind(**options).fit(X, y, weights) for kind in (SVMClassifier, SVC))
    for name in "support_ support_vectors_ n_support_ dual_coef_ coef_ intercept_".split():
        assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-4)


@pytest.mark.parametrize("scale", [1, 1e-3])
def test_balanced_classes_count_their_sample_weights(scale):
    weights = scale * (1.0 + Y + np.arange(90) % 4)
    options = {"C": 0.2 / scale, "gamma": 0.01, "tol": 1e-10}
    totals = np.bincount(Y, weights)
    ours = SVMClassifier(class_weight="balanced", **options).fit(X, Y, weights)
    theirs = SVC(**options).fit(X, Y, weights * totals.mean() / totals[Y])
    assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-4)


def test_the_lssvms_weights_are_copies_and_its_attributes_give_its_scores():
    counts = np.arange(90) % 3
    model = LSSVMClassifier(kernel="linear").fit(X, Y, counts)
    rows, y = np.repeat(X, counts, axis=0), np.repeat(Y, counts)
    expected = machines.lssvm(rows @ rows.T, y, X @ rows.T, 1)
    assert_allclose(model.decision_function(X), expected, atol=1e-8)
    assert_allclose(X @ model.coef_.T + model.intercept_, expected, atol=1e-8)


@pytest.mark.parametrize("kind", [SVMClassifier, LSSVMClassifier])
def test_a_precomputed_kernel_is_split_both_ways(kind):
    scores = cross_val_score(kind(kernel="precomputed", C=0.01), X @ X.T, Y)
    assert_array_equal(scores, cross_val_score(kind(kernel="linear", C=0.01), X, Y))


def test_a_grid_search_over_a_pipeline():
    grid = {"srclassifier__method": ["screen", "omp"], "srclassifier__s": [1, 3]}
    search = GridSearchCV(make_pipeline(MaxAbsScaler(), SRClassifier()), grid, error_score="raise")
    assert search.fit(sparse.csr_matrix(X), Y).best_score_ > 0.8


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "digits"])
def test_the_automatic_classifier_keeps_up_with_nearest_neighbours(name):
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    ours, theirs = (
        cross_val_score(each, scale(X), y, cv=3).mean()
        for each in (AutoClassifier(), KNeighborsClassifier())
    )
    assert ours >= theirs - 0.02


@pytest.mark.parametrize(
    "estimator", [SRClassifier(s=2), SVMClassifier(), LSSVMClassifier()], ids=str
)
def test_a_failed_fit_leaves_none(estimator):
    with pytest.raises(ValueError, match="Unknown label type"):
        estimator.fit(X, Y).fit(X, Y + 0.5)
    with pytest.raises(NotFittedError):
        estimator.predict(X)
