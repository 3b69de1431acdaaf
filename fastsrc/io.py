"""Read graphs, labels and attributes from files, and write tables."""

import os
from collections.abc import Collection as _Collection
from collections.abc import Mapping as _Mapping
from dataclasses import replace as _replace
from pathlib import Path
from typing import Any

import numpy as _np

import fastsrc as _fastsrc
from fastsrc import _checks
from fastsrc._checks import keyword
from fastsrc._files import attribute_tables as _attribute_tables
from fastsrc._files import edge_frames as _edge_frames
from fastsrc._files import label_lists as _label_lists
from fastsrc._files import reading as _reading
from fastsrc._files.edge_columns import EdgeOptions as _EdgeOptions
from fastsrc._files.formats import open_table as _open_table
from fastsrc._files.relations import checked_two_mode as _two_mode
from fastsrc._files.source import File as _File
from fastsrc._files.writers import table_writer as _table_writer
from fastsrc._inputs.tables import Attributes
from fastsrc._inputs.vertices import Graph, Relations
from fastsrc._inputs.vertices import Ids as _Ids
from fastsrc._storage.writing import check_destinations as _check_destinations
from fastsrc._storage.writing import write_files as _write_files
from fastsrc._tasks import TASKS as _TASKS

_Path = str | os.PathLike[str]

__all__ = ["Attributes", "Graph", "Relations", "from_edges", "write_table"]
__all__ += ["read_graph", "read_ids", "read_labels", "read_rows", "read_table"]


def read_graph(
    path: _Path | list[_Path | tuple[str, _Path]] | _Mapping[str, _Path],
    labels: _Path | None = None,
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
    encoding: str | None = None,
    exact_ids: bool | None = None,
    unlabeled: Any = None,
    like: "_fastsrc.Model | None" = None,
    relation: str | int | None = None,
    two_mode: bool | list[str] | None = None,
) -> tuple[Any, dict[str, Any]]:
    """Read a graph, and the labels of some of its vertices. Ids are text.

    Parameters
    ----------
    path : path
        Its ending names the format: .mtx, .gml, .graphml, .gexf, .net, .sif, .npy, .npz or .mat.
        A .parquet or .xlsx file, or any other, is an edge list or an adjacency table.
        Any may end in .gz as well. In a list of paths each is a relation, which is called as its
        file is, unless it comes as (name, path); a dict of paths names them too.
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
    encoding : str, optional
        That of the text files, such as "cp1252". By default UTF-8.
    exact_ids : bool, optional
        Whether ids such as "Ann" and "ann" are two vertices. Needed only where both occur.
    unlabeled : optional
        Leave out the labels that this keyword of `fastsrc.loo` would. By default all are kept.
    like : Model, optional
        Read new edges by the columns, the weights and the direction that this model's were.
    relation : str or int, optional
        The column of an edge list that says which relation each edge is of.
    two_mode : bool or list of str, optional
        The targets are things, with ids of their own. A list names the relations where they are.

    Returns
    -------
    graph : Graph or Relations
        It has ``ids``, and serves as ``A``. Several files, or ``relation``, give `Relations`.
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
    _check_flags(directed=directed, header=header, comments=comments, exact_ids=exact_ids)
    _checks.check_choice("task", task, _TASKS)
    options = _EdgeOptions(
        header, source, target, weight, directed, matrix, exact_ids, relation, _two_mode(two_mode)
    )
    files, known = {}, set[str]() if like is None else {*map(str, like.vertices.tolist())}
    for name, each in _reading.named_files(path).items():
        file = _File(each, encoding, comments)
        own = (
            options
            if like is None
            else _reading.as_for_model(name, file, options, like._fitted.data)
        )
        files[name] = file, own
    listing = None if labels is None else _File(Path(labels), encoding, comments)
    graph, y = _reading.read_files(files, listing, id_field, label_field, _TASKS[task], known)
    if like and len(like._fitted.data.observations.relations) > 1 and isinstance(graph, Graph):
        graph = Relations(dict.fromkeys(files, graph))
    return graph, _label_lists.only_labels(y, _TASKS[task], unlabeled)


def read_table(
    path: _Path,
    *,
    id_field: str | int | None = None,
    ids: _Collection[str] | None = None,
    header: bool | None = None,
    comments: bool | None = None,
    encoding: str | None = None,
    without: _Mapping[Any, Any] | None = None,
    as_text: _Collection[str] = (),
) -> Attributes:
    """Read a table of attributes by vertex id, as ``--features`` does. Ids are text.

    Parameters
    ----------
    path : path
        Delimited text, or a file that ends in .parquet or .xlsx.
    id_field : str or int, optional
        The column of the ids, by name or by number from 1. By default, the one called "id" or the
        like, or else a first column of names or row numbers.
    ids : collection of str, optional
        A graph's ids. The column of the ids is then the one that holds them.
    header : bool, optional
        Whether the file starts with column names.
    comments, encoding : optional
        As for `read_graph`.
    without : dict, optional
        Labels by id. A column that holds them is left out.
    as_text : collection of str
        Columns whose cells are not read as numbers yet, such as those that will be left out.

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
    _check_flags(header=header, comments=comments)
    file = _File(Path(path), encoding, comments)
    table, _, has_ids = _attribute_tables.read_attributes(
        file, _as_ids(ids), id_field, header, as_text=as_text
    )
    if not has_ids and file.suffix == ".parquet":  # pandas saves no index that counts from 0
        table = _replace(table, ids=[str(int(number) - 1) for number in table.ids or ()])
    elif not has_ids:
        raise ValueError(
            f"cannot tell which column of {file} holds the ids; pass {keyword('id_field')}"
        )
    return table if without is None else _attribute_tables.without_labels(table, without)


def read_rows(
    path: _Path,
    labels: _Path | None = None,
    *,
    label_field: str | int | None = None,
    id_field: str | int | None = None,
    header: bool | None = None,
    comments: bool | None = None,
    task: str = "classes",
    encoding: str | None = None,
    unlabeled: Any = None,
    as_text: _Collection[str] = (),
) -> tuple[Attributes, dict[str, Any]]:
    """Read a table of observations without a graph. If it has no ids, its rows count from 1.

    Parameters
    ----------
    path, id_field, header, as_text
        As for `read_table`.
    labels : path, optional
        A file of labels. Without it, ``label_field`` may name a column of the table itself.
    label_field, comments, task, encoding, unlabeled
        As for `read_graph`.

    Returns
    -------
    table : Attributes
        It serves as ``A`` with ``kind="features"``, and as a model's queries.
    y : dict
        Labels by id.

    Examples
    --------
    >>> from pathlib import Path
    >>> from fastsrc.io import read_rows
    >>> _ = Path("cars.csv").write_text("price,kind\\n9500,van\\n7200,\\n")
    >>> read_rows("cars.csv", label_field="kind")
    (<Attributes: 2 rows; 'price'>, {'1': 'van'})
    """
    _check_flags(header=header, comments=comments)
    _checks.check_choice("task", task, _TASKS)
    file, kind = _File(Path(path), encoding, comments), _TASKS[task]
    is_inside = labels is None or file.path.samefile(labels)
    if labels is not None and is_inside and label_field is None:
        raise ValueError(
            f"name the column of {file} that holds the labels with {keyword('label_field')}"
        )
    own_field = label_field if is_inside else None
    table, y, _ = _attribute_tables.read_attributes(
        file, None, id_field, header, own_field, kind, as_text
    )
    if labels is not None and not is_inside:
        listing = _open_table(_replace(file, path=Path(labels)), kind.has_lists)
        y = _label_lists.read_labels(listing, _as_ids(table.ids), None, label_field, kind)
    return table, _label_lists.only_labels(y, kind, unlabeled)


def read_labels(
    path: _Path,
    like: "_fastsrc.Model",
    *,
    label_field: str | int | None = None,
    id_field: str | int | None = None,
    comments: bool | None = None,
    encoding: str | None = None,
    unlabeled: Any = None,
) -> dict[Any, Any]:
    """Read further labels for a model, with ids and labels of the types that it has.

    Parameters
    ----------
    path : path
    like : Model
    label_field, id_field, comments, encoding
        As for `read_graph`.
    unlabeled : optional
        A label that is read as None, and so withdraws one. A blank is left out.

    Returns
    -------
    dict
        For `Model.with_labels`.

    Examples
    --------
    >>> from pathlib import Path
    >>> import fastsrc
    >>> model = fastsrc.fit([[0], [2], [3]], [5, 7, None], "linear", kind="features")
    >>> _ = Path("more.csv").write_text("id,label\\n2,7\\n")
    >>> fastsrc.io.read_labels("more.csv", like=model)
    {2: 7}
    """
    data = like._fitted.data
    kind = type(data.targets)
    table = _open_table(_File(Path(path), encoding, comments), kind.has_lists)
    y = _label_lists.read_labels(
        table, data.observations.ids, id_field, label_field, kind, data.targets
    )
    filled = {name: None for name, label in y.items() if label != ""}
    return filled | _label_lists.only_labels(y, kind, unlabeled)


def read_ids(
    path: _Path,
    ids: _Collection[Any],
    *,
    comments: bool | None = None,
    encoding: str | None = None,
) -> list[Any]:
    """Read some of a graph's ids, one a line or from a table's column, as for ``test``.

    Parameters
    ----------
    path : path
    ids : collection
        All the ids. Those that are read have their types.
    comments, encoding
        As for `read_graph`.

    Returns
    -------
    list

    Examples
    --------
    >>> from pathlib import Path
    >>> from fastsrc.io import read_ids
    >>> _ = Path("test.txt").write_text("id\\n3\\n1\\n")
    >>> read_ids("test.txt", range(5))
    [3, 1]
    """
    return _label_lists.read_ids(_open_table(_File(Path(path), encoding, comments)), _as_ids(ids))


def write_table(table: Any, path: _Path) -> None:
    """Write a table in the format that its ending names, whole or not at all.

    Parameters
    ----------
    table : result or dict
        Anything of this package that has ``to_dict``, or a list for each column's name.
    path : path
        It may end in .parquet, .xlsx or .tsv, and else is CSV; and then in .gz.

    Examples
    --------
    >>> from pathlib import Path
    >>> from fastsrc.io import write_table
    >>> write_table({"vertex": ["@ann"], "predicted": ["spy"]}, "out.csv")
    >>> Path("out.csv").read_text().split()
    ['vertex,predicted', "'@ann,spy"]
    """
    columns = table if isinstance(table, _Mapping) else table.to_dict()
    _check_destinations([Path(path)], [])
    _write_files({Path(path): _table_writer(Path(path))(columns)})


def from_edges(
    edges: Any,
    source: Any = None,
    target: Any = None,
    weight: Any = None,
    directed: bool = False,
    *,
    vertices: Any = None,
    exact_ids: bool | None = None,
    relation: Any = None,
    two_mode: bool | list[Any] = False,
) -> Any:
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
    exact_ids, relation, two_mode : optional
        As for `read_graph`.

    Returns
    -------
    Graph or, with ``relation``, Relations

    Examples
    --------
    >>> from fastsrc.io import from_edges
    >>> graph = from_edges([(30, 10), (10, 20)])
    >>> graph, graph.ids
    (<Graph: 3 vertices; 2 edges, undirected, unweighted>, [10, 20, 30])
    """
    _checks.check_flag("directed", directed)
    _check_flags(exact_ids=exact_ids)
    options = _EdgeOptions(
        None, source, target, weight, directed, None, exact_ids, relation, _two_mode(two_mode)
    )
    return _edge_frames.graph_of(edges, options, vertices)


def _check_flags(**flags: bool | None) -> None:
    for name, flag in flags.items():
        if flag is not None:
            _checks.check_flag(name, flag)


def _as_ids(ids: _Collection[Any] | None) -> Any:
    return None if ids is None else _Ids(len(own := dict.fromkeys(ids)), _np.fromiter(own, object))
