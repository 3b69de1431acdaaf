"""One class and one line in the table make a task that serves everywhere."""

import numpy as np
import pytest

import fastsrc
from fastsrc._tasks import TASKS
from fastsrc._tasks.numeric import Numeric
from fastsrc.cli import _main
from tests.datasets import load_graph

A, Y = load_graph("sbm_90")


class Counts(Numeric):
    task = "counts"

    def decide(self, scored, own_classes):
        predictions = super().decide(scored, own_classes)
        return predictions._replace(predicted=predictions.predicted.round().clip(0))


@pytest.fixture(autouse=True)
def _registered(monkeypatch):
    monkeypatch.setitem(TASKS, "counts", Counts)


def test_in_a_saved_blend_with_a_promise():
    fastsrc.fit(A, dict(enumerate(Y[:70])), "blend", task="counts").save("counts.fastsrc")
    result = fastsrc.load("counts.fastsrc").predict_vertices(confidence=0.8)
    assert np.mean(result.predicted == Y[70:]) > 0.5
    assert result.intervals.shape == (20, 2)


def test_in_a_comparison_and_a_command(capsys):
    errors = fastsrc.compare(A, Y, ["lssvm"], task="counts").errors
    assert errors["lssvm"] < errors["median"]
    np.save("graph.npy", A.toarray())
    np.savetxt("labels.txt", np.c_[np.arange(90), Y], "%d")
    words = "loo graph.npy --labels labels.txt --task counts --method lssvm".split()
    assert _main(words) == 0
    assert f"mean absolute error {errors['lssvm']:.4g}" in capsys.readouterr().out
