"""Promises by class, intervals by size, and reasons: ``python -m benchmarks.service``."""

import warnings

import numpy as np

import fastsrc
from benchmarks.documents import publish
from benchmarks.promises import drawn
from benchmarks.serving import timed
from tests.datasets import load_attributed, load_graph, load_targets, simulated_accounts

REGRESSION = fastsrc.Regression(gamma=0.5)  # a blend would take over an hour


def per_class(draws=100, n=6000, method=REGRESSION):
    """Half of the accounts are labelled, and 3% are frauds."""
    (graphs, X, y), figures = simulated_accounts(n), []
    for seed in range(draws):
        model = fastsrc.fit(
            graphs["pays"],
            drawn(y, n // 2, seed),
            method,
            features=X * [1, 0, 0, 0] + np.outer(y, [1.5, 0, 0, 0]),
        )
        for is_apart in False, True:
            result = model.predict_vertices(confidence=0.9, max_error=0.3, per_class=is_apart)
            truth = y[result.vertices]
            flagged = truth[result.answered & (result.predicted == 1)]
            covered = (result.sets[truth == k, k].mean() for k in (1, 0))
            figures.append([*covered, len(flagged), (flagged == 0).sum() > 0.3 * len(flagged)])
    rows = [
        [name, f"{rare:.1%}", f"{common:.1%}", f"{count:.0f}", f"{over * draws:.0f} of {draws}"]
        for name, (rare, common, count, over) in zip(
            ("overall", "`per_class=True`"),
            np.reshape(figures, (draws, 2, -1)).mean(axis=0),
            strict=True,
        )
    ]
    header = "promises", "frauds covered", "others covered", "answered as frauds"
    return "promises", "per class", (*header, "draws with over 30% of those wrong"), rows


def intervals(draws=3, methods=("blend", "lssvm", "spread")):
    (A, X, logs), rows = load_targets("chameleon_traffic"), []
    for method in methods:
        figures = []
        for seed in range(draws):
            train = list(drawn(logs, len(logs) // 2, seed))
            options = {"task": "numeric", "features": X, "train": train, "confidence": 0.9}
            result = fastsrc.evaluate(A, np.exp(logs), method, **options)
            (low, high), fifths = result.intervals.T, np.array_split(result.predicted.argsort(), 5)
            is_covered = (low <= result.truth) & (result.truth <= high)
            figures.append([*(is_covered[each].mean() for each in fifths), is_covered.mean()])
        rows.append([method, *(f"{each:.0%}" for each in np.mean(figures, axis=0))])
        rows[-1].append(f"{np.min(figures):.0%}")
    header = "method", "smallest fifth", "2nd", "3rd", "4th", "largest", "all", "worst of any draw"
    return "tasks", "intervals", header, rows


def reasons(names=("football", "cora", "cora with attributes", "accounts")):
    A, y = fastsrc.simulate.sbm(100, [[0.3, 0.1], [0.1, 0.3]], [0.5, 0.5], rng=0)
    fastsrc.fit(A, dict(enumerate(y[:50]))).explain(99)  # loading the kernels is no part of a fit
    rows = []
    for name in names:
        if name == "accounts":
            A, X, y = simulated_accounts(10_000)
        else:
            A, y = load_graph(name.split()[0])
            A, X, y = load_attributed("cora")[:3] if " " in name else (A, None, y)
        model, fit = timed(lambda: fastsrc.fit(A, drawn(y, len(y) // 2, 0), features=X))  # noqa: B023
        result, plain = timed(model.predict_vertices)
        twenty = sum(timed(model.explain, each)[1] for each in result.vertices[:20])
        short = timed(lambda: model.predict_vertices(reasons=True))[1]  # noqa: B023
        rows.append([name, *(f"{each:.2f}" for each in (fit, twenty, plain, short))])
    header = "seconds", "`fit`", "20 × `explain`", "`predict_vertices`", "with `reasons=True`"
    return "models", "reasons", header, rows


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    publish(*per_class())
    publish(*intervals())
    publish(*reasons())
