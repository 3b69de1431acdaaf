"""The blend on large graphs, beside release 0.2.1. Each run is a fresh process."""

import subprocess
from pathlib import Path

import pytest

from benchmarks.processes import PEAK, needs_proc, python
from tests.datasets import shared_file

pytestmark = needs_proc

RELEASE = "22d0df3"  # 0.2.1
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
    *(
        (size, 1, release)
        for size in (170_000, "tolokers", "amazon_photo")
        for release in (True, False)
    ),
    (170_000, 2, False),
    (100_000, 1, False),
    (1_000_000, 1, False),
]


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """The variables that make Python import the release."""
    folder, root = tmp_path_factory.mktemp("release"), Path(__file__).parents[1]
    archive = subprocess.run(
        ["git", "archive", RELEASE, "fastsrc"], cwd=root, stdout=subprocess.PIPE, check=True
    )
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return {"PYTHONPATH": f"{folder}:{root}", "PYTHONSAFEPATH": "1"}


@pytest.mark.parametrize(("size", "threads", "release"), CASES)
def test_blend(size, threads, release, benchmark, request, quick, long):
    if quick and threads == 1:
        pytest.skip("a quick run takes one case")
    file = str(shared_file("cases/large_graph.py"))
    load = (REAL if isinstance(size, str) else DRAWN).format(file=file, size=900 if quick else size)
    code = SCRIPT.format(load=load, threads=threads, few=20 if quick else 300) + PEAK
    environment, runs = request.getfixturevalue("released") if release else {}, []
    benchmark.group = "blend"
    rounds = 1 if quick or release or size == 1_000_000 else 3
    benchmark.pedantic(lambda: runs.append(python(code, **environment)), rounds=rounds)
    seconds, accuracy, peak = sorted(runs)[len(runs) // 2]
    benchmark.extra_info.update(
        case=f"{size} {threads} {release}", seconds=seconds, accuracy=accuracy, bytes=peak
    )
    assert accuracy > (0.35 if quick else 0.65)
