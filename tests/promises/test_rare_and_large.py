"""Promises to a rare class, intervals by size, and the figures of a queue."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import average_precision_score

import fastsrc
from tests.helpers import ignore_advice


def draw(seed, count=4000, gap=3.0):
    rng = np.random.default_rng(seed)
    y = (rng.random(count) < 0.03) * 1
    return rng.normal(size=(count, 1)) + gap * y[:, None], y


@ignore_advice
def test_each_class_is_covered_and_each_answer_is_precise():
    figures = []
    for seed in range(30):
        X, y = draw(seed)
        model = fastsrc.fit(X[:2000], y[:2000], "regression", kind="features", gamma=0.5)
        for per_class in False, True:
            result = model.predict(X[2000:], confidence=0.9, max_error=0.3, per_class=per_class)
            flagged = y[2000:][result.answered & (result.predicted == 1)]
            covered = (result.sets[y[2000:] == k, k].mean() for k in (0, 1))
            figures.append([*covered, len(flagged), (flagged == 0).sum() > 0.3 * len(flagged)])
    overall, (common, rare, answered, broken) = np.reshape(figures, (30, 2, 4)).mean(axis=0)
    assert overall[1] < 0.7
    assert common >= 0.9
    assert 0.88 < rare < 0.95
    assert answered > 10
    assert broken <= 0.1


def test_a_class_with_too_few_labels_is_in_every_set_and_never_answered():
    X, y = draw(0, 400, gap=9)
    known = {i: y[i] for i in [*np.flatnonzero(y)[:4], *np.flatnonzero(1 - y)[:200]]}
    model = fastsrc.fit(X, known, "lssvm", kind="features")
    with pytest.warns(UserWarning, match="4 labels of 1 are too few.*at least 9"):
        assert model.predict_vertices(confidence=0.9, per_class=True).sets[:, 1].all()
    with pytest.warns(UserWarning, match="none is answered as 1.*at least 22"):
        result = model.predict_vertices(max_error=0.1, per_class=True)
    assert set(result.predicted) == {0, 1}
    assert set(result.predicted[result.answered]) == {0}
    with pytest.raises(ValueError, match="applies to confidence= and max_error"):
        model.predict_vertices(per_class=True)


@pytest.mark.parametrize("count", [30, 200, 1500])
def test_intervals_follow_the_size(count):
    covered = []
    for seed in range(12):
        X = (rng := np.random.default_rng(seed)).uniform(0, 5, (count + 500, 1))
        y = np.exp(X[:, 0] + rng.normal(0, 0.3, len(X)))
        options = {"kind": "features", "task": "numeric", "gamma": 1, "confidence": 0.9}
        result = fastsrc.evaluate(X, y, "regression", train=range(count), **options)
        is_in = (result.intervals[:, 0] <= result.truth) & (result.truth <= result.intervals[:, 1])
        covered.append(is_in[result.predicted.argsort()].reshape(5, -1).mean(axis=1))
    assert 0.88 < np.mean(covered) < 0.95
    assert count < 100 or np.mean(covered, axis=0).min() > 0.8


@ignore_advice
def test_average_precision_is_that_of_scikit_learn():
    X, y = draw(0, 300, gap=1)
    options = {"kind": "features", "train": range(150)}
    result = fastsrc.evaluate(X.round(), y, "linear", **options)
    expected = [average_precision_score(y[150:] == k, result.scores[:, k]) for k in (0, 1)]
    assert_allclose(result.report().average_precision, expected)
    table = fastsrc.compare(X.round(), y, ["linear"], **options)
    assert_allclose(table.average_precision["linear"], expected)
    assert table.to_dict()["average_precision_1"][0] == pytest.approx(expected[1])
    recall, precision = fastsrc.plot.precision_recall(result, 1).lines[0].get_data()
    assert np.diff(recall) @ precision[1:] == pytest.approx(expected[1])
