"""``fit``, and ``predict --model``."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fastsrc
from fastsrc.cli import _main
from tests.cli.test_decisions import FILES, PEOPLE, A, Y, _files, run  # noqa: F401

FIT = ["fit", *FILES, "-o", "m.fastsrc"]
PREDICT = ["predict", "--model", "m.fastsrc"]
KNOWN = dict(enumerate(Y[:60]))


def fit(capsys, *arguments):
    assert _main(list(arguments)) == 0
    capsys.readouterr()


def scores(printed):
    return np.array([[row["score_0"], row["score_1"]] for row in printed["table"]])


def test_a_saved_model_predicts_as_the_files_do(capsys):
    options, promises = ("--features", "people.csv", "--method", "lssvm"), ("--confidence", "0.9")
    fit(capsys, *FIT, *options)
    direct = run(capsys, "predict", *FILES, *options, *promises)
    assert run(capsys, *PREDICT, *promises)["table"] == direct["table"]


@pytest.mark.parametrize(
    "edges",
    [
        "from,to\np,3\n4,p\nq,5\n",
        "p,3\n4,p\nq,5\n",
        "\ufeffsource;target\r\np;3\r\n4;p\r\nq;5\r\n3;p\r\n",
        "p 3\np 4\nq 5",
    ],
)
def test_new_vertices_with_their_attributes(edges, capsys):
    fit(capsys, *FIT, "--features", "people.csv", "--method", "lssvm")
    Path("new.csv").write_text(edges, "utf-8")
    Path("newcomers.csv").write_text("id,town,age,note\nq,b,1.5,x\np,z,0.5,y\n")
    printed = run(capsys, *PREDICT, "new.csv", "--features", "newcomers.csv", "--scores")
    new = pd.DataFrame({"age": [0.5, 1.5], "town": ["z", "b"]}, ["p", "q"])
    expected = fastsrc.fit(A, KNOWN, "lssvm", features=PEOPLE).predict_new(
        {"p": [3, 4], "q": [5]}, new
    )
    assert [row["vertex"] for row in printed["table"]] == ["p", "q"]
    assert scores(printed) == pytest.approx(expected.scores)


@pytest.mark.parametrize("edges", ["80,3\n", "p,3\n", "source,target\np,3\n", "3,p\n"])
def test_one_edge_to_a_model_from_python(edges, capsys):
    (model := fastsrc.fit(A, KNOWN, "spread")).save("m.fastsrc")
    Path("new.csv").write_text(edges)
    printed = run(capsys, *PREDICT, "new.csv", "--scores")
    assert scores(printed) == pytest.approx(model.predict_new({"p": [3]}).scores)


def test_more_labels(capsys):
    fit(capsys, *FIT, "--method", "screen")
    Path("more.csv").write_text("id,label\n70,1\n0,none\n")
    fit(
        capsys,
        "fit",
        "--model",
        "m.fastsrc",
        "--labels",
        "more.csv",
        "--unlabeled",
        "none",
        "-o",
        "m.fastsrc",
    )
    expected = fastsrc.predict_vertices(A, KNOWN | {70: 1, 0: None}, "screen")
    assert scores(run(capsys, *PREDICT, "--scores")) == pytest.approx(expected.scores)


def test_new_rows_of_a_table(capsys):
    PEOPLE.assign(label=Y)[:60].to_csv("old.csv")
    PEOPLE[60:].to_csv("new.csv")
    fit(
        capsys,
        "fit",
        "--features",
        "old.csv",
        "--label-field",
        "label",
        "--method",
        "svm",
        "-o",
        "m.fastsrc",
    )
    printed = run(capsys, *PREDICT, "--features", "new.csv", "--scores")
    expected = fastsrc.predict(PEOPLE[:60], Y[:60], PEOPLE[60:], "svm")
    assert scores(printed) == pytest.approx(expected.scores)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["predict", "--model", "edges.csv"], "not a fastsrc model"),
        (["predict", "--model", "absent"], "check the path"),
        ([*PREDICT, "--method", "l1"], "omit --method"),
        ([*PREDICT, "-o", "m.fastsrc"], "already an input"),
        ([*PREDICT, "--features", "people.csv"], "without attributes"),
        (["fit", *FILES, "-o", "labels.csv"], "already an input"),
    ],
)
def test_mistakes(arguments, message, capsys):
    fit(capsys, *FIT)
    assert _main(arguments) == 1
    assert message in capsys.readouterr().err
