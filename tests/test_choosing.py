"""Curves, auto, comparisons, explanations and risk."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import fastsrc
from benchmarks.workloads import load_graph
from fastsrc._inputs.graphs import Reading
from fastsrc._inputs.problem import vertex_problem
from fastsrc._methods.names import build_method
from fastsrc._model_selection import candidates
from fastsrc._runtime.scheduler import Running
from tests.helpers import assert_same, awkward_graph, case, choose, ignore_advice, seeds
from tests.reference import naive

pytestmark = ignore_advice

CANDIDATES = [{"s": 3}, {"method": "lssvm", "loops": "add"}, {"method": "omp", "s": 4}]


@pytest.mark.parametrize(
    ("method", "param", "values", "options"),
    [
        ("screen", "s", [5, 1, None, 2, "auto", 5, 17], {}),
        ("screen", "s", [30, 4, 9], {"pad": True, "rule": "residual", "ridge": 0.1}),
        ("screen", "ridge", [0, 1], {}),
        ("l1", "s", [6, 1, 3, None], {}),
        ("l1", "lam", [0.01, 2, 0.3, 0.05], {}),
        ("l1", "eps", [0.1, 0.9, 0, 0.5], {"s": 9}),
        ("omp", "s", [4, 1, 8], {}),
        ("omp", "eps", [0.2, 0.7], {}),
        ("lssvm", "C", [10, 0.1, 1], {}),
        ("lssvm", "gamma", [2, 0.1], {}),
        ("linear", "ridge", [1, 0], {}),
        ("svm", "C", [1, 5], {}),
    ],
)
@seeds(4)
def test_a_curve_equals_separate_calls(seed, method, param, values, options):
    A, y = awkward_graph(np.random.default_rng(seed), 24)
    curve = fastsrc.loo_curve(A, y, method, param=param, values=values, **options)
    results = [fastsrc.loo(A, y, method, **options, **{param: value}) for value in values]
    assert curve.errors.tolist() == [result.error for result in results]
    assert fastsrc.loo_error(A, y, curve.best_method) == curve.best_error == min(curve.errors)
    task = vertex_problem(A, y, Reading(), None, labelled=True).task(Reading())
    shared = build_method(method, options, [])._score_each(param, values, task, Running())
    for scored, result in zip(shared, results, strict=True):
        present = np.isfinite(result.scores)
        assert_allclose(scored.scores[present], result.scores[present], atol=1e-8)


def test_a_curve_through_nearly_dependent_atoms():
    rng = np.random.default_rng(0)
    X, y = (
        np.repeat(rng.random((12, 5)), 2, axis=0) + 1e-4 * rng.random((24, 5)),
        rng.integers(0, 2, 24),
    )
    curve = fastsrc.loo_curve(X, y, param="s", values=range(1, 12), kind="features")
    assert curve.errors.tolist() == [
        fastsrc.loo_error(X, y, s=s, kind="features") for s in range(1, 12)
    ]


@pytest.mark.parametrize("hops", [1, 3])
def test_damped_hubs_and_hops(hops):
    A, y = awkward_graph(np.random.default_rng(5))
    rows = naive.read_graph(A, loops="add")
    rows /= np.sqrt(np.outer(abs(rows).sum(axis=1), abs(rows).sum(axis=0)))
    result = fastsrc.loo(A, y, ridge=1, loops="add", hubs="damp", hops=hops)
    assert_same(result, fastsrc.loo(np.linalg.matrix_power(rows, hops), y, ridge=1))


def test_auto_uses_the_candidate_with_the_least_error():
    A, y = load_graph("sbm_90")
    known = dict(enumerate(y[:70]))
    result = fastsrc.predict_vertices(A, known, "auto", candidates=CANDIDATES, direction="both")
    errors = [fastsrc.loo_error(A, known, direction="both", **each) for each in CANDIDATES]
    assert result.candidate_errors.tolist() == errors
    assert result.chosen == {**CANDIDATES[np.argmin(errors)], "direction": "both"}
    assert_same(result, fastsrc.predict_vertices(A, known, **result.chosen))


def test_auto_chooses_for_each_fold_with_its_labels_hidden():
    A, y = load_graph("sbm_50")
    result, fold = fastsrc.loo(A, y, "auto", candidates=CANDIDATES), np.arange(50) % 10
    assert len({str(each) for each in result.chosen}) > 1
    for k, chosen in enumerate(result.chosen):
        hidden = np.where(fold == k, np.nan, y)
        assert chosen == fastsrc.predict_vertices(A, hidden, "auto", candidates=CANDIDATES).chosen
        assert_allclose(
            result.scores[fold == k], fastsrc.loo(A, y, **chosen).scores[fold == k], atol=1e-10
        )
    y[7] = (y[7] + 1) % 3
    assert_allclose(
        fastsrc.loo(A, y, "auto", candidates=CANDIDATES).scores[7], result.scores[7], atol=1e-10
    )


def test_the_default_candidates_follow_the_graph(monkeypatch):
    A, y = load_graph("sbm_40")
    known = dict(enumerate(y[:30]))

    def settings(name, A, **options):
        listing = fastsrc.predict_vertices(A, known, "auto", **options).method.candidates
        return {each.get(name) for each in listing}

    assert settings("direction", A) == {None, "both", "undirected"}
    assert settings("direction", A + A.T) == {None}
    assert settings("direction", A, direction="in") == {"in"}
    assert settings("weighted", A + A.T) == {None, False}
    monkeypatch.setattr(candidates, "_MOST_KERNEL_ATOMS", 20)
    monkeypatch.setattr(candidates, "_MOST_WALK_ENTRIES", 20)
    assert (settings("method", A), settings("hops", A)) == ({"screen"}, {None})


def test_auto_on_features_kernels_and_tiny_graphs():
    X, y = np.repeat(np.eye(3), 4, axis=0) + 0.1, np.repeat(list("abc"), 4)
    assert fastsrc.predict(X, y, X[::4], "auto").predicted.tolist() == list("abc")
    assert fastsrc.loo_error(X @ X.T, y, "auto", kind="kernel") == 0
    assert fastsrc.loo(np.ones((2, 2)), [0, 1], "auto").predicted.tolist() == [1, 0]


def test_auto_does_not_count_a_guess_as_evidence():
    A = np.kron(np.eye(3), np.ones((3, 3)))
    result = fastsrc.predict_vertices(
        A, {0: 0, 1: 0, 3: 1, 4: 1}, "auto", candidates=[{"method": "lssvm"}]
    )
    assert result.status.tolist() == ["ok"] * 2 + ["no_evidence"] * 3


def test_auto_does_not_beat_chance_on_shuffled_labels():
    A, y = load_graph("sbm_200")
    assert fastsrc.loo_error(A + A.T > 0, np.random.default_rng(0).permutation(y), "auto") > 0.55


def test_compare():
    A, y = load_graph("sbm_80")
    table = fastsrc.compare(A, y, ["screen", fastsrc.OMP(s=2), {"method": "lssvm", "loops": "add"}])
    wrong = {
        "screen": fastsrc.loo(A, y).predicted != y,
        "omp": fastsrc.loo(A, y, "omp", s=2).predicted != y,
        "lssvm": fastsrc.loo(A, y, "lssvm", loops="add").predicted != y,
    }
    votes, sizes = A @ np.eye(3)[y], np.bincount(y) - np.eye(3)[y]
    wrong["largest_class"], wrong["neighbour_vote"] = (
        s.argmax(axis=1) != y for s in (sizes, 100 * votes + sizes)
    )
    assert table.errors == {name: each.mean() for name, each in wrong.items()}
    for name, each in wrong.items():
        interval = stats.binomtest(int(each.sum()), 80).proportion_ci(method="wilson")
        assert_allclose(table.intervals[name], interval)
        differ = each != wrong[table.best]
        p = (
            stats.binomtest(int(each[differ].sum()), int(differ.sum())).pvalue
            if differ.any()
            else 1
        )
        assert_allclose(table.p_values[name], p)
    assert len(repr(table).splitlines()) == 6


def test_without_a_graph_the_nearest_atoms_vote():
    X, y = np.r_[0:6, 20:26][:, None] * 1.0, [0] * 6 + [1] * 6
    for A, kind in [(X, "features"), (X @ X.T, "kernel")]:
        assert fastsrc.compare(A, y, ["lssvm"], kind=kind).errors["neighbour_vote"] == 0


@pytest.mark.parametrize("method", ["screen", "l1", "omp"])
@seeds(5)
def test_an_explanation_rebuilds_the_scores(seed, method):
    rng = np.random.default_rng(seed)
    A, y = awkward_graph(rng)
    vertex, direction = int(rng.integers(len(y))), choose(rng, "out", "both")
    why = fastsrc.explain(A, y, vertex, method, direction=direction, rule="residual", unlabeled=-1)
    atoms, x = naive.hold_out(naive.read_graph(A, direction), vertex, why.atoms)
    assert_array_equal(why.labels, y[why.atoms])
    assert_allclose(why.cosines, atoms @ x, atol=1e-12)
    for label, score in zip(why.classes, why.scores, strict=True):
        fit = why.coef[why.labels == label] @ atoms[why.labels == label]
        assert score == -np.inf or score == pytest.approx(-np.linalg.norm(x - fit), abs=1e-8)
    assert f"Vertex {vertex}: predicted {why.predicted}" in repr(why)


@pytest.mark.parametrize("by", ["margin", "concentration"])
def test_each_point_of_a_risk_curve_is_what_its_threshold_gives(by):
    result = fastsrc.loo(*load_graph("sbm_80"))
    for coverage, error, threshold in zip(*result.risk_curve(by), strict=True):
        answered = getattr(result, by) >= threshold
        assert_allclose(
            [coverage, error],
            [answered.mean(), (result.predicted != result.truth)[answered].mean()],
        )


def test_case_outlier_sci():
    given, expected = case("outlier_sci")
    X, Q, method = (
        np.transpose(given["D"]),
        given["queries"],
        fastsrc.L1(lam=given["lam"], s=None, eps=0),
    )
    assert_allclose(fastsrc.sparse_code(X, Q, method).coef.toarray(), expected["coef"])
    assert_allclose(
        fastsrc.predict(X, given["y"], Q, method).concentration, expected["sci"], atol=1e-12
    )


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("loo_curve", {"param": "s", "values": []}, "empty"),
        ("loo_curve", {"param": "C", "values": [1]}, "'s', 'ridge'"),
        ("loo_curve", {"param": "s", "values": [0]}, "at least 1"),
        ("compare", {"methods": []}, "empty"),
        ("compare", {"methods": ["l1", fastsrc.L1(s=2)]}, "repeated"),
        ("explain", {"vertex": 9}, "no such vertex"),
        ("explain", {"vertex": 0, "method": "svm"}, "no sparse code"),
        ("loo", {"method": "auto", "candidates": []}, "empty"),
        ("loo", {"method": "auto", "candidates": [{"method": "auto"}]}, "itself"),
    ],
)
def test_bad_input(name, options, message):
    with pytest.raises(ValueError, match=message):
        getattr(fastsrc, name)(np.ones((4, 4)), [0, 1, 0, 1], **options)
