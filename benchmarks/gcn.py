"""The blend beside PyTorch Geometric's GCN (extra "gcn"): ``python -m benchmarks.gcn``."""

import json
import time
import warnings

import numpy as np
import torch
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import normalize, scale
from torch_geometric.nn.models import GCN
from torch_geometric.utils import to_torch_csr_tensor

import fastsrc
from benchmarks.attributed import one_split
from benchmarks.documents import publish
from fastsrc._runtime.scheduler import Scheduler
from tests.datasets import load_attributed, shared_file

EPOCHS = 200


def gcn_split(A, X, y, train, val, test, metric):
    """The best epoch's metric on the validation labels and on the test labels, and the seconds."""
    start = time.perf_counter()
    torch.manual_seed(0)
    edges = to_torch_csr_tensor(torch.tensor(np.array(A.nonzero()), dtype=torch.long), size=A.shape)
    x, labels = torch.tensor(X, dtype=torch.float32), torch.tensor(y, dtype=torch.long)
    model = GCN(x.shape[1], 64, 2, int(y.max()) + 1, dropout=0.5, cached=True)
    optimiser = torch.optim.Adam(model.parameters(), lr=0.01, weight_decay=5e-4)

    def score(p, mask):
        mask = mask & (y >= 0)
        return (
            roc_auc_score(y[mask], p[mask, 1])
            if metric == "auc"
            else np.mean(p[mask].argmax(1) == y[mask])
        )

    best, best_p = -1, None
    for _ in range(EPOCHS):
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(model.train()(x, edges)[train], labels[train]).backward()
        optimiser.step()
        with torch.no_grad():
            p = model.eval()(x, edges).softmax(dim=1).numpy()
        if (value := score(p, val)) > best:
            best, best_p = value, p
    return best, 100 * score(best_p, test), time.perf_counter() - start


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    torch.set_num_threads(Scheduler().n_threads)
    A, y = fastsrc.simulate.sbm(400, [[0.1, 0.02], [0.02, 0.1]], [0.5, 0.5], rng=0)
    fastsrc.evaluate(A, y, "blend", features=np.eye(400), test=range(100))  # loads what it needs
    rows = []
    for name, facts in json.loads(shared_file("data/attributed/index.json").read_text()).items():
        (A, X, y, masks), metric = load_attributed(name), facts["metric"]
        train, val, test = (each[0] for each in masks.values())
        blend, _, seconds = one_split(A, X, y, train, test, metric)
        _, gcn, its_seconds = max(
            gcn_split(A, scaled, y, train, val, test, metric)
            for scaled in (X, normalize(X, "l1"), scale(X.astype(float)))
        )
        figures = (
            f"{blend:.1f}",
            f"{gcn:.1f}",
            f"{blend - gcn:+.1f}",
            f"{seconds:.1f}",
            f"{its_seconds:.1f}",
        )
        rows.append((f"{name}, {metric.replace('auc', 'AUC')}", *figures))
    publish(
        "accuracy",
        "gcn",
        ("graph", "blend", "GCN", "difference", "blend, seconds", "GCN, seconds"),
        rows,
    )
