"""Files that the package writes are what their ending says, and can be read back."""

import errno
import os
from pathlib import Path

import numpy as np
import openpyxl
import pytest

import fastsrc
from fastsrc.cli import _main
from fastsrc.io import read_graph, read_labels, write_table

IDS = ["@ann", "=1+1", "'=quoted", "-bo", "#tag", "007", "a;=b", "-5", "Zoë"]
COLUMNS = {"vertex": IDS, "predicted": [*"aabbccab", "+x"], "margin": [np.inf, *range(8)]}


@pytest.mark.parametrize("ending", ["csv", "tsv", "csv.gz", "parquet", "xlsx"])
def test_text_stays_text_and_comes_back(ending):
    write_table({"source": IDS, "target": IDS[1:] + IDS[:1]}, f"edges.{ending}")
    write_table(COLUMNS, f"labels.{ending}")
    graph, y = read_graph(f"edges.{ending}", f"labels.{ending}", label_field="predicted")
    assert sorted(graph.ids) == sorted(IDS)
    assert y == dict(zip(IDS, COLUMNS["predicted"], strict=True))


@pytest.mark.parametrize("ending", ["csv", "parquet", "xlsx"])
def test_several_labels_come_back(ending):
    Path("edges.csv").write_text("source,target\np,q\n")
    write_table({"vertex": ["p", "q"], "predicted": [("a", "b"), ("b",)]}, f"labels.{ending}")
    assert read_graph("edges.csv", f"labels.{ending}", task="multilabel")[1] == {
        "p": ("a", "b"),
        "q": ("b",),
    }


def test_a_workbook_holds_no_formula():
    write_table(COLUMNS, "out.xlsx")
    assert {cell.data_type for cell in openpyxl.load_workbook("out.xlsx").active["A"]} == {"s"}
    with pytest.raises(ValueError, match="a sheet cannot hold"):
        write_table({"vertex": ["\x01"]}, "out.xlsx")


@pytest.mark.parametrize("ending", ["json", "xls", "npz", "png"])
def test_an_ending_that_would_lie_is_refused(ending):
    with pytest.raises(ValueError, match=r"end it in \.csv"):
        write_table(COLUMNS, f"out.{ending}")
    with pytest.raises(ValueError, match=r"a model is no \.csv file"):
        fastsrc.fit(np.eye(2), [0, 1], "lssvm").save("out.csv")
    assert not os.listdir()


def test_a_draft_is_as_private_as_the_file_that_it_replaces(monkeypatch):
    modes = []
    Path("out.csv").touch(0o640)
    monkeypatch.setattr(os, "fsync", lambda file: modes.append(os.fstat(file).st_mode & 0o777))
    write_table(COLUMNS, "out.csv")
    assert (modes, os.stat("out.csv").st_mode & 0o777) == ([0o600], 0o640)


def test_a_full_disk_names_the_file(monkeypatch):
    def fail(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match=r"No space left on device: 'out\.csv'"):
        write_table(COLUMNS, "out.csv")
    assert not os.listdir()


def test_no_flipped_bit_in_an_arrays_header_goes_unseen():
    X = np.random.default_rng(0).random((40, 60))
    fastsrc.fit(X, np.arange(40) % 2, "lssvm", kind="features").save("model", calibrate=False)
    whole = Path("model").read_bytes()
    start = whole.index(b"\x93NUMPY")
    for place in range(start + 6, start + 80):
        for bit in 1, 16:
            Path("model").write_bytes(
                whole[:place] + bytes([whole[place] ^ bit]) + whole[place + 1 :]
            )
            with pytest.raises(ValueError, match="damaged"):
                fastsrc.load("model")


def test_new_edges_and_labels_are_read_as_the_models_were():
    rows = "".join(f"{i},{j},2020,{5 + i}\n" for i, j in [(1, 2), (2, 3), (4, 5), (5, 6)])
    Path("edges.csv").write_text(f"payer,payee,year,amount\n{rows}")
    Path("labels.csv").write_text("id,label\n1,a\n4,b\n5,b\n")
    Path("new.csv").write_text("amount,payee,year,payer\n900,1,2021,9\n1,4,2021,9\n1,5,2021,9\n")
    columns = {"source": "payer", "target": "payee"}
    model = fastsrc.fit(
        *read_graph("edges.csv", "labels.csv", weight="amount", **columns), "spread"
    )
    model.save("model")
    assert _main("predict --model model new.csv -o out.csv".split()) == 0
    assert read_graph("new.csv", "out.csv", label_field="predicted", like=model)[1] == {"9": "a"}
    assert read_labels("labels.csv", like=model, unlabeled="a") == {"1": None, "4": "b", "5": "b"}
    with pytest.raises(ValueError, match="read with weights, and the new ones without"):
        model.predict_new(read_graph("new.csv", **columns)[0])


@pytest.mark.parametrize(
    "text", ["p red blue\nq red\nr\n", "id,labels\np,red,blue\nq,red\n", "p,red,blue\nq,red\n"]
)
def test_a_label_file_with_a_cell_for_each_label(text):
    Path("edges.csv").write_text("source,target\np,q\nq,r\n")
    Path("labels.txt").write_text(text)
    assert read_graph("edges.csv", "labels.txt", task="multilabel")[1] == {
        "p": ("red", "blue"),
        "q": ("red",),
    }
    with pytest.raises(ValueError, match=r"line \d"):
        read_graph("edges.csv", "labels.txt", label_field=2)
