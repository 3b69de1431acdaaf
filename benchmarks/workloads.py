"""The workloads that benchmarks run on."""

import numpy as np
from scipy import sparse

from tests.datasets import load_graph, shared_file

WORKLOADS = ["celegans_gap_253", "wikipedia_unlabelled", "cora", "sbm_300", "sbm_2000"]
# Graphs with hubs, and how many of each one's vertices are timed.
HUBS = {"github": 200, "facebook_pages": 1000, "blogcatalog": 100, "tolokers": 50, "pubmed": 1000}


def default_s(n: int) -> int:
    """The sparsity level for leave-one-out on n labelled vertices."""
    return int((n - 1) / np.log(n - 1))


def sized_graph(name: str, quick: bool) -> tuple[sparse.csr_array, np.ndarray]:
    """A graph, or its first 150 vertices for a quick run."""
    A, y = load_graph(name)
    return (A[:150, :150], y[:150]) if quick else (A, y)


def load_features(name: str) -> tuple[np.ndarray, np.ndarray]:
    """A shared table of features, and its labels."""
    with np.load(shared_file(f"data/features/{name}.npz")) as data:
        return data["X"], data["y"].astype(int)
