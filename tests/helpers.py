"""Seeded inputs and comparisons that several test files use."""

import json
import os
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fastsrc
from fastsrc._solvers.sparse_coding import full_gram, screening
from fastsrc._solvers.sparse_coding.active_set import LassoSolver, PursuitSolver
from tests.datasets import shared_file
from tests.reference import naive

ROOT = Path(__file__).parents[1]
IS_SLOW_RUN = os.environ.get("NUMBA_DISABLE_JIT") == "1"

ignore_advice = pytest.mark.filterwarnings("ignore::UserWarning")


def seeds(count):
    """Run a property test on this many seeds, or on a few where the JIT is off."""
    return pytest.mark.parametrize("seed", range(min(count, 6) if IS_SLOW_RUN else count))


def case(name):
    """The input and the expected values of a shared case."""
    content = json.loads(shared_file(f"cases/{name}.json").read_text())
    return content["input"], content["expected"]


def choose(rng, *values):
    return values[rng.integers(len(values))]


def awkward_graph(rng, n=None):
    """A graph with twins, isolates and perhaps weights and signs, and labels with -1 for none."""
    n = n or int(rng.integers(4, 20 if IS_SLOW_RUN else 70))
    A = (rng.random((n, n)) < choose(rng, 0.02, 0.06, 0.2, 0.6)) * 1.0
    A *= choose(
        rng, 1, rng.integers(1, 4, (n, n)), rng.integers(-2, 3, (n, n)), rng.uniform(0.5, 2, (n, n))
    )
    if rng.random() < 0.5:
        A = np.triu(A) + np.triu(A, 1).T
    for _ in range(n // 6):
        A[rng.integers(n)] = A[rng.integers(n)]
    A[rng.integers(n)] = 0
    y = rng.integers(choose(rng, -1, 0), choose(rng, 2, 3, 6), n)
    y[:3] = 0, 1, 7
    return A, y


def graph_with_hubs(rng, weighted=False):
    """A graph whose degrees have a heavy tail, with many leaves and twins; and three classes."""
    n = 50 if IS_SLOW_RUN else 400
    appeal = rng.permutation(1 / np.arange(1, n + 1))
    A = np.zeros((n, n))
    for i in range(n):
        A[i, rng.choice(n, min(rng.zipf(2), n), p=appeal / appeal.sum())] = 1
    A *= rng.integers(1, 4, (n, n)) if weighted else 1
    return np.maximum(A, A.T), rng.integers(0, 3, n)


def always_iterate(monkeypatch, most_to_factor):
    """Make screening try iterating first, and factor no more than so many atoms after all."""
    monkeypatch.setattr(screening, "_LEAST_TO_ITERATE", 0)
    monkeypatch.setattr(screening, "_iterations", lambda _: 0.0)
    monkeypatch.setattr(screening, "_most_to_factor", lambda: most_to_factor)


def take_route(seed, monkeypatch):
    """Make l1 and OMP watch all the atoms, or verify rounds with a Gram matrix or without one."""
    monkeypatch.setattr(full_gram, "gram_pays", lambda *_: seed % 3 > 0)
    for solver in LassoSolver, PursuitSolver:
        monkeypatch.setattr(solver, "few_atoms", 10**6 if seed % 3 == 2 else 0)


def random_reading(rng):
    return {
        "direction": choose(rng, "out", "in", "both", "undirected"),
        "weighted": choose(rng, True, True, False),
        "loops": choose(rng, "keep", "drop", "add"),
    }


def assert_same(result, other, atol=1e-10):
    assert_allclose(result.scores, other.scores, rtol=0, atol=atol)
    assert_array_equal(result.predicted, other.predicted)
    assert_array_equal(result.status, other.status)


def assert_matches_reference(A, y, atol=1e-7, **options):
    options.setdefault("method", "screen")
    for call in (fastsrc.loo, fastsrc.predict_vertices):
        result = call(A, y, unlabeled=-1, **options)
        if len(result.vertices):
            predicted, scores, status = naive.evaluate(A, y, result.vertices, **options)
            # A residual r above 1 takes coefficients of about r, and so a Gram matrix whose
            # condition number is about r². Rounding then moves the score by about 1e-16 r³.
            largest = abs(np.nan_to_num(scores, neginf=0)).max(axis=1)
            for got, wanted, r in zip(result.scores, scores, largest, strict=True):
                assert_allclose(got, wanted, rtol=0, atol=atol + 1e-13 * r**3)
            assert_array_equal(result.predicted, predicted)
            assert_array_equal(result.status, status)


def run_python(*arguments, cwd=ROOT, **environment):
    """Run a fresh interpreter, and return what it did."""
    command, env = [sys.executable, *map(str, arguments)], os.environ | environment
    return subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=900)


def traced(call):
    """A call's result, the bytes that it keeps, and its peak."""
    tracemalloc.start()
    try:
        return call(), *tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
