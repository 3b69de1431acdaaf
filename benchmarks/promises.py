"""The tables of docs/promises.md and docs/models.md: ``python -m benchmarks.promises``."""

import sys
import warnings

import numpy as np
from sklearn.metrics import roc_auc_score

import fastsrc
from benchmarks.documents import publish
from fastsrc._methods.names import METHODS
from tests.datasets import load_attributed, load_targets

COUNTS, BOUNDS = (30, 140, 1083), (0.05, 0.1, 0.2)


def drawn(y, count, seed):
    return {
        i: y[i] for i in np.random.default_rng([seed, count]).permutation(len(y))[:count].tolist()
    }


def coverage(result, y):
    return (result.sets & (result.classes == y[result.vertices, None])).any(axis=1).mean()


def promised(model, y):
    """The coverage and the size of the sets; for each bound, the share answered and a failure."""
    result = model.predict_vertices(confidence=0.9)
    figures = [coverage(result, y), result.sets.sum(axis=1).mean()]
    is_wrong = result.predicted != y[result.vertices]
    for bound in BOUNDS:
        answered = model.predict_vertices(max_error=bound).answered
        figures += [answered.mean(), is_wrong[answered].sum() > bound * answered.sum()]
    return figures


def sets_and_answers(draws=30, methods=METHODS, counts=COUNTS):
    A, X, y, _ = load_attributed("cora")
    sets, answers = [], []
    for method in methods:
        options, cells = {"features": X} | ({"s": 30} if method == "omp" else {}), []
        for count in counts:
            models = (fastsrc.fit(A, drawn(y, count, s), method, **options) for s in range(draws))
            cells.append(np.mean([promised(model, y) for model in models], axis=0))
        sets.append([method, *(f"{each[0]:.1%}, {each[1]:.2f}" for each in cells)])
        shares = (" / ".join(f"{100 * share:.0f}" for share in each[2::2]) for each in cells)
        answers.append(
            [method, *shares, f"{np.max([each[3::2] for each in cells]) * draws:.0f} of {draws}"]
        )
    header = "method", *(f"{count} labels" for count in counts)
    yield "promises", "sets", header, sets
    yield "promises", "answers", (*header, "most draws over a bound"), answers


def novelty(draws=10):
    rows, cora = [], load_attributed("cora")[:3]
    for name, (A, X, y), hidden in (
        ("pbmc", load_targets("pbmc"), (5, 6, 7, 8)),
        ("cora", cora, range(7)),
    ):
        for share in (0.1, 0.4):
            figures = []
            for label, seed in ((label, seed) for label in hidden for seed in range(draws)):
                known = {i: k for i, k in drawn(y, int(share * len(y)), seed).items() if k != label}
                result = fastsrc.predict_vertices(A, known, "spread", features=X, novelty=True)
                is_new, is_low = y[result.vertices] == label, result.typicality <= 0.05
                auc = roc_auc_score(is_new, -result.typicality)
                figures.append([auc, is_low[is_new].mean(), is_low[~is_new].mean()])
            auc, caught, flagged = np.mean(figures, axis=0)
            rows.append(
                [f"{name}, {share:.0%} labelled", f"{auc:.3f}", f"{caught:.0%}", f"{flagged:.1%}"]
            )
    yield "promises", "novelty", ("graph", "AUC", "hidden class at or below 0.05", "the rest"), rows


def failures(draws=10):
    A, X, y, _ = load_attributed("cora")
    degrees, rows = A.sum(axis=1), []
    noise = np.random.default_rng(0).random((draws, len(y)))
    for name, choose in {
        "a random 40%": lambda noise: noise < 0.4,
        "the best-connected 40%": lambda noise: degrees + noise > np.quantile(degrees + noise, 0.6),
        "a random 40%, without one class": lambda noise: (noise < 0.4) & (y != 0),
    }.items():
        figures = []
        for is_known in map(choose, noise):
            promises = {"confidence": 0.9, "max_error": 0.1, "novelty": True}
            labels = np.where(is_known, y, -1)
            result = fastsrc.predict_vertices(
                A, labels, "spread", features=X, unlabeled=-1, **promises
            )
            is_wrong, is_low = result.predicted != y[result.vertices], result.typicality <= 0.05
            figures.append([coverage(result, y), is_wrong[result.answered].mean(), is_low.mean()])
        rows.append([name, *(f"{each:.1%}" for each in np.mean(figures, axis=0))])
    header = "labelled", "covered, of 90%", "wrong answers, of 10%", "typicality at or below 0.05"
    yield "promises", "failures", header, rows


def arrivals(draws=30, counts=COUNTS[1:]):
    A, X, y, _ = load_attributed("cora")
    rows = []
    for count, table in ((count, table) for table in (X, None) for count in counts):
        errors = []
        for seed in range(draws):
            new, old = np.split(np.random.default_rng(seed).permutation(len(y)), [len(y) // 10])
            of_old, of_new = (None, None) if table is None else (table[old], table[new])
            model = fastsrc.fit(
                A[old][:, old], dict(enumerate(y[old[:count]])), "blend", features=of_old
            )
            refit = fastsrc.evaluate(A, y, "blend", features=table, train=old[:count], test=new)
            errors.append(
                [
                    np.mean(model.predict_new(A[new][:, old], of_new).predicted != y[new]),
                    refit.error,
                ]
            )
        name = f"{count} labels, {'no' if table is None else 'with'} attributes"
        rows.append([name, *(f"{each:.1%}" for each in np.mean(errors, axis=0))])
    yield "models", "arrivals", ("cora", "error of `predict_new`", "error of a new fit"), rows


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    for tables in (failures, novelty, arrivals, sets_and_answers):
        for table in tables() if tables.__name__ in (sys.argv[1:] or [tables.__name__]) else ():
            publish(*table)
