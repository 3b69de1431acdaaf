"""Whether the labelled rows are like the others, as an estimate from them assumes."""

import numpy as np

from fastsrc._checks import warn
from fastsrc._features.base import Table
from fastsrc._features.graph import Edges
from fastsrc._inputs.matrices import as_dense, as_sparse
from fastsrc._tasks.figures import auc
from fastsrc._training.training import Training

_SAMPLE, _MOST_COLUMNS = 1000, 100
# A difference is plain when its AUC is this far from a half, and this many standard errors.
_LEAST_EFFECT, _LEAST_ERRORS = 0.2, 4.0


class ShiftWarning(UserWarning):
    """An estimate from the labelled vertices may not hold for the others."""


def warn_of_shift(data: Training) -> None:
    """Warn if the labelled rows differ plainly from the unlabelled ones."""
    if difference := data.targets.memo.recall("shift", lambda: plain_difference(data) or ""):
        warn(
            f"the labelled vertices differ from the others in {difference}, so this estimate may "
            "not carry over to those; label a random sample of them to check",
            ShiftWarning,
        )


def plain_difference(data: Training) -> str | None:
    """What tells the labelled rows from the others best, if anything does so plainly."""
    is_known = data.targets.is_known
    if is_known.all() or data.reading.is_kernel:
        return None
    rng = np.random.default_rng(0)
    groups = [rng.permutation(np.flatnonzero(each))[:_SAMPLE] for each in (is_known, ~is_known)]
    rows, measures = np.concatenate(groups), {}
    if data.reading.is_graph:
        edges = as_sparse(data.features.rows(Edges("undirected", False, "drop")))[rows]
        degrees = measures["their degrees"] = edges.sum(axis=1)
        # A vertex is not its own neighbour, which would show on a complete graph.
        others = np.where(is_known[rows], len(data.atom_rows) - 1, len(data.atom_rows))
        excess = edges @ is_known - degrees * others / max(data.n_rows - 1, 1)
        measures["how many of their neighbours are labelled"] = excess.round()
    if not data.reading.is_graph or data.observations.attributes is not None:
        table = data.features.rows(Table())[rows]
        fullest = np.argsort(-(table != 0).sum(axis=0), kind="stable")[:_MOST_COLUMNS]
        for column, values in zip(fullest, as_dense(table[:, fullest]).T, strict=True):
            measures[f"column {column} of their attributes"] = values
    effects = {name: abs(auc(each, is_known[rows]) - 0.5) for name, each in measures.items()}
    error = np.sqrt((1 / len(groups[0]) + 1 / len(groups[1])) / 12)
    name = max(effects, key=effects.__getitem__)
    return name if effects[name] >= max(_LEAST_EFFECT, _LEAST_ERRORS * error) else None
