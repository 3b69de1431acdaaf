"""Cells as people type them, in a model's own table and in its new rows."""

from datetime import time
from pathlib import Path

import anndata
import igraph
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import fastsrc
from fastsrc._features.encoding import Encoder
from fastsrc._inputs.tables import as_table
from fastsrc.io import read_table
from tests.datasets import planted
from tests.helpers import assert_same, ignore_advice

pytestmark = ignore_advice

Y = np.arange(90) // 30
BLANK = planted(Y, 0.05, 0.05)
KNOWN = {i: Y[i] for i in range(90) if i % 3}
MOMENTS = pd.to_datetime(["2023-02-01 09:30", "2024-11-25 17:05", "2025-03-14 00:00"])


def read_as(cells, new=None):
    """The numbers that a column's rule gives its cells, or some new ones from a file."""
    encoder = Encoder.fit(table := as_table(pd.DataFrame({"seen": cells}), "features"))
    if new is not None:
        pd.DataFrame({"SEEN ": new}).to_csv("new.csv", index_label="id")
    return encoder.read(table if new is None else read_table("new.csv"))[0]


@pytest.mark.parametrize(
    "form",
    ["%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%Y/%m/%d", "%d-%b-%y", "%A, %B %d, %Y", "%d %B %Y"],
)
@pytest.mark.parametrize("clock", ["", " %H:%M", " %I:%M %p"])
def test_dates(form, clock):
    expected = read_as(MOMENTS if clock else MOMENTS.normalize())
    assert_allclose(read_as(MOMENTS.strftime(form + clock)), expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("cells", [["6:00", "18:00"], ["6:00 AM", "6:00 pm"], [time(6), time(18)]])
def test_times_of_day(cells):
    assert read_as(cells).tolist() == [0.25, 0.75]


@pytest.mark.parametrize(
    ("own", "new", "expected"),
    [
        (["25/12/1969", "01/01/1970"], ["02/01/1970"], 1),
        (["12/25/1969", "01/01/1970"], ["02/01/1970"], 31),
        (["1,234.5", "7"], ["1,500"], 1500),
        (["1.234,5", "7"], ["1,500"], 1.5),
        (["1.234,5", "7"], ["1.500"], 1500),
        (["2A", "2B", "2C", "01", "1"] * 3, ["01"], 0),
        (["2A", "2B", "2C", "01", "1"] * 3, ["1"], 1),
        (["2A", "2B", "2C", "01", "1"] * 3, ["2b"], 3),
    ],
)
def test_a_new_row_is_read_as_the_models_were(own, new, expected):
    assert read_as(own, new).tolist() == [expected]


def test_a_new_row_in_another_unit_is_refused():
    with pytest.raises(ValueError, match="'5 lb' is not in 'kg'"):
        read_as(["5 kg", "6 kg"], ["5 lb"])


def test_one_category_typed_in_several_ways():
    places = read_as(["N\u00eemes", "NI\u0302MES ", "Le Havre", "le  havre", "7", 7.0] * 2)
    assert places[:6].tolist() == [2, 2, 1, 1, 0, 0]


@pytest.mark.parametrize("store", [list, np.asarray, str])
def test_a_vector_in_each_cell(store):
    rows = np.eye(3)[Y] + np.random.default_rng(0).random((90, 3))
    table = pd.DataFrame({"vector": [store(row) for row in rows.tolist()]})
    table.to_parquet("table.parquet")
    expected = fastsrc.predict_vertices(BLANK, KNOWN, "regression", features=rows)
    for each in table, pl.read_parquet("table.parquet"), read_table("table.parquet"):
        assert_same(fastsrc.predict_vertices(BLANK, KNOWN, "regression", features=each), expected)


def test_parquet_keeps_its_index_and_its_categories():
    table = pd.DataFrame({"zip": pd.Categorical([10, 20] * 45).map(str)}, range(500, 590))
    table.to_parquet("table.parquet")
    graph = nx.relabel_nodes(nx.from_numpy_array(BLANK), lambda i: i + 500)
    model = fastsrc.fit(graph, Y, "regression", features=read_table("table.parquet"))
    assert (model.preparation, len(model.vertices)) == ({"zip": "2 categories"}, 90)


def test_an_encoding_is_named_and_never_guessed():
    Path("table.csv").write_text("id,town\n1,Köln\n", "cp1252")
    with pytest.raises(ValueError, match="encoding="):
        read_table("table.csv")
    assert read_table("table.csv", encoding="cp1252").columns[0].tolist() == ["Köln"]


@pytest.mark.parametrize("wrap", [pd.DataFrame, pl.from_pandas, anndata.AnnData])
def test_named_columns_are_matched_in_every_container(wrap):
    X = pd.DataFrame(np.random.default_rng(0).random((90, 3)), [*map(str, range(90))], list("abc"))
    shuffled = wrap(X[list("cab")].rename(columns={"a": "A "}))
    for own in X, wrap(X):
        model = fastsrc.fit(own, Y, "lssvm", kind="features")
        assert_same(model.predict(shuffled), model.predict(X.to_numpy()))
    assert_allclose(fastsrc.backend.inner_products(X, X[list("cab")]), X @ X.T)
    coder = fastsrc.Coder(X, s=2)
    assert (coder.code(X[list("cab")]).coef != coder.code(X).coef).nnz == 0
    with pytest.raises(ValueError, match="only one of X and Q has the columns 'c', 'd'"):
        coder.code(X.rename(columns={"c": "d"}))


class Data:
    """As much of PyTorch Geometric's as is used."""

    def __init__(self, **fields):
        vars(self).update(fields, edge_index=np.argwhere(BLANK).T, num_nodes=90)


def test_weights_are_found_where_each_package_keeps_them():
    weighted = BLANK * (1 + np.add.outer(Y, Y))
    weights, cells = (
        weighted[weighted > 0],
        anndata.AnnData(obs=pd.DataFrame(index=[*map(str, range(90))])),
    )
    cells.obsp["pca_connectivities"] = sparse.csr_matrix(weighted)
    for graph in (
        nx.from_numpy_array(weighted, edge_attr="Weight"),
        igraph.Graph.Weighted_Adjacency(weighted.tolist(), "undirected", attr="weights"),
        Data(edge_attr=weights[:, None]),
        Data(weight=weights),
        cells,
    ):
        assert_same(fastsrc.loo(graph, Y, "spread"), fastsrc.loo(weighted, Y, "spread"))
    kinds = Data(edge_attr=np.arange(len(weights)) % 3)
    assert_same(fastsrc.loo(kinds, Y, "spread"), fastsrc.loo(BLANK, Y, "spread"))
