"""A blend on graphs with attributes, over their published splits."""

import json
import time

import numpy as np
from sklearn.metrics import roc_auc_score

import fastsrc
from benchmarks.documents import publish
from tests.datasets import load_attributed, shared_file


def calibration_error(probabilities, is_right):
    """The expected calibration error of the top class, in ten bins."""
    confidence = probabilities.max(axis=1)
    bins = np.minimum((10 * confidence).astype(int), 9)
    return abs(np.bincount(bins, confidence - is_right)).sum() / len(bins)


def one_split(A, X, y, known, test, metric):
    """The metric, the calibration error and screening's share, in percent; and the seconds."""
    labels, test = np.where(known, y, -1), np.flatnonzero(test & (y >= 0))
    start = time.perf_counter()
    result = fastsrc.predict_vertices(A, labels, "blend", features=X, unlabeled=-1)
    seconds, entries = time.perf_counter() - start, np.searchsorted(result.vertices, test)
    p, is_right = result.probabilities[entries], result.predicted[entries] == y[test]
    score = roc_auc_score(y[test], p[:, 1]) if metric == "auc" else is_right.mean()
    return 100 * score, 100 * calibration_error(p, is_right), seconds, result


def screening_share(A, X, y, result):
    """The screening members' share of the weights, each times the spread of its scores."""
    sizes = np.zeros(len(result.weights))
    for i in np.flatnonzero(result.weights):
        options = result.method.candidates[i]
        scores = fastsrc.loo(A, y, features=X, unlabeled=-1, **options).scores
        sizes[i] = result.weights[i] * np.sqrt(scores.var(axis=1).mean())
    return sizes @ [each["method"] == "screen" for each in result.method.candidates] / sizes.sum()


def attributed_graphs():
    rows = []
    for name, facts in json.loads(shared_file("data/attributed/index.json").read_text()).items():
        A, X, y, masks = load_attributed(name)
        splits, metric = list(zip(*masks.values(), strict=True)), facts["metric"]
        *figures, results = zip(
            *(one_split(A, X, y, train, test, metric) for train, _, test in splits), strict=True
        )
        score, calibration, _ = np.mean(figures, axis=1)
        more = np.mean([one_split(A, X, y, a | b, test, metric)[0] for a, b, test in splits])
        share = screening_share(A, X, np.where(splits[0][0], y, -1), results[0])
        best = max(facts["gcn"], facts.get("graphsage", 0))
        numbers = score, more, facts["gcn"], facts.get("graphsage"), score - best, calibration
        cells = ["" if value is None else f"{value:.1f}" for value in (*numbers, max(figures[2]))]
        rows.append([f"{name}, {metric.replace('auc', 'AUC')}", *cells, f"{share:.0%}"])
    header = [
        "graph",
        "blend",
        "with validation labels",
        "GCN (quoted)",
        "GraphSAGE (quoted)",
        "blend less the better",
        "calibration error",
        "longest split, seconds",
        "screening's share",
    ]
    publish("accuracy", "attributed", header, rows)
