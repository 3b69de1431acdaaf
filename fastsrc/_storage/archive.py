"""The container: a zip file of one JSON document and the arrays that it refers to."""

import io
import json
import math
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

import fastsrc
from fastsrc._runtime.memory import TooLargeError, require_memory
from fastsrc._storage.writing import write_files

VERSION = 3
_FORMAT, _DOCUMENT = "fastsrc model", "model.json"
# We store members as they are. Another program may compress them, but not by this much.
_MOST_UNPACKED, _MOST_GROWTH = 2**26, 100
_JSON_GROWTH = 10  # bytes of memory for each byte of the document


def write_archive(path: Path, document: dict[str, Any], arrays: list[NDArray[Any]]) -> None:
    """The members have no dates, so the same model gives the same bytes."""
    head = {"format": _FORMAT, "version": VERSION, "written_by": fastsrc.__version__}
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo(_DOCUMENT), json.dumps(head | document, allow_nan=False))
        for number, array in enumerate(arrays):
            with archive.open(zipfile.ZipInfo(f"{number}.npy"), "w", force_zip64=True) as member:
                npy.write_array(member, array, (1, 0), allow_pickle=False)
    write_files({path: content.getvalue()})


class _NewerError(ValueError):
    """The file is sound, so the remedy differs."""


@contextmanager
def open_archive(path: Path) -> Iterator[tuple[dict[str, Any], list[NDArray[Any]]]]:
    """The document and the arrays. An error in using them, too, means that the file is damaged."""
    with path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                _check_size(path, archive)
                document = _document(path, archive)
                count = sum(name.endswith(".npy") for name in archive.namelist())
                arrays = [_array(archive, f"{number}.npy") for number in range(count)]
                require_memory(
                    _widened_bytes(document, arrays), f"loading {path}", "use a larger machine"
                )
                yield document, arrays
        except (TooLargeError, _NewerError, ImportError):
            raise
        except Exception as error:
            raise ValueError(
                f"{path} is not a fastsrc model, or is cut short or damaged ({error!s:.200}); "
                "copy it again, or name a file that Model.save or fastsrc fit wrote"
            ) from None


def _check_size(path: Path, archive: zipfile.ZipFile) -> None:
    unpacked = sum(member.file_size for member in archive.infolist())
    if unpacked > max(_MOST_UNPACKED, _MOST_GROWTH * path.stat().st_size):
        raise TooLargeError(
            f"{path} would unpack to {unpacked / 1e6:,.0f} MB of memory, over {_MOST_GROWTH} times "
            "its size, which no saved model does; use the file as Model.save wrote it"
        )
    needed = unpacked + _JSON_GROWTH * archive.getinfo(_DOCUMENT).file_size
    require_memory(needed, f"loading {path}", "use a larger machine")


def _widened_bytes(item: Any, arrays: list[NDArray[Any]]) -> int:
    """An array is stored in the narrowest type that holds it, and used in the one that is named."""
    if isinstance(item, dict) and item.get("type") == "array":
        return arrays[item["parts"][0]].size * np.dtype(item["parts"][1]).itemsize
    parts = item.values() if isinstance(item, dict) else item if isinstance(item, list) else ()
    return sum(_widened_bytes(each, arrays) for each in parts if isinstance(each, dict | list))


def _document(path: Path, archive: zipfile.ZipFile) -> dict[str, Any]:
    with archive.open(member := archive.getinfo(_DOCUMENT)) as stream:
        document = json.loads(stream.read(member.file_size))  # no more than it declares
    if document["format"] != _FORMAT or document["version"] < 1:
        raise ValueError("it has another format")
    if document["version"] > VERSION:
        raise _NewerError(
            f"{path} has format version {document['version']}, from a newer fastsrc; this release "
            f"reads up to version {VERSION}, so upgrade it with: pip install -U fastsrc"
        )
    return document


def _array(archive: zipfile.ZipFile, name: str) -> NDArray[Any]:
    with archive.open(name) as member:
        npy.read_magic(member)
        shape, _, dtype = npy.read_array_header_1_0(member)
        if math.prod(shape) * max(dtype.itemsize, 1) > archive.getinfo(name).file_size:
            raise ValueError(f"{name} is shorter than it declares")
    with archive.open(name) as member:
        array = npy.read_array(member, allow_pickle=False)
        if member.read(1):  # the checksum is tested only at the end
            raise ValueError(f"{name} is longer than it declares")
    return array
