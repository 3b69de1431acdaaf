"""From a graph's file and a label file to a graph and its labels."""

from collections.abc import Container
from pathlib import Path
from typing import Any

from fastsrc._checks import listed
from fastsrc._files import matrix_files
from fastsrc._files.edge_columns import EdgeOptions
from fastsrc._files.edge_lists import read_edge_list, read_sif
from fastsrc._files.edges import Edges, build_graph
from fastsrc._files.gml import read_gml
from fastsrc._files.keyed_tables import adopt_key
from fastsrc._files.label_lists import label_table, read_labels, targets_by_id
from fastsrc._files.pajek import read_pajek
from fastsrc._files.source import suffix
from fastsrc._files.spellings import unify_numbers, warn_of_lookalikes
from fastsrc._files.tables import Column
from fastsrc._files.xml_graphs import read_xml
from fastsrc._inputs.vertices import Graph
from fastsrc._tasks.base import Task
from fastsrc._tasks.classes import Classes

_WITH_ATTRIBUTES = {".gml": read_gml, ".graphml": read_xml, ".gexf": read_xml, ".xml": read_xml}
_WITHOUT_COLUMNS = (".net", ".paj", ".sif")
_NOT_LISTS = (*matrix_files.SUFFIXES, *_WITH_ATTRIBUTES, *_WITHOUT_COLUMNS)


def read_files(
    path: Path,
    labels: Path | None,
    options: EdgeOptions,
    *,
    id_field: Column,
    label_field: Column,
    directed: bool | None,
    matrix: str | None,
    comments: bool | None,
    task: Task = Classes,
    known: Container[str] = (),
) -> tuple[Graph, dict[str, Any]]:
    """Do the work of `fastsrc.io.read_graph`; ``known`` are ids that no header would hold."""
    kind, own_field = suffix(path), label_field if labels is None else None
    is_matrix, is_list = kind in matrix_files.SUFFIXES, kind not in _NOT_LISTS
    for option, is_misplaced in {
        "header": options.header is not None and not is_list,
        "source or target": (options.source, options.target) != (None, None) and not is_list,
        "matrix": matrix is not None and not is_matrix,
        "weight": bool(options.weight) and (is_matrix or kind in _WITHOUT_COLUMNS),
        "label_field without labels": own_field is not None
        and (is_list or kind in _WITHOUT_COLUMNS),
        "id_field without labels": id_field is not None and labels is None,
    }.items():
        if is_misplaced:
            raise ValueError(f"{option} does not apply to a file like {path}; omit it")

    if kind == ".parquet" and options.header is None:
        options = options._replace(header=True)
    table = None if labels is None else label_table(labels, comments, task)
    known = known if table is None else set(table[1:].distinct(0))
    edges = _read_edges(path, options, own_field, matrix, comments, known, task)
    y = edges.labels if task.has_classes else targets_by_id([*edges.labels.items()], task)
    if table is not None:
        if edges.aliases:
            adopt_key(edges, table, id_field)
        ids = dict.fromkeys(edges.ids).keys()
        y = read_labels(table, ids, id_field, label_field, comments, task)
        extra = [name for name in y if name not in ids]
        if extra and is_matrix:  # most likely counted from the wrong end, which shifts every label
            raise ValueError(
                f"{labels} names {listed(extra, 3)}, but the ids of {path} run from "
                f"{edges.ids[0]} to {edges.ids[-1]}; number the labels the same way"
            )
        if extra:
            edges.ids = edges.ids + extra
            edges.notes.append(f"{len(extra)} vertices only in the label file")
    if is_list or kind == ".sif":
        edges.sort()
    warn_of_lookalikes(edges)
    y = {name: label for name, label in y.items() if label not in (None, "") and label == label}
    return build_graph(edges, directed), y


def _read_edges(
    path: Path,
    options: EdgeOptions,
    own_field: Column,
    matrix: str | None,
    comments: bool | None,
    known: Container[str],
    task: Task,
) -> Edges:
    kind, weighted = suffix(path), options.weight is not False
    if kind in matrix_files.SUFFIXES:
        return matrix_files.read_matrix(path, matrix, own_field, weighted, task)
    if kind in _WITH_ATTRIBUTES:
        return _WITH_ATTRIBUTES[kind](path, own_field, options.weight)
    if kind in (".net", ".paj"):
        return read_pajek(path, weighted)
    edges = read_sif(path) if kind == ".sif" else read_edge_list(path, options, comments, known)
    unify_numbers(edges)
    return edges
