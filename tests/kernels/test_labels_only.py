"""A call that returns no scores skips work, and gives the labels of one that does."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import fastsrc
from fastsrc._methods.decision import answer
from fastsrc._methods.keywords import split_options
from fastsrc._training.requests import held_out
from tests.datasets import load_graph, sample
from tests.helpers import (
    always_iterate,
    awkward_graph,
    choose,
    graph_with_hubs,
    ignore_advice,
    random_reading,
    seeds,
)

pytestmark = ignore_advice


def assert_same_labels(A, y, **options):
    """Returns, for each vertex, whether it was decided without its final scores."""
    result, call = fastsrc.loo(A, y, **options), split_options("screen", options)
    data = call.training(A, y)
    quick = answer(
        call.method._fit(data).for_labels(), held_out(data, call.vertices), call.scheduler
    )
    assert_array_equal(result.classes[quick.predicted], result.predicted)
    assert fastsrc.loo_error(A, y, **options) == result.error
    return (quick.scored.scores != result.scores).any(axis=1)


@pytest.mark.parametrize("iterating", [False, True])
@seeds(60)
def test_small_graphs_with_ties_and_twins(seed, iterating, monkeypatch):
    rng = np.random.default_rng(seed)
    if iterating:
        always_iterate(monkeypatch, most_to_factor=100)
    options = {
        "s": choose(rng, "auto", 1, 3, None),
        "ridge": choose(rng, 0, 0, 0.5),
        "pad": choose(rng, False, False, True),
        "rule": choose(rng, "angle", "residual"),
    }
    assert_same_labels(*awkward_graph(rng), unlabeled=-1, **random_reading(rng), **options)


@pytest.mark.parametrize("rule", ["angle", "residual"])
@pytest.mark.parametrize(
    ("weighted", "ridge", "stops_early"), [(0, 0, True), (1, 0, False), (1, 0.01, True)]
)
def test_the_early_stop_needs_a_ridge_where_there_are_weights(
    weighted, ridge, stops_early, rule, monkeypatch
):
    A, y = graph_with_hubs(np.random.default_rng(0), weighted)
    always_iterate(monkeypatch, most_to_factor=0)
    # Padding brings in every class, so that the other shortcut never applies.
    options = {"s": None, "pad": True, "vertices": range(30)}
    assert assert_same_labels(A, y, ridge=ridge, rule=rule, **options).any() == stops_early


def test_atoms_of_one_class_need_no_solve():
    A = np.kron(np.eye(2), 1 - np.eye(5))
    A[0, 1] = 3
    assert assert_same_labels(A, np.repeat([0, 1], 5), rule="residual").all()


@pytest.mark.parametrize(("weight", "ridge"), [(1e-10, 0), (1, 1e12)])
@pytest.mark.parametrize("rule", ["angle", "residual"])
def test_one_class_that_fits_nothing_does_not_win(weight, ridge, rule):
    X, y = np.eye(6, 7), [0, 0, 1, 1, 1, 1]
    X[:2, 6] = weight**0.5
    assert fastsrc.loo_error(X, y, kind="features", ridge=ridge, rule=rule, vertices=[0]) == 1


@pytest.mark.shared
@pytest.mark.parametrize(
    "name", ["celegans_gap_253", "cora", "polblogs_1224", "email_eu_core", "sbm_300"]
)
def test_small_real_graphs(name):
    assert_same_labels(*load_graph(name))


@pytest.mark.slow
@pytest.mark.shared
@pytest.mark.parametrize("name", ["github", "facebook_pages", "blogcatalog", "tolokers", "pubmed"])
def test_real_graphs_with_hubs(name):
    A, y = load_graph(name)
    count = {"tolokers": 40, "pubmed": 5000}.get(name, 150)
    assert assert_same_labels(A, y, vertices=sample(len(y), count)).mean() > 0.1


@pytest.mark.shared
def test_the_vertex_whose_lead_misleads_longest():
    """Its error estimate understates the error eighteen times over."""
    assert_same_labels(*load_graph("blogcatalog"), vertices=[1344])
