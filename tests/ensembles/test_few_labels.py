"""The blend and "auto" away from the benchmarks: few labels, dense graphs and ordered rows."""

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_iris
from sklearn.metrics.pairwise import cosine_similarity

import fastsrc
from fastsrc._methods.keywords import split_options
from fastsrc._runtime.scheduler import Scheduler
from fastsrc._solvers.ridge import dual
from fastsrc._training.requests import Request
from tests.datasets import planted
from tests.helpers import ignore_advice, seeds

pytestmark = ignore_advice

AGAINST = {"method": "spread", "rule": "against", "steps": 1}


def accuracy(result, y):
    return np.mean(result.predicted == y[result.vertices])


def first_of_each(y, *counts):
    return {i: k for k, count in enumerate(counts) for i in np.flatnonzero(y == k)[:count].tolist()}


@pytest.mark.parametrize(
    ("inside", "across", "counts", "least"),
    [
        (0.6, 0.4, (2, 2, 2), 0.8),
        (0.02, 0.3, (1, 1, 1), 0.9),
        (0.4, 0.01, (20, 20, 1), 0.95),
        (0.5, 0.3, (30, 3, 2), 0.8),
    ],
)
def test_blocks(inside, across, counts, least):
    y = np.arange(300) // 100
    result = fastsrc.predict_vertices(
        planted(y, inside, across), first_of_each(y, *counts), "blend"
    )
    assert accuracy(result, y) > least


@pytest.mark.parametrize("count", [2, 20])
def test_similarities_that_are_all_near_one(count):
    X, y = load_iris(return_X_y=True)
    result = fastsrc.predict_vertices(cosine_similarity(X), first_of_each(y, *[count] * 3), "blend")
    assert accuracy(result, y) > 0.88


def test_every_vertex_follows_the_one_label_in_its_clique():
    y = np.arange(96) // 8 % 2
    result = fastsrc.predict_vertices(
        nx.ring_of_cliques(12, 8), {v: y[v] for v in range(4, 96, 8)}, "blend"
    )
    assert accuracy(result, y) > 0.95
    assert result.coverage == 1


@pytest.mark.parametrize(
    "y", [np.arange(100) % 10, np.arange(100) // 10], ids=["in turn", "sorted"]
)
def test_no_order_of_the_rows_defeats_the_folds(y):
    result = fastsrc.loo(planted(y, 0.8, 0.01), y, "blend", candidates=[{"method": "lssvm"}])
    assert result.error < 0.05
    assert (np.bincount(10 * result.folds + y) == 1).all()


@pytest.mark.parametrize("size", [2, 7, 20])
def test_the_class_sizes_do_not_tell_the_held_out_class(size):
    y = np.arange(90) % 3
    A, known = 1 - np.eye(90), first_of_each(y, size, size, size)
    assert fastsrc.loo_error(A, known, **AGAINST) == 0  # so leave-one-out cannot judge it
    choice = fastsrc.predict_vertices(A, known, "auto", candidates=[AGAINST])
    assert choice.candidate_errors[0] == pytest.approx(2 / 3)
    assert_allclose(fastsrc.predict_vertices(A, known, "blend").probabilities, 1 / 3, atol=0.01)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["auto", "blend"])
@pytest.mark.parametrize("density", [0.05, 0.5, 0.97, 1])
def test_random_labels_do_not_beat_chance(method, density):
    draws = [(np.random.default_rng(seed).permutation(60) % 3, seed + 9) for seed in range(4)]
    errors = [fastsrc.loo_error(planted(y, density, density, seed), y, method) for y, seed in draws]
    assert np.mean(errors) > 0.6  # chance is 0.67, give or take 0.03


def test_probabilities_are_sure_of_what_is_clear_and_not_of_noise():
    y = np.arange(200) % 2
    sure = []
    for seed, (inside, across) in enumerate([(0.5, 0.02), *[(0.05, 0.05)] * 6]):
        result = fastsrc.predict_vertices(
            planted(y, inside, across, seed), first_of_each(y, 5, 5), "blend"
        )
        sure.append(result.probabilities.max(axis=1).mean())
    assert sure[0] > 0.9
    assert np.mean(sure[1:]) < 0.62


def test_too_few_labels_to_check_the_probabilities_draw_a_warning():
    y = np.arange(40) % 2
    with pytest.warns(UserWarning, match="only 4 labels .* probabilities"):
        fastsrc.predict_vertices(planted(y, 0.8, 0.1), first_of_each(y, 4, 1), "blend")


@pytest.mark.parametrize("method", ["screen", "spread", "blend"])
def test_the_only_label_of_a_class_is_no_suspect(method):
    y = np.minimum(np.arange(66) // 30, 2)
    known = first_of_each(y, 30, 30, 1) | {0: 1}
    assert fastsrc.loo(planted(y, 0.6, 0.05), known, method).suspects().vertices[0] == 0


@seeds(2)
@pytest.mark.parametrize("few_rows", [0, 600])
@pytest.mark.parametrize(
    "options",
    [
        {"method": "lssvm"},
        {"method": "lssvm", "kernel": "poly", "coef0": -1},
        {"method": "regression", "gamma": 1, "balanced": True},
        {"method": "regression", "view": "words"},
        {"method": "spread", "rule": "log"},
    ],
    ids=str,
)
def test_fits_that_share_work_equal_fits_that_do_not(options, few_rows, seed, monkeypatch):
    monkeypatch.setattr(dual, "_FEW_ROWS", few_rows)
    rng, y = np.random.default_rng(seed), np.arange(60) % 3
    call = split_options(
        options["method"],
        {k: v for k, v in options.items() if k != "method"}
        | {"features": rng.random((60, 130)) < 0.1},
    )
    data = call.training(planted(y, 0.3, 0.1, seed), dict(enumerate(y[:45])))
    refit = call.method._fit(data).refitter(np.arange(45, 55), Scheduler())
    for rows in ([3, 50, 1], [3, 59]):
        rest = data.hiding(np.isin(np.arange(60), [1, 3, *rng.integers(45, size=8)]))
        fits = refit(rest.targets), call.method._fit(rest)
        assert_allclose(
            *(each.score(Request(np.array(rows)), Scheduler()).scores for each in fits), atol=1e-8
        )
