"""The kernel machines beside scikit-learn's."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import fastsrc
from tests.datasets import load_features, load_graph

svm = pytest.importorskip("sklearn.svm", reason="the peer is absent: pip install scikit-learn")


@pytest.mark.parametrize("case", ["fastsrc", "peer"])
def test_usps(case, measure, benchmark, quick):
    X, y = load_features("usps")
    step = 40 if quick else 2
    train, labels, test, truth = X[::step] / 255, y[::step], X[1::step] / 255, y[1::step]
    calls = {
        "fastsrc": lambda: (
            fastsrc.predict(train, labels, test, "svm", C=10, gamma=0.02, n_jobs=1).predicted
        ),
        "peer": lambda: svm.SVC(C=10, gamma=0.02).fit(train, labels).predict(test),
    }
    predicted = measure("usps", case, calls[case], calls["fastsrc"] if case == "peer" else None)
    error = benchmark.extra_info["error"] = float(np.mean(predicted != truth))
    assert error < (0.3 if quick else 0.023)


def svm_peer(X, y):
    """Leaving out a point that is no support vector changes nothing, so only those are refitted."""
    model, rows = svm.SVC(C=10, gamma=3), np.arange(len(X))
    predicted = model.fit(X, y).predict(X)
    for i in model.support_.copy():
        predicted[i] = model.fit(X[rows != i], y[rows != i]).predict(X[[i]])[0]
    return float(np.mean(predicted != y))


def lssvm_peer(X, y):
    """The closed form, from one inverse of the bordered system."""
    system, targets = np.ones((len(X) + 1,) * 2), 2.0 * y - 1
    system[0, 0], system[1:, 1:] = 0, np.exp(-3 * cdist(X, X, "sqeuclidean")) + np.eye(len(X)) / 10
    inverse = np.linalg.inv(system)[1:, 1:]
    return float(np.mean((targets - inverse @ targets / inverse.diagonal() > 0) != y))


@pytest.mark.parametrize("case", ["fastsrc", "peer"])
@pytest.mark.parametrize("method", ["svm", "lssvm"])
def test_ripley(method, case, measure, benchmark, quick):
    X, y = (part[:: 5 if quick else 1] for part in load_features("ripley"))
    calls = {
        "fastsrc": lambda: fastsrc.loo_error(
            X, y, method, kind="features", C=10, gamma=3, n_jobs=1
        ),
        "peer": lambda: (svm_peer if method == "svm" else lssvm_peer)(X, y),
    }
    rival = calls["fastsrc"] if case == "peer" else None
    error = benchmark.extra_info["error"] = measure(f"ripley {method}", case, calls[case], rival)
    assert error == calls["fastsrc"]() < 0.3


def test_one_query(measure, quick):
    """One unlabelled vertex from a fitted LS-SVM, beside the fit."""
    labelled = 100 if quick else 3000
    A, y = load_graph(f"sbm_{labelled + 100}")
    known = dict(enumerate(y[:labelled]))

    def fit():
        return fastsrc.fit(A, known, "lssvm", n_jobs=1)

    model = fit()
    result = measure(
        "model", "query", lambda: model.predict_vertices([labelled], n_jobs=1), fit, most=5
    )
    assert result.vertices.tolist() == [labelled]


@pytest.mark.parametrize("case", ["fastsrc", "peer"])
def test_many_classes(case, measure, benchmark, quick):
    n_classes, rng = 20 if quick else 400, np.random.default_rng(0)
    y = np.arange(n_classes * 15 // 2) % n_classes
    train, test = rng.normal(size=(2, len(y), 20)) + 1.5 * rng.normal(size=(n_classes, 20))[y]
    calls = {
        "fastsrc": lambda: fastsrc.predict(train, y, test, "svm", n_jobs=1).predicted,
        "peer": lambda: svm.SVC().fit(train, y).predict(test),
    }
    predicted = measure("classes", case, calls[case], calls["fastsrc"] if case == "peer" else None)
    error = benchmark.extra_info["error"] = float(np.mean(predicted != y))
    assert error < 0.3
