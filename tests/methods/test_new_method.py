"""One file and one line in the table of names make a method that serves everywhere."""

import json

import numpy as np
import pytest
from scipy import sparse

import fastsrc
from fastsrc._methods.names import METHODS
from fastsrc.cli import _main
from tests.datasets import load_graph

A, Y = load_graph("sbm_150")


@pytest.fixture(autouse=True)
def _registered(monkeypatch):
    monkeypatch.setitem(METHODS, "centroid", ("tests.methods.toy", "Centroid"))


def test_in_a_curve():
    curve = fastsrc.loo_curve(A, Y, "centroid", "shrinkage", [1e4, 0])
    assert curve.errors[1] == fastsrc.loo_error(A, Y, "centroid") < 0.1 < curve.errors[0]


def test_on_new_rows_and_held_out():
    X, y = np.array([[0], [1], [8], [9], [4.4]]), list("aabbb")
    assert fastsrc.predict(X, y, [[7], [2]], "centroid").predicted.tolist() == ["b", "a"]
    assert fastsrc.loo(X, y, "centroid", kind="features").predicted.tolist() == list("aabba")


def test_in_a_blend():
    candidates = [{"s": 1}, {"method": "centroid"}]
    result = fastsrc.evaluate(A, Y, "blend", candidates=candidates, test=range(40))
    assert result.error < fastsrc.evaluate(A, Y, "screen", s=1, test=range(40)).error / 2


def test_in_a_command(capsys):
    sparse.save_npz("graph.npz", A)
    np.savetxt("labels.txt", np.c_[np.arange(150), Y], "%d")
    words = ["loo", "graph.npz", "--labels", "labels.txt", "--method", "centroid", "--json"]
    assert _main([*words, "--shrinkage", "30"]) == 0
    error = json.loads(capsys.readouterr().out)["error"]
    assert error == fastsrc.loo_error(A, Y, "centroid", shrinkage=30)
    assert _main([*words, "--shrinkage", "-1"]) == 1
    assert "shrinkage must be a finite number" in capsys.readouterr().err
