"""The entry point of the command line. Nothing heavy is imported until a command runs."""

import argparse
import errno
import io
import os
import shlex
import sys
import time
import warnings
from collections.abc import Sequence
from typing import Any

import fastsrc
from fastsrc._cli import arguments as _arguments
from fastsrc._methods.names import METHODS as _METHODS

__all__: list[str] = []

_SWITCHES = {("directed", False): "--undirected", ("weight", False): "--unweighted"}


def _demo() -> None:
    simulate = fastsrc.simulate
    A, y = simulate.sbm(300, simulate._PAPER_V, simulate._PAPER_PRIOR, rng=0)
    print(f"Simulated a blockmodel: {len(y)} vertices, {A.nnz} edges, 3 classes.")
    fastsrc.loo_error(A, y)
    start = time.perf_counter()
    error = fastsrc.loo_error(A, y, method="screen")
    print(f"Leave-one-out error by screening: {error:.2%}")
    print(f"Time: {time.perf_counter() - start:.4f} s")


def _run(arguments: argparse.Namespace) -> None:
    if arguments.command == "demo":
        _demo()
    elif arguments.command == "warmup":
        start = time.perf_counter()
        if not fastsrc.backend.warmup(arguments.methods or _METHODS):
            raise OSError("nothing was warmed up")
        print(f"The kernels are ready, after {time.perf_counter() - start:.1f} s.")
    elif arguments.command == "paper":
        from fastsrc._paper.report import reproduce

        print(reproduce(arguments.out, arguments.quick, arguments.celegans))
        print(f"The tables and the figures are in {arguments.out}")
    else:
        from fastsrc._cli.commands import run

        run(arguments)


def _as_flag(name: str, *value: Any) -> str:
    """How the library's messages are to write a keyword."""
    if value and isinstance(value[0], bool):
        return _SWITCHES.get(
            (name, value[0]), f"--{'' if value[0] else 'no-'}{name}".replace("_", "-")
        )
    items = [item for each in value for item in (each if isinstance(each, list) else [each])]
    words = [shlex.quote("" if each is None else str(each)) for each in items]
    flag = f"--{name.replace('_', '-')}"
    return " ".join(f"{flag} {word}" for word in words) or flag


def _tell(kind: str, message: Any) -> None:
    print(f"fastsrc: {kind}:", *str(message).splitlines(), file=sys.stderr)


def _main(argv: Sequence[str] | None = None) -> int:
    arguments = _arguments.parser(sys.argv[1:] if argv is None else argv).parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name that it cannot show must not end the run
        sys.stdout.reconfigure(errors="backslashreplace")
    from fastsrc._checks import spellings

    spellings.append(_as_flag)
    try:
        with warnings.catch_warnings():
            if not sys.warnoptions:  # a program that runs this one in-process may ignore its own
                warnings.simplefilter("default", UserWarning)
            warnings.showwarning = lambda message, *_, **__: _tell("warning", message)
            _run(arguments)
            sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # the reader has had enough; Python would complain again at its exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        remedy = (
            "free some space" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "check the path"
        )
        _tell("error", f"{error.filename}: {error.strerror}; {remedy}" if error.filename else error)
        return 1
    except (ValueError, TypeError, ImportError, MemoryError) as error:
        _tell("error", error)
        return 1
    finally:
        spellings.pop()
    return 0
