"""The commands that read a graph: loo, predict, compare and explain."""

import io
from argparse import Namespace
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict
from typing import Any, NamedTuple

import fastsrc
from fastsrc._checks import check_choice, silenced
from fastsrc._cli.arguments import METHOD_OPTIONS, READING_OPTIONS
from fastsrc._cli.output import Columns, as_csv, as_json, check_destinations, write_files
from fastsrc._display.drawing import new_figure
from fastsrc._display.tables import text_table
from fastsrc._evaluation.comparisons import wilson_interval

_PREVIEW = 10


class _Outcome(NamedTuple):
    text: str
    summary: dict[str, Any]
    columns: Columns
    draw: Callable[[Any], Any] = lambda ax: None


def run(arguments: Namespace) -> None:
    """Read the files, run one command, write its files and print its summary."""
    plot = getattr(arguments, "plot", None)
    inputs, outputs = (arguments.graph, arguments.labels), (arguments.output, plot)
    check_destinations([path for path in outputs if path], [path for path in inputs if path])
    if plot:
        figure, form = new_figure(size=(7, 6)), plot.suffix[1:].lower()
        check_choice("the ending of --plot", form, sorted(figure.canvas.get_supported_filetypes()))
    if arguments.labels is None and arguments.label_field is None:
        raise ValueError("there are no labels; pass --labels FILE, or --label-field NAME")
    reading = {
        name: getattr(arguments, name) for name in fastsrc.io.read_graph.__kwdefaults__ or ()
    }
    graph, y = fastsrc.io.read_graph(arguments.graph, arguments.labels, **reading)
    options = {
        name: value
        for name, value in vars(arguments).items()
        if name in READING_OPTIONS | METHOD_OPTIONS
    }
    marker = options.pop("unlabeled", None)
    y = {name: label for name, label in y.items() if str(label) != marker}

    outcome = _COMMANDS[arguments.command](graph, y, arguments, options)
    contents = {arguments.output: as_csv(outcome.columns)} if arguments.output else {}
    if plot:
        outcome.draw(figure.axes[0])
        figure.savefig(picture := io.BytesIO(), format=form)
        contents[plot] = picture.getvalue()
    write_files(contents)
    if arguments.json:
        about = {"vertices": len(graph.ids), "labelled": len(y), "read_as": graph.description}
        print(as_json({"graph": about, **outcome.summary}, outcome.columns))
    else:
        print(f"Graph: {len(graph.ids)} vertices, {graph.description}")
        print(f"Labels: {len(y)} vertices in {len(set(y.values()))} classes\n{outcome.text}")


def _entries(result: "fastsrc.Result") -> _Outcome:
    columns = {
        name: column.tolist()
        for name, column in result._columns().items()
        if name != "concentration"
    }
    method = {"name": result.method._name, **asdict(result.method)}  # type: ignore[call-overload]
    status = dict(Counter(columns["status"]).most_common())
    how = repr(result.method) if result.chosen is None else f"auto, which chose {result._choices()}"
    text = f"Method: {how}\nStatus: " + (
        ", ".join(f"{n} {name}" for name, n in status.items()) or "no entries"
    )
    return _Outcome(
        text,
        {"method": method, "chosen": result.chosen, "coverage": result.coverage, "status": status},
        columns,
    )


def _error(result: "fastsrc.LOOResult") -> tuple[str, dict[str, Any]]:
    count = len(result.truth)
    low, high = wilson_interval(result.error, count)
    detail = f"{round(result.error * count)} of {count}; 95% interval {low:.1%} to {high:.1%}"
    text = f"Leave-one-out error: {result.error:.2%} ({detail})"
    return text, {"error": result.error, "interval": [low, high]}


def _loo(graph: Any, y: Any, arguments: Namespace, options: dict[str, Any]) -> _Outcome:
    result = fastsrc.loo(graph, y, arguments.method, **options)
    entries, (line, error) = _entries(result), _error(result)
    return _Outcome(
        f"{entries.text}\n{line}",
        entries.summary | error,
        entries.columns,
        lambda ax: fastsrc.plot.confusion(result, ax=ax),
    )


def _predict(graph: Any, y: Any, arguments: Namespace, options: dict[str, Any]) -> _Outcome:
    result = fastsrc.predict_vertices(graph, y, arguments.method, **options)
    entries, line = _entries(result), "Leave-one-out error: needs two labelled vertices"
    error: dict[str, Any] = {"error": None, "interval": None}
    if len(y) > 1:
        with silenced():
            line, error = _error(fastsrc.loo(graph, y, arguments.method, **options))
    names, labels, margins, statuses = (
        entries.columns[name] for name in ("vertex", "predicted", "margin", "status")
    )
    lines = [entries.text, line, f"Predicted {len(names)} unlabelled vertices."]
    if names and not arguments.output:
        rows = list(
            zip(names, labels, (f"{margin:.3f}" for margin in margins), statuses, strict=True)
        )
        lines.append(text_table(list(entries.columns), rows[:_PREVIEW]))
        lines += ["Pass -o FILE for the rest."] * (len(rows) > _PREVIEW)
    everyone = y | dict(zip(names, labels, strict=True))
    return _Outcome(
        "\n".join(lines),
        entries.summary | error,
        entries.columns,
        lambda ax: fastsrc.plot.adjacency(graph, everyone, ax=ax),
    )


def _compare(graph: Any, y: Any, arguments: Namespace, options: dict[str, Any]) -> _Outcome:
    methods = [name for word in arguments.methods for name in word.split(",") if name]
    table = fastsrc.compare(graph, y, methods, **options)
    return _Outcome(repr(table), {"best": table.best}, table._columns())


def _explain(graph: Any, y: Any, arguments: Namespace, options: dict[str, Any]) -> _Outcome:
    why = fastsrc.explain(graph, y, arguments.vertex, arguments.method, **options)
    summary = {name: getattr(why, name) for name in ("vertex", "predicted", "truth", "status")}
    summary |= {"classes": why.classes.tolist(), "scores": why.scores.tolist()}
    columns = {name: column.tolist() for name, column in why._columns().items()}
    return _Outcome(repr(why), summary, columns, lambda ax: fastsrc.plot.explanation(why, ax=ax))


_COMMANDS = {"loo": _loo, "predict": _predict, "compare": _compare, "explain": _explain}
