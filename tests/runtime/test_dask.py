"""Chunks on a Dask cluster."""

import contextlib
import os

import numpy as np
import pytest
from dask.sizeof import sizeof
from distributed import Client, LocalCluster

import fastsrc
from fastsrc._runtime import scheduler
from tests.datasets import load_graph, sparse_blockmodel
from tests.helpers import assert_same


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, processes=True, **options) as cluster, Client(cluster) as client:
        yield client


@pytest.mark.parametrize("method", ["screen", "l1", "omp"])
def test_a_cluster_gives_identical_results(method, client, capsys, monkeypatch):
    monkeypatch.setattr(scheduler, "_SHORTEST_CHUNK", 1e-4)
    A, y = load_graph("sbm_300")
    expected = fastsrc.loo(A, y, method)
    assert_same(fastsrc.loo(A, y, method, client=client, progress=True), expected, atol=0)
    assert "300/300" in capsys.readouterr().err


@pytest.mark.parametrize("method", ["auto", "blend"])
def test_a_cluster_divides_the_members_or_the_folds(method, client, monkeypatch):
    sent, scatter = [], client.scatter
    monkeypatch.setattr(client, "scatter", lambda job, **k: sent.append(job) or scatter(job, **k))
    A, y = load_graph("sbm_80")
    options = {"features": np.random.default_rng(0).normal(size=(80, 2)) + y[:, None]}
    for call, vertices in ((fastsrc.predict_vertices, None), (fastsrc.loo, range(4))):
        results = (
            call(
                A + A.T > 0,
                dict(enumerate(y[:60])),
                method,
                vertices=vertices,
                client=each,
                **options,
            )
            for each in (client, None)
        )
        assert_same(*results, atol=0)
    assert [len(job.items) > 1 for job in sent if hasattr(job, "items")] == [True, True]


@pytest.mark.parametrize("victims", [1, 2])
def test_workers_that_die_cost_only_their_chunks(victims, client, monkeypatch):
    A, y = load_graph("sbm_1500")
    expected, finished = fastsrc.loo(A, y), []
    client.wait_for_workers(2)
    before = client.run(os.getpid)

    @contextlib.contextmanager
    def kill_after_the_first_chunk(progress, total):
        def advance(count):
            if progress is True:
                for pid in [] if finished else list(before.values())[:victims]:
                    os.kill(pid, 9)
                finished.append(count)

        yield advance

    monkeypatch.setattr(scheduler, "progress_bar", kill_after_the_first_chunk)
    assert_same(fastsrc.loo(A, y, client=client, progress=True), expected, atol=0)
    assert len(finished) > 2
    assert sum(finished) == 1500


def test_a_client_is_checked(client):
    with pytest.raises(TypeError, match="Client"):
        fastsrc.loo(np.ones((2, 2)), [0, 1], client="tcp://127.0.0.1:8786")
    with pytest.raises(ValueError, match="one machine"):
        fastsrc.loo(np.ones((2, 2)), [0, 1], "svm", client=client)


@pytest.mark.slow
def test_an_adaptive_cluster_is_waited_for():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    A, y = load_graph("sbm_50")
    with LocalCluster(n_workers=0, **options) as cluster, Client(cluster) as client:
        cluster.adapt(minimum=0, maximum=1, interval="100ms", wait_count=100)
        assert_same(fastsrc.loo(A, y, client=client), fastsrc.loo(A, y), atol=0)


def test_dask_knows_the_size_of_a_job(client, monkeypatch):
    sizes, scatter = [], client.scatter
    monkeypatch.setattr(
        client,
        "scatter",
        lambda job, **options: sizes.append(sizeof(job)) or scatter(job, **options),
    )
    A, y = sparse_blockmodel(3000)
    fastsrc.loo(A, y, client=client)
    assert 24 * A.nnz < sizes[0] < 48 * A.nnz
