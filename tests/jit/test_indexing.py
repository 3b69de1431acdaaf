"""Kernels skip the test for a negative index, and bounds checks still catch one."""

import numba
import numpy as np
import pytest

from fastsrc._jit.gate import USES_INTERNALS

pytestmark = pytest.mark.skipif(not USES_INTERNALS, reason="rests on Numba's internals")


def test_only_a_constant_index_counts_from_the_end():
    from fastsrc._jit.shortcuts import EntryCompiler

    @numba.njit(pipeline_class=EntryCompiler, boundscheck=True)
    def swap_with_last(table, i, j):
        table[i, j], table[-1, -1] = table[-1, -1], table[i][j]

    table = np.arange(4.0).reshape(2, 2)
    swap_with_last(table, 0, 1)
    assert table.tolist() == [[0, 3], [2, 1]]
    with pytest.raises(IndexError):
        swap_with_last(table, 0, -1)
