"""The tables of docs/relations.md: ``python -m benchmarks.relations``."""

import warnings
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse

import fastsrc
from benchmarks.documents import publish
from benchmarks.serving import timed
from tests.datasets import (
    load_attributed,
    load_graph,
    load_related,
    load_worm,
    sample,
    shared_file,
    simulated_accounts,
)


def drawn(n, draws=3):
    """Splits with a tenth labelled."""
    orders = (np.random.default_rng(seed).permutation(n) for seed in range(draws))
    return [np.split(order, [n // 10]) for order in orders]


def with_noise(A, times=5):
    ends = np.random.default_rng(0).integers(A.shape[0], size=(2, times * A.nnz // 2))
    noise = sparse.csr_array((np.ones(ends.shape[1]), tuple(ends)), A.shape)
    return {"cites": A, "random": (noise + noise.T > 0) * 1.0}


def cases():
    """A name, the graph, its attributes, the labels and the splits."""
    yield "aminer", *load_related("aminer")
    A, X, y, splits = load_related("acm")
    yield "acm", A, None, y, splits
    yield "acm, with its words", A, X, y, splits
    A, X, y, _ = load_attributed("cora")
    for name, table in ("cora", None), ("cora with its words", X):
        yield name, A, table, y, drawn(len(y))
        yield f"{name}, and five times as many random edges", with_noise(A), table, y, drawn(len(y))
    yield "cora's words alone, as things", {"words": sparse.csr_array(X)}, None, y, drawn(len(y))
    A, y = load_graph("facebook_pages")
    names = pd.read_csv(shared_file("data/files/facebook_target.csv"))[["page_name"]]
    yield "facebook_pages", A, None, y, drawn(len(y))
    yield "facebook_pages, with `page_name`", A, names, y, drawn(len(y))


def accuracy(chosen):
    rows = []
    for name, A, X, y, splits in chosen:
        call = partial(fastsrc.evaluate, A, y, features=X)
        runs = [timed(partial(call, train=train, test=test)) for train, test in splits]
        right, seconds = np.mean([(1 - result.error, took) for result, took in runs], axis=0)
        rows.append([name, f"{right:.1%}", f"{seconds:.1f}"])
    return "relations", "accuracy", ("data", "accuracy", "seconds"), rows


def worm(methods=("screen", "blend")):
    graphs, y = load_worm()
    readings = {"screen": {"weighted": False, "direction": "both"}, "blend": {}}
    rows = [
        [name, *(f"{fastsrc.loo_error(A, y, each, **readings[each]):.1%}" for each in methods)]
        for name, A in (graphs | {"both": graphs}).items()
    ]
    return "paper", "two graphs", ("graph", *methods), rows


def growth(sizes=((10_000, 1), (100_000, 1), (10_000, 10))):
    rows = []
    for n, copies in sizes:
        graphs, X, y = simulated_accounts(n)
        for copy in range(1, copies):
            others = simulated_accounts(n, rng=copy)[0]
            graphs |= {f"{name} {copy}": graph for name, graph in others.items()}
        train = sample(n, n // 10)
        result, seconds = timed(partial(fastsrc.evaluate, features=X, train=train), graphs, y)
        precision = result.report().average_precision[1]
        rows.append([f"{n:,}", len(graphs), f"{seconds:.1f}", f"{precision:.2f}"])
    return "relations", "growth", ("accounts", "relations", "seconds", "average precision"), rows


def common_thing(sizes=(20_000, 200_000)):
    accounts, rows = [simulated_accounts(n) for n in sizes], []
    for method in "screen", "l1", "omp":
        fastsrc.backend.warmup([method])
        call = partial(fastsrc.loo_error, method=method, s=10)
        small, large = (timed(call, graphs, y)[1] for graphs, _, y in accounts)
        rows.append([method, f"{small:.2f}", f"{large:.2f}", f"{large / small:.0f}×"])
    return "relations", "common", ("method", *(f"{n:,} accounts" for n in sizes), "ratio"), rows


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    growth([(2000, 1)])  # loads the kernels
    publish(*accuracy(cases()))
    publish(*worm())
    publish(*growth())
    publish(*common_thing())
