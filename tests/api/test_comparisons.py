"""Several methods on the same vertices."""

import numpy as np
from numpy.testing import assert_allclose
from scipy import stats

import fastsrc
from tests.datasets import load_graph
from tests.helpers import ignore_advice

pytestmark = ignore_advice


def test_compare():
    A, y = load_graph("sbm_80")
    table = fastsrc.compare(A, y, ["screen", fastsrc.OMP(s=2), {"method": "lssvm", "loops": "add"}])
    wrong = {
        "screen": fastsrc.loo(A, y).predicted != y,
        "omp": fastsrc.loo(A, y, "omp", s=2).predicted != y,
        "lssvm": fastsrc.loo(A, y, "lssvm", loops="add").predicted != y,
        "spread": fastsrc.loo(A, y, "spread").predicted != y,
    }
    votes, sizes = A @ np.eye(3)[y], np.bincount(y) - np.eye(3)[y]
    wrong["largest_class"], wrong["neighbour_vote"] = (
        s.argmax(axis=1) != y for s in (sizes, 100 * votes + sizes)
    )
    assert table.errors == {name: each.mean() for name, each in wrong.items()}
    for name, each in wrong.items():
        interval = stats.binomtest(int(each.sum()), 80).proportion_ci(method="wilson")
        assert_allclose(table.intervals[name], interval)
        differ = each != wrong[table.best]
        p = (
            stats.binomtest(int(each[differ].sum()), int(differ.sum())).pvalue
            if differ.any()
            else 1
        )
        assert_allclose(table.p_values[name], p)
    assert len(repr(table).splitlines()) == 7


def test_without_a_graph_the_nearest_atoms_vote():
    X, y = np.r_[0:6, 20:26][:, None] * 1.0, [0] * 6 + [1] * 6
    for A, kind in [(X, "features"), (X @ X.T, "kernel")]:
        assert fastsrc.compare(A, y, ["lssvm"], kind=kind).errors["neighbour_vote"] == 0
