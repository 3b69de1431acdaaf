"""The l1 homotopy is optimal wherever it stops, checked outside the solver."""

import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import fastsrc
from fastsrc import backend
from fastsrc._constants import STOP_NAMES
from fastsrc._kernels.active_set import homotopy
from fastsrc._methods.keywords import split_options
from fastsrc._solvers.sparse_coding.active_set import LassoSolver
from fastsrc._training.requests import held_out
from tests.datasets import load_graph, shared_file
from tests.helpers import (
    IS_SLOW_RUN,
    awkward_graph,
    case,
    choose,
    graph_with_hubs,
    ignore_advice,
    random_reading,
    seeds,
    take_route,
)
from tests.reference import lasso, naive

pytestmark = ignore_advice

PLAIN = {"s": None, "eps": 0}


def tied_dictionary(rng):
    """0/1 atoms with twins, sums of others and a zero, and 0/1 queries."""
    t, m = rng.integers(3, 70 if IS_SLOW_RUN else 250), rng.integers(2, 12 if IS_SLOW_RUN else 50)
    rows = (rng.random((t + 3, m)) < choose(rng, 0.04, 0.15, 0.5)) * 1.0
    for _ in range(t // 4):
        i, j, k = rng.integers(t, size=3)
        rows[i] = rows[j] + choose(rng, 0, 1) * rows[k]
    rows[rng.integers(t)] = 0
    return rows[:t], rows[t:]


def random_limits(rng):
    return {
        "s": choose(rng, None, None, 1, 4, 15),
        "eps": choose(rng, 0, 0, 0.05, 0.5),
        "lam": choose(rng, 0, 0.01, 0.2),
        "positive": choose(rng, False, False, True),
    }


def assert_optimal(atoms, x, coef, reached, stop, s, eps, lam, positive):
    residual = np.linalg.norm(x - coef @ atoms)
    assert lasso.violation(atoms, x, coef, reached, positive) < 1e-9
    assert np.count_nonzero(coef) <= (s or np.inf)
    assert reached >= lam
    assert residual > eps - 1e-9 or not coef.any()
    assert {
        "eps": residual < eps + 1e-9,
        "lam": reached == lam,
        "s": s is not None,
        "exhausted": reached < 1e-8,
    }[stop]


@seeds(300)
def test_codes_are_optimal_at_every_kind_of_stop(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    (X, Q), limits, normalize = tied_dictionary(rng), random_limits(rng), choose(rng, True, False)
    take_route(seed, monkeypatch)
    codes = fastsrc.sparse_code(
        choose(rng, X, sparse.csr_array(X)), Q, normalize=normalize, **limits
    )
    X, Q = (naive.unit(X), naive.unit(Q)) if normalize else (X, Q)
    for i, (x, coef) in enumerate(zip(Q, codes.coef.toarray(), strict=True)):
        assert_optimal(X, x, coef, codes.lam[i], codes.stop[i], **limits)
        assert_allclose(codes.residual[i], np.linalg.norm(x - coef @ X), atol=1e-12)
        assert codes.kkt[i] < 1e-9
        # The backend watches every atom, so this checks the bound on the ones left out.
        whole = backend.homotopy(X @ X.T, X @ x, np.linalg.norm(x), **limits)
        assert_optimal(X, x, *whole, **limits)
        assert_allclose(whole[0], coef, atol=1e-8)


@seeds(8)
def test_the_fit_equals_coordinate_descents(seed):
    rng = np.random.default_rng(seed)
    X, Q = map(naive.unit, tied_dictionary(rng))
    coef = fastsrc.sparse_code(X, Q, lam=0.1, positive=bool(seed % 2), **PLAIN).coef.toarray()[0]
    assert_allclose(coef @ X, lasso.coordinate_descent(X, Q[0], 0.1, seed % 2) @ X, atol=1e-8)


@seeds(10)
def test_the_path_is_linear_between_knots_and_s_cuts_it_at_the_first_excess(seed):
    rng = np.random.default_rng(seed)
    X, x = rng.normal(size=(40, 15)), rng.normal(size=15)
    system = X @ X.T, X @ x, np.linalg.norm(x)
    coefs, lams, stop = backend.homotopy(*system, path=True)
    assert stop == "exhausted"
    middles = (coefs[1:] + coefs[:-1]) / 2
    for coef, lam in zip(middles, (lams[1:] + lams[:-1]) / 2, strict=True):
        assert lasso.violation(X, x, coef, lam) < 1e-9
    first_excess = np.argmax(np.count_nonzero(middles, axis=1) > 9)
    assert_allclose(backend.homotopy(*system, s=9)[1], lams[first_excess])


def test_a_path_longer_than_foreseen_is_whole(monkeypatch):
    system = np.eye(3), [0.8, 0.48, 0.36], 1
    monkeypatch.setattr(backend, "_KNOTS_PER_ATOM", 0)
    assert_allclose(backend.homotopy(*system, path=True)[1], [0.8, 0.48, 0.36, 0], atol=1e-9)


def held_out_codes(A, y, **options):
    call = split_options("l1", options)
    data = call.training(A, y)
    solved = call.method._fit(data).code(held_out(data), call.scheduler)
    return solved.coef, solved.lam, np.array(STOP_NAMES)[solved.stop]


@seeds(60)
def test_loo_scores_an_optimal_code(seed, monkeypatch):
    take_route(seed, monkeypatch)
    rng = np.random.default_rng(seed)
    A, y = awkward_graph(rng)
    reading, limits = random_reading(rng), random_limits(rng)
    rule, labels = choose(rng, "angle", "residual"), np.unique(y, return_inverse=True)[1]
    codes, lams, stops = held_out_codes(A, labels, **reading, **limits)
    result = fastsrc.loo(A, labels, "l1", rule=rule, **reading, **limits)
    for i, code in enumerate(codes.toarray()):
        others = np.delete(np.arange(len(y)), i)
        atoms, x = naive.hold_out(naive.read_graph(A, **reading), i, others)
        assert code[i] == 0
        assert_optimal(atoms, x, code[others], lams[i], stops[i], **limits)
        used = np.flatnonzero(code[others])
        arguments = labels[others], labels.max() + 1, used, code[others][used], rule
        assert_allclose(result.scores[i], naive.class_scores(atoms, x, *arguments), atol=1e-7)
        assert (result.status[i] == "no_evidence") == (len(used) == 0)


@pytest.mark.slow
@pytest.mark.shared
@pytest.mark.parametrize(
    "limits", [{}, {"lam": 0.01, "eps": 0}, {"s": 7, "positive": True}], ids=str
)
@pytest.mark.parametrize(
    "name",
    "adjnoun celegans_chem_253 celegans_gap celegans_gap_253 citeseer cora email_eu_core football "
    "polblogs_1224 polbooks wikipedia_unlabelled".split(),
)
def test_every_vertex_of_a_real_graph_is_optimal(name, limits):
    A, y = load_graph(name)
    codes, lams, stops = held_out_codes(A, y, **limits)
    assert "not_converged" not in stops
    # Row i of each matrix is for holding out i; the weights are whole, so nothing cancels.
    squares = (A * A).sum(axis=1) - (A * A).T.toarray()
    scale = np.divide(1, np.sqrt(squares), out=np.zeros_like(squares), where=squares > 0)
    coef = codes.toarray()
    residuals = (np.diag(scale.diagonal()) - coef * scale) @ A
    np.fill_diagonal(residuals, 0)
    correlations = (residuals @ A.T) * scale
    np.fill_diagonal(correlations, 0)
    bounded = correlations if limits.get("positive") else abs(correlations)
    assert (bounded - lams[:, None]).max() < 1e-8
    assert abs(correlations - lams[:, None] * np.sign(coef))[coef != 0].max() < 1e-8
    at_eps = (stops == "eps") & coef.any(axis=1)
    assert_allclose(np.linalg.norm(residuals[at_eps], axis=1), 0.05, atol=1e-8)


@pytest.mark.shared
def test_c_elegans_is_no_worse_than_in_the_paper():
    assert fastsrc.loo_error(*load_graph("celegans_gap_253"), method="l1") <= 0.4862


@pytest.mark.shared
@pytest.mark.parametrize("name", ["loo_karate", "loo_sbm_paper"])
def test_case_loo(name):
    with np.load(shared_file(f"cases/{name}.npz")) as data:
        rows, lam = naive.unit(data["A"].T * 1.0), float(data["lam"])
        objectives, fitted = data["objective"], data["fitted"]
    for i, x in enumerate(rows):
        atoms = np.delete(rows, i, axis=0)
        coef = fastsrc.sparse_code(atoms, [x], lam=lam, **PLAIN).coef.toarray()[0]
        assert_allclose(lasso.objective(atoms, x, coef, lam), objectives[i], atol=1e-9)
        assert_allclose(coef @ atoms, fitted[i], atol=1e-7)


@pytest.mark.parametrize(
    "name", ["positive_tie", "tie_full_rank", "twin_columns", "zero_column_nan"]
)
def test_case_with_unit_norms(name):
    given, expected = case(name)
    X, options = np.transpose(given["B"]), {"positive": given.get("positive", False), **PLAIN}
    coef = fastsrc.sparse_code(X, [given["x0"]], lam=given["lam"], **options).coef.toarray()[0]
    assert_allclose(coef @ naive.unit(X), expected["coef"] @ naive.unit(X), atol=1e-12)
    assert_allclose(abs(coef).sum(), np.abs(expected["coef"]).sum())


def test_case_lambda_zero():
    given, expected = case("lambda_zero")
    codes = fastsrc.sparse_code(np.transpose(given["B"]), [given["x0"]], **PLAIN)
    assert_allclose([abs(codes.coef).sum(), *codes.residual], [expected["l1"], 0], atol=1e-8)


@pytest.mark.parametrize("store", [np.array, np.int64, np.float32, sparse.csc_array])
@pytest.mark.parametrize("name", ["array_layout", "small_scale"])
def test_case_used_as_given(name, store):
    given, expected = case(name)
    X = store(np.transpose(given["D"]))
    codes = fastsrc.sparse_code(X, [given["x"]], lam=given["lam"], normalize=False, **PLAIN)
    assert_allclose(codes.coef.toarray()[0], expected["coef"], rtol=1e-12)


@pytest.mark.shared
def test_a_rider_that_starts_to_close_wins_its_tie(monkeypatch):
    """The lasso has several solutions here, and every route must take the lowest atoms."""
    rng = np.random.default_rng(374)
    rng.integers(2)
    A, y = graph_with_hubs(rng, rng.random() < 0.3)
    options, results = {"s": 17, "lam": 0.02, "direction": "in", "loops": "drop"}, []
    for route in range(3):
        take_route(route, monkeypatch)
        results.append(fastsrc.loo(A, y, "l1", vertices=[2], **options).scores)
    assert_allclose(results[:2], [results[2]] * 2, atol=1e-10)


def test_the_step_cap_never_passes_for_converged(monkeypatch):
    monkeypatch.setattr(homotopy, "EVENTS_PER_ATOM", 0)
    A = np.ones((6, 6))
    with pytest.warns(UserWarning, match='6 of 6 entries have status "not_converged"') as caught:
        assert set(fastsrc.loo(A, [0, 1] * 3, "l1").status) == {"not_converged"}
    assert len(caught) == 1
    with pytest.warns(UserWarning, match="6 of 6 solves hit the step cap"):
        assert set(fastsrc.sparse_code(A, A).stop) == {"not_converged"}


def test_stopping_short_of_lam_warns():
    with pytest.warns(UserWarning, match="1 of 1 .* s=None, eps=0"):
        assert fastsrc.sparse_code(np.eye(3), [[3, 2, 1]], lam=0.01, s=1).stop == ["s"]


@pytest.mark.parametrize("side", [2, 30], ids=["table", "sparse"])
@pytest.mark.parametrize("fault", ["too long", "an atom is missing"])
def test_the_certificate_sees_a_wrong_code(side, fault, monkeypatch):
    def solve_wrongly(solver, chunk, solve=LassoSolver.solve):
        solve(solver, chunk)
        if fault == "too long":
            chunk.out.coef[:, :2] += 0.5
        else:
            chunk.out.sizes[:] = 1

    monkeypatch.setattr(LassoSolver, "solve", solve_wrongly)
    query = np.r_[0.8, 0.6, np.zeros(side - 2)]
    assert_allclose(fastsrc.sparse_code(np.eye(side), [query], lam=0.1, **PLAIN).kkt, 0.5)


@pytest.mark.parametrize("method", ["l1", "omp"])
@pytest.mark.parametrize("power", [-90, -25, 25, 90])
def test_rows_beyond_the_range_of_float32(method, power, monkeypatch):
    take_route(1, monkeypatch)
    rng = np.random.default_rng(0)
    A, y = awkward_graph(rng, 20 if IS_SLOW_RUN else 150)
    far = A * 10.0 ** (power * rng.integers(0, 2, (len(A), 1)))
    scores = (fastsrc.loo(each, y, method, s=12).scores for each in (A, far))
    assert_allclose(*scores, atol=1e-8)


@pytest.mark.slow
def test_homotopy_runs_inside_njit():
    solve = numba.njit(lambda g, p, s: backend.homotopy(g, p, 5.0, s, 0, 1.0, False))
    for s, coef, stop in [(None, [3, 2], "lam"), (1, [1, 0], "s")]:
        got = solve(np.eye(2), np.array([4.0, 3.0]), s)
        assert_array_equal(got[0].round(12), coef)
        assert got[2] == stop


@pytest.mark.parametrize(
    ("Q", "options", "message"),
    [
        ([[1, 0]], {"eps": -1}, "eps must be"),
        ([[1, 0]], {"lam": -1}, "lam must be"),
        ([[1, 0, 0]], {}, "3 columns but X has 2"),
        ([[1, np.nan]], {}, "NaN"),
    ],
)
def test_bad_input(Q, options, message):
    with pytest.raises(ValueError, match=message):
        fastsrc.sparse_code(np.eye(2), Q, **options)


@pytest.mark.shared
@seeds(3)
def test_a_crowd_of_twins_gives_the_code_of_the_first_of_each(seed, monkeypatch):
    rooms, run = [], LassoSolver.kernel
    monkeypatch.setattr(
        LassoSolver, "kernel", lambda _, *args: rooms.append(run(*args)) or rooms[-1]
    )
    rng = np.random.default_rng(seed)
    X, Q = (sparse.csr_array(rng.random((count, 60)) < 0.06) for count in (12, 5))
    crowded = fastsrc.sparse_code(sparse.vstack([X] * 1000), Q, "l1", s=10).coef.toarray()
    assert_allclose(
        crowded[:, :12], fastsrc.sparse_code(X, Q, "l1", s=10).coef.toarray(), atol=1e-9
    )
    assert not crowded[:, 12:].any()
    assert np.max(rooms) < 1000
