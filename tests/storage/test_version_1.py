"""Files that release 0.4.0 saved still open, and answer as they did. Never rewrite them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import fastsrc
from tests.helpers import ignore_advice

FOLDER = Path(__file__).parent / "version_1"
RECORDED = json.loads((FOLDER / "answers.json").read_text("utf-8"))
FIELDS = "vertices", "predicted", "status", "scores", "sets", "intervals", "answered", "typicality"


def answers(model, questions):
    """For the model's unlabelled rows, and for some new ones."""
    promises, table = questions["promises"], questions["table"]
    table = pd.DataFrame(table) if isinstance(table, dict) else table
    if "links" in questions:
        new = model.predict_new(questions["links"], table, questions["incoming"], **promises)
    else:
        new = model.predict(table, **promises)
    return [
        {name: value.tolist() for name in FIELDS if (value := getattr(result, name)) is not None}
        for result in (model.predict_vertices(**promises), new)
    ]


@ignore_advice
@pytest.mark.parametrize("name", RECORDED)
def test_it_opens_whole(name):
    model, questions = fastsrc.load(FOLDER / f"{name}.fastsrc"), RECORDED[name]["questions"]
    for got, wanted in zip(answers(model, questions), RECORDED[name]["answers"], strict=True):
        assert got.keys() == wanted.keys()
        for field, values in wanted.items():
            if np.asarray(values).dtype.kind == "f":
                assert_allclose(got[field], values, rtol=0, atol=1e-6)
            else:
                assert got[field] == values
    withdrawn = model.loo().vertices.tolist()[0]
    assert withdrawn in model.with_labels({withdrawn: None}).predict_vertices().vertices
