"""The default members of "auto" and "blend": tables by name, with the conditions for each."""

from math import inf
from typing import NamedTuple

from fastsrc._ensembles.conditions import Conditions, readings
from fastsrc._ensembles.members import Candidate, Member
from fastsrc._methods.costs import MOST_ENTRIES, Cost
from fastsrc._methods.spread import affordable_steps
from fastsrc._options import names_of
from fastsrc._training.training import Training

# A default member that would cost more is left out. A blend runs more members, so each gets less.
_AUTO_BUDGET = Cost(kernel_rows=5000, entries=MOST_ENTRIES, products=inf, mixed_products=1e9)
_BLEND_BUDGET = Cost(kernel_rows=3000, entries=MOST_ENTRIES, products=2e9, mixed_products=1e9)
_TREE_CELLS, _TREE_CELLS_PER_ROW = 3e6, 60
_FEWEST_FOR_TREES = 200  # labels
_MOST_KERNEL_ROWS = 6000  # for two members of a least-squares mix, which has few


class Entry(NamedTuple):
    """A default member."""

    candidate: Candidate
    when: str = "always"  # the `Conditions` that must all hold
    in_every_reading: bool = False  # of a directed or weighted graph, and not only the first


Table = dict[str, Entry]

_RIDGE = {"method": "screen", "ridge": 1}
_NEAREST = {**_RIDGE, "s": 30, "rule": "residual"}
_JOINED = {**_NEAREST, "loops": "add", "smooth": 1}  # edges and attributes at once
_RBF = {"method": "lssvm", "gamma": 1, "C": 2}
_LINEAR = {"method": "lssvm", "kernel": "linear"}
_DAMPED = {"loops": "add", "hubs": "damp"}
_SPREAD, _FIT = {"method": "spread"}, {"method": "regression"}
_EIGENVECTORS, _DEGREES = {**_FIT, "view": "eigenvectors"}, {**_FIT, "view": "degrees", "gamma": 1}
_ONE_STEP, _TWO_STEPS = {**_SPREAD, "steps": 1}, {**_SPREAD, "steps": 2}


def _screen(s: int) -> Candidate:
    return {"method": "screen", "s": s, "loops": "add"}


# A tie goes to the first. Adding loops suits graphs whose edges stay within classes, and keeping
# them off suits those whose edges cross; longer walks reach further where labels are few.
_AUTO_ON_GRAPHS = {
    "RBF on walks": {**_RBF, "loops": "add", "hops": 2},
    "screening with loops": {**_RIDGE, "loops": "add", "rule": "residual"},
    "screening": _RIDGE,
    "RBF on damped walks": {**_RBF, **_DAMPED, "hops": 2},
    "linear on damped walks": {**_LINEAR, "C": 0.3, "hubs": "damp", "hops": 2},
    "nearest walks": {**_NEAREST, "loops": "add", "hops": 2},
    "nearest long walks": {**_NEAREST, **_DAMPED, "hops": 4},
}
_BLEND_ON_GRAPHS: Table = {
    "screening with loops": Entry(
        {**_RIDGE, "s": 100, "loops": "add", "rule": "residual"}, "edges_pay", True
    ),
    "screening": Entry({**_RIDGE, "s": 100}, "edges_pay", True),
    "RBF": Entry(_RBF, "edges_pay", True),
    "linear": Entry({**_LINEAR, **_DAMPED}, "edges_pay", True),
    "close linear": Entry({**_LINEAR, **_DAMPED, "C": 30}, "edges_pay"),
    "RBF on walks": Entry({**_RBF, **_DAMPED, "C": 10, "hops": 2}, "edges_pay walks_pay"),
    "long walks with loops": Entry(
        {**_LINEAR, **_DAMPED, "hops": 4}, "edges_pay long_walks_pay incomplete"
    ),
    "long walks": Entry({**_LINEAR, "hubs": "damp", "hops": 4}, "edges_pay long_walks_pay"),
    "neighbours": Entry(_ONE_STEP),
    "neighbours' shares": Entry({**_ONE_STEP, "rule": "share"}),
    "against neighbours": Entry({**_ONE_STEP, "rule": "against"}),
    "against two steps": Entry({**_TWO_STEPS, "rule": "against"}),
    "log of two steps": Entry({**_TWO_STEPS, "rule": "log"}),
    "second neighbours": Entry({**_TWO_STEPS, "start": 2}),
    "log of second neighbours": Entry({**_TWO_STEPS, "start": 2, "rule": "log"}),
    "ten steps": Entry({**_SPREAD, "steps": 10, "rule": "log"}, "incomplete labels_are_far"),
    "thirty steps": Entry(
        {**_SPREAD, "alpha": 1, "steps": 30, "rule": "share"}, "incomplete labels_are_far"
    ),
    # On a graph of similarities the rows differ little, and classes at very unlike distances get
    # scores of very unlike sizes. The votes of the nearest rows do not.
    "nearest with loops": Entry(_screen(1), "dense edges_pay"),
    "three nearest": Entry({**_screen(3), "ridge": 1}, "dense edges_pay"),
    "ten nearest": Entry({**_screen(10), "ridge": 1e-3}, "dense edges_pay"),
    "nearest": Entry({"method": "screen", "s": 1}, "dense edges_pay"),
    "exact linear": Entry({**_LINEAR, "C": 1e4, "loops": "add"}, "dense edges_pay"),
}
_MIX_ON_GRAPHS: Table = {  # for numbers and for several labels
    "RBF": Entry({**_RBF, "C": 10}, in_every_reading=True),
    "linear": Entry({**_LINEAR, **_DAMPED, "C": 0.5}, in_every_reading=True),
    "RBF with loops": Entry({**_RBF, "C": 1, "loops": "add"}),
    "RBF on damped walks": Entry({**_RBF, **_DAMPED, "hops": 2}, "walks_pay"),
    "RBF on walks": Entry({**_RBF, "C": 10, "hops": 2}, "walks_pay"),
    "eigenvectors": Entry({**_EIGENVECTORS, "ridge": 3}),
    "RBF on eigenvectors": Entry({**_EIGENVECTORS, "gamma": 0.5}),
    "main eigenvectors": Entry({**_FIT, "view": "main eigenvectors"}),
    "degrees": Entry(_DEGREES),
    "neighbours": Entry(_ONE_STEP),
    "two steps": Entry(_TWO_STEPS),
    "second neighbours": Entry({**_TWO_STEPS, "start": 2}),
    "exact linear": Entry({**_LINEAR, "C": 1e4, "loops": "add"}, "dense"),
}
_ON_ATTRIBUTES: Table = {
    "RBF": Entry({**_FIT, "gamma": 1}, "small columns"),
    "RBF at depth 1": Entry({**_FIT, "depth": 1, "gamma": 0.3, "ridge": 0.3}, "small columns"),
    "RBF at depth 2": Entry({**_FIT, "depth": 2, "gamma": 1, "ridge": 0.3}, "small columns"),
    "linear at depth 5": Entry({**_FIT, "depth": 5}, "small columns"),
    # Divided by the classes' shares, a ridge's scores are a discriminant's, and add up as logits.
    "discriminant": Entry({**_FIT, "depth": 0, "balanced": True}, "softmax columns"),
    "discriminant at depth 2": Entry(
        {**_FIT, "depth": 2, "balanced": True}, "softmax large columns"
    ),
    "linear": Entry(_FIT, "no_softmax large columns"),
    "linear at depth 2": Entry({**_FIT, "depth": 2}, "no_softmax large columns"),
    **{
        f"{view} at depth {depth}": Entry({**_FIT, "view": view, "depth": depth}, "words")
        for view, depths in (("words", (0, 1, 4)), ("main topics", (0, 2, 4)))
        for depth in depths
    },
    "topics": Entry({**_FIT, "view": "topics"}, "words"),
    "main topics of fellows": Entry({**_FIT, "view": "main topics", "depth": 1}, "words things"),
    "RBF on topics": Entry({**_FIT, "view": "topics", "depth": 3, "gamma": 1}, "words"),
}
_THINGS, _THINGS_TOPICS = {**_FIT, "view": "things"}, {**_FIT, "view": "topics of things"}
_ON_THINGS: Table = {
    "things": Entry(_THINGS, "things"),
    "RBF on topics": Entry({**_THINGS_TOPICS, "gamma": 1}, "things whole"),
    "RBF at depth 3": Entry({**_THINGS_TOPICS, "depth": 3, "gamma": 1}, "things"),
    "topics at depth 8": Entry({**_THINGS_TOPICS, "depth": 8}, "things whole"),
}
# Each of several relations also gets these members of a graph, and these of the attributes.
_BLEND_ON_EACH_RELATION = (
    "screening with loops",
    "linear",
    "RBF on walks",
    "long walks with loops",
    "neighbours",
    "against neighbours",
    "log of two steps",
    "second neighbours",
    "ten steps",
    "thirty steps",
)
_MIX_ON_EACH_RELATION = "linear", "RBF on damped walks", "neighbours", "two steps"
_AUTO_ON_EACH_RELATION = {
    "RBF on damped walks": Entry(_AUTO_ON_GRAPHS["RBF on damped walks"], "walks_pay"),
    "screening with loops": Entry(_AUTO_ON_GRAPHS["screening with loops"]),
    "spread": Entry(_SPREAD),
}
_ALONG_EACH_RELATION: Table = {
    "columns": Entry({**_FIT, "depth": 2}, "columns"),
    "main topics": Entry({**_FIT, "view": "main topics", "depth": 2}, "words"),
    "RBF on topics": _ON_ATTRIBUTES["RBF on topics"],
}
_ON_KERNELS: Table = {f"C={C}": Entry({"method": "lssvm", "C": C}) for C in (1, 10, 100, 0.1)}
_AUTO_ON_TABLES: Table = _ON_KERNELS | {
    "nearest": Entry(_NEAREST),
    "screening": Entry({"method": "screen", "s": 100, "ridge": 0.01}),
}
_BLEND_ON_TABLES: Table = {
    "RBF": Entry({"method": "lssvm", "C": 10}),
    "nearest": Entry(_NEAREST, "classes"),
    **{
        f"landmarks, γ={gamma}": Entry({**_FIT, "gamma": gamma, "ridge": 0.1}, "dense_columns")
        for gamma in (0.3, 1, 3)
    },
    "linear": Entry(_FIT, "dense_columns"),
    "words": Entry({**_FIT, "view": "words"}, "words"),
}


def auto_members(data: Training, balanced: bool) -> list[Member]:
    """The list for this data, with the caller's reading options bound and without repeats."""
    conditions = Conditions(data, False, data.reading.relation)
    if data.reading.is_graph:
        ways = readings(data, data.reading.relation)
        suited = [c for c in _AUTO_ON_GRAPHS.values() if conditions.walks_pay or "hops" not in c]
        listing = [each | way for way in ways for each in suited]
        spread = {**_SPREAD, "steps": affordable_steps(data)} | ways[0]
        listing = _with_attributes([*listing, {"method": "screen"}, spread], conditions)
        listing += _on_relations(_AUTO_ON_EACH_RELATION, conditions)
    else:
        listing = _suited(_ON_KERNELS if data.reading.is_kernel else _AUTO_ON_TABLES, conditions)
        listing += [{**_FIT, "gamma": 1}] * (balanced and data.reading.is_table)
    if balanced:
        can_balance = (c for c in listing if "balanced" in names_of(type(Member(c).method)))
        listing = listing + [each | {"balanced": True} for each in can_balance]
    return _affordable(listing, data, _AUTO_BUDGET)


def blend_members(data: Training) -> list[Member]:
    """The same for a blend."""
    conditions = Conditions(data, data.targets.has_classes, data.reading.relation)
    if data.reading.is_graph and not conditions.classes:
        return _mix_members(data, conditions)
    if data.reading.is_graph:
        listing = _with_attributes([*_on_graph(_BLEND_ON_GRAPHS, conditions), _DEGREES], conditions)
        each_alone = {name: _BLEND_ON_GRAPHS[name] for name in _BLEND_ON_EACH_RELATION}
        listing += _on_relations(each_alone, conditions)
    else:
        listing = _suited(_ON_KERNELS if data.reading.is_kernel else _BLEND_ON_TABLES, conditions)
    suits_trees = conditions.classes and len(data.atom_rows) >= _FEWEST_FOR_TREES
    if suits_trees and not data.reading.is_kernel and "feature_weight" not in data.given:
        listing.append({"method": "trees"})
    budget = _BLEND_BUDGET._replace(tree_cells=max(_TREE_CELLS, _TREE_CELLS_PER_ROW * data.n_rows))
    return _affordable(listing, data, budget)


def _mix_members(data: Training, conditions: Conditions) -> list[Member]:
    table = dict(_MIX_ON_GRAPHS)
    if conditions.few_labels:
        table["far"] = Entry({**_SPREAD, "steps": affordable_steps(data)})
    joined = {**_RBF, "C": 10, "feature_weight": 0.3, "smooth": 1}
    listing = _with_attributes(_on_graph(table, conditions), conditions, joined)
    listing += _on_relations({name: table[name] for name in _MIX_ON_EACH_RELATION}, conditions)
    if data.observations.attributes is not None and data.given.get("feature_weight") not in (0, 1):
        # Where a vertex's place and its attributes add up, each is noise to a fit of the other.
        listing += [{**_FIT, "view": "columns and eigenvectors", "ridge": 0.3}]
    members = _affordable(listing, data, _BLEND_BUDGET._replace(kernel_rows=_MOST_KERNEL_ROWS))
    costly = [each for each in members if not each.cost(data).fits(_BLEND_BUDGET)]
    kept = [each for each in costly if each.method._uses_reading][:2]
    return [each for each in members if each in kept or each not in costly] or members


def _suited(table: Table, conditions: Conditions) -> list[Candidate]:
    return [entry.candidate for entry in table.values() if conditions.hold(entry.when)]


def _on_graph(table: Table, conditions: Conditions) -> list[Candidate]:
    first, *others = readings(conditions.data, conditions.relation)
    repeated = _suited({k: v for k, v in table.items() if v.in_every_reading}, conditions)
    listing = [each | first for each in _suited(table, conditions)]
    return listing + [each | other for other in others for each in repeated]


def _on_relations(table: Table, whole: Conditions) -> list[Candidate]:
    """The members for the things of all the relations, and for each relation alone."""
    data, weight = whole.data, whole.data.given.get("feature_weight")
    if not whole.relations or weight == 1:
        return []
    listing = [*_suited(_ON_THINGS, whole), {**_FIT, "view": "degrees"}]
    relations = data.observations.relations
    for relation in relations if len(relations) > 1 and whole.relation is None else ():
        own, named = Conditions(data, whole.softmax, relation.name), {"relation": relation.name}
        listing += [
            each | {"feature_weight": 0} if whole.attributes else each
            for each in _on_graph(table, own)
        ]
        listing.append(_DEGREES | named)
        along = _ALONG_EACH_RELATION if whole.attributes and weight != 0 else {}
        listing += [each | named for each in (*_suited(_ON_THINGS, own), *_suited(along, own))]
    return listing


def _with_attributes(
    on_graph: list[Candidate], conditions: Conditions, joined: Candidate = _JOINED
) -> list[Candidate]:
    weight = conditions.data.given.get("feature_weight")
    if conditions.data.observations.attributes is None or weight == 0:
        return on_graph
    listing = [each | {"feature_weight": 0} for each in on_graph]
    on_table = _suited(_ON_ATTRIBUTES, conditions)
    if weight == 1:  # the caller wants no part of the graph
        listing = [each for each in listing if Member(each).method._uses_reading]
        on_table = [each for each in on_table if not each.get("depth")]
    return [*on_table, *[joined] * conditions.small, *listing]


def _affordable(listing: list[Candidate], data: Training, budget: Cost) -> list[Member]:
    members: list[Member] = []
    for member in (Member(each, data.given) for each in listing):
        if all(member.keywords != other.keywords for other in members):
            members.append(member)
    return [each for each in members if each.cost(data).fits(budget)] or members[:1]
