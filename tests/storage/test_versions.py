"""Files of every format version still open, and answer as they did. Never rewrite them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import fastsrc
from tests.helpers import ignore_advice

RECORDED = {
    file.parent / f"{name}.fastsrc": record
    for file in sorted(Path(__file__).parent.glob("version_*/answers.json"))
    for name, record in json.loads(file.read_text("utf-8")).items()
}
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
@pytest.mark.parametrize("path", RECORDED, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_it_opens_whole(path):
    model, questions = fastsrc.load(path), RECORDED[path]["questions"]
    for got, wanted in zip(answers(model, questions), RECORDED[path]["answers"], strict=True):
        assert got.keys() == wanted.keys()
        for field, values in wanted.items():
            if np.asarray(values).dtype.kind == "f":
                assert_allclose(got[field], values, rtol=0, atol=1e-6)
            else:
                assert got[field] == values
    withdrawn = model.loo().vertices.tolist()[0]
    assert withdrawn in model.with_labels({withdrawn: None}).predict_vertices().vertices
