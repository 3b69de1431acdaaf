"""The blend with few labels, on graphs of many kinds."""

import numpy as np

import fastsrc
from benchmarks.documents import publish
from benchmarks.graph_kinds import CHOSEN_ON, UNSEEN, few_of_each

COUNTS, METHODS = (1, 2, 5, 20), ("blend", "auto", "spread")


def accuracies(draw, draws):
    """Counts × methods: the mean accuracy on the hidden labels, in percent."""
    table = np.zeros((draws, len(COUNTS), len(METHODS)))
    for seed, i in np.ndindex(table.shape[:2]):
        rng = np.random.default_rng([seed, i])
        A, y = draw(rng)
        known = few_of_each(y, COUNTS[i], rng)
        for j, method in enumerate(METHODS):
            result = fastsrc.predict_vertices(A, known, method)
            table[seed, i, j] = 100 * np.mean(result.predicted == y[result.vertices])
    return table.mean(axis=0)


def summary(tables):
    blend, auto, spread = np.reshape(tables, (-1, 3)).T
    return (
        f"{np.mean(blend - auto):+.1f} points against `auto` on average and "
        f"{np.min(blend - auto):+.1f} in the worst cell, and "
        f"{np.mean(blend - np.maximum(auto, spread)):+.1f} against the better of the two"
    )


def graph_kinds(draws=8):
    kinds = CHOSEN_ON | {f"{name} *": draw for name, draw in UNSEEN.items()}
    tables = [accuracies(draw, draws) for draw in kinds.values()]
    rows = [
        (name, *(" / ".join(f"{value:.0f}" for value in cell) for cell in table))
        for name, table in zip(kinds, tables, strict=True)
    ]
    note = (
        f"Over all the graphs, `blend` is {summary(tables)}. "
        f"Over those marked * it is {summary(tables[len(CHOSEN_ON) :])}."
    )
    publish("accuracy", "kinds", ("graph", *(f"{count} a class" for count in COUNTS)), rows, note)
