"""The memory that leave-one-out takes with many classes."""

import numpy as np
import pytest

import fastsrc
from tests.datasets import sparse_blockmodel
from tests.helpers import traced

SIZES = {"svm": (3000, 400)} | dict.fromkeys(("screen", "spread", "regression"), (20_000, 4000))


@pytest.mark.parametrize("method", SIZES)
def test_peak(method, benchmark, quick, long, compiled):
    n, n_classes = (size // 20 if quick else size for size in SIZES[method])
    A, y = sparse_blockmodel(n)[0], np.arange(n) % n_classes
    # Anything else that a fit leaves behind would loosen the bound, so take the smaller of two.
    model = min(traced(lambda: fastsrc.fit(A, y, method, n_jobs=1))[1] for _ in range(2))
    benchmark.group = "many classes"
    result, _, peak = benchmark.pedantic(traced, (lambda: fastsrc.loo(A, y, method, n_jobs=2),))
    benchmark.extra_info.update(case=method, scores=result.scores.nbytes, model=model, peak=peak)
    assert result.scores.shape == (n, n_classes)
