"""A table gives the same result from pandas, polars and Arrow."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import fastsrc
from tests.datasets import load_graph
from tests.helpers import assert_same, ignore_advice

pytestmark = ignore_advice

A, Y = load_graph("sbm_60")
RNG, IDS = np.random.default_rng(0), [f"v{i}" for i in range(60)]
GRAPH, KNOWN = fastsrc.io.Graph(A, IDS), dict(zip(IDS[:45], Y.tolist(), strict=False))
PEOPLE = pd.DataFrame(
    {
        "age": np.where(RNG.random(60) < 0.1, np.nan, Y + RNG.normal(size=60)),
        "id": IDS,
        "visits": RNG.integers(0, 9, 60),
        "is_new": RNG.random(60) < 0.5,
        "town": RNG.choice(["Lyon", "Turin", None], 60),
        "district": pd.Categorical(RNG.choice(["01", "02", "10"], 60)),
        "joined": pd.Timestamp("2024-01-01") + pd.to_timedelta(RNG.integers(0, 99, 60), "D"),
        "wait": pd.to_timedelta(RNG.integers(0, 9000, 60), "ms"),
    }
)

every_library = pytest.mark.parametrize(
    "convert",
    [pl.from_pandas, lambda frame: pa.Table.from_pandas(frame, preserve_index=False)],
    ids=["polars", "arrow"],
)


@every_library
def test_attributes_are_matched_by_their_column_of_ids(convert):
    got, wanted = (
        fastsrc.predict_vertices(GRAPH, KNOWN, "regression", features=table)
        for table in (convert(PEOPLE[::-1]), PEOPLE.set_index("id"))
    )
    assert_same(got, wanted)
    assert got.preparation == wanted.preparation
    assert got.preparation["district"] == "3 categories"


@every_library
def test_the_columns_of_queries_are_matched_by_name(convert):
    X, labels = PEOPLE.drop(columns="id"), convert(pd.DataFrame({"y": Y.astype(str)}))["y"]
    got = fastsrc.predict(convert(X), labels, convert(X.iloc[:9, ::-1]), "regression")
    assert_same(got, fastsrc.predict(X, Y.astype(str), X[:9], "regression"))


@every_library
def test_edges_keep_their_names_and_their_whole_ids(convert):
    edges = pd.DataFrame({"weight": [2, 3], "to": [2**60 + 1, 7], "from": [7, 2**60]})
    graph = fastsrc.io.from_edges(convert(edges), directed=True)
    assert graph.ids == [7, 2**60, 2**60 + 1]
    assert graph.adjacency.toarray().tolist() == [[0, 0, 2], [3, 0, 0], [0, 0, 0]]


@every_library
def test_indicators_keep_the_names_of_their_labels(convert):
    marks = pd.DataFrame({"z": Y == 0, "a": Y > 0})
    got, wanted = (fastsrc.loo(A, y, "spread", task="multilabel") for y in (convert(marks), marks))
    assert got.classes.tolist() == ["z", "a"]
    assert_same(got, wanted)


@every_library
def test_links_are_matched_by_the_names_of_their_columns(convert):
    model, links = fastsrc.fit(GRAPH, KNOWN, "screen"), pd.DataFrame(A[:3].toarray(), columns=IDS)
    assert_same(model.predict_new(convert(links.iloc[:, ::-1])), model.predict_new(A[:3]))
