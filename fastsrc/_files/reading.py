"""From a graph's file and a label file to a graph and its labels."""

from collections.abc import Container, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from fastsrc._checks import keyword, listed
from fastsrc._features.graph import is_symmetric
from fastsrc._files import matrix_files
from fastsrc._files.edge_columns import EdgeOptions
from fastsrc._files.edge_lists import read_edge_list, read_sif
from fastsrc._files.edges import Edges, build_graph
from fastsrc._files.formats import open_table
from fastsrc._files.gml import read_gml
from fastsrc._files.id_columns import adopt_key
from fastsrc._files.label_lists import read_labels, targets_by_id
from fastsrc._files.pajek import read_pajek
from fastsrc._files.relations import EdgesByRelation
from fastsrc._files.source import File
from fastsrc._files.spellings import unify_ids
from fastsrc._files.tables import Column
from fastsrc._files.xml_graphs import read_xml
from fastsrc._inputs.matrices import as_sparse
from fastsrc._inputs.relations import check_count_of_relations
from fastsrc._inputs.vertices import Ids
from fastsrc._tasks.base import Task
from fastsrc._training.links import relations_of
from fastsrc._training.training import Training

_WITH_ATTRIBUTES = {".gml": read_gml, ".graphml": read_xml, ".gexf": read_xml, ".xml": read_xml}
_WITHOUT_COLUMNS = (".net", ".paj", ".sif")
_KEPT = "source", "target", "weight", "exact_ids", "relation"  # by a model, to read new edges by
NOT_LISTS = (*matrix_files.SUFFIXES, *_WITH_ATTRIBUTES, *_WITHOUT_COLUMNS)


def read_files(
    files: Mapping[Any, tuple[File, EdgeOptions]],
    labels: File | None,
    id_field: Column,
    label_field: Column,
    task: Task,
    known: Container[str] = (),
) -> tuple[Any, dict[str, Any]]:
    """Do the work of `fastsrc.io.read_graph`; ``known`` are ids that no header would hold."""
    own_field, (file, first) = label_field if labels is None else None, next(iter(files.values()))
    if len(files) > 1 and own_field is not None:
        raise ValueError(f"several files need one of labels; pass {keyword('labels')}")
    for each, options in files.values():
        _check_options(each, options, own_field, id_field if labels is None else None)
    table = None if labels is None else open_table(labels, task.has_lists)
    has_model, known = bool(known), known if table is None else set(table[1:].distinct(0))
    tables = {name: _read_edges(*each, own_field, known, task) for name, each in files.items()}
    edges, parts = next(iter(tables.values())), None
    if len(files) > 1 or first.relation is not None or first.two_mode:
        parts = EdgesByRelation(
            tables, first.two_mode, partial(_tidy, first.exact_ids), not has_model
        )
        edges = parts.vertices
    is_listed = parts is not None or file.suffix not in NOT_LISTS or file.suffix == ".sif"
    if is_listed:
        unify_ids(edges, first.exact_ids)
    y = targets_by_id([*edges.labels.items()], task)
    if table is not None:
        if edges.aliases:
            adopt_key(edges, table, id_field)
        y = read_labels(
            table, Ids(len(edges.ids), np.array(edges.ids, object)), id_field, label_field, task
        )
        ids = set(edges.ids)
        extra = [name for name in y if name not in ids]
        if extra and all(each.suffix in matrix_files.SUFFIXES for each, _ in files.values()):
            raise ValueError(  # most likely counted from the wrong end, which shifts every label
                f"{labels} names {listed(extra, 3)}, but the ids of {file} run from "
                f"{edges.ids[0]} to {edges.ids[-1]}; number the labels the same way"
            )
        if extra:
            edges.ids = edges.ids + extra
            edges.notes.append(f"{len(extra)} vertices only in the label file")
    if is_listed:
        edges.sort()
    named = {name: {key: getattr(own, key) for key in _KEPT} for name, (_, own) in files.items()}
    if parts is None:
        return build_graph(edges, first.directed, *named.values()), y
    graphs = parts.graphs(named, {name: own.directed for name, (_, own) in files.items()})
    return (graphs if len(files) > 1 or first.relation is not None else graphs.popitem()[1]), y


def named_files(paths: Any) -> dict[Any, Path]:
    """By the names of their relations, which unless given are their own without any ending."""
    items = (
        paths.items()
        if isinstance(paths, Mapping)
        else paths
        if isinstance(paths, list | tuple)
        else [paths]
    )
    pairs = [
        each if isinstance(each, tuple) else (Path(Path(each).name.removesuffix(".gz")).stem, each)
        for each in items
    ]
    if len(files := {name: Path(path) for name, path in pairs}) < len(pairs):
        raise ValueError("two files have one name, and so one relation; rename one, or join them")
    check_count_of_relations(len(files), "the list of files")
    return files


def _tidy(exact_ids: bool | None, things: Edges) -> None:
    unify_ids(things, exact_ids)
    things.sort()


def _check_options(file: File, options: EdgeOptions, own_field: Column, id_field: Column) -> None:
    kind = file.suffix
    is_matrix, is_list = kind in matrix_files.SUFFIXES, kind not in NOT_LISTS
    for option, is_misplaced in {
        "header": options.header is not None and not is_list,
        "source or target": (options.source, options.target) != (None, None) and not is_list,
        "matrix": options.matrix is not None and not is_matrix,
        "weight": bool(options.weight) and (is_matrix or kind in _WITHOUT_COLUMNS),
        "label_field without labels": own_field is not None
        and (is_list or kind in _WITHOUT_COLUMNS),
        "id_field without labels": id_field is not None,
        "relation or two_mode": (options.relation is not None or options.two_mode is True)
        and not is_list,
    }.items():
        if is_misplaced:
            raise ValueError(f"{option} does not apply to a file like {file}; omit it")


def as_for_model(name: Any, file: File, options: EdgeOptions, data: Training) -> EdgeOptions:
    """The options, with those that the model's graph was read by in place of the defaults."""
    given = data.observations
    relations = [each for each in given.relations if each.name == name] or relations_of(given)
    relations = [
        each for each in relations if given.options_of(each.name).get("relation")
    ] or relations
    own = {k: v for k, v in given.options_of(relations[0].name).items() if k in EdgeOptions._fields}
    names = [each.name for each in given.relations if each.things is not None]
    own["two_mode"] = len(names) == len(given.relations) > 0 or names
    if file.suffix in NOT_LISTS or options.source is not None:
        own = {name: value for name, value in own.items() if name not in ("source", "target")}
    if all((as_sparse(each.matrix).data == 1).all() for each in relations) and not own.get(
        "weight"
    ):
        own["weight"] = False
    elif own.get("weight") is True:  # it was found by default
        del own["weight"]
    own["directed"] = (
        own.get("directed")
        if all(is_symmetric(data.features, each.name) for each in relations)
        else True
    )
    return options._replace(**{k: v for k, v in own.items() if getattr(options, k) is None})


def _read_edges(
    file: File, options: EdgeOptions, own_field: Column, known: Container[str], task: Task
) -> Edges:
    kind, weighted = file.suffix, options.weight is not False
    if kind in matrix_files.SUFFIXES:
        return matrix_files.read_matrix(file, options.matrix, own_field, weighted, task)
    if kind in _WITH_ATTRIBUTES:
        return _WITH_ATTRIBUTES[kind](file, own_field, options.weight)
    if kind in (".net", ".paj"):
        return read_pajek(file, weighted)
    return read_sif(file) if kind == ".sif" else read_edge_list(file, options, known)
