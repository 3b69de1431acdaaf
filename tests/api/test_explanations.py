"""Why a vertex got its label, and how certain that is."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fastsrc
from tests.datasets import load_graph
from tests.helpers import awkward_graph, case, choose, ignore_advice, seeds
from tests.reference import naive

pytestmark = ignore_advice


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
