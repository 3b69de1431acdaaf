"""The table of stored names covers today's classes, and so a rename breaks no file."""

from dataclasses import dataclass, fields, is_dataclass

import pytest

import fastsrc
from fastsrc._features.base import Features, Transformer
from fastsrc._storage.records import RECORDS
from fastsrc._storage.values import Packer, Record, Unpacker, attribute_names
from tests.storage.test_versions import RECORDED


@pytest.mark.parametrize("name", RECORDS)
def test_every_field_has_a_stored_name(name):
    kind, stored, _ = RECORDS[name]
    own = [f.name for f in fields(kind) if f.compare] if is_dataclass(kind) else kind._fields
    assert set(attribute_names(stored).values()) == set(own)


def test_all_that_is_learnt_has_a_stored_name():
    named = {kind: set(attribute_names(learnt).values()) for kind, _, learnt in RECORDS.values()}
    learners = {k for k in named if getattr(k, "learn", Transformer.learn) is not Transformer.learn}
    for path in RECORDED:
        loaded = fastsrc.load(path)._fitted.data.features
        for transformer in loaded.learnt:
            (afresh := Features(loaded.observations)).fitted(transformer)
            assert set(afresh.learnt[transformer]) == named[type(transformer)]
            learners.discard(type(transformer))
    assert not learners


def test_a_renamed_class_reads_and_writes_the_old_names():
    @dataclass
    class Renamed:
        width: int

    records = {"Old": Record(Renamed, "size=width")}
    stored = {"type": "Old", "fields": {"size": 3}}
    assert Unpacker(records, [])(stored) == Renamed(3)
    assert Packer(records)(Renamed(3)) == stored
