"""Curves over one option."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import fastsrc
from fastsrc._methods.fitted_dictionary import FittedDictionary
from fastsrc._methods.keywords import split_options
from fastsrc._training.requests import held_out
from tests.helpers import awkward_graph, ignore_advice, seeds

pytestmark = ignore_advice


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
def test_a_curve_equals_separate_calls(seed, method, param, values, options, monkeypatch):
    A, y = awkward_graph(np.random.default_rng(seed), 24)
    curve = fastsrc.loo_curve(A, y, method, param=param, values=values, **options)
    results = [fastsrc.loo(A, y, method, **options, **{param: value}) for value in values]
    assert curve.errors.tolist() == [result.error for result in results]
    assert fastsrc.loo_error(A, y, curve.best_method) == curve.best_error == min(curve.errors)
    call = split_options(method, options)
    data = call.training(A, y)
    monkeypatch.setattr(FittedDictionary, "for_labels", lambda fitted: fitted)  # to see its scores
    shared = call.method._score_each(param, values, data, held_out(data), call.scheduler)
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
