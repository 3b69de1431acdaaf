"""A sparse code's concentration, as the measure behind typicality."""

import numpy as np
import pytest
from scipy.stats import mannwhitneyu

import fastsrc
from tests.datasets import load_features


def auc_and_false_alarms(X, y, is_atom, is_known, method):
    typicality = fastsrc.predict(
        X[is_atom], y[is_atom], X[~is_atom], method, novelty=True
    ).typicality
    known, strangers = typicality[is_known[~is_atom]], typicality[~is_known[~is_atom]]
    return mannwhitneyu(known, strangers)[0] / len(known) / len(strangers), np.mean(known <= 0.1)


def test_it_notices_another_subspace_where_distances_do_not():
    rng, y = np.random.default_rng(0), np.arange(720) % 12
    # As with the lighting of faces, what all the classes share decides the distances.
    own = np.einsum("ij,ijk->ik", rng.normal(size=(720, 3)), rng.normal(size=(12, 3, 150))[y])
    X = own + 1.5 * rng.normal(size=(720, 8)) @ rng.normal(size=(8, 150))
    is_atom = (y < 8) & (np.arange(720) < 180)
    (auc, alarms), (by_distance, _) = (
        auc_and_false_alarms(X, y, is_atom, y < 8, method) for method in ("l1", "lssvm")
    )
    assert auc > by_distance + 0.1
    assert alarms < 0.2


@pytest.mark.slow
@pytest.mark.shared
def test_half_of_the_people_are_unknown():
    (X, y), rng = load_features("yaleb"), np.random.default_rng(0)
    is_known = np.isin(y, rng.permutation(np.unique(y))[:19])
    auc, alarms = auc_and_false_alarms(X, y, is_known & (rng.random(len(y)) < 0.5), is_known, "l1")
    assert auc > 0.93
    assert 0.05 < alarms < 0.15
