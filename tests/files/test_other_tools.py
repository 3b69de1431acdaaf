"""Files as other tools write them: the clean result, or an error whose remedy works."""

import json
import warnings
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
from numpy.testing import assert_array_equal
from scipy import sparse

import fastsrc
from fastsrc._files import source, splitting
from fastsrc.io import from_edges, read_graph
from tests.datasets import shared_file
from tests.files.test_read_graph import write

PAIRS = [(1, 2), (2, 3), (1, 3), (3, 4), (4, 5), (5, 6), (4, 6)]
EDGES = {(str(u), str(v)): 1 for u, v in PAIRS}
LABELS = dict(zip("123456", "aaabbb", strict=True))
SHUFFLED = [(name, LABELS[name]) for name in "416253"]
REFUSED = "hash_ids stray_quote decimal_comma symmetric_not_square".split()
REFUSED += "record_numbers timestamps two_relations".split()


def lines(form, rows=PAIRS):
    return "".join(form.format(*row, i=i, j=i - 1) + "\n" for i, row in enumerate(rows, 1))


def edges_of(graph):
    entries = graph.adjacency.tocoo()
    return {
        (graph.ids[u], graph.ids[v]): w
        for u, v, w in zip(*entries.coords, entries.data, strict=True)
    }


def both_ways(edges):
    return edges | {(v, u): w for (u, v), w in edges.items()}


def test_the_shared_cases(subtests):
    index = shared_file("cases/files/index.json")
    for name, case in json.loads(index.read_text()).items():
        with subtests.test(name):
            files = [index.with_name(case[part]) for part in ("graph", "labels") if part in case]
            options = case.get("options", {})
            remedies = [{}, *[case.get("remedy")] * ("remedy" in case)]
            if name in REFUSED:
                with pytest.raises(ValueError, match=r"line \d|several 'team'"):
                    read_graph(*files, **options)
                del remedies[0]
            for remedy in remedies:
                graph, y = read_graph(*files, **options | remedy)
                assert {vertex: str(label) for vertex, label in y.items()} == case.get("y", {})
                if "counts" in case:
                    assert [len(graph.ids), graph.adjacency.nnz] == list(case["counts"].values())
                else:
                    edges = {(u, v): w for u, v, w in case["edges"]}
                    assert edges_of(graph) == (edges if case.get("directed") else both_ways(edges))


@pytest.mark.parametrize(
    "text",
    [
        '"","student","friend"\n' + lines('"{i}",{},{}'),
        '"student" "friend"\n' + lines('"{i}" {} {}'),
        ",0,1\n" + lines("{j},{},{}"),
        "year,kind,caller,callee\n" + lines("200{i},call,{},{}"),
        "subject,relation,object\n" + lines("{},knows,{}"),
        "# FromNodeId\tToNodeId\n" + lines("{}\t{}"),
        "# Undirected graph: a.txt\n#made today\n#1 6\n" + lines("{} {}"),
        "% sym unweighted\n% 7 6 6\n" + lines("{} {} 1 99{i}"),
        "source,target\n" + lines("{},{}.0"),
        lines("{} {} {{}}"),
        lines("{},{},{{'weight': np.float64(1.0), 'note': 'a, b'}}"),
        "from , to\n" + lines('"{}" , "{}" '),
    ],
)
def test_edge_lists(text):
    assert edges_of(read_graph(write("e.txt", text))[0]) == both_ways(EDGES)


@pytest.mark.parametrize(
    ("text", "asked", "remedy"),
    [
        (lines("{} pp {}"), "source= and target=", {"source": 1, "target": 3}),
        (lines("{i} {} {}"), "source= and target=", {"source": 2, "target": 3}),
        ("p,q,r,s\n" + lines("{0},{1},{1},{0}"), "source=", {"source": "p", "target": "q"}),
        (lines("{} {} 1 7"), "weight=", {"weight": 3}),
        ("from,to\n#old,1\n" + lines("{},{}"), "comments=True", {"comments": True}),
    ],
)
def test_each_remedy_works(text, asked, remedy):
    with pytest.raises(ValueError, match=asked):
        read_graph(write("e.txt", text))
    assert edges_of(read_graph("e.txt", **remedy)[0]) == both_ways(EDGES)


def test_ids_may_start_with_a_hash():
    write("e.csv", "from,to\n#rain,ann\nann,bob\n")
    with pytest.raises(ValueError, match=r"line 2 .* comments=False"):
        read_graph("e.csv")
    assert read_graph("e.csv", comments=False)[0].ids == ["#rain", "ann", "bob"]


@pytest.mark.parametrize(
    "text", ["% asym unweighted\n1 2\n", "# Directed graph: x\n# FromNodeId\tToNodeId\n1\t2\n"]
)
def test_a_declared_direction_holds_unless_the_caller_objects(text):
    assert edges_of(read_graph(write("e.txt", text))[0]) == {("1", "2"): 1}
    assert len(edges_of(read_graph("e.txt", directed=False)[0])) == 2


def test_each_edge_keeps_its_own_direction():
    write("e.csv", "Source,Target,Type\na,b,Directed\nb,c,Undirected\n")
    write(
        "e.gexf",
        '<gexf><graph defaultedgetype="directed"><edges><edge source="a" target="b"/>'
        '<edge source="b" target="c" type="undirected"/></edges></graph></gexf>',
    )
    for name in ("e.csv", "e.gexf"):
        assert set(edges_of(read_graph(name)[0])) == {("a", "b"), ("b", "c"), ("c", "b")}


def test_an_undirected_edge_listed_both_ways_counts_once_in_every_format():
    ends = "edge [ source 1 target 2 weight 3 ] edge [ source 2 target 1 weight 3 ]"
    write("e.gml", f"graph [ node [ id 1 ] node [ id 2 ] {ends} ]")
    write("e.mtx", "%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n1 2 3\n2 1 3\n")
    for name in (write("e.csv", "1,2,3\n2,1,3\n"), "e.gml", "e.mtx"):
        assert read_graph(name)[0].adjacency.data.tolist() == [3, 3]


def test_sif_has_several_targets_and_lone_vertices():
    graph, _ = read_graph(write("e.sif", "a b\tpp\tc\td\nlone\n"))
    assert (graph.ids, graph.adjacency.nnz) == (["a b", "c", "d", "lone"], 4)


@pytest.mark.parametrize(
    "text", [",b,a\na,2,\nb,0,3\n", '"b" "a"\n"a" 2 0\n"b" 0 3\n', "id;b;a\na;2,0;0\nb;0;3\n"]
)
def test_adjacency_tables(text):
    assert edges_of(read_graph(write("e.csv", text))[0]) == {("a", "b"): 2, ("b", "a"): 3}


@pytest.mark.parametrize(
    "text",
    [
        ",student,group\n" + lines("{j},{},{}", SHUFFLED),
        '"student" "group"\n' + lines('"{i}" {} "{}"', SHUFFLED),
        '"x"\n' + lines('"{}" "{}"', SHUFFLED),
        "kind,pupil\n" + lines("{1},{0}", SHUFFLED),
        "#id\tlabel\n" + lines("{}\t{}", SHUFFLED),
        "0,1\n" + lines("{},{}", SHUFFLED),
        "Id,Label,class\n" + lines("{},Item {i},{}", SHUFFLED),
        "id,label,note\n" + lines('{},{},"two\nlines"', SHUFFLED),
        "label\na\na\na\nb\nb\nb\n",
    ],
)
def test_label_files(text):
    assert read_graph(write("e.txt", lines("{} {}")), write("y.csv", text))[1] == LABELS


def test_two_columns_of_ids_need_id_field():
    files = (
        write("e.txt", lines("{} {}")),
        write("y.csv", "id,new_id,y\n" + lines("{i},{},{}", SHUFFLED)),
    )
    with pytest.raises(ValueError, match="id_field="):
        read_graph(*files)
    assert read_graph(*files, id_field="new_id")[1] == read_graph(*files, id_field=2)[1] == LABELS


def test_two_stray_quotes_hide_no_row():
    write("y.csv", 'id,label,note\n1,a,"hm\n2,a,\n3,a,so"\n4,b,\n')
    with pytest.raises(ValueError, match=r"line 2.*quotation"):
        read_graph(write("e.txt", lines("{} {}")), "y.csv")


@pytest.mark.parametrize("ending", ["graphml", "gexf", "gml"])
def test_networks_keep_parallel_edges_types_and_names(ending):
    network = nx.MultiDiGraph([("p", "q", {"weight": 5e-05}), ("p", "q", {"weight": 2.0})])
    nx.set_node_attributes(network, {"p": {"name": "Zoë", "k": 1}, "q": {"name": "A&B", "k": 2}})
    getattr(nx, f"write_{ending}")(network, name := f"g.{ending}")
    graph, y = read_graph(name, label_field="k")
    assert (edges_of(graph), y) == ({("p", "q"): 2.00005}, {"p": 1, "q": 2})
    graph, y = read_graph(name, write("y.csv", "name,label\nA&B,x\n"))
    assert (graph.ids, y) == (["Zoë", "A&B"], {"A&B": "x"})


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("g.gml", "graph [ node [ id 1 ] ]\ngraph [ ]", "line 2: a second graph"),
        ("g.gml", "graph [ " + "a [ " * 200, "nest over 100"),
        ("g.graphml", "<graphml><graph/>\n<graph/></graphml>", "line 2: a second graph"),
        ("g.graphml", "<graphml><graph><hyperedge/>", "hyperedge"),
        ("g.graphml", "<graphml>" + "<a>" * 200, "nest over 100"),
        ("g.graphml", '<!DOCTYPE a [<!ENTITY e "x">]><graphml/>', "entity"),
        ("g.mtx", "%%MatrixMarket matrix array real general\n0 0\n", "line 2"),
        ("g.mtx", "%%MatrixMarket matrix array real general\n1 1\n1\0\n", "line 3"),
        ("g.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 1\n\n3 1 1", "line 5"),
        ("g.txt", "%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 1", r"\.mtx"),
        ("g.txt", "digraph G {\na -> b\n}", "DOT"),
        ("g.txt", '{"nodes": [1, 2]}', "JSON"),
        ("g.xlsx", "1,2", "Excel workbook"),
        ("g.csv", "0,1,0,0,1\n" * 5, "may be a matrix"),
    ],
)
def test_what_cannot_be_read_whole_is_refused(name, text, message):
    with pytest.raises(ValueError, match=message):
        read_graph(write(name, text))


def test_a_file_too_long_for_memory_is_refused(monkeypatch):
    monkeypatch.setattr(source, "machine_bytes", lambda: 1000)
    with pytest.raises(ValueError, match="1/20 of"):
        read_graph(write("e.txt", "1 2\n" * 100))


@pytest.mark.parametrize("compressed", [False, True])
def test_matlab_structs_cells_and_sparse_labels(compressed):
    A = sparse.csc_array([[0, 2.5, 0], [2.5, 0, 1], [0, 1, 0]])
    labels = {
        "cells": np.array(["é", "bc", "é"], object),
        "chars": np.array(["é", "bc", "é"]),
        "thin": sparse.csc_array([[3], [0], [3]]),
        "hot": sparse.csc_array([[0, 1], [1, 0], [0, 0]]),
    }
    scipy.io.savemat("g.mat", {"P": {"A": A, "id": 7, "aux": labels}}, do_compression=compressed)
    expected = [["é", "bc", "é"], ["é", "bc", "é"], [3, 0, 3], [1, 0]]
    for field, values in zip(labels, expected, strict=True):
        graph, y = read_graph("g.mat", label_field=field)
        assert list(y.values()) == values
        assert (graph.adjacency != A).nnz == 0


@pytest.mark.parametrize("seed", range(30))
def test_the_fast_splitter_equals_the_csv_module(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    cells = ["1", "22", "é\u00a0x", "a-long-name-of-three-words", '"q"', " 7", '""', "5'"]
    cells += [["#x"], ['"a,b"'], [""], ['5"'], [], []][seed % 6]
    separator = ",\t ;"[seed % 4]
    text = "a b\n".replace(" ", separator) * 200
    text += "\n".join(separator.join(rng.choice(cells, 2)) for _ in range(300))

    def rows():
        table = splitting.split_table(source.File(Path("t")), text)
        return [table.row(i) for i in range(len(table))]

    fast = rows()
    monkeypatch.setattr(splitting, "_plain_rows", lambda *_: None)
    assert fast == rows()


def samples():
    A = sparse.csc_array(np.array([[0, 2.0, 0], [2, 0, 1], [0, 1, 0]]))
    network = nx.from_scipy_sparse_array(A)
    return {
        "g.mat": lambda name: scipy.io.savemat(name, {"P": {"A": A}, "y": ["a", "b", "a"]}),
        "g.mtx": lambda name: scipy.io.mmwrite(name, A),
        "g.npy": lambda name: np.save(name, A.toarray()),
        "g.npz": lambda name: sparse.save_npz(name, A, compressed=False),
        "g.gml": lambda name: nx.write_gml(network, name),
        "g.graphml": lambda name: nx.write_graphml(network, name),
        "g.gexf": lambda name: nx.write_gexf(network, name),
        "g.net": lambda name: nx.write_pajek(network, name),
        "g.edgelist": lambda name: nx.write_edgelist(network, name),
        "g.sif": lambda name: write(name, lines("{} pp {}")),
        "g.csv": lambda name: write(name, '#c\n"",a,b,weight\n' + lines("{i},{},{},1.5")),
        "g.tsv": lambda name: write(name, "\ta\tb\na\t0\t1\nb\t1\t0\n"),
        "y.csv": lambda name: write(name, ",id,label\n" + lines("{i},{},{}", SHUFFLED)),
        "y.txt": lambda name: write(name, "a\na\na\nb\nb\nb\n"),
    }


@pytest.mark.parametrize("name", samples())
def test_a_damaged_file_gives_a_graph_or_a_value_error(name):
    samples()[name](name)
    with open(name, "rb") as file:
        sound = file.read()
    files = [write("e.txt", lines("{} {}")), name] if name[0] == "y" else [name]
    rng, refusals = np.random.default_rng(0), 0
    for _ in range(250):
        content = bytearray(sound)
        for place in rng.integers(len(sound), size=rng.integers(1, 4)):
            byte = rng.choice([*b'\0U\xff\n",;# 09-', rng.integers(256)])
            content[place : place + rng.choice([0, 1, 1, 1, 9])] = [byte] * (rng.random() < 0.9)
        write(name, bytes(content))
        try:
            with warnings.catch_warnings(action="ignore"):
                graph, y = read_graph(*files)
        except ValueError as error:
            refusals += 1
            assert any(file in str(error) for file in files)  # noqa: PT017
        else:
            graph.adjacency.check_format(full_check=True)
            assert set(y) <= set(graph.ids)
    assert refusals > 0


def test_from_edges_keeps_the_type_of_the_ids():
    frame = pd.DataFrame({"weight": [2.0, 3.0], "to": [10, 30], "from": [20, 10]})
    expected = {(20, 10): 2, (10, 30): 3}
    assert edges_of(from_edges(frame, directed=True)) == expected
    assert edges_of(from_edges(frame.to_numpy(), 3, 2, 1)) == both_ways(expected)
    assert from_edges([(1, "1"), ("b", 1)]).ids == [1, "1", "b"]
    assert_array_equal(from_edges(np.array(PAIRS).T).ids, range(1, 7))
    with pytest.raises(ValueError, match="row 1 of edges lacks an id"):
        from_edges([(1, 2), (2, None)])


@pytest.mark.parametrize("edges", [np.array(PAIRS), pd.DataFrame(PAIRS), [("a", "b")] * 3])
def test_edges_passed_as_a_matrix_point_to_from_edges(edges):
    with pytest.raises((ValueError, TypeError), match="from_edges"):
        fastsrc.loo(edges, [0, 1, 0])


def test_a_series_out_of_order_beside_a_matrix():
    X, y = np.kron(np.eye(2), np.ones((3, 3))), pd.Series(list("aaabbb"), [3, 1, 2, 0, 4, 5])
    with pytest.warns(UserWarning, match=r"y\.to_numpy\(\)"):
        assert fastsrc.loo(X, y).truth.tolist() == list("baaabb")
    with pytest.raises(ValueError, match=r"y\.to_numpy\(\)"):
        fastsrc.loo(X, y, kind="features")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("g.net", "*Vertices 2\n*Arcslist\n1 2\n"),
        ("g.net", "*Vertices 2\n*Matrix\n0 1\n1 0\n"),
        ("g.mtx", "%%MatrixMarket matrix coordinate complex general\n2 2 1\n1 2 1 0\n"),
    ],
)
def test_valid_input_that_is_not_read_is_called_unsupported(name, text, tmp_path):
    (tmp_path / name).write_text(text)
    with pytest.raises(ValueError, match="not supported; save"):
        read_graph(tmp_path / name)


@pytest.mark.parametrize("numbers", [range(70, 91, 3), [9, 8, 77, 5000, 12, 31, 6]])
def test_record_numbers_are_not_an_end(numbers, tmp_path):
    (tmp_path / "g.txt").write_text(
        "".join(f"{i} {u} {v}\n" for i, (u, v) in zip(numbers, PAIRS, strict=True))
    )
    with pytest.raises(ValueError, match="source= and target="):
        read_graph(tmp_path / "g.txt")


def test_parquet_gives_what_csv_does(tmp_path):
    edges = (
        pd.DataFrame(PAIRS, columns=["a", "b"])
        .assign(weight=np.arange(1, 8) / 3)[::-1]
        .iloc[[0, 2, 1, 3, 4, 5, 6]]
    )
    labels = pd.DataFrame(SHUFFLED, columns=["who", "team"]).astype({"team": "category"})
    edges.to_parquet(tmp_path / "edges.parquet")
    labels.to_parquet(tmp_path / "labels.parquet")
    graph, y = read_graph(tmp_path / "edges.parquet", tmp_path / "labels.parquet")
    assert y == LABELS
    assert edges_of(graph) == both_ways({pair: i / 3 for i, pair in enumerate(EDGES, 1)})
