"""What every picture shares."""

from collections.abc import Iterable
from typing import Any

from fastsrc._checks import import_extra

# Okabe and Ito's palette, which survives colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#F0E442")


def colours(numbers: Iterable[Any]) -> list[str]:
    """A colour for each class number."""
    return [COLOURS[number % len(COLOURS)] for number in numbers]


def next_colour(ax: Any) -> str:
    """The colour after those of the named lines that the axes have."""
    return colours([len(ax.get_legend_handles_labels()[0])])[0]


def line_share(ax: Any) -> float:
    """The share of a square plot's side that a line of tick labels takes."""
    box = ax.get_position(original=True)
    width, height = ax.figure.get_size_inches() * (box.width, box.height)
    return 13 / 72 / min(width, height)


def spaced(positions: Any, sizes: Any, gap: float) -> list[int]:
    """The ticks that stay ``gap`` apart, where those of larger groups go first."""
    kept: list[int] = []
    for k in sorted(range(len(sizes)), key=lambda k: -sizes[k]):
        if sizes[k] and all(abs(positions[k] - positions[other]) >= gap for other in kept):
            kept.append(k)
    return sorted(kept)


def axes(ax: Any, side: float | None = None) -> Any:
    """The axes given, or those of a new pyplot figure."""
    if ax is not None:
        return ax
    pyplot = import_extra("matplotlib.pyplot", "matplotlib")
    return pyplot.subplots(layout="constrained", figsize=side and (side + 1.6, side))[1]


def new_figure(rows: int = 1, columns: int = 1, size: tuple[float, float] = (4.6, 3.6)) -> Any:
    """A figure for a file, which needs no screen, with panels of this size in inches."""
    kind = import_extra("matplotlib.figure", "matplotlib").Figure
    figure = kind(figsize=(size[0] * columns, size[1] * rows), dpi=100, layout="constrained")
    figure.subplots(rows, columns)
    return figure


def name_ticks(
    ax: Any, positions: Iterable[Any], names: Iterable[Any], sides: str, upright: bool = False
) -> None:
    """Label ticks with the user's own text, which is never read as mathematics."""
    texts = [str(name) for name in names]
    slant = {"rotation": 45, "ha": "right"} if sum(map(len, texts)) > 30 else {}
    if upright and max(map(len, texts), default=0) > 1:
        slant = {"rotation": 90}
    if "x" in sides:
        ax.set_xticks(list(positions), texts, parse_math=False, **slant)
    if "y" in sides:
        ax.set_yticks(list(positions), texts, parse_math=False)


def check_type(value: Any, kind: type, source: str) -> None:
    """Require what one of the package's calls returns."""
    if not isinstance(value, kind):
        raise TypeError(
            f"this plot needs the result of fastsrc.{source}, not {type(value).__name__}"
        )
