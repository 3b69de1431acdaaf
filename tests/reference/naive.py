"""Sparse representation classification, one query at a time, on dense copies."""

import numpy as np


def read_graph(A, direction="out", weighted=True, loops="keep"):
    A = np.array(A, dtype=float)
    if direction == "undirected":
        A = np.where(abs(A) == abs(A.T), np.maximum(A, A.T), np.where(abs(A) > abs(A.T), A, A.T))
    if not weighted:
        A = (A != 0) * 1.0
    halves = {"in": [A.T.copy()], "both": [A.copy(), A.T.copy()]}.get(direction, [A])
    for half in halves if loops != "keep" else []:
        for i, row in enumerate(half):
            row[i] = 0
            if loops == "add":
                row[i] = abs(row[row != 0]).mean() if row.any() else 1
    return np.hstack(halves)


def unit(rows):
    largest = abs(rows).max(axis=-1, keepdims=True, initial=0)
    rows = rows / np.where(largest > 0, largest, 1)
    norms = np.linalg.norm(rows, axis=-1, keepdims=True)
    return rows / np.where(norms > 0, norms, 1)


def hold_out(rows, i, others, is_graph=True):
    """The unit atoms and the unit query for vertex i."""
    if is_graph:
        rows = np.delete(rows, range(i, rows.shape[1], len(rows)), axis=1)
    return unit(rows[others]), unit(rows[i])


def sparsity(s, t, m):
    if s == "auto":
        s = max(1, int(min(t / np.log(t), m))) if t > 1 else 1
    return t if s is None else min(s, t)


def top(cosines, s):
    cut = np.sort(cosines)[::-1][s - 1]
    better = np.flatnonzero(cosines > cut + 1e-12)
    tied = np.flatnonzero(abs(cosines - cut) <= 1e-12)
    return np.concatenate([better, tied])[:s]


def screen(atoms, x, s, ridge=0, pad=False):
    """The chosen atoms and their coefficients."""
    cosines = unit(atoms) @ unit(x)
    chosen = top(cosines, s)
    chosen = chosen if pad else chosen[cosines[chosen] > 1e-12]
    left, values, right = np.linalg.svd(atoms[chosen], full_matrices=False)
    kept = values**2 + ridge > 1e-12
    return chosen, left[:, kept] @ (values / (values**2 + ridge + ~kept) * (right @ x))[kept]


def omp(atoms, x, s, eps=0):
    chosen, coef, residual = [], np.zeros(0), x
    while len(chosen) < s and np.linalg.norm(residual) > eps:
        correlations = abs(atoms @ residual)
        if correlations.max() <= 1e-9:
            break
        chosen.append(np.flatnonzero(correlations >= correlations.max() - 1e-9)[0])
        coef = np.linalg.lstsq(atoms[chosen].T, x, rcond=None)[0]
        residual = x - coef @ atoms[chosen]
    return np.array(chosen, dtype=int), coef


def class_scores(atoms, x, labels, n_classes, chosen, coef, rule):
    scores = np.full(n_classes, -np.inf)
    for k in set(labels):
        own = labels[chosen] == k
        fit = coef[own] @ atoms[chosen[own]]
        length = np.linalg.norm(fit)
        angle = abs(fit @ x) / length if length > 1e-7 else 0.0
        scores[k] = angle if rule == "angle" else -np.linalg.norm(x - fit)
    return scores


def classify(
    atoms, x, labels, n_classes, method="screen", s="auto", rule=None, is_table=False, **options
):
    """The predicted class, the scores and the status."""
    share = 1 / 3 if is_table and method == "screen" and not options.get("ridge") else 1
    s = sparsity(s, len(atoms), atoms.shape[1] * share + 1e-9)
    chosen, coef = {"screen": screen, "omp": omp}[method](atoms, x, s, **options)
    rule = rule or ("angle" if method == "screen" else "residual")
    scores = class_scores(atoms, x, labels, n_classes, chosen, coef, rule)
    tied = np.flatnonzero(scores >= scores.max() - 1e-9)
    cosines = atoms @ x
    nearest = labels[cosines >= cosines.max() - 1e-12]
    crowded = method == "screen" and len(nearest) > s and len(set(nearest)) > 1
    status = "tie" if len(tied) > 1 or crowded else "ok"
    if not (abs(cosines[chosen]) > 1e-12).any():
        status = "no_evidence"
    return max(tied, key=lambda k: ((labels == k).sum(), -k)), scores, status


def evaluate(A, y, vertices, kind="graph", direction="out", weighted=True, loops="keep", **options):
    """Predictions, scores and statuses for some vertices; y is -1 where unlabelled."""
    rows = read_graph(A, direction, weighted, loops) if kind == "graph" else np.array(A, float)
    classes = np.unique(y[y >= 0])
    answers = []
    for i in vertices:
        others = np.flatnonzero((y >= 0) & (np.arange(len(y)) != i))
        atoms, x = hold_out(rows, i, others, kind == "graph")
        labels = np.searchsorted(classes, y[others])
        answers.append(
            classify(atoms, x, labels, len(classes), is_table=kind != "graph", **options)
        )
    predicted, scores, status = map(np.array, zip(*answers, strict=True))
    return classes[predicted], scores, status
