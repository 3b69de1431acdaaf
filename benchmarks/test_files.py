"""Reading an edge list, beside pandas."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.processes import PEAK, needs_proc, python
from fastsrc.io import read_graph


@needs_proc
@pytest.mark.parametrize("edges", [1_000_000, 10_000_000])
def test_reading(edges, measure, tmp_path, quick, request):
    """A fifth as many vertices as edges. pandas only splits the text; we also build the graph."""
    if edges > 1_000_000:
        request.getfixturevalue("long")
    count, path = edges // 1000 if quick else edges, tmp_path / "edges.csv"
    ends = np.random.default_rng(0).integers(count // 5, size=(count, 2))
    pd.DataFrame(ends, columns=["source", "target"]).to_csv(path, index=False)
    (peak,) = python(f"import fastsrc; fastsrc.io.read_graph({str(path)!r})" + PEAK)
    graph, _ = measure(
        "reading", edges, lambda: read_graph(path), lambda: pd.read_csv(path, dtype=str), bytes=peak
    )
    assert len(graph.ids) == len(np.unique(ends))
