"""The status "no_evidence"."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import fastsrc
from fastsrc._methods.names import METHODS
from tests.datasets import planted
from tests.helpers import ignore_advice

pytestmark = ignore_advice

Y = np.arange(40) % 2
# Two blocks, an island of three, a vertex alone, and a pair.
A = sparse.block_diag([planted(Y, 0.7, 0.2), 1 - np.eye(3), [[0]], 1 - np.eye(2)], "csr")
KNOWN = dict(enumerate(Y[:31])) | {44: 1}


@pytest.mark.parametrize("has_words", [False, True])
@pytest.mark.parametrize("method", METHODS)
def test_a_vertex_that_nothing_links_to_a_label(method, has_words):
    words = (np.random.default_rng(0).random((46, 120)) < 0.1) * (np.arange(46) < 40)[:, None]
    options = {"features": words} if has_words else {}
    result = fastsrc.predict_vertices(A, KNOWN, method, vertices=range(31, 44), **options)
    assert result.vertices[result.status == "no_evidence"].tolist() == [40, 41, 42, 43]
    assert fastsrc.loo(A, KNOWN, method, vertices=[44], **options).status[0] == "no_evidence"


@pytest.mark.parametrize(
    "method", [name for name in METHODS if name not in ("screen", "l1", "omp")]
)
def test_the_neighbour_of_a_label_has_evidence(method):
    assert fastsrc.predict_vertices(A, KNOWN, method, vertices=[45]).status[0] != "no_evidence"


@pytest.mark.parametrize("method", ["auto", "blend"])
def test_even_where_the_members_need_a_shared_neighbour(method):
    result = fastsrc.predict_vertices(A, KNOWN, method, vertices=[45, 43], candidates=[{"s": 5}])
    assert (result.status == "no_evidence").tolist() == [False, True]


def test_a_blend_guesses_by_the_shares_of_the_labels():
    result = fastsrc.predict_vertices(A, KNOWN | {31: 0, 33: 0}, "blend", vertices=[43])
    assert result.probabilities[0] == pytest.approx(np.array([19, 17]) / 36)


@pytest.mark.parametrize("method", ["auto", "blend"])
def test_a_far_vertex_has_evidence_where_a_member_reaches_it(method):
    path, candidates = np.eye(6, k=1) + np.eye(6, k=-1), [{"method": "spread"}]
    assert (
        fastsrc.predict_vertices(path, {0: "a", 1: "b"}, method, candidates=candidates).coverage
        == 1
    )


@pytest.mark.parametrize("method", METHODS)
def test_filled_gaps_are_no_evidence(method):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 2)) + 1)
    assert fastsrc.predict_vertices(A, KNOWN, method, features=frame, vertices=[43]).coverage == 0
