"""What a call does when little is said."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_digits

import fastsrc
from tests.datasets import planted
from tests.helpers import assert_same, ignore_advice

pytestmark = ignore_advice

Y = np.arange(60) // 20
A = planted(Y, 0.4, 0.03)
KNOWN = {i: Y[i] for i in range(60) if i % 4}
RNG = np.random.default_rng(0)
TABLE = pd.DataFrame({"dose": Y + RNG.normal(size=60) / 9, "income": RNG.normal(4e4, 9e3, 60)})


def test_the_calls_that_label_use_the_blend_and_those_that_study_use_screening():
    few = {"vertices": [1]}
    blends = [
        fastsrc.predict_vertices(A, KNOWN),
        fastsrc.predict(A, Y, A[:1]),
        fastsrc.fit(A, KNOWN),
        fastsrc.evaluate(A, Y, test=[0]),
        fastsrc.loo(A, Y, features=TABLE, **few),
        fastsrc.loo(TABLE, Y, kind="features", **few),
        fastsrc.loo(A, Y, task="numeric", **few),
        fastsrc.explain(A, KNOWN, 0, features=TABLE),
    ]
    assert {each.method.name for each in blends} == {"blend"}
    studies = fastsrc.loo(A, Y), fastsrc.loo(A, Y, kind="features"), fastsrc.explain(A, Y, 0)
    assert {each.method for each in studies} == {fastsrc.Screen()}
    with pytest.raises(TypeError, match='pass method="screen"'):
        fastsrc.predict_vertices(A, KNOWN, s=10)


@pytest.mark.parametrize("method", ["screen", "lssvm"])
@pytest.mark.parametrize("table", [TABLE, 2000 + TABLE[["dose"]]], ids=["dwarfed", "alone"])
def test_scaling_the_rows_does_not_erase_the_attributes(method, table):
    assert fastsrc.loo_error(A, Y, method, features=table, feature_weight=1) < 0.15


def test_screening_keeps_a_third_as_many_atoms_as_a_table_has_columns():
    X, y = load_digits(return_X_y=True)
    result = fastsrc.predict(X[:900], y[:900], X[900:], "screen")
    assert_same(result, fastsrc.predict(X[:900], y[:900], X[900:], "screen", s=21))
    assert np.mean(result.predicted != y[900:]) < 0.1


@pytest.mark.parametrize("method", ["blend", "lssvm", "spread"])
@pytest.mark.parametrize("wild", [999_999, -9999])
def test_one_wild_target_does_not_move_the_rest(method, wild):
    known = {i: 10.0 * k for i, k in KNOWN.items()}
    tame, moved = (
        fastsrc.predict_vertices(A, y, method, task="numeric").predicted
        for y in (known, known | {1: wild})
    )
    assert abs(moved - tame).mean() < 2
    assert fastsrc.loo(A, known | {1: wild}, method, task="numeric", vertices=[1]).truth == wild


def test_a_quantity_that_is_never_negative_is_not_predicted_so():
    def predicted(y):
        options = {"task": "numeric", "confidence": 0.5}
        result = fastsrc.predict([[0], [1], [2], [3]], y, [[-9]], "linear", **options)
        return [*result.predicted, *result.intervals[0]]

    assert predicted([0, 1, 2, 3]) == [0, 0, pytest.approx(0, abs=1e-9)]
    assert_allclose(predicted([-1, 0, 1, 2]), -10)


@pytest.mark.slow
def test_the_bound_holds_on_a_small_test_set():
    y, passed, answered = np.arange(900) % 2, 0, 0
    graph = planted(y, 0.012, 0.003)
    for seed in range(40):
        test = np.random.default_rng(seed).permutation(900)[:30]
        result = fastsrc.evaluate(graph, y, "spread", steps=2, test=test, max_error=0.1)
        passed += (result.predicted != result.truth)[
            result.answered
        ].sum() > 0.1 * result.answered.sum()
        answered += result.answered.sum()
    assert passed <= 4
    assert answered > 200
