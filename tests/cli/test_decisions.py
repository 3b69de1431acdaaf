"""Attributes, splits, audits and abstention on the command line."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fastsrc
from fastsrc.cli import _main

FILES = ["edges.csv", "--labels", "labels.csv"]
A, Y = fastsrc.simulate.sbm(80, [[0.2, 0.08], [0.08, 0.2]], [0.5, 0.5], directed=False, rng=0)
PEOPLE = pd.DataFrame(
    {"age": np.random.default_rng(0).normal(size=80) + 2 * Y, "town": list("abcd") * 20}
).rename_axis("id")


@pytest.fixture(autouse=True)
def _files(_in_a_scratch_folder):
    pd.DataFrame(dict(zip(("from", "to"), A.nonzero(), strict=True))).to_csv(
        "edges.csv", index=False
    )
    pd.DataFrame({"id": range(60), "label": Y[:60]}).to_csv("labels.csv", index=False)
    PEOPLE.sample(frac=1, random_state=0).to_csv("people.csv")


def run(capsys, *arguments):
    assert _main([*arguments, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_a_table_of_attributes_equals_its_indicators(capsys):
    table = run(
        capsys, "predict", *FILES, "--features", "people.csv", "--method", "blend", "--no-estimate"
    )
    X = pd.get_dummies(PEOPLE).astype(float)
    expected = fastsrc.predict_vertices(A, dict(enumerate(Y[:60])), "blend", features=X)
    assert [row["probability_1"] for row in table["table"]] == pytest.approx(
        expected.probabilities[:, 1]
    )
    assert table["error"] is None


def test_a_table_alone(capsys):
    PEOPLE.assign(label=Y).to_csv("all.csv")
    expected = fastsrc.loo_error(pd.get_dummies(PEOPLE).astype(float), Y, "lssvm", kind="features")
    for named in (["all.csv", "--kind", "features"], ["--features", "all.csv"]):
        assert (
            run(capsys, "loo", *named, "--label-field", "label", "--method", "lssvm")["error"]
            == expected
        )


@pytest.mark.parametrize(
    ("change", "status", "message"),
    [
        (lambda table: table.assign(age=table.age.where(table.index > 2)), 0, "gaps in 'age'"),
        (lambda table: table[2:], 0, "no row for 2 vertices"),
        (lambda table: table.assign(age=table.age.where(table.index > 0, np.inf)), 1, "line 2"),
        (lambda table: table.rename({3: 300}), 0, "without edges ('300')"),
        (
            lambda table: table.assign(kind=np.array(["u", "v"])[Y]),
            1,
            "'kind' of people.csv is the label",
        ),
    ],
)
def test_faults_in_the_attributes(change, status, message, capsys):
    change(PEOPLE).to_csv("people.csv")
    assert _main(["loo", *FILES, "--features", "people.csv"]) == status
    assert message in capsys.readouterr().err


def test_a_split_and_options_for_each_method(capsys):
    Path("test.txt").write_text("id\n" + "\n".join(map(str, range(20))))
    error = fastsrc.evaluate(
        A, dict(enumerate(Y[:60])), "screen", s=3, ridge=1, test=range(20)
    ).error
    assert (
        run(capsys, "loo", *FILES, "--test", "test.txt", "--s", "3", "--ridge", "1")["error"]
        == error
    )
    rows = run(
        capsys, "compare", *FILES, "--test", "test.txt", "--methods", "screen:s=3,ridge=1,l1"
    )["table"]
    assert [row["method"] for row in rows[:2]] == ["screen:s=3,ridge=1", "l1"]
    assert rows[0]["error"] == error


def test_auto_names_its_candidate_and_is_explained_alike(capsys):
    options = *FILES, "--method", "auto"
    (row,) = run(capsys, "predict", *options, "--vertices", "70", "--scores", "--no-estimate")[
        "table"
    ]
    why = run(capsys, "explain", *options, "--vertex", "70")
    assert (why["predicted"], why["scores"]) == (row["predicted"], [row["score_0"], row["score_1"]])
    (row,) = run(capsys, "loo", *options, "--vertices", "3")["table"]
    assert row["candidate"].startswith(
        run(capsys, "explain", *options, "--vertex", "3")["chosen"]["method"]
    )


def test_the_promises_are_the_librarys(capsys):
    flags = "--max-error", "0.3", "--confidence", "0.9", "--novelty"
    rows = run(capsys, "predict", *FILES, "--method", "screen", *flags)["table"]
    promises = {"max_error": 0.3, "confidence": 0.9, "novelty": True}
    expected = fastsrc.predict_vertices(A, dict(enumerate(Y[:60])), "screen", **promises)
    assert [row["predicted"] is not None for row in rows] == expected.answered.tolist()
    assert 0 < expected.answered.sum() < 20
    assert [len(row["set"]) for row in rows] == expected.sets.sum(axis=1).tolist()
    assert [row["typicality"] for row in rows] == pytest.approx(expected.typicality)


def test_audit_lists_the_suspects(capsys):
    rows = run(capsys, "audit", *FILES, "--method", "spread")["table"]
    expected = fastsrc.loo(A, dict(enumerate(Y[:60])), "spread").suspects()
    assert [int(row["vertex"]) for row in rows] == expected.vertices.tolist()
