"""Draw the experiments: a mean, in a band of one standard deviation over the replicates."""

from collections.abc import Sequence
from typing import Any

from fastsrc._display.drawing import COLOURS, new_figure
from fastsrc._paper.experiments import METHODS, SCHEMES, Table

_NAMES = {"screen": "screening", "l1": "l1", "robust l1": "robust l1"}
_ERROR = "leave-one-out error"


def _band(
    ax: Any, x: Sequence[float], table: Table, label: str, number: int, line: str = "-"
) -> None:
    mean, spread, colour = table.mean(axis=1), table.std(axis=1), COLOURS[number]
    ax.plot(x, mean, line, marker="os^"[number], markersize=4, color=colour, label=label)
    ax.fill_between(
        x, (mean - spread).clip(0), mean + spread, color=colour, alpha=0.15, linewidth=0
    )


def _with_legend(figure: Any) -> Any:
    """The panels share their lines' meanings, so one legend stands above them."""
    lines = figure.axes[0].lines
    figure.legend(
        handles=lines, loc="outside upper center", ncols=min(len(lines), 3), frameon=False
    )
    return figure


def against_size(sizes: Sequence[int], errors: dict[str, Table], seconds: dict[str, Table]) -> Any:
    """Error and time against n."""
    figure = new_figure(1, 2)
    for ax, tables, name in zip(
        figure.axes, (errors, seconds), (_ERROR, "seconds, one thread"), strict=True
    ):
        for number, method in enumerate(METHODS):
            _band(ax, sizes, tables[method], _NAMES[method], number)
        ax.set(xlabel="vertices", ylabel=name)
    return _with_legend(figure)


def consistency(sizes: Sequence[int], errors: dict[str, Table]) -> Any:
    """Screening's error against n, for each model."""
    figure = new_figure()
    for number, (name, table) in enumerate(errors.items()):
        _band(figure.axes[0], sizes, table, name, number)
    figure.axes[0].set(xlabel="vertices", ylabel=_ERROR, xscale="log")
    return _with_legend(figure)


def against_contamination(
    rates: Sequence[float], errors: dict[str, dict[tuple[str, str], Table]]
) -> Any:
    """Error against the rate of contamination, a panel for each graph."""
    figure = new_figure(1, len(errors))
    for ax, (title, tables) in zip(figure.axes, errors.items(), strict=True):
        for (method, scheme), table in tables.items():
            line = "-" if scheme == SCHEMES[0] else ":"
            _band(ax, rates, table, f"{_NAMES[method]}, {scheme}", list(_NAMES).index(method), line)
        ax.set(xlabel="share of coordinates lost", ylabel=_ERROR, title=title)
    return _with_legend(figure)
