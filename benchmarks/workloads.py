"""The workloads that benchmarks run on."""

import numpy as np
from scipy import sparse

from tests.datasets import load_features, load_graph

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


def patches() -> tuple[np.ndarray, np.ndarray]:
    """256 atoms and 10,000 queries: the middle 8 × 8 pixels of digits, centred, at unit norm."""
    X = load_features("usps")[0].reshape(-1, 16, 16)[:, 4:12, 4:12].reshape(-1, 64).astype(float)
    X -= X.mean(axis=1, keepdims=True)
    norms = np.linalg.norm(X, axis=1, keepdims=True)
    X = np.random.default_rng(0).permutation(X[norms[:, 0] > 0] / norms[norms[:, 0] > 0])
    return X[:256], X[256:10_256]
