"""Several methods on the same vertices."""

import math
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr

from fastsrc._checks import listed
from fastsrc._constants import NO_EVIDENCE
from fastsrc._display.tables import data_frame, text_table
from fastsrc._evaluation.baselines import largest_class, neighbour_vote
from fastsrc._inputs.requests import held_out
from fastsrc._methods.base import Method
from fastsrc._methods.decision import Decided, answer, decide
from fastsrc._methods.options import GENERAL, Call, split_options

_BASELINES = {"largest_class": largest_class, "neighbour_vote": neighbour_vote}
_Z = 1.959963984540054  # the normal quantile for 95%


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Comparison:
    """Leave-one-out figures in dicts by method name, with the two baselines last.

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
    {'screen': 0.0, 'largest_class': 1.0, 'neighbour_vote': 0.0}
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


def compare(A: Any, y: Any, methods: Any, **options: Any) -> Comparison:
    """Compare methods by leave-one-out, beside the largest class and the neighbours' vote.

    Parameters
    ----------
    A, y
        As for `loo`.
    methods : sequence, or dict by name
        Each is a name, an instance, or a dict of call keywords such as a result's ``chosen``.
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
    data = shared.training(A, y)
    request = held_out(data, shared.vertices)
    answers: dict[str, Decided] = {}
    seconds = {}
    for name in [*calls, *_BASELINES]:
        if name in calls:
            calls[name].method._compile()
        data.observations.memo.clear()  # each pays for its own reading
        start = time.perf_counter()
        if name in calls:
            call = calls[name]
            fitted = call.method._fit(data.read_as(call.reading, call.given))
            answers[name] = answer(fitted, request, call.running)
        else:
            one_hop = data.read_as(replace(shared.reading, hops=1))
            answers[name] = decide(one_hop, request, _BASELINES[name](one_hop, request))
        seconds[name] = time.perf_counter() - start
    wrong = {name: each.predicted != data.numbers[request.rows] for name, each in answers.items()}
    errors = {name: float(each.mean()) for name, each in wrong.items()}
    best = min(errors, key=errors.__getitem__)
    return Comparison(
        errors=errors,
        intervals={
            name: wilson_interval(error, len(request.rows)) for name, error in errors.items()
        },
        p_values={name: _mcnemar(each, wrong[best]) for name, each in wrong.items()},
        coverage={
            name: float(np.mean(each.scored.status != NO_EVIDENCE))
            for name, each in answers.items()
        },
        seconds=seconds,
        best=best,
    )


def _named_calls(methods: Any, options: dict[str, Any]) -> dict[str, Call]:
    if isinstance(methods, str | Method) or not isinstance(methods, Iterable):
        methods = [methods]
    pairs = methods.items() if isinstance(methods, Mapping) else [(None, each) for each in methods]
    calls: dict[str, Call] = {}
    for name, method in pairs:
        keywords = dict(method) if isinstance(method, Mapping) else {"method": method}
        call = split_options(
            keywords.pop("method", "screen"), keywords | options | {"client": None}
        )
        call = call._replace(running=replace(call.running, client=options.get("client")))
        name = call.method._name if name is None else name
        if name in calls or name in _BASELINES:
            raise ValueError(f"the name {name!r} is repeated; pass a dict of {{name: method}}")
        if (call.reading.kind, call.vertices is None) != (
            options.get("kind", "graph"),
            options.get("vertices") is None,
        ):
            raise ValueError(
                f"{name!r} sets kind or vertices, which all must share; pass them to compare"
            )
        calls[name] = call
    if not calls:
        raise ValueError('methods is empty; name at least one, such as ["screen", "l1"]')
    return calls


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
