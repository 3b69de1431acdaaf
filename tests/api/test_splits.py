"""Published protocols: a training set, and several splits."""

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge

import fastsrc
from tests.datasets import planted
from tests.helpers import assert_same, ignore_advice

pytestmark = ignore_advice

Y = np.arange(120) % 3
A, X = planted(Y, 0.15, 0.04), np.random.default_rng(0).normal(size=(120, 3)) + np.eye(3)[Y]
ORDERS = [np.random.default_rng(seed).permutation(120) for seed in range(3)]
SPLITS = [(order[:40], order[60:]) for order in ORDERS]


def test_only_the_training_labels_are_used():
    train, test = SPLITS[0]
    expected = fastsrc.predict_vertices(A, {i: Y[i] for i in train}, "lssvm", vertices=test)
    assert_same(fastsrc.evaluate(A, Y, "lssvm", train=train, test=test), expected)
    mask = np.isin(np.arange(120), train)
    assert (
        fastsrc.evaluate(A, Y, "screen", train=mask).vertices.tolist()
        == np.flatnonzero(~mask).tolist()
    )
    curve = fastsrc.loo_curve(A, Y, "lssvm", "C", [1], train=train, test=test)
    assert curve.best_error == np.mean(expected.predicted != Y[test])


@pytest.mark.parametrize(
    ("split", "message"),
    [
        ({"train": [0, 1], "test": [1, 2]}, "both name 1"),
        ({"train": [], "test": [1]}, "leave some to learn from"),
        ({"train": range(120)}, "must name some"),
        ({"train": np.ones((120, 10), bool)}, "one split"),
        ({"splits": SPLITS[0]}, "must list pairs"),
        ({"splits": SPLITS, "test": [1]}, "omit test"),
    ],
)
def test_mistakes(split, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fastsrc.compare(A, Y, ["screen"], **split)


@pytest.mark.parametrize("y", [Y, Y > 0])
def test_means_and_deviations_over_splits(y):
    methods = {
        "blend": fastsrc.Blend(candidates=[{"method": "spread"}]),
        "peer": LogisticRegression(),
    }
    table = fastsrc.compare(A, y, methods, splits=iter(SPLITS))
    figures = {"error": [], "auc": [], "macro_f1": []}
    for train, test in SPLITS:
        result = fastsrc.evaluate(A, y, methods["blend"], train=train, test=test)
        p = result.probabilities[:, 1] if y.dtype == bool else result.probabilities
        figures["error"].append(result.error)
        figures["auc"].append(metrics.roc_auc_score(y[test], p, multi_class="ovr"))
        figures["macro_f1"].append(metrics.f1_score(y[test], result.predicted, average="macro"))
    row = table.to_frame().iloc[0]
    for name, values in figures.items():
        assert (row[name], row[f"{name}_deviation"]) == pytest.approx(
            (np.mean(values), np.std(values))
        )
    assert (table.errors["blend"], table.deviations["blend"]) == (row.error, row.error_deviation)
    assert table.metrics["auc"]["largest_class"].tolist() == [0.5] * 3
    assert table.metrics["auc"]["peer"].min() > 0.6
    assert "±" in repr(table)


def test_the_attributes_alone_ignore_the_graph():
    train, test = SPLITS[0]
    table = fastsrc.compare(A, Y, ["screen"], features=X, train=train, test=test)
    alone = fastsrc.predict(X[train], Y[train], X[test], "blend")
    assert table.errors["attributes_only"] == pytest.approx(
        np.mean(alone.predicted != Y[test]), abs=0.07
    )
    errors = [fastsrc.compare(G, Y, ["screen"], features=X).errors for G in (A, 1 - A)]
    assert errors[0]["attributes_only"] == errors[1]["attributes_only"] < 0.5


def test_the_other_tasks():
    y, (train, test) = Y + X[:, 0], SPLITS[0]
    options = {"task": "numeric", "train": train, "test": test}
    table = fastsrc.compare(A, y, ["lssvm", Ridge(tol=1e-10)], **options)
    assert list(table.errors) == ["lssvm", "Ridge", "median", "spread"]
    misses = {
        "lssvm": abs(fastsrc.evaluate(A, y, "lssvm", **options).predicted - y[test]),
        "Ridge": abs(Ridge().fit(A[train], y[train]).predict(A[test]) - y[test]),
        "median": abs(np.median(y[test]) - y[test]),
    }
    other = next(name for name in misses if name != table.best)
    assert [table.errors[name] for name in misses] == pytest.approx(
        [m.mean() for m in misses.values()]
    )
    assert table.p_values[other] == pytest.approx(
        stats.ttest_rel(misses[other], misses[table.best]).pvalue
    )
    labels, forest = np.eye(3)[Y] + np.eye(3)[Y - 1], RandomForestClassifier(10, random_state=0)
    table = fastsrc.compare(A, labels, ["lssvm", forest], task="multilabel", splits=SPLITS)
    assert table.to_frame().micro_f1[0] == pytest.approx(1 - table.errors["lssvm"])
    assert table.errors["spread"] < table.errors["commonest_labels"]
