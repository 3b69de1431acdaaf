"""Orthogonal matching pursuit, and the codes of the two greedy methods."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import fastsrc
from tests.helpers import (
    assert_matches_reference,
    awkward_graph,
    case,
    choose,
    ignore_advice,
    random_reading,
    seeds,
    take_route,
)
from tests.reference import naive

pytestmark = ignore_advice


@seeds(90)
def test_omp_matches_the_reference(seed, monkeypatch):
    take_route(seed, monkeypatch)
    rng = np.random.default_rng(seed)
    assert_matches_reference(
        *awkward_graph(rng),
        **choose(rng, random_reading(rng), {"kind": "features"}),
        method="omp",
        s=choose(rng, "auto", 1, 6, None),
        eps=choose(rng, 0, 0.3),
        rule=choose(rng, "angle", "residual"),
    )


@pytest.mark.parametrize("normalize", [True, False])
def test_case_omp_scale_and_s(normalize):
    given, expected = case("omp_scale_and_s")
    X = np.transpose(given["B"])
    for s in given["s_values"]:
        coef = fastsrc.sparse_code(X, [given["x"]], "omp", s=s, normalize=normalize).coef
        assert_allclose((coef @ X)[0], expected["fitted"], atol=1e-12)
        assert set(coef.indices) <= set(expected["support_within"])


@pytest.mark.parametrize(
    ("options", "stop"), [({"s": 2}, "s"), ({"eps": 0.7}, "eps"), ({"s": None}, "exhausted")]
)
def test_omp_says_why_it_stopped(options, stop):
    assert fastsrc.sparse_code(np.eye(4), [[3, 2, 1, 0]], "omp", **options).stop == [stop]


@seeds(20)
def test_screening_codes_without_normalising(seed):
    rng = np.random.default_rng(seed)
    X, x = rng.integers(0, 3, (25, 6)) * rng.uniform(0.1, 30, (25, 1)), rng.uniform(0, 9, 6)
    options = {"s": choose(rng, 3, 12), "ridge": choose(rng, 0, 2.0)}
    codes = fastsrc.sparse_code(X, [x], "screen", normalize=False, **options)
    chosen, coef = naive.screen(X, x, **options)
    assert_allclose(codes.coef.toarray()[0], np.bincount(chosen, coef, 25), atol=1e-8)
    assert_allclose(codes.residual, np.linalg.norm(x - coef @ X[chosen]), atol=1e-8)
    assert codes.lam is None
