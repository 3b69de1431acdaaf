"""From a command's arguments to those of a call."""

from argparse import Namespace
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from fastsrc import io
from fastsrc._cli.flags import method_flags, number_or_word, reading_flags
from fastsrc._files.tables import MissingColumnError
from fastsrc._tasks import TASKS
from fastsrc._tasks.base import Task


class Inputs(NamedTuple):
    """What the files hold, and the call's keywords."""

    graph: Any  # a Graph, Relations, or the Attributes of a table alone
    y: dict[str, Any]
    options: dict[str, Any]
    subset: dict[str, Any]  # ``vertices``, ``test`` and ``train``, where given
    lines: list[str]  # how the files were read
    table: io.Attributes | None  # with the columns that are ignored


def input_files(arguments: Namespace) -> list[Path]:
    """Every file that the command may read."""
    # Adding labels may replace the model that it starts from.
    flags = ["labels", "features", "test", "train"] + ["model"] * (arguments.command != "fit")
    named = (getattr(arguments, name, None) for name in flags)
    listing = [Path(word) for word in getattr(arguments, "vertices", None) or []]
    return [*map(_named_path, arguments.graph), *filter(None, named)] + listing * (
        len(listing) == 1
    )


def _named_path(word: str) -> Path:
    return Path(word if Path(word).exists() else word.partition("=")[2] or word)


def read_edges(
    arguments: Namespace, labels: Path | None, **reading: Any
) -> tuple[Any, dict[str, Any]]:
    """`read_graph` on every GRAPH."""
    paths: list[Any] = [
        path if (path := _named_path(word)) == Path(word) else (word.partition("=")[0], path)
        for word in arguments.graph
    ]
    reading["two_mode"] = arguments.two_mode or arguments.two_mode_relation
    return io.read_graph(paths, labels, **reading)


def table_file(arguments: Namespace) -> Path:
    """That of a table without a graph."""
    if len(files := [*arguments.graph, *filter(None, [arguments.features])]) != 1:
        raise ValueError("name a graph, or one table with --features FILE")
    return Path(files[0])


def call_options(arguments: Namespace) -> dict[str, Any]:
    """The keywords that choose the method, and say how to read the graph and how to run."""
    flags = reading_flags() | method_flags()
    options = {name: value for name, value in vars(arguments).items() if name in flags}
    named = {name: getattr(arguments, name, None) for name in ("method", "task")}
    return options | {name: value for name, value in named.items() if value}


def task_of(arguments: Namespace) -> Task:
    """What ``--task`` says, or its default."""
    return TASKS[getattr(arguments, "task", None) or "classes"]


def flags_for(reader: Callable[..., Any], arguments: Namespace, *others: str) -> dict[str, Any]:
    """Those of a reader's keywords that were given as flags, but for some of other files."""
    given = {name: getattr(arguments, name, None) for name in reader.__kwdefaults__ or ()}
    return {
        name: value for name, value in given.items() if value is not None and name not in others
    }


def read_inputs(arguments: Namespace) -> Inputs:
    """Read every file."""
    if arguments.labels is None and arguments.label_field is None:
        raise ValueError("there are no labels; pass --labels FILE, or --label-field NAME")
    options = call_options(arguments)
    marker: dict[str, Any] = {"unlabeled": options.get("unlabeled", "auto")}
    graph: Any
    if arguments.kind == "features" or not arguments.graph:
        path, reading = table_file(arguments), flags_for(io.read_rows, arguments)
        graph, y = io.read_rows(
            path, arguments.labels, **reading | marker, as_text=arguments.ignore or ()
        )
        options["kind"], lines, ids = "features", [f"Table: {len(graph)} rows"], graph.ids
        table, graph = graph, attributes_in(graph, arguments)
        if graph is None:
            raise ValueError("--ignore leaves the table no column; keep at least one")
    else:
        reading = flags_for(io.read_graph, arguments) | marker
        if arguments.labels is None and arguments.features:
            reading["id_field"] = None  # it is the attributes'
        graph, y = read_edges(arguments, arguments.labels, **reading)
        lines, ids = [f"Graph: {len(graph.ids)} vertices, {graph.description}"], graph.ids
        table = None
        if arguments.features:
            is_same = arguments.labels and arguments.features.samefile(arguments.labels)
            table = read_attributes(arguments, ids, y if is_same else None)
        if (features := attributes_in(table, arguments)) is not None:
            options["features"], ids = features, [*ids, *(features.ids or ())]
    lines.append(f"Labels: {len(y)} vertices {task_of(arguments).summary_of_values(y.values())}")
    return Inputs(graph, y, options, subset_of(arguments, ids), lines, table)


def attributes_in(table: io.Attributes | None, arguments: Namespace) -> io.Attributes | None:
    """What ``--ignore`` leaves of a table, if anything. It also checks ``--keep``."""
    kept = getattr(arguments, "keep", None)
    if table is None and (kept or arguments.ignore):
        raise ValueError(
            "--keep and --ignore name columns of a table; pass it with --features FILE"
        )
    if table is not None and kept:
        table.without(kept)
    rest = None if table is None else table.without(arguments.ignore or ())
    return rest if rest is not None and rest.names else None


def read_attributes(arguments: Namespace, ids: list[Any], y: Any = None) -> io.Attributes:
    """``--id-field`` names this file's column if it has one such; it may be the label file's."""
    text = {
        "comments": arguments.comments,
        "encoding": arguments.encoding,
        "as_text": arguments.ignore or (),
    }
    read = partial(io.read_table, arguments.features, ids=ids or None, without=y, **text)
    if arguments.labels and arguments.id_field:
        with suppress(MissingColumnError):
            if y is not None or not arguments.id_field.isdecimal():
                return read(id_field=arguments.id_field)
        return read()
    return read(id_field=arguments.id_field)


def subset_of(arguments: Namespace, ids: Collection[Any]) -> dict[str, Any]:
    """The keywords that name vertices."""
    text = flags_for(io.read_ids, arguments)
    files = {name: getattr(arguments, name, None) for name in ("test", "train")}
    subset = {name: io.read_ids(path, ids, **text) for name, path in files.items() if path}
    if words := getattr(arguments, "vertices", None):
        by_text = {str(each): each for each in ids}
        if len(words) == 1 and words[0] not in by_text and Path(words[0]).exists():
            subset["vertices"] = io.read_ids(words[0], ids, **text)
        else:
            named = (
                each for word in words for each in ([word] if word in by_text else word.split(","))
            )
            subset["vertices"] = [by_text.get(each, each) for each in named]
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
