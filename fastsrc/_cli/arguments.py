"""The parser. It imports nothing heavy, so ``--help`` answers at once."""

import argparse
from pathlib import Path
from typing import Any, NoReturn

import fastsrc
from fastsrc._methods.names import METHODS

_EXAMPLES = {
    "loo": "loo edges.txt --labels labels.txt --directed --method screen -o out.csv",
    "predict": "predict edges.csv --labels labels.csv --features age.csv --method blend -o out.csv",
    "evaluate": "evaluate edges.csv --labels labels.csv --test test.txt --method blend",
    "audit": "audit edges.csv --labels labels.csv --features people.csv -o suspects.csv",
    "compare": "compare books.gml --label-field value --methods screen:s=10,ridge=1 l1 lssvm",
    "explain": "explain edges.csv --labels labels.csv --vertex alice",
    "demo": "demo",
    "warmup": "warmup",
    "paper": "paper results --quick",
}
_PURPOSES = {
    "loo": "predict each labelled vertex from the others",
    "predict": "label the unlabelled vertices",
    "evaluate": "predict a fixed test set from the other labels",
    "audit": "list the labels that are most likely to be wrong",
    "compare": "compare methods by their errors",
    "explain": "show the atoms behind one vertex's label",
    "demo": "classify a simulated graph, and print the error and the time",
    "warmup": "compile the kernels now, if this machine's are not built yet",
    "paper": "reproduce the experiments of the screening paper",
}


def number_or_word(text: str) -> Any:
    if text.lower() == "none":
        return None
    return text if text.isalpha() else int(text) if text.lstrip("-").isdecimal() else float(text)


number_or_word.__name__ = "number"  # argparse names the type in its error

READING_OPTIONS: dict[str, dict[str, Any]] = {
    "direction": {
        "choices": ("out", "in", "both", "undirected"),
        "help": "which edges describe a vertex",
    },
    "loops": {
        "choices": ("keep", "drop", "add"),
        "help": "add makes neighbours resemble each other",
    },
    "hubs": {"choices": ("keep", "damp"), "help": "damp weakens the edges of hubs"},
    "hops": {"type": int, "help": "describe a vertex by walks of this many edges"},
    "feature_weight": {"type": float, "help": "the attributes' share of a vertex, from 0 to 1"},
    "smooth": {"type": int, "help": "average the attributes over neighbours this many times"},
    "unlabeled": {"metavar": "LABEL", "help": "a label that means none, such as NA"},
    "n_jobs": {"type": int, "help": "threads (default: every core)"},
}
METHOD_OPTIONS: dict[str, dict[str, Any]] = {
    "s": {"type": number_or_word, "help": "screen, l1, omp: most atoms, or auto or none"},
    "rule": {
        "choices": ("angle", "residual", "sum", "share", "log", "against"),
        "help": "screen, l1, omp; spread: how a class is scored",
    },
    "ridge": {"type": float, "help": "screen, linear: penalty on the coefficients"},
    "pad": {"action": "store_true", "help": "screen: fill up to s with unrelated atoms"},
    "eps": {"type": float, "help": "l1, omp: stop at this residual"},
    "lam": {"type": float, "help": "l1: stop at this penalty"},
    "positive": {"action": "store_true", "help": "l1: no negative coefficients"},
    "C": {"type": float, "help": "svm, lssvm: cost of a misfit"},
    "kernel": {"choices": ("rbf", "linear", "poly"), "help": "svm, lssvm"},
    "gamma": {"type": number_or_word, "help": "svm, lssvm: kernel scale, or scale"},
    "degree": {"type": int, "help": "svm, lssvm: of the poly kernel"},
    "coef0": {"type": float, "help": "svm, lssvm: of the poly kernel"},
    "tol": {"type": float, "help": "svm: stopping tolerance"},
    "max_iter": {"type": int, "help": "svm: cap on the steps"},
    "class_weight": {"choices": ("balanced",), "help": "svm"},
    "alpha": {"type": float, "help": "spread: what each further edge keeps of a label"},
    "steps": {"type": int, "help": "spread: the most edges that a label crosses"},
    "view": {"help": "regression: columns, words, topics or degrees"},
    "depth": {"type": int, "help": "regression: rounds of averaging over neighbours"},
    "metric": {
        "choices": ("error", "balanced"),
        "help": "auto, blend: balanced serves rare classes",
    },
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"fastsrc: error: {message}; see {self.prog} --help\n")


def parser() -> argparse.ArgumentParser:
    """The parser of every command."""
    shared: dict[str, Any] = {
        "formatter_class": argparse.RawDescriptionHelpFormatter,
        "allow_abbrev": False,
    }
    top = _Parser(
        prog="fastsrc",
        description="Label a graph's vertices by sparse representation.",
        epilog="examples:" + "".join(f"\n  fastsrc {line}" for line in _EXAMPLES.values()),
        **shared,
    )
    top.add_argument("--version", action="version", version=fastsrc.__version__)
    commands = top.add_subparsers(required=True, dest="command", metavar="COMMAND")
    for name, purpose in _PURPOSES.items():
        epilog = f"example:\n  fastsrc {_EXAMPLES[name]}"
        command = commands.add_parser(
            name, help=purpose, description=purpose, epilog=epilog, **shared
        )
        if name == "paper":
            command.add_argument(
                "out", type=Path, metavar="OUT", help="folder for the tables and figures"
            )
            command.add_argument("--quick", action="store_true", help="use few replicates")
            command.add_argument(
                "--celegans", type=Path, metavar="FILE", help="the file graphCElegans.mat"
            )
        elif name == "warmup":
            command.add_argument("methods", nargs="*", metavar="METHOD", help="default: all")
        elif name != "demo":
            _add_files(command, name)
            _add_method(command, name)
    return top


def _add_files(command: argparse.ArgumentParser, name: str) -> None:
    add = command.add_argument_group("input").add_argument
    add(
        "graph",
        type=Path,
        nargs="?",
        metavar="GRAPH",
        help="edge list, .mtx, .gml, .graphml, .gexf, .net, .sif, .npy, .npz or .mat",
    )
    add("--features", type=Path, metavar="FILE", help="table of ids and attributes; needs no GRAPH")
    add("--kind", choices=("graph", "features"), help="features: GRAPH is itself such a table")
    if name in ("loo", "evaluate", "compare"):
        add(
            "--test",
            type=Path,
            metavar="FILE",
            required=name == "evaluate",
            help="ids to hide at once",
        )
    if name not in ("explain", "evaluate"):
        add("--vertices", nargs="+", metavar="ID", help="only these ids, or those in this file")
    add("--labels", type=Path, metavar="FILE", help="table of ids and labels")
    add("--label-field", metavar="NAME", help="column, attribute or variable of the labels")
    add("--id-field", metavar="NAME", help="column of the label file that holds the ids")
    add("--source", metavar="NAME", help="column of the edges' sources, by name or number")
    add("--target", metavar="NAME", help="column of the edges' targets")
    add(
        "--comments",
        action=argparse.BooleanOptionalAction,
        help="whether lines that start with # or %% are comments",
    )
    add("--directed", action="store_const", const=True, help="keep the edges' directions")
    add("--undirected", action="store_const", const=False, dest="directed", help="ignore them")
    add(
        "--header",
        action=argparse.BooleanOptionalAction,
        help="whether an edge list has column names",
    )
    add("--weight", metavar="NAME", help="column or attribute of the weights")
    add("--unweighted", action="store_const", const=False, dest="weight", help="ignore the weights")
    add("--matrix", metavar="NAME", help="one of a file's several matrices")
    add = command.add_argument_group("output").add_argument
    add("-o", "--output", type=Path, metavar="FILE", help="write the table as CSV")
    add("--json", action="store_true", help="print the summary and the table as JSON")
    if name in ("loo", "evaluate", "predict"):
        add("--scores", action="store_true", help="add each class's score; a blend always does")
    if name == "predict":
        add("--no-estimate", action="store_true", help="skip the leave-one-out error")
        add("--max-error", type=float, metavar="SHARE", help="answer only where it is at most this")
    if name != "compare":
        add("--plot", type=Path, metavar="FILE", help="draw the result, as .png, .svg or .pdf")


def _add_method(command: argparse.ArgumentParser, name: str) -> None:
    add = command.add_argument_group("method").add_argument
    if name == "compare":
        default = ["screen", "l1", "lssvm"]
        add(
            "--methods",
            nargs="+",
            default=default,
            metavar="NAME",
            help="each NAME or NAME:OPTION=VALUE,…; default: screen l1 lssvm",
        )
    else:
        add("--method", choices=list(METHODS), default="blend" if name == "audit" else "screen")
    if name == "explain":
        add("--vertex", required=True, metavar="ID", help="the vertex to explain")
    for option, settings in (
        READING_OPTIONS | ({} if name == "compare" else METHOD_OPTIONS)
    ).items():
        add(f"--{option.replace('_', '-')}", default=argparse.SUPPRESS, **settings)
