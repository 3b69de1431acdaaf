"""The blend on large graphs. Each run is a fresh process."""

import pytest

from benchmarks.processes import PEAK, needs_proc, python
from tests.datasets import shared_file

pytestmark = needs_proc

SCRIPT = """
import runpy, time, numpy as np, fastsrc
from tests.datasets import load_attributed
{load}
fastsrc.predict_vertices(A[:900, :900], dict(enumerate(y[:{few}])), "blend", features=X[:900])
fastsrc.backend.warmup(["screen", "regression"])
start = time.perf_counter()
result = fastsrc.predict_vertices(A, known, "blend", features=X, unlabeled=-1, n_jobs={threads})
print(time.perf_counter() - start, np.mean(result.predicted == y[result.vertices]))
"""
DRAWN = """A, X, y = runpy.run_path({file!r})["citation_like"]({size})
known = np.where(np.arange(len(y)) % 2, -1, y)"""
REAL = """A, X, y, masks = load_attributed({size!r})
known = np.where(masks["train"][0], y, -1)"""

CASES = [
    ("tolokers", 1),
    ("amazon_photo", 1),
    (100_000, 1),
    (170_000, 1),
    (170_000, 2),
    (1_000_000, 1),
]


@pytest.mark.parametrize(("size", "threads"), CASES)
def test_blend(size, threads, benchmark, quick, long):
    if quick and threads == 1:
        pytest.skip("a quick run takes one case")
    file = str(shared_file("cases/large_graph.py"))
    load = (REAL if isinstance(size, str) else DRAWN).format(file=file, size=900 if quick else size)
    code = SCRIPT.format(load=load, threads=threads, few=20 if quick else 300) + PEAK
    benchmark.group, runs = "blend", []
    rounds = 1 if quick or size == 1_000_000 else 3
    benchmark.pedantic(lambda: runs.append(python(code)), rounds=rounds)
    seconds, accuracy, peak = sorted(runs)[len(runs) // 2]
    benchmark.extra_info.update(
        case=f"{size} {threads}", seconds=seconds, accuracy=accuracy, bytes=peak
    )
    assert accuracy > (0.35 if quick else 0.65)
