"""Remake the tables of docs/accuracy.md: ``python -m benchmarks.accuracy [FUNCTION …]``."""

import sys
import time
import warnings

import numpy as np
from sklearn.metrics import roc_auc_score

import fastsrc
from benchmarks.attributed import attributed_graphs
from benchmarks.documents import publish
from benchmarks.few_labels import graph_kinds
from benchmarks.graph_peers import PEERS
from tests.datasets import load_features, load_graph, sample, simple_graph

NINE = (
    "celegans_gap_253 celegans_chem_253 adjnoun polbooks football email_eu_core polblogs_1224 "
    "cora citeseer"
).split()


def with_mean(names, rows, form=".1f"):
    table = [*rows, np.mean(rows, axis=0)]
    return [
        (name, *(format(v, form) for v in row))
        for name, row in zip([*names, "**mean**"], table, strict=True)
    ]


def nine_graphs():
    rows, seconds, methods = [], 0.0, ("auto", "spread", "screen", "l1", "lssvm")
    for name in NINE:
        A, y = simple_graph(name)
        y, start = np.unique(y, return_inverse=True)[1], time.perf_counter()
        blend = fastsrc.loo_error(A, y, "blend")
        seconds += time.perf_counter() - start
        others = [peer(A, y) for peer in PEERS]
        ours = [blend, *(fastsrc.loo_error(A, y, method) for method in methods)]
        rows.append(100 * np.array([*ours, *others, blend - min(others)]))
    peers = (peer.__name__ for peer in PEERS)
    header = ("graph", "blend", *methods, *peers, "blend less the best other")
    note = f"`blend` took {seconds:.0f} s for the nine, on two threads."
    publish("accuracy", "nine", header, with_mean(NINE, rows), note)


def flipped_labels():
    """The share of the flipped labels in the most suspect twentieth, over three draws."""
    rows = []
    for name in ("cora", "citeseer", "polblogs_1224"):
        (A, y), found = simple_graph(name), []
        for rng in map(np.random.default_rng, range(3)):
            flipped, given, classes = rng.permutation(len(y))[: len(y) // 20], y.copy(), y.max() + 1
            given[flipped] = (y[flipped] + rng.integers(1, classes, len(flipped))) % classes
            votes = A @ np.eye(classes)[given]
            lists = [
                fastsrc.loo(A, given, "blend").suspects().vertices,
                fastsrc.loo(A, given, "spread", rule="share").suspects().vertices,
                np.argsort(votes[np.arange(len(y)), given] - votes.max(axis=1), kind="stable"),
            ]
            found.append([np.isin(each[: len(flipped)], flipped).mean() for each in lists])
        rows.append((name, *(f"{share:.0%}" for share in np.mean(found, axis=0))))
    publish("accuracy", "suspects", ("graph", "blend", "spread", "neighbours' vote"), rows)


def few_labels():
    """A random fifth of the labels, on the graphs as they are."""
    rows = []
    for name in [
        "cora",
        "citeseer",
        "email_eu_core",
        "celegans_chem_253",
        "pubmed",
        "facebook_pages",
    ]:
        A, y = load_graph(name)
        known, row = {i: y[i] for i in sample(len(y), len(y) // 5)}, [name]
        for method in ("screen", "auto", "blend"):
            start = time.perf_counter()
            result = fastsrc.predict_vertices(A, known, method)
            row += [
                f"{np.mean(result.predicted != y[result.vertices]):.1%}",
                f"{result.coverage:.1%}",
            ]
        rows.append([*row, f"{time.perf_counter() - start:.1f}"])
    header = (
        "graph",
        "screen error",
        "screen coverage",
        "auto error",
        "auto coverage",
        "blend error",
        "blend coverage",
        "blend seconds",
    )
    publish("accuracy", "few labels", header, rows)


def pubmed_and_shuffled():
    rows = []
    for name, shuffled in [("pubmed", False), ("polblogs_1224", True), ("email_eu_core", True)]:
        A, y = simple_graph(name)
        y = np.random.default_rng(0).permutation(y) if shuffled else y
        table = fastsrc.compare(A, y, ["blend", "auto", "screen"])
        errors = (
            f"{table.errors[key]:.1%}" for key in ("blend", "auto", "screen", "largest_class")
        )
        rows.append(
            (name + ", labels shuffled" * shuffled, *errors, f"{table.seconds['blend']:.0f}")
        )
    publish(
        "accuracy",
        "checks",
        ("graph", "blend", "auto", "screen", "largest class", "blend seconds"),
        rows,
    )


def ranking():
    rows = []
    for name in NINE:
        results = [fastsrc.loo(*simple_graph(name), method) for method in ("screen", "l1")]
        rows.append(
            [
                roc_auc_score(r.predicted == r.truth, by)
                for r in results
                for by in (r.margin, r.concentration)
            ]
        )
    header = ("graph", "screen margin", "screen concentration", "l1 margin", "l1 concentration")
    publish("accuracy", "ranking", header, with_mean(NINE, rows, ".2f"))


def faces():
    rows = []
    for name in ("orl", "yaleb"):
        errors = (
            fastsrc.loo_error(*load_features(name), m, kind="features") for m in ("screen", "l1")
        )
        rows.append((name, *(f"{error:.2%}" for error in errors)))
    publish("accuracy", "faces", ("faces", "screen", "l1"), rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    fastsrc.backend.warmup(["screen", "l1", "lssvm", "regression"])
    tables = attributed_graphs, nine_graphs, graph_kinds, flipped_labels, few_labels
    for table in (*tables, pubmed_and_shuffled, ranking, faces):
        if table.__name__ in (sys.argv[1:] or [table.__name__]):
            table()
