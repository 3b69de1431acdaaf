"""Graph and label files, clean and as people save them."""

import gzip
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
from numpy.testing import assert_array_equal
from scipy import sparse

import fastsrc
from fastsrc.io import read_graph
from tests.datasets import load_graph, shared_file
from tests.helpers import case

PATH = [[0, 1, 0], [1, 0, 1], [0, 1, 0]]
WEIGHTED = [[0, 0.5, 0], [0.5, 0, 2], [0, 2, 0]]


def write(name, content):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 2\n2 3", PATH),
        ("# a comment, with a comma\n1\t2\n\n% another\n  2   3  \n", PATH),
        ("1,2\n2,1\n2,3\n2,3\n", PATH),
        ("\ufeffSource;Target\r\n1;2\r\n;\r\n2;3\r\n", PATH),
        ("My graph, 2026\n\nSOURCE,TARGET\n1,2\n2,3\n", PATH),
        ("My graph,,\nleft,right,\n1,2,\n2,3,\n", PATH),
        ("Email network\nfrom to\n1 2\n2 3\n", PATH),
        ("sep=;\n1;2\n2;3\n", PATH),
        ('"id_1","id_2"\r"1", "2"\r"2","3"\r', PATH),
        (",source,target\n0,1,2\n1,2,3\n", PATH),
        ("source,target,year\n1,2,1999\n2,3,\n", PATH),
        ("1 2 0.5\n2 3 1\n2 3 1\n3 2 2\n", WEIGHTED),
        ("Weight;Target;Source\n0,5;2;1\n2;3;2\n", WEIGHTED),
        ("Source,Target,Type\n1,2,Directed\n2,3,Directed\n", np.triu(PATH)),
    ],
)
def test_edge_lists(text, expected):
    for name in (write("edges.csv", text), write("EDGES.TXT.GZ", gzip.compress(text.encode()))):
        graph, y = read_graph(name)
        assert (graph.ids, y) == (["1", "2", "3"], {})
        assert_array_equal(graph.adjacency.toarray(), expected)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("ann,bob\ncy,dee\n", {}, "line 1 .* header=True or header=False"),
        ("source,target\nsource,x\n", {}, "header=True or header=False"),
        ("1,2\nsource,target\n2,3\n", {}, "line 1 .* line 2 is a header"),
        ("source,target\n1,2\nsource,target\n", {}, "line [13]"),
        ("1 2\n3\n", {}, "line 2 .* two ids"),
        ("1,2\n2,3,4\n", {}, "line 2 .* 2 columns"),
        ("1 2 3\n2 3 heavy\n", {}, "line 2 .* not a number"),
        ("1 2 1\n2 3 nan\n", {}, "not a number"),
        ("1;2;1,234\n2;3;5\n", {}, "decimals or thousands"),
        ("1 2 0,5\n2 3 1,5\n", {}, "decimal mark"),
        ("1 2 3 4\n2 3 4 5\n", {}, "weight="),
        ("1 2 3\n2 1 4\n", {}, "directed=True"),
        ("x,#b\n#b,y\nx,y\n", {}, "line 2 .* comment or a vertex"),
        ('1,2\n"2,3\n3,4\n', {}, "line 2"),
        ("source,target\n1,2\n", {"weight": "w"}, "'source', 'target'"),
        ("source,target\n", {}, "no rows"),
        ("\n", {}, "no rows"),
        ("1 2\n".encode("utf-16"), {}, "UTF-8"),
        ("1 2\n", {"matrix": "A"}, "does not apply"),
    ],
)
def test_doubtful_edge_lists(text, options, message):
    with pytest.raises(ValueError, match=message):
        read_graph(write("edges.csv", text), **options)


def test_names_with_spaces_and_mostly_blank_labels():
    edges = write("edges.tsv", "Ann Lee\tBo Li\nBo Li\tCy Wu\nCy Wu\tDi Ng\n")
    graph, y = read_graph(edges, write("labels.csv", "Ann Lee,x\nBo Li,\nCy Wu,\nDi Ng,\n"))
    assert (graph.ids, y) == (["Ann Lee", "Bo Li", "Cy Wu", "Di Ng"], {"Ann Lee": "x"})


def test_options_settle_the_doubts():
    name = write("edges.csv", "ann,bob\ncy,dee\n")
    assert [len(read_graph(name, header=header)[0].ids) for header in (True, False)] == [2, 4]
    name = write("edges.csv", "from,to,n,year\n1,2,3,9\n2,1,4,9\n")
    assert read_graph(name, weight="N", directed=True)[0].adjacency.data.tolist() == [3, 4]
    assert read_graph(name, weight=3, directed=False)[0].adjacency.data.tolist() == [4, 4]
    assert "undirected, unweighted, header on line 1, ignored 'n', 'year'" in repr(
        read_graph(name)[0]
    )


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("007 x\nNA y\n7\nalone x\n", {}),
        ("alone,x\n007,x\nNA,y\n7,\n007,x\n", {}),
        ("Our labels\r\n\r\nID;Class\r\n007;x\r\nNA;y\r\n7;\r\nalone;x\r\n", {}),
        ("name,id,party\nA,007,x\nB,NA,y\nC,alone,x\n", {"label_field": "Party"}),
        (",node,label\n0,007,x\n1,NA,y\n2,alone,x\n", {}),
    ],
)
def test_label_files(text, options):
    graph, y = read_graph(write("edges.txt", "007 7\n7 NA\n"), write("labels.csv", text), **options)
    assert graph.ids == ["007", "7", "NA", "alone"]
    assert y == {"007": "x", "NA": "y", "alone": "x"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("v1,a\nv2,a\n", "shares no id .* 'v1', 'v2' .* '1', '2'"),
        ("1,a\n2,b\n1,c\n", "line 3 .* 'c' here and 'a' on line 1"),
        ("id,age,party\n1,3,a\n", "label_field="),
        ("who,what\n1,a\nx,b\n", "header or a vertex"),
        ("a\nb\n", "two columns"),
        ("id,label\n", "a header and no rows"),
        ("id,label\n1,a\n2,b\nExported on Monday\n", "line 4 .* a note or a vertex"),
    ],
)
def test_doubtful_label_files(text, message):
    with pytest.raises(ValueError, match=message):
        read_graph(write("edges.txt", "1 2\n"), write("labels.csv", text))


@pytest.mark.parametrize("labels", [("caf\u00e9", "cafe\u0301"), ("1", "1.0"), ("a b", "a  b")])
def test_one_label_typed_in_two_ways(labels):
    _, y = read_graph(
        write("edges.txt", "1 2\n"), write("labels.csv", "id,label\n1.0,{}\n2,{}\n".format(*labels))
    )
    assert y == dict.fromkeys("12", labels[0])


@pytest.mark.parametrize("spelling", ["zo\u00eb", "Zoe\u0308"])
def test_another_spelling_of_an_id_is_not_silently_a_new_vertex(spelling):
    edges = write("edges.csv", "from,to\nZo\u00eb,Al\n")
    text = f"id,label\nAl,a\n{spelling},b\n"
    assert read_graph(edges, write("labels.csv", text))[1] == {"Al": "a", "Zo\u00eb": "b"}
    _, y = read_graph(
        write("edges.csv", "from,to\nzoe,Al\n"), write("labels.csv", "Al,a\nZoe,b\nzoe,\n")
    )
    assert y == {"Al": "a", "Zoe": "b"}


def test_ids_typed_in_two_ways():
    graph, _ = read_graph(write("edges.csv", "from,to\nZo\u00eb,Al\nBo,Zoe\u0308\n"))
    assert graph.ids == ["Al", "Bo", "Zo\u00eb"]
    edges = write("edges.csv", "from,to\nAl,Bo\nCy,al\n")
    with pytest.raises(ValueError, match="'Al' and 'al'; pass exact_ids=False"):
        read_graph(edges)
    assert [len(read_graph(edges, exact_ids=flag)[0].ids) for flag in (False, True)] == [3, 4]


@pytest.mark.parametrize(
    ("name", "save", "first"),
    [
        ("A.npy", np.save, "0"),
        ("A.npz", lambda name, A: sparse.save_npz(name, sparse.coo_array(A)), "0"),
        ("A.npz", np.savez, "0"),
        ("A.mtx", lambda name, A: scipy.io.mmwrite(name, sparse.coo_array(A)), "1"),
        ("A.mat", lambda name, A: scipy.io.savemat(name, {"A": sparse.csc_array(A), "n": 3}), "1"),
        ("A.gml", lambda name, A: nx.write_gml(nx.DiGraph(A), name), "0"),
        ("A.graphml", lambda name, A: nx.write_graphml(nx.DiGraph(A), name), "0"),
        ("A.net", lambda name, A: nx.write_pajek(nx.DiGraph(A), name), "0"),
    ],
)
def test_other_formats(name, save, first):
    save(name, np.triu(WEIGHTED))
    graph, _ = read_graph(name)
    assert graph.ids[0] == first
    assert_array_equal(graph.adjacency.toarray(), np.triu(WEIGHTED))
    assert_array_equal(read_graph(name, directed=False, weight=False)[0].adjacency.toarray(), PATH)
    with pytest.raises(ValueError, match=name):
        read_graph(write(name, b"not a graph"))


def test_pajek_arcs_keep_their_direction_before_an_edges_section():
    graph, _ = read_graph(write("g.net", '*Vertices 3\n1 "a b"\n*Arcs\n1 2\n*Edges\n2 3\n'))
    assert graph.ids == ["a b", "2", "3"]
    assert graph.adjacency.toarray().tolist() == [[0, 1, 0], [0, 0, 1], [0, 1, 0]]


def test_labels_counted_from_the_wrong_end_are_refused():
    scipy.io.mmwrite("A.mtx", np.array(PATH))
    with pytest.raises(ValueError, match="run from 1 to 3"):
        read_graph("A.mtx", write("labels.txt", "0 a\n1 b\n2 a\n"))


def test_nothing_is_unpickled():
    np.save("A.npy", np.array([[{}]], dtype=object))
    with pytest.raises(ValueError, match="pickle"):
        read_graph("A.npy")


def test_an_absurd_size_is_refused():
    sparse.save_npz("A.npz", sparse.coo_array((10**12, 10**12)))
    write(
        "A.mtx",
        "%%MatrixMarket matrix coordinate pattern general\n999999999999 999999999999 1\n1 1\n",
    )
    for name in ("A.npz", "A.mtx", write("A.net", "*Vertices 999999999999\n")):
        with pytest.raises(ValueError, match="declares"):
            read_graph(name)


@pytest.mark.parametrize(
    ("file", "labels", "options", "name"),
    [
        (
            "email-Eu-core.txt",
            "email-Eu-core-department-labels.txt",
            {"directed": True},
            "email_eu_core",
        ),
        (
            "facebook_edges.csv",
            "facebook_target.csv",
            {"label_field": "page_type"},
            "facebook_pages",
        ),
        ("graphCElegans.mat", None, {"matrix": "Ag", "label_field": "vcols"}, "celegans_gap_253"),
        ("polbooks.gml", None, {"label_field": "value"}, "polbooks"),
    ],
)
def test_shared_files_equal_the_shared_graphs(file, labels, options, name):
    graph, y = read_graph(
        shared_file(f"data/files/{file}"), labels and shared_file(f"data/files/{labels}"), **options
    )
    A, numbers = load_graph(name)
    assert (graph.adjacency != A).nnz == 0
    assert len({(y[vertex], k) for vertex, k in zip(graph.ids, numbers, strict=True)}) == len(
        set(numbers)
    )


@pytest.mark.parametrize(
    ("file", "vertices", "edges"),
    [
        ("chesapeake.mtx", 39, 170),
        ("football.net", 115, 613),
        ("lesmis.graphml", 77, 254),
        ("polblogs.gml", 1490, 19024),
    ],
)
def test_the_other_shared_files_load(file, vertices, edges):
    assert f"{vertices} vertices; {edges} edges" in repr(
        read_graph(shared_file(f"data/files/{file}"))[0]
    )


def test_several_matrices_are_listed():
    with pytest.raises(ValueError, match="'Ac', 'Ag'; pick one with matrix="):
        read_graph(shared_file("data/files/graphCElegans.mat"))


def test_case_gml_repeated_edge():
    given, expected = case("gml_repeated_edge")
    graph, _ = read_graph(write("g.gml", given["gml"]))
    assert (graph.ids, graph.adjacency.toarray().tolist()) == (
        expected["nodes"],
        expected["binary"],
    )
    assert f"{expected['repeats']} repeats" in repr(graph)


def test_case_ids_order_isolate():
    given, expected = case("ids_order_isolate")
    labels = write("labels.txt", "\n".join(map(" ".join, given["labels"].items())))
    graph, y = read_graph(write("edges.txt", "\n".join(given["edge_lines"])), labels)
    assert (graph.ids, graph.adjacency.toarray().tolist(), y) == (
        expected["nodes"],
        expected["adjacency"],
        given["labels"],
    )
    with pytest.warns(UserWarning, match="no_evidence"):
        result = fastsrc.loo(graph, y)
    assert result.vertices[result.status == "no_evidence"].tolist() == expected["isolated"]


@pytest.mark.parametrize(
    "kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph, pd.DataFrame]
)
def test_objects_answer_in_the_callers_ids(kind):
    A, numbers = load_graph("sbm_40")
    ids = (
        [f"v{i}" for i in range(40)]
        if kind is pd.DataFrame
        else [(i, "x") if i % 2 else i for i in range(40)]
    )
    A = (A + A.T).toarray() + np.eye(40)
    if kind is pd.DataFrame:
        graph = pd.DataFrame(A, ids, ids).iloc[:, ::-1]
    else:
        graph = nx.relabel_nodes(
            nx.from_numpy_array(A.astype(int), parallel_edges=True, create_using=kind),
            dict(enumerate(ids)),
        )
    y = {ids[i]: numbers[i] for i in range(39, 4, -1)}
    expected = fastsrc.predict_vertices(A, [*[None] * 5, *numbers[5:]], "screen")
    for labels in (y, pd.Series(y)):
        result = fastsrc.predict_vertices(graph, labels, "screen")
        assert result.vertices.tolist() == ids[:5]
        assert_array_equal(result.scores, expected.scores)
    assert set(fastsrc.explain(graph, y, ids[1]).atoms.tolist()) <= set(y)
    assert fastsrc.simulate.contaminate(graph, 0.5, y=y).ids == ids


def test_frames_of_features_are_matched_by_column():
    X = pd.DataFrame({"a": [1, 0], "b": [0, 1]})
    assert fastsrc.predict(X, ["x", "y"], X[["b", "a"]], "screen", s=1).predicted.tolist() == [
        "x",
        "y",
    ]
    with pytest.raises(ValueError, match="only one of X and Q"):
        fastsrc.predict(X, ["x", "y"], X.rename(columns={"a": "c"}), "screen")
