"""The commands of a review queue: relations, growth, reasons, and a table to hand over."""

import csv
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fastsrc
from fastsrc.cli import _main
from tests.datasets import planted
from tests.helpers import assert_same, ignore_advice

pytestmark = ignore_advice

Y, RNG = np.arange(50) % 2, np.random.default_rng(0)
BUYS = RNG.random((50, 8)) < 0.1 + 0.5 * (Y[:, None] == Y[:8])
EDGES = pd.DataFrame(
    [(*ends, "knows") for ends in np.argwhere(np.tril(planted(Y, 0.3, 0.1)))]
    + [(*ends, "buys") for ends in np.argwhere(BUYS)],
    columns=["source", "target", "type"],
)
PEOPLE = pd.DataFrame(
    {
        "id": range(50),
        "age": RNG.normal(Y).round(2),
        "status": [f"{i:05}" for i in range(50)],
        "phone": [*["555"] * 20, *map(str, range(29)), "12 or 13"],
    }
)
IGNORED = "--ignore status phone"
RELATIONS = "--relation type --two-mode-relation buys"


@pytest.fixture(autouse=True)
def _files(_in_a_scratch_folder):
    for name, table in {
        "edges": EDGES,
        "people": PEOPLE,
        "labels": pd.DataFrame({"id": range(50), "label": Y})[Y.cumsum() % 5 > 0],
    }.items():
        is_old = table.iloc[:, 0] < 40
        for part, rows in {"": table, "old_": table[is_old], "new_": table[~is_old]}.items():
            rows.to_csv(f"{part}{name}.csv", index=False)


def run(*parts):
    assert _main(" ".join(parts).split()) == 0


def files(part):
    return f"{part}edges.csv --labels {part}labels.csv --features {part}people.csv {IGNORED}"


def test_a_model_grows_by_files(capsys):
    run(f"fit {files('old_')} {RELATIONS} --method lssvm -o m.fastsrc")
    run(
        "predict --model m.fastsrc new_edges.csv --features new_people.csv",
        "--keep status --ignore phone -o new.csv --reasons",
    )
    assert pd.read_csv("new.csv", dtype=str)["status (kept)"].tolist() == [
        f"{i:05}" for i in range(40, 50)
    ]
    run(f"fit --model m.fastsrc {files('new_')} -o m.fastsrc")
    run(f"fit {files('')} {RELATIONS} --method lssvm -o whole.fastsrc")
    assert_same(*(fastsrc.load(f"{name}.fastsrc").predict_vertices() for name in ("m", "whole")))
    run("explain --model m.fastsrc --vertex 49")
    assert re.search(r"buys .*\n(.*\n)*age ", capsys.readouterr().out)


def test_several_files_are_relations():
    for name, part in EDGES.groupby("type"):
        part[["source", "target"]].to_csv(f"{name}.csv", index=False)
    Path("today.csv").write_text("source,target\nzoe,1\nzoe,3\nzoe,a new thing\n")
    run(
        "fit knows.csv buys.csv --two-mode-relation buys --labels labels.csv",
        "--method lssvm -o m.fastsrc",
    )
    run("predict --model m.fastsrc buys=today.csv -o out.csv")
    run("fit buys.csv --two-mode --labels labels.csv --method lssvm -o m.fastsrc")
    run("predict --model m.fastsrc today.csv -o two.csv --plot two.png")
    for name in "out.csv", "two.csv":
        assert pd.read_csv(name).iloc[:, :2].to_numpy().tolist() == [["zoe", 1]]


def test_a_table_to_hand_over(capsys):
    run(
        f"predict {files('')} {RELATIONS} --keep phone age --no-estimate",
        "-o out.csv --plot out.svg --confidence 0.8 --per-class",
    )
    rows = list(csv.DictReader(Path("out.csv").read_text().splitlines()))
    assert [*rows[0]][:4] == ["vertex", "phone", "age", "predicted"]
    assert rows[-1]["phone"] == "12 or 13"
    assert all(re.fullmatch(r"[01]\.\d{6}", row["probability_1"]) for row in rows)
    assert "Relations: buys" in capsys.readouterr().out
    assert f"Predicted classes of {len(rows)} vertices" in Path("out.svg").read_text()


def test_an_unknown_column_is_named(capsys):
    assert _main(f"predict {files('')} --keep nam".split()) != 0
    assert "has no column 'nam'; use some of 'age'" in capsys.readouterr().err
