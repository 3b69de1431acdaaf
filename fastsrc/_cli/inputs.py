"""From a command's arguments to those of a call."""

from argparse import Namespace
from pathlib import Path
from typing import Any, NamedTuple

import fastsrc
from fastsrc._cli.flags import method_flags, number_or_word, reading_flags
from fastsrc._files.attribute_tables import read_attributes, read_observations
from fastsrc._files.formats import table_text
from fastsrc._files.label_lists import read_ids
from fastsrc._files.splitting import split_table
from fastsrc._inputs.vertices import Graph


class Inputs(NamedTuple):
    """What the files hold, and the call's keywords."""

    graph: Graph  # or a table, with its ids
    y: dict[str, Any]
    options: dict[str, Any]
    subset: dict[str, Any]  # ``vertices`` or ``test``, if either is given
    lines: list[str]  # how the files were read


def input_files(arguments: Namespace) -> list[Path]:
    """Every file that the command may read."""
    named = (getattr(arguments, name, None) for name in ("graph", "labels", "features", "test"))
    listing = [Path(word) for word in getattr(arguments, "vertices", None) or []]
    return [path for path in named if path] + listing * (len(listing) == 1)


def read_inputs(arguments: Namespace) -> Inputs:
    """Read every file."""
    if arguments.labels is None and arguments.label_field is None:
        raise ValueError("there are no labels; pass --labels FILE, or --label-field NAME")
    flags = reading_flags() | method_flags()
    options = {name: value for name, value in vars(arguments).items() if name in flags}
    marker = options.pop("unlabeled", None)
    is_table = arguments.kind == "features" or arguments.graph is None
    graph, y = _read_table(arguments) if is_table else _read_graph(arguments)
    y = {name: label for name, label in y.items() if str(label) != marker}
    what = "Table: {} rows" if is_table else "Graph: {} vertices"
    lines = [f"{what.format(len(graph.ids))}, {graph.description}"]
    if is_table:
        options["kind"] = "features"
    elif path := arguments.features:
        is_shared = arguments.labels is not None and path.samefile(arguments.labels)
        read = read_attributes(
            path, graph.ids, y, arguments.id_field, is_shared, arguments.comments
        )
        options["features"] = read.table
        lines.append(f"Attributes: {read.description}")
    lines.append(f"Labels: {len(y)} vertices in {len(set(y.values()))} classes")
    return Inputs(graph, y, options, _subset(arguments, set(graph.ids)), lines)


def _read_graph(arguments: Namespace) -> tuple[Graph, dict[str, Any]]:
    read_graph = fastsrc.io.read_graph
    reading = {name: getattr(arguments, name) for name in read_graph.__kwdefaults__ or ()}
    if arguments.labels is None and arguments.features:
        reading["id_field"] = None  # it is the attributes'
    return read_graph(arguments.graph, arguments.labels, **reading)


def _read_table(arguments: Namespace) -> tuple[Graph, dict[str, Any]]:
    if (arguments.graph is None) == (arguments.features is None):
        raise ValueError("name a graph, or one table with --features FILE")
    fields = arguments.id_field, arguments.label_field, arguments.header, arguments.comments
    read, y = read_observations(arguments.graph or arguments.features, arguments.labels, *fields)
    return Graph(read.table, read.ids, read.description), y


def _subset(arguments: Namespace, ids: set[str]) -> dict[str, Any]:
    def in_file(path: Path) -> list[str]:
        return read_ids(split_table(path, table_text(path), arguments.comments), ids)

    subset = {}
    if test := getattr(arguments, "test", None):
        subset["test"] = in_file(test)
    if words := getattr(arguments, "vertices", None):
        if len(words) == 1 and words[0] not in ids and Path(words[0]).exists():
            subset["vertices"] = in_file(Path(words[0]))
        else:
            subset["vertices"] = [
                each for word in words for each in ([word] if word in ids else word.split(","))
            ]
    return subset


def named_methods(words: list[str]) -> dict[str, dict[str, Any]]:
    """Call keywords by name, from words such as ``screen:s=10,ridge=1`` and ``l1,lssvm``."""
    names: list[str] = []
    for piece in (piece for word in words for piece in word.split(",") if piece):
        if names and "=" in piece and ":" not in piece:
            names[-1] += ("," if ":" in names[-1] else ":") + piece
        else:
            names.append(piece)
    if len(set(names)) < len(names):
        raise ValueError("a method is repeated; list each once, or give them different options")
    return {name: _keywords(*name.partition(":")[::2]) for name in names}


def _keywords(method: str, settings: str) -> dict[str, Any]:
    keywords: dict[str, Any] = {"method": method}
    for setting in filter(None, settings.split(",")):
        name, _, text = setting.partition("=")
        flags = {"true": True, "": True, "false": False}
        try:
            value = flags[text.lower()] if text.lower() in flags else number_or_word(text)
        except ValueError:
            value = text
        keywords[name.replace("-", "_")] = value
    return keywords
