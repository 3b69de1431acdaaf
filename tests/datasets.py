"""The graphs and tables that benchmarks and tests run on."""

import os
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

import fastsrc

SHARED = Path(os.environ.get("FASTSRC_SHARED", Path(__file__).parents[2] / "shared"))
PAPER_V = [[0.3, 0.1, 0.1], [0.1, 0.3, 0.1], [0.1, 0.1, 0.3]]
PAPER_PRIOR = [0.3, 0.4, 0.3]


def shared_file(relative: str) -> Path:
    """A file of the shared data; without it a test skips, or fails in CI."""
    path = SHARED / relative
    if not path.exists():
        report = pytest.fail if os.environ.get("CI") else pytest.skip
        report(f"{relative} is absent: set FASTSRC_SHARED to the folder of the shared data")
    return path


def load_graph(name: str) -> tuple[sparse.csr_array, np.ndarray]:
    """A shared graph, or ``sbm_N`` for the paper's blockmodel on N vertices."""
    if name.startswith("sbm_"):
        return fastsrc.simulate.sbm(int(name[4:]), PAPER_V, PAPER_PRIOR, rng=0)
    if name == "blogcatalog":
        A, _, groups = load_targets(name)
        return A, groups.argmax(axis=1) % 8
    if name == "tolokers":
        A, _, y, _ = load_attributed(name)
        return A, y
    with np.load(shared_file(f"data/graphs/{name}.npz")) as data:
        n = int(data["n"])
        weights = data["weight"] if "weight" in data else np.ones(len(data["row"]))
        A = sparse.csr_array((weights.astype(float), (data["row"], data["col"])), shape=(n, n))
        return A, data["y"] if "y" in data else np.arange(n) % 5


def simple_graph(name):
    """Undirected, unweighted and without loops."""
    A, y = load_graph(name)
    A = ((A + A.T) > 0).astype(float)
    A.setdiag(0)
    A.eliminate_zeros()
    return A, y


def planted(y, inside, across, rng=0) -> np.ndarray:
    """An undirected graph with these chances of an edge inside a class and across two."""
    chance = np.where(np.equal.outer(y, y), inside, across)
    upper = np.triu(np.random.default_rng(rng).random(chance.shape) < chance, 1)
    return (upper | upper.T) * 1.0


def sample(n: int, count: int) -> np.ndarray:
    """A fixed random sample of the vertices."""
    return np.random.default_rng(0).permutation(n)[:count]


def sparse_blockmodel(n: int) -> tuple[sparse.csr_array, np.ndarray]:
    """An undirected blockmodel of five classes and mean degree 10, of which 8 within the class."""
    V = (2.5 + 37.5 * np.eye(5)) / n
    return fastsrc.simulate.sbm(n, V, [0.2] * 5, directed=False, rng=0)


def endless_call(method: str, n: int = 12_000, n_jobs: int = -1):
    """A call that runs for far longer than anyone waits before Ctrl-C."""
    options = {"method": method, "n_jobs": n_jobs}
    if method == "svm":
        rng = np.random.default_rng(0)
        X, y = 1e4 * rng.normal(size=(400, 2)), rng.integers(0, 2, 400)
        options |= {"kind": "features", "kernel": "linear", "max_iter": 10**12}
        return lambda: fastsrc.loo(X, y, **options)
    A, y = sparse_blockmodel(n)
    return lambda: fastsrc.loo(A, y, **options, **({"pad": True} if method == "screen" else {}))


def load_attributed(name: str):
    """A shared graph with attributes: A, X, y, and a dict of masks, each splits × vertices."""
    with np.load(shared_file(f"data/attributed/{name}.npz")) as data:
        n = len(data["y"])
        A = sparse.csr_array((np.ones(len(data["row"])), (data["row"], data["col"])), (n, n))
        return A, data["X"], data["y"], {part: data[part] for part in ("train", "val", "test")}


def load_targets(name: str):
    """A shared graph for another task: A, X or None, and rows of 0 and 1, numbers or cell types."""
    with np.load(shared_file(f"data/targets/{name}.npz")) as data:
        n, weights = int(data["n"]), data.get("weight", np.ones(len(data["row"])))
        A = sparse.csr_array((weights.astype(float), (data["row"], data["col"])), (n, n))
        return A, data.get("X"), next(data[key] for key in ("Y", "value", "y") if key in data)


def load_features(name: str) -> tuple[np.ndarray, np.ndarray]:
    """A shared table of features, and its labels."""
    with np.load(shared_file(f"data/features/{name}.npz")) as data:
        return data["X"], data["y"].astype(int)


def corrupted_faces(count: int):
    """700 faces and their people; and others with half their pixels replaced, and theirs."""
    (X, y), rng = load_features("yaleb"), np.random.default_rng(0)
    atoms, queries = np.split(rng.permutation(len(y))[: 700 + count], [700])
    Q = X[queries].astype(float)
    is_replaced = rng.random(Q.shape).argsort(axis=1) < Q.shape[1] // 2
    Q[is_replaced] = rng.uniform(0, X.max(), is_replaced.sum())
    return X[atoms], y[atoms], Q, y[queries]


def load_related(name: str):
    """Shared papers: a dict of two-mode relations, X or None, y, and (train, test) masks."""
    with np.load(shared_file(f"data/related/{name}.npz")) as data:
        y, A = data["y"], {}
        for relation in data["relations"].tolist():
            papers, things = data[relation].T
            shape = len(y), things.max() + 1
            A[relation] = sparse.csr_array((np.ones(len(papers)), (papers, things)), shape)
        return A, data.get("X"), y, list(zip(data["train"], data["test"], strict=True))


def load_worm():
    """The worm's gap junctions and chemical synapses, on the same 253 neurons."""
    (gap, y), (chemical, _) = load_graph("celegans_gap_253"), load_graph("celegans_chem_253")
    return {"gap": gap, "chemical": chemical}, y


def simulated_accounts(n: int, rare=0.03, rng=0):
    """Payments, shared devices and a table for n accounts, of which the rare class is 1.

    Frauds pay each other a little more often, and crowd on a few devices. One device is everyone's.
    """
    rng = np.random.default_rng(rng)
    y = (rng.random(n) < rare).astype(int)
    frauds, payers = np.flatnonzero(y), np.repeat(np.arange(n), 3)
    is_inside = (y[payers] == 1) & (rng.random(3 * n) < 0.25)
    payees = np.where(is_inside, rng.choice(frauds, 3 * n), rng.integers(n, size=3 * n))
    pays = sparse.csr_array((rng.lognormal(3, 1, 3 * n), (payers, payees)), (n, n))
    own = np.where(
        y & (rng.random(n) < 0.5), rng.integers(n // 200 + 1, size=n), rng.integers(n // 2, size=n)
    )
    ends = np.tile(np.arange(n), 2), np.append(own, np.full(n, n // 2))
    devices = sparse.csr_array((np.ones(2 * n), ends), (n, n // 2 + 1))
    X = rng.normal(size=(n, 4)) + np.outer(y, [1.2, 0, 0, 0])
    return {"pays": pays, "device": devices}, X, y
