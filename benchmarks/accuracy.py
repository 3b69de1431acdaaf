"""Remake the tables of docs/accuracy.md: ``python -m benchmarks.accuracy``."""

import json
import time
import warnings

import numpy as np
from sklearn.metrics import roc_auc_score

import fastsrc
from benchmarks.documents import publish
from benchmarks.workloads import load_features
from tests.datasets import load_graph, sample, shared_file


def simple_graph(name):
    """Undirected, unweighted and without loops."""
    A, y = load_graph(name)
    A = ((A + A.T) > 0).astype(float)
    A.setdiag(0)
    A.eliminate_zeros()
    return A, y


def with_mean(names, rows, form=".1f"):
    table = [*rows, np.mean(rows, axis=0)]
    return [
        (name, *(format(v, form) for v in row))
        for name, row in zip([*names, "**mean**"], table, strict=True)
    ]


def nine_graphs(others):
    rows, seconds = [], 0.0
    for name, errors in others.items():
        A, y = simple_graph(name)
        start = time.perf_counter()
        auto = fastsrc.loo_error(A, y, "auto")
        seconds += time.perf_counter() - start
        ours = [auto, *(fastsrc.loo_error(A, y, method) for method in ("screen", "l1", "lssvm"))]
        rows.append([*(100 * np.array(ours)), *errors.values(), 100 * auto - min(errors.values())])
    header = ("graph", "auto", "screen", "l1", "lssvm", *errors, "auto less the best other")
    note = f"`auto` took {seconds:.0f} s for the nine, on two threads."
    publish("accuracy", "nine", header, with_mean(others, rows), note)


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
        for method in ("screen", "auto"):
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
        "auto seconds",
    )
    publish("accuracy", "few labels", header, rows)


def pubmed_and_shuffled():
    rows = []
    for name, shuffled in [("pubmed", False), ("polblogs_1224", True), ("email_eu_core", True)]:
        A, y = simple_graph(name)
        y = np.random.default_rng(0).permutation(y) if shuffled else y
        table = fastsrc.compare(A, y, ["auto", "screen"])
        errors = (f"{table.errors[key]:.1%}" for key in ("auto", "screen", "largest_class"))
        rows.append(
            (name + ", labels shuffled" * shuffled, *errors, f"{table.seconds['auto']:.0f}")
        )
    publish(
        "accuracy", "checks", ("graph", "auto", "screen", "largest class", "auto seconds"), rows
    )


def ranking(names):
    rows = []
    for name in names:
        results = [fastsrc.loo(*simple_graph(name), method) for method in ("screen", "l1")]
        rows.append(
            [
                roc_auc_score(r.predicted == r.truth, by)
                for r in results
                for by in (r.margin, r.concentration)
            ]
        )
    header = ("graph", "screen margin", "screen concentration", "l1 margin", "l1 concentration")
    publish("accuracy", "ranking", header, with_mean(names, rows, ".2f"))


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
    fastsrc.backend.warmup(["screen", "l1"])
    published = json.loads(shared_file("expected/accuracy.json").read_text())
    nine_graphs(published)
    few_labels()
    pubmed_and_shuffled()
    ranking(published)
    faces()
