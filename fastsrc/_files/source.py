"""Open a file within the limits, and turn a parser's failure into an error that names it."""

import gzip
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from fastsrc._checks import keyword
from fastsrc._runtime.memory import TooLargeError, machine_bytes, require_memory

MOST_DEPTH = 100  # of brackets, elements or structs
_GROWTH = 20  # bytes of memory while reading, for each byte of a file
_BYTES_PER_VERTEX = 400  # its id as text, its entry in a dict, and its results


@dataclass(frozen=True)
class File:
    """A path, with what the caller has said of its text."""

    path: Path
    encoding: str | None = None
    comments: bool | None = None  # whether lines that start with # or % are

    def __str__(self) -> str:
        return str(self.path)

    @property
    def suffix(self) -> str:
        """The ending that names the format, without any ".gz"."""
        return Path(self.path.name.lower().removesuffix(".gz")).suffix

    def read_bytes(self) -> bytes:
        """The content, unzipped if the name says so."""
        check_length(self, self.path.stat().st_size)
        if self.path.suffix.lower() != ".gz":
            return self.path.read_bytes()
        content = bytearray()
        with gzip.open(self.path) as stream, parsing(self, "gzip"):
            while block := stream.read(2**24):
                content += block
                check_length(self, len(content))
        return bytes(content)

    def read_text(self, content: bytes | None = None) -> str:
        """The content as text, with one kind of line end."""
        content, name = self.read_bytes() if content is None else content, self.encoding or "UTF-8"
        remedy = f"save it as UTF-8, or name its encoding, as with {keyword('encoding', 'cp1252')}"
        try:
            text = content.decode(name).removeprefix("\ufeff")
        except (UnicodeError, LookupError) as error:
            raise ValueError(f"cannot read {self} as {name} text ({error}); {remedy}") from None
        if (place := text.find("\0")) >= 0:
            raise line_error(self, line_at(text, place), f"a NUL byte; {remedy}")
        return text.replace("\r\n", "\n").replace("\r", "\n")


def line_at(text: str, place: int) -> int:
    """The number of the line that holds a character."""
    return text.count("\n", 0, place) + 1


def line_error(file: File, line: int, problem: str) -> ValueError:
    """An error that names a line."""
    return ValueError(f"{file}, line {line}: {problem}")


@contextmanager
def parsing(file: File, form: str) -> Iterator[None]:
    """Libraries raise many kinds of error for a damaged file; each means the same to a user."""
    try:
        yield
    except TooLargeError:
        raise
    except Exception as error:
        raise ValueError(
            f"cannot read {file} as {form} ({error}); save it again as {form}"
        ) from None


def check_length(file: File, n_bytes: int) -> None:
    """Refuse more content than can be worked on."""
    if n_bytes * _GROWTH > machine_bytes():
        raise TooLargeError(
            f"{file} holds over {machine_bytes() / _GROWTH / 1e9:,.2f} GB, which is 1/{_GROWTH} of "
            "this machine's memory; read a part of it, or use a larger machine"
        )


def check_size(file: File, n_vertices: int, n_entries: int = 0) -> None:
    """Refuse a declared size before anything of that size is made."""
    what = f"{file}, which declares {n_vertices:,} vertices and {n_entries:,} entries,"
    require_memory(_BYTES_PER_VERTEX * n_vertices + 24 * n_entries, what, "check its header")
