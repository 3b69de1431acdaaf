"""Several relations and two-mode tables, in each form that they may be given in."""

from pathlib import Path
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

import fastsrc
from fastsrc.io import Graph, from_edges, read_graph
from tests.datasets import planted
from tests.helpers import assert_same, ignore_advice

pytestmark = ignore_advice

Y = np.arange(24) % 2
A = planted(Y, 0.4, 0.15)
B = (np.random.default_rng(0).random((24, 8)) < 0.15 + 0.4 * (Y[:, None] == Y[:8])) * 1.0
LABELS = dict(enumerate(Y.tolist()))
BOTH, BUYS = fastsrc.loo({"knows": A, "buys": B}, Y), fastsrc.loo({"buys": B}, Y)
TABLE = pd.DataFrame(
    [(*ends, "knows") for ends in np.argwhere(np.triu(A))]
    + [(*ends, "buys") for ends in np.argwhere(B)],
    columns=["a", "b", "type"],
)


@pytest.mark.parametrize("method", ["screen", "l1", "lssvm", "spread"])
def test_a_dict_of_one_graph_is_that_graph(method):
    assert_same(fastsrc.loo({"only": A}, Y, method), fastsrc.loo(A, Y, method), atol=0)


def test_one_two_mode_relation_is_screened_as_a_table():
    assert_same(BUYS, fastsrc.loo(B, Y, kind="features"))


def test_vertices_are_matched_by_id_and_may_be_missing():
    order = np.random.default_rng(0).permutation(24)[:20]
    frame = pd.DataFrame(B[order], order, list("abcdefgh"))
    result = fastsrc.loo({"buys": frame, "knows": Graph(sparse.csr_array(A), [*range(24)])}, LABELS)
    assert_same(
        result, fastsrc.loo({"knows": A, "buys": B * np.isin(range(24), order)[:, None]}, Y)
    )
    with pytest.raises(ValueError, match="different orders"):
        fastsrc.loo({"buys": frame, "knows": A}, Y)


def test_a_column_of_relations():
    graphs = from_edges(TABLE, relation="type", two_mode=["buys"])
    assert graphs["buys"].things == [*range(8)]
    assert_same(fastsrc.loo(graphs, LABELS), BOTH)
    assert "ignored 'type'" in from_edges(TABLE, "a", "b").description


def test_a_customer_and_a_product_of_one_number_are_two():
    graph = from_edges([(7, 7, 2.0), (8, 7, 1.0), (7, 7, 3.0)], two_mode=True, vertices=[9, 8, 7])
    assert (graph.ids, graph.things) == ([9, 8, 7], [7])
    assert_array_equal(graph.adjacency.toarray(), [[0], [1], [5]])


@pytest.mark.parametrize("options", [{}, {"sep": ";"}, {"header": False}])
def test_files(options):
    labels, column = (
        {str(k): v for k, v in LABELS.items()},
        "type" if options.get("header", 1) else 3,
    )
    TABLE.assign(type=[[t, t.upper()][i % 2] for i, t in enumerate(TABLE.type)]).to_csv(
        "all.csv", index=False, **options
    )
    assert_same(
        fastsrc.loo(read_graph("all.csv", relation=column, two_mode="BUYS")[0], labels), BOTH
    )
    for name, part in TABLE.groupby("type"):
        part[["a", "b"]].to_csv(f"{name}.csv", index=False, **options)
    graphs = read_graph(["knows.csv", "buys.csv"], two_mode=["buys"])[0]
    assert_same(fastsrc.loo(graphs, labels), BOTH)


def test_networkx_says_which_nodes_are_things():
    graph = nx.Graph()
    graph.add_nodes_from((f"thing {k}" for k in range(8)), bipartite=0)
    graph.add_nodes_from((i, {"bipartite": 1, "class": k}) for i, k in LABELS.items())
    graph.add_edges_from((i, f"thing {k}") for i, k in np.argwhere(B).tolist())
    for y in "class", LABELS, Y:
        assert_same(fastsrc.loo(graph, y), BUYS)
    assert len(fastsrc.loo(graph, LABELS | {"thing 0": 1}).vertices) == 25


class HeteroData(dict):
    node_types = property(lambda self: [each for each in self if isinstance(each, str)])
    edge_types = property(lambda self: [each for each in self if isinstance(each, tuple)])


def test_hetero_data():
    data = HeteroData(item=SimpleNamespace(num_nodes=8), user=SimpleNamespace(num_nodes=24, y=Y))
    for kind, matrix in {
        ("item", "rev_buys", "user"): B.T,
        ("user", "knows", "user"): A,
        ("user", "buys", "item"): B,
    }.items():
        data[kind] = SimpleNamespace(edge_index=np.array(matrix.nonzero()))
    assert_same(fastsrc.loo(data, "y"), BOTH)
    data["brand"] = SimpleNamespace(num_nodes=8)
    data["item", "of", "brand"] = SimpleNamespace(edge_index=np.tile(np.arange(8), (2, 1)))
    assert_same(fastsrc.loo(data, Y), fastsrc.loo({"knows": A, "buys": B, "brands": B}, Y))


@pytest.mark.parametrize(
    ("graphs", "message"),
    [
        ({"a": A, "b": A[:9, :9]}, "'a' has 24, 'b' has 9"),
        ({"a": from_edges([(1, 2)]), "b": from_edges([("x", "y")])}, "'a' .* and 'b' .* share no"),
        ({"a": A, "b": from_edges([(1, 24)])}, r"A\['b'\] has the vertices 24"),
        ({"a": np.argwhere(A)}, "looks like a list of edges"),
        ({"a": TABLE[["a", "b"]]}, "looks like a list of edges"),
        ({0: [1, 2], 1: [0]}, "or of neighbours"),
        ({}, "has 0 relations"),
        (dict.fromkeys(range(201), A), "from 1 to 200"),
        (B, "two-mode"),
    ],
)
def test_refusals(graphs, message):
    with pytest.raises(ValueError, match=message):
        fastsrc.loo(graphs, LABELS)


def test_refusals_of_files():
    Path("a.csv").write_text("source,target,type\n1,2,x\n2,3,\n")
    Path("b.csv").write_text("source,target\nu,v\n")
    with pytest.raises(ValueError, match=r"line 3 .*an edge needs a relation"):
        read_graph("a.csv", relation="type")
    with pytest.raises(ValueError, match=r"'a' .* and 'b' .* share no vertex"):
        read_graph(["a.csv", "b.csv"])
    with pytest.raises(ValueError, match="names 'c', which is no relation"):
        read_graph(["a.csv", "b.csv"], two_mode=["c"])


def test_kinds_of_edge_are_not_merged_in_silence():
    with pytest.warns(UserWarning, match='merged into one graph; pass relation="type"'):
        from_edges(TABLE, "a", "b")
