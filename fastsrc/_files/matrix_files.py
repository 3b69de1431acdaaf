"""Files of arrays: which one is the graph, and which the labels. Nothing is unpickled."""

import io
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse

from fastsrc._checks import keyword, listed
from fastsrc._files.edge_columns import named_ends
from fastsrc._files.edges import Edges
from fastsrc._files.matlab import read_matlab
from fastsrc._files.matrix_market import read_matrix_market
from fastsrc._files.source import File, check_length, check_size, parsing
from fastsrc._inputs.matrices import as_sparse, checked_array, checked_matrix
from fastsrc._inputs.texts import WEIGHT_NAMES, key
from fastsrc._tasks.base import Task
from fastsrc._tasks.multilabel import Multilabel

SUFFIXES = (".mtx", ".mm", ".npy", ".npz", ".mat")

Arrays = Mapping[str, Any]


def read_matrix(
    file: File, matrix: str | None, label_field: Any, weighted: bool, task: Task
) -> Edges:
    """Ids count from 1 where the format does (Matrix Market, MATLAB), and otherwise from 0."""
    kind = file.suffix
    reader = {".npy": _npy, ".npz": _npz, ".mat": read_matlab}.get(kind)
    arrays = reader(file) if reader else {"matrix": read_matrix_market(file)}
    first = int(kind not in (".npy", ".npz"))
    lists = {} if first else _edge_arrays(arrays)
    squares = [
        name
        for name, a in arrays.items()
        if a.ndim == 2 and a.shape[0] == a.shape[1] > 0 and a.dtype.kind in "biufc"
        if name not in lists
    ]
    if len(squares) + len(lists) > 1:
        squares = [name for name in squares if arrays[name].shape[0] > 1]  # MATLAB's scalars
    choices = squares or list(lists)
    if not choices:
        shapes = ", ".join(f"{name} {array.shape}" for name, array in arrays.items()) or "nothing"
        raise ValueError(
            f"{file} holds no square matrix or edge array, only {shapes}; save one of those"
        )
    name = _full_name(matrix, arrays) if matrix is not None or len(choices) > 1 else choices[0]
    if name not in (*squares, *lists):
        raise ValueError(
            f"{file} holds the matrices {listed(choices)}; pick one with {keyword('matrix')}"
        )
    labels = arrays.get(_full_name(label_field, arrays))
    if name in lists:
        edges = _from_list(file, lists[name], arrays, labels, weighted)
    else:
        edges = _from_square(file, arrays[name], first, weighted)
    edges.notes.append(f"ids from {first}")
    if label_field is not None:
        count = len(edges.ids)
        if labels is None or (vector := _label_vector(labels, count, task)) is None:
            usable = [
                each for each, a in arrays.items() if _label_vector(a, count, task) and each != name
            ]
            remedy = (
                f"use one of {listed(usable)}" if usable else f"pass a file as {keyword('labels')}"
            )
            if labels is not None and _label_vector(labels, count, Multilabel):
                remedy = f"for several labels a vertex, pass {keyword('task', 'multilabel')}"
            raise ValueError(
                f"{keyword('label_field', label_field)} is not one label for each of the {count} "
                "vertices "
                f"of {file}; {remedy}"
            )
        edges.labels = dict(zip(edges.ids, vector, strict=True))
    return edges


def _full_name(name: Any, arrays: Arrays) -> Any:
    """A struct's field may go by its last name."""
    fields = [each for each in arrays if each.endswith(f".{name}")]
    return fields[0] if name not in arrays and len(fields) == 1 else name


def _from_square(file: File, matrix: Any, first: int, weighted: bool) -> Edges:
    check_size(file, matrix.shape[0])
    adjacency = as_sparse(checked_matrix(matrix, str(file)))
    entries = adjacency.tocoo()
    ids = [str(i + first) for i in range(adjacency.shape[0])]
    weights = entries.data if weighted and (entries.data != 1).any() else None
    return Edges(file, ids, entries.row, entries.col, weights, (adjacency != adjacency.T).nnz > 0)


def _edge_arrays(arrays: Arrays) -> dict[str, Any]:
    """Whole numbers in two rows, two columns or two vectors, each as edges × 2."""
    found = {}
    whole = {name: a for name, a in arrays.items() if a.dtype.kind in "iu" and a.size}
    for name, a in whole.items():
        if a.ndim == 2 and 2 in a.shape and (a.shape != (2, 2) or "edge" in name.lower()):
            found[name] = a.T if a.shape[1] != 2 or "index" in name else a
    names = [name for name, a in whole.items() if a.ndim == 1]
    if ends := named_ends([{"row": "source", "col": "target"}.get(n, key(n)) for n in names]):
        sources, targets = (whole[names[end]] for end in ends)
        if len(sources) == len(targets):
            found[names[ends[0]]] = np.column_stack([sources, targets])
    return {name: a for name, a in found.items() if "edge" in name.lower()} or found


def _from_list(file: File, pairs: Any, arrays: Arrays, labels: Any, weighted: bool) -> Edges:
    if pairs.min() < 0:
        raise ValueError(f"{file} has an edge to vertex {pairs.min()}; number them from 0")
    # The labels, or a count, tell of vertices after the last that has an edge.
    counts = [
        int(a)
        for name, a in arrays.items()
        if name in ("n", "num_nodes") and a.shape == () and a.dtype.kind in "iu"
    ]
    count = max([int(pairs.max()) + 1, *counts, *(() if labels is None else labels.shape[:1])])
    check_size(file, count)
    columns = [
        a for name, a in arrays.items() if key(name) in WEIGHT_NAMES and a.size == len(pairs)
    ]
    weights = None
    if weighted and columns:
        weights = checked_array(columns[0].ravel(), f"the weights in {file}", 1)
    return Edges(file, [str(i) for i in range(count)], pairs[:, 0], pairs[:, 1], weights, None)


def _label_vector(array: Any, count: int, task: Task) -> list[Any] | None:
    """A vector's values, or the columns of the ones in each row of an indicator matrix."""
    if count not in array.shape or array.ndim > 2 or array.dtype.kind in "cV":
        return None
    if np.prod(array.shape) == count:
        cells = (array.toarray() if sparse.issparse(array) else array).ravel()
        # MATLAB wraps each string of a cell array in an array of its own.
        values = [np.ravel(cell).tolist() for cell in cells]
        if any(len(value) > 1 or isinstance(value[0], dict) for value in values if value):
            return None
        return [value[0] if value else None for value in values]
    if array.shape[0] != count or array.dtype.kind not in "biuf":
        return None
    marks = sparse.csr_array(array.astype(float))
    marks.eliminate_zeros()
    if task.has_lists and (marks.data == 1).all():
        return [tuple(row.tolist()) or None for row in np.split(marks.indices, marks.indptr[1:-1])]
    if (marks.data != 1).any() or np.diff(marks.indptr).max() != 1:
        return None
    columns = iter(marks.indices.tolist())
    return [next(columns) if marked else None for marked in np.diff(marks.indptr)]


def _npy(file: File) -> dict[str, Any]:
    content = io.BytesIO(file.read_bytes())
    with parsing(file, "a NumPy array of numbers"):
        return {"array": np.lib.format.read_array(content, allow_pickle=False)}


def _npz(file: File) -> dict[str, Any]:
    content = file.read_bytes()
    with (
        parsing(file, "NumPy arrays of numbers"),
        np.load(io.BytesIO(content), allow_pickle=False) as archive,
    ):
        check_length(file, sum(member.file_size for member in archive.zip.infolist()))
        if "format" not in archive:
            return {name: np.asarray(array) for name, array in archive.items()}
        check_size(file, int(archive["shape"].max()))
        return {"matrix": sparse.load_npz(io.BytesIO(content))}
