"""A model's data with further vertices and edges, as if it had been given them at the start."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from fastsrc._checks import listed
from fastsrc._constants import Flags
from fastsrc._features.base import Features
from fastsrc._features.columns import is_erased_by_unit_rows
from fastsrc._inputs.matrices import Rows, as_sparse, checked_matrix, edges_only, from_tensor
from fastsrc._inputs.observations import Observations, Relation
from fastsrc._inputs.tables import Attributes, counts_rows
from fastsrc._inputs.vertices import Ids
from fastsrc._training.checking import with_matrix, with_table
from fastsrc._training.leaks import check_for_leaks
from fastsrc._training.links import Links, read_links
from fastsrc._training.new_attributes import checked_table, new_attributes, rows_of, table_by_id
from fastsrc._training.training import Training


def enlarged(data: Training, links: Any, features: Any, incoming: Any) -> Training:
    """The data with these vertices, which have no labels, and these edges."""
    old = data.observations
    table = None if features is None else checked_table(features := from_tensor(features), old)
    named = (
        None
        if table is None or (counts_rows(features) and table.ids == [*range(len(table))])
        else table
    )
    new, added = read_links(data, links, incoming, named, may_be_old=True)
    if new.count:
        checked_table(features, old)
    given = with_edges(old, _joined(old.ids, new), added)
    if features is not None:
        given = _with_attributes(given, old, new, features, table_by_id(features, table, new, old))
    targets = data.targets.with_more_rows(new.count)
    check_for_leaks(given, targets)
    return replace(data, features=Features(given, data.features.scheduler.n_jobs), targets=targets)


def with_edges(given: Observations, ids: Ids, added: list[Links]) -> Observations:
    """The graph on these vertices. Its attributes stay as they are."""
    relations = tuple(
        _enlarged(each, ids.count, given.options_of(each.relation.name).get("weight"))
        for each in added
    )
    if not given.relations:
        return replace(given, matrix=relations[0].matrix, ids=ids, columns=None)
    return replace(given, matrix=sparse.csr_array((ids.count,) * 2), ids=ids, relations=relations)


def with_rows(given: Observations, attributes: Rows, has_attributes: Flags) -> Observations:
    """With the attributes of further vertices, which are prepared as the others' are."""
    assert given.attributes is not None
    parts = [given.attributes, attributes.astype(given.attributes.dtype)]
    whole = sparse.vstack(parts, "csr") if sparse.issparse(parts[0]) else np.vstack(parts)
    return replace(
        given,
        attributes=whole,
        has_attributes=np.append(np.asarray(given.has_attributes), has_attributes),
    )


def _enlarged(links: Links, count: int, is_weighted: Any) -> Relation:
    """An edge that is there already is a repeat, as in a file; unless every edge is."""
    relation = links.relation._replace(matrix=as_sparse(links.relation.matrix))
    if relation.things is None:
        more = links.among(range(count))
    else:
        more = links.out.block(range(count), links.things)
        relation = relation._replace(things=_with_others(relation.things, links.new_things))
    old = relation.with_height(count).matrix
    if as_sparse(edges_only(old)).multiply(edges_only(more)).nnz == old.nnz:
        whole = more
    elif is_weighted or (old.data != 1).any() or (more.data != 1).any():
        whole = old + more
    else:
        whole = edges_only(old + more)
    return relation._replace(matrix=as_sparse(checked_matrix(whole, "links")))


def _with_others(ids: Ids, others: list[Any]) -> Ids:
    if ids.names is None and others == [*range(ids.count, ids.count + len(others))]:
        return Ids(ids.count + len(others))
    return ids.with_others(others)


def _joined(old: Ids, new: Ids) -> Ids:
    """Rows without ids go on counting where the old ones stop."""
    if new.names is None:
        if old.names is not None and old.names.tolist() != [*range(old.count)]:
            raise ValueError(
                "the model's vertices have ids, and a matrix gives the new ones none; "
                "pass links as a dict, a DataFrame or a Graph"
            )
        return Ids(old.count + new.count)
    if len(known := np.flatnonzero(old.find(new.names.tolist()) >= 0)):
        raise ValueError(
            f"the model has the vertices {listed(new.of(known), 5)} already; "
            "give each new one a new id"
        )
    return _with_others(old, new.names.tolist())


def _with_attributes(
    given: Observations, old: Observations, new: Ids, features: Any, table: Attributes | None
) -> Observations:
    """All that was learnt of the columns, such as their categories and words, is learnt again."""
    rows = np.arange(old.ids.count, given.ids.count)
    if table is not None and table.ids is not None and new.names is not None:
        # The table may also have later rows for some of the old vertices.
        if new.count and (new.find(table.ids) < 0).all():
            rows_of(table, new, may_lack=False)
        again = np.unique(old.ids.find(table.ids))
        rows = np.append(again[again >= 0], rows)
        new = Ids(len(rows), given.ids.of(rows))
    if old.encoder is None or table is None:
        given = _with_every_column(given)
        stacked: Any = with_rows(given, *new_attributes(features, table, new, given)).attributes
        sources = np.arange(given.ids.count)
        sources[rows] = old.ids.count + np.arange(len(rows))
        given = with_matrix(given, stacked[sources])
    else:
        if len(table := rows_of(table, new, may_lack=True)) != new.count:
            raise ValueError(
                f"features has {len(table)} rows; give one to each of the {new.count} new vertices"
            )
        whole = old.encoder.merged(old.attributes, old.texts, table, rows, given.ids.count)
        given = with_table(given, whole, old.encoder)
    assert given.attributes is not None
    return replace(given, is_rescaled=is_erased_by_unit_rows(given.attributes))


def _with_every_column(given: Observations) -> Observations:
    """A column that was dropped as empty may now be filled."""
    if given.kept_columns is None or given.attributes is None:
        return given
    (width, kept), table = given.kept_columns, as_sparse(given.attributes)
    whole = sparse.csr_array(
        (table.data, kept[table.indices], table.indptr), (table.shape[0], width)
    )
    return replace(given, attributes=whole, kept_columns=None)
