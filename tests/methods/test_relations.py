"""The methods on several relations."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import fastsrc
from fastsrc._features.relations import adjacency
from fastsrc._methods.keywords import split_options
from fastsrc._methods.names import METHODS
from tests.datasets import load_worm, planted
from tests.helpers import assert_same, awkward_graph, choose, ignore_advice, random_reading, seeds
from tests.reference import naive

pytestmark = ignore_advice

Y = np.arange(60) % 2
RNG = np.random.default_rng(0)
BUYS = (RNG.random((60, 10)) < 0.05 + 0.5 * (Y[:, None] == Y[:10])) * 1.0
GRAPHS = {"noise": (RNG.random((60, 60)) < 0.2) * 1.0, "buys": BUYS}
KNOWN = dict(enumerate(Y[:40]))


@seeds(30)
def test_holding_out_is_exact(seed):
    rng = np.random.default_rng(seed)
    first, y = awkward_graph(rng, n := int(rng.integers(8, 14)))
    squares = [first, *(awkward_graph(rng, n)[0] for _ in range(rng.integers(3)))]
    things, reading = rng.random((n, 5)) * (rng.random((n, 5)) < 0.3), random_reading(rng)
    blocks = [naive.read_graph(each, *reading.values()) for each in squares]
    blocks.append(things if reading["weighted"] else (things > 0) * 1.0)
    rows = np.hstack([each / (np.linalg.norm(each) or 1) for each in blocks])
    options = {"method": ["screen", "l1", "omp"][seed % 3], "s": choose(rng, 2, 4)}
    for call in fastsrc.loo, fastsrc.predict_vertices:
        result = call(
            {"things": things} | dict(enumerate(squares)), y, unlabeled=-1, **reading, **options
        )
        for i, scores in zip(result.vertices, result.scores, strict=True):
            rest = np.delete(rows, np.arange(i, rows.shape[1] - 5, n), axis=1)
            hidden = np.where(np.arange(n) == i, -1, y)
            plain = fastsrc.predict_vertices(
                rest, hidden, kind="features", unlabeled=-1, vertices=[i], **options
            )
            assert_allclose(
                scores[np.isin(result.classes, plain.classes)], plain.scores[0], atol=1e-6
            )


@pytest.mark.parametrize("method", METHODS)
def test_every_method_fits_explains_and_is_saved(method):
    model = fastsrc.fit(GRAPHS, KNOWN, method)
    result = model.predict_vertices()
    assert np.mean(result.predicted == Y[40:]) >= 0.7
    assert model.explain(50).relations.keys() == GRAPHS.keys()
    model.save("m.fastsrc", calibrate=False)
    links = {"buys": {"new": [1, 3, 5, "unheard of"]}, "noise": {"new": [4]}}
    assert_same(fastsrc.load("m.fastsrc").predict_new(links), new := model.predict_new(links))
    assert new.predicted.tolist() == [1]


def test_the_blend_says_what_counted():
    shares = fastsrc.predict_vertices(GRAPHS, KNOWN).relations
    assert shares["buys"] > 0.2
    assert shares["noise"] == 0
    assert sum(shares.values()) == pytest.approx(1)


@pytest.mark.parametrize(("task", "y"), [("numeric", Y * 5.0), ("multilabel", np.eye(2)[Y])])
def test_other_tasks(task, y):
    result = fastsrc.evaluate(GRAPHS, y, task=task, train=range(40))
    assert result.error < (1.5 if task == "numeric" else 0.15)


def test_a_relation_alone():
    assert_same(fastsrc.loo(GRAPHS, Y, relation="noise"), fastsrc.loo(GRAPHS["noise"], Y))
    with pytest.raises(ValueError, match="no relation 'x'; use one of 'noise', 'buys'"):
        fastsrc.loo(GRAPHS, Y, relation="x")


def test_summed_weights_are_attributes():
    own = sparse.diags_array(1 + 9.0 * Y, shape=(60, 61))  # no two share a thing
    result = fastsrc.evaluate({"spends": own}, Y, train=range(40))
    assert (result.error, result.coverage) == (0, 1)


def test_a_new_thing_counts_in_a_vertex_as_in_the_enlarged_graph():
    whole = np.block([[BUYS, np.zeros((60, 2))], [BUYS[:1], np.array([[2, 3]])]])
    new = fastsrc.fit({"buys": BUYS}, KNOWN, "l1").predict_new(whole[60:])
    assert_same(new, fastsrc.predict_vertices({"buys": whole}, KNOWN, "l1", vertices=[60]))


def test_new_vertices_that_share_a_new_thing_are_linked():
    model = fastsrc.fit({"buys": BUYS}, KNOWN, "spread")
    result = model.predict_new({"a": [1, 3, "new"], "b": ["new"], "c": ["other"]})
    assert (result.predicted[1], *result.status[1:]) == (1, "ok", "no_evidence")


@pytest.mark.parametrize("size", [2, 3, 16, 17, 18, 20_000])
def test_a_thing_shares_out_its_weight_among_few_fellows(size):
    data = split_options("spread", {}).training(
        {"b": sparse.csr_array(np.ones((size, 1)))}, {0: 0, 1: 1}
    )
    graph = adjacency(data.features, "b")
    assert_allclose(graph.sum(axis=1), 1)
    assert graph.nnz <= size * min(size - 1, 16)
    assert not graph.diagonal().any()


def test_a_label_never_reaches_its_own_vertex():
    graphs, y = {"knows": planted(Y, 0.2, 0.1), "buys": BUYS}, np.append(1, Y[1:])
    for method in "spread", "lssvm", "screen":
        assert_same(
            fastsrc.loo(graphs, y, method, vertices=[0]),
            fastsrc.loo(graphs, Y, method, vertices=[0]),
        )


def test_the_shared_worm():
    assert fastsrc.loo_error(*load_worm(), weighted=False, direction="both") == 43 / 253


@pytest.mark.parametrize("method", ["blend", "auto"])
def test_vertices_that_lack_a_relation_which_all_the_labelled_have(method):
    rng = np.random.default_rng(1)
    y = (rng.random(200) < 0.25) * 1
    things = (rng.random((200, 40)) < 0.03 + 0.25 * (y[:, None] == np.arange(40) % 2)) * 1.0
    knows = planted(y, 0.15, 0.02)
    knows[150:] = knows[:, 150:] = 0
    result = fastsrc.evaluate(
        {"knows": knows, "buys": things}, y, method, train=range(100), test=range(150, 200)
    )
    assert result.error <= 0.08
