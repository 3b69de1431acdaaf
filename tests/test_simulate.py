"""Random graphs have the distribution that was asked for."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from fastsrc import simulate


@pytest.mark.parametrize(
    ("V", "directed"), [([[0.3, 0], [1, 0.05]], True), ([[0.3, 0.6], [0.6, 0.05]], False)]
)
def test_blockmodel_densities(V, directed):
    A, y = simulate.sbm(900, V, [0.3, 0.7], directed=directed, rng=0)
    assert isinstance(A, sparse.csr_array)
    assert A.dtype == np.float64
    assert set(A.data) == {1}
    assert not A.diagonal().any()
    assert ((A != A.T).nnz == 0) != directed
    members, sizes = np.eye(2)[y], np.bincount(y)
    assert_allclose(
        members.T @ A @ members / (np.outer(sizes, sizes) - np.diag(sizes)), V, atol=0.01
    )
    assert_allclose(sizes / 900, [0.3, 0.7], atol=0.05)


def test_blockmodel_is_seeded():
    first, again, other = (simulate.sbm(50, [[0.5]], [1], rng=seed)[0] for seed in (1, 1, 2))
    assert (first != again).nnz == 0
    assert (first != other).nnz > 0


def test_an_empty_class_and_a_tiny_probability():
    A, y = simulate.sbm(100_000, np.full((2, 2), 1e-300), [0, 1], rng=0)
    assert (A.nnz, set(y)) == (0, {1})


@pytest.mark.parametrize(
    ("n", "V", "prior", "message"),
    [
        (5, [[1.5]], [1], r"\[0, 1\]"),
        (5, [[0.5]], [0.9], "sums to 0.9"),
        (5, [[0.5, 0.1], [0.2, 0.5]], [0.5, 0.5], "not symmetric"),
        (5, [[0.5]], [0.5, 0.5], "2 classes"),
        (0, [[0.5]], [1], "at least 1"),
    ],
)
def test_bad_blockmodels(n, V, prior, message):
    with pytest.raises(ValueError, match=message):
        simulate.sbm(n, V, prior, directed=False)


def test_consistency_margin():
    # Class 0 has sides 0.01 / √0.1 with itself and 0.03 / √0.3 with class 1.
    margin = simulate.consistency_margin([[0.1, 0.1], [0.1, 0.5]], [0.5, 0.5])
    assert margin == pytest.approx(0.01 / 0.1**0.5 - 0.03 / 0.3**0.5)
    assert simulate.consistency_margin(np.full((3, 3), 0.2), [0.2, 0.3, 0.5]) == 0
    assert simulate.consistency_margin([[0, 0], [0, 0.5]], [0.5, 0.5]) == 0


@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
def test_contamination_by_class_and_by_vertex(store):
    A, y = store(np.full((40, 40), 2.0)), np.arange(40) % 2
    for labels, patterns in [(y, 2), (None, 40)]:
        result = simulate.contaminate(A, 0.25, y=labels, rng=0)
        assert type(result) is type(A)
        rows = sparse.csr_array(result).toarray()
        assert (rows.sum(axis=1) == 60).all()
        assert len(np.unique(rows, axis=0)) == patterns
    assert A.sum() == 3200


@pytest.mark.parametrize("rate", [0, 0.3, 1])
def test_contamination_removes_its_share_of_a_sparse_graph(rate):
    A, _ = simulate.sbm(1000, [[0.02]], [1], rng=0)
    result = simulate.contaminate(A, rate, rng=1)
    assert result.nnz / A.nnz == pytest.approx(1 - rate, abs=0.01)
    assert (A - result).min() == 0


def test_a_rate_above_one():
    with pytest.raises(ValueError, match="from 0 to 1"):
        simulate.contaminate(np.eye(2), 20)
