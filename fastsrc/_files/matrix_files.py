"""Adjacency matrices in Matrix Market, NumPy, SciPy and MATLAB files. Nothing is unpickled."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
from scipy import sparse

from fastsrc._checks import listed
from fastsrc._files.edges import Edges
from fastsrc._files.source import check_size, parsing, read_bytes, read_text, suffix
from fastsrc._inputs.matrices import as_sparse, checked_matrix

SUFFIXES = (".mtx", ".mm", ".npy", ".npz", ".mat")


def read_matrix(path: Path, matrix: str | None, label_field: Any, weighted: bool) -> Edges:
    """Ids count from 1 where the format does (Matrix Market, MATLAB), and otherwise from 0."""
    kind = suffix(path)
    arrays = {".npy": _npy, ".npz": _npz, ".mat": _mat}.get(kind, _matrix_market)(path)
    squares = [
        name
        for name, a in arrays.items()
        if a.ndim == 2 and a.shape[0] == a.shape[1] and a.dtype.kind in "biufc"
    ]
    if len(squares) > 1:
        squares = [name for name in squares if arrays[name].shape[0] > 1]  # MATLAB's scalars
    if not squares:
        shapes = ", ".join(f"{name} {array.shape}" for name, array in arrays.items())
        raise ValueError(f"{path} holds no square matrix, only {shapes}; save an adjacency matrix")
    if matrix not in squares and (matrix is not None or len(squares) > 1):
        raise ValueError(f"{path} holds the matrices {listed(squares)}; pick one with matrix=")
    chosen = arrays[matrix or squares[0]]
    check_size(path, chosen.shape[0])
    adjacency = as_sparse(checked_matrix(chosen, str(path)))
    entries, first = adjacency.tocoo(), kind not in (".npy", ".npz")
    ids = [str(i + first) for i in range(adjacency.shape[0])]
    weights = entries.data if weighted and (entries.data != 1).any() else None
    edges = Edges(path, ids, entries.row, entries.col, weights, (adjacency != adjacency.T).nnz > 0)
    edges.notes.append(f"ids from {int(first)}")
    if label_field is not None:
        edges.labels = dict(
            zip(ids, _label_vector(path, arrays, label_field, len(ids)), strict=True)
        )
    return edges


def _label_vector(path: Path, arrays: Mapping[str, Any], name: str, count: int) -> list[Any]:
    vectors = [
        key
        for key, a in arrays.items()
        if not sparse.issparse(a) and a.size == count == max(a.shape, default=0)
    ]
    if name not in vectors:
        remedy = f"use one of {listed(vectors)}" if vectors else "pass a file as labels="
        raise ValueError(f"label_field={name!r} is no vector of {count} labels in {path}; {remedy}")
    # MATLAB wraps each string of a cell array in an array of its own.
    values = [np.ravel(value).tolist() for value in arrays[name].ravel()]
    return [value[0] if value else None for value in values]


def _matrix_market(path: Path) -> dict[str, Any]:
    content = read_text(path).strip().encode() + b"\n"
    with parsing(path, "Matrix Market"):
        rows, columns, entries, _, field, _ = scipy.io.mminfo(io.BytesIO(content))
    check_size(path, max(rows, columns), entries)
    with parsing(path, "Matrix Market"):
        matrix = scipy.io.mmread(io.BytesIO(content), spmatrix=False)
    return {"matrix": matrix.astype(bool) if field == "pattern" else matrix}


def _npy(path: Path) -> dict[str, Any]:
    content = io.BytesIO(read_bytes(path))
    with parsing(path, "a NumPy array of numbers"):
        return {"array": np.lib.format.read_array(content, allow_pickle=False)}


def _npz(path: Path) -> dict[str, Any]:
    content = read_bytes(path)
    with (
        parsing(path, "NumPy arrays of numbers"),
        np.load(io.BytesIO(content), allow_pickle=False) as archive,
    ):
        if "format" not in archive:
            return dict(archive)
        shape = archive["shape"]
    check_size(path, int(shape.max()))
    with parsing(path, "a SciPy sparse matrix"):
        return {"matrix": sparse.load_npz(io.BytesIO(content))}


def _mat(path: Path) -> dict[str, Any]:
    content, form = read_bytes(path), "a MATLAB file of version 7 or earlier"
    with parsing(path, form):
        variables = scipy.io.whosmat(io.BytesIO(content))
    for _, shape, storage in variables:
        check_size(
            path,
            max(shape),
            0 if storage in ("sparse", "logical") else int(np.prod(shape, dtype=float)),
        )
    with parsing(path, form):
        arrays = scipy.io.loadmat(io.BytesIO(content), spmatrix=False)
    return {name: array for name, array in arrays.items() if not name.startswith("__")}
