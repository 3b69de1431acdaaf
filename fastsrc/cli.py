"""The entry point of the command line. Nothing heavy is imported until a command runs."""

import argparse
import io
import os
import re
import sys
import time
import warnings
from collections.abc import Sequence
from typing import Any

import fastsrc
from fastsrc._cli import arguments as _arguments
from fastsrc._methods.names import METHODS as _METHODS

__all__: list[str] = []

_SWITCHES = {
    "directed=True": "--directed",
    "directed=False": "--undirected",
    "header=True": "--header",
    "header=False": "--no-header",
    "comments=True": "--comments",
    "comments=False": "--no-comments",
    "weight=False": "--unweighted",
    "pad=True": "--pad",
}
_FLAGS = (
    "method|labels|label_field|weight|matrix|features|kind|test|vertices|id_field|source|target"
    "|confidence|max_error|task|train"
)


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


def _tell(kind: str, message: Any) -> None:
    """Print one line, with Python's keywords written as this program's flags."""
    from fastsrc._cli.flags import method_flags, reading_flags

    names = "|".join([_FLAGS, *reading_flags(), *method_flags()])
    text = re.sub("|".join(_SWITCHES), lambda match: _SWITCHES[match[0]], str(message))
    text = re.sub(
        rf"(?<= )({names})=", lambda match: f"--{match[1].replace('_', '-')} ", f" {text}"
    )
    print(f"fastsrc: {kind}:", *text.split(), file=sys.stderr)


def _main(argv: Sequence[str] | None = None) -> int:
    arguments = _arguments.parser(sys.argv[1:] if argv is None else argv).parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name that it cannot show must not end the run
        sys.stdout.reconfigure(errors="backslashreplace")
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
        _tell(
            "error",
            f"{error.filename}: {error.strerror}; check the path" if error.filename else error,
        )
        return 1
    except (ValueError, TypeError, ImportError, MemoryError) as error:
        _tell("error", error)
        return 1
    return 0
