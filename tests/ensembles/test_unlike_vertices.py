"""Queries with fewer edges than the labelled vertices, or with links only to each other."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import fastsrc
from tests.datasets import planted
from tests.helpers import assert_same, ignore_advice

pytestmark = [ignore_advice, pytest.mark.shared]

Y = np.array([0, 0, 0, 0, 0, 1, 1, 2])[np.arange(400) % 8]
X = 2 * np.eye(3)[Y] + np.random.default_rng(0).normal(size=(400, 3))
FULL = planted(Y, 0.35, 0.12)
OLD, NEW = slice(160), slice(160, None)
ALONE = np.mean(np.argmax(2 * X + np.log([5, 2, 1]), axis=1)[NEW] != Y[NEW])  # Bayes's rule


def with_degree(degree):
    links = FULL[NEW, OLD] * (FULL[NEW, OLD].cumsum(axis=1) <= degree)
    return np.block([[FULL[OLD, OLD], links.T], [links, np.zeros((240, 240))]])


@pytest.mark.parametrize("degree", [0, 2])
def test_few_edges_do_no_worse_than_the_attributes_alone(degree):
    graph = with_degree(degree)
    model = fastsrc.fit(graph, dict(enumerate(Y[OLD])), features=X)
    own, new = (
        model.predict_vertices(),
        model.predict_new(np.pad(graph[NEW, OLD], ((0, 0), (0, 240))), X[NEW]),
    )
    for result in own, new:
        error = np.mean(result.predicted != Y[NEW])
        assert error < ALONE + 0.05
        assert abs(result.probabilities.max(axis=1).mean() + error - 1) < 0.1
    model.save("model", calibrate=False)
    assert_same(fastsrc.load("model").predict_vertices(), own)
    assert_allclose(model.predict_vertices([200]).scores[0], own.scores[40])


def test_the_same_for_auto_and_for_numbers():
    graph = with_degree(0)
    chosen = fastsrc.predict_vertices(graph, dict(enumerate(Y[OLD])), "auto", features=X)
    assert np.mean(chosen.predicted != Y[NEW]) < ALONE + 0.05
    numbers = fastsrc.predict_vertices(graph, dict(enumerate(Y[OLD])), features=X, task="numeric")
    assert abs(numbers.predicted - Y[NEW]).mean() < 0.4


def test_having_no_edges_may_itself_tell_the_class():
    graph = sparse.block_diag([FULL[:360, :360], np.zeros((40, 40))])
    y, noise = np.append(Y[:360], [3] * 40), np.random.default_rng(1).normal(size=(400, 2))
    known = {i: y[i] for i in range(400) if i % 9 < 3}
    result = fastsrc.predict_vertices(graph, known, features=noise)
    assert (result.predicted[result.vertices >= 360] == 3).all()


@pytest.mark.parametrize(("inside", "across"), [(0.4, 0.02), (0, 0.4)], ids=["alike", "opposed"])
def test_links_between_new_vertices_count(inside, across):
    y = np.arange(100) % 2
    model = fastsrc.fit(planted(y, inside, across), y)
    links = {"alone": [0, 2, 4]}
    for i in range(10):
        links |= {f"first{i}": [*range(i, i + 30, 2), f"second{i}"], f"second{i}": []}
    result = model.predict_new(links)
    assert [result.to_series()[f"second{i}"] for i in range(10)] == y[:10].tolist()
    assert_allclose(result.scores[0], model.predict_new({"alone": [0, 2, 4]}).scores[0])


@pytest.mark.parametrize("is_directed", [False, True])
def test_linked_new_vertices_equal_the_graph_with_them_added(is_directed):
    graph = np.triu(FULL[:60, :60]) if is_directed else FULL[:60, :60]
    options = {"method": "screen", "direction": "both", "ridge": 1}
    model = fastsrc.fit(graph[:50, :50], Y[:50], features=X[:50], **options)
    result = model.predict_new(graph[50:], X[50:60], graph.T[50:])
    assert_same(
        result, fastsrc.predict_vertices(graph, dict(enumerate(Y[:50])), features=X[:60], **options)
    )


@pytest.mark.parametrize("method", ["auto", "blend"])
def test_many_linked_new_vertices_do_without_long_walks(method, monkeypatch):
    y = np.arange(300) % 2
    graph = planted(y, 0.16, 0.06)
    near, walks = {"method": "spread", "steps": 1}, {"method": "lssvm", "hops": 2, "loops": "add"}

    def scores(n, *candidates):
        model = fastsrc.fit(graph[:100, :100], y[:100], method, candidates=candidates)
        rows = graph[100:n, :n]
        return model.predict_new(rows).scores[rows[:, 100:].any(axis=1)]

    few = scores(110, walks, near)
    refit = fastsrc.predict_vertices(graph, dict(enumerate(y[:100])), method, candidates=[near])
    assert not np.allclose(scores(300, walks, near), refit.scores)
    monkeypatch.setattr("fastsrc._ensembles.members.MOST_ENTRIES", 1000)
    assert_allclose(scores(300, walks, near), refit.scores)
    assert_allclose(scores(110, walks, near), few)
    assert len(scores(300, walks)) == 200  # a last member stays


@pytest.mark.slow
@pytest.mark.parametrize("method", ["auto", "blend"])
def test_the_estimate_from_five_labels_a_class_on_a_dense_graph(method):
    y, gaps = np.arange(120) % 3, []
    for seed in range(10):
        graph, known = planted(y, 0.8, 0.6, seed), dict(enumerate(y[:15]))
        error = np.mean(fastsrc.predict_vertices(graph, known, method).predicted != y[15:])
        gaps.append(fastsrc.loo_error(graph, known, method) - error)
    assert abs(np.mean(gaps)) < 0.1
