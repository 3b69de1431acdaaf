"""Open a file, and turn a parser's failure into an error that names it."""

import gzip
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fastsrc._runtime.memory import require_memory

_BYTES_PER_VERTEX = 400  # its id as text, its entry in a dict, and its results


def suffix(path: Path) -> str:
    """The ending that names the format, without any ".gz"."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_bytes(path: Path) -> bytes:
    """The content, unzipped if the name says so."""
    content = path.read_bytes()
    with parsing(path, "gzip"):
        return gzip.decompress(content) if path.suffix.lower() == ".gz" else content


def read_text(path: Path) -> str:
    """The content as text."""
    content = read_bytes(path)
    with parsing(path, "UTF-8 text"):
        return content.decode("utf-8-sig")


@contextmanager
def parsing(path: Path, form: str) -> Iterator[None]:
    """Libraries raise many kinds of error for a damaged file; each means the same to a user."""
    try:
        yield
    except Exception as error:
        raise ValueError(
            f"cannot read {path} as {form} ({error}); save it again as {form}"
        ) from None


def check_size(path: Path, n_vertices: int, n_entries: int = 0) -> None:
    """Refuse a declared size before anything of that size is made."""
    what = f"{path}, which declares {n_vertices:,} vertices and {n_entries:,} entries,"
    require_memory(_BYTES_PER_VERTEX * n_vertices + 24 * n_entries, what, "check its header")
