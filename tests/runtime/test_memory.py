"""A container's limits, and calls with many classes."""

import math
import tracemalloc

import numpy as np
import pytest

import fastsrc
from fastsrc._runtime import container, memory, scheduler
from tests.datasets import sparse_blockmodel
from tests.helpers import ignore_advice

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


def test_a_quota_bounds_the_threads(monkeypatch):
    monkeypatch.setattr(scheduler, "_cores", lambda: 64)
    monkeypatch.setattr(scheduler, "_core_quota", lambda: 2.5)
    assert scheduler.Running().n_threads == 3


def test_scores_that_cannot_fit_are_refused_with_their_size(monkeypatch):
    monkeypatch.setattr(memory, "machine_bytes", lambda: 1e9)
    with pytest.raises(MemoryError, match=r"needs 2\.0 GB .* vertices="):
        fastsrc.loo(sparse_blockmodel(50_000)[0], np.arange(50_000) % 5000)


@ignore_advice
@pytest.mark.parametrize("method", ["screen", "l1", "spread", "lssvm", "linear"])
def test_many_classes_take_at_most_twice_their_scores(method):
    X, y = sparse_blockmodel(12_000)[0], {i: i for i in range(600)}
    options = {"s": 2} if method == "l1" else {}
    model = fastsrc.fit(
        X[:, :50] if method == "linear" else X,
        y,
        method,
        **options,
        kind="features" if method == "linear" else "graph",
    )
    model.predict_vertices([700])
    tracemalloc.start()
    scores = model.predict_vertices(n_jobs=1).scores
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * scores.nbytes
