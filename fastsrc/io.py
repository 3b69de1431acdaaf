"""Read a graph and its labels from files."""

import os
from pathlib import Path
from typing import Any

from fastsrc import _checks
from fastsrc._files import edge_lists as _edge_lists
from fastsrc._files import edges as _edges
from fastsrc._files import label_lists as _label_lists
from fastsrc._files import matrix_files as _matrix_files
from fastsrc._files import network_files as _network_files
from fastsrc._files import source as _source
from fastsrc._files import tables as _tables
from fastsrc._inputs.vertices import Graph

__all__ = ["Graph", "read_graph"]

_WITH_ATTRIBUTES = {
    ".gml": _network_files.read_gml,
    ".graphml": _network_files.read_graphml,
    ".xml": _network_files.read_graphml,
}
_PAJEK = (".net", ".paj")


def read_graph(
    path: str | os.PathLike[str],
    labels: str | os.PathLike[str] | None = None,
    *,
    label_field: str | int | None = None,
    directed: bool | None = None,
    header: bool | None = None,
    weight: str | int | None = None,
    matrix: str | None = None,
) -> tuple[Graph, dict[str, Any]]:
    """Read a graph, and the labels of some of its vertices. Ids are text.

    Parameters
    ----------
    path : path
        Its ending names the format: .mtx, .gml, .graphml, .net, .npy, .npz or .mat, and anything
        else is an edge list. Any of them may end in .gz as well.
    labels : path, optional
        A table of ids and labels. A blank label means unlabelled.
    label_field : str or int, optional
        The column of ``labels``, by name or by number from 1. Without ``labels``, a vertex
        attribute or a variable in the graph's own file.
    directed : bool, optional
        By default a graph is undirected, unless its file says otherwise.
    header : bool, optional
        Whether an edge list starts with column names. Needed only where that is in doubt.
    weight : str, int or False, optional
        The column or attribute of the weights; False ignores them. By default, the one called
        "weight", or the third of three columns without names.
    matrix : str, optional
        One of the several matrices in a .mat or .npz file.

    Returns
    -------
    graph : Graph
        It has ``adjacency`` and ``ids``, and serves as ``A``.
    y : dict
        Labels by id.

    Examples
    --------
    >>> from pathlib import Path
    >>> from fastsrc.io import read_graph
    >>> _ = Path("edges.csv").write_text("source,target\\n007,NA\\nNA,007\\n")
    >>> _ = Path("labels.csv").write_text("id,label\\n007,spy\\nNA,\\n")
    >>> read_graph("edges.csv", "labels.csv")
    (<Graph: 2 vertices; 1 edges, undirected, unweighted, header on line 1>, {'007': 'spy'})
    """
    for name, flag in (("directed", directed), ("header", header)):
        if flag is not None:
            _checks.check_flag(name, flag)
    path, table = Path(path), None if labels is None else _tables.read_table(Path(labels))
    kind, own_field = _source.suffix(path), label_field if labels is None else None
    is_matrix = kind in _matrix_files.SUFFIXES
    is_list = not (is_matrix or kind in _WITH_ATTRIBUTES or kind in _PAJEK)
    for option, is_misplaced in {
        "header": header is not None and not is_list,
        "matrix": matrix is not None and not is_matrix,
        "weight": weight not in (None, False) and (is_matrix or kind in _PAJEK),
        "label_field without labels": own_field is not None and (is_list or kind in _PAJEK),
    }.items():
        if is_misplaced:
            raise ValueError(f"{option} does not apply to a file like {path}; omit it")

    if is_matrix:
        edges = _matrix_files.read_matrix(path, matrix, own_field, weight is not False)
    elif kind in _WITH_ATTRIBUTES:
        edges = _WITH_ATTRIBUTES[kind](path, own_field, weight)
    elif kind in _PAJEK:
        edges = _network_files.read_pajek(path, weight is not False)
    else:
        known = {row.cells[0] for row in table.rows[1:]} if table else set()
        edges = _edge_lists.read_edge_list(path, header, weight, known)

    ids = dict.fromkeys(edges.ids)
    y: dict[str, Any] = (
        edges.labels if table is None else dict(_label_lists.read_labels(table, label_field, ids))
    )
    if extra := [name for name in y if name not in ids]:
        if is_matrix:  # most likely counted from the wrong end, which would shift every label
            raise ValueError(
                f"{labels} names {_checks.listed(extra, 3)}, but the ids of {path} run from "
                f"{edges.ids[0]} to {edges.ids[-1]}; number the labels the same way"
            )
        edges.notes.append(f"{len(extra)} vertices only in the label file")
    everyone = _in_order([*ids, *extra]) if is_list else [*ids, *extra]
    graph = _edges.build_graph(edges, everyone, directed)
    return graph, {
        name: label for name, label in y.items() if label not in (None, "") and label == label
    }


def _in_order(ids: list[str]) -> list[str]:
    """Whole numbers by value and then the rest as text, so the order of lines changes nothing."""
    return sorted(
        ids,
        key=lambda name: (
            (0, len(name.lstrip("0")), name.lstrip("0"), name)
            if name.isdecimal()
            else (1, 0, name, "")
        ),
    )
