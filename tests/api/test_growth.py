"""`Model.with_vertices` equals `fit` on the enlarged graph."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import fastsrc
from fastsrc.io import from_edges
from tests.datasets import planted
from tests.helpers import assert_same, ignore_advice

pytestmark = ignore_advice

Y, RNG = np.arange(40) % 2, np.random.default_rng(0)
A, KNOWN = planted(Y, 0.3, 0.1), dict(enumerate(Y[:20]))
DIRECTED = (RNG.random((40, 40)) < 0.2) * RNG.integers(1, 4, (40, 40))
TABLE = pd.DataFrame(
    {
        "age": np.where(np.arange(40) % 9, RNG.normal(Y), np.nan),
        "day": [f"{13 + i % 9}/0{1 + k}/2024" for i, k in enumerate(Y)],
        "town": ["Lyon", "Turin", None] * 10 + ["Oslo", "lyon"] * 5,
        "note": [f"{['red', 'blue'][k]} word{i % 29}" for i, k in enumerate(Y)],
        "code": [f"x{i}" for i in range(40)],
        "later": [None] * 30 + list(range(10)),
    }
)
TABLE["note"] += [f" no{i}" for i in range(40)]


def assert_like_a_fit(model, whole, method, **options):
    fresh = fastsrc.fit(whole, KNOWN, method, **options)
    assert (model.preparation, model.vertices.tolist()) == (
        fresh.preparation,
        fresh.vertices.tolist(),
    )
    assert_same(model.predict_vertices(), fresh.predict_vertices(), atol=1e-6)


@pytest.mark.parametrize("method", ["blend", "screen", "lssvm"])
def test_a_table_is_prepared_afresh(method):
    fastsrc.fit(A[:30, :30], KNOWN, method, features=TABLE[:30]).save("m.fastsrc", calibrate=False)
    model = fastsrc.load("m.fastsrc")
    before = model.predict_vertices()
    assert_like_a_fit(model.with_vertices(A[30:], TABLE[30:]), A, method, features=TABLE)
    assert_same(model.predict_vertices(), before)


@pytest.mark.parametrize(
    "X", [RNG.normal(size=(40, 3)), sparse.eye_array(40, 70_000, format="csr")]
)
def test_a_directed_graph_with_a_matrix_of_attributes(X):
    model = fastsrc.fit(DIRECTED[:30, :30], KNOWN, "lssvm", features=X[:30])
    assert_like_a_fit(
        model.with_vertices(DIRECTED[30:], X[30:], DIRECTED.T[30:]), DIRECTED, "lssvm", features=X
    )


@pytest.mark.parametrize("weight", [None, False])
@pytest.mark.parametrize("directed", [False, True])
def test_edges_among_old_vertices_and_repeats(directed, weight):
    edges = [(i, j, DIRECTED[i, j]) for i, j in np.argwhere(np.triu(DIRECTED)).tolist()]
    first = [each for each in edges[::2] if max(each[:2]) < 30]
    later, options = (
        [e for e in edges if e not in first[5:]],
        {"directed": directed, "weight": weight},
    )
    model = fastsrc.fit(from_edges(first, vertices=30, **options), KNOWN, "spread")
    whole = from_edges(first + later, **options)
    assert_like_a_fit(model.with_vertices(from_edges(later, **options)), whole, "spread")
    assert_like_a_fit(model.with_vertices(whole), whole, "spread")


def test_a_dict_may_name_old_vertices_and_a_table_their_later_rows():
    model, whole = fastsrc.fit(A[:39, :39], KNOWN, "lssvm", features=TABLE[:39]), A.copy()
    whole[0, 21] = whole[21, 0] = 1
    table = TABLE.assign(age=TABLE.age.mask(TABLE.index == 25, 3.0))
    grown = model.with_vertices({39: A[39].nonzero()[0], 0: [21]}, table.loc[[39, 25]])
    assert_like_a_fit(grown, whole, "lssvm", features=table)


def test_relations_gain_things():
    buys = (RNG.random((40, 9)) < 0.3) * ((np.arange(40)[:, None] >= 30) | (np.arange(9) < 6)) * 1.0
    model = fastsrc.fit({"knows": A[:30, :30], "buys": buys[:30, :6]}, KNOWN, "lssvm")
    grown = model.with_vertices({"knows": A[30:], "buys": buys[30:]})
    assert_like_a_fit(grown, {"knows": A, "buys": buys}, "lssvm")
    with pytest.raises(ValueError, match="has the relations 'knows', 'buys', and not 40"):
        model.with_vertices({40: [1]})


def test_refusals():
    model = fastsrc.fit(from_edges([("a", "b"), ("b", "c")]), {"a": 0, "c": 1}, "spread")
    with pytest.raises(ValueError, match="gives the new ones none"):
        model.with_vertices([[1, 0, 0]])
    with pytest.raises(ValueError, match="names 'z', but there is no such vertex"):
        model.with_vertices({"d": ["z"]})
    with pytest.raises(ValueError, match="pass those of the new vertices"):
        fastsrc.fit(A, KNOWN, "screen", features=A).with_vertices({40: [1]})


@pytest.mark.parametrize("as_given", [np.array, pd.DataFrame])
def test_a_later_row_replaces_an_old_vertexs_attributes(as_given):
    X = np.random.default_rng(0).normal(size=(40, 3))
    model = fastsrc.fit(A[:39, :39], KNOWN, "lssvm", features=as_given(X[:39]))
    X[5] += 3
    grown = model.with_vertices({39: A[39].nonzero()[0]}, pd.DataFrame(X).loc[[39, 5]])
    assert_like_a_fit(grown, A, "lssvm", features=as_given(X))


def test_rows_that_may_be_the_old_vertices_are_not_taken_for_the_new_ones():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 3)))
    model = fastsrc.fit(A[:30, :30], KNOWN, "lssvm", features=table[:30])
    for call in model.predict_new, model.with_vertices:
        with pytest.raises(ValueError, match="does not say which"):
            call(A[30:], table)
        with pytest.raises(ValueError, match="no row for 2 vertices"):
            call({30: [1], 31: [2]}, table[:3])
