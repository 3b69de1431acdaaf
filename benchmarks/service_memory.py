"""The peak memory of a model in service: ``python -m benchmarks.service_memory``."""

import tempfile
from pathlib import Path

from benchmarks.documents import publish
from benchmarks.processes import PEAK, python

START = """
import numpy as np, pandas as pd, fastsrc
from concurrent.futures import ThreadPoolExecutor
from tests.datasets import sparse_blockmodel
rng = np.random.default_rng(0)
"""
SAVE = """
A, y = sparse_blockmodel({n})
shops = [f"shop {{k}}" for k in rng.integers({n} // 2, size={n})]
table = pd.DataFrame({{"shop": shops, "age": rng.normal(y)}})
fastsrc.fit(A, dict(enumerate(y[: {n} // 5])), features=table).save({path!r}, calibrate={n} > 1000)
"""
FIT = """
A, y = fastsrc.simulate.sbm({n}, (10 + 10 * np.eye(5)) / {n}, [0.2] * 5, directed=False, rng=0)
fastsrc.fit(A, dict(enumerate(y[: 4 * {n} // 5]))).save({path!r}, calibrate={n} > 1000)
"""
SERVE = """
model = fastsrc.load({path!r})
links = [{{f"new {{i}}": rng.integers({n}, size=12).tolist()}} for i in range(10 * {n} // 3)]
with ThreadPoolExecutor(12) as threads:
    list(threads.map(model.predict_new, links[:12]))
batch = {{name: ends for each in links for name, ends in each.items()}}
for i in range(1, int({linked} * len(batch))):
    batch[f"new {{i}}"].append(f"new {{rng.integers(i)}}")
model.predict_new(batch)
"""


def table(saved=20_000, served=3000):
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder) / "model.fastsrc")
        saving = python(START + SAVE.format(n=saved, path=path) + PEAK)[0]
        python(START + FIT.format(n=served, path=path))
        serving, few_linked, all_linked = (
            python(START + SERVE.format(n=served, path=path, linked=share) + PEAK)[0]
            for share in (0, 0.03, 1)
        )
    jobs = {
        f"`fit` and `save`: {saved:,} vertices, a column of {saved // 2:,} categories": saving,
        f"`load` a blend of {served:,} vertices, twelve threads' first calls, "
        f"then {10 * served // 3:,} new vertices at once": serving,
        "the same, where 3% of those are linked to each other": few_linked,
        "the same, where all are": all_linked,
    }
    return "models", "memory", ("job", "peak, GB"), [[k, f"{v / 1e9:.2f}"] for k, v in jobs.items()]


if __name__ == "__main__":
    publish(*table())
