"""Tables as people have them: text, dates, gaps, outliers, and the label among the columns."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import fastsrc
from tests.datasets import planted
from tests.helpers import assert_same, traced

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

RNG = np.random.default_rng(0)
Y = RNG.integers(3, size=180)
A, KNOWN = planted(Y, 0.04, 0.04), dict(enumerate(Y[:110]))
USEFUL = RNG.normal(size=(180, 3)) / 2 + 2 * np.eye(3)[Y]
PEOPLE = pd.DataFrame(
    {
        "town": np.where(
            RNG.random(180) < 0.8,
            np.array(["Lyon", "Turin", "Graz"])[Y - (np.arange(180) % 20 == 0)],
            None,
        ),
        "age": pd.Series(RNG.integers(20, 70, 180), dtype="Int64").mask(RNG.random(180) < 0.2),
        "joined": pd.Timestamp("2020-01-01")
        + pd.to_timedelta(RNG.integers(300, size=180) + 200 * Y, "D"),
        "plan": pd.Categorical(RNG.integers(3, size=180)),
        "pays": RNG.random(180) < 0.5,
        "email": [f"p{i}@example.org" for i in range(180)],
    }
)


def error(features, method="blend"):
    result = fastsrc.predict_vertices(A, KNOWN, method, features=features)
    return np.mean(result.predicted != Y[result.vertices])


def test_the_result_says_what_was_done_with_each_column():
    result = fastsrc.predict_vertices(A, KNOWN, "blend", features=PEOPLE[::-1].drop(index=[179]))
    assert np.mean(result.predicted != Y[110:]) < 0.15
    starts = "3 categories", "numbers, ", "dates", "3 categories", "numbers", "ignored"
    assert all(map(str.startswith, result.preparation.values(), starts))
    assert "'joined' (dates)" in repr(result)


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_a_file_gives_what_its_frame_does(form):
    frame = PEOPLE.drop(columns="plan").rename_axis("id")
    getattr(frame, f"to_{form}")(f"people.{form}")
    graph = fastsrc.io.Graph(A, [str(i) for i in range(180)])
    tables = frame, fastsrc.io.read_table(f"people.{form}")
    assert_same(*(fastsrc.loo(graph, Y, "regression", features=each) for each in tables))


def test_a_model_prepares_new_rows_the_same_way():
    model = fastsrc.fit(PEOPLE, KNOWN, "regression", kind="features")
    new = PEOPLE[110:115].iloc[:, ::-1]
    assert_allclose(model.predict(new).scores, model.predict_vertices(range(110, 115)).scores)
    assert_same(model.predict(new.assign(town="Oslo")), model.predict(new.assign(town=None)))


@pytest.mark.parametrize("method", ["auto", "blend"])
@pytest.mark.parametrize(
    "spoil",
    [
        lambda X: np.where(np.arange(180)[:, None] == 3, 999_999, X),
        lambda X: np.where(np.arange(180)[:, None] == 179, -9999, X),
        lambda X: np.exp(5 * X),
        lambda X: X * [1, 1e9, 1e-9],
        lambda X: np.where(np.arange(180)[:, None] % 30 == [0, 1, 2], np.nan, X),
    ],
    ids=["outlier", "sentinel", "heavy tails", "units", "gaps"],
)
def test_one_fault_does_not_ruin_a_table(spoil, method):
    assert error(spoil(USEFUL), method) < 0.08


@pytest.mark.parametrize("indicators", [16, 17, 64, 65, 97, 301])
def test_no_width_is_a_cliff(indicators):
    rng = np.random.default_rng(indicators)
    others = rng.normal(5e4, 1e4, 180), rng.random((180, indicators)) < 0.02
    assert error(np.column_stack([USEFUL, *others])) < 0.08


def test_empty_columns_cost_nothing():
    cells = np.arange(180).repeat(10), RNG.integers(500, size=1800)
    tables = [sparse.csr_array((np.ones(1800), cells), (180, width)) for width in (500, 500, 2**24)]
    runs = [
        traced(lambda X=X: fastsrc.predict_vertices(A, KNOWN, "blend", features=X)) for X in tables
    ]
    assert runs[2][2] < runs[1][2] + 1e6
    assert_same(runs[2][0], runs[1][0], atol=1e-6)


@pytest.mark.parametrize(
    "cells",
    [
        ["5 kg", "7 lb"],
        ["1,234", "2,500"],
        ["13/01/2024", "01/13/2024"],
        ["24/01/15", "24/02/03"],
        ["2024-02-01", "2024-02-30"],
        ["1", "2", "3", "many"],
        ["01/02/2024", "03/02/2024"],
    ],
)
def test_what_cannot_be_read_is_refused_by_name(cells):
    with pytest.raises(ValueError, match=r"'size', .* write each as"):
        error(PEOPLE.assign(size=np.resize(cells, 180)), "regression")


@pytest.mark.parametrize("name", ["Unnamed: 0", "index", "level_0"])
def test_a_saved_index_is_no_attribute(name):
    frame = pd.DataFrame({name: 1000 + np.argsort(np.argsort(Y)), "noise": RNG.normal(size=180)})
    assert error(frame, "regression") > 0.5


def test_rows_for_vertices_without_edges():
    graph = fastsrc.io.Graph(A, [f"v{i}" for i in range(180)])
    frame = pd.DataFrame([*USEFUL, [0, 0, 2]], [*graph.ids, "hermit"])
    with pytest.warns(UserWarning, match="without edges"):
        result = fastsrc.predict_vertices(graph, Y, "regression", features=frame)
    assert (result.vertices.tolist(), result.predicted[0], result.status[0]) == (
        ["hermit"],
        2,
        "ok",
    )
    retyped = frame[:-1].rename({"v0": " V0"})
    assert_same(
        *(fastsrc.loo(graph, Y, "regression", features=each) for each in (retyped, frame[:-1]))
    )


@pytest.mark.parametrize(
    "leak",
    [
        pd.get_dummies(Y, prefix="office"),
        pd.get_dummies(Y, prefix="office", drop_first=True),
        pd.DataFrame({"office": np.where(np.arange(180) % 4, Y, np.nan)}),
        pd.DataFrame({"office": np.where(np.arange(180) % 4, np.array(list("xyz"))[Y], None)}),
    ],
)
def test_the_label_among_the_columns(leak):
    with pytest.raises(ValueError, match=r"office.* the label itself"):
        error(PEOPLE.join(leak))
    with pytest.raises(ValueError, match="the label itself"):
        error(sparse.csr_array(np.eye(3)[Y]))


def test_an_indicator_of_one_class_draws_a_warning():
    with pytest.warns(UserWarning, match="'head' each mark one class"):
        error(PEOPLE.assign(head=Y == 1), "regression")


def test_a_rare_word_may_match_a_tiny_class():
    words = np.random.default_rng(0).random((180, 500)) < 0.02
    words[:, 0] = np.arange(180) == 50
    known = dict.fromkeys(range(40), 0) | {50: 1}
    assert fastsrc.predict_vertices(A, known, "regression", features=words).coverage == 1
