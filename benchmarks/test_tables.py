"""The scripts that write the manual's tables still run, at a small size."""

import pytest

from benchmarks import promises, relations, service, service_memory, serving, tasks
from benchmarks.processes import needs_proc
from tests.datasets import simulated_accounts


@pytest.mark.parametrize(
    "table",
    [
        lambda: next(promises.sets_and_answers(1, ["spread"], [140])),
        lambda: next(promises.failures(1)),
        lambda: next(promises.novelty(1)),
        lambda: next(promises.arrivals(1, [30])),
        lambda: serving.table([], ["screen"]),
        lambda: tasks.several_labels(tasks.CASES[2:], 300),
        lambda: tasks.numbers(["spread"]),
        lambda: relations.accuracy(
            [("accounts", *simulated_accounts(400), relations.drawn(400, 1))]
        ),
        lambda: relations.worm(["screen"]),
        lambda: relations.growth([(400, 2)]),
        lambda: service.per_class(1, 1000, "spread"),
        lambda: service.intervals(1, ["spread"]),
        lambda: relations.common_thing((200, 400)),
        lambda: service.reasons(["football"]),
        pytest.param(lambda: service_memory.table(200, 150), marks=needs_proc),
    ],
)
def test_each_row_fits_its_header(table):
    _, _, header, rows = table()
    assert {len(row) for row in rows} == {len(header)}
