"""The kernel machines beside scikit-learn's."""

import numpy as np
import pytest

import fastsrc
from benchmarks.workloads import load_features
from tests.datasets import load_graph

svm = pytest.importorskip("sklearn.svm", reason="the peer is absent: pip install scikit-learn")
kernel_ridge = pytest.importorskip("sklearn.kernel_ridge")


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


def refit(model, X, targets):
    rows = np.arange(len(X))
    return np.array([model.fit(X[rows != i], targets[rows != i]).predict(X[[i]])[0] for i in rows])


@pytest.mark.parametrize("case", ["fastsrc", "peer"])
@pytest.mark.parametrize("method", ["svm", "lssvm"])
def test_ripley(method, case, measure, benchmark, quick):
    X, y = (part[:: 5 if quick else 1] for part in load_features("ripley"))
    peer = (
        svm.SVC(C=10, gamma=3)
        if method == "svm"
        else kernel_ridge.KernelRidge(0.1, kernel="rbf", gamma=3)
    )
    calls = {
        "fastsrc": lambda: fastsrc.loo_error(
            X, y, method, kind="features", C=10, gamma=3, n_jobs=1
        ),
        "peer": lambda: float(np.mean((refit(peer, X, 2 * y - 1) > 0) != y)),
    }
    rival = calls["fastsrc"] if case == "peer" else None
    error = benchmark.extra_info["error"] = measure(f"ripley {method}", case, calls[case], rival)
    assert error < 0.3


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
