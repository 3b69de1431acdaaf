"""Queries that have far fewer edges than the labelled vertices.

Members that were weighed on well-connected vertices lean on edges that such a query lacks, and
take its degree for a clue. So they are weighed again, on labelled vertices with as few edges left.
A *level* is a range of degrees: 0 has none, and level k from 3^(k-1) to below 3^k.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from fastsrc._constants import Flags, Integers
from fastsrc._features.base import NewRows, noise
from fastsrc._features.graph import Edges
from fastsrc._inputs.matrices import as_sparse, edges_only
from fastsrc._training.requests import Request, all_of
from fastsrc._training.training import Training

USUAL = -1  # the level of a query that is like the labelled vertices
THINNED_LABELS = 800  # enough to weigh by; more would take more folds, which share no work
_NEIGHBOURS = Edges("undirected", False, "drop")
_FEWEST_LABELS = 20  # with fewer, the weights are mostly the default mix
_FEWEST_ISOLATED, _PLAIN = 4, 3.0  # labels; standard errors
_RARE = 0.02  # the share of the labels with up to twice a query's degree


def levels_of(data: Training, request: Request) -> Integers:
    """For each query."""
    if not data.reading.is_graph:
        return np.full(len(request.rows), USUAL)

    def degrees(request: Request) -> Integers:
        return np.diff(as_sparse(request.queries(data, _NEIGHBOURS)).indptr)

    atoms = Request(data.atom_rows)
    known = data.targets.memo.recall("degrees", lambda: np.sort(degrees(atoms)))
    own = degrees(request)
    is_rare = (own > 0) & is_rare_degree(known, own)
    levels = np.where(is_rare, (3 ** np.arange(20)).searchsorted(own, "right"), USUAL)
    if data.observations.attributes is not None and not own.all():
        is_clue = data.targets.memo.recall(
            "isolated", lambda: is_telling(data, degrees(atoms) == 0)
        )
        levels[(own == 0) & request.has_attributes(data)] = USUAL if is_clue else 0
    return levels


def is_rare_degree(known: Integers, own: Integers) -> Flags:
    """Whether few of the labels, whose sorted degrees are ``known``, have up to twice each."""
    share = known.searchsorted(2 * own, "right") / max(len(known), 1)
    return (share < _RARE) & (len(known) >= _FEWEST_LABELS)


def is_telling(data: Training, is_isolated: Flags) -> bool:
    """Whether the labels without edges are most, or are so unlike the rest that this is a clue."""
    if not is_isolated.any() or is_isolated.mean() > 0.5:
        return bool(is_isolated.any())
    targets = data.targets.to_fit()
    gaps = abs(targets[is_isolated].mean(axis=0) - targets.mean(axis=0))
    errors = targets.std(axis=0) / np.sqrt(is_isolated.sum())
    return bool(is_isolated.sum() >= _FEWEST_ISOLATED and (gaps > _PLAIN * errors).any())


def thinned(data: Training, rows: Integers, level: int) -> Request:
    """Copies of some vertices, as new ones with a random few of their edges."""
    edges = as_sparse(data.features.rows(_NEIGHBOURS))[rows].tocoo()
    least = 3**level // 3
    counts = least + (noise(rows, -1 - rows) * 2 * least).astype(np.int64)
    order = np.lexsort([noise(rows[edges.row], edges.col), edges.row])
    places = np.arange(edges.nnz) - edges.row.searchsorted(edges.row)
    kept = order[places < counts[edges.row]]
    mask = sparse.csr_array((np.ones(len(kept)), (edges.row[kept], edges.col[kept])), edges.shape)

    def remaining(new: NewRows, name: Any = None) -> NewRows:
        masks: dict[str, Any] = {"matrix": mask, "incoming": mask}
        if new.things is not None:  # those that it shares with a neighbour that is left
            masks["things"] = edges_only(mask @ abs(data.observations.relation(name).matrix))
        parts = {
            field: part.multiply(own).sorted_indices()
            for field, own in masks.items()
            if (part := getattr(new, field)) is not None
        }
        relations = {name: remaining(each, name) for name, each in new.relations.items()}
        return replace(new, **parts, relations=relations)

    return all_of(remaining(Request(rows).as_new(data)))
