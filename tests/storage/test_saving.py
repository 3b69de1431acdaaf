"""A saved model answers as it did, and any other file is refused."""

import io
import json
import pickle
import zipfile
from datetime import date
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

import fastsrc
from fastsrc._ensembles import blend, ensemble
from fastsrc._methods.names import METHODS
from fastsrc._solvers.boosting import Booster
from fastsrc._solvers.kernel_machines import batches
from fastsrc._solvers.ridge.dual import Dual
from fastsrc._solvers.ridge.primal import Primal
from tests.datasets import planted
from tests.helpers import assert_same, ignore_advice

pytestmark = ignore_advice

Y = np.arange(90) % 3
A, KNOWN = planted(Y, 0.2, 0.04), dict(enumerate(Y[:60]))
PROMISES = {"confidence": 0.8, "max_error": 0.3, "novelty": True}


def people(count, seed=0):
    rng = np.random.default_rng(seed)
    age = np.where(np.arange(count) == 1, np.nan, rng.normal(size=count) + Y[:count])
    joined = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=count), "D")
    return pd.DataFrame({"age": age, "town": rng.choice(list("uvw"), count), "joined": joined})


def words(count, seed=0):
    return sparse.csr_array((np.random.default_rng(seed).random((count, 400)) < 0.05) * 1.0)


def reloaded(model, **options):
    model.save("model.fastsrc", **options)
    return fastsrc.load("model.fastsrc")


def forbid_fitting(monkeypatch):
    for owner, name in [(Dual, "solve"), (Primal, "solve"), (Booster, "fit"), (batches, "solve")]:
        monkeypatch.setattr(owner, name, None)
    monkeypatch.setattr(ensemble, "MemberFits", None)


def assert_same_promises(result, other):
    assert_same(result, other)
    for name in ("vertices", "sets", "answered", "typicality"):
        assert_array_equal(getattr(result, name), getattr(other, name))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("attributes", [None, people, words])
def test_a_graphs_model_answers_alike_without_fitting(method, attributes, monkeypatch):
    old, new = (attributes(90), attributes(2, 1)) if attributes else (None, None)
    model = fastsrc.fit(A, KNOWN, method, features=old)

    def answers(model):
        links = {"p": [0, 3, 70], "q": {1: 2.0}}
        return model.predict_vertices(**PROMISES), model.predict_new(links, new, **PROMISES)

    expected = answers(model)
    model.save("model.fastsrc")
    forbid_fitting(monkeypatch)
    loaded = fastsrc.load("model.fastsrc")
    for result, other in zip(answers(loaded), expected, strict=True):
        assert_same_promises(result, other)
        assert (result.method, result.preparation) == (other.method, other.preparation)
    loaded.save("again.fastsrc")
    assert_same(fastsrc.load("again.fastsrc").predict_vertices(), expected[0])


@pytest.mark.parametrize("method", [name for name in METHODS if name != "spread"])
def test_a_tables_model(method):
    model = fastsrc.fit(people(90), Y, method, kind="features")
    loaded, Q = reloaded(model, calibrate=False), people(9, 1).iloc[:, ::-1]
    assert_same_promises(loaded.predict(Q, **PROMISES), model.predict(Q, **PROMISES))
    assert_same(loaded.loo([0, 1]), model.loo([0, 1]))


@pytest.mark.parametrize("method", ["svm", "lssvm", "blend"])
def test_a_kernels_model(method):
    model, Q = fastsrc.fit(A @ A, Y, method, kind="kernel"), A[:5] @ A
    assert_same_promises(reloaded(model).predict(Q, **PROMISES), model.predict(Q, **PROMISES))


@pytest.mark.parametrize(
    "make",
    [
        int,
        str,
        np.uint8,
        lambda i: i / 4,
        lambda i: (i, "a"),
        lambda i: 2**70 + i,
        lambda i: f"={i}\0é\0",
        lambda i: bytes([i, 0]),
        lambda i: Decimal(i) / 10,
        lambda i: date(2000 + i, 1, 1),
        lambda i: pd.Timestamp(2000 + i, 1, 1),
    ],
)
def test_ids_and_labels_keep_their_types(make):
    graph = fastsrc.io.Graph(sparse.csr_array(A), [make(i) for i in range(90)])
    model = fastsrc.fit(graph, {make(i): make(int(k)) for i, k in KNOWN.items()}, "screen")
    result, expected = reloaded(model).predict_vertices(), model.predict_vertices()
    for name in ("vertices", "predicted", "classes"):
        assert repr(getattr(result, name).tolist()) == repr(getattr(expected, name).tolist())


def test_later_defaults_do_not_change_it(monkeypatch):
    model = fastsrc.fit(A, KNOWN, "blend")
    model.save("model.fastsrc")
    monkeypatch.setattr(blend, "blend_members", None)
    assert_same(fastsrc.load("model.fastsrc").predict_vertices(), model.predict_vertices())


def test_a_failed_save_leaves_the_old_file():
    fastsrc.fit(A, KNOWN, "screen").save("model.fastsrc")
    before = Path("model.fastsrc").read_bytes()
    graph = fastsrc.io.Graph(sparse.csr_array(A), [*range(89), object()])
    with pytest.raises(TypeError, match="use numbers, text"):
        fastsrc.fit(graph, KNOWN, "screen").save("model.fastsrc")
    assert [path.read_bytes() for path in Path().iterdir()] == [before]


def rewritten(content, change, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(io.BytesIO(content)) as old:
        members = {name: old.read(name) for name in old.namelist()}
    with zipfile.ZipFile(out := io.BytesIO(), "w", compression) as new:
        for name, member in (members | change(members)).items():
            new.writestr(name, member)
    return out.getvalue()


def with_document(**keys):
    def change(members):
        return {"model.json": json.dumps(json.loads(members["model.json"]) | keys)}

    return lambda content: rewritten(content, change)


def with_array(array, header=None):
    np.save(stream := io.BytesIO(), array)
    member = stream.getvalue().replace(b"(1,), }" + b" " * 12, header or b"")
    return lambda content: rewritten(content, lambda _: {"0.npy": member})


def bomb(content):
    return rewritten(content, lambda _: {"0.npy": bytes(2**26 + 1)}, zipfile.ZIP_DEFLATED)


DAMAGED = "not a fastsrc model, or is cut short"


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda content: b"", DAMAGED),
        (lambda content: content[:-30], DAMAGED),
        (lambda content: content[: len(content) // 2], DAMAGED),
        (lambda content: content.replace(b"lssvm", b"lsSvm"), DAMAGED),
        (lambda content: pickle.dumps(fastsrc.Screen()), DAMAGED),
        (lambda content: rewritten(content, lambda _: {"model.json": "[" * 10**5}), DAMAGED),
        (with_document(format="another"), DAMAGED),
        (with_document(method={"type": "Popen", "fields": {"args": "ls"}}), DAMAGED),
        (with_document(version=99), "newer fastsrc"),
        (with_array(np.array([{}, 1], object)), DAMAGED),
        (with_array(np.ones(1), b"(1000000000000,), }"), "shorter than it declares"),
        (bomb, "would unpack to"),
    ],
)
def test_other_files_are_refused(spoil, message):
    fastsrc.fit(A, KNOWN, "lssvm").save(path := Path("model.fastsrc"))
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises((ValueError, MemoryError), match=message):
        fastsrc.load(path)
