"""Screening against the naive reference, the shared results, and known hard cases."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import fastsrc
from fastsrc._solvers.sparse_coding import dictionary, full_gram
from tests.datasets import load_graph, shared_file
from tests.helpers import (
    assert_matches_reference,
    assert_same,
    awkward_graph,
    case,
    choose,
    ignore_advice,
    random_reading,
    seeds,
)
from tests.reference import naive

pytestmark = ignore_advice


def random_options(rng):
    return {
        "s": choose(rng, "auto", "auto", 1, 3, 12, None),
        "ridge": choose(rng, 0, 0, 0.5),
        "pad": choose(rng, False, True),
        "rule": choose(rng, "angle", "residual"),
    }


@seeds(150)
def test_graphs_match_the_reference(seed):
    rng = np.random.default_rng(seed)
    assert_matches_reference(*awkward_graph(rng), **random_reading(rng), **random_options(rng))


@seeds(40)
def test_features_match_the_reference(seed):
    rng = np.random.default_rng(seed)
    A, y = awkward_graph(rng)
    X = choose(rng, A[:, : len(A) // 2], rng.normal(size=(len(A), choose(rng, 2, 9, 90))))
    assert_matches_reference(X, y, kind="features", **random_options(rng))


@seeds(30)
def test_every_layout_gives_the_same_scores(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    A, y = awkward_graph(rng)
    options = {"kind": choose(rng, "graph", "features"), **random_options(rng)}
    results = []
    for shared, dense in [(True, 0.0), (True, 2.0), (False, 0.0), (False, 2.0)]:
        monkeypatch.setattr(full_gram, "gram_pays", lambda *_, pays=shared: pays and A.any())
        monkeypatch.setattr(dictionary, "DENSE", dense)
        results.append(fastsrc.loo(A, y, **options))
    for result in results[1:]:
        assert_same(result, results[0], atol=1e-9)


@pytest.mark.parametrize("heavy", [1e4, 1e9, 1e200, 1e-200])
def test_a_weight_that_dwarfs_the_rest_is_held_out_exactly(heavy):
    rng = np.random.default_rng(0)
    A, y = (rng.random((16, 16)) < 0.5) * rng.uniform(1, 2, (16, 16)), np.arange(16) % 3
    A[:, 5] = heavy
    expected = naive.evaluate(A, y, [5])[1]
    assert_allclose(fastsrc.loo(A, y).scores[[5]], expected, rtol=0, atol=1e-10)


@pytest.mark.parametrize("kind", ["graph", "features"])
@pytest.mark.parametrize("scale", [1e200, 1e-200, 1e307, 2.0**-1060])
def test_the_scale_of_a_row_does_not_matter(scale, kind):
    rng = np.random.default_rng(1)
    A, y = rng.integers(0, 3, (18, 18)) * 1.0, np.arange(18) % 3
    scaled = A * np.where(np.arange(18) % 2, scale, 1)[:, None]
    assert_same(fastsrc.loo(scaled, y, kind=kind), fastsrc.loo(A, y, kind=kind))


def test_counts_too_large_for_16_bits_do_not_wrap():
    A = np.random.default_rng(2).integers(0, 200, (15, 15))
    assert_matches_reference(A, np.arange(15) % 2)


def test_nearly_dependent_atoms_are_reordered():
    rng = np.random.default_rng(3)
    X = rng.normal(size=(20, 6))
    X[1] = X[0] + 1e-5 * rng.normal(size=6)
    assert_matches_reference(X, np.arange(20) % 3, kind="features", s=None, pad=True, atol=1e-10)


@pytest.mark.shared
@pytest.mark.parametrize("number", range(13))
def test_shared_results(number):
    run = json.loads(shared_file("expected/index.json").read_text())[number]
    result = fastsrc.loo(*load_graph(run["graph"]), **run["options"])
    with np.load(shared_file(f"expected/{run['file']}")) as expected:
        assert_array_equal(result.predicted, expected["predicted"])
        assert_allclose(result.scores, expected["scores"], rtol=0, atol=1e-7)
    assert result.error == run["errors"] / run["n"]


def test_case_no_evidence():
    given, expected = case("no_evidence")
    A = np.zeros((given["n"], given["n"]))
    A[tuple(np.transpose(given["edges"]))] = 1
    y = {int(vertex): label for vertex, label in given["labels"].items()}
    with pytest.warns(UserWarning, match='3 of 5 .* loops="add"'):
        result = fastsrc.predict_vertices(A + A.T, y, "screen")
    labels = np.where(result.status == "no_evidence", None, result.predicted)
    assert dict(zip(map(str, result.vertices), labels, strict=True)) == expected["predict"]
    assert result.coverage == 0.4


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
def test_case_narrow_dtype(store):
    given, expected = case("narrow_dtype")
    for dtype in given["dtypes"]:
        rows = store(np.array(given["rows"], dtype))
        assert (fastsrc.backend.inner_products(rows, rows) == expected["dot"]).all()
        scores = fastsrc.loo(rows, [0, 1], kind="features").scores
        assert_allclose(scores.max(axis=1), expected["cosine"])


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_case_int64_indices_np_matrix():
    given, expected = case("int64_indices_np_matrix")
    wide = sparse.csr_array(given["adjacency"])
    wide.indices, wide.indptr = wide.indices.astype(np.int64), wide.indptr.astype(np.int64)
    for A in (wide, np.matrix(given["adjacency"])):
        assert fastsrc.loo(A, given["y"]).predicted.tolist() == expected["predict"]


def test_case_screening_twin_tie():
    given, expected = case("screening_twin_tie")
    X, x = naive.unit(np.transpose(given["B"])), naive.unit(np.array(given["x0"]))
    for s in given["s_values"]:
        assert fastsrc.predict(X, given["y"], [x], "screen", s=s).status == ["tie"]
    gram, products = X[:2] @ X[:2].T, X[:2] @ x
    coef = fastsrc.backend.least_squares(gram, products)
    assert_allclose(coef, expected["coef_s2"][:2])
    angles = fastsrc.backend.class_angles(gram, products, coef, [0, 1], 2, 1.0)
    assert_allclose(angles, expected["angles_s2"], atol=1e-7)


def test_case_loo_class_count_leak():
    given, _ = case("loo_class_count_leak")
    for y in (given["y"], given["y_balanced"]):
        result = fastsrc.loo(np.ones((len(y), 1)), y, kind="features")
        assert set(result.status) == {"tie"}
