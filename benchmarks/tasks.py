"""The tables of docs/tasks.md: ``python -m benchmarks.tasks``."""

import warnings
from functools import partial

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.manifold import spectral_embedding
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import normalize

import fastsrc
from benchmarks.documents import publish
from benchmarks.serving import timed
from fastsrc._tasks.multilabel_report import multilabel_report
from tests.datasets import load_targets, sample

CASES = ("blogcatalog", 0.1, "35.9 / 21.1"), ("blogcatalog", 0.5, "41.5 / 27.7"), ("ppi", 0.5, "")


def peer(A, Y, train, test):
    """scikit-learn's logistic regression on its spectral embedding, at unit norm."""
    A = A.copy()
    A.indices, A.indptr = A.indices.astype(np.int32), A.indptr.astype(np.int32)
    rows = normalize(spectral_embedding(A, n_components=128, eigen_solver="lobpcg", random_state=0))
    fitted = OneVsRestClassifier(LogisticRegression(C=10)).fit(rows[train], Y[train])
    scores = fitted.predict_proba(rows[test])
    return multilabel_report(np.arange(Y.shape[1]), Y[test] > 0, scores > 0.5, scores)


def top_k(report):
    return f"{100 * report.top_k_micro_f1:.1f} / {100 * report.top_k_macro_f1:.1f}"


def several_labels(cases=CASES, most=None):
    rows = []
    for name, share, quoted in cases:
        A, _, Y = load_targets(name)
        A, Y = A[:most, :most], Y[:most]
        train = sample(len(Y), int(share * len(Y)))
        call = partial(fastsrc.evaluate, task="multilabel", train=train)
        result, seconds = timed(call, A, Y, "blend")
        other, other_seconds = timed(peer, A, Y, train, result.vertices)
        own = top_k(result.report()), f"{100 * result.report().micro_f1:.1f}", f"{seconds:.1f}"
        rows.append([f"{name}, {share:.0%}", *own, top_k(other), f"{other_seconds:.1f}", quoted])
    header = "graph, labelled", "blend, top k", "as predicted", "seconds", "peer, top k", "seconds"
    return "tasks", "multilabel", (*header, "DeepWalk (quoted)"), rows


def numbers(methods=("blend", "lssvm", "spread")):
    (A, X, y), rows = load_targets("chameleon_traffic"), []
    for method in methods:
        call = partial(
            fastsrc.evaluate,
            A,
            y,
            method,
            task="numeric",
            features=X,
            train=sample(len(y), len(y) // 2),
        )
        result, seconds = timed(call)
        low, high = call(confidence=0.9).intervals.T
        covered = np.mean((low <= result.truth) & (result.truth <= high))
        rows.append(
            [
                method,
                f"{result.report().r2:.3f}",
                f"{result.error:.2f}",
                f"{covered:.1%}",
                f"{seconds:.1f}",
            ]
        )
    header = "method", "R²", "mean absolute error", "covered, of 90%", "seconds, without intervals"
    return "tasks", "numeric", header, rows


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    several_labels(CASES[2:], 700)  # loads the kernels
    publish(*several_labels())
    publish(*numbers())
