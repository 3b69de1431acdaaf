"""Vertices that arrive after the fit, as a request."""

from dataclasses import replace
from typing import Any

import numpy as np

from fastsrc._constants import Integers
from fastsrc._features.adjacency import with_loops
from fastsrc._features.base import Features, NewRows
from fastsrc._features.relations import new_links, new_union
from fastsrc._inputs.matrices import from_tensor
from fastsrc._inputs.vertices import Ids
from fastsrc._training.growth import with_edges, with_rows
from fastsrc._training.links import Entries, Links, read_links
from fastsrc._training.new_attributes import checked_table, new_attributes
from fastsrc._training.requests import NewRequest, Request
from fastsrc._training.training import Training


def arrivals(data: Training, links: Any, features: Any, incoming: Any) -> Request:
    """The new vertices."""
    given = data.observations
    table = checked_table(features := from_tensor(features), given)
    new, added = read_links(data, links, incoming, table)
    vertices = range(data.n_rows, data.n_rows + new.count)
    parts = {each.relation.name: _new_rows(data, each, vertices) for each in added}
    rows = new_union(data.features, parts) if given.relations else parts[None]
    if features is not None:
        attributes, has_attributes = new_attributes(features, table, new, given)
        rows = replace(rows, attributes=attributes, has_attributes=has_attributes)
    places = np.unique(np.concatenate([_linked(each, vertices) for each in added]))
    linked = (places, _with_linked(data, added, rows, places)) if len(places) else None
    return NewRequest(np.arange(new.count), rows, new.of(np.arange(new.count)), linked)


def _new_rows(data: Training, links: Links, new: range) -> NewRows:
    if links.relation.things is not None:
        return new_links(data.features, links.relation, links.out.block(new, links.things))
    old = range(new.start)
    return NewRows(links.out.block(new, old), links.back and links.back.block(new, old))


def _linked(links: Links, new: range) -> Integers:
    """The new vertices that have an edge to another, or share a new thing with one."""
    if links.new_things:
        edges = links.out.block(new, links.things[-len(links.new_things) :]).tocoo()
        return edges.row[np.bincount(edges.col)[edges.col] > 1]
    ends = np.append(links.out.columns, links.back.columns if links.back else []).astype(np.int64)
    if links.relation.things is not None or (ends < new.start).all():
        return ends[:0]
    return np.append(*with_loops(links.among(new), "drop").nonzero())


def _with_linked(data: Training, added: list[Links], new: NewRows, places: Integers) -> Training:
    """The model's graph with some of the new vertices, and no further edge among the old."""
    old = data.n_rows
    number = np.append(np.arange(old), np.full(new.matrix.shape[0], -1))
    number[old + places] = old + np.arange(len(places))

    def renumbered(edges: Entries, links: Links) -> Entries:
        if links.relation.things is not None:
            return edges._replace(rows=np.where(edges.rows < old, -1, number[edges.rows]))
        is_left_out = (np.maximum(edges.rows, edges.columns) < old) | (edges.rows == edges.columns)
        return Entries(
            np.where(is_left_out, -1, number[edges.rows]), number[edges.columns], edges.weights
        )

    added = [
        each._replace(
            out=renumbered(each.out, each), back=each.back and renumbered(each.back, each)
        )
        for each in added
    ]
    given = with_edges(data.observations, Ids(old + len(places)), added)
    if new.attributes is not None:
        given = with_rows(given, new.attributes[places], np.asarray(new.has_attributes)[places])
    features = Features(given, data.features.scheduler.n_jobs)
    return replace(data, features=features, targets=data.targets.with_more_rows(len(places)))
