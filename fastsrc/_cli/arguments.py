"""The parser. It imports nothing heavy, so ``--help`` answers at once."""

import argparse
from collections.abc import Collection
from pathlib import Path
from typing import Any, NoReturn

import fastsrc
from fastsrc._methods.names import METHODS

_EXAMPLES = {
    "loo": "loo edges.txt --labels labels.txt --directed --method screen -o out.csv",
    "predict": "predict edges.csv --labels labels.csv --features age.csv -o out.csv",
    "fit": "fit edges.csv --labels labels.csv --features age.csv -o model.fastsrc",
    "evaluate": "evaluate edges.csv --labels labels.csv --test test.txt",
    "audit": "audit edges.csv --labels labels.csv --features people.csv -o suspects.csv",
    "compare": "compare books.gml --label-field value --methods screen:s=10,ridge=1 l1 lssvm",
    "explain": "explain edges.csv --labels labels.csv --vertex alice",
    "demo": "demo",
    "warmup": "warmup",
    "paper": "paper results --quick",
}
_PURPOSES = {
    "loo": "predict each labelled vertex from the others",
    "predict": "label the unlabelled vertices, or new ones by a saved model",
    "fit": "fit a model, or add to a saved one, and save it",
    "evaluate": "predict a fixed test set from the other labels",
    "audit": "list the labels that are most likely to be wrong",
    "compare": "compare methods by their errors",
    "explain": "show what lies behind one vertex's label",
    "demo": "classify a simulated graph, and print the error and the time",
    "warmup": "compile the kernels now, if this machine's are not built yet",
    "paper": "reproduce the experiments of the screening paper",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"fastsrc: error: {message}; see {self.prog} --help\n")


def parser(words: Collection[str] = _PURPOSES) -> argparse.ArgumentParser:
    """The parser of every command. Only those among ``words`` get flags, which take imports."""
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
        elif name != "demo" and name in words:
            _add_inputs(command, name)
            _add_outputs(command, name)
            _add_method(command, name)
    return top


def _add_inputs(command: argparse.ArgumentParser, name: str) -> None:
    from fastsrc._tasks import TASKS

    add = command.add_argument_group("input").add_argument
    add(
        "graph",
        nargs="*",
        metavar="GRAPH",
        help=(
            "edge list, .parquet, .xlsx, .mtx, .gml, .graphml, .gexf, .net, .sif, .npy, "
            ".npz or .mat; of several, each is a relation, which NAME=FILE may name"
        ),
    )
    add("--features", type=Path, metavar="FILE", help="table of ids and attributes; needs no GRAPH")
    add("--kind", choices=("graph", "features"), help="features: GRAPH is itself such a table")
    if name in ("loo", "evaluate", "compare"):
        add("--test", type=Path, metavar="FILE", help="ids to hide at once")
        add("--train", type=Path, metavar="FILE", help="ids whose labels alone are learnt from")
    if name not in ("audit", "explain"):
        add("--task", choices=list(TASKS), help="what the labels are")
    add(
        "--ignore",
        nargs="+",
        action="extend",
        metavar="COLUMN",
        help="leave these out of the attributes",
    )
    if name in ("predict", "fit", "explain"):
        add("--model", type=Path, metavar="FILE", help="a saved model; --labels adds to its labels")
    if name not in ("explain", "evaluate", "fit"):
        add("--vertices", nargs="+", metavar="ID", help="only these ids, or those in this file")
    add("--labels", type=Path, metavar="FILE", help="table of ids and labels")
    add("--label-field", metavar="NAME", help="column, attribute or variable of the labels")
    add("--id-field", metavar="NAME", help="column of the label file that holds the ids")
    add("--source", metavar="NAME", help="column of the edges' sources, by name or number")
    add("--target", metavar="NAME", help="column of the edges' targets")
    add("--relation", metavar="NAME", help="column that says which relation each edge is of")
    add("--two-mode", action="store_const", const=True, help="the edges' targets are things")
    add("--two-mode-relation", action="append", metavar="NAME", help="only this relation's are")
    switch = argparse.BooleanOptionalAction
    add("--comments", action=switch, help="whether lines that start with # or %% are comments")
    add("--directed", action="store_const", const=True, help="keep the edges' directions")
    add("--undirected", action="store_const", const=False, dest="directed", help="ignore them")
    add("--header", action=switch, help="whether an edge list has column names")
    add("--weight", metavar="NAME", help="column or attribute of the weights")
    add("--unweighted", action="store_const", const=False, dest="weight", help="ignore the weights")
    add("--exact-ids", action=switch, help="whether ids such as Ann and ann are two vertices")
    add("--encoding", metavar="NAME", help="of the text files, such as cp1252; default: UTF-8")
    add("--matrix", metavar="NAME", help="one of a file's several matrices")


def _add_outputs(command: argparse.ArgumentParser, name: str) -> None:
    add = command.add_argument_group("output").add_argument
    what = (
        "write the model" if name == "fit" else "write the table as .csv, .tsv, .parquet or .xlsx"
    )
    add("-o", "--output", type=Path, metavar="FILE", required=name == "fit", help=what)
    if name == "fit":
        add(
            "--no-calibrate",
            action="store_true",
            help="leave the promises' work until they are used",
        )
        return
    add("--json", action="store_true", help="print the summary and the table as JSON")
    if name in ("loo", "evaluate", "predict"):
        add("--scores", action="store_true", help="add each class's score; a blend always does")
    if name in ("loo", "evaluate", "predict", "audit"):
        add(
            "--keep",
            nargs="+",
            action="extend",
            metavar="COLUMN",
            help="copy these of --features to the table",
        )
    if name == "predict":
        add("--no-estimate", action="store_true", help="skip the leave-one-out error")
    if name in ("evaluate", "predict"):
        from fastsrc._promises import PROMISES

        for promise in PROMISES:
            add(f"--{promise.keyword.replace('_', '-')}", **promise.flag)
        add("--per-class", action="store_true", help="keep those rates for each class")
    if name != "compare":
        add("--plot", type=Path, metavar="FILE", help="draw the result, as .png, .svg or .pdf")


def _add_method(command: argparse.ArgumentParser, name: str) -> None:
    from fastsrc._cli.flags import method_flags, reading_flags

    add = command.add_argument_group("method").add_argument
    if name == "compare":
        add(
            "--methods",
            nargs="+",
            metavar="NAME",
            help="each NAME or NAME:OPTION=VALUE,…;"
            " default: screen l1 lssvm, or with --task, blend lssvm",
        )
    else:
        add(
            "--method",
            choices=list(METHODS),
            default="blend" if name == "audit" else None,
            help="default: screen, or with attributes or --task, blend"
            if name in ("loo", "explain")
            else "default: blend",
        )
    if name == "explain":
        add("--vertex", required=True, metavar="ID", help="the vertex to explain")
    for option, settings in (
        reading_flags() | ({} if name == "compare" else method_flags())
    ).items():
        add(f"--{option.replace('_', '-')}", default=argparse.SUPPRESS, **settings)
