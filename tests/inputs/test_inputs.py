"""Every container gives the same result, and bad input names its cause."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import fastsrc
from tests.helpers import assert_same, ignore_advice

TRIANGLES = np.kron(np.eye(2), 1 - np.eye(3))
Y = [0, 0, 0, 1, 1, 1]
GRAPH = (np.random.default_rng(0).random((20, 20)) < 0.4) * 1.0
LABELS = np.arange(20) % 3


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def messy_csr(A):
    """Each entry split in two, in falling order, beside a stored zero."""
    rows = [np.flatnonzero(row)[::-1] for row in A]
    indices = np.concatenate([[*row, *row, 0] for row in rows]).astype(np.int64)
    data = np.concatenate([[0.25] * len(row) + [0.75] * len(row) + [0] for row in rows])
    starts = np.cumsum([0] + [2 * len(row) + 1 for row in rows])
    return sparse.csr_array((read_only(data), read_only(indices), starts), shape=A.shape)


@pytest.mark.filterwarnings("ignore:Constructing a DIA")
@pytest.mark.parametrize("options", [{}, {"weighted": False, "loops": "add"}, {"kind": "features"}])
@pytest.mark.parametrize(
    "store",
    [
        np.ndarray.tolist,
        np.asfortranarray,
        read_only,
        messy_csr,
        pd.DataFrame,
        lambda A: A.astype(bool),
        lambda A: A.astype(">f4"),
        lambda A: A.astype(object),
        lambda A: np.repeat(A, 2, axis=1)[:, ::2],
        sparse.csr_matrix,
        *(getattr(sparse, f"{form}_array") for form in "csr csc coo lil dok bsr dia".split()),
    ],
)
def test_containers_agree_and_stay_unchanged(store, options):
    A = store(GRAPH)
    before = pickle.dumps(copy.deepcopy(A))
    assert_same(*(fastsrc.loo(each, LABELS, "screen", **options) for each in (A, GRAPH)))
    assert pickle.dumps(copy.deepcopy(A)) == before


def test_repeated_entries_add_up_beyond_their_dtype():
    X = sparse.coo_array((np.array([100, 100], np.int8), ([0, 0], [0, 0])), shape=(1, 1))
    assert fastsrc.backend.inner_products(X, [[1]]) == 200


@pytest.mark.parametrize(
    ("y", "options", "expected"),
    [
        (["a", "a", None, "b", "b", np.nan], {}, ["a", "b"]),
        (np.array([2.5, 2.5, np.nan, 1, 1, np.nan]), {}, [2.5, 1]),
        ([0, 0, -1, 1, 1, -1], {"unlabeled": -1}, [0, 1]),
        (np.array(["a", "a", "?", "b", "b", "?"]), {"unlabeled": "?"}, ["a", "b"]),
        ({4: (2, 1), 0: (1, 2), 3: (2, 1), 1: (1, 2)}, {}, [(1, 2), (2, 1)]),
        (pd.Series([True, False, False, True], index=[4, 0, 1, 3]), {}, [False, True]),
        (pd.Series([5, 5, None, 6, 6, None], dtype="Int64"), {}, [5, 6]),
        (np.ma.masked_equal([0, 0, 9, 1, 1, 9], 9), {}, [0, 1]),
        ([2**70, 2**70, None, 2**70 + 1, 2**70 + 1, None], {}, [2**70, 2**70 + 1]),
    ],
)
def test_labels_come_back_as_given(y, options, expected):
    result = fastsrc.predict_vertices(TRIANGLES, y, **options)
    assert result.vertices.tolist() == [2, 5]
    assert result.predicted.tolist() == expected


def test_a_warning_is_at_the_callers_line():
    with pytest.warns(UserWarning, match="no_evidence") as caught:
        fastsrc.loo(np.eye(4), list("aabb"))
    assert caught[0].filename == __file__


def with_entry(value):
    A = TRIANGLES.astype(type(value))
    A[4, 1] = value
    return A


def malformed(part, position, value):
    A = sparse.csr_array(TRIANGLES)
    getattr(A, part)[position] = value
    return A


@pytest.mark.parametrize(
    ("A", "y", "options", "error", "message"),
    [
        (with_entry(np.nan), Y, {}, ValueError, r"1 NaN entry, the first at \(4, 1\)"),
        (sparse.csc_array(with_entry(np.inf)), Y, {}, ValueError, r"infinite .* \(4, 1\)"),
        (with_entry(1j), Y, {}, ValueError, "complex"),
        (malformed("indices", 3, 99), Y, {}, ValueError, "malformed"),
        (malformed("indices", 3, -1), Y, {}, ValueError, "malformed"),
        (malformed("indptr", 2, 99), Y, {}, ValueError, "malformed"),
        (TRIANGLES[:, :4], Y, {}, ValueError, 'kind="features"'),
        (TRIANGLES[0], Y, {}, ValueError, "2-D"),
        ([[1, 2], [3]], [0, 1], {}, ValueError, "one length"),
        ("edges.csv", Y, {}, TypeError, "numbers"),
        (np.zeros((0, 0)), [], {}, ValueError, "empty"),
        (TRIANGLES, Y[:5], {}, ValueError, "5 labels for 6 rows"),
        (TRIANGLES, np.c_[Y], {}, ValueError, "ravel"),
        (TRIANGLES, [None] * 6, {}, ValueError, "no labels"),
        (TRIANGLES, {0: "a"}, {}, ValueError, "one class only"),
        (TRIANGLES, {0: 1, "1": 1, 6: 2}, {}, ValueError, "'1', 6, but there is no such vertex"),
        (TRIANGLES, [0, 0, 0, "a", "a", "a"], {}, TypeError, "cannot be sorted"),
        (TRIANGLES, Y, {"s": 0}, ValueError, "at least 1"),
        (TRIANGLES, Y, {"s": 2.5}, TypeError, "whole number"),
        (TRIANGLES, Y, {"ridge": -1}, ValueError, "at least 0"),
        (TRIANGLES, Y, {"rule": "cos"}, ValueError, "'angle', 'residual'"),
        (TRIANGLES, Y, {"method": "knn"}, ValueError, "'screen'"),
        (TRIANGLES, Y, {"eps": 1}, TypeError, "s, ridge, pad, rule"),
        (TRIANGLES, Y, {"method": fastsrc.Screen(), "s": 2}, TypeError, "s, ridge, pad, rule"),
        (TRIANGLES, Y, {"direction": "up"}, ValueError, "'both'"),
        (TRIANGLES, Y, {"kind": "features", "loops": "add"}, ValueError, "only to kind"),
        (TRIANGLES, Y, {"kind": "kernel"}, ValueError, "needs the rows"),
        (TRIANGLES, Y, {"n_jobs": 0}, ValueError, "n_jobs"),
        (TRIANGLES, Y, {"vertices": [-1]}, ValueError, "no such vertex"),
        (TRIANGLES, Y, {"vertices": []}, ValueError, "empty"),
        (TRIANGLES, Y, {"vertices": np.ones(5, bool)}, TypeError, "mask of 5"),
        (TRIANGLES, [*Y[:5], None], {"vertices": [5]}, ValueError, "predict_vertices"),
    ],
)
def test_bad_input_names_its_cause(A, y, options, error, message):
    with pytest.raises(error, match=message):
        fastsrc.loo(A, y, **options)


def test_queries_of_the_wrong_width():
    with pytest.raises(ValueError, match="Q has 5 columns but X has 6"):
        fastsrc.predict(TRIANGLES, Y, TRIANGLES[:, :5], "screen")


@ignore_advice
def test_predict_equals_predict_vertices_on_features():
    y = [*LABELS[:15], *[None] * 5]
    expected = fastsrc.predict_vertices(GRAPH, y, "screen", kind="features")
    assert_same(
        fastsrc.predict(GRAPH[:15], y[:15], sparse.csr_array(GRAPH[15:]), "screen"), expected
    )


def test_missing_strings_are_unlabelled():
    y = np.array(["a", None, "b"], np.dtypes.StringDType(na_object=None))
    assert fastsrc.predict_vertices(np.ones((3, 3)), y, "screen").predicted.tolist() == ["a"]
