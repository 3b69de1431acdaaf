"""The default candidates of ``method="auto"``. No label's value has a say in them."""

from fastsrc._inputs.graphs import Reading, walk_entries
from fastsrc._inputs.matrices import as_sparse
from fastsrc._inputs.training import Training
from fastsrc._model_selection.candidates import Candidate

# Beyond these sizes, a candidate that needs a dense kernel or longer walks steps aside.
_MOST_KERNEL_ATOMS = 5000
_MOST_WALK_ENTRIES = 2e7

_RIDGE = {"method": "screen", "ridge": 1}
_NEAREST = {**_RIDGE, "s": 30, "rule": "residual"}
_RBF = {"method": "lssvm", "gamma": 1, "C": 2}

# A tie goes to the first. Adding loops suits graphs whose edges stay within classes, and keeping
# them off suits those whose edges cross; longer walks reach further where labels are few.
_FOR_GRAPHS: list[Candidate] = [
    {**_RBF, "loops": "add", "hops": 2},
    {**_RIDGE, "loops": "add", "rule": "residual"},
    {**_RIDGE},
    {**_RBF, "loops": "add", "hubs": "damp", "hops": 2},
    {"method": "lssvm", "kernel": "linear", "C": 0.3, "hubs": "damp", "hops": 2},
    {**_NEAREST, "loops": "add", "hops": 2},
    {**_NEAREST, "loops": "add", "hubs": "damp", "hops": 4},
]
_FOR_KERNELS: list[Candidate] = [{"method": "lssvm", "C": C} for C in (1, 10, 100, 0.1)]
_FOR_FEATURES: list[Candidate] = [
    *_FOR_KERNELS,
    _NEAREST,
    {"method": "screen", "s": 100, "ridge": 0.01},
]


def default_candidates(data: Training) -> list[Candidate]:
    """The list for this data, with the caller's reading options bound and without repeats."""
    if data.kind == "graph":
        listing = [each | variant for variant in _variants(data) for each in _FOR_GRAPHS]
        listing.append({"method": "screen"})
    else:
        listing = _FOR_KERNELS if data.kind == "kernel" else _FOR_FEATURES
    candidates: list[Candidate] = []
    for candidate in (each | data.given for each in listing):
        if candidate not in candidates:
            candidates.append(candidate)
    return [each for each in candidates if _is_affordable(each, data)] or candidates[:1]


def _variants(data: Training) -> list[Candidate]:
    """The readings that differ for this graph."""
    adjacency = as_sparse(data.observations.matrix)
    is_directed = (adjacency != adjacency.T).nnz > 0
    is_weighted = adjacency.nnz > 0 and adjacency.data.min() != adjacency.data.max()
    directions: list[Candidate] = (
        [{"direction": "undirected"}, {"direction": "both"}] if is_directed else [{}]
    )
    weightings: list[Candidate] = [{}, {"weighted": False}] if is_weighted else [{}]
    return [direction | weighting for direction in directions for weighting in weightings]


def _is_affordable(candidate: Candidate, data: Training) -> bool:
    if candidate["method"] == "lssvm" and len(data.labels) > _MOST_KERNEL_ATOMS:
        return False
    if candidate.get("hops", 1) == 1:
        return True
    one_hop = data.observations.rows(Reading(direction="undirected", loops="add"))
    return walk_entries(as_sparse(one_hop), candidate["hops"]) <= _MOST_WALK_ENTRIES
