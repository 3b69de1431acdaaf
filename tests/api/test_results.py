"""What a call returns and shows."""

import dataclasses
import sys

import numpy as np
import pytest

import fastsrc
from tests.helpers import run_python

TRIANGLES = np.kron(np.eye(2), 1 - np.eye(3))


@pytest.fixture
def result():
    return fastsrc.loo(TRIANGLES, list("aaabbc"), s=2)


def test_fields(result):
    assert result.predicted.tolist() == list("aaabbb")
    assert result.status.tolist() == ["ok", "ok", "ok", "tie", "tie", "ok"]
    assert result.confusion[0].tolist() == [3, 0, 0]
    assert result.confusion[2].tolist() == [0, 1, 0]
    assert result.scores[5, 2] == -np.inf
    assert result.margin[5] == result.scores[5, 1] - result.scores[5, 0]
    assert result.method == fastsrc.Screen(s=2)


def test_frame_and_repr(result):
    frame = result.to_frame()
    assert frame["truth"].tolist() == list("aaabbc")
    assert frame["score_b"].tolist() == result.scores[:, 1].tolist()
    assert f"error {result.error:.2%}, 6 entries, 3 classes" in repr(result)


def test_a_missing_extra_gives_the_install_command(result, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(ImportError, match="pip install pandas"):
        result.to_frame()


def test_methods_are_frozen_and_keyword_only():
    with pytest.raises(dataclasses.FrozenInstanceError):
        fastsrc.Screen().s = 3
    with pytest.raises(TypeError):
        fastsrc.Screen(3)


@pytest.mark.parametrize(
    ("progress", "terminal", "delay", "shown"),
    [
        (True, False, 2, True),
        (False, True, 0, False),
        ("auto", True, 0, True),
        ("auto", True, 60, False),
        ("auto", False, 0, False),
    ],
)
def test_progress(progress, terminal, delay, shown, capsys, monkeypatch):
    monkeypatch.setattr("fastsrc._runtime.progress._SECONDS_BEFORE_BAR", delay)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    fastsrc.loo(TRIANGLES, list("aaabbb"), progress=progress)
    assert ("fastsrc" in capsys.readouterr().err) == shown


def test_demo():
    assert "Leave-one-out error by screening: 0." in run_python("-m", "fastsrc", "demo").stdout
