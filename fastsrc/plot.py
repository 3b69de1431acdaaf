"""Pictures of graphs and results. Each function takes ``ax=`` and returns the axes."""

from typing import Any

import numpy as np

import fastsrc as _fastsrc
from fastsrc import _checks, _tasks
from fastsrc._display import drawing as _drawing
from fastsrc._display import tables as _tables
from fastsrc._features import base as _features
from fastsrc._features import relations as _relations
from fastsrc._inputs import matrices as _matrices
from fastsrc._inputs import reading_options as _reading
from fastsrc._tasks import figures as _figures
from fastsrc._training import checking as _checking

__all__ = ["adjacency", "confusion", "curve", "decision_boundary", "explanation", "reliability"]
__all__ += ["precision_recall", "predictions"]

_MOST_PIXELS = 400
_MOST_BARS = 25
_BLUES = "#08519c", "#4292c6", "#9ecae1", "0.75"


def adjacency(A: Any, y: Any, *, unlabeled: Any = "auto", ax: Any = None) -> Any:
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
    given, classes = _checking.checked_data(A, y, _reading.ReadingOptions(), unlabeled)
    matrix = _relations.adjacency(_features.Features(given))
    ax, n, edges = _drawing.axes(ax), matrix.shape[0], _matrices.as_sparse(matrix).tocoo()
    order = _tables.natural_order(classes.names)
    group = np.argsort([*order, len(order)])[classes.numbers]
    place, side = np.argsort(np.argsort(group, kind="stable")), min(n, _MOST_PIXELS)
    counts = np.histogram2d(place[edges.row], place[edges.col], side, [(0, n), (0, n)])[0]
    darkest = np.percentile(counts[counts > 0], 90) if edges.nnz else 1
    ax.imshow(counts, cmap="Greys", vmin=0, vmax=darkest, extent=(0, n, n, 0))
    sizes = np.bincount(group)
    ends = np.cumsum(sizes)
    for end in ends[:-1]:
        for draw in (ax.axhline, ax.axvline):
            draw(end, color=_drawing.COLOURS[1], linewidth=0.7 if len(ends) < 12 else 0.25)
    middles, names = ends - sizes / 2, [*classes.names[order], "unlabelled"]
    named = _drawing.spaced(middles, sizes, n * _drawing.line_share(ax))
    _drawing.name_ticks(ax, middles[named], [names[k] for k in named], "xy", upright=len(sizes) > 3)
    ax.set(xlabel="to vertex, by class", ylabel="from vertex, by class")
    return ax


def confusion(result: "_fastsrc.LOOResult", *, ax: Any = None) -> Any:
    """Draw true against predicted labels, shaded by each row's shares and with the counts.

    Parameters
    ----------
    result : LOOResult
    ax : matplotlib Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> import numpy as np, fastsrc
    >>> result = fastsrc.loo(np.kron(np.eye(2), 1 - np.eye(3)), list("aaabbb"))
    >>> fastsrc.plot.confusion(result).get_title()
    'Leave-one-out error 0.0%'
    """
    _drawing.check_type(result, _fastsrc.LOOResult, "loo")
    order = _tables.natural_order(result.classes)
    counts, count = result.confusion[np.ix_(order, order)], len(order)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    ax = _drawing.axes(ax, side=min(4.8 + 0.15 * max(count - 10, 0), 12))
    image = ax.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    ax.figure.colorbar(image, ax=ax, label="share of the true class", shrink=0.8)
    lines = 1 / _drawing.line_share(ax) / count  # of text, in a cell
    size = min(10, 20 * lines / len(str(counts.max())))
    for i, j in np.argwhere(counts + (count <= 6) if size >= 4 else []):
        text = f"{counts[i, j]}\n{shares[i, j]:.1%}" if lines > 4 else str(counts[i, j])
        colour = "w" if shares[i, j] > 0.5 else "k"
        ax.text(j, i, text, ha="center", va="center", color=colour, fontsize=size)
    named = range(0, count, int(np.ceil(0.5 / lines)))
    _drawing.name_ticks(ax, named, result.classes[order][named], "xy", upright=lines < 2)
    ax.tick_params(labelsize=np.clip(10 * lines, 5, 10))
    title = f"{_error_name(result).capitalize()} {result.error:.1%}"
    ax.set(xlabel="predicted", ylabel="truth", title=title)
    return ax


def reliability(result: "_fastsrc.LOOResult", *, ax: Any = None) -> Any:
    """Draw how often the predictions are right against their probability, in ten bins.

    Parameters
    ----------
    result : LOOResult
        From "blend".
    ax : matplotlib Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> import fastsrc
    >>> A, y = fastsrc.simulate.sbm(40, [[0.5, 0.2], [0.2, 0.5]], [0.5, 0.5], rng=0)
    >>> fastsrc.plot.reliability(fastsrc.evaluate(A, y, "blend", test=range(20))).get_ylabel()
    'share that is right'
    """
    _drawing.check_type(result, _fastsrc.LOOResult, "loo")
    result._require_classes("reliability")
    if result.probabilities is None:
        raise ValueError('this plot needs probabilities; use method="blend"')
    ax, confidence = _drawing.axes(ax), result.probabilities.max(axis=1)
    _, bins, counts = np.unique(
        np.minimum(10 * confidence // 1, 9), return_inverse=True, return_counts=True
    )
    expected, right = (
        np.bincount(bins, v) / counts for v in (confidence, result.predicted == result.truth)
    )
    label = f"calibration error {counts @ abs(expected - right) / counts.sum():.1%}"
    ax.plot(expected, right, "o-", color=_drawing.next_colour(ax), label=label)
    ax.axline((0, 0), slope=1, color="0.6", linestyle=":")
    for x, height, count in zip(expected, right, counts, strict=True):
        ax.annotate(count, (x, height), (-3, 5), textcoords="offset points", ha="right", fontsize=8)
    ax.set(xlim=(0, 1.02), ylim=(-0.02, 1.06), ylabel="share that is right")
    ax.set_xlabel("probability of the predicted class (with each bin's count)")
    ax.legend(loc="lower right")
    return ax


def precision_recall(result: "_fastsrc.LOOResult", label: Any = None, *, ax: Any = None) -> Any:
    """Draw precision against recall, down a queue that is sorted by a class's score.

    Parameters
    ----------
    result : LOOResult
    label : optional
        The class. By default, each of the eight rarest.
    ax : matplotlib Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> import numpy as np, fastsrc
    >>> result = fastsrc.loo(np.kron(np.eye(2), 1 - np.eye(3)), list("aaabbb"))
    >>> fastsrc.plot.precision_recall(result, "a").get_legend().get_texts()[0].get_text()
    'a: average precision 1.00'
    """
    _drawing.check_type(result, _fastsrc.LOOResult, "loo")
    if not len(classes := result.classes.tolist()):
        raise ValueError("this plot needs classes or labels; for numbers, use report()")
    if label is not None and label not in classes:
        raise ValueError(f"there is no class {label!r}; use one of {_checks.listed(classes, 12)}")
    ax, report = _drawing.axes(ax), result.report()
    rarest = [k for k in np.argsort(report.support, kind="stable") if report.support[k]]
    for k in rarest[: len(_drawing.COLOURS)] if label is None else [classes.index(label)]:
        is_positive = (
            result.truth[:, k] if result.truth.ndim == 2 else result.truth == result.classes[k]
        )
        precision, recall = _figures.precision_and_recall(result.scores[:, k], is_positive)
        name = f"{classes[k]}: average precision {report.average_precision[k]:.2f}"
        colour = _drawing.next_colour(ax)
        ax.step([0, *recall], [precision[0], *precision], color=colour, label=name)
        ax.axhline(is_positive.mean(), color=colour, linestyle=":", linewidth=0.8)
    ax.set(xlim=(0, 1.02), ylim=(0, 1.04), xlabel="recall", ylabel="precision (dotted: by chance)")
    for text in ax.legend().get_texts():
        text.set_parse_math(False)
    return ax


def predictions(result: "_fastsrc.Result", *, ax: Any = None) -> Any:
    """Draw how many entries got each of the 25 commonest classes, and how surely.

    Parameters
    ----------
    result : Result
        Without probabilities, the entries are told apart by the thirds of their margins.
    ax : matplotlib Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> import numpy as np, fastsrc
    >>> result = fastsrc.predict_vertices(np.kron(np.eye(2), 1 - np.eye(3)), {0: "a", 3: "b"})
    >>> fastsrc.plot.predictions(result).get_title()
    'Predicted classes of 4 vertices'
    """
    _drawing.check_type(result, _fastsrc.Result, "predict_vertices")
    _tasks.TASKS[result.task].require_classes("this plot", "use to_frame()")
    if result.probabilities is None:
        names = ["clearest third", "middle third", "least clear third"]
        ranks = np.sort(-result.margin).searchsorted(-result.margin)
        band = 3 * ranks // max(len(ranks), 1)
    else:
        names = ["90% sure or more", "70% to 90%", "under 70%"]
        band = np.digitize(result.probabilities.max(axis=1), [0.9, 0.7])
    band[result.status == "no_evidence"] = 3
    counts = np.zeros((len(result.classes), 4), int)
    np.add.at(counts, (result.classes.searchsorted(result.predicted), band), 1)
    order = np.argsort(-counts.sum(axis=1), kind="stable")[:_MOST_BARS]
    ax, counts = _drawing.axes(ax), counts[order]
    parts = counts.T, (counts.cumsum(axis=1) - counts).T, [*names, "no evidence: a guess"], _BLUES
    for widths, left, name, colour in zip(*parts, strict=True):
        if widths.any():
            ax.barh(range(len(order)), widths, left=left, color=colour, label=name)
    for place, total in enumerate(counts.sum(axis=1)):
        ax.text(total, place, f" {total:,}", va="center")
    _drawing.name_ticks(ax, range(len(order)), result.classes[order], "y")
    ax.set(
        xlabel="vertices",
        ylim=(len(order) - 0.4, -0.6),
        xlim=(0, 1.15 * counts.sum(axis=1).max() or 1),
    )
    ax.set_title(f"Predicted classes of {len(band):,} vertices")
    if len(band):
        ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.1), ncols=2, frameon=False)
    return ax


def _error_name(result: "_fastsrc.LOOResult | _fastsrc.Curve") -> str:
    return "test error" if result.is_split else "leave-one-out error"


def curve(curve: "_fastsrc.Curve", *, ax: Any = None, label: str | None = None) -> Any:
    """Draw the error against an option, and mark its least value.

    Parameters
    ----------
    curve : Curve
    ax : matplotlib Axes, optional
        Each curve on the same axes gets its own colour.
    label : str, optional
        Its name in the legend; by default, the method and its options.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import fastsrc
    >>> errors = fastsrc.loo_curve([[1, 1], [1, 1]], ["a", "b"], param="ridge", values=[1, 2])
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
    method, colour = curve.best_method, _drawing.next_colour(ax)
    own = {
        k: v for k, v in vars(method).items() if k != curve.param and v != getattr(type(method), k)
    }
    name = _tables.describe({"method": method._name, **own}) if label is None else label
    name += f" (least {curve.best_error:.1%} at {curve.best_value!s:.8})"
    ax.plot(x[order], curve.errors[order], ".-", color=colour, label=name)
    ax.plot(x[best], curve.best_error, "o", color=colour, markersize=9, fillstyle="none")
    ax.set(xlabel=curve.param, ylabel=_error_name(curve))
    for text in ax.legend().get_texts():
        text.set_parse_math(False)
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
    >>> import numpy as np, fastsrc
    >>> why = fastsrc.explain(np.kron(np.eye(2), 1 - np.eye(3)), list("aaabbb"), 1)
    >>> fastsrc.plot.explanation(why).get_title()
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
    reading = _reading.ReadingOptions(kind="features")
    given, classes = _checking.checked_data(X, y, reading, options.get("unlabeled", "auto"), "X")
    matrix = given.matrix
    if matrix.shape[1] != 2:
        raise ValueError(f"X has {matrix.shape[1]} features, and a plane shows 2; pick two columns")
    points = _matrices.as_dense(matrix)
    border = np.where(np.ptp(points, axis=0) > 0, 0.05 * np.ptp(points, axis=0), 1)
    grid = np.meshgrid(
        *np.linspace(points.min(axis=0) - border, points.max(axis=0) + border, 250).T
    )
    result = _fastsrc.predict(X, y, np.column_stack([g.ravel() for g in grid]), method, **options)
    regions = np.searchsorted(result.classes, result.predicted).reshape(grid[0].shape)
    ax, numbers = _drawing.axes(ax), np.arange(len(classes.names))
    colours = _drawing.colours(numbers)
    ax.contourf(*grid, regions, np.arange(len(numbers) + 1) - 0.5, colors=colours, alpha=0.2)
    marks = [
        ax.scatter(*points[classes.numbers == k].T, s=12, color=colours[k], marker="o^sDv"[k % 5])
        for k in numbers
    ]
    for text in ax.legend(
        marks, [str(label) for label in classes.names], title="class"
    ).get_texts():
        text.set_parse_math(False)
    ax.set(xlabel="feature 1", ylabel="feature 2")
    return ax
