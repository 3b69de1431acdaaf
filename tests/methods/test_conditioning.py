"""Where rounding could decide a label, the status says so."""

import numpy as np
import pytest

import fastsrc
from tests.helpers import ignore_advice

METHODS = [
    {"method": "screen"},
    {"method": "screen", "rule": "residual", "s": 12},
    {"method": "l1", "eps": 0},
    {"method": "omp"},
    {"method": "linear"},
    {"method": "lssvm", "C": 1e13},
    {"method": "lssvm", "C": 1e6, "kernel": "linear"},
    {"method": "svm", "tol": 1e-10},
]


def smooth(rng, n, level):
    points = rng.random((n, 2))
    distances = ((points[:, None] - points) ** 2).sum(axis=2)
    return np.exp(-(4.0 ** (3 - level)) * distances), (points[:, 0] > 0.5) ^ (rng.random(n) < 0.2)


def near_twins(rng, n, level):
    rows = rng.random((3, n))[rng.integers(3, size=n)]
    return rows + 10.0 ** -(level + 3) * rng.normal(size=(n, n)), rng.integers(2, size=n)


def wide_weights(rng, n, level):
    weights = 10 ** rng.uniform(-2 * level - 1, 2 * level + 1, (n, n))
    return (rng.random((n, n)) < 8 / n) * weights, rng.integers(3, size=n)


def disagreements(A, y, vertices, options):
    """The vertices whose label differs between the two calls, though one of them says "ok"."""
    held_out, found = fastsrc.loo(A, y, vertices=vertices, **options), []
    for entry, i in enumerate(vertices):
        hidden = fastsrc.predict_vertices(A, np.where(np.arange(len(y)) == i, np.nan, y), **options)
        if "ok" in (hidden.status[0], held_out.status[entry]):
            found += [i] * bool(hidden.predicted[0] != held_out.predicted[entry])
    return found


@ignore_advice
@pytest.mark.parametrize("options", METHODS, ids=str)
@pytest.mark.parametrize("graph", [smooth, near_twins, wide_weights])
def test_no_ok_entry_depends_on_the_route(graph, options):
    for level in range(5):
        A, y = graph(np.random.default_rng(level), 60, level)
        assert disagreements(A, y, range(12), options) == []


@pytest.mark.parametrize("method", ["screen", "linear"])
def test_the_warning_names_a_remedy_that_works(method):
    A, y = smooth(np.random.default_rng(0), 150, 3)
    with pytest.warns(UserWarning, match="ill_conditioned.*ridge of 0.001") as caught:
        assert "ill_conditioned" in fastsrc.loo(A, y, method).status
    assert len(caught) == 1
    assert set(fastsrc.loo(A, y, method, ridge=0.001).status) == {"ok"}
