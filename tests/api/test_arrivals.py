"""A model takes more labels, and scores vertices that come later."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import fastsrc
from fastsrc._features.base import Transformer
from fastsrc._methods.names import METHODS
from tests.datasets import planted
from tests.helpers import assert_same, awkward_graph, ignore_advice, seeds

pytestmark = ignore_advice

Y = np.arange(150) % 3
A = planted(Y, 0.25, 0.02)
X = np.random.default_rng(0).normal(size=(150, 3)) + 2 * np.eye(3)[Y]
KNOWN = dict(enumerate(Y[:80]))

every_method = pytest.mark.parametrize("method", METHODS)


@every_method
def test_more_labels_equal_a_new_fit(method):
    model, changes = fastsrc.fit(A, KNOWN, method, features=X), {0: None, 1: 2, 100: 1, 101: 7}
    before, more = model.predict_vertices(), model.with_labels(changes)
    expected = fastsrc.predict_vertices(A, KNOWN | changes, method, features=X)
    assert_same(more.predict_vertices(), expected)
    assert more.method == expected.method
    assert_same(model.predict_vertices(), before)


def test_more_labels_make_no_feature_again():
    model = fastsrc.fit(A, KNOWN, "blend", features=X)
    memo = model._fitted.data.features.memo
    made = {key: each for key, each in memo.items() if isinstance(key, Transformer)}
    later = model.with_labels(pd.Series({100: 1}))._fitted.data.features.memo
    assert len(made) > 10
    assert all(later[key] is each for key, each in made.items())


@pytest.mark.parametrize("method", ["screen", "l1", "omp"])
@seeds(12)
def test_a_sparse_method_scores_a_new_vertex_as_if_it_were_added(method, seed):
    A, y = awkward_graph(np.random.default_rng(seed), 30)
    if (A[:-2, :-2] == A[:-2, :-2].T).all():
        A[:, -2:] = A[-2:].T
    model = fastsrc.fit(A[:-2, :-2], y[:-2], method, unlabeled=-1)
    result = model.predict_new(A[-2:, :-2], incoming=A[:-2, -2:].T)
    for entry, vertex in enumerate((28, 29)):
        kept = np.append(np.arange(28), vertex)
        grown, labels = A[np.ix_(kept, kept)], np.append(y[:-2], -1)
        expected = fastsrc.predict_vertices(grown, labels, method, unlabeled=-1, vertices=[28])
        assert_allclose(result.scores[entry], expected.scores[0], rtol=0, atol=1e-9)
        assert result.status[entry] == expected.status[0]


@every_method
@pytest.mark.parametrize("has_attributes", [False, True])
def test_new_vertices_are_scored_alone_and_well(method, has_attributes):
    old, new = (X[:120], X[120:]) if has_attributes else (None, None)
    options = {"ridge": 1} if method == "linear" else {}
    model = fastsrc.fit(A[:120, :120], KNOWN, method, features=old, **options)
    before, result = model.predict_vertices(), model.predict_new(A[120:, :120], new)
    refit = fastsrc.evaluate(
        A,
        KNOWN | dict(enumerate(Y[120:], 120)),
        method,
        test=range(120, 150),
        **options,
        features=X if has_attributes else None,
    )
    assert np.mean(result.predicted != Y[120:]) <= refit.error + 0.17
    alone = model.predict_new(A[[125], :120], None if new is None else new[[5]])
    assert_allclose(alone.scores[0], result.scores[5], rtol=0, atol=1e-9)
    assert_same(model.predict_vertices(), before, atol=0)


def test_every_form_of_links_gives_one_answer():
    ids, links = [f"v{i}" for i in range(120)], A[120:122, :120]
    graph = fastsrc.io.Graph(sparse.csr_array(A[:120, :120]), ids)
    table = pd.DataFrame(X[:122], [*ids, "p", "q"], list("abc"))
    known = {ids[i]: label for i, label in KNOWN.items()}
    model = fastsrc.fit(graph, known, "blend", features=table[:120])
    expected = model.predict_new(sparse.csr_array(links), X[120:122])
    ends = {new: [ids[i] for i in row.nonzero()[0]] for new, row in zip("pq", links, strict=True)}
    for form in (
        ends,
        {new: dict.fromkeys(old, 1.0) for new, old in ends.items()},
        pd.DataFrame(links, ["p", "q"], ids).iloc[:, ::-1],
        fastsrc.io.from_edges([(old, new) for new in ends for old in ends[new]]),
    ):
        result = model.predict_new(form, table[120:].iloc[::-1, ::-1])
        assert result.vertices.tolist() == ["p", "q"]
        assert_same(result, expected)


@every_method
def test_a_new_vertex_without_links_has_no_evidence(method):
    model = fastsrc.fit(A, KNOWN, method)
    assert model.predict_new({"p": []}).status.tolist() == ["no_evidence"]
    assert model.predict_new({}).scores.shape == (0, 3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (({3: [1]}, X[:1]), "has the vertices 3 already"),
        (({"p": [500]}, X[:1]), "no such vertex"),
        (({"p": 1}, X[:1]), "must be a list"),
        (({"p": {1: np.nan}}, X[:1]), "NaN"),
        ((A[:1, :9], X[:1]), "a column for each"),
        (({"p": [1]},), "new vertices with features="),
        (({"p": [1]}, X[:1, :2]), "with the 3 columns"),
        (({"p": [1]}, X[:1], {"p": [2]}), "undirected"),
    ],
)
def test_mistakes_name_the_remedy(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fastsrc.fit(A, KNOWN, "screen", features=X).predict_new(*arguments)
