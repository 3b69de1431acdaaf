"""From a graph's file and a label file to a graph and its labels."""

from collections.abc import Container
from typing import Any

import numpy as np

from fastsrc._checks import listed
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
from fastsrc._files.source import File
from fastsrc._files.spellings import unify_ids
from fastsrc._files.tables import Column
from fastsrc._files.xml_graphs import read_xml
from fastsrc._inputs.matrices import as_sparse
from fastsrc._inputs.vertices import Graph, Ids
from fastsrc._tasks.base import Task
from fastsrc._training.training import Training

_WITH_ATTRIBUTES = {".gml": read_gml, ".graphml": read_xml, ".gexf": read_xml, ".xml": read_xml}
_WITHOUT_COLUMNS = (".net", ".paj", ".sif")
NOT_LISTS = (*matrix_files.SUFFIXES, *_WITH_ATTRIBUTES, *_WITHOUT_COLUMNS)


def read_files(
    file: File,
    labels: File | None,
    options: EdgeOptions,
    id_field: Column,
    label_field: Column,
    task: Task,
    known: Container[str] = (),
) -> tuple[Graph, dict[str, Any]]:
    """Do the work of `fastsrc.io.read_graph`; ``known`` are ids that no header would hold."""
    kind, own_field = file.suffix, label_field if labels is None else None
    is_matrix, is_list = kind in matrix_files.SUFFIXES, kind not in NOT_LISTS
    for option, is_misplaced in {
        "header": options.header is not None and not is_list,
        "source or target": (options.source, options.target) != (None, None) and not is_list,
        "matrix": options.matrix is not None and not is_matrix,
        "weight": bool(options.weight) and (is_matrix or kind in _WITHOUT_COLUMNS),
        "label_field without labels": own_field is not None
        and (is_list or kind in _WITHOUT_COLUMNS),
        "id_field without labels": id_field is not None and labels is None,
    }.items():
        if is_misplaced:
            raise ValueError(f"{option} does not apply to a file like {file}; omit it")

    table = None if labels is None else open_table(labels, task.has_lists)
    known = known if table is None else set(table[1:].distinct(0))
    edges = _read_edges(file, options, own_field, known, task)
    y = targets_by_id([*edges.labels.items()], task)
    if table is not None:
        if edges.aliases:
            adopt_key(edges, table, id_field)
        y = read_labels(
            table, Ids(len(edges.ids), np.array(edges.ids, object)), id_field, label_field, task
        )
        ids = set(edges.ids)
        extra = [name for name in y if name not in ids]
        if extra and is_matrix:  # most likely counted from the wrong end, which shifts every label
            raise ValueError(
                f"{labels} names {listed(extra, 3)}, but the ids of {file} run from "
                f"{edges.ids[0]} to {edges.ids[-1]}; number the labels the same way"
            )
        if extra:
            edges.ids = edges.ids + extra
            edges.notes.append(f"{len(extra)} vertices only in the label file")
    if is_list or kind == ".sif":
        edges.sort()
    named = {name: getattr(options, name) for name in ("source", "target", "weight", "exact_ids")}
    return build_graph(edges, options.directed, named), y


def as_for_model(file: File, options: EdgeOptions, data: Training) -> EdgeOptions:
    """The options, with those that the model's graph was read by in place of the defaults."""
    own = dict(data.observations.edge_options)
    if file.suffix in NOT_LISTS or options.source is not None:
        own = {name: value for name, value in own.items() if name not in ("source", "target")}
    if (as_sparse(data.observations.matrix).data == 1).all() and not own.get("weight"):
        own["weight"] = False
    elif own.get("weight") is True:  # it was found by default
        del own["weight"]
    own["directed"] = own.get("directed") if is_symmetric(data.features) else True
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
    edges = read_sif(file) if kind == ".sif" else read_edge_list(file, options, known)
    unify_ids(edges, options.exact_ids)
    return edges
