"""The default candidates of "auto" and "blend". No label's value has a say in them."""

from math import inf

from fastsrc._features.descriptions import column_kinds, has_every_column
from fastsrc._features.graph import Edges, is_symmetric
from fastsrc._inputs.matrices import as_sparse, density
from fastsrc._methods.costs import Cost
from fastsrc._methods.spread import affordable_steps
from fastsrc._model_selection.members import Candidate, Member
from fastsrc._options import names_of
from fastsrc._training.training import Training

# A default member that would cost more is left out. A blend runs more members, so each gets less.
_AUTO_BUDGET = Cost(kernel_rows=5000, entries=2e7, products=inf, mixed_products=1e9)
_BLEND_BUDGET = Cost(kernel_rows=3000, entries=2e7, products=2e9, mixed_products=1e9)
_TREE_CELLS, _TREE_CELLS_PER_ROW = 3e6, 60
_FEWEST_FOR_TREES = 200  # labels

# Wider tables get the members for words, and narrower ones those for columns. Between, a table
# gets both, so that one more column never swaps them.
_FEWEST_WORDS, _MOST_INDICATORS = 20, 300

_DENSE, _COMPLETE = 0.3, 0.9  # shares of all the possible edges
# A larger graph gets only the members whose cost for each vertex is small.
_LARGE = 50_000
# Spreading far is left out where the labels are many, and many are within two edges of a vertex.
_MANY_LABELS, _ENOUGH_NEAR = 3000, 20

_RIDGE = {"method": "screen", "ridge": 1}
_NEAREST = {**_RIDGE, "s": 30, "rule": "residual"}
_JOINED = {**_NEAREST, "loops": "add", "smooth": 1}  # edges and attributes at once
_RBF = {"method": "lssvm", "gamma": 1, "C": 2}
_LINEAR = {"method": "lssvm", "kernel": "linear"}
_DAMPED = {"loops": "add", "hubs": "damp"}
_FAR_WITH_LOOPS = {**_LINEAR, **_DAMPED, "hops": 4}
_SPREAD, _FIT = {"method": "spread"}, {"method": "regression"}

# A tie goes to the first. Adding loops suits graphs whose edges stay within classes, and keeping
# them off suits those whose edges cross; longer walks reach further where labels are few.
_AUTO_ON_GRAPHS: list[Candidate] = [
    {**_RBF, "loops": "add", "hops": 2},
    {**_RIDGE, "loops": "add", "rule": "residual"},
    {**_RIDGE},
    {**_RBF, **_DAMPED, "hops": 2},
    {**_LINEAR, "C": 0.3, "hubs": "damp", "hops": 2},
    {**_NEAREST, "loops": "add", "hops": 2},
    {**_NEAREST, **_DAMPED, "hops": 4},
]
_BLEND_ON_GRAPHS: list[Candidate] = [
    {**_RIDGE, "s": 100, "loops": "add", "rule": "residual"},
    {**_RIDGE, "s": 100},
    {**_RBF},
    {**_LINEAR, **_DAMPED},
    {**_LINEAR, **_DAMPED, "C": 30},
    {**_RBF, **_DAMPED, "C": 10, "hops": 2},
    _FAR_WITH_LOOPS,
    {**_LINEAR, "hubs": "damp", "hops": 4},
    {**_SPREAD, "steps": 1},
    {**_SPREAD, "steps": 1, "rule": "share"},
    {**_SPREAD, "steps": 1, "rule": "against"},
    {**_SPREAD, "steps": 2, "rule": "against"},
    {**_SPREAD, "steps": 2, "rule": "log"},
    {**_SPREAD, "steps": 2, "start": 2},
    {**_SPREAD, "steps": 2, "start": 2, "rule": "log"},
    {**_SPREAD, "steps": 10, "rule": "log"},
    {**_SPREAD, "alpha": 1, "steps": 30, "rule": "share"},
]
# On a graph of similarities the rows differ little, and classes at very unlike distances get scores
# of very unlike sizes. The votes of the nearest rows do not.
_ON_SIMILARITIES: list[Candidate] = [
    {"method": "screen", "s": 1, "loops": "add"},
    {"method": "screen", "s": 3, "loops": "add", "ridge": 1},
    {"method": "screen", "s": 10, "loops": "add", "ridge": 1e-3},
    {"method": "screen", "s": 1},
    {**_LINEAR, "C": 1e4, "loops": "add"},
]
_ON_COLUMNS: list[Candidate] = [
    {**_FIT, "gamma": 1},
    {**_FIT, "depth": 1, "gamma": 0.3, "ridge": 0.3},
    {**_FIT, "depth": 2, "gamma": 1, "ridge": 0.3},
    {**_FIT, "depth": 5},
]
# Divided by the classes' shares, a ridge's scores are a discriminant's, and so add up as logits do.
_ON_MANY_COLUMNS: list[Candidate] = [{**_FIT, "depth": depth, "balanced": True} for depth in (0, 2)]
_ON_WORDS: list[Candidate] = [
    *({**_FIT, "view": "words", "depth": depth} for depth in (0, 1, 4)),
    *({**_FIT, "view": "main topics", "depth": depth} for depth in (0, 2, 4)),
    {**_FIT, "view": "topics"},
    {**_FIT, "view": "topics", "depth": 3, "gamma": 1},
]
# For numbers and for several labels. Where the labels are many, only the first two kernels run.
_EIGENVECTORS, _MOST_KERNEL_ROWS = {**_FIT, "view": "eigenvectors"}, 6000
_MIX_ON_GRAPHS: list[Candidate] = [
    {**_RBF, "C": 10},
    {**_LINEAR, **_DAMPED, "C": 0.5},
    {**_RBF, "C": 1, "loops": "add"},
    {**_RBF, **_DAMPED, "hops": 2},
    {**_RBF, "C": 10, "hops": 2},
    {**_EIGENVECTORS, "ridge": 3},
    {**_EIGENVECTORS, "gamma": 0.5},
    {**_FIT, "view": "main eigenvectors"},
    {**_FIT, "view": "degrees", "gamma": 1},
    {**_SPREAD, "steps": 1},
    {**_SPREAD, "steps": 2},
    {**_SPREAD, "steps": 2, "start": 2},
]
_ON_KERNELS: list[Candidate] = [{"method": "lssvm", "C": C} for C in (1, 10, 100, 0.1)]
_AUTO_ON_TABLES: list[Candidate] = [
    *_ON_KERNELS,
    _NEAREST,
    {"method": "screen", "s": 100, "ridge": 0.01},
]
_BLEND_ON_TABLES: list[Candidate] = [
    {"method": "lssvm", "C": 10},
    _NEAREST,
    *({**_FIT, "gamma": gamma, "ridge": 0.1} for gamma in (0.3, 1, 3)),
    {**_FIT},
]


def auto_members(data: Training, balanced: bool) -> list[Member]:
    """The list for this data, with the caller's reading options bound and without repeats."""
    if data.reading.kind == "graph":
        variants = _variants(data)
        listing = [each | variant for variant in variants for each in _AUTO_ON_GRAPHS]
        listing += [
            {"method": "screen"},
            {**_SPREAD, "steps": affordable_steps(data)} | variants[0],
        ]
        listing = _with_attributes(listing, data, False)
    else:
        listing = _ON_KERNELS if data.reading.kind == "kernel" else _AUTO_ON_TABLES
        listing = listing + [{**_FIT, "gamma": 1}] * (balanced and data.reading.kind == "features")
    if balanced:
        can_balance = (c for c in listing if "balanced" in names_of(type(Member(c).method)))
        listing = listing + [each | {"balanced": True} for each in can_balance]
    return _affordable(listing, data, _AUTO_BUDGET)


def blend_members(data: Training) -> list[Member]:
    """The same for a blend."""
    is_classes = data.targets.task == "classes"
    if data.reading.kind == "graph" and not is_classes:
        return _mix_members(data)
    if data.reading.kind == "graph":
        first, *others = _variants(data)
        filled, listing = density(data.observations.matrix), _BLEND_ON_GRAPHS
        if filled > _COMPLETE:  # one edge reaches every vertex, and going far blurs the classes
            listing = [each for each in listing if _steps(each) <= 2 and each != _FAR_WITH_LOOPS]
        listing = [each | first for each in listing + _ON_SIMILARITIES * (filled > _DENSE)]
        listing += [each | variant for variant in others for each in _BLEND_ON_GRAPHS[:4]]
        listing = [each for each in listing if _earns_its_time(Member(each), data)]
        listing = _with_attributes([*listing, {**_FIT, "view": "degrees", "gamma": 1}], data, True)
    elif data.reading.kind == "kernel":
        listing = _ON_KERNELS
    else:
        suits_columns, suits_words = _families(data)
        is_dense = suits_columns or density(data.rows) > 0.1
        listing = (
            _BLEND_ON_TABLES[: None if is_dense else 2] + [{**_FIT, "view": "words"}] * suits_words
        )
        listing = [each for each in listing if is_classes or each != _NEAREST]
    if (
        is_classes
        and data.reading.kind != "kernel"
        and len(data.atom_rows) >= _FEWEST_FOR_TREES
        and "feature_weight" not in data.given
    ):
        listing = [*listing, {"method": "trees"}]
    budget = _BLEND_BUDGET._replace(tree_cells=max(_TREE_CELLS, _TREE_CELLS_PER_ROW * data.n_rows))
    return _affordable(listing, data, budget)


def _mix_members(data: Training) -> list[Member]:
    first, *others = _variants(data)
    listing = _MIX_ON_GRAPHS + _ON_SIMILARITIES[-1:] * (density(data.observations.matrix) > _DENSE)
    if len(data.atom_rows) < _MANY_LABELS:
        listing += [{**_SPREAD, "steps": affordable_steps(data)}]
    listing = [each | first for each in listing]
    listing += [each | variant for variant in others for each in _MIX_ON_GRAPHS[:2]]
    joined = {**_RBF, "C": 10, "feature_weight": 0.3, "smooth": 1}
    listing = _with_attributes(listing, data, False, joined)
    if data.observations.attributes is not None and data.given.get("feature_weight") not in (0, 1):
        # Where a vertex's place and its attributes add up, each is noise to a fit of the other.
        listing += [{**_FIT, "view": "columns and eigenvectors", "ridge": 0.3}]
    members = _affordable(listing, data, _BLEND_BUDGET._replace(kernel_rows=_MOST_KERNEL_ROWS))
    costly = [each for each in members if not each.cost(data).fits(_BLEND_BUDGET)]
    kept = [each for each in costly if each.method._uses_reading][:2]
    return [each for each in members if each in kept or each not in costly] or members


def _steps(candidate: Candidate) -> int:
    return candidate.get("steps", 1)


def _earns_its_time(member: Member, data: Training) -> bool:
    if member.method._uses_reading:  # attributes say much of what comparing the edges would
        return data.n_rows <= _LARGE or data.observations.attributes is None
    if _steps(member.keywords) <= 2:
        return True
    entries = data.features.rows(Edges()).nnz  # type: ignore[union-attr]
    labels_near = (entries / data.n_rows) ** 2 * len(data.atom_rows) / data.n_rows
    return len(data.atom_rows) < _MANY_LABELS or labels_near < _ENOUGH_NEAR


def _variants(data: Training) -> list[Candidate]:
    """The readings that differ for this graph."""
    adjacency = as_sparse(data.observations.matrix)
    is_directed = not is_symmetric(data.features)
    is_weighted = adjacency.nnz > 0 and adjacency.data.min() != adjacency.data.max()
    directions: list[Candidate] = (
        [{"direction": "undirected"}, {"direction": "both"}] if is_directed else [{}]
    )
    weightings: list[Candidate] = [{}, {"weighted": False}] if is_weighted else [{}]
    return [direction | weighting for direction in directions for weighting in weightings]


def _families(data: Training) -> tuple[bool, bool]:
    """Whether the table suits the members for columns, and those for words."""
    kinds = data.features.fitted(column_kinds(data.reading))
    counts, measurements = len(kinds.counts), len(kinds.measurements)
    return measurements > 0 or counts <= _MOST_INDICATORS, counts + measurements > _FEWEST_WORDS


def _with_attributes(
    on_graph: list[Candidate], data: Training, is_blend: bool, joined: Candidate = _JOINED
) -> list[Candidate]:
    table, weight = data.observations.attributes, data.given.get("feature_weight")
    if table is None or weight == 0:
        return on_graph
    listing = [each | {"feature_weight": 0} for each in on_graph]
    suits_columns, suits_words = _families(data)
    on_columns = _ON_COLUMNS + _ON_MANY_COLUMNS[:is_blend]
    if data.n_rows > _LARGE:
        suits_words &= not has_every_column(data.features.fitted(column_kinds(data.reading)))
        on_columns = _ON_MANY_COLUMNS if is_blend else [{**_FIT}, {**_FIT, "depth": 2}]
    on_table = on_columns * suits_columns + _ON_WORDS * suits_words
    if weight == 1:  # the caller wants no part of the graph
        listing = [each for each in listing if Member(each).method._uses_reading]
        on_table = [each for each in on_table if "depth" not in each or each["depth"] == 0]
    return [*on_table, *[joined] * (data.n_rows <= _LARGE), *listing]


def _affordable(listing: list[Candidate], data: Training, budget: Cost) -> list[Member]:
    members: list[Member] = []
    for member in (Member(each, data.given) for each in listing):
        if all(member.keywords != other.keywords for other in members):
            members.append(member)
    return [each for each in members if each.cost(data).fits(budget)] or members[:1]
