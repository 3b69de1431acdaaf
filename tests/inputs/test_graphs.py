"""The readings of a graph."""

import numpy as np
import pytest

import fastsrc
from tests.helpers import assert_same, awkward_graph, ignore_advice
from tests.reference import naive

pytestmark = ignore_advice


@pytest.mark.parametrize("hops", [1, 3])
def test_damped_hubs_and_hops(hops):
    A, y = awkward_graph(np.random.default_rng(5))
    rows = naive.read_graph(A, loops="add")
    rows /= np.sqrt(np.outer(abs(rows).sum(axis=1), abs(rows).sum(axis=0)))
    result = fastsrc.loo(A, y, ridge=1, loops="add", hubs="damp", hops=hops)
    assert_same(result, fastsrc.loo(np.linalg.matrix_power(rows, hops), y, ridge=1))
