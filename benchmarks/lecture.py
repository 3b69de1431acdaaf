"""Remake docs/lecture.md and its pictures: ``python -m benchmarks.lecture synth.tr synth.te``."""

import argparse
from itertools import product

import numpy as np
from sklearn.svm import SVC

import fastsrc
from benchmarks.documents import DOCS, publish
from fastsrc._display.drawing import COLOURS, new_figure

COSTS = [0.1, 1, 10, 100]
GRIDS = {
    "linear": {"C": COSTS},
    "poly": {"C": COSTS, "degree": [2, 3, 4, 5, 7], "gamma": [1], "coef0": [1]},
    "rbf": {"C": COSTS, "gamma": [0.1, 0.3, 1, 3, 10, 30]},
}
LECTURE = {"linear": 0.1488, "poly": 0.0744, "rbf": 0.0651}
SWEEPS = {
    "degree": ({"kernel": "poly", "gamma": 1}, list(range(1, 13)), [2, 7, 12]),
    "gamma": ({"kernel": "rbf"}, [0.001, 0.01, 0.1, 1, 10, 100, 1000], [0.1, 10, 1000]),
}


def read(path):
    table = np.loadtxt(path, skiprows=1)
    return table[:, :2], table[:, 2].astype(int)


def ours(X, y, Q, **options):
    return fastsrc.predict(X, y, Q, "svm", **options).predicted


def scikit_learn(X, y, Q, **options):
    return SVC(**options).fit(X, y).predict(Q)


def ten_fold(classify, X, y, options):
    fold = np.arange(len(y)) % 10
    return sum(
        (classify(X[fold != k], y[fold != k], X[fold == k], **options) != y[fold == k]).sum()
        for k in range(10)
    ) / len(y)


def tuned(classify, X, y, kernel):
    """The first of the grid's points with the least 10-fold error, and that error."""
    grid = [
        dict(zip(GRIDS[kernel], point, strict=True), kernel=kernel)
        for point in product(*GRIDS[kernel].values())
    ]
    return min(
        ((options, ten_fold(classify, X, y, options)) for options in grid), key=lambda pair: pair[1]
    )


def three_kernels(X, y, X_test, y_test):
    rows, figure = [], new_figure(1, 3, (3.8, 3.4))
    for kernel, ax in zip(GRIDS, figure.axes, strict=True):
        options, error = tuned(ours, X, y, kernel)
        chosen = ", ".join(
            f"{name}={options[name]}" for name, grid in GRIDS[kernel].items() if len(grid) > 1
        )
        errors = (
            error,
            tuned(scikit_learn, X, y, kernel)[1],
            LECTURE[kernel],
            np.mean(ours(X, y, X_test, **options) != y_test),
        )
        rows.append((kernel, chosen, *(f"{each:.4f}" for each in errors)))
        fastsrc.plot.decision_boundary(X, y, ax=ax, **options).set_title(f"{kernel}: {chosen}")
    figure.savefig(DOCS / "images" / "kernels.png")
    header = ("kernel", "tuned", "our 10-fold", "scikit-learn's", "the lecture's", "our test error")
    publish("lecture", "kernels", header, rows)


def sweep(param, X, y, X_test, y_test):
    fixed, values, shown = SWEEPS[param]
    figure = new_figure(1, 4, (3.4, 3.2))
    first, *others = figure.axes
    fastsrc.plot.curve(
        fastsrc.loo_curve(X, y, "svm", param, values, kind="features", **fixed), ax=first
    )
    errors = [np.mean(ours(X, y, X_test, **fixed, **{param: value}) != y_test) for value in values]
    first.plot(values, errors, "s:", color=COLOURS[2], markersize=3, label="on the test points")
    first.legend()
    for ax, value in zip(others, shown, strict=True):
        fastsrc.plot.decision_boundary(X, y, ax=ax, **fixed, **{param: value}).set_title(
            f"{param} {value}"
        )
    figure.savefig(DOCS / "images" / f"{param}.png")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "files", nargs=2, help="synth.tr and synth.te, from https://www.stats.ox.ac.uk/pub/PRNN/"
    )
    data = [part for path in parser.parse_args().files for part in read(path)]
    three_kernels(*data)
    for name in SWEEPS:
        sweep(name, *data)
