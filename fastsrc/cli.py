"""The command line. Nothing heavy is imported until a command runs."""

import argparse
import time
from collections.abc import Sequence
from pathlib import Path

import fastsrc

__all__: list[str] = []


def _demo(arguments: argparse.Namespace) -> None:
    simulate = fastsrc.simulate
    A, y = simulate.sbm(300, simulate._PAPER_V, simulate._PAPER_PRIOR, rng=0)
    print(f"Simulated a blockmodel: {len(y)} vertices, {A.nnz} edges, 3 classes.")
    print("Preparing the kernels (the first run compiles them) ...", flush=True)
    fastsrc.loo_error(A, y)
    start = time.perf_counter()
    error = fastsrc.loo_error(A, y, method="screen")
    print(f"Leave-one-out error by screening: {error:.2%}")
    print(f"Time: {time.perf_counter() - start:.4f} s")


def _paper(arguments: argparse.Namespace) -> None:
    from fastsrc._paper.report import reproduce

    print(reproduce(arguments.out, arguments.quick, arguments.celegans))
    print(f"The tables and the figures are in {arguments.out}")


def _main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="fastsrc", description="Label a graph's vertices by sparse representation."
    )
    parser.add_argument("--version", action="version", version=fastsrc.__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    demo = commands.add_parser("demo", help="classify a simulated graph; print error and time")
    demo.set_defaults(run=_demo)
    paper = commands.add_parser("paper", help="reproduce the screening paper's experiments")
    paper.add_argument("out", type=Path, metavar="OUT", help="folder for the table and figures")
    paper.add_argument("--quick", action="store_true", help="use few replicates")
    paper.add_argument("--celegans", type=Path, metavar="FILE", help="the file graphCElegans.mat")
    paper.set_defaults(run=_paper)
    arguments = parser.parse_args(argv)
    arguments.run(arguments)
    return 0
