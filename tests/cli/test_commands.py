"""The command line, as a user meets it."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from fastsrc.cli import _main
from tests.helpers import ROOT, run_python

FILES = ["edges.csv", "--labels", "labels.csv"]


@pytest.fixture(autouse=True)
def _two_triangles(_in_a_scratch_folder):
    Path("edges.csv").write_text("from,to\n=1+1,-2\n-2,007\n007,=1+1\nd,e\ne,f\nf,d\n")
    Path("labels.csv").write_text("id,label\n=1+1,@x\n-2,@x\nd,y\ne,y\n")


def table():
    return list(csv.DictReader(Path("out.csv").read_text().splitlines()))


def test_loo_escapes_formulas_in_csv_only(capsys):
    assert _main(["loo", *FILES, "--s", "2", "-o", "out.csv", "--json", "--plot", "out.png"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert [row["vertex"] for row in printed["table"]] == ["-2", "=1+1", "d", "e"]
    assert (printed["error"], printed["method"]["s"]) == (0, 2)
    assert list(table()[0]) == ["vertex", "predicted", "truth", "margin", "status"]
    assert [(row["vertex"], row["truth"]) for row in table()[:2]] == [
        ("-2", "'@x"),
        ("'=1+1", "'@x"),
    ]
    assert Path("out.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("method", ["screen", "lssvm", "auto"])
def test_predict(method, capsys):
    assert _main(["predict", *FILES, "--method", method, "-o", "out.csv", "--plot", "out.svg"]) == 0
    assert [(row["vertex"], row["predicted"]) for row in table()] == [("007", "'@x"), ("f", "y")]
    printed = capsys.readouterr().out
    assert "6 edges, undirected, unweighted" in printed
    assert "95% interval" in printed


def test_compare_and_explain(capsys):
    assert _main(["compare", *FILES, "--methods", "screen,lssvm", "-o", "out.csv"]) == 0
    assert [row["method"] for row in table()] == [
        "screen",
        "lssvm",
        "largest_class",
        "neighbour_vote",
        "spread",
    ]
    assert _main(["explain", *FILES, "--vertex", "f", "-o", "out.csv", "--plot", "out.png"]) == 0
    assert [row["atom"] for row in table()] == ["d", "e"]
    assert "Vertex 'f': predicted 'y'" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["loo", "absent.csv", "--labels", "labels.csv"], "absent.csv: No such file"),
        (["loo", "edges.csv"], "--labels FILE"),
        (["loo", *FILES, "--s", "0"], "at least 1"),
        (["loo", *FILES, "--lam", "1"], "no option 'lam'"),
        (["loo", *FILES, "--weight", "w"], "--weight w is no column"),
        (["loo", *FILES, "--plot", "absent/out.png"], "folder that exists"),
        (["loo", *FILES, "--plot", "out.docx"], "'png'"),
        (["loo", *FILES, "--plot", "edges.csv"], "already an input"),
        (["explain", *FILES, "--vertex", "z"], "no such vertex"),
    ],
)
def test_a_mistake_is_one_line_and_changes_nothing(arguments, message, capsys):
    Path("out.csv").write_text("precious")
    assert _main([*arguments, "-o", "out.csv"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert Path("out.csv").read_text() == "precious"
    assert len(list(Path().iterdir())) == 3


def test_a_label_that_the_terminal_cannot_show_is_escaped_there_only():
    Path("labels.csv").write_text("id,label\n=1+1,猫\n-2,猫\nd,y\ne,y\n", encoding="utf-8")
    command = ["-m", "fastsrc", "explain", *FILES, "--vertex", "007", "-o", "out.csv"]
    run = run_python(*command, cwd=".", PYTHONPATH=str(ROOT), PYTHONIOENCODING="ascii")
    assert r"\u732b" in run.stdout
    assert ",猫," in Path("out.csv").read_text(encoding="utf-8")


def test_help_has_examples_and_loads_no_numba():
    run = run_python("-X", "importtime", "-m", "fastsrc", "loo", "--help")
    assert "fastsrc loo edges.txt" in run.stdout
    assert "argparse" in run.stderr
    assert "numba" not in run.stderr


def test_text_stays_text_when_a_spreadsheet_splits_on_semicolons():
    Path("edges.csv").write_text("from,to\na;=1+1;,-2\n-2,=1+1\nd,e\ne,f\nf,d\n")
    assert _main(["predict", *FILES, "-o", "out.csv"]) == 0
    assert table()[0]["vertex"] == "a;'=1+1;"


def test_a_read_only_file_is_refused_before_the_work(capsys):
    Path("out.csv").write_text("precious")
    Path("out.csv").chmod(0o444)
    assert _main(["loo", "absent.csv", "--labels", "labels.csv", "-o", "out.csv"]) == 1
    assert "read-only" in capsys.readouterr().err
    assert Path("out.csv").read_text() == "precious"


def test_standard_output_may_be_a_log_or_a_closed_pipe():
    command = [sys.executable, "-m", "fastsrc", "loo", *FILES, "--method", "linear"]
    Path("log").write_text("earlier\n")
    with open("log", "a") as log:
        subprocess.run([*command, "-o", "/dev/stdout"], stdout=log, check=True)
    assert Path("log").read_text().startswith("earlier\nvertex,predicted")
    reading_end, writing_end = os.pipe()
    os.close(reading_end)
    run = subprocess.run(command, stdout=writing_end, stderr=subprocess.PIPE)
    os.close(writing_end)
    assert (run.returncode, run.stderr) == (141, b"")
