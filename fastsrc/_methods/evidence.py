"""Which vertices a method can only guess, although it gives them scores."""

import numpy as np

from fastsrc._constants import Flags
from fastsrc._features.base import Transformer
from fastsrc._features.graph import Edges
from fastsrc._inputs.matrices import edges_only
from fastsrc._training.training import Training

_NEIGHBOURS = Edges("undirected", False, "drop")


def shares_a_column(data: Training, transformer: Transformer, held_out: bool) -> Flags:
    """For each vertex, whether an atom other than itself has an entry in one of its columns."""
    pattern = edges_only(data.features.rows(transformer))
    return pattern @ (data.targets.is_known @ pattern > held_out) > 0


def has_labelled_neighbour(data: Training) -> Flags:
    """For each vertex, whether an edge in either direction joins it to a labelled one."""
    edges, is_known = data.features.rows(_NEIGHBOURS), data.targets.is_known
    return data.targets.memo.recall("adjacent", lambda: edges @ is_known > 0)


def is_stranded(data: Training, with_attributes: bool) -> Flags:
    """For each vertex, whether no path leads from it to another label, or to any attribute."""
    from scipy.sparse.csgraph import connected_components

    if with_attributes and np.all(data.observations.has_attributes):
        return np.zeros(data.n_rows, bool)
    # The edges run both ways, and SciPy finds the strong components without transposing them.
    island = data.features.memo.recall(
        "islands", lambda: connected_components(data.features.rows(_NEIGHBOURS), True, "strong")[1]
    )
    is_known = data.targets.is_known
    evidence = np.bincount(island, is_known)[island] - is_known
    if with_attributes:
        evidence += np.bincount(island, data.observations.has_attributes)[island]
    return evidence == 0
