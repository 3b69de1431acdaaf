"""No argument makes a kernel leave its arrays. jit/test_modes runs this with bounds checks,
under which that would be an IndexError."""

import contextlib

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import fastsrc
from fastsrc import backend
from fastsrc._kernels.support.buffers import CACHED_ITEMS
from tests.helpers import IS_SLOW_RUN, awkward_graph, choose, ignore_advice, seeds, take_route

pytestmark = [ignore_advice, pytest.mark.skipif(IS_SLOW_RUN, reason="tests compiled code")]


def any_array(rng, *shape):
    shape = [max(side + choose(rng, *[0] * 12, 1, -1), 0) for side in shape]
    array = choose(rng, rng.normal(size=shape), rng.integers(-1, 3, shape) * 1.0)
    if array.size and rng.random() < 0.2:
        array.flat[rng.integers(array.size)] = choose(rng, np.nan, np.inf, -np.inf, 1e308, 1e-320)
    return array


def backend_calls(rng):
    """Each stage on arguments that are often wrong, with the length that its answer must have."""
    n, s = choose(rng, 0, 1, 7, 8, 9, 33, 70), choose(rng, -1, 0, 1, 8, 10**30)
    gram, products = any_array(rng, n, n), any_array(rng, n)
    if rng.random() < 0.6:  # at least a positive diagonal, to get past the first checks
        gram = abs(gram) + 1
    fit = gram, products, any_array(rng, n), abs(any_array(rng, n)).round(), 3, 1.0
    rows, positive = sparse.csr_array(gram), choose(rng, True, False)
    return {
        "top_s": (lambda: backend.top_s(products, s), min(s, len(products))),
        "least_squares": (lambda: backend.least_squares(gram, products), len(products)),
        "homotopy": (
            lambda: backend.homotopy(gram, products, 9.0, s, 0, 0, positive)[0],
            len(products),
        ),
        "omp": (lambda: backend.omp(gram, products, 9.0, s, 0)[0], len(products)),
        "class_angles": (lambda: backend.class_angles(*fit), 3),
        "class_residuals": (lambda: backend.class_residuals(*fit), 3),
        "inner_products": (lambda: backend.inner_products(rows, rows[:1]), min(len(gram), 1)),
    }


@pytest.mark.parametrize("stage", backend_calls(np.random.default_rng(0)))
def test_the_backend_answers_in_shape_or_refuses(stage):
    answers = 0
    for seed in range(150):
        call, length = backend_calls(np.random.default_rng(seed))[stage]
        with contextlib.suppress(ValueError):
            assert len(call()) == length
            answers += 1
    assert 20 <= answers < 150


@seeds(60)
def test_malformed_sparse_matrices_are_errors(seed):
    rng = np.random.default_rng(seed)
    form = choose(rng, "csr", "csc", "coo", "bsr")
    A = sparse.csr_array(np.ones((6, 6)) - np.eye(6)).asformat(form)
    part = getattr(
        A, choose(rng, "row", "col") if form == "coo" else choose(rng, "indices", "indptr")
    )
    part[rng.integers(len(part))] = choose(rng, -1, -(2**31), 37, 2**31 - 1)
    for call in (
        lambda: fastsrc.loo(A, [0, 1] * 3),
        lambda: backend.inner_products(A, A),
        lambda: fastsrc.sparse_code(np.eye(6), A),
    ):
        with pytest.raises(ValueError, match="malformed"):
            call()


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@seeds(80)
def test_extreme_values_give_an_answer_or_an_error(seed, monkeypatch):
    take_route(seed, monkeypatch)
    rng = np.random.default_rng(seed)
    A, y = awkward_graph(rng)
    A *= 10.0 ** rng.choice(choose(rng, [0, 8], [-300, 0, 300], [-320, 307]), A.shape)
    method, kind = choose(rng, "screen", "l1", "omp"), choose(rng, "graph", "features")
    result = fastsrc.loo(A, y, method, kind=kind, s=choose(rng, 3, None))
    assert not np.isnan(result.scores).any()
    moderate = np.sign(A) * abs(A) ** 0.1  # from 1e-32 to 1e31, whose products all fit
    codes = fastsrc.sparse_code(moderate, moderate[:2], method, normalize=False)
    assert np.isfinite(codes.coef.data).all()
    kernel = np.triu(moderate) + np.triu(moderate, 1).T
    assert not np.isnan(fastsrc.loo(kernel, y, "svm", kind="kernel", max_iter=300).scores).any()


@pytest.mark.parametrize("method", ["screen", "l1", "omp"])
def test_a_graph_large_enough_to_prefetch(method):
    A, y = awkward_graph(np.random.default_rng(1))
    isolates = sparse.csr_array((CACHED_ITEMS, CACHED_ITEMS))
    large, known = sparse.block_diag([isolates, A], format="csr"), np.r_[[0] * CACHED_ITEMS, y]
    vertices, options = np.flatnonzero(y >= 0), {"s": 5, "unlabeled": -1}
    assert_allclose(
        fastsrc.loo(large, known, method, vertices=vertices + CACHED_ITEMS, **options).scores,
        fastsrc.loo(np.pad(A, (0, 1)), np.r_[y, 0], method, vertices=vertices, **options).scores,
        atol=1e-9,
    )
