"""What counts as a label, and what would make the labels useless."""

import numpy as np
import pandas as pd
import pytest

import fastsrc
from tests.datasets import planted
from tests.helpers import ignore_advice

pytestmark = ignore_advice

Y = np.arange(120) // 40
A = planted(Y, 0.3, 0.03)
WORDS = np.array(["oak", "elm", "fir"], object)[Y]
IS_HIDDEN = np.arange(120) % 4 == 0


def unlabelled(y, **options):
    return fastsrc.predict_vertices(A, y, "spread", **options).vertices.tolist()


@pytest.mark.parametrize("store", [np.asarray, list, lambda y: y * 1.0, lambda y: y.astype(str)])
def test_minus_one_among_classes_from_zero_is_no_label(store):
    y = store(np.where(IS_HIDDEN, -1, Y))
    assert unlabelled(y) == np.flatnonzero(IS_HIDDEN).tolist()
    assert unlabelled(y, unlabeled=None) == []


@pytest.mark.parametrize("classes", [(-1, 1, 1), (-2, -1, 0), ("+", "-", "+")])
def test_signs_are_classes(classes):
    assert unlabelled(np.array(classes)[Y]) == []


@pytest.mark.parametrize(
    ("others", "marker"),
    [(Y % 2, -1), (Y + 1, -1), *((WORDS, word) for word in ("NA", " n/a", "?", "Unknown", "-1"))],
)
def test_a_marker_that_may_be_a_class_is_refused_until_it_is_settled(others, marker):
    y = np.where(IS_HIDDEN, marker, others)
    with pytest.raises(ValueError, match="may mean none; pass unlabeled="):
        unlabelled(y)
    assert unlabelled(y, unlabeled=marker) == np.flatnonzero(IS_HIDDEN).tolist()
    assert unlabelled(y, unlabeled=None) == []


def test_blanks_and_several_markers():
    assert unlabelled(["", "  ", "?", "NA", *WORDS[4:]], unlabeled=["?", "NA"]) == [0, 1, 2, 3]
    assert unlabelled(["", "?", *WORDS[2:]], unlabeled="?", task="multilabel") == [0, 1]
    assert unlabelled(["-999", -999.0, *Y[2:]], unlabeled=-999, task="numeric") == [0, 1]


@pytest.mark.parametrize("task", ["classes", "multilabel"])
def test_one_label_typed_in_several_ways(task):
    y = [" ch\u00eane", "che\u0302ne ", "7.0", *np.array(["ch\u00eane", "7", "fir"])[Y[3:]]]
    assert fastsrc.fit(A, y, "spread", task=task).classes.tolist() == ["7", "ch\u00eane", "fir"]
    with pytest.raises(ValueError, match="'Fir', 'fir' differ only in case"):
        fastsrc.fit(A, y, "spread", task=task).with_labels({0: "Fir"})


@pytest.mark.parametrize(
    "call",
    [
        lambda: fastsrc.predict_vertices(A, {0: "fraud", 1: "fraud"}),
        lambda: fastsrc.predict_vertices(A, {0: "fraud", 1: "fraud"}, task="multilabel"),
        lambda: fastsrc.evaluate(A, Y, train=range(10)),
        lambda: fastsrc.fit(A, {0: 0, 50: 1}, "spread").with_labels({50: None}),
    ],
)
def test_labels_of_one_class_are_refused(call):
    with pytest.raises(ValueError, match="one class"):
        call()


def test_added_labels_are_split_as_the_first_were():
    y = {0: "Paris, France|port", 1: "inland", 2: "port"}
    model = fastsrc.fit(A, y, "spread", task="multilabel").with_labels({3: "Lyon, France"})
    assert model.classes.tolist() == ["Lyon, France", "Paris, France", "inland", "port"]


@pytest.mark.parametrize("table", [pd.DataFrame({"same": WORDS}), np.eye(3)[Y], Y[:, None] + 0.5])
def test_added_labels_may_show_that_a_column_is_the_label(table):
    model = fastsrc.fit(A, {i: Y[i] for i in range(0, 120, 20)}, "lssvm", features=table)
    with pytest.raises(ValueError, match="the label itself"):
        model.with_labels(Y)


NOISE = np.random.default_rng(0).integers(0, 2, 400)
RANDOM = planted(0 * NOISE, 0.02, 0.02, 1)
DEGREES = np.maximum(RANDOM.sum(axis=1), 1)


@pytest.mark.parametrize(
    "column",
    [
        RANDOM @ NOISE,
        RANDOM @ NOISE / DEGREES,
        np.log1p(RANDOM @ (1 - NOISE)),
        np.triu(RANDOM) @ NOISE,
    ],
    ids=["count", "share", "logarithm", "directed"],
)
@pytest.mark.parametrize("task", ["classes", "numeric"])
def test_a_column_made_from_the_neighbours_labels_is_refused(column, task, request):
    graph = np.triu(RANDOM) if "directed" in request.node.name else RANDOM
    table = pd.DataFrame({"age": np.arange(400) % 7, "near": column})
    with pytest.raises(ValueError, match="'near' of features was made from the neighbours'"):
        fastsrc.fit(graph, NOISE, "spread", features=table, task=task)


def test_true_attributes_that_follow_the_neighbours_labels_are_kept():
    rng = np.random.default_rng(0)
    place = np.sort(rng.random(400))
    graph = (abs(place[:, None] - place) < 0.06) - np.eye(400)
    table = pd.DataFrame({"place": place, "degree": graph.sum(axis=1)})
    for task, y in (
        ("classes", rng.random(400) < place),
        ("numeric", place + rng.normal(size=400) / 9),
    ):
        assert fastsrc.fit(graph, y, "spread", features=table, task=task).preparation
