"""From a command's arguments to those of a call."""

from argparse import Namespace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import fastsrc
from fastsrc._checks import silenced
from fastsrc._cli.flags import method_flags, number_or_word, reading_flags
from fastsrc._cli.output import as_cell
from fastsrc._display.tables import column_notes
from fastsrc._features.encoding import Encoder
from fastsrc._files.attribute_tables import read_observations
from fastsrc._files.formats import table_text
from fastsrc._files.label_lists import read_ids
from fastsrc._files.splitting import split_table
from fastsrc._files.tables import is_name
from fastsrc._inputs.cells import GAPS, as_texts
from fastsrc._inputs.label_sets import as_lists
from fastsrc._inputs.tables import Attributes, without_column
from fastsrc._inputs.texts import as_whole_number
from fastsrc._inputs.vertices import Graph
from fastsrc._tasks import TASKS
from fastsrc._tasks.base import Task


class Inputs(NamedTuple):
    """What the files hold, and the call's keywords."""

    graph: Any  # a Graph, or the Attributes of a table alone
    y: dict[str, Any]
    options: dict[str, Any]
    subset: dict[str, Any]  # ``vertices``, ``test`` and ``train``, where given
    lines: list[str]  # how the files were read


def input_files(arguments: Namespace) -> list[Path]:
    """Every file that the command may read."""
    # Adding labels may replace the model that it starts from.
    flags = ["graph", "labels", "features", "test", "train"] + ["model"] * (
        arguments.command != "fit"
    )
    named = (getattr(arguments, name, None) for name in flags)
    listing = [Path(word) for word in getattr(arguments, "vertices", None) or []]
    return [path for path in named if path] + listing * (len(listing) == 1)


def call_options(arguments: Namespace) -> dict[str, Any]:
    """The keywords that choose the method, and say how to read the graph and how to run."""
    flags = reading_flags() | method_flags()
    options = {name: value for name, value in vars(arguments).items() if name in flags}
    named = {name: getattr(arguments, name, None) for name in ("method", "task")}
    return options | {name: value for name, value in named.items() if value}


def task_of(arguments: Namespace) -> Task:
    """What ``--task`` says, or its default."""
    return TASKS[getattr(arguments, "task", None) or "classes"]


def is_marked(label: Any, marker: str | None) -> bool:
    """Whether a file's label, number or only label is the ``--unlabeled`` marker."""
    text = as_whole_number(str(label)) if isinstance(label, float) else str(as_cell(label))
    return text == marker


def read_inputs(arguments: Namespace) -> Inputs:
    """Read every file."""
    if arguments.labels is None and arguments.label_field is None:
        raise ValueError("there are no labels; pass --labels FILE, or --label-field NAME")
    options = call_options(arguments)
    marker = options.pop("unlabeled", None)
    is_table = arguments.kind == "features" or arguments.graph is None
    graph, y = _read_table(arguments) if is_table else _read_graph(arguments)
    y = {name: label for name, label in y.items() if not is_marked(label, marker)}
    table, ids = graph if isinstance(graph, Attributes) else None, set(graph.ids or ())
    if isinstance(graph, Attributes):
        options["kind"], lines = "features", [f"Table: {len(graph)} rows"]
    else:
        lines = [f"Graph: {len(graph.ids)} vertices, {graph.description}"]
        if arguments.features:
            table = options["features"] = _read_attributes(arguments, graph, y)
            ids.update(table.ids or ())
    if table is not None:
        with silenced():  # the call warns
            lines.append(f"Attributes: {column_notes(Encoder.fit(table).notes, 20)}")
    lines.append(f"Labels: {len(y)} vertices {task_of(arguments).summary_of_values(y.values())}")
    if not task_of(arguments).has_classes and arguments.command != "compare":
        options = {"method": "blend"} | options
    return Inputs(graph, y, options, subset_of(arguments, ids), lines)


def _read_attributes(arguments: Namespace, graph: Graph, y: dict[str, Any]) -> Attributes:
    """``--id-field`` names this file's column if it has one such. The labels may be another."""
    path, field = arguments.features, arguments.id_field
    read = partial(fastsrc.io.read_table, path, ids=graph.ids, comments=arguments.comments)
    if arguments.labels is None or not path.samefile(arguments.labels):
        top = split_table(path, table_text(path), arguments.comments).top if is_name(field) else []
        has_field = any(field in row.cells for row in top)
        return read(id_field=field if has_field else None)
    table = read(id_field=field)
    if task_of(arguments).has_lists:
        return _without_label_lists(table, y)
    known = [
        (row, as_whole_number(str(y[name])))
        for row, name in enumerate(table.ids or ())
        if name in y
    ]
    for place in reversed(range(len(table.names))):
        texts = as_texts(table.names[place], table.columns[place])
        if all(
            label in GAPS or texts[row].lstrip("0") == label.lstrip("0") for row, label in known
        ):
            table = without_column(table, place)
    return table


def _without_label_lists(table: Attributes, y: dict[str, Any]) -> Attributes:
    for place, values in reversed([*enumerate(table.columns)]):
        lists = as_lists(as_texts(table.names[place], values))
        pairs = zip(table.ids or (), lists, strict=True)
        if all(set(y[name]) == set(labels) for name, labels in pairs if name in y):
            table = without_column(table, place)
    return table


def _read_graph(arguments: Namespace) -> tuple[Graph, dict[str, Any]]:
    read_graph = fastsrc.io.read_graph
    reading: Any = {
        name: getattr(arguments, name, None) for name in read_graph.__kwdefaults__ or ()
    }
    reading["task"] = task_of(arguments).task
    if arguments.labels is None and arguments.features:
        reading["id_field"] = None  # it is the attributes'
    return read_graph(arguments.graph, arguments.labels, **reading)


def _read_table(arguments: Namespace) -> tuple[Attributes, dict[str, Any]]:
    if (arguments.graph is None) == (arguments.features is None):
        raise ValueError("name a graph, or one table with --features FILE")
    fields = arguments.id_field, arguments.label_field, arguments.header, arguments.comments
    return read_observations(
        arguments.graph or arguments.features, arguments.labels, *fields, task_of(arguments)
    )


def subset_of(arguments: Namespace, ids: set[str]) -> dict[str, Any]:
    """The keywords that name vertices."""

    def in_file(path: Path) -> list[str]:
        return read_ids(split_table(path, table_text(path), arguments.comments), ids)

    files = {name: getattr(arguments, name, None) for name in ("test", "train")}
    subset = {name: in_file(path) for name, path in files.items() if path}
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
