"""The commands that read a graph or a table."""

import io
from argparse import Namespace
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict
from functools import cache
from typing import Any, NamedTuple

import numpy as np

import fastsrc
from fastsrc._checks import check_choice, silenced
from fastsrc._cli.inputs import Inputs, input_files, named_methods, read_inputs
from fastsrc._cli.output import Columns, as_csv, as_json, check_destinations, write_files
from fastsrc._display.drawing import new_figure
from fastsrc._display.tables import describe, text_table
from fastsrc._evaluation.comparisons import wilson_interval
from fastsrc._evaluation.reports import baseline_clause
from fastsrc._methods.keywords import split_options
from fastsrc._training.shift import warn_of_shift

_PREVIEW = 10
_MOST_REPORTED = 50  # classes

Said = tuple[list[str], dict[str, Any]]  # as lines, and as JSON


class _Outcome(NamedTuple):
    lines: list[str]
    summary: dict[str, Any]
    columns: Columns
    draw: Callable[[Any], Any] = lambda ax: None
    afterwards: Callable[[], Said] = lambda: ([], {})  # slow, so it waits until the files exist


def run(arguments: Namespace) -> None:
    """Read the files, run one command, write its files and print its summary."""
    plot = getattr(arguments, "plot", None)
    check_destinations([path for path in (arguments.output, plot) if path], input_files(arguments))
    if plot:
        figure, form = new_figure(size=(7, 6)), plot.suffix[1:].lower()
        check_choice("the ending of --plot", form, sorted(figure.canvas.get_supported_filetypes()))
    inputs = read_inputs(arguments)
    outcome = _COMMANDS[arguments.command](inputs, arguments)
    contents = {arguments.output: as_csv(outcome.columns)} if arguments.output else {}
    if plot:
        outcome.draw(figure.axes[0])
        figure.savefig(picture := io.BytesIO(), format=form)
        contents[plot] = picture.getvalue()
    write_files(contents)
    if not arguments.json:
        print(*inputs.lines, *outcome.lines, sep="\n", flush=True)
    lines, summary = outcome.afterwards()
    if arguments.json:
        graph, y = inputs.graph, inputs.y
        read_as = getattr(graph, "description", "a table")
        about = {"vertices": len(graph.ids), "labelled": len(y), "read_as": read_as}
        print(as_json({"graph": about, **outcome.summary, **summary}, outcome.columns))
    elif lines:
        print(*lines, sep="\n")


def _as_lists(columns: dict[str, Any]) -> Columns:
    return {name: column.tolist() for name, column in columns.items()}


def _entries(result: "fastsrc.Result", with_scores: bool) -> _Outcome:
    columns = _as_lists(result._columns())
    columns.pop("concentration", None)
    if with_scores or result.probabilities is not None:
        columns |= _as_lists(result._class_columns())
    method = {"name": result.method._name, **asdict(result.method)}  # type: ignore[call-overload]
    status = dict(Counter(columns["status"]).most_common())
    summary = {"method": method, "chosen": result.chosen, "coverage": result.coverage}
    summary |= {"status": status, "preparation": result.preparation}
    how = fastsrc.Result._how(result)
    if result.chosen is not None:
        how = f"auto, which chose {'; '.join(map(describe, result._choices()))}"
    if result.weights is not None:
        summary["weights"] = result.weights.tolist()
    counts = ", ".join(f"{n} {name}" for name, n in status.items()) or "no entries"
    return _Outcome([f"Method: {how}", f"Status: {counts}"], summary, columns)


def _error(result: "fastsrc.LOOResult") -> Said:
    count, report = len(result.truth), result.report()
    low, high = wilson_interval(result.error, count)
    detail = f"{round(result.error * count)} of {count}; 95% interval {low:.1%} to {high:.1%}"
    lines = [
        f"{'Test' if result.is_split else 'Leave-one-out'} error: {result.error:.2%} ({detail})",
        f"Balanced error: {report.balanced_error:.2%}; "
        + baseline_clause(result.error, report.baseline_error),
    ]
    figures = {
        name: getattr(report, name) for name in ("error", "balanced_error", "baseline_error")
    }
    return lines, figures | {"interval": [low, high], "report": _as_lists(report._columns())}


def _scored(inputs: Inputs, method: str) -> "fastsrc.LOOResult":
    call: Any = fastsrc.evaluate if "test" in inputs.subset else fastsrc.loo
    return call(inputs.graph, inputs.y, method, **inputs.options, **inputs.subset)


def _loo(inputs: Inputs, arguments: Namespace) -> _Outcome:
    result = _scored(inputs, arguments.method)
    entries, (lines, error) = _entries(result, arguments.scores), _error(result)
    by_class = repr(result.report()).splitlines()[:-1] * (len(result.classes) <= _MOST_REPORTED)
    return _Outcome(
        entries.lines + by_class + lines,
        entries.summary | error,
        entries.columns,
        lambda ax: fastsrc.plot.confusion(result, ax=ax),
    )


def _audit(inputs: Inputs, arguments: Namespace) -> _Outcome:
    result = _scored(inputs, arguments.method)
    entries, (lines, error), suspects = _entries(result, False), _error(result), result.suspects()
    draw = fastsrc.plot.confusion if result.probabilities is None else fastsrc.plot.reliability
    return _Outcome(
        [*entries.lines, *lines, repr(suspects)],
        entries.summary | error,
        _as_lists(suspects._columns()),
        lambda ax: draw(result, ax=ax),
    )


def _predict(inputs: Inputs, arguments: Namespace) -> _Outcome:
    graph, y, options, subset, _ = inputs
    if arguments.max_error is not None and not (0 <= arguments.max_error < 1 and len(y) > 1):
        raise ValueError("--max-error needs two labels and a share from 0 to 1, such as 0.05")
    if arguments.plot and "kind" in options:
        raise ValueError("--plot draws a graph's edges; omit it for a table")
    result = fastsrc.predict_vertices(graph, y, arguments.method, **options, **subset)
    lines, summary, columns, *_ = _entries(result, arguments.scores)
    guesses = dict(zip(columns["vertex"], columns["predicted"], strict=True))
    everyone = {name: y.get(name, guesses.get(name)) for name in graph.ids}

    @cache
    def held_out() -> "fastsrc.LOOResult":
        with silenced():
            return fastsrc.loo(graph, y, arguments.method, **options)

    def estimate() -> Said:
        if len(y) > 1 and not arguments.no_estimate:
            with silenced():  # the prediction has warned of the files
                data = split_options(arguments.method, options).training(graph, y)
            warn_of_shift(data)
            return _error(held_out())
        reason = "skipped" if arguments.no_estimate else "needs two labelled vertices"
        return [f"Leave-one-out error: {reason}"], {"error": None, "interval": None}

    lines.append(f"Predicted {len(result.vertices)} unlabelled vertices.")
    if arguments.max_error is not None:
        # Margins compare only within one candidate, so "auto" takes its winner's.
        shared = {name: value for name, value in options.items() if name != "metric"}
        with silenced():
            known = (
                held_out()
                if result.chosen is None
                else fastsrc.loo(graph, y, **shared | result.chosen)
            )
        said, figures = _abstain(result, known, arguments.max_error, columns)
        lines, summary = lines + said, summary | figures
    if len(result.vertices) and not arguments.output:
        names = "vertex", "predicted", "margin", "status"
        shown = zip(*(columns[name][:_PREVIEW] for name in names), strict=True)
        rows = [(v, "" if k is None else k, f"{margin:.3f}", s) for v, k, margin, s in shown]
        lines += [text_table(names, rows)] + ["Pass -o FILE for the rest."] * (
            len(result.vertices) > _PREVIEW
        )
    return _Outcome(
        lines, summary, columns, lambda ax: fastsrc.plot.adjacency(graph, everyone, ax=ax), estimate
    )


def _abstain(
    result: "fastsrc.Result", known: "fastsrc.LOOResult", most: float, columns: Columns
) -> Said:
    """Blank the predictions below the least margin at which leave-one-out errs at most ``most``."""
    risk = known.risk_curve()
    allowed = risk.threshold[risk.error <= most]
    threshold = float(allowed[-1]) if len(allowed) else np.inf
    is_answered = (result._certainty("margin") >= threshold) & bool(len(allowed))
    for entry in np.flatnonzero(~is_answered):
        columns["predicted"][entry], columns["status"][entry] = None, "unanswered"
    count = int(is_answered.sum())
    line = f"Answered {count}: from a margin of {threshold:.3g}, the error is about {most:.1%}."
    if not len(allowed):
        line = f"Answered none: at no margin is the leave-one-out error down to {most:.1%}."
    return [line], {"threshold": threshold, "answered": count}


def _compare(inputs: Inputs, arguments: Namespace) -> _Outcome:
    methods = named_methods(arguments.methods)
    table = fastsrc.compare(inputs.graph, inputs.y, methods, **inputs.options, **inputs.subset)
    return _Outcome([repr(table)], {"best": table.best}, table._columns())


def _explain(inputs: Inputs, arguments: Namespace) -> _Outcome:
    why = fastsrc.explain(
        inputs.graph, inputs.y, arguments.vertex, arguments.method, **inputs.options
    )
    names = "vertex", "predicted", "truth", "status", "chosen", "members"
    summary = {name: getattr(why, name) for name in names}
    summary |= {"classes": why.classes.tolist(), "scores": why.scores.tolist()}
    columns = _as_lists(why._columns())
    return _Outcome([repr(why)], summary, columns, lambda ax: fastsrc.plot.explanation(why, ax=ax))


_COMMANDS = {
    "loo": _loo,
    "evaluate": _loo,
    "audit": _audit,
    "predict": _predict,
    "compare": _compare,
    "explain": _explain,
}
