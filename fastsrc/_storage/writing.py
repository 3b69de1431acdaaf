"""A file is replaced whole, or not at all."""

import os
import re
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path


def check_destinations(outputs: list[Path], inputs: list[Path]) -> None:
    """Find now what would otherwise fail after the work, or destroy an input."""
    taken = [path.resolve() for path in inputs]
    for path in outputs:
        if path.resolve() in taken:
            raise ValueError(
                f"{path} is already an input or an output of this command; choose another name"
            )
        if path.is_dir() or not path.parent.is_dir():
            raise ValueError(f"cannot write {path}; name a file in a folder that exists")
        if not _is_stream(path):
            target = path.resolve()
            if not all(
                os.access(each, os.W_OK) for each in (target, target.parent) if each.exists()
            ):
                raise ValueError(
                    f"{path} or its folder is read-only; allow writing, or name another"
                )
            if target.exists() and not target.stat().st_mode & 0o222:  # root may write anything
                raise ValueError(f"{path} is read-only; allow writing, or name another")
        taken.append(path.resolve())


def check_model_path(path: Path) -> None:
    """The same for a model, which must not pass for a table."""
    if path.suffix.lower() in (".csv", ".tsv", ".parquet", ".xlsx", ".gz"):
        raise ValueError(f"a model is no {path.suffix} file; end its name in .fastsrc")
    check_destinations([path], [])


def _is_stream(path: Path) -> bool:
    """Whether a path is a pipe, a device or an open descriptor, which must not be replaced."""
    is_descriptor = re.fullmatch(r"/dev/std(out|err)|/(dev|proc/\w+)/fd/\d+", os.path.abspath(path))
    return bool(is_descriptor) or _is_stdout(path) or (path.exists() and not path.is_file())


def _is_stdout(path: Path) -> bool:
    return path.exists() and os.path.samestat(path.stat(), os.fstat(1))


def write_files(contents: dict[Path, bytes]) -> None:
    """Write every file beside its destination, and only then move them into place."""
    drafts: dict[Path, Path] = {}
    try:
        for path, content in contents.items():
            try:
                _write(path, content, drafts)
            except OSError as error:  # it names the draft, or nothing
                raise OSError(error.errno, error.strerror, str(path)) from None
        for target, draft in drafts.items():
            draft.replace(target)
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def _write(path: Path, content: bytes, drafts: dict[Path, Path]) -> None:
    if _is_stream(path):
        sys.stdout.flush()
        with open(os.dup(1) if _is_stdout(path) else path, "ab") as stream:
            stream.write(content)
        return
    target = path.resolve()
    draft = drafts[target] = target.with_name(f".fastsrc-{os.urandom(6).hex()}.part")
    old = target.stat() if target.exists() else None
    with open(draft, "xb", opener=partial(os.open, mode=0o600 if old else 0o666)) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
        if old and hasattr(os, "fchown"):
            with suppress(OSError):
                os.fchown(file.fileno(), -1, old.st_gid)
            has_group = os.fstat(file.fileno()).st_gid == old.st_gid  # or another would gain
            os.fchmod(file.fileno(), old.st_mode & (0o777 if has_group else 0o707))
