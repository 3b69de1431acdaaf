"""The transformers against their definitions, on their own rows and on new ones."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from fastsrc._features.base import NewRows
from fastsrc._features.descriptions import VIEWS, view
from fastsrc._inputs.matrices import as_dense
from fastsrc._methods.keywords import split_options
from tests.helpers import choose, ignore_advice, random_reading, seeds
from tests.reference import naive

pytestmark = ignore_advice


def training(A, **options):
    return split_options("screen", options).training(A, {0: 0, 1: 1})


def corpus(rng, n=120, topics=16):
    """Citations and word counts, both of which follow a few topics."""
    own = np.arange(n) % topics
    A = np.triu(rng.random((n, n)) < 0.01 + 0.5 * (own[:, None] == own), 1) * 1.0
    return A + A.T, rng.poisson(0.002 + 6 * (own[:, None] == np.arange(160) % topics)) * 1.0


def tf_idf(counts):
    return naive.unit(counts * np.log((2 + len(counts)) / (1 + (counts > 0).sum(axis=0))))


def smoothed(A, table, depth):
    step = A + np.eye(len(A))
    return np.linalg.matrix_power(step / np.sqrt(np.outer(*[step.sum(axis=1)] * 2)), depth) @ table


def rows_of(data, name, depth):
    return as_dense(data.features.rows(view(name, depth, data.reading, data.features)))


@pytest.mark.parametrize("depth", [0, 2])
def test_words_are_smoothed_tf_idf(depth):
    A, counts = corpus(np.random.default_rng(0))
    rows = rows_of(training(A, features=sparse.csr_array(counts)), "words", depth)
    assert_allclose(rows, naive.unit(smoothed(A, tf_idf(counts), depth)), atol=1e-12)


@pytest.mark.parametrize("depth", [0, 2])
def test_topics_are_principal_components(depth):
    A, counts = corpus(np.random.default_rng(0), topics=17)  # 16 directions stand out
    words = smoothed(A, tf_idf(counts), depth)
    U, S, _ = np.linalg.svd(words - words.mean(axis=0))
    expected = naive.unit(U[:, :16] * S[:16])
    rows = rows_of(training(A, features=counts), "main topics", depth)
    assert_allclose(rows @ rows.T, expected @ expected.T, atol=1e-3)


def test_rounding_error_is_no_topic():
    A, counts = corpus(np.random.default_rng(0), n=20)
    assert rows_of(training(A, features=counts), "topics", 0).any(axis=0).sum() == 19


@seeds(24)
def test_a_copy_of_a_vertex_is_described_as_the_vertex_is(seed):
    rng = np.random.default_rng(seed)
    A = (rng.random((30, 30)) < 0.15) * rng.uniform(0.5, 2, (30, 30)) * (1 - np.eye(30))
    X = choose(rng, rng.normal(size=(30, 3)), (rng.random((30, 120)) < 0.1) * 1.0)
    options = random_reading(rng) | {"hubs": choose(rng, "keep", "damp"), "hops": 1 + seed % 3}
    new, some = NewRows(A[:5], A.T[:5], X[:5]), np.arange(5)
    data = training(A, **options)
    expected = as_dense(data.rows[some])
    rows = as_dense(data.features.transform(data.description, new))
    for offset in data.own_offsets:  # a new vertex has no column of its own
        expected[some, some + offset] = rows[some, some + offset]
    assert_allclose(rows, expected, atol=1e-12)

    data = training(A, features=X, feature_weight=1, smooth=2, weighted=options["weighted"])
    views = (view(v, 2, data.reading, data.features) for v in VIEWS if not v.endswith("things"))
    for each in (data.description, *views):
        expected = as_dense(data.features.rows(each)[some])
        assert_allclose(as_dense(data.features.transform(each, new)), expected, atol=1e-6)
