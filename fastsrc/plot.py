"""Pictures of graphs and results. Each function takes ``ax=`` and returns the axes."""

from typing import Any

import numpy as np

import fastsrc as _fastsrc
from fastsrc._display import drawing as _drawing
from fastsrc._inputs import graphs as _graphs
from fastsrc._inputs import matrices as _matrices
from fastsrc._inputs import training as _training

__all__ = ["adjacency", "confusion", "curve", "decision_boundary", "explanation"]

_MOST_PIXELS = 400
_MOST_BARS = 25


def adjacency(A: Any, y: Any, *, unlabeled: Any = None, ax: Any = None) -> Any:
    """Draw the edges, with the vertices ordered by class and the unlabelled ones last.

    Parameters
    ----------
    A, y, unlabeled
        As for `fastsrc.loo`. Above 400 vertices, a pixel shades by its count of edges.
    ax : matplotlib Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> from fastsrc import plot
    >>> plot.adjacency([[0, 1], [1, 0]], ["a", "b"]).get_xlabel()
    'to vertex, by class'
    """
    data = _training.checked_training(A, y, _graphs.Reading(), {}, unlabeled)
    matrix = data.observations.matrix
    ax, n, edges = _drawing.axes(ax), matrix.shape[0], _matrices.as_sparse(matrix).tocoo()
    group = data.numbers % (len(data.classes) + 1)
    place, side = np.argsort(np.argsort(group, kind="stable")), min(n, _MOST_PIXELS)
    counts = np.histogram2d(place[edges.row], place[edges.col], side, [(0, n), (0, n)])[0]
    darkest = np.percentile(counts[counts > 0], 90) if edges.nnz else 1
    ax.imshow(counts, cmap="Greys", vmin=0, vmax=darkest, extent=(0, n, n, 0))
    sizes = np.bincount(group)
    ends = np.cumsum(sizes)
    for end in ends[:-1]:
        ax.axhline(end, color=_drawing.COLOURS[1], linewidth=0.7)
        ax.axvline(end, color=_drawing.COLOURS[1], linewidth=0.7)
    named = np.flatnonzero(sizes >= n / 40)  # smaller classes' names would overlap
    names = [[*data.classes, "unlabelled"][k] for k in named]
    _drawing.name_ticks(ax, (ends - sizes / 2)[named], names, "xy")
    ax.set(xlabel="to vertex, by class", ylabel="from vertex, by class")
    return ax


def confusion(result: "_fastsrc.LOOResult", *, ax: Any = None) -> Any:
    """Draw the counts of true against predicted labels.

    Parameters
    ----------
    result : LOOResult
    ax : matplotlib Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> import fastsrc
    >>> fastsrc.plot.confusion(fastsrc.loo([[1, 1], [1, 1]], ["a", "a"])).get_title()
    'Leave-one-out error 0.0%'
    """
    _drawing.check_type(result, _fastsrc.LOOResult, "loo")
    ax, counts = _drawing.axes(ax), result.confusion
    image = ax.imshow(counts, cmap="Blues", vmin=0)
    ax.figure.colorbar(image, ax=ax, label="vertices")
    for (i, j), count in np.ndenumerate(counts if len(counts) <= 15 else np.empty((0, 0))):
        ax.text(
            j, i, count, ha="center", va="center", color="w" if count > counts.max() / 2 else "k"
        )
    step = len(counts) // 25 + 1
    _drawing.name_ticks(ax, range(0, len(counts), step), result.classes[::step], "xy")
    ax.set(xlabel="predicted", ylabel="truth", title=f"Leave-one-out error {result.error:.1%}")
    return ax


def curve(curve: "_fastsrc.Curve", *, ax: Any = None) -> Any:
    """Draw the error against an option, and mark its least value.

    Parameters
    ----------
    curve : Curve
    ax : matplotlib Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> import fastsrc
    >>> errors = fastsrc.loo_curve([[1, 1], [1, 1]], ["a", "a"], param="ridge", values=[1, 2])
    >>> fastsrc.plot.curve(errors).get_xlabel()
    'ridge'
    """
    _drawing.check_type(curve, _fastsrc.Curve, "loo_curve")
    ax, x = _drawing.axes(ax), curve.values
    if x.dtype == object:  # words such as "auto" among the numbers
        x = np.arange(len(x))
        _drawing.name_ticks(ax, x, curve.values, "x")
    elif x.min() > 0 and x.max() > 5 * np.median(x) and x.max() >= 100 * x.min():
        ax.set_xscale("log")
    order, best = np.argsort(x), curve.errors.argmin()
    ax.plot(x[order], curve.errors[order], ".-", color=_drawing.COLOURS[0])
    label = f"least: {curve.best_error:.1%} at {curve.best_value!s:.8}"
    ax.plot(x[best], curve.best_error, "o", color=_drawing.COLOURS[1], label=label)
    ax.set(xlabel=curve.param, ylabel="leave-one-out error")
    ax.legend()
    return ax


def explanation(explanation: "_fastsrc.Explanation", *, ax: Any = None) -> Any:
    """Draw the 25 largest coefficients, each named by its atom and that atom's label.

    Parameters
    ----------
    explanation : Explanation
    ax : matplotlib Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> import fastsrc
    >>> fastsrc.plot.explanation(fastsrc.explain([[1, 1], [1, 1]], ["a", None], 1)).get_title()
    'Vertex 1: predicted a (ok)'
    """
    _drawing.check_type(explanation, _fastsrc.Explanation, "explain")
    ax, why = _drawing.axes(ax), explanation
    atoms, labels, coef = (part[:_MOST_BARS] for part in (why.atoms, why.labels, why.coef))
    # Where the colours run out, they go to the classes of the largest coefficients.
    classes = why.classes if len(why.classes) <= len(_drawing.COLOURS) else dict.fromkeys(labels)
    colour = dict(zip(classes, _drawing.COLOURS, strict=False))
    ax.barh(range(len(coef)), coef, color=[colour.get(label, "0.7") for label in labels])
    ax.axvline(0, color="k", linewidth=0.7)
    _drawing.name_ticks(
        ax, range(len(coef)), [f"{a} ({k})" for a, k in zip(atoms, labels, strict=True)], "y"
    )
    ax.set(xlabel="coefficient", ylabel="atom (label)", ylim=(max(len(coef), 1) - 0.4, -0.6))
    ax.set_title(f"Vertex {why.vertex}: predicted {why.predicted} ({why.status})", parse_math=False)
    return ax


def decision_boundary(
    X: Any, y: Any, method: Any = "svm", *, ax: Any = None, **options: Any
) -> Any:
    """Draw labelled points in the plane, over the regions that a method gives to each class.

    Parameters
    ----------
    X : array, observations × 2
    y, method, **options
        As for `fastsrc.predict`.
    ax : matplotlib Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> from fastsrc import plot
    >>> plot.decision_boundary([[0, 0], [1, 1]], ["a", "b"], "linear").get_xlabel()
    'feature 1'
    """
    reading = _graphs.Reading(kind="features")
    data = _training.checked_training(X, y, reading, {}, options.get("unlabeled"), "X")
    matrix = data.observations.matrix
    if matrix.shape[1] != 2:
        raise ValueError(f"X has {matrix.shape[1]} features, and a plane shows 2; pick two columns")
    points = _matrices.as_dense(matrix)
    border = np.where(np.ptp(points, axis=0) > 0, 0.05 * np.ptp(points, axis=0), 1)
    grid = np.meshgrid(
        *np.linspace(points.min(axis=0) - border, points.max(axis=0) + border, 250).T
    )
    result = _fastsrc.predict(X, y, np.column_stack([g.ravel() for g in grid]), method, **options)
    regions = np.searchsorted(result.classes, result.predicted).reshape(grid[0].shape)
    ax, numbers = _drawing.axes(ax), np.arange(len(data.classes))
    colours = _drawing.colours(numbers)
    ax.contourf(*grid, regions, np.arange(len(numbers) + 1) - 0.5, colors=colours, alpha=0.2)
    marks = [
        ax.scatter(*points[data.numbers == k].T, s=12, color=colours[k], marker="o^sDv"[k % 5])
        for k in numbers
    ]
    for text in ax.legend(marks, [str(label) for label in data.classes], title="class").get_texts():
        text.set_parse_math(False)
    ax.set(xlabel="feature 1", ylabel="feature 2")
    return ax
