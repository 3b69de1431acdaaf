"""What a new vertex and a saved file cost, beside the fit: ``python -m benchmarks.serving``."""

import tempfile
import time
import warnings
from pathlib import Path

import numpy as np

import fastsrc
from benchmarks.documents import publish
from tests.datasets import load_graph, sample, sparse_blockmodel

NEW = 50


def timed(call, *arguments):
    start = time.perf_counter()
    return call(*arguments), time.perf_counter() - start


def costs(A, y, method):
    """With a fifth of the vertices labelled. The last few arrive one at a time."""
    n = len(y) - NEW
    known = {i: y[i] for i in sample(n, n // 5).tolist()}
    model, fit = timed(fastsrc.fit, A[:n, :n], known, method)
    links = [{"new": A[[i], :n].indices.tolist()} for i in range(n, len(y))]
    first, *later = (timed(model.predict_new, each)[1] for each in links)
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder) / "model.fastsrc", calibrate=False)
        size, load = path.stat().st_size, timed(fastsrc.load, path)[1]
    each = np.median(later)
    cells = f"{fit:.3f}", f"{1e3 * first:.0f}", f"{1e3 * each:.1f}", f"{fit / each:.0f}"
    return *cells, f"{size / 1e6:.1f}", f"{load:.2f}"


def table(sizes=(20_000, 200_000), methods=("blend", "lssvm", "screen", "l1")):
    for method in methods:
        costs(*sparse_blockmodel(1500), method)  # loads the kernels
    rows = [(f"facebook_pages, {m}", *costs(*load_graph("facebook_pages"), m)) for m in methods]
    rows += [(f"{n:,} simulated, blend", *costs(*sparse_blockmodel(n), "blend")) for n in sizes]
    header = "graph and method", "fit, s", "first new vertex, ms", "each later one, ms"
    return "models", "costs", (*header, "fit / later one", "file, MB", "load, s"), rows


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    publish(*table())
