"""The scripts that write the manual's tables still run, at a small size."""

import pytest

from benchmarks import promises, serving, tasks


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
    ],
)
def test_each_row_fits_its_header(table):
    _, _, header, rows = table()
    assert {len(row) for row in rows} == {len(header)}
