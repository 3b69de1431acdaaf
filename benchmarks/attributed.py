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
    """The metric and the calibration error, in percent, and the seconds."""
    labels, test = np.where(known, y, -1), np.flatnonzero(test & (y >= 0))
    start = time.perf_counter()
    result = fastsrc.predict_vertices(A, labels, "blend", features=X, unlabeled=-1)
    seconds, entries = time.perf_counter() - start, np.searchsorted(result.vertices, test)
    p, is_right = result.probabilities[entries], result.predicted[entries] == y[test]
    score = roc_auc_score(y[test], p[:, 1]) if metric == "auc" else is_right.mean()
    return 100 * score, 100 * calibration_error(p, is_right), seconds


def attributed_graphs():
    rows = []
    for name, facts in json.loads(shared_file("data/attributed/index.json").read_text()).items():
        A, X, y, masks = load_attributed(name)
        splits, metric = list(zip(*masks.values(), strict=True)), facts["metric"]
        figures = [one_split(A, X, y, train, test, metric) for train, _, test in splits]
        score, calibration, seconds = np.mean(figures, axis=0)
        more = np.mean([one_split(A, X, y, a | b, test, metric)[0] for a, b, test in splits])
        quoted = (facts.get(key) for key in ("gcn", "graphsage", "tuned"))
        cells = [
            "" if v is None else f"{v:.1f}" for v in (score, more, *quoted, calibration, seconds)
        ]
        rows.append([f"{name}, {metric.replace('auc', 'AUC')}", *cells])
    quoted = (f"{name} (quoted)" for name in ("GCN", "GraphSAGE", "tuned networks"))
    header = "graph", "blend", "with validation labels", *quoted, "calibration error", "seconds"
    publish("accuracy", "attributed", header, rows)
