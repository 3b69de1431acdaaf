"""Several labels and numbers: each method's definition, and the blend on hidden targets."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics
from sklearn.linear_model import Ridge

import fastsrc
from fastsrc._methods.names import METHODS
from fastsrc._tasks.multilabel import best_threshold
from tests.datasets import load_targets, planted, sample
from tests.helpers import assert_same, awkward_graph, ignore_advice, random_reading, seeds

pytestmark = ignore_advice

GROUPS = np.arange(160) % 4
A, RNG = planted(GROUPS, 0.25, 0.02), np.random.default_rng(0)
X = RNG.normal(size=(160, 3))
TARGETS = {
    "multilabel": np.array([[1, 1, 0], [0, 1, 0], [0, 1, 1], [0, 0, 0.0]])[GROUPS],
    "numeric": 10 * GROUPS + 4 * X[:, 0] + RNG.normal(size=160),
}
SERVING = "lssvm", "linear", "regression", "spread", "blend"

every_task = pytest.mark.parametrize("task", TARGETS)
every_method = pytest.mark.parametrize("method", SERVING)


def hiding(targets, rows):
    targets = targets.copy()
    targets[rows] = np.nan
    return targets


def noise(task, rng, count):
    return rng.normal(size=count) if task == "numeric" else (rng.random((count, 3)) < 0.3) * 1.0


@every_task
@pytest.mark.parametrize("method", SERVING[:4])
@seeds(6)
def test_holding_out_equals_hiding(task, method, seed):
    rng = np.random.default_rng(seed)
    A, y = awkward_graph(rng, 25)[0], hiding(noise(task, rng, 25), [20, 21])
    options = random_reading(rng) | {"task": task} | ({"ridge": 0.1} if method == "linear" else {})
    result = fastsrc.loo(A, y, method, **options)
    for entry in (0, 7, 22):
        vertex = result.vertices[entry]
        alone = fastsrc.predict_vertices(A, hiding(y, vertex), method, vertices=[vertex], **options)
        assert_allclose(result.scores[entry], alone.scores[0], rtol=0, atol=1e-8)
        assert result.status[entry] == alone.status[0]


@every_task
@every_method
def test_a_prediction_does_not_depend_on_its_own_target(task, method):
    y = noise(task, np.random.default_rng(0), 160)
    other = np.concatenate([1 - y[:1], y[1:]])
    one, two = (fastsrc.loo(A, each, method, task=task, vertices=[0]) for each in (y, other))
    assert_allclose(one.scores, two.scores, rtol=0, atol=1e-8)
    assert_allclose(one.margin, two.margin, rtol=0, atol=1e-8)


def test_linear_is_ridge_regression_and_spread_a_weighted_mean():
    y = TARGETS["numeric"]
    result = fastsrc.predict(X[:99], y[:99], X[99:], "linear", ridge=2, task="numeric")
    assert_allclose(result.predicted, Ridge(2).fit(X[:99], y[:99]).predict(X[99:]))
    S = A / np.sqrt(np.outer(A.sum(axis=1), A.sum(axis=1)))
    weights = (0.8 * S + 0.64 * S @ S)[99:, :99]
    result = fastsrc.predict_vertices(
        A, hiding(y, range(99, 160)), "spread", steps=2, task="numeric"
    )
    assert_allclose(result.predicted, weights @ y[:99] / weights.sum(axis=1))


@seeds(5)
def test_the_threshold_is_the_best_for_micro_f1(seed):
    rng = np.random.default_rng(seed)
    scores = rng.random((12, 3)).round(1)
    truth = rng.random((12, 3)) < scores

    def f1(threshold):
        return metrics.f1_score(truth, scores >= threshold, average="micro")

    assert f1(best_threshold(scores, truth)) == max(map(f1, np.unique(scores)))


def test_reports_agree_with_scikit_learn():
    Y = abs(TARGETS["multilabel"] - noise("multilabel", np.random.default_rng(0), 160))
    result = fastsrc.evaluate(A, Y, "lssvm", task="multilabel", test=range(80))
    report, counts = result.report(), result.truth.sum(axis=1)
    top = result.scores > np.sort(np.c_[result.scores, [-9] * 80])[range(80), 3 - counts, None]
    for average in ("micro", "macro"):
        for name, marks in (("", result.predicted), ("top_k_", top)):
            wanted = metrics.f1_score(Y[:80], marks, average=average)
            assert getattr(report, f"{name}{average}_f1") == pytest.approx(wanted)
    result = fastsrc.loo(A, TARGETS["numeric"], "lssvm", task="numeric")
    assert result.report().r2 == pytest.approx(metrics.r2_score(result.truth, result.predicted))
    assert result.error == pytest.approx(
        metrics.mean_absolute_error(result.truth, result.predicted)
    )


@every_task
def test_the_blend_learns_and_keeps_its_promise(task):
    options = {"task": task, "features": X, "confidence": 0.9, "novelty": True}
    result = fastsrc.evaluate(A, TARGETS[task], "blend", test=range(80), **options)
    if task == "numeric":
        low, high = result.intervals.T
        assert result.report().r2 > 0.9  # the groups alone explain 0.88
        assert 0.8 < np.mean((low <= result.truth) & (result.truth <= high)) < 0.99
        assert result.probabilities is result.sets is None
    else:
        assert result.report().micro_f1 > 0.95
        assert abs(result.probabilities - result.truth).mean() < 0.1
        assert (result.sets >= result.truth).all(axis=1).mean() > 0.8
        assert (result.sets >= result.predicted).all()


@every_task
@pytest.mark.parametrize("graph", [A, np.ones((160, 160))])
def test_the_blend_finds_nothing_in_noise(task, graph):
    y = noise(task, np.random.default_rng(1), 160)
    result = fastsrc.loo(graph, y, "blend", task=task)
    if task == "numeric":
        assert -0.15 < result.report().r2 < 0.05
    else:
        assert metrics.roc_auc_score(y, result.scores) < 0.58


@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1e12, 0), (1, 1e7), (-1, 0)])
def test_the_unit_of_the_numbers_changes_nothing(scale, shift):
    y = hiding(TARGETS["numeric"], range(60))
    one, two = (
        fastsrc.predict_vertices(A, v, "blend", task="numeric") for v in (y, scale * y + shift)
    )
    assert_allclose((two.predicted - shift) / scale, one.predicted, atol=1e-3)


@every_task
@every_method
@pytest.mark.parametrize("count", [1, 2, 3])
@pytest.mark.parametrize("graph", [A[:30, :30], np.zeros((4, 4)), np.ones((4, 4))])
def test_a_few_labels_on_any_graph(task, method, count, graph):
    y = np.ones((len(graph), 2) if task == "multilabel" else len(graph))
    if task == "multilabel":
        y[0, 1], count = 0, count + 1
    model = fastsrc.fit(graph, hiding(y, slice(count, None)), method, task=task)
    result = model.predict_vertices(confidence=0.9, novelty=True)
    assert np.isfinite(result.scores).all()
    assert method == "linear" or np.allclose(result.predicted.T[:1], 1)
    assert count == 1 or np.isfinite(model.loo().scores).all()


@every_task
@every_method
def test_models(task, method):
    y, options = hiding(TARGETS[task], range(100, 160)), {"task": task, "features": X}
    model = fastsrc.fit(A, y, method, **options)
    expected = fastsrc.predict_vertices(A, y, method, confidence=0.8, n_jobs=1, **options)
    model.save("model.fastsrc")
    for each in (model, fastsrc.load("model.fastsrc"), pickle.loads(pickle.dumps(model))):
        result = each.predict_vertices(confidence=0.8)
        assert_allclose(result.scores, expected.scores, atol=1e-8)
        pd.testing.assert_frame_equal(result.to_frame(), expected.to_frame())
        assert_allclose(
            each.predict_new(A[:2], X[:2]).scores, model.predict_new(A[:2], X[:2]).scores
        )
    y[0], y[150] = np.nan, y[2]
    more = model.with_labels({0: None, 150: y[2] if task == "numeric" else [1, 2]})
    assert_same(more.predict_vertices(), fastsrc.predict_vertices(A, y, method, **options))


@every_task
@pytest.mark.parametrize("kind", ["features", "kernel"])
def test_tables_and_kernels(task, kind):
    table = np.c_[X, 3 * np.eye(4)[GROUPS]]
    data = table if kind == "features" else table @ table[:100].T
    result = fastsrc.predict(
        data[:100], TARGETS[task][:100], data[100:], "blend", task=task, kind=kind
    )
    assert abs(result.predicted - TARGETS[task][100:]).mean() < (1.5 if task == "numeric" else 0.02)


@every_task
@pytest.mark.parametrize("method", sorted(set(METHODS) - set(SERVING)))
def test_other_methods_name_those_that_serve(task, method):
    with pytest.raises(ValueError, match='"blend", "lssvm", "linear", "regression" or "spread"'):
        fastsrc.loo(A, TARGETS[task], method, task=task)


@every_task
@pytest.mark.parametrize(
    "call",
    [
        lambda *data, **task: fastsrc.loo(*data, "blend", candidates=[{"method": "l1"}], **task),
        lambda *data, **task: fastsrc.loo(*data, "blend", metric="balanced", **task),
        lambda *data, **task: fastsrc.loo(*data, "regression", balanced=True, **task),
        lambda *data, **task: fastsrc.loo(*data, "spread", rule="against", **task),
        lambda *data, **task: fastsrc.predict_vertices(*data, "lssvm", max_error=0.1, **task),
        lambda *data, **task: fastsrc.explain(*data, 0, "lssvm", **task),
        lambda *data, **task: fastsrc.loo_curve(*data, "lssvm", "C", [1], **task),
        lambda *data, **task: fastsrc.loo(*data, "lssvm", **task).suspects(),
        lambda *data, **task: fastsrc.plot.confusion(fastsrc.loo(*data, "lssvm", **task)),
    ],
)
def test_what_needs_classes_says_so(task, call):
    with pytest.raises(ValueError, match=f'task="{task}"'):
        call(A, TARGETS[task], task=task)


@every_task
@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame])
def test_a_target_among_the_attributes_is_refused(task, form):
    with pytest.raises(ValueError, match="column 3 of features is the label itself"):
        fastsrc.loo(A, TARGETS[task], "blend", task=task, features=form(np.c_[X, TARGETS[task]]))


def test_the_eigenvectors_describe_a_new_vertex_as_they_do_its_twin():
    A = planted(np.arange(700) % 4, 0.06, 0.005)
    method = fastsrc.Regression(view="eigenvectors")
    model = fastsrc.fit(A, {i: i % 4 for i in range(400)}, method)
    result = model.predict_vertices()
    assert np.mean(result.predicted == result.vertices % 4) > 0.95
    assert_allclose(model.predict_new(A[400:]).scores, result.scores, atol=1e-9)
    assert_array_equal(
        fastsrc.fit(A, {i: i % 4 for i in range(400)}, method).predict_vertices().scores,
        result.scores,
    )


@pytest.mark.slow
def test_reach_on_shared_graphs():
    A, _, Y = load_targets("ppi")
    report = fastsrc.evaluate(A, Y, "blend", task="multilabel", train=sample(3890, 1945)).report()
    assert report.top_k_micro_f1 > 0.235
    assert report.top_k_macro_f1 > 0.2
    assert report.micro_f1 > 0.22
    A, X, y = load_targets("chameleon_traffic")
    result = fastsrc.evaluate(A, y, "blend", task="numeric", features=X, train=sample(2277, 1138))
    assert result.report().r2 > 0.78
