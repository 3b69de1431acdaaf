"""Inputs that could be taken for something else, and estimates that may not carry over."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import fastsrc
from tests.datasets import planted
from tests.helpers import assert_same

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

Y = np.arange(60) % 2
A, X = planted(Y, 0.5, 0.1), np.random.default_rng(0).normal(size=(60, 2))


def test_an_array_beside_nodes_out_of_order():
    graph = nx.Graph(np.argwhere(A)[::-1].tolist())
    for y, features in ((Y, None), (dict(enumerate(Y)), X)):
        with pytest.raises(ValueError, match="numbers out of order"):
            fastsrc.loo(graph, y, "spread", features=features)
    assert fastsrc.loo_error(graph, dict(enumerate(Y)), "spread", features=pd.DataFrame(X)) == 0
    assert fastsrc.loo_error(nx.from_numpy_array(A), Y, "spread") == 0


@pytest.mark.parametrize(
    ("column", "ids"), [("node_id", range(60)), ("who", [f"v{i}" for i in range(60)])]
)
def test_a_frame_with_its_ids_in_a_column(column, ids):
    graph = fastsrc.io.Graph(A, list(ids))
    frame = (
        pd.DataFrame(X).assign(**{column: ids}).sample(frac=1, random_state=0, ignore_index=True)
    )
    assert_same(*(fastsrc.loo(graph, Y, "lssvm", features=each) for each in (frame, X)))


def test_a_column_that_may_be_the_ids():
    with pytest.raises(ValueError, match=r"set_index\('paper'\)"):
        fastsrc.loo(A, Y, "lssvm", features=pd.DataFrame(X).assign(paper=range(59, -1, -1)))
    for name in "id", "paper_id", "PaperID":
        result = fastsrc.loo(
            pd.DataFrame(X).assign(**{name: range(60)}), Y, "lssvm", kind="features"
        )
        assert result.preparation[name] == "ignored, as it holds ids"


def test_masks():
    mask = np.arange(60) % 3 == 2
    expected = np.flatnonzero(mask).tolist()
    assert fastsrc.loo(A, Y, vertices=mask).vertices.tolist() == expected
    assert sorted(fastsrc.evaluate(A, Y, "screen", test=pd.Series(mask)[::-1]).vertices) == expected
    assert fastsrc.loo(A, Y, vertices=mask * 1).vertices.tolist() == expected
    with pytest.raises(TypeError, match="mask of 59 items"):
        fastsrc.loo(A, Y, vertices=mask[1:])


@pytest.mark.parametrize("measure", ["degrees", "attributes", "neighbours", None])
def test_labels_that_differ_from_the_rest(measure):
    rng, ring = np.random.default_rng(0), nx.to_numpy_array(nx.circulant_graph(400, [1, 2, 3]))
    y, age = np.arange(400) // 50 % 2, rng.normal(size=400)
    A = ring if measure == "neighbours" else planted(y, 0.1, 0.02)
    order = {"degrees": A.sum(axis=1), "attributes": age, "neighbours": np.arange(400)}
    known = {i: y[i] for i in np.argsort(order.get(measure, rng.random(400)))[-100:]}
    if measure is None:
        fastsrc.loo(A, known, "spread", features=age[:, None])
        return
    with pytest.warns(UserWarning, match=f"{measure}.* may not carry over"):
        fastsrc.loo(A, known, "spread", features=age[:, None])


@pytest.mark.parametrize("test", [None, [1, 3, 5, 0]])
def test_the_largest_class_has_one_error(test):
    scored = fastsrc.loo(A, Y) if test is None else fastsrc.evaluate(A, Y, "screen", test=test)
    errors = fastsrc.compare(A, Y, ["screen"], test=test).errors
    assert errors["largest_class"] == scored.report().baseline_error == (0.25 if test else 0.5)
