"""Leave-one-out error against one option."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsrc._checks import listed, warn
from fastsrc._constants import NOT_CONVERGED
from fastsrc._display.tables import Tabular
from fastsrc._inputs.vertices import value_array
from fastsrc._methods.base import Method, decide
from fastsrc._methods.keywords import split_options
from fastsrc._options import numeric_options
from fastsrc._runtime.memory import PASSING_SCORES, require_room_for_scores, runs
from fastsrc._training.requests import trial


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Curve(Tabular):
    """The leave-one-out error at each value of an option.

    Attributes
    ----------
    param : str
    values, errors : ndarray
        In the order given.
    best_value
        The first value with the least error.
    best_error : float
        Optimistic, since the same labels chose it.
    best_method
        The method at ``best_value``.
    is_split : bool
        Whether the errors are on a fixed test set.

    Examples
    --------
    >>> import fastsrc
    >>> A, y = fastsrc.simulate.sbm(100, [[0.5, 0.1], [0.1, 0.5]], [0.5, 0.5], rng=0)
    >>> fastsrc.loo_curve(A, y, param="s", values=[5, 10]).best_method
    Screen(s=5, ridge=0, pad=False, rule='angle')
    """

    param: str
    values: NDArray[Any]
    errors: NDArray[np.float64]
    best_value: Any
    best_error: float
    best_method: Method
    is_split: bool = False

    def _columns(self) -> dict[str, NDArray[Any]]:
        return {self.param: self.values, "error": self.errors}

    def __repr__(self) -> str:
        return (
            f"<Curve: {len(self.values)} values of {self.param}, "
            f"least error {self.best_error:.2%} at {self.best_method!r}>"
        )


def loo_curve(
    A: Any,
    y: Any,
    method: str | Method = "screen",
    param: str = "s",
    values: Iterable[Any] = (),
    *,
    test: Any = None,
    train: Any = None,
    **options: Any,
) -> Curve:
    """`loo_error` at each value of a numeric option, with the work shared between them.

    Parameters
    ----------
    A, y, method, **options
        As for `loo`.
    param : str
        A numeric option of the method, such as "s", "lam" or "C".
    values : sequence
    test, train : sequence of ids, optional
        Score this fixed split, as `evaluate` does.

    Returns
    -------
    Curve

    Examples
    --------
    >>> import fastsrc
    >>> A, y = fastsrc.simulate.sbm(100, [[0.5, 0.1], [0.1, 0.5]], [0.5, 0.5], rng=0)
    >>> fastsrc.loo_curve(A, y, "screen", param="s", values=range(1, 21)).errors.shape
    (20,)
    """
    call = split_options(method, options)
    call.task.require_classes("loo_curve", "use loo or compare")
    base, valid = call.method, numeric_options(type(call.method))
    if param not in valid:
        remedy = f"use one of {listed(valid)}" if valid else "name another method"
        raise ValueError(f'param={param!r} is no numeric option of method "{base._name}"; {remedy}')
    if param in options:
        raise TypeError(f"{param} is given both as an option and as param; omit the option")
    if isinstance(values, str) or not isinstance(values, Iterable) or not (points := list(values)):
        raise ValueError(f"values is empty or no sequence; list at least one value of {param}")
    points = [value.item() if isinstance(value, np.generic) else value for value in points]
    methods = base._variants(param, points)

    data, request, truth = trial(call.training(A, y), call.vertices, test, train)
    require_room_for_scores(len(truth), data.targets.count)
    errors, stuck = np.empty(len(points)), 0
    for some in runs(len(points), PASSING_SCORES // (len(truth) * data.targets.count + 1) + 1):
        each = base._score_each(param, points[some], data, request, call.scheduler)
        for i, scored in enumerate(each, some.start):
            errors[i] = np.mean(decide(data, request, scored).predicted != truth)
            stuck += int(np.count_nonzero(scored.status == NOT_CONVERGED))
        del each, scored  # before the next values' scores are made
    if stuck:
        warn(f'{stuck} solves have status "not_converged"; {base._remedy}')
    best = int(errors.argmin())
    return Curve(
        param=param,
        values=value_array(points),
        errors=errors,
        best_value=points[best],
        best_error=float(errors[best]),
        best_method=methods[best],
        is_split=not request.is_held_out,
    )
