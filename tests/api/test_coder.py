"""Codes for their own sake: a prepared coder, rows over each other, and the data's own units."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import fastsrc
from tests.helpers import choose, ignore_advice, seeds, take_route

pytestmark = ignore_advice


def atoms_and_options(rng):
    rows = rng.normal(size=(36, 25)) * rng.uniform(0.1, 20, (36, 1))
    rows *= rng.random(rows.shape) < choose(rng, 0.08, 1)
    rows[3] = 0
    method = choose(rng, "l1", "omp", "screen")
    options = {"method": method, "s": 6, "normalize": choose(rng, True, False)}
    return rows, options | ({"robust": choose(rng, False, True)} if method == "l1" else {})


@seeds(20)
def test_a_coder_equals_sparse_code_and_keeps_its_own_atoms(seed):
    rows, options = atoms_and_options(np.random.default_rng(seed))
    X, Q = np.split(rows, [30])
    wanted, coder = fastsrc.sparse_code(X, Q, **options), fastsrc.Coder(X, **options)
    X[:] = 1
    for each in coder, pickle.loads(pickle.dumps(coder)):
        with ThreadPoolExecutor(3) as pool:
            singles = list(pool.map(each.code, Q[:, None]))
        coef = sparse.vstack([codes.coef for codes in singles])
        assert_allclose(coef.toarray(), wanted.coef.toarray(), atol=1e-9)
        assert_array_equal([codes.stop[0] for codes in singles], wanted.stop)
    assert coder.code(Q[:0]).coef.shape == (0, 30)


@seeds(30)
def test_without_queries_each_row_is_coded_over_the_others(seed, monkeypatch):
    take_route(seed, monkeypatch)
    X, options = atoms_and_options(np.random.default_rng(seed))
    codes = fastsrc.sparse_code(X, **options)
    for i, row in enumerate(codes.coef.toarray()):
        alone = fastsrc.sparse_code(np.delete(X, i, axis=0), X[[i]], **options)
        assert_allclose(row, np.insert(alone.coef.toarray()[0], i, 0), atol=1e-8)
        assert_allclose(codes.residual[i], alone.residual[0], atol=1e-8)
    assert codes.kkt is None or codes.kkt.max() < 1e-8


@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
@pytest.mark.parametrize("normalize", [True, False])
def test_the_queries_are_rebuilt_in_their_own_units(store, normalize):
    rng = np.random.default_rng(0)
    X, Q = np.split(rng.normal(size=(24, 8)) * rng.uniform(0.1, 99, (24, 1)), [20])
    Q[0] = X[0] = 0
    codes = fastsrc.sparse_code(store(X), Q, s=None, eps=0, normalize=normalize)
    assert_allclose(sparse.csr_array(codes.reconstruct(store(X))).toarray(), Q, atol=1e-5)


def test_few_queries_of_a_long_code_get_the_gram_matrix():
    A, y = fastsrc.simulate.sbm(900, [[0.3, 0.1], [0.1, 0.3]], [0.5, 0.5], rng=0)
    for method, has_gram in ("omp", True), ("l1", True), ("screen", False):
        with pytest.MonkeyPatch.context() as patch:
            made = []
            patch.setattr(
                "fastsrc._solvers.sparse_coding.full_gram.with_full_gram",
                lambda atoms, *_, made=made: made.append(atoms) or atoms,
            )
            fastsrc.loo(A, y, method, vertices=range(5))
        assert bool(made) == has_gram


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: fastsrc.sparse_code([[1, 2]]), ValueError, "one row"),
        (lambda: fastsrc.sparse_code(np.eye(2), "omp"), TypeError, "method='omp'"),
        (lambda: fastsrc.Coder(np.eye(2), "svm"), ValueError, "no sparse code"),
        (lambda: fastsrc.Coder(np.eye(2), "omp", lam=1), TypeError, "no option 'lam'"),
        (lambda: fastsrc.Coder(np.eye(2), robust="yes"), TypeError, "robust"),
        (lambda: fastsrc.Coder(np.eye(2)).code([1, 2]), ValueError, "must be 2-D"),
        (lambda: fastsrc.Coder(np.eye(2)).code([[1]]), ValueError, "1 columns but X has 2"),
        (lambda: fastsrc.sparse_code(np.eye(2)).reconstruct(np.eye(3)), ValueError, "3 rows"),
    ],
)
def test_bad_input(call, error, message):
    with pytest.raises(error, match=message):
        call()
