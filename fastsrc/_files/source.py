"""Open a file within the limits, and turn a parser's failure into an error that names it."""

import gzip
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fastsrc._runtime.memory import TooLargeError, machine_bytes, require_memory

MOST_DEPTH = 100  # of brackets, elements or structs
_GROWTH = 20  # bytes of memory while reading, for each byte of a file
_BYTES_PER_VERTEX = 400  # its id as text, its entry in a dict, and its results


def suffix(path: Path) -> str:
    """The ending that names the format, without any ".gz"."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_bytes(path: Path) -> bytes:
    """The content, unzipped if the name says so."""
    check_length(path, path.stat().st_size)
    if path.suffix.lower() != ".gz":
        return path.read_bytes()
    content = bytearray()
    with gzip.open(path) as stream, parsing(path, "gzip"):
        while block := stream.read(2**24):
            content += block
            check_length(path, len(content))
    return bytes(content)


def as_text(path: Path, content: bytes) -> str:
    """A file's content as text, with one kind of line end."""
    with parsing(path, "UTF-8 text"):
        text = content.decode("utf-8-sig")
    if (place := text.find("\0")) >= 0:
        raise line_error(path, line_at(text, place), "a NUL byte; save it again as UTF-8 text")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str:
    """The content as text."""
    return as_text(path, read_bytes(path))


def line_at(text: str, place: int) -> int:
    """The number of the line that holds a character."""
    return text.count("\n", 0, place) + 1


def line_error(path: Path, line: int, problem: str) -> ValueError:
    """An error that names a line."""
    return ValueError(f"{path}, line {line}: {problem}")


@contextmanager
def parsing(path: Path, form: str) -> Iterator[None]:
    """Libraries raise many kinds of error for a damaged file; each means the same to a user."""
    try:
        yield
    except TooLargeError:
        raise
    except Exception as error:
        raise ValueError(
            f"cannot read {path} as {form} ({error}); save it again as {form}"
        ) from None


def check_length(path: Path, n_bytes: int) -> None:
    """Refuse more content than can be worked on."""
    if n_bytes * _GROWTH > machine_bytes():
        raise TooLargeError(
            f"{path} holds over {machine_bytes() / _GROWTH / 1e9:,.2f} GB, which is 1/{_GROWTH} of "
            "this machine's memory; read a part of it, or use a larger machine"
        )


def check_size(path: Path, n_vertices: int, n_entries: int = 0) -> None:
    """Refuse a declared size before anything of that size is made."""
    what = f"{path}, which declares {n_vertices:,} vertices and {n_entries:,} entries,"
    require_memory(_BYTES_PER_VERTEX * n_vertices + 24 * n_entries, what, "check its header")
