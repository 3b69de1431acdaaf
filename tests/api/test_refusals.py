"""Bad arguments to the calls that build on leave-one-out."""

import numpy as np
import pytest

import fastsrc


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("loo_curve", {"param": "s", "values": []}, "empty"),
        ("loo_curve", {"param": "C", "values": [1]}, "'s', 'ridge'"),
        ("loo_curve", {"param": "s", "values": [0]}, "at least 1"),
        ("compare", {"methods": []}, "empty"),
        ("compare", {"methods": ["l1", fastsrc.L1(s=2)]}, "repeated"),
        ("explain", {"vertex": 9}, "no such vertex"),
        ("explain", {"vertex": -1, "method": "svm"}, "no such vertex"),
        ("loo", {"method": "auto", "candidates": []}, "empty"),
        ("loo", {"method": "auto", "candidates": [{"method": "auto"}]}, "itself"),
    ],
)
def test_bad_input(name, options, message):
    with pytest.raises(ValueError, match=message):
        getattr(fastsrc, name)(np.ones((4, 4)), [0, 1, 0, 1], **options)
