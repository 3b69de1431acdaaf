"""Several methods on the same vertices."""

import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsrc._api import baselines, foreign
from fastsrc._checks import keyword, listed, silenced
from fastsrc._constants import NO_EVIDENCE
from fastsrc._display.tables import Tabular, text_table
from fastsrc._methods.base import Method
from fastsrc._methods.decision import answer
from fastsrc._methods.keywords import GENERAL, Call, split_options
from fastsrc._tasks import TASKS
from fastsrc._tasks.figures import Figures
from fastsrc._tasks.scores import Predictions
from fastsrc._training.requests import Trial, split, trial
from fastsrc._training.training import Training

_RESERVED = "largest_class", "neighbour_vote"
_MOST_SHOWN = 3  # classes
_HEADINGS = {"auc": "AUC", "r2": "R²"}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Comparison(Tabular):
    """Figures in dicts by method name, with the baselines last.

    With ``splits``, each is the mean over the splits, and a p-value is the median. With
    ``splits``, or another task than classes, `to_frame` has a column for each metric; with
    ``splits``, each has a ``_deviation``.

    Attributes
    ----------
    errors, coverage, seconds : dict of float
        An error is as `LOOResult.error`. ``seconds`` leaves out compilation.
    intervals : dict of (float, float)
        The 95% interval for each error: Wilson's for classes, or else the normal one.
    p_values : dict of float
        Against ``best``, two-sided, with no correction for multiple tests: McNemar's exact test
        for classes, or else a paired t-test.
    best : str
        The first name with the least error.
    metrics : dict of dict of ndarray
        By metric and then by method, a value for each split. They are "error", "auc" and
        "macro_f1" for classes, and those of the report for the other tasks.
    deviations : dict of float, or None
        With ``splits``: the standard deviation of each error.
    classes : ndarray
    average_precision : dict of ndarray
        By method, that of each of ``classes``. The table shows it for up to three.
    task : str
    preparation : dict or None
        As in `Result`.

    Examples
    --------
    >>> import numpy as np, fastsrc
    >>> fastsrc.compare(np.kron(np.eye(2), 1 - np.eye(3)), list("aaabbb"), ["screen"]).errors
    {'screen': 0.0, 'largest_class': 0.5, 'neighbour_vote': 0.0, 'spread': 0.0}
    """

    errors: dict[str, float]
    intervals: dict[str, tuple[float, float]]
    p_values: dict[str, float]
    coverage: dict[str, float]
    seconds: dict[str, float]
    best: str
    metrics: dict[str, dict[str, NDArray[np.float64]]] = field(default_factory=dict)
    deviations: dict[str, float] | None = None
    task: str = "classes"
    preparation: dict[Any, str] | None = None
    classes: NDArray[Any] = field(default_factory=lambda: np.empty(0))
    average_precision: dict[str, NDArray[np.float64]] = field(default_factory=dict)

    def _columns(self) -> dict[str, list[Any]]:
        low, high = zip(*self.intervals.values(), strict=True)
        columns: dict[str, list[Any]] = {
            "method": list(self.errors),
            "error": list(self.errors.values()),
            "low": list(low),
            "high": list(high),
            "p_value": list(self.p_values.values()),
            "coverage": list(self.coverage.values()),
            "seconds": list(self.seconds.values()),
        }
        has_splits = self.deviations is not None
        for metric, values in (
            self.metrics.items() if has_splits or not TASKS[self.task].has_classes else ()
        ):
            columns[metric] = [float(each.mean()) for each in values.values()]
            if has_splits:
                columns[f"{metric}_deviation"] = [float(each.std()) for each in values.values()]
        for k, label in enumerate(self.classes if self.average_precision else ()):
            columns[f"average_precision_{label}"] = [
                float(each[k]) for each in self.average_precision.values()
            ]
        return columns

    def __repr__(self) -> str:
        is_share = not TASKS[self.task].is_quantity
        form, span = ("{:.2%}", "{:.1%} to {:.1%}") if is_share else ("{:.4g}", "{:.3g} to {:.3g}")
        others = [metric for metric in self.metrics if metric != "error"]

        shown = [f"AP {label}" for label in self.classes] * (
            bool(self.average_precision) and len(self.classes) <= _MOST_SHOWN
        )

        def cell(metric: str, name: str) -> str:
            values = self.metrics[metric][name] if self.metrics else np.array(self.errors[name])
            parts = values.mean(), *[values.std()] * (self.deviations is not None)
            return " ± ".join(map(form.format, parts))

        rows = [
            (
                name,
                cell("error", name),
                span.format(*self.intervals[name]),
                "best" if name == self.best else f"{self.p_values[name]:.2g}",
                f"{self.coverage[name]:.1%}",
                f"{self.seconds[name]:.3f}",
                *(cell(metric, name) for metric in others),
                *(f"{self.average_precision[name][k]:.3f}" for k in range(len(shown))),
            )
            for name in self.errors
        ]
        header = "method", "error", "95% interval", "p vs best", "coverage", "seconds"
        named = (_HEADINGS.get(k, k.replace("_f1", "-F1").replace("_", " ")) for k in others)
        return text_table((*header, *named, *shown), rows)


def compare(
    A: Any,
    y: Any,
    methods: Any,
    *,
    test: Any = None,
    train: Any = None,
    splits: Any = None,
    **options: Any,
) -> Comparison:
    """Compare methods with simple baselines and, given attributes, with what those alone give.

    Parameters
    ----------
    A, y
        As for `loo`.
    methods : sequence, or dict by name
        Each is a name, an instance, or a dict of call keywords such as a result's ``chosen``.
        On a table, or with a split, it may also be a scikit-learn estimator.
    test, train : sequence of ids, or a mask, optional
        Score this fixed split, as `evaluate` does, in place of leave-one-out.
    splits : sequence of (train, test), optional
        Score each of these, and give the means and the deviations.
    **options
        The task, how to read ``A`` and how to run, as for `loo`.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> import fastsrc
    >>> A, y = fastsrc.simulate.sbm(100, [[0.1, 0.5], [0.5, 0.1]], [0.5, 0.5], rng=0)
    >>> table = fastsrc.compare(A, y, {"few": fastsrc.Screen(s=5), "kernel": "lssvm"})
    >>> table.errors["kernel"], table.errors["neighbour_vote"]
    (0.0, 1.0)
    """
    if unknown := options.keys() - set(GENERAL):
        raise TypeError(
            f"compare has no option {listed(unknown)}; put a method's options in its instance, "
            f"as in Screen({keyword('s', 10)}). The call's options are {', '.join(GENERAL)}"
        )
    calls = _named_calls(methods, options)
    shared = split_options("blend", options)
    trials = _trials(shared.training(A, y), shared.vertices, test, train, splits)
    entrants: dict[str, Callable[[Trial], Predictions]] = {}
    for name, call in calls.items():
        if isinstance(call, Call):
            call.method._compile()
            entrants[name] = partial(_answer, call)
        else:
            foreign.check_can_run(name, trials[0])
            entrants[name] = partial(foreign.predictions, call, shared.scheduler)
    for name, baseline in baselines.suited_to(trials[0].data, shared.scheduler.locally()).items():
        entrants.setdefault(name, baseline)
    figures: dict[str, list[Figures]] = {name: [] for name in entrants}
    coverage, seconds = dict.fromkeys(entrants, 0.0), dict.fromkeys(entrants, 0.0)
    for name, entrant in entrants.items():
        for each in trials:
            own = each._replace(data=each.data.afresh())  # each pays for its own features
            start = time.perf_counter()
            with nullcontext() if name in calls else silenced():
                predictions = entrant(own)
            seconds[name] += (time.perf_counter() - start) / len(trials)
            coverage[name] += float(np.mean(predictions.scored.status != NO_EVIDENCE))
            figures[name].append(own.data.targets.figures(own.truth, predictions))
        coverage[name] /= len(trials)
    about: dict[str, Any] = {
        "task": shared.task.task,
        "preparation": trials[0].data.observations.preparation,
    }
    about["classes"] = trials[0].data.targets.classes()
    return _summarised(figures, splits is not None, coverage=coverage, seconds=seconds, **about)


def _trials(data: Training, vertices: Any, test: Any, train: Any, splits: Any) -> list[Trial]:
    if splits is None:
        return [trial(data, vertices, test, train)]
    if test is not None or train is not None:
        raise TypeError("splits holds each train and test; omit test and train")
    pairs = list(splits) if isinstance(splits, Iterable) else []
    if not pairs or not all(hasattr(pair, "__len__") and len(pair) == 2 for pair in pairs):
        raise ValueError("splits must list pairs, as in [(train, test)]; give at least one")
    return [split(data, test, vertices, train) for train, test in pairs]


def _answer(call: Call, contest: Trial) -> Predictions:
    data = replace(contest.data, reading=call.reading, given=call.given)
    return answer(call.method._fit(data), contest.request, call.scheduler)


def _summarised(figures: dict[str, list[Figures]], has_splits: bool, **fields: Any) -> Comparison:
    metrics = {
        metric: {name: np.array([f.metrics[metric] for f in own]) for name, own in figures.items()}
        for metric in next(iter(figures.values()))[0].metrics
    }
    errors = {name: float(each.mean()) for name, each in metrics["error"].items()}
    deviations = {name: float(each.std()) for name, each in metrics["error"].items()}
    best, intervals, p_values = min(errors, key=errors.__getitem__), {}, {}
    for name, own in figures.items():
        intervals[name] = tuple(np.mean([each.interval() for each in own], axis=0).tolist())
        p_values[name] = float(np.median(list(map(Figures.p_value, own, figures[best]))))
    return Comparison(
        errors=errors,
        intervals=intervals,
        p_values=p_values,
        best=best,
        metrics=metrics,
        deviations=deviations if has_splits else None,
        average_precision={
            name: np.mean(each, axis=0)
            for name, own in figures.items()
            if (each := [f.average_precision for f in own if f.average_precision is not None])
        },
        **fields,
    )


def _named_calls(methods: Any, options: dict[str, Any]) -> dict[str, Any]:
    """Each method as a `Call`, and each estimator as it is."""
    if (
        isinstance(methods, str | Method)
        or foreign.is_estimator(methods)
        or not isinstance(methods, Iterable)
    ):
        methods = [methods]
    pairs = methods.items() if isinstance(methods, Mapping) else [(None, each) for each in methods]
    calls: dict[str, Any] = {}
    for given, method in pairs:
        if foreign.is_estimator(method):
            name, call = type(method).__name__, method
        else:
            call = _checked_call(method, options)
            name = call.method._name
        name = name if given is None else given
        if name in calls or name in _RESERVED:
            raise ValueError(f"the name {name!r} is repeated; pass a dict of {{name: method}}")
        calls[name] = call
    if not calls:
        raise ValueError('methods is empty; name at least one, such as ["screen", "l1"]')
    return calls


def _checked_call(method: Any, options: dict[str, Any]) -> Call:
    keywords = dict(method) if isinstance(method, Mapping) else {"method": method}
    call = split_options(keywords.pop("method", "screen"), keywords | options | {"client": None})
    own = call.task.task, call.reading.kind, call.vertices is None, call.features is None
    if own != (
        options.get("task", "classes"),
        options.get("kind", "graph"),
        *(options.get(k) is None for k in ("vertices", "features")),
    ):
        raise ValueError(
            f"{call.method._name!r} sets kind or vertices or features or task, "
            "which all must share; pass them to compare"
        )
    return call._replace(scheduler=replace(call.scheduler, client=options.get("client")))
