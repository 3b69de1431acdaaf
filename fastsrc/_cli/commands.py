"""The commands that read a graph or a table."""

import io
import warnings
from argparse import Namespace
from typing import Any

import fastsrc
from fastsrc._checks import check_choice
from fastsrc._cli import saved_models
from fastsrc._cli.inputs import Inputs, input_files, named_methods, read_inputs, task_of
from fastsrc._cli.summaries import (
    CommandOutput,
    as_json,
    attributes_line,
    entries_of,
    error_of,
    preview,
)
from fastsrc._display.drawing import new_figure
from fastsrc._files.writers import table_writer
from fastsrc._methods.keywords import method_to_study
from fastsrc._promises import PROMISES
from fastsrc._promises.base import Summary
from fastsrc._storage.writing import check_destinations, check_model_path, write_files
from fastsrc._training.shift import ShiftWarning

_MOST_REPORTED = 50  # classes


def run(arguments: Namespace) -> None:
    """Read the files, run one command, write its files and print its summary."""
    plot = getattr(arguments, "plot", None)
    check_destinations([path for path in (arguments.output, plot) if path], input_files(arguments))
    if arguments.command == "fit":
        return _fit(arguments)
    if arguments.command == "evaluate" and not (arguments.test or arguments.train):
        raise ValueError("evaluate needs a split; pass --test FILE, --train FILE, or both")
    if plot and not task_of(arguments).has_classes:
        raise ValueError("--plot draws classes; omit it with --task")
    if plot:
        figure, form = new_figure(size=(7, 6)), plot.suffix[1:].lower()
        check_choice("the ending of --plot", form, sorted(figure.canvas.get_supported_filetypes()))
    write = table_writer(arguments.output) if arguments.output else None
    output = _output(arguments)
    contents = {arguments.output: write(output.columns)} if write else {}
    if plot:
        output.draw(figure.axes[0])
        figure.savefig(picture := io.BytesIO(), format=form)
        contents[plot] = picture.getvalue()
    write_files(contents)
    if not arguments.json:
        print(*output.lines, sep="\n", flush=True)
    lines, summary = output.afterwards()
    if arguments.json:
        print(as_json(output.summary | summary, output.columns))
    elif lines:
        print(*lines, sep="\n")


def _output(arguments: Namespace) -> CommandOutput:
    """The command's own, after what there is to say of its inputs."""
    table, about = None, {}
    if not getattr(arguments, "model", None):
        graph, y, _, _, lines, table = inputs = read_inputs(arguments)
        output = _COMMANDS[arguments.command](inputs, arguments)
        read_as = getattr(graph, "description", "a table")
        about = {"graph": {"vertices": len(graph.ids), "labelled": len(y), "read_as": read_as}}
    elif arguments.command == "explain":
        why, lines = saved_models.explain(arguments)
        output = _explanation(why)
    else:
        result, which, lines, table = saved_models.predict(arguments, _promises(arguments))
        output = _predictions(result, which, arguments)
    if table is not None and getattr(arguments, "keep", None):
        own = output.columns
        cells = table.cells(arguments.keep, own["vertex"])
        kept = {f"{name} (kept)" if name in own else name: each for name, each in cells.items()}
        output = output._replace(columns={"vertex": own["vertex"]} | kept | own)
    return output._replace(lines=lines + output.lines, summary=about | output.summary)


def _fit(arguments: Namespace) -> None:
    check_model_path(arguments.output)
    if arguments.model:
        model, lines = saved_models.to_save(arguments)
    else:
        graph, y, options, _, lines, _ = read_inputs(arguments)
        model = fastsrc.fit(graph, y, **options)
        lines += attributes_line(model.preparation)
    model.save(
        arguments.output, calibrate=not arguments.no_calibrate, **saved_models.scheduler(arguments)
    )
    print(*lines, f"Saved the model ({model.method.name}) as {arguments.output}", sep="\n")


def _promises(arguments: Namespace) -> dict[str, Any]:
    names = "per_class", *(each.keyword for each in PROMISES)
    return {name: getattr(arguments, name) for name in names if name in arguments}


def _scored(inputs: Inputs, arguments: Namespace) -> "fastsrc.LOOResult":
    call: Any = fastsrc.evaluate if inputs.subset.keys() & {"test", "train"} else fastsrc.loo
    options = inputs.options | inputs.subset | _promises(arguments)
    if arguments.command == "loo":
        options.setdefault("method", method_to_study(inputs.graph, options))
    return call(inputs.graph, inputs.y, **options)


def _loo(inputs: Inputs, arguments: Namespace) -> CommandOutput:
    result = _scored(inputs, arguments)
    entries, (lines, error) = entries_of(result, arguments.scores), error_of(result)
    by_class = repr(result.report()).splitlines()[:-1] * (len(result.classes) <= _MOST_REPORTED)
    return CommandOutput(
        entries.lines + by_class + lines,
        entries.summary | error,
        entries.columns,
        lambda ax: fastsrc.plot.confusion(result, ax=ax),
    )


def _audit(inputs: Inputs, arguments: Namespace) -> CommandOutput:
    result = _scored(inputs, arguments)
    entries, (lines, error) = entries_of(result, False), error_of(result)
    suspects = result.suspects()
    draw = fastsrc.plot.confusion if result.probabilities is None else fastsrc.plot.reliability
    return CommandOutput(
        [*entries.lines, *lines, repr(suspects)],
        entries.summary | error,
        suspects.to_dict(),
        lambda ax: draw(result, ax=ax),
    )


def _predictions(result: "fastsrc.Result", which: str, arguments: Namespace) -> CommandOutput:
    entries = entries_of(result, arguments.scores)
    entries.lines.append(f"Predicted {len(result.vertices)} {which}.")
    entries.lines.extend([] if arguments.output else preview(entries.columns))
    return entries._replace(draw=lambda ax: fastsrc.plot.predictions(result, ax=ax))


def _predict(inputs: Inputs, arguments: Namespace) -> CommandOutput:
    graph, y, options, subset, *_ = inputs
    result = fastsrc.predict_vertices(graph, y, **options, **subset, **_promises(arguments))

    def estimate() -> Summary:
        if len(y) < 2 or arguments.no_estimate:
            reason = "skipped" if arguments.no_estimate else "needs two labelled vertices"
            return [f"Leave-one-out error: {reason}"], {"error": None, "interval": None}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # the prediction has warned of the files
            warnings.simplefilter("default", ShiftWarning)
            known = fastsrc.loo(graph, y, **{"method": "blend"} | options)
        return error_of(known)

    entries = _predictions(result, "unlabelled vertices", arguments)
    return entries._replace(afterwards=estimate)


def _compare(inputs: Inputs, arguments: Namespace) -> CommandOutput:
    methods = named_methods(
        arguments.methods
        or (["screen", "l1", "lssvm"] if task_of(arguments).has_classes else ["blend", "lssvm"])
    )
    table = fastsrc.compare(inputs.graph, inputs.y, methods, **inputs.options, **inputs.subset)
    return CommandOutput(
        [*attributes_line(table.preparation), repr(table)], {"best": table.best}, table.to_dict()
    )


def _explain(inputs: Inputs, arguments: Namespace) -> CommandOutput:
    return _explanation(fastsrc.explain(inputs.graph, inputs.y, arguments.vertex, **inputs.options))


def _explanation(why: "fastsrc.Explanation") -> CommandOutput:
    names = (
        "vertex",
        "predicted",
        "truth",
        "status",
        "chosen",
        "members",
        "base_rate",
        "relations",
        "columns",
    )
    summary = {name: getattr(why, name) for name in names}
    summary |= {"classes": why.classes.tolist(), "scores": why.scores.tolist()}
    columns = why.to_dict()
    return CommandOutput(
        [*attributes_line(why.preparation), repr(why)],
        summary,
        columns,
        lambda ax: fastsrc.plot.explanation(why, ax=ax),
    )


_COMMANDS = {
    "loo": _loo,
    "evaluate": _loo,
    "audit": _audit,
    "predict": _predict,
    "compare": _compare,
    "explain": _explain,
}
