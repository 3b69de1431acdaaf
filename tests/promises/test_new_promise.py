"""One class and one line in the table make a promise that serves everywhere."""

import json
from typing import ClassVar

import numpy as np
import pytest

import fastsrc
from fastsrc._promises import PROMISES
from fastsrc._promises.base import Promise
from fastsrc.cli import _main
from tests.datasets import load_graph

A, Y = load_graph("sbm_60")


class Lead(Promise):
    keyword, fields = "least_lead", ("is_clear",)
    flag: ClassVar = {"type": float, "help": "mark the entries with this margin"}

    def is_asked(self, value):
        return value is not None

    def keep(self, value, answers):
        return {"is_clear": answers.predictions.margin >= value}


@pytest.fixture(autouse=True)
def _registered():
    PROMISES.append(Lead())
    yield
    PROMISES.pop()


def test_in_a_call_a_frame_and_a_command(capsys):
    known = dict(enumerate(Y[:40]))
    result = fastsrc.predict_vertices(A, known, "screen", least_lead=0.2)
    assert result.to_frame().is_clear.tolist() == (result.margin >= 0.2).tolist()
    assert fastsrc.fit(A, known, "screen").predict_vertices().is_clear is None
    np.save("graph.npy", A.toarray())
    np.savetxt("labels.txt", list(known.items()), "%d")
    assert (
        _main(
            "predict graph.npy --labels labels.txt --method screen --least-lead 0.2 --json".split()
        )
        == 0
    )
    table = json.loads(capsys.readouterr().out)["table"]
    assert [row["is_clear"] for row in table] == result.is_clear.tolist()
