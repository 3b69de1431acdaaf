"""Read a graph and its labels from files."""

import os
from collections.abc import Collection as _Collection
from pathlib import Path
from typing import Any

from fastsrc import _checks
from fastsrc._files import attribute_tables as _attribute_tables
from fastsrc._files import edge_columns as _edge_columns
from fastsrc._files import edge_frames as _edge_frames
from fastsrc._files import edges as _edges
from fastsrc._files import reading as _reading
from fastsrc._inputs.tables import Attributes
from fastsrc._inputs.vertices import Graph
from fastsrc._tasks import TASKS as _TASKS

__all__ = ["Attributes", "Graph", "from_edges", "read_graph", "read_table"]


def read_graph(
    path: str | os.PathLike[str],
    labels: str | os.PathLike[str] | None = None,
    *,
    label_field: str | int | None = None,
    directed: bool | None = None,
    header: bool | None = None,
    weight: str | int | None = None,
    matrix: str | None = None,
    id_field: str | int | None = None,
    source: str | int | None = None,
    target: str | int | None = None,
    comments: bool | None = None,
    task: str = "classes",
) -> tuple[Graph, dict[str, Any]]:
    """Read a graph, and the labels of some of its vertices. Ids are text.

    Parameters
    ----------
    path : path
        Its ending names the format: .mtx, .gml, .graphml, .gexf, .net, .sif, .npy, .npz or .mat.
        A .parquet file or any other is an edge list or an adjacency table.
        Any may end in .gz as well.
    labels : path, optional
        A table of ids and labels, or one label a line. A blank label means unlabelled.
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
    id_field : str or int, optional
        The column of ``labels`` that holds the ids. By default, the one whose values are the
        graph's ids.
    source, target : str or int, optional
        The columns of an edge list that hold each edge's ends.
    comments : bool, optional
        Whether lines that start with # or % are comments. Needed only where that is in doubt.
    task : {"classes", "multilabel", "numeric"}
        With "multilabel", a vertex may have several rows, or labels joined as in "a|b", and gets a
        tuple. With "numeric", a table's targets are read as numbers.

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
    for name, flag in (("directed", directed), ("header", header), ("comments", comments)):
        if flag is not None:
            _checks.check_flag(name, flag)
    _checks.check_choice("task", task, _TASKS)
    return _reading.read_files(
        Path(path),
        None if labels is None else Path(labels),
        _edge_columns.EdgeOptions(header, source, target, weight),
        id_field=id_field,
        label_field=label_field,
        directed=directed,
        matrix=matrix,
        comments=comments,
        task=_TASKS[task],
    )


def read_table(
    path: str | os.PathLike[str],
    *,
    id_field: str | int | None = None,
    ids: _Collection[str] | None = None,
    header: bool | None = None,
    comments: bool | None = None,
) -> Attributes:
    """Read a table of attributes by vertex id, as ``--features`` does. Ids are text.

    Parameters
    ----------
    path : path
        Delimited text, or Parquet if it ends in .parquet.
    id_field : str or int, optional
        The column of the ids, by name or by number from 1. By default, the one called "id" or the
        like, or else a first column of names or row numbers.
    ids : collection of str, optional
        A graph's ids. The column of the ids is then the one that holds them.
    header : bool, optional
        Whether the file starts with column names.
    comments : bool, optional
        As for `read_graph`.

    Returns
    -------
    Attributes
        It serves as ``features``, and as a table of observations.

    Examples
    --------
    >>> from pathlib import Path
    >>> from fastsrc.io import read_table
    >>> _ = Path("people.csv").write_text("id;age;town\\nann;31,5;Lyon\\nbo;;Turin\\n")
    >>> table = read_table("people.csv")
    >>> table, table.columns[0].tolist()
    (<Attributes: 2 rows; 'age', 'town'>, [31.5, nan])
    """
    for name, flag in (("header", header), ("comments", comments)):
        if flag is not None:
            _checks.check_flag(name, flag)
    known = None if ids is None else set(map(str, ids))
    return _attribute_tables.read_attributes(Path(path), known, id_field, header, comments)


def from_edges(
    edges: Any,
    source: Any = None,
    target: Any = None,
    weight: Any = None,
    directed: bool = False,
    *,
    vertices: Any = None,
) -> Graph:
    """Make a graph of edges in memory. The ids keep their type.

    Parameters
    ----------
    edges : DataFrame, array or list
        A row for each edge. An array may instead have two rows and over three columns.
    source, target : optional
        The columns of the ends, by name or, where no column has that name, by number from 1.
    weight : optional
        The column of the weights; False ignores them. By default, the one called "weight", or the
        third of three columns without names.
    directed : bool, default False
        Without direction, an edge given both ways keeps its larger weight.
    vertices : sequence of ids, or int, optional
        Every vertex in the order to keep, also those without edges. A count stands for 0, 1, ….

    Returns
    -------
    Graph

    Examples
    --------
    >>> from fastsrc.io import from_edges
    >>> graph = from_edges([(30, 10), (10, 20)])
    >>> graph, graph.ids
    (<Graph: 3 vertices; 2 edges, undirected, unweighted>, [10, 20, 30])
    """
    _checks.check_flag("directed", directed)
    return _edges.build_graph(
        _edge_frames.edges_of(edges, source, target, weight, vertices), directed
    )
