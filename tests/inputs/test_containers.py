"""Other packages' graphs give the matrix's results, by their own ids and names."""

from types import SimpleNamespace

import anndata
import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import fastsrc
from tests.datasets import planted
from tests.helpers import assert_same, ignore_advice

pytestmark = ignore_advice

Y = np.arange(45) % 3
A = planted(Y, 0.4, 0.1) * (1 + np.add.outer(Y, Y))
X = np.random.default_rng(0).normal(size=(45, 2)) + Y[:, None]
IDS = [f"cell{i}" for i in range(45)]
COLUMNS = {"type": [*np.array(list("abc"))[Y[:30]].tolist(), *[None] * 15], "age": X[:, 0]}
COLUMNS |= {"town": list("uvwxy") * 9}
FRAME = pd.DataFrame(COLUMNS, IDS)


class Tensor:
    """As much of PyTorch's as is used."""

    def __init__(self, values):
        self.numpy, self.shape = lambda: np.asarray(values), np.shape(values)
        self.detach = self.cpu = lambda: self


def cells():
    graph = {"connectivities": sparse.csr_matrix(A)}
    return anndata.AnnData(X, FRAME.astype({"type": "category"}), obsm={"X_pca": X}, obsp=graph)


def from_igraph():
    graph = igraph.Graph.Weighted_Adjacency(A.tolist(), "undirected")
    for name, values in {"name": IDS, "X_pca": X.tolist(), **COLUMNS}.items():
        graph.vs[name] = list(values)
    return graph


def from_networkx():
    graph = nx.from_numpy_array(A, nodelist=IDS)
    for vertex, row in zip(IDS, X, strict=True):
        graph.nodes[vertex].update(FRAME.loc[vertex].dropna(), X_pca=row)
    return graph


@pytest.mark.parametrize("make", [cells, from_igraph, from_networkx])
@pytest.mark.parametrize(
    ("names", "table"),
    [
        (None, None),
        ("X_pca", X),
        (["age", "town"], FRAME[["age", "town"]].to_numpy()),
        (["X_pca", "town"], np.c_[X, FRAME.town]),
    ],
)
def test_names_inside_a_container(make, names, table):
    result = fastsrc.predict_vertices(make(), "type", "lssvm", features=names)
    assert_same(result, fastsrc.predict_vertices(A, COLUMNS["type"], "lssvm", features=table))
    assert result.vertices.tolist() == IDS[30:]


@pytest.mark.parametrize("make", [cells, from_igraph, from_networkx])
def test_a_name_that_it_lacks(make):
    with pytest.raises(ValueError, match=r"y names 'kind'.*'type'"):
        fastsrc.loo(make(), "kind")


def test_predictions_go_back_into_the_cells():
    data = cells()
    result = fastsrc.predict_vertices(data, "type", "blend", features="X")
    data.obs["predicted"] = result.to_series()
    assert data.obs.predicted[30:].tolist() == result.predicted.tolist()
    assert data.obs.type.fillna(result.to_series()).notna().all()
    on_table = fastsrc.predict(data[:30], "type", data[30:], "lssvm")
    assert_same(on_table, fastsrc.predict(X[:30], COLUMNS["type"][:30], X[30:], "lssvm"))
    del data.obsp["connectivities"]
    with pytest.raises(ValueError, match="neighbors"):
        fastsrc.loo(data, "type")


def test_directed_and_parallel_edges_without_names():
    graph, y = igraph.Graph(4, [(0, 1), (0, 1), (2, 1), (2, 0)], directed=True), [0, 1, 0, 1]
    A = [[0, 2, 0, 0], [0] * 4, [1, 1, 0, 0], [0] * 4]
    assert_same(fastsrc.loo(graph, y, "lssvm"), fastsrc.loo(A, y, "lssvm"))


@pytest.mark.parametrize("wrap", [Tensor, np.asarray])
def test_anything_with_an_edge_index(wrap):
    parts = {"edge_index": A.nonzero(), "edge_weight": A[A > 0], "x": X, "y": Y[:, None]}
    data = SimpleNamespace(num_nodes=45, **{name: wrap(each) for name, each in parts.items()})
    masks = {"train": wrap(np.arange(45) < 20), "test": wrap(np.arange(45) >= 30)}
    expected = fastsrc.evaluate(
        A,
        dict(enumerate(Y[:20])) | dict(enumerate(Y[30:], 30)),
        "lssvm",
        features=X,
        test=range(30, 45),
    )
    assert_same(fastsrc.evaluate(data, "y", "lssvm", features="x", **masks), expected)
    assert_same(fastsrc.evaluate(data, wrap(Y), "lssvm", features=data.x, **masks), expected)
    data.num_nodes = 44
    with pytest.raises(ValueError, match="below num_nodes"):
        fastsrc.loo(data, Y)


class Endless:
    def __len__(self):
        return 45

    def __getitem__(self, item):
        raise AssertionError("it was taken apart")


@pytest.mark.parametrize(
    "call",
    [
        lambda: fastsrc.loo(Endless(), Y),
        lambda: fastsrc.loo([Endless()], Y),
        lambda: fastsrc.loo(A, Endless()),
        lambda: fastsrc.loo(A, cells()),
        lambda: fastsrc.loo(A, cells(), "lssvm", task="multilabel"),
        lambda: fastsrc.loo(A, Y, "screen", features=cells()),
        lambda: fastsrc.predict(X, Y, Endless(), "screen"),
        lambda: fastsrc.sparse_code(cells(), X),
        lambda: fastsrc.io.from_edges(cells()),
    ],
)
def test_any_other_object_is_refused_at_once(call):
    with pytest.raises(TypeError, match="must be"):
        call()


def test_edges_keep_the_vertices_that_are_listed():
    graph = fastsrc.io.from_edges([("b", "a")], vertices=["c", "b", "a"], directed=True)
    assert (graph.ids, graph.adjacency.nonzero()) == (["c", "b", "a"], ([1], [2]))
    assert fastsrc.io.from_edges(np.array([[0, 2]]), vertices=5).ids == [0, 1, 2, 3, 4]
    assert fastsrc.io.from_edges([], vertices=2).adjacency.shape == (2, 2)
    for vertices, message in [(2, "vertices lacks"), ([0, 2, 2], "repeats 2"), (1.5, "whole")]:
        with pytest.raises((ValueError, TypeError), match=message):
            fastsrc.io.from_edges([(0, 2)], vertices=vertices)
