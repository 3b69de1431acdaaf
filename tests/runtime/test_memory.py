"""A container's limits, and calls with many classes."""

import math
import os
from functools import partial

import numpy as np
import pytest

import fastsrc
from fastsrc._api import curves
from fastsrc._ensembles import ensemble
from fastsrc._runtime import container, memory, scheduler
from fastsrc._solvers.kernel_machines.kernel_functions import Kernel
from fastsrc._tasks.classes import Classes
from tests.datasets import sparse_blockmodel
from tests.helpers import ignore_advice, traced

V1 = {
    "memory/memory.limit_in_bytes": "1000",
    "cpu/cpu.cfs_quota_us": "150",
    "cpu/cpu.cfs_period_us": "100",
}
NESTED = {
    "a/memory.max": "1000",
    "a/b/memory.max": "max",
    "a/b/cpu.max": "150 100",
    "cpu.max": "max 100",
}


@pytest.mark.parametrize(
    ("groups", "files", "limits"),
    [
        ("4:memory:/docker/x\n3:cpu,cpuacct:/docker/x\n", V1, (1000, 1.5)),
        ("0::/a/b\n", NESTED, (1000, 1.5)),
        ("3:cpu:/\n", V1 | {"cpu/cpu.cfs_quota_us": "-1"}, (math.inf, math.inf)),
    ],
)
def test_control_groups(groups, files, limits, tmp_path, monkeypatch):
    contents = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (contents | {"proc/self/cgroup": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(container, "_ROOT", tmp_path)
    assert (container.memory_limit(), container.core_limit()) == limits


def test_the_memory_is_known_without_sysconf(monkeypatch):
    total = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    monkeypatch.setattr(memory, "os", object())  # as on Windows
    assert memory.machine_bytes.__wrapped__() == pytest.approx(total, rel=0.1)


def test_a_quota_bounds_the_threads(monkeypatch):
    monkeypatch.setattr(scheduler, "_cores", lambda: 64)
    monkeypatch.setattr(scheduler, "_core_quota", lambda: 2.5)
    assert scheduler.Scheduler().n_threads == 3


def test_scores_that_cannot_fit_are_refused_with_their_size(monkeypatch):
    monkeypatch.setattr(memory, "machine_bytes", lambda: 1e9)
    with pytest.raises(MemoryError, match=r"needs 2\.0 GB .* vertices="):
        fastsrc.loo(sparse_blockmodel(50_000)[0], np.arange(50_000) % 5000)


def test_machines_that_cannot_fit_are_refused_before_any_kernel(monkeypatch):
    monkeypatch.setattr(memory, "machine_bytes", lambda: 1e9)
    monkeypatch.delattr(Kernel, "block")
    X, y = np.arange(20_000.0)[:, None], np.arange(20_000) % 5000
    for call in (partial(fastsrc.fit, X, y), partial(fastsrc.loo, X, y, vertices=[0])):
        with pytest.raises(MemoryError, match=r"5,000 classes.* needs 1\.4 GB .* merge rare"):
            call("svm", kind="features")


@ignore_advice
@pytest.mark.parametrize(
    "options",
    [
        {"method": "screen"},
        {"method": "l1", "s": 2},
        {"method": "spread"},
        {"method": "spread", "rule": "log"},
        {"method": "lssvm"},
        {"method": "linear", "kind": "features"},
        {"method": "regression", "kind": "features", "balanced": True},
    ],
    ids=str,
)
def test_many_classes_take_at_most_twice_their_scores(options):
    A = sparse_blockmodel(12_000)[0]
    model = fastsrc.fit(
        A[:, :50] if "kind" in options else A, {i: i for i in range(600)}, **options
    )
    model.predict_vertices([700])
    result, _, peak = traced(lambda: model.predict_vertices(n_jobs=1))
    assert peak < 2 * result.scores.nbytes


@pytest.mark.parametrize("call", [fastsrc.loo, fastsrc.predict_vertices])
def test_the_svm_takes_at_most_twice_its_scores_and_its_model(call):
    X, options = np.random.default_rng(0).normal(size=(2000, 3)), {"kind": "features", "n_jobs": 1}
    y = {i: i % 250 for i in range(1500 if call is fastsrc.loo else 500)}
    call(X[:30], dict(enumerate([0, 1] * 9)), "svm", **options)
    _, model, _ = traced(lambda: fastsrc.fit(X, y, "svm", **options))
    result, _, peak = traced(lambda: call(X, y, "svm", **options))
    assert peak < 2 * result.scores.nbytes + model


@ignore_advice
@pytest.mark.parametrize("method", ["auto", "blend"])
def test_candidates_are_judged_on_a_sample_of_very_many_labels(method, monkeypatch):
    A, y = sparse_blockmodel(12_000)
    members = [{"method": "spread", "rule": "against", "steps": 1}, {"s": 3}]
    options = {"candidates": members, "n_jobs": 1}
    expected = fastsrc.evaluate(A, y, method, test=range(1000), **options)
    monkeypatch.setattr(ensemble, "PASSING_SCORES", 0)
    result = fastsrc.evaluate(A, y, method, test=range(1000), **options)
    assert np.mean(result.predicted == expected.predicted) > 0.95
    many = np.arange(len(y)) % 300
    peak = traced(lambda: fastsrc.predict_vertices(A, [None, *many[1:]], method, **options))[2]
    assert peak < 8 * len(y) * 300


def test_a_balanced_sample_keeps_a_rare_class_and_its_share(monkeypatch):
    monkeypatch.setattr(ensemble, "PASSING_SCORES", 0)
    y = (np.arange(50_000) < 20) * 1
    sample = fastsrc.Blend(metric="balanced")._validation(Classes(y, np.arange(2)), 1)
    assert y[sample.rows].sum() == 20 < len(sample.rows) < 1000
    assert np.average(y[sample.rows], weights=sample.importance) == pytest.approx(0.5)


@ignore_advice
def test_a_curve_holds_the_scores_of_a_few_values_at_a_time(monkeypatch):
    A, y, values = sparse_blockmodel(2000)[0], np.arange(2000) % 200, range(1, 13)
    expected = fastsrc.loo_curve(A, y, "screen", "s", values)
    monkeypatch.setattr(curves, "PASSING_SCORES", 2000 * 200 + 1)
    curve, _, peak = traced(lambda: fastsrc.loo_curve(A, y, "screen", "s", values, n_jobs=1))
    assert curve.errors.tolist() == expected.errors.tolist()
    assert peak < 8 * 2000 * 200 * len(values) / 2
