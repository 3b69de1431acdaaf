"""What holds for every method: no label leaks, and nothing depends on how a call is run."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import fastsrc
from fastsrc._methods.names import METHODS
from fastsrc._runtime import scheduler
from tests.helpers import assert_same, awkward_graph, choose, ignore_advice, random_reading, seeds

pytestmark = ignore_advice

BY_FOLDS = "trees", "auto", "blend"

every_method = pytest.mark.parametrize(
    "options",
    [
        *({"method": name} | ({"tol": 1e-13} if name == "svm" else {}) for name in METHODS),
        {"method": "screen", "ridge": 1, "pad": True, "rule": "residual"},
        {"method": "l1", "lam": 0.01, "eps": 0, "positive": True, "rule": "angle"},
        {"method": "svm", "tol": 1e-13, "class_weight": "balanced", "C": 5},
        {"method": "linear", "ridge": 1},
    ],
    ids=lambda options: "-".join(map(str, options.values())),
)


def on_a_graph_or_a_table(rng, options, reading):
    return options | (
        reading if options["method"] == "spread" else choose(rng, reading, {"kind": "features"})
    )


@every_method
@seeds(12)
def test_a_prediction_never_depends_on_its_own_label(seed, options):
    rng = np.random.default_rng(seed)
    A, y = awkward_graph(rng, 24)
    options = on_a_graph_or_a_table(rng, options, random_reading(rng)) | {"unlabeled": -1}
    if options["method"] in BY_FOLDS:
        y[3:7] = 0, 1, 0, 1
        whole, first = fastsrc.loo(A, y, **options), fastsrc.loo(A, y, vertices=[0], **options)
        fold = whole.vertices[whole.folds == first.folds[0]]
        hidden = fastsrc.evaluate(A, y, test=fold, **options)
        has_atoms = np.isin(hidden.classes, np.delete(y, fold))
        assert_allclose(first.scores[0, has_atoms], hidden.scores[0, has_atoms], rtol=0, atol=1e-6)
        return
    held_out = fastsrc.loo(A, y, **options)
    for entry, i in list(enumerate(held_out.vertices))[:8]:
        hidden = np.where(np.arange(len(y)) == i, -1, y)
        alone = fastsrc.predict_vertices(A, hidden, vertices=[i], **options)
        present = np.isin(held_out.classes, alone.classes)
        assert_allclose(held_out.scores[entry, present], alone.scores[0], rtol=0, atol=1e-10)
        assert (held_out.scores[entry, ~present] == -np.inf).all()
        assert held_out.predicted[entry] == alone.predicted[0]
        assert held_out.status[entry] == alone.status[0]
        if alone.concentration is not None:
            assert_allclose(held_out.concentration[entry], alone.concentration[0], atol=1e-10)


@every_method
@seeds(6)
def test_threads_chunks_dtype_and_storage_change_nothing(seed, options, monkeypatch):
    rng = np.random.default_rng(seed)
    A, y = awkward_graph(rng)
    A, options = A.round(), on_a_graph_or_a_table(rng, options, {})
    if options["method"] in BY_FOLDS:  # each fold is a whole fit, of each variant of a reading
        options["vertices"] = [0, 1, 2]
        options |= {"direction": "out", "weighted": True}
    expected = fastsrc.loo(A, y, n_jobs=1, **options)
    monkeypatch.setattr(scheduler, "_SHORTEST_CHUNK", 1e-5 if "vertices" in options else 1e-6)
    for matrix in (A.astype(np.float32), A.astype(np.int8), sparse.coo_array(A)):
        assert_same(fastsrc.loo(matrix, y, n_jobs=3, **options), expected)
    some = fastsrc.loo(A, y, **options | {"vertices": [2, 0]})
    assert_allclose(some.scores, expected.scores[[2, 0]], rtol=0, atol=1e-10)


@every_method
def test_one_class_that_is_left_has_an_infinite_margin(options):
    result = fastsrc.loo(np.ones((13, 13)), ["a"] * 12 + ["b"], vertices=[12], **options)
    assert (result.predicted.tolist(), result.margin.tolist()) == (["a"], [np.inf])


@every_method
def test_nothing_to_predict_gives_an_empty_result(options):
    result = fastsrc.predict_vertices(np.ones((4, 4)), [0, 1, 0, 1], **options)
    assert result.scores.shape == (0, 2)


@every_method
def test_a_graph_without_edges_is_answered(options):
    result = fastsrc.predict_vertices(np.zeros((5, 5)), [1, 1, 1, 0, None], **options)
    assert result.predicted.tolist() == [1]
