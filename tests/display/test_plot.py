"""The plots."""

import io
import sys

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_array_equal

import fastsrc
from fastsrc import plot

A = np.array([[0, 0, 1, 1], [0, 0, 0, 1], [1, 0, 0, 1], [1, 1, 1, 0]])
Y = [r"$\bad$", "_b", r"$\bad$", "_b"]  # text that matplotlib would take for instructions


@pytest.fixture
def ax():
    ax = Figure().subplots()
    yield ax
    ax.figure.savefig(io.BytesIO())


def test_adjacency_is_ordered_by_class(ax):
    assert plot.adjacency(A, [*Y[:3], None], ax=ax) is ax
    assert_array_equal(ax.images[0].get_array(), A[np.ix_([0, 2, 1, 3], [0, 2, 1, 3])])
    assert [text.get_text() for text in ax.get_xticklabels()] == [*Y[:2], "unlabelled"]


def test_confusion_shows_counts_and_row_shares_in_natural_order(ax):
    result = fastsrc.loo([[1] * 6] * 6, ["10", "10", "10", "10", "2", "2"], "linear")
    counts = result.confusion[::-1, ::-1]
    assert_array_equal(plot.confusion(result, ax=ax).images[0].get_array(), counts / [[2], [4]])
    assert [text.get_text().split()[0] for text in ax.texts] == [str(n) for n in counts.flat]
    assert [tick.get_text() for tick in ax.get_yticklabels()] == ["2", "10"]


def test_two_curves_have_their_own_names_and_colours(ax):
    for method in ("screen", "omp"):
        plot.curve(fastsrc.loo_curve(A, Y, method, values=[1, 2]), ax=ax)
    lines, names = ax.get_legend_handles_labels()
    assert [name.split()[0] for name in names] == ["screen", "omp"]
    assert lines[0].get_color() != lines[1].get_color()


def test_reliability_counts_every_entry(ax):
    graph, y = fastsrc.simulate.sbm(60, [[0.3, 0.2], [0.2, 0.3]], [0.5, 0.5], rng=0)
    result = fastsrc.evaluate(graph, y, "blend", test=range(30))
    counts = [int(text.get_text()) for text in plot.reliability(result, ax=ax).texts]
    assert ax.lines[0].get_ydata() @ counts == pytest.approx(30 * (1 - result.error))


def test_the_ticks_of_many_classes_do_not_collide(ax):
    graph, _ = fastsrc.simulate.sbm(420, [[0.1]], [1], rng=0)
    plot.adjacency(graph, [f"department {i % 42}" for i in range(420)], ax=ax).figure.canvas.draw()
    for ticks in (ax.get_xticklabels(), ax.get_yticklabels()):
        boxes = [tick.get_window_extent() for tick in ticks]
        assert len(boxes) > 5
        assert all(box.count_overlaps(boxes) == 1 for box in boxes)


@pytest.mark.parametrize("values", [[3, 1, 2], [1, None]])
def test_curve(values, ax):
    curve = fastsrc.loo_curve(A, Y, param="s", values=values)
    assert sorted(plot.curve(curve, ax=ax).lines[0].get_ydata()) == sorted(curve.errors)


def test_explanation(ax):
    why = fastsrc.explain(A, Y, 0)
    assert_array_equal([bar.get_width() for bar in plot.explanation(why, ax=ax).patches], why.coef)


def test_explanation_gives_no_two_classes_one_colour(ax):
    graph, y = [[1] * 10] * 10, [None, *range(9)]
    bars = plot.explanation(fastsrc.explain(graph, y, 0, s=9), ax=ax).patches
    assert len({bar.get_facecolor() for bar in bars}) == 9


def test_decision_boundary(ax):
    plot.decision_boundary([[0, 0], [2, 0], [0, 1], [2, 1]], Y, "linear", ax=ax)
    left = ax.collections[0].get_paths()[0].vertices[:, 0]
    assert left.max() == pytest.approx(1, abs=0.02)
    assert [text.get_text() for text in ax.get_legend().get_texts()] == Y[:2]


def test_without_matplotlib(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ImportError, match="pip install matplotlib"):
        plot.adjacency(A, Y)
