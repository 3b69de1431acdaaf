"""Columns that very many atoms have, of which the kernels read only a few."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import fastsrc
from fastsrc._solvers.sparse_coding import common_columns, full_gram
from tests.helpers import assert_matches_reference, choose, ignore_advice, seeds

pytestmark = ignore_advice


@pytest.fixture
def sorted_atoms(monkeypatch):
    """Makes every column of eight atoms common, and lists the atoms that result."""
    found, sort = [], common_columns.with_common_columns
    monkeypatch.setattr(full_gram, "gram_pays", lambda *_: False)
    for name, value in {"LEAST_SIZE": 8, "GAIN": 0, "FEWEST_QUERIES": 0}.items():
        monkeypatch.setattr(common_columns, name, value)
    monkeypatch.setattr(
        common_columns, "with_common_columns", lambda *args: found.append(sort(*args)) or found[-1]
    )
    return found


def with_hubs(rng, n):
    A = (rng.random((n, n)) < choose(rng, 0.5, 2) / n) * 1.0
    for hub in rng.choice(n, choose(rng, 1, 2, 3), replace=False):
        A[:, hub] = rng.random(n) < choose(rng, 0.6, 1)
    A *= choose(
        rng, 1, 1, rng.integers(1, 3, (n, n)), rng.choice([-1, 1, 1], (n, n)), rng.random((n, n))
    )
    # Long runs of one class, so that a tie shows only far down a column.
    return A, choose(rng, rng.integers(3, size=n), (np.arange(n) > 0.8 * n) * 1)


def options_for(rng, method):
    own = {
        "screen": {"pad": choose(rng, False, False, True)},
        "l1": {"positive": choose(rng, False, True)},
    }
    return {"method": method, "s": choose(rng, 1, 3, 6), **own.get(method, {})}


@pytest.mark.parametrize("method", ["screen", "l1", "omp"])
@seeds(12)
def test_the_foremost_atoms_give_what_whole_columns_do(seed, method, sorted_atoms, monkeypatch):
    rng = np.random.default_rng(seed)
    A, y = with_hubs(rng, 40)
    options = options_for(rng, method) | {"direction": choose(rng, "out", "both")}
    result = fastsrc.loo(A, y, **options)
    assert len(sorted_atoms[0].runs)
    monkeypatch.setattr(common_columns, "LEAST_SIZE", np.inf)
    whole = fastsrc.loo(A, y, **options)
    assert not len(sorted_atoms[-1].runs)
    assert_allclose(result.scores, whole.scores, atol=1e-7)
    assert_array_equal(result.status, whole.status)


@seeds(6)
def test_screening_around_hubs_matches_the_reference(seed, sorted_atoms):
    rng = np.random.default_rng(seed)
    assert_matches_reference(*with_hubs(rng, 30), **options_for(rng, "screen"))


@pytest.mark.shared
@pytest.mark.parametrize("method", ["screen", "l1", "omp"])
def test_a_thing_that_all_have_changes_nothing_between_few_queries_and_many(method, monkeypatch):
    monkeypatch.setattr(full_gram, "gram_pays", lambda *_: False)
    rng, n = np.random.default_rng(0), 3000
    rows = np.append(np.arange(n), rng.integers(n, size=2 * n))
    things = np.append(np.zeros(n, int), rng.integers(1, n // 2, size=2 * n))
    A, y = {"uses": sparse.csr_array((np.ones(3 * n), (rows, things)))}, rng.integers(3, size=n)
    few = fastsrc.loo(A, y, method, s=5, vertices=range(100))
    assert_allclose(fastsrc.loo(A, y, method, s=5).scores[:100], few.scores, atol=1e-9)
