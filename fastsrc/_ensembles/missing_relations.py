"""Queries that lack a relation which nearly all the labelled vertices have, or nearly lack it.

The members that read all the relations at once would take that for a clue, as in `thinning`. So
such a query is left to those of a few relations in which it is usual. Its level names these.
"""

from typing import Any

import numpy as np

from fastsrc._constants import Flags, Integers
from fastsrc._ensembles.thinning import USUAL, is_rare_degree, is_telling
from fastsrc._features.graph import Edges
from fastsrc._features.relation_rows import Things
from fastsrc._inputs.matrices import as_sparse
from fastsrc._inputs.observations import Relation
from fastsrc._inputs.relations import MOST_RELATIONS
from fastsrc._training.requests import Request
from fastsrc._training.training import Training

_MOST_KEPT = 3  # relations, so that the levels are few and each is quick to learn
_FEW_LACK = 0.15  # a share of the labels
_BASE = MOST_RELATIONS + 1


def relation_levels(data: Training, request: Request, best_first: list[int]) -> Integers:
    """For each query, a level below `USUAL` whose digits count the kept relations from 1."""
    codes, kept = np.zeros((2, len(request.rows)), np.int64)
    is_unlike = np.zeros(len(request.rows), bool)
    for number in best_first:
        has_edges, is_rare = _degrees(data, request, data.observations.relations[number])
        is_kept = has_edges & ~is_rare & (kept < _MOST_KEPT)
        codes[is_kept] = codes[is_kept] * _BASE + number + 1
        kept += is_kept
        is_unlike |= is_rare
    return USUAL - codes * is_unlike


def kept_relations(data: Training, level: int) -> list[Any]:
    """The names of those that a level keeps."""
    digits = ((USUAL - level) // _BASE**place % _BASE for place in range(_MOST_KEPT))
    return [data.observations.relations[digit - 1].name for digit in digits if digit]


def _degrees(data: Training, request: Request, relation: Relation) -> tuple[Flags, Flags]:
    """Whether each query has edges in it, and whether it has unusually few."""
    rows = (
        Things(relation.name)
        if relation.things
        else Edges("undirected", False, "drop", relation.name)
    )

    def of(request: Request) -> Integers:
        return np.diff(as_sparse(request.queries(data, rows)).indptr)

    def of_labels() -> tuple[Integers, bool]:
        known = of(Request(data.atom_rows))
        return np.sort(known), np.mean(known == 0) < _FEW_LACK and not is_telling(data, known == 0)

    (known, is_expected), own = data.targets.memo.recall(("degrees", rows), of_labels), of(request)
    return own > 0, np.where(own > 0, is_rare_degree(known, own), is_expected)
