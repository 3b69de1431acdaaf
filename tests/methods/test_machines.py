"""The SVM, the LS-SVM and the linear discriminant."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.svm import SVC

import fastsrc
from fastsrc import backend
from fastsrc._runtime import memory
from fastsrc._solvers.kernel_machines import class_blocks, row_cache, tiles
from fastsrc._solvers.ridge import cholesky_inverse
from tests.helpers import IS_SLOW_RUN, assert_same, awkward_graph, case, choose, seeds
from tests.reference import machines, naive

KERNELS = ["linear", "poly", "rbf"]


def blobs(rng, n_classes=3, n=30 if IS_SLOW_RUN else 150, m=4):
    y = rng.permutation(n) % n_classes
    return rng.normal(size=(n, m)) + rng.normal(size=(n_classes, m))[y], y, rng.normal(size=(9, m))


@pytest.mark.parametrize("class_weight", [None, "balanced", {1: 3.0}])
@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("kernel", KERNELS)
def test_svm_agrees_with_scikit_learn(kernel, n_classes, class_weight):
    X, y, Q = blobs(np.random.default_rng(0), n_classes)
    y[:5] = 0
    options = {"kernel": kernel, "C": 2, "coef0": 1, "tol": 1e-8, "class_weight": class_weight}
    result = fastsrc.predict(X, y, Q, "svm", **options)
    expected = SVC(**options).fit(X, y).decision_function(Q)
    # scikit-learn keeps its kernel in float32.
    assert_allclose(result.scores[:, 1] if n_classes == 2 else result.scores, expected, atol=2e-4)
    assert result.duality_gap.max() < 1e-5


def test_the_duality_gap_bounds_the_distance_from_the_optimum():
    X, y, _ = blobs(np.random.default_rng(1), 2)
    corners = np.vstack([np.zeros(4), np.eye(4)])

    def primal_and_gap(tol):
        result = fastsrc.predict(X, y, corners, "svm", kernel="linear", tol=tol)
        b, w = result.scores[0, 1], result.scores[1:, 1] - result.scores[0, 1]
        return w @ w / 2 + np.maximum(1 - (2 * y - 1) * (X @ w + b), 0).sum(), result.duality_gap[0]

    (rough, gap), (best, _) = primal_and_gap(0.5), primal_and_gap(1e-10)
    assert 1e-3 < rough - best <= gap < best


def refits(rows, y, method, **options):
    """Leave-one-out scores by plain refits, with -inf for a class that has no atom left."""
    scores = np.full((len(y), len(set(y))), -np.inf)
    for i in range(len(y)):
        others = np.arange(len(y)) != i
        present = np.isin(np.unique(y), y[others])
        scores[i, present] = method(rows[others], y[others], rows[[i]], **options)
    return scores


@seeds(20)
def test_svm_leave_one_out_equals_refits(seed):
    rng = np.random.default_rng(seed)
    X, y, _ = blobs(rng, choose(rng, 2, 3), n=12 if IS_SLOW_RUN else 40)
    X[1], y[2] = X[0], choose(rng, y[2], 9)
    options = {
        "kernel": choose(rng, *KERNELS),
        "C": choose(rng, 0.01, 1, 10),
        "class_weight": choose(rng, None, "balanced"),
        "gamma": 0.3,
        "tol": 1e-10,
    }
    expected = refits(X, y, lambda *data: fastsrc.predict(*data, "svm", **options).scores)
    assert_allclose(
        fastsrc.loo(X, y, "svm", kind="features", **options).scores, expected, atol=1e-7
    )


@seeds(24)
def test_leave_one_out_by_tiles_equals_refits(seed, monkeypatch):
    """Classes of very different sizes, some of one atom, in tiles of every shape."""
    rng = np.random.default_rng(seed)
    sizes = [1, 2, 2, 5] if IS_SLOW_RUN else [1, 1, 2, 2, 3, 3, 4, 5, 11]
    y = rng.permutation(np.repeat(rng.permutation(len(sizes)), sizes))
    X = rng.normal(size=(len(y), 3)) + rng.normal(size=(len(sizes), 3))[y]
    options = {
        "C": choose(rng, 0.05, 3, np.inf),
        "class_weight": choose(rng, None, "balanced", {np.bincount(y).argmax(): 2.5}),
        "gamma": 0.7,
        "tol": 1e-10,
    }
    expected = refits(X, y, lambda *data: fastsrc.predict(*data, "svm", **options).scores)
    monkeypatch.setattr(class_blocks, "_MANY_ATOMS", choose(rng, 0, 0, 1000))
    monkeypatch.setattr(tiles, "_BAND_ATOMS", choose(rng, 0, 6, 12))
    monkeypatch.setattr(tiles, "_BAND_CLASSES", choose(rng, 2, 3))
    vertices = choose(rng, np.arange(len(y)), rng.integers(len(y), size=20))
    result = fastsrc.loo(X, y, "svm", kind="features", vertices=vertices, n_jobs=2, **options)
    assert_allclose(result.scores, expected[result.vertices], atol=1e-6)


def test_many_classes_agree_with_scikit_learn():
    X, y, Q = blobs(np.random.default_rng(8), *((18, 40) if IS_SLOW_RUN else (70, 300)))
    options = {"C": 3, "gamma": 0.3, "tol": 1e-8}
    expected = SVC(**options).fit(X, y).decision_function(Q)
    assert_allclose(fastsrc.predict(X, y, Q, "svm", **options).scores, expected, atol=1e-4)


@pytest.mark.filterwarnings("ignore:.*max_iter")
@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_a_held_out_gap_is_the_largest_of_that_entry_s_machines(class_weight):
    """Cut short, every solve starts cold, and so equals that of a fit without the vertex."""
    X, y, _ = blobs(np.random.default_rng(9), *((3, 12) if IS_SLOW_RUN else (5, 40)))
    options = {"gamma": 0.3, "max_iter": 2, "class_weight": class_weight, "kind": "features"}
    gaps = fastsrc.loo(X, y, "svm", **options).duality_gap
    expected = [
        fastsrc.predict_vertices(X, [*y[:i], None, *y[i + 1 :]], "svm", **options).duality_gap
        for i in range(len(y))
    ]
    assert_allclose(gaps, np.ravel(expected))


@pytest.mark.parametrize("C", [30, np.inf])
def test_a_small_cache_changes_nothing(C, monkeypatch):
    X, y, _ = blobs(np.random.default_rng(2))
    options = {"kind": "features", "C": C, "gamma": 1, "tol": 1e-10, "vertices": range(8)}
    expected = fastsrc.loo(X, y, "svm", **options)
    monkeypatch.setattr(row_cache, "CACHE_BYTES", 8 * len(y) * 12)
    assert_same(fastsrc.loo(X, y, "svm", **options), expected, atol=1e-8)


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
@pytest.mark.parametrize(("n_jobs", "band"), [(1, 1), (2, 1), (2, 2)])
def test_class_blocks_equal_the_whole_kernel(kernel, n_jobs, band, monkeypatch):
    X, y, Q = blobs(np.random.default_rng(2), 6)
    options = {"kernel": kernel, "tol": 1e-10, "class_weight": "balanced", "n_jobs": n_jobs}
    expected = fastsrc.predict(X, y, Q, "svm", **options)
    monkeypatch.setattr(class_blocks, "_MANY_ATOMS", 0)
    monkeypatch.setattr(class_blocks, "_LARGE_PAIR", 0)
    monkeypatch.setattr(tiles, "_BAND_CLASSES", band)
    monkeypatch.setattr(row_cache.Kernel, "square", square_of_at_most(len(y) - 1))
    assert_same(fastsrc.predict(X, y, Q, "svm", **options), expected, atol=1e-8)


@seeds(12)
def test_rows_fetched_in_batches_give_the_same_machine(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    y, spread = np.arange(120 if IS_SLOW_RUN else 900) % 4, choose(rng, 0, 1, 4)
    X = (rng.normal(size=(len(y), 6)) + spread * np.eye(6)[y]) * (rng.random((len(y), 6)) < 0.9)
    options = {"tol": 1e-10, "gamma": 0.5, "C": choose(rng, 0.01, 1, np.inf)}
    expected = fastsrc.predict(X, y, X[:20] + 0.1, "svm", **options)
    monkeypatch.setattr(class_blocks, "_MANY_ATOMS", 0)
    monkeypatch.setattr(class_blocks, "_LARGE_PAIR", 0)
    monkeypatch.setattr(tiles, "_BAND_ATOMS", 0)
    monkeypatch.setattr(class_blocks, "_BATCH", choose(rng, 1, 24))
    assert_same(fastsrc.predict(X, y, X[:20] + 0.1, "svm", **options), expected, atol=1e-7)


def square_of_at_most(count, square=row_cache.Kernel.square):
    def checked(kernel, points, scheduler):
        assert len(points.index) <= count
        return square(kernel, points, scheduler)

    return checked


def test_the_hard_margin():
    result = fastsrc.predict(
        [[0], [1], [1.01], [5]], [0, 0, 1, 1], [[1], [2]], "svm", kernel="linear", C=np.inf
    )
    assert_allclose(result.scores[:, 1], [-1, 199], rtol=1e-3)
    X, y, Q = blobs(np.random.default_rng(3), 2, m=1)
    for data, kernel in [((X, y, Q), "linear"), (([[1], [1]], [0, 1], [[1]]), "rbf")]:
        with pytest.raises(ValueError, match="cannot be separated"):
            fastsrc.predict(*data, "svm", kernel=kernel, C=np.inf)


@pytest.mark.parametrize("label", [0, 2])
def test_a_hard_margin_may_need_the_held_out_vertex_gone(label):
    X, y = [[0], [1], [3], [5], [4]], [0, 0, 1, 1, label]
    options = {"kind": "features", "kernel": "linear", "C": np.inf}
    scores = fastsrc.loo(X, y, "svm", vertices=[4], **options).scores
    assert_allclose(scores[0, :2], [-2, 2], rtol=1e-3)
    with pytest.raises(ValueError, match="cannot be separated"):
        fastsrc.loo(X, y, "svm", **options)


def test_max_iter_is_reported():
    X, y, _ = blobs(np.random.default_rng(4))
    with pytest.warns(UserWarning, match="scale the features"):
        result = fastsrc.loo(X, y, "svm", kind="features", max_iter=2)
    assert set(result.status) == {"not_converged"}


@seeds(30)
def test_lssvm_leave_one_out_equals_refits(seed):
    rng = np.random.default_rng(seed)
    A, y = awkward_graph(rng)
    kind, C = choose(rng, "graph", "features"), choose(rng, 0.1, 10, 1e4)
    A = A if kind == "graph" else A[:, :3]
    rows, y = naive.unit(A) if kind == "graph" else A, y + 1
    kernel = {"kernel": choose(rng, *KERNELS), "coef0": choose(rng, 1, -0.3)}
    gamma = 1 / (rows.shape[1] * rows.var()) if rows.var() else 1

    def fit(X, y, Q):
        K, cross = (machines.kernel_matrix(Z, X, gamma=gamma, **kernel) for Z in (X, Q))
        return machines.lssvm(K, y, cross, C)

    result = fastsrc.loo(A, y, "lssvm", kind=kind, C=C, **kernel)
    assert_allclose(result.scores, refits(rows, y, fit), atol=1e-6, rtol=1e-5)


@seeds(40)
def test_linear_equals_the_pseudoinverse_and_refits(seed):
    rng = np.random.default_rng(seed)
    A, y = awkward_graph(rng)
    X, y, ridge = A[:, : choose(rng, 2, 10, 99)], y + 1, choose(rng, 0, 0, 1e-3, 1)
    X = np.c_[X, np.full(len(X), choose(rng, 0, 3))]
    Q = rng.normal(size=(3, X.shape[1]))
    assert_allclose(
        fastsrc.predict(X, y, Q, "linear", ridge=ridge).scores,
        machines.linear(X, y, Q, ridge),
        atol=1e-7,
    )
    result = fastsrc.loo(X, y, "linear", kind="features", ridge=ridge)
    assert_allclose(result.scores, refits(X, y, machines.linear, ridge=ridge), atol=1e-7)


def test_linear_refits_an_outlier_and_ignores_a_large_mean():
    X, y = np.array([[0], [1], [2], [3.5], [1e8]]), np.array([0, 0, 1, 1, 1])
    expected = refits(X, y, machines.linear, ridge=0)
    for shift in (0, 1.7e9):
        assert_allclose(
            fastsrc.loo(X + shift, y, "linear", kind="features").scores, expected, atol=1e-6
        )


@pytest.mark.parametrize("method", ["svm", "lssvm"])
def test_a_precomputed_kernel(method):
    X, y, Q = blobs(np.random.default_rng(5))
    y = [None, *y[1:]]
    K, cross = (backend.kernel_matrix(Z, X, "rbf", 0.2, 3, 1) for Z in (X, Q))
    options = {"method": method, "gamma": 0.2} | ({"tol": 1e-11} if method == "svm" else {})
    assert_same(
        fastsrc.predict(K, y, cross, kind="kernel", **options),
        fastsrc.predict(X, y, Q, **options),
        1e-8,
    )
    for call in (fastsrc.loo, fastsrc.predict_vertices):
        assert_same(
            call(K, y, kind="kernel", **options), call(X, y, kind="features", **options), 1e-8
        )


@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
@pytest.mark.parametrize("kernel", KERNELS)
def test_kernel_matrix(kernel, store):
    X, _, Z = blobs(np.random.default_rng(6))
    X, Z = (np.c_[rows + 1e5, np.zeros((len(rows), 200))] for rows in (X, Z))
    expected = machines.kernel_matrix(X, Z, kernel, 0.3, 2, 0.5)
    assert_allclose(
        backend.kernel_matrix(store(X), store(Z), kernel, 0.3, 2, 0.5), expected, rtol=1e-9
    )


def test_the_inverse_factor_by_halves(monkeypatch):
    monkeypatch.setattr(cholesky_inverse, "_WHOLE", 6)
    monkeypatch.setattr(cholesky_inverse, "_STRIPE", 4)
    X = np.random.default_rng(7).normal(size=(37, 50))
    assert_allclose(
        cholesky_inverse.inverse_factor(X @ X.T),
        np.linalg.inv(np.linalg.cholesky(X @ X.T)),
        atol=1e-12,
    )


def test_case_lssvm_constant_classes():
    given, expected = case("lssvm_constant_classes")
    for method in ("lssvm", "svm", "linear"):
        assert (
            fastsrc.predict(given["X"], given["y"], given["X"], method).predicted.tolist()
            == expected["predict"]
        )


def test_case_lssvm_singular():
    given, expected = case("lssvm_singular")
    X, y, options = np.array(given["X"]), given["y"], {"method": "lssvm", "kernel": "linear"}
    for C, name in [(1, "decision_gamma_1"), (1e9, "decision_gamma_1e9")]:
        assert_allclose(
            fastsrc.predict(X, y, X, C=C, **options).scores[:, 1], expected[name], atol=1e-12
        )
    result = fastsrc.loo(X, y, kind="features", C=1e9, **options)
    assert_allclose(result.scores[:, 1], expected["loo_decision_gamma_1e9"], atol=1e-12)
    with pytest.warns(match="ill_conditioned"), pytest.warns(UserWarning, match="singular"):
        fastsrc.loo(X @ X.T, y, "lssvm", kind="kernel", C=1e9)


def test_case_svm_poly_offset():
    given, expected = case("svm_poly_offset")
    X, options = np.array(given["X"]), {"kernel": "poly", "degree": 2, "gamma": 1}
    assert_allclose(
        fastsrc.predict(X, given["y"], X, "svm", **options).scores[:, 1],
        expected["decision"],
        atol=1e-6,
    )
    with pytest.warns(UserWarning, match="rounding"):
        fastsrc.predict(X * [1, 1000], given["y"], X, "svm", max_iter=100, **options)


@pytest.mark.shared
def test_case_svm_unscaled():
    given, expected = case("svm_unscaled")
    result = fastsrc.predict(given["X"], given["y"], given["X"], "svm", kernel="linear")
    assert_allclose(
        result.scores[:, 1], expected["w"] * np.ravel(given["X"]) + expected["b"], atol=2e-3
    )


@pytest.mark.parametrize(
    ("A", "options", "message"),
    [
        (np.eye(4), {"method": "svm", "C": 0}, "C must be"),
        (np.eye(4), {"method": "lssvm", "C": -1}, "C must be"),
        (np.eye(4), {"method": "svm", "kernel": "sigmoid"}, "'rbf'"),
        (np.eye(4), {"method": "svm", "class_weight": {"a": 2}}, "use 0, 1"),
        (np.tri(4), {"method": "svm", "kind": "kernel"}, "symmetric"),
        (np.eye(4, 3), {"method": "lssvm", "kind": "kernel"}, "square"),
        (np.eye(4), {"method": "linear", "kind": "kernel"}, "needs features"),
        (np.eye(4), {"method": "svm", "kernel": "poly", "gamma": 1e5, "degree": 99}, "overflows"),
        (np.eye(4) * 1e200, {"method": "lssvm", "kind": "features"}, "overflows"),
    ],
)
def test_bad_input(A, options, message):
    with pytest.raises(ValueError, match=message):
        fastsrc.loo(A, [0, 1, 0, 1], **options)


@pytest.mark.parametrize("method", ["lssvm", "linear"])
def test_too_large_for_memory(method, monkeypatch):
    monkeypatch.setattr(memory, "machine_bytes", lambda: 8e9)
    with pytest.raises(MemoryError, match=r"needs [\d,.]+ GB .* has 8.0 GB; use"):
        fastsrc.loo(sparse.eye_array(100_000), np.arange(100_000) % 2, method)
