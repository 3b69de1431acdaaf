"""Several methods on the same vertices."""

import math
import time
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr

from fastsrc._checks import listed, silenced
from fastsrc._constants import NO_EVIDENCE
from fastsrc._display.tables import data_frame, text_table
from fastsrc._evaluation import foreign
from fastsrc._evaluation.baselines import neighbour_vote
from fastsrc._methods.base import Method
from fastsrc._methods.decision import answer, decide
from fastsrc._methods.keywords import GENERAL, Call, split_options
from fastsrc._methods.spread import Spread, affordable_steps
from fastsrc._training.requests import Trial, trial

_BASELINES = {"largest_class": None, "neighbour_vote": neighbour_vote}
_Z = 1.959963984540054  # the normal quantile for 95%


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Comparison:
    """Figures in dicts by method name, with the baselines last.

    Attributes
    ----------
    errors, coverage, seconds : dict of float
        ``seconds`` leaves out compilation.
    intervals : dict of (float, float)
        Wilson's 95% interval for each error.
    p_values : dict of float
        McNemar's exact two-sided test against ``best``, with no correction for multiple tests.
    best : str
        The first name with the least error.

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

    def to_frame(self) -> Any:
        """A pandas DataFrame with a row per method.

        Examples
        --------
        >>> import numpy as np, fastsrc
        >>> list(fastsrc.compare(np.ones((3, 3)), list("aaa"), ["screen"]).to_frame())
        ['method', 'error', 'low', 'high', 'p_value', 'coverage', 'seconds']
        """
        return data_frame(self._columns())

    def _columns(self) -> dict[str, list[Any]]:
        low, high = zip(*self.intervals.values(), strict=True)
        return {
            "method": list(self.errors),
            "error": list(self.errors.values()),
            "low": list(low),
            "high": list(high),
            "p_value": list(self.p_values.values()),
            "coverage": list(self.coverage.values()),
            "seconds": list(self.seconds.values()),
        }

    def __repr__(self) -> str:
        rows = [
            (
                name,
                f"{error:.2%}",
                "{:.1%} to {:.1%}".format(*self.intervals[name]),
                "best" if name == self.best else f"{self.p_values[name]:.2g}",
                f"{self.coverage[name]:.1%}",
                f"{self.seconds[name]:.3f}",
            )
            for name, error in self.errors.items()
        ]
        return text_table(
            ("method", "error", "95% interval", "p vs best", "coverage", "seconds"), rows
        )


def compare(A: Any, y: Any, methods: Any, *, test: Any = None, **options: Any) -> Comparison:
    """Compare methods with the largest class, the neighbours' vote and, on a graph, spreading.

    Parameters
    ----------
    A, y
        As for `loo`.
    methods : sequence, or dict by name
        Each is a name, an instance, or a dict of call keywords such as a result's ``chosen``.
        On a table, or with ``test``, it may also be a scikit-learn estimator.
    test : sequence of ids, optional
        Score this fixed split, as `evaluate` does, in place of leave-one-out.
    **options
        How to read ``A`` and how to run, as for `loo`.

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
            f"as in Screen(s=10). The call's options are {', '.join(GENERAL)}"
        )
    calls, shared = _named_calls(methods, options), split_options("screen", options)
    contest = trial(shared.training(A, y), shared.vertices, test)
    data, request, truth = contest
    for name, call in calls.items():
        if not isinstance(call, Call):
            foreign.check_can_run(name, contest)
    entrants: dict[str, Any] = calls | _BASELINES
    if data.reading.kind == "graph" and "spread" not in calls:
        entrants["spread"] = shared._replace(method=Spread(steps=affordable_steps(data)))
    wrong, coverage, seconds = {}, {}, {}
    for name, entrant in entrants.items():
        if isinstance(entrant, Call):
            entrant.method._compile()
        own = contest._replace(data=data.afresh())  # each pays for its own features
        start = time.perf_counter()
        with nullcontext() if name in calls else silenced():
            predicted, coverage[name] = _run(entrant, own, shared)
        wrong[name], seconds[name] = predicted != truth, time.perf_counter() - start
    errors = {name: float(each.mean()) for name, each in wrong.items()}
    best = min(errors, key=errors.__getitem__)
    return Comparison(
        errors=errors,
        intervals={
            name: wilson_interval(error, len(request.rows)) for name, error in errors.items()
        },
        p_values={name: _mcnemar(each, wrong[best]) for name, each in wrong.items()},
        coverage=coverage,
        seconds=seconds,
        best=best,
    )


def _run(entrant: Any, contest: Trial, shared: Call) -> tuple[NDArray[np.int64], float]:
    """The predictions of a call, an estimator or a baseline, and their coverage."""
    data, request, truth = contest
    if entrant is None:  # the largest class among the entries, as in a report
        return np.full(len(truth), np.bincount(truth).argmax()), 1.0
    if foreign.is_estimator(entrant):
        return foreign.predictions(entrant, contest, shared.running), 1.0
    if isinstance(entrant, Call):
        fitted = entrant.method._fit(replace(data, reading=entrant.reading, given=entrant.given))
        decided = answer(fitted, request, entrant.running)
    else:
        one_hop = replace(data, reading=replace(shared.reading, hops=1))
        decided = decide(one_hop, request, entrant(one_hop, request))
    return decided.predicted, float(np.mean(decided.scored.status != NO_EVIDENCE))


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
        if name in calls or name in _BASELINES:
            raise ValueError(f"the name {name!r} is repeated; pass a dict of {{name: method}}")
        calls[name] = call
    if not calls:
        raise ValueError('methods is empty; name at least one, such as ["screen", "l1"]')
    return calls


def _checked_call(method: Any, options: dict[str, Any]) -> Call:
    keywords = dict(method) if isinstance(method, Mapping) else {"method": method}
    call = split_options(keywords.pop("method", "screen"), keywords | options | {"client": None})
    own = call.reading.kind, call.vertices is None, call.features is None
    if own != (
        options.get("kind", "graph"),
        *(options.get(k) is None for k in ("vertices", "features")),
    ):
        raise ValueError(
            f"{call.method._name!r} sets kind or vertices or features, which all must share; "
            "pass them to compare"
        )
    return call._replace(running=replace(call.running, client=options.get("client")))


def wilson_interval(error: float, count: int) -> tuple[float, float]:
    """The 95% score interval for a share of ``count`` trials."""
    pull = _Z**2 / count
    centre = (error + pull / 2) / (1 + pull)
    radius = math.sqrt(error * (1 - error) * pull + pull**2 / 4) / (1 + pull)
    return max(min(centre - radius, error), 0.0), min(max(centre + radius, error), 1.0)


def _mcnemar(wrong: NDArray[np.bool_], other: NDArray[np.bool_]) -> float:
    """If neither is better, each vertex that only one gets wrong is a fair coin's toss."""
    counts = int((wrong & ~other).sum()), int((other & ~wrong).sum())
    return min(2 * float(bdtr(min(counts), sum(counts), 0.5)), 1.0)
