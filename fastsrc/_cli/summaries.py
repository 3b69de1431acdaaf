"""What a command says of a result, as lines and as JSON."""

from collections import Counter
from collections.abc import Callable
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np

import fastsrc
from fastsrc._cli.output import Columns, as_cell
from fastsrc._display.tables import describe, text_table
from fastsrc._evaluation.figures import wilson_interval
from fastsrc._evaluation.reports import baseline_clause

_PREVIEW = 10
_UNUSUAL = 0.05  # a typicality

Said = tuple[list[str], dict[str, Any]]


class Outcome(NamedTuple):
    """All that a command prints and writes."""

    lines: list[str]
    summary: dict[str, Any]
    columns: Columns
    draw: Callable[[Any], Any] = lambda ax: None
    afterwards: Callable[[], Said] = lambda: ([], {})  # slow, so it waits until the files exist


def as_lists(columns: dict[str, Any]) -> Columns:
    """Arrays as Python's own values."""
    return {name: column.tolist() for name, column in columns.items()}


def entries_of(result: "fastsrc.Result", with_scores: bool) -> Outcome:
    """The table of a result, and how it came about."""
    columns = as_lists(result._columns())
    columns.pop("concentration", None)
    if with_scores or result.probabilities is not None:
        columns |= as_lists(result._class_columns())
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
    lines, figures = _promised(result, columns)
    return Outcome([f"Method: {how}", f"Status: {counts}", *lines], summary | figures, columns)


def error_of(result: "fastsrc.LOOResult") -> Said:
    """How often the predictions are wrong."""
    count, report = len(result.truth), result.report()
    how = "Test" if result.is_split else "Leave-one-out"
    if result.task != "classes":
        figures = report._figures() | {"report": as_lists(report._columns())}
        if result.task == "numeric":
            figures["mean_absolute_error"] = report.mean_absolute_error
        return [f"{how} figures: {repr(report).splitlines()[-1]}"], figures
    low, high = wilson_interval(result.error, count)
    detail = f"{round(result.error * count)} of {count}; 95% interval {low:.1%} to {high:.1%}"
    lines = [
        f"{how} error: {result.error:.2%} ({detail})",
        f"Balanced error: {report.balanced_error:.2%}; "
        + baseline_clause(result.error, report.baseline_error),
    ]
    figures = {
        name: getattr(report, name) for name in ("error", "balanced_error", "baseline_error")
    }
    return lines, figures | {"interval": [low, high], "report": as_lists(report._columns())}


def _promised(result: "fastsrc.Result", columns: Columns) -> Said:
    """What the promises came to. It blanks the predictions that are not answered."""
    lines, summary, count = [], dict[str, Any](), len(result.vertices)
    if result.sets is not None:
        summary["mean_set_size"] = size = int(result.sets.sum()) / max(count, 1)
        lines.append(f"Sets: {size:.2f} classes on average.")
    if result.intervals is not None and count:
        summary["interval_width"] = width = float(np.diff(result.intervals[0])[0])
        lines.append(f"Intervals: {width:.4g} wide.")
    if result.answered is not None:
        for entry in np.flatnonzero(~result.answered):
            columns["predicted"][entry], columns["status"][entry] = None, "unanswered"
        summary |= {"threshold": result.least_margin, "answered": int(result.answered.sum())}
        how_many = f"{summary['answered']}, from a margin of {result.least_margin:.3g}"
        lines.append(f"Answered {how_many if summary['answered'] else 'none'}.")
    if result.typicality is not None:
        summary["unusual"] = unusual = int(np.count_nonzero(result.typicality <= _UNUSUAL))
        lines.append(
            f"Typicality: {unusual} at or below {_UNUSUAL}, where chance gives "
            f"about {_UNUSUAL * count:.0f}."
        )
    return lines, summary


def preview(columns: Columns) -> list[str]:
    """The first few predictions."""

    def text(cell: Any) -> Any:
        return f"{cell:.3f}" if isinstance(cell, float) else "" if cell is None else as_cell(cell)

    wanted = "vertex", "predicted", "low", "high", "margin", "status", "set", "typicality"
    names, count = [name for name in wanted if name in columns], len(columns["vertex"])
    rows = zip(*(map(text, columns[name][:_PREVIEW]) for name in names), strict=True)
    rest = ["Pass -o FILE for the rest."] * (count > _PREVIEW)
    return [text_table(names, rows), *rest] if count else []
