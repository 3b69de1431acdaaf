"""Reasons from a model that is there, and how it serves threads, batches and forks."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import fastsrc
from fastsrc._ensembles.blend import Blend
from fastsrc._features.base import Features
from fastsrc._methods.spread import FittedSpread
from fastsrc._runtime import memory
from fastsrc._training import requests
from tests.datasets import planted
from tests.helpers import assert_same, ignore_advice, run_python

pytestmark = ignore_advice

Y, RNG = np.arange(90) % 3, np.random.default_rng(0)
A, KNOWN = planted(Y, 0.15, 0.04), dict(enumerate(Y[:60]))
A[89] = A[:, 89] = 0
TABLE = pd.DataFrame({"noise": RNG.normal(size=90), "amount": RNG.normal(4 * (Y == 1))})


@cache
def blend(has_table=True):
    return fastsrc.fit(A, KNOWN, features=TABLE if has_table else None)


@pytest.mark.parametrize("has_table", [False, True])
@pytest.mark.parametrize("vertex", [7, 61, 62, 89])
def test_the_supports_and_the_base_rate_add_up_to_the_log_odds(vertex, has_table):
    model = blend(has_table)
    why, result = (
        model.explain(vertex),
        (model.loo if vertex < 60 else model.predict_vertices)([vertex]),
    )
    p = result.probabilities.max()
    assert why.base_rate + sum(m["support"] for m in why.members) == pytest.approx(
        np.log(p / (1 - p))
    )
    assert abs(why.base_rate - np.log(1 / 2)) < 1


def test_a_loaded_model_explains_without_a_fit(monkeypatch):
    expected = fastsrc.explain(A, KNOWN, 61, features=TABLE)
    blend().save("m.fastsrc", calibrate=False)
    monkeypatch.delattr(Blend, "_learn")
    why = fastsrc.load("m.fastsrc").explain(61)
    assert why.atoms.tolist() == expected.atoms.tolist()
    assert_allclose(why.coef, expected.coef, atol=1e-6)
    assert [*why.columns] == ["amount", "noise"]
    assert "amount" in repr(why)


def test_short_reasons():
    result = blend().predict_vertices(reasons=True)
    assert np.mean(["amount is high" in each for each in result.reasons[Y[60:] == 1]]) > 0.8
    assert result.to_dict()["reason"] == result.reasons.tolist()
    new = blend(False).predict_new({"a": [0, 3, 6, 1], "b": []}, reasons=True)
    assert new.reasons.tolist() == [
        "3 of 4 labelled neighbours are 0 (0, 3)",
        "no evidence, so a guess",
    ]
    assert blend().predict_vertices([], reasons=True).reasons.tolist() == []


def test_reasons_name_categories_and_words():
    words = [f"{['red', 'blue', 'old'][k]} no{i}" for i, k in enumerate(Y)]
    table = pd.DataFrame(
        {"note": words, "town": np.where((Y == 0) & (RNG.random(90) < 0.8), "Lyon", "Oslo")}
    )
    reason = fastsrc.predict(
        table, Y, table[:1].assign(town="Lyon"), "regression", reasons=True
    ).reasons[0]
    assert "note has red" in reason


def test_a_large_batch_goes_in_chunks(monkeypatch):
    links = A[:9] * (np.arange(9) != 7)[:, None]
    whole = blend().predict_new(links, TABLE[:9])
    monkeypatch.setattr(requests, "_MOST_NEW_ENTRIES", 0)
    monkeypatch.setattr(requests, "_FEWEST_NEW_ROWS", 4)
    assert_same(blend().predict_new(links, TABLE[:9]), whole)


def test_threads_prepare_a_loaded_model_once(monkeypatch):
    fastsrc.fit(A, KNOWN, "spread").save("m.fastsrc", calibrate=False)
    model, calls, sums = fastsrc.load("m.fastsrc"), [], FittedSpread._sums

    def slowly(*arguments, **keywords):
        calls.append(time.sleep(0.05))
        return sums(*arguments, **keywords)

    monkeypatch.setattr(FittedSpread, "_sums", slowly)
    with ThreadPoolExecutor(6) as threads:
        list(threads.map(model.predict_new, [{"new": [1]}] * 6))
    assert len(calls) == 1


def test_saving_makes_no_further_features(monkeypatch):
    X = (RNG.random((90, 400)) < 0.05) * 1.0
    model = fastsrc.fit(A, KNOWN, "regression", features=X, view="topics", depth=2)
    with monkeypatch.context() as patch:
        patch.delattr(Features, "fitted")
        model.save("m.fastsrc", calibrate=False)
    assert_same(fastsrc.load("m.fastsrc").predict_vertices(), model.predict_vertices())


def test_load_refuses_only_what_would_not_fit(monkeypatch):
    fastsrc.fit(X := RNG.integers(9, size=(90, 2000)) * 1.0, Y, "screen", kind="features").save(
        "m.fastsrc", calibrate=False
    )
    monkeypatch.setattr(memory, "machine_bytes", lambda: 1.2 * X.nbytes)
    assert len(fastsrc.load("m.fastsrc").vertices) == 90
    monkeypatch.setattr(memory, "machine_bytes", lambda: 0.8 * X.nbytes)
    with pytest.raises(MemoryError, match="loading"):
        fastsrc.load("m.fastsrc")


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(os, "fork"), reason="it forks")
def test_loaded_trees_answer_after_a_fork(tmp_path):
    fastsrc.fit(TABLE.to_numpy(), Y, "trees", kind="features").save("m.fastsrc", calibrate=False)
    code = f"""
import os, signal, fastsrc
model = fastsrc.load({str(tmp_path / "m.fastsrc")!r})
if not os.fork():
    signal.alarm(60)
    again = fastsrc.load({str(tmp_path / "m.fastsrc")!r})
    os._exit(len({{each.predict([[0, 4]]).predicted[0] for each in (model, again)}}) - 1)
raise SystemExit(os.wait()[1] != 0)
"""
    assert run_python("-c", code, OMP_NUM_THREADS="4").returncode == 0
