"""Several labels and numbers, in each form that they come in."""

import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import savemat

import fastsrc
from fastsrc.cli import _main

A = np.ones((5, 5))
ROWS = np.array([[1, 1, 0], [0, 1, 0], [0, 0, 0], [1, 0, 1], [np.nan] * 3])
LISTS = {0: ["a", "b"], 1: ["b"], 2: [], 3: ["c", "a"]}
EDGES = "source,target\n" + "".join(f"p{i},p{j}\n" for i in range(5) for j in range(i))


@pytest.mark.parametrize(
    "y",
    [
        ROWS,
        ROWS.tolist(),
        dict(enumerate(ROWS)),
        np.ma.masked_invalid(ROWS),
        [*ROWS[:4].astype(bool), None],
        sparse.csr_array(ROWS),
        pd.DataFrame(ROWS, columns=list("abc")).astype("Int8"),
        pd.DataFrame(ROWS[:4] > 0)[::-1],
        LISTS,
        {0: {"a", "b"}, 1: "b", 2: (), 3: np.array(["a", "c"]), 4: np.nan},
        [[5, 6], [6], [], [5, 7], None],
        ["a|b", "b", [], "c | a", " "],
        pd.Series(["a;b", "b", ";", "a; c;", pd.NA]),
        ["['a', 'b']", "['b']", "[]", "{'c', 'a'}", np.nan],
        pd.Series(["a", "b", "b", [], "c", "a"], [0, 0, 1, 2, 3, 3]),
    ],
)
def test_every_form_gives_the_same_labels(y):
    result = fastsrc.loo(A, y, "spread", task="multilabel")
    assert result.truth.tolist() == (ROWS[:4] > 0).tolist()
    assert result.to_frame().truth[0] == tuple(result.classes[:2])


@pytest.mark.parametrize(
    ("y", "task", "message"),
    [
        (ROWS * 2, "multilabel", "only 0 and 1"),
        (np.where(np.eye(5, 3), np.nan, ROWS), "multilabel", "only NaN"),
        (ROWS[:4], "multilabel", "4 labels for 5 rows"),
        ({0: []}, "multilabel", "no labels"),
        ({0: ["a", 1]}, "multilabel", "cannot be sorted"),
        (ROWS, "classes", 'task="multilabel"'),
        (LISTS, "classes", 'task="multilabel"'),
        ([1, 2, "many", 4, 5], "numeric", "'many'"),
        ([1, 2, np.inf, 4, 5], "numeric", "infinite"),
        ([None] * 5, "numeric", "no labels"),
        ([1] * 5, "regression", "task"),
    ],
)
def test_mistakes_name_the_remedy(y, task, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fastsrc.loo(A, y, "lssvm", task=task)


@pytest.mark.parametrize(
    ("labels", "keyword"),
    [
        (["GO1|GO2", "GO3"], "multilabel"),
        (["a;b", "a", "c"], "multilabel"),
        ([("a",), ("a", "b")], "multilabel"),
        (np.linspace(0, 1, 30), "numeric"),
        ([str(i / 7) for i in range(30)], "numeric"),
        ([i**2 for i in range(40)], "numeric"),
        (["Lyon, France", "Turin, Italy", "Nice, France"], None),
        (list(range(40)), None),
        ([0.5, 1.5], None),
        ([("a", 1), ("b", 2)], None),
    ],
)
def test_labels_that_look_like_another_task_draw_a_warning(labels, keyword):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        fastsrc.fit(np.ones((80, 80)), [labels[i % len(labels)] for i in range(80)], "spread")
    said = [str(each.message).split("task=")[1] for each in caught]
    assert said == [f'"{keyword}"'] * bool(keyword)


@pytest.mark.parametrize(
    "text",
    [
        "id,label\np0,a\np1,b\np0,b\np3,c\np3,a\np4,\np0,a\n",
        "p0\ta\np1\tb\np0\tb\np3\tc\np3\ta\n",
        "id,function\np0,a|b\np1,b\np3,c|a\n",
        "p0,a;b\np1,b\np3,c;a\n",
        'id,label\r\np0,"a, b"\r\np1,b\r\np3,"c,a"\r\n',
        "id;label\np0;a,b\np1;b\np3;c,a\n",
        "p0 a|b\np1 b\np3 c|a\n",
        """,id,label\n0,p0,"['a', 'b']"\n1,p1,['b']\n2,p3,"['c', 'a']"\n""",
    ],
)
def test_label_files(text):
    Path("edges.csv").write_text(EDGES)
    Path("labels.csv").write_text(text)
    y = fastsrc.io.read_graph("edges.csv", "labels.csv", task="multilabel")[1]
    assert y == {"p0": ("a", "b"), "p1": ("b",), "p3": ("c", "a")}


@pytest.mark.parametrize(
    "change", [{4: ["x"]}, {4: np.array([0, 0, 1, 0])}, pd.DataFrame({"x": [1]}, [4])]
)
def test_more_labels_keep_a_tables_columns(change):
    table = pd.DataFrame(np.c_[ROWS, 0 * ROWS[:, 0]], columns=list("zyxw"))
    result = fastsrc.fit(A, table, "spread", task="multilabel").with_labels(change).loo()
    assert result.classes.tolist() == list("zyxw")
    assert result.truth.tolist() == [*(table[:4] > 0).to_numpy().tolist(), [0, 0, 1, 0]]


def test_a_comma_is_part_of_a_label_that_has_its_own_row():
    Path("edges.csv").write_text(EDGES)
    Path("labels.tsv").write_text("id\tlabel\np0\tbinding, DNA\np0\tb\np1\tb\n")
    y = fastsrc.io.read_graph("edges.csv", "labels.tsv", task="multilabel")[1]
    assert y["p0"] == ("binding, DNA", "b")
    with pytest.raises(ValueError, match='task="multilabel"'):
        fastsrc.io.read_graph("edges.csv", "labels.tsv")


def test_a_matrix_of_indicators_in_a_file():
    savemat("net.mat", {"network": A, "group": sparse.csc_array(np.nan_to_num(ROWS))})
    y = fastsrc.io.read_graph("net.mat", label_field="group", task="multilabel")[1]
    assert y == {"1": (0, 1), "2": (1,), "4": (0, 2)}
    with pytest.raises(ValueError, match='task="multilabel"'):
        fastsrc.io.read_graph("net.mat", label_field="group")


@pytest.mark.parametrize(
    "text",
    [
        "id,visits\np0,1.5\np1,0\np2,NA\np3,-2e3\np4,\n",
        "id;visits\np0;1,5\np1;0\np3;-2000\n",
        "p0 1.5\np1 0\np3 -2000\n",
    ],
)
def test_files_of_numbers(text):
    Path("edges.csv").write_text(EDGES)
    Path("labels.csv").write_text(text)
    y = fastsrc.io.read_graph("edges.csv", "labels.csv", task="numeric")[1]
    assert y == {"p0": 1.5, "p1": 0, "p3": -2000}
    Path("labels.csv").write_text(text.replace("1.5", "many").replace("1,5", "many"))
    with pytest.raises(ValueError, match=r"line [12]"):
        fastsrc.io.read_graph("edges.csv", "labels.csv", task="numeric")


def test_a_total_is_no_vertex_and_brackets_may_be_text():
    Path("edges.csv").write_text(EDGES)
    Path("labels.csv").write_text("id,visits\np0,1\np1,2\nTotal,3\n")
    with pytest.raises(ValueError, match="looks like a total"):
        fastsrc.io.read_graph("edges.csv", "labels.csv", task="numeric")
    model = fastsrc.fit(A, {0: "(R)-a|b (c)", 1: []}, "spread", task="multilabel")
    assert model.classes.tolist() == ["(R)-a", "b (c)"]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("task", "cells", "figure"),
    [("multilabel", ["a|b", "b", "=c|a", "b"], "micro_f1"), ("numeric", [1.5, 0, 7, 3], "r2")],
)
def test_the_commands(task, cells, figure, capsys):
    def run(*arguments):
        assert _main(list(arguments)) == 0
        return capsys.readouterr().out

    Path("edges.csv").write_text(EDGES)
    Path("train.txt").write_text("p0\np1\n")
    table = pd.DataFrame({"id": [f"p{i}" for i in range(5)], "age": [3, 1, 4, 1, 5]})
    table.assign(label=[*cells, None]).to_csv("all.csv", index=False)
    files = "edges.csv", "--labels", "all.csv", "--features", "all.csv", "--task", task
    graph, y = fastsrc.io.read_graph("edges.csv", "all.csv", task=task)
    options = {"task": task, "features": table}
    scored = fastsrc.evaluate(graph, y, "blend", train=["p0", "p1"], **options).report()
    printed = json.loads(run("evaluate", *files, "--train", "train.txt", "--json"))
    assert printed[figure] == pytest.approx(getattr(scored, figure))
    assert "Leave-one-out" in run("loo", *files)
    assert "attributes_only" in run("compare", *files)
    assert "Table" in run("loo", "--features", "all.csv", "--label-field", "label", "--task", task)
    run("predict", *files, "--confidence", "0.5", "-o", "direct.csv")
    run("fit", *files, "-o", "m.fastsrc")
    run(
        "predict",
        "--model",
        "m.fastsrc",
        "--labels",
        "all.csv",
        "--confidence",
        "0.5",
        "-o",
        "saved.csv",
    )
    pd.testing.assert_frame_equal(pd.read_csv("saved.csv"), pd.read_csv("direct.csv"))
    assert pd.read_csv("saved.csv").vertex.tolist() == ["p4"]
