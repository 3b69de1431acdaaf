"""MATLAB files of versions 5 to 7, read in Python because SciPy's reader dies on damaged ones."""

import io
import math
import zlib
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fastsrc._files.source import MOST_DEPTH, File, check_length, check_size, parsing

# An element's type, and an array's class, by the numbers of MathWorks' "MAT-File Format".
_STORAGE = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8", 12: "i8"}
_STORAGE |= {13: "u8", 16: "u1", 17: "u2", 18: "u4"}
_MATRIX, _COMPRESSED, _UTF8 = 14, 15, 16
_CELL, _STRUCT, _CHARACTERS, _SPARSE = 1, 2, 4, 5
_NUMERIC = range(6, 16)
_LOGICAL, _COMPLEX = 0x200, 0x800

Element = tuple[int, memoryview]


def read_matlab(file: File) -> dict[str, Any]:
    """The arrays by name; a struct's fields are called ``struct.field``."""
    content = file.read_bytes()
    with parsing(file, "a MATLAB file of version 7 or earlier"):
        if 0 in content[:4]:  # version 4, which SciPy reads in Python
            from scipy.io import loadmat

            return loadmat(io.BytesIO(content), spmatrix=False)
        order = {b"\0\1IM": "<", b"\1\0MI": ">"}.get(content[124:128])
        if order is None:
            raise ValueError("it is damaged, or of version 7.3; in MATLAB, save with -v7")
        reader = _Reader(file, order)
        variables = dict(
            reader.array(each, 0) for each in reader.elements(memoryview(content)[128:])
        )
        return dict(_flattened(variables, ""))


def _flattened(fields: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for name, value in fields.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        elif name and value is not None:
            yield prefix + name, value


class _Reader:
    def __init__(self, file: File, order: str) -> None:
        self.file, self.order, self.unpacked = file, order, 0

    def elements(self, data: memoryview) -> Iterator[Element]:
        while len(data):
            kind, size = np.frombuffer(data, f"{self.order}u4", 2).tolist()
            start = 8
            if kind >> 16:  # a small element shares a word with its tag
                kind, size, start = kind & 0xFFFF, kind >> 16, 4
            if start + size > len(data):
                raise ValueError("it ends inside an array")
            yield kind, data[start : start + size]
            data = data[start + size + (0 if kind == _COMPRESSED else -(start + size) % 8) :]

    def numbers(self, element: Element) -> NDArray[Any]:
        kind, data = element
        return np.frombuffer(data, self.order + _STORAGE[kind]).astype(_STORAGE[kind])

    def array(self, element: Element, depth: int) -> tuple[str, Any]:
        """A variable's name and value, which is None for a class that holds no graph or label."""
        kind, data = element
        if depth > MOST_DEPTH:
            raise ValueError(f"its structs or cells nest over {MOST_DEPTH} deep")
        if kind == _COMPRESSED:
            return self.array(next(self.elements(self._inflated(data))), depth + 1)
        if kind != _MATRIX:
            raise ValueError("an array's tag is damaged")
        parts = self.elements(data)
        flags = int(self.numbers(next(parts))[0]) if len(data) else 0
        if (form := flags & 0xFF) not in (_CELL, _STRUCT, _CHARACTERS, _SPARSE, *_NUMERIC):
            return "", None
        shape = tuple(self.numbers(next(parts)).tolist())
        name = bytes(next(parts)[1]).decode()
        if min(shape) < 0:
            raise ValueError("an array's size is damaged")
        if form == _CELL:
            cells = np.fromiter((self.array(part, depth + 1)[1] for part in parts), object)
            return name, cells.reshape(shape, order="F")
        if form == _STRUCT:
            return name, self._fields(parts, depth) if math.prod(shape) == 1 else None
        if form == _CHARACTERS:
            return name, self._texts(next(parts), shape)
        is_pattern = form == _SPARSE and flags & _LOGICAL  # MATLAB mistags its values
        pieces = [self.numbers(part) for part in islice(parts, 2 if is_pattern else 4)]
        values = pieces[-2] + 1j * pieces[-1] if flags & _COMPLEX else pieces[-1]
        if form != _SPARSE:
            return name, values.reshape(shape, order="F")
        check_size(self.file, max(shape))
        rows, starts = pieces[:2]
        if is_pattern:
            values = np.ones(len(rows), bool)
        matrix = sparse.csc_array((values[: starts[-1]], rows[: starts[-1]], starts), shape)
        matrix.check_format(full_check=True)
        if (np.diff(starts) < 0).any():
            raise ValueError("a sparse matrix is damaged")
        return name, matrix

    def _inflated(self, data: memoryview) -> memoryview:
        stream, content = zlib.decompressobj(), bytearray()
        for start in range(0, len(data), 2**16):
            content += stream.decompress(data[start : start + 2**16])
            check_length(self.file, self.unpacked + len(content))
        self.unpacked += len(content)
        return memoryview(content)

    def _fields(self, parts: Iterator[Element], depth: int) -> dict[str, Any]:
        length = max(int(self.numbers(next(parts))[0]), 1)
        names = np.frombuffer(next(parts)[1], f"S{length}").tolist()
        values = [self.array(part, depth + 1)[1] for part in parts]
        return dict(zip((name.decode() for name in names), values, strict=True))

    def _texts(self, element: Element, shape: tuple[int, ...]) -> NDArray[np.str_]:
        """A text for each row, without the spaces that pad it."""
        kind, data = element
        text = bytes(data).decode() if kind == _UTF8 else "".join(map(chr, self.numbers(element)))
        height = min(shape[0], len(text))
        return np.array([text[row::height].rstrip() for row in range(height)], str)
