"""What a command says of a result, as lines and as JSON."""

import json
import math
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np

import fastsrc
from fastsrc._display.tables import column_notes, describe, text_table
from fastsrc._files.writers import as_cell
from fastsrc._promises import PROMISES
from fastsrc._promises.base import Summary
from fastsrc._tasks import TASKS
from fastsrc._tasks.reports import baseline_clause

Columns = dict[str, list[Any]]

_PREVIEW = 10


class CommandOutput(NamedTuple):
    """All that a command prints and writes."""

    lines: list[str]
    summary: dict[str, Any]
    columns: Columns
    draw: Callable[[Any], Any] = lambda ax: None
    afterwards: Callable[[], Summary] = lambda: ([], {})  # slow, so it waits until the files exist


def attributes_line(preparation: dict[Any, str] | None) -> list[str]:
    """What was done with the columns, if there are any."""
    return [f"Attributes: {column_notes(preparation, 20)}"] if preparation else []


def entries_of(result: "fastsrc.Result", with_scores: bool) -> CommandOutput:
    """The table of a result, and how it came about."""
    columns = result.to_dict(with_scores or result.probabilities is not None)
    columns.pop("concentration", None)
    method = {"name": result.method.name, **asdict(result.method)}  # type: ignore[call-overload]
    status = dict(Counter(columns["status"]).most_common())
    summary = {"method": method, "chosen": result.chosen, "coverage": result.coverage}
    summary |= {"status": status, "preparation": result.preparation}
    how = repr(result.method)
    if result.chosen is not None:
        chosen = result.chosen if isinstance(result.chosen, list) else [result.chosen]
        how = (
            "auto, which chose "
            f"{'; '.join({describe(each): 0 for each in chosen if each is not None})}"
        )
    if result.weights is not None:
        summary["weights"] = result.weights.tolist()
        used = np.atleast_2d(result.weights > 0).any(axis=0)
        how = f"a blend of {used.sum()} of {used.size} candidates"
    counts = ", ".join(f"{n} {name}" for name, n in status.items()) or "no entries"
    lines, figures = _promised(result, columns)
    if result.relations is not None:
        lines.insert(
            0, "Relations: " + ", ".join(f"{k} {v:.0%}" for k, v in result.relations.items())
        )
        summary["relations"] = {str(name): share for name, share in result.relations.items()}
    return CommandOutput(
        [*attributes_line(result.preparation), f"Method: {how}", f"Status: {counts}", *lines],
        summary | figures,
        columns,
    )


def error_of(result: "fastsrc.LOOResult") -> Summary:
    """How often the predictions are wrong."""
    count, report = len(result.truth), result.report()
    how = "Test" if result.is_split else "Leave-one-out"
    figures: dict[str, Any] = {
        name: value for name, value in vars(report).items() if isinstance(value, float)
    }
    figures |= {"error": result.error, "report": report.to_dict()}
    if not TASKS[result.task].has_classes:
        return [f"{how} figures: {repr(report).splitlines()[-1]}"], figures
    low, high = report.interval
    detail = f"{round(result.error * count)} of {count}; 95% interval {low:.1%} to {high:.1%}"
    lines = [
        f"{how} error: {result.error:.2%} ({detail})",
        f"Balanced error: {report.balanced_error:.2%}; "
        + baseline_clause(result.error, report.baseline_error),
    ]
    return lines, figures | {"interval": [low, high]}


def _promised(result: "fastsrc.Result", columns: Columns) -> Summary:
    """What the promises came to. It blanks the predictions that are not answered."""
    lines, summary = list[str](), dict[str, Any]()
    for promise in PROMISES:
        if any(getattr(result, name) is not None for name in promise.fields):
            own_lines, figures = promise.summary(result)
            lines, summary = lines + own_lines, summary | figures
    for entry in np.flatnonzero(~result.answered) if result.answered is not None else ():
        columns["predicted"][entry], columns["status"][entry] = None, "unanswered"
    return lines, summary


def preview(columns: Columns) -> list[str]:
    """The first few predictions."""

    def text(cell: Any) -> Any:
        return f"{cell:.3f}" if isinstance(cell, float) else "" if cell is None else as_cell(cell)

    wanted = "vertex", "predicted", "low", "high", "margin", "status", "set", "typicality", "reason"
    names, count = [name for name in wanted if name in columns], len(columns["vertex"])
    rows = zip(*(map(text, columns[name][:_PREVIEW]) for name in names), strict=True)
    rest = ["Pass -o FILE for the rest."] * (count > _PREVIEW)
    return [text_table(names, rows), *rest] if count else []


def as_json(summary: dict[str, Any], columns: Columns) -> str:
    """The summary with the table's rows. JSON has no infinity, so that is null."""
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return json.dumps(_finite({**summary, "table": rows}), allow_nan=False, default=str)


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
