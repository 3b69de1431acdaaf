"""A column of free text becomes words."""

import uuid

import numpy as np
import pandas as pd
import pytest

import fastsrc
from tests.helpers import assert_same, ignore_advice

pytestmark = ignore_advice

Y = np.arange(40) % 2


@pytest.mark.parametrize(
    "words", [("red", "blue"), ("ΟΔΟΣ", "ναός"), ("किताब", "कुतुब"), ("北京", "上海")]
)
def test_the_words_tell_the_class_and_a_saved_model_keeps_them(words):
    table = pd.DataFrame({"note": [f"no{i}, {words[k]}!" for i, k in enumerate(Y)]})
    model = fastsrc.fit(table, Y, "regression", kind="features")
    assert model.preparation == {"note": "free text, as 2 words"}
    new = pd.DataFrame({"note": [f"({words[1].upper()}) unheard", words[0].lower(), None]})
    assert model.predict(new).predicted[:2].tolist() == [1, 0]
    model.save("m.fastsrc")
    assert_same(fastsrc.load("m.fastsrc").predict(new), model.predict(new))


@pytest.mark.parametrize(
    ("texts", "note"),
    [
        ([f"ID-{i:04}x" for i in range(3000)], "ignored"),
        ([str(uuid.uuid5(uuid.NAMESPACE_OID, str(i))) for i in range(3000)], "ignored"),
        (["New York", "New Delhi", "Rio de Janeiro"] * 1000, "3 categories"),
        (
            [f"the parcel for room{i % 900} was {['late', 'lost'][i % 2]}" for i in range(3000)],
            "free",
        ),
    ],
    ids=["codes", "uuids", "towns", "repeated sentences"],
)
def test_what_is_text(texts, note):
    table = pd.DataFrame({"note": texts, "age": np.arange(3000) % 7})
    model = fastsrc.fit(table, dict(enumerate(Y)), "screen", kind="features")
    assert model.preparation["note"].startswith(note)


@pytest.mark.slow
def test_text_that_says_nothing_does_not_drown_the_numbers():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(600, 2)), columns=["a", "b"])
    table["name"] = [
        " ".join("".join(rng.choice(list("abcdefg"), 3)) for _ in "ab") for _ in range(600)
    ]
    model = fastsrc.fit(table[:400], (y := table.a * table.b > 0)[:400], kind="features")
    assert model.preparation["name"].startswith("free text")
    model.save("m.fastsrc", calibrate=False)
    assert np.mean(fastsrc.load("m.fastsrc").predict(table[400:]).predicted != y[400:]) < 0.05
