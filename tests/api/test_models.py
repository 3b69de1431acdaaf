"""A fitted model answers as the functions do, from any thread, and pickles small."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

import fastsrc
from fastsrc._methods.names import METHODS
from fastsrc._solvers.kernel_machines import batches
from fastsrc._solvers.ridge.dual import Dual
from fastsrc._solvers.ridge.primal import Primal
from fastsrc.estimators import SRClassifier
from tests.datasets import load_graph
from tests.helpers import assert_same, awkward_graph, ignore_advice, random_reading, seeds

pytestmark = ignore_advice

every_method = pytest.mark.parametrize("method", METHODS)


def table(seed=0):
    rng = np.random.default_rng(seed)
    y = np.arange(40) % 3
    return rng.normal(size=(40, 6)) + y[:, None], y, rng.normal(size=(9, 6))


@every_method
@seeds(3)
def test_a_model_of_a_graph_equals_the_functions(seed, method):
    rng = np.random.default_rng(seed)
    A, y = awkward_graph(rng, 30)
    y[-5:] = -1
    options = random_reading(rng) | {"unlabeled": -1}
    fitted = fastsrc.fit(A, y, method, **options)
    for model in (fitted, pickle.loads(pickle.dumps(fitted))):
        assert_same(model.predict_vertices(), fastsrc.predict_vertices(A, y, method, **options))
        assert_same(
            model.loo([2, 0], n_jobs=1), fastsrc.loo(A, y, method, vertices=[2, 0], **options)
        )
        assert model.predict_vertices([29]).vertices.tolist() == [29]
        assert model.predict_vertices([]).scores.shape == (0, len(model.classes))


@pytest.mark.parametrize("method", [name for name in METHODS if name != "spread"])
def test_a_model_of_a_table_equals_the_function(method):
    X, y, Q = table()
    model = fastsrc.fit(pd.DataFrame(X), y, method, kind="features")
    expected = fastsrc.predict(X, y, Q, method)
    assert_same(model.predict(pd.DataFrame(Q).iloc[:, ::-1]), expected)
    assert model.method == expected.method


@pytest.mark.parametrize("method", ["svm", "lssvm"])
def test_a_model_of_a_kernel(method):
    X, y, Q = table()
    model = fastsrc.fit(X @ X.T, y, method, kind="kernel")
    assert_same(model.predict(Q @ X.T), fastsrc.predict(X @ X.T, y, Q @ X.T, method, kind="kernel"))


@every_method
@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
def test_later_edits_do_not_reach_the_model(method, store):
    A, y = load_graph("sbm_40")
    A, y[-5:] = store(A.toarray() * 1.0), -1
    expected = fastsrc.loo(A, y, method, unlabeled=-1, vertices=[0, 1])
    model = fastsrc.fit(A, y, method, unlabeled=-1)
    result = model.loo([0, 1])
    for array in (A if store is np.array else A.data, y, result.scores, result.classes):
        array[...] = 0
    assert_same(model.loo([0, 1]), expected)


@every_method
def test_one_model_serves_many_threads(method):
    A, y = load_graph("sbm_120")
    model = fastsrc.fit(A, dict(enumerate(y[:80])), method)
    expected = model.predict_vertices()
    model = pickle.loads(pickle.dumps(model))  # so that the threads race to fill its caches
    with ThreadPoolExecutor(6) as pool:
        for result in pool.map(lambda _: model.predict_vertices(), range(12)):
            assert_array_equal(result.scores, expected.scores)


@pytest.mark.parametrize("method", ["svm", "lssvm", "linear", "auto"])
def test_predicting_solves_nothing_again(method, monkeypatch):
    X, y, Q = table()
    options = {"candidates": [{"method": "lssvm"}, {"method": "svm"}]} if method == "auto" else {}
    model = pickle.loads(pickle.dumps(fastsrc.fit(X, y, method, kind="features", **options)))
    monkeypatch.setattr(Dual, "solve", None)
    monkeypatch.delattr(batches, "solve")
    monkeypatch.setattr(Primal, "solve", None)
    assert len(model.predict(Q).predicted) == len(Q)


@pytest.mark.parametrize("method", ["screen", "l1", "omp"])
@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.uint8, bool])
def test_a_pickle_holds_no_caches(method, dtype):
    rng = np.random.default_rng(0)
    X, y = (
        (rng.random((2000, 60)) * 255 * (rng.random((2000, 60)) < 0.5)).astype(dtype),
        np.arange(2000) % 2,
    )
    model, estimator = (
        fastsrc.fit(X, y, method, s=3, kind="features"),
        SRClassifier(method, s=3).fit(X, y),
    )
    for fitted in (model, estimator):
        fitted.predict(X[:200])
        assert len(pickle.dumps(fitted)) <= 3 * X.nbytes + 100_000


def test_misuse_names_the_remedy():
    model = fastsrc.fit(np.ones((3, 3)), [0, 1, None], "lssvm")
    with pytest.raises(ValueError, match='kind="features"'):
        model.predict(np.ones((1, 3)))
    with pytest.raises(TypeError, match="pass 'C' to fit"):
        model.loo(C=2)
    with pytest.raises(TypeError, match="vertices"):
        fastsrc.fit(np.ones((3, 3)), [0, 1, 1], "screen", vertices=[0])
