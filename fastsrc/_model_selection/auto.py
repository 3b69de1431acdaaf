"""Choose a method and a reading of the graph by leave-one-out error."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsrc._checks import listed, silenced
from fastsrc._inputs.matrices import edges_only
from fastsrc._inputs.problem import Problem
from fastsrc._inputs.task import Task
from fastsrc._kernels.dictionary.class_scores import NO_EVIDENCE
from fastsrc._methods.base import Method, MethodOptions
from fastsrc._methods.decision import Decided, decide
from fastsrc._methods.lssvm import LSSVM
from fastsrc._methods.options import Options, split_options
from fastsrc._methods.screen import Screen
from fastsrc._model_selection.candidates import Candidate, default_candidates
from fastsrc._runtime.progress import progress_bar

N_FOLDS = 10
_OF_THE_CALL = {"kind", "unlabeled", "vertices", "n_jobs", "progress", "client"}


@dataclass(frozen=True, kw_only=True)
class Auto(MethodOptions):
    """Use whichever candidate has the least leave-one-out error; the first, if several do.

    In `loo`, each vertex's candidate is chosen with the labels of its whole fold hidden, so the
    error is not flattered by the choice.

    Parameters
    ----------
    candidates : sequence of dict, optional
        Call keywords, such as ``{"method": "screen", "ridge": 1, "loops": "add"}``. The default
        list depends on the graph's size, direction and weights, and may change between
        releases. A reading option in the call itself binds every candidate.

    Examples
    --------
    >>> import fastsrc
    >>> A, y = fastsrc.simulate.sbm(60, [[0.7, 0.05], [0.05, 0.7]], [0.5, 0.5], rng=0)
    >>> method = fastsrc.Auto(candidates=[{"s": 5}, {"method": "lssvm"}])
    >>> fastsrc.predict_vertices(A, dict(enumerate(y[:40])), method).chosen
    {'s': 5}
    """

    _name = "auto"
    _uses_clusters = True  # for its sparse candidates
    _remedy = "the chosen candidate hit its cap on steps, so try another"

    candidates: Sequence[Mapping[str, Any]] | None = None

    def __post_init__(self) -> None:
        if self.candidates is None:
            return
        if not isinstance(self.candidates, Sequence) or not all(
            isinstance(each, Mapping) for each in self.candidates
        ):
            raise TypeError('candidates must be a list of dicts, such as [{"method": "l1"}]')
        if not self.candidates:
            raise ValueError("candidates is empty; list at least one, or omit it")
        for candidate in self.candidates:
            if shared := candidate.keys() & _OF_THE_CALL:
                raise TypeError(f"a candidate cannot set {listed(shared)}; pass it to the call")
            _prepared(dict(candidate))

    def _compile(self) -> None:
        given = [_prepared(dict(each)).method for each in self.candidates or ()]
        for method in given or [Screen(), LSSVM()]:
            method._compile()


def _prepared(candidate: Candidate) -> Options:
    keywords = dict(candidate)
    call = split_options(keywords.pop("method", "screen"), keywords)
    if not isinstance(call.method, Method):
        raise ValueError('a candidate cannot itself be "auto"; name a method')
    return call


def answer_by_choice(problem: Problem, call: Options) -> tuple[Decided, dict[str, Any]]:
    """The decisions, and the fields of the result that describe the choice."""
    auto = call.method
    assert isinstance(auto, Auto)
    if auto.candidates is None:
        candidates = default_candidates(problem, call.reading, call.given)
    else:
        candidates = [{**candidate, **call.given} for candidate in auto.candidates]
    calls = [_prepared(each)._replace(running=call.running) for each in candidates]
    labelled, everyone = problem.labels.numbers >= 0, np.arange(len(problem.labels.numbers))
    holds_out = problem.queries is None and labelled[problem.wanted].any()
    fold = problem.wanted % N_FOLDS if holds_out else np.full(len(problem.wanted), -1)
    folds = np.unique(fold).tolist() or [-1]

    errors = np.full((len(folds), len(calls)), np.nan)
    with progress_bar(call.running.progress, errors.size) as advance, silenced():
        for row, hidden in enumerate(folds):
            trial = problem.among(everyone % N_FOLDS != hidden)
            for column, each in enumerate(calls if len(trial.wanted) > 1 else []):
                decided = _run(trial, each._replace(running=call.running.quiet()))
                errors[row, column] = np.mean(decided.predicted != trial.truth())
                advance(1)
    winner = dict(zip(folds, np.nan_to_num(errors).argmin(axis=1).tolist(), strict=True))

    groups = {
        k: np.flatnonzero(np.isin(fold, [f for f in folds if winner[f] == k]))
        for k in set(winner.values())
    }
    parts = [
        _run(replace(problem, wanted=problem.wanted[entries]), calls[k])
        for k, entries in groups.items()
    ]
    order = np.argsort(np.concatenate(list(groups.values())))
    merged = [
        None if any(p is None for p in field) else np.concatenate(field)[order]
        for field in zip(*parts, strict=True)
    ]
    chosen = {hidden: dict(candidates[k]) for hidden, k in winner.items()}
    own = [{k: v for k, v in each.items() if k not in _OF_THE_CALL} for each in candidates]
    return Decided(*merged), {  # type: ignore[arg-type]
        "method": Auto(candidates=own) if auto.candidates is None else auto,
        "chosen": [chosen.get(hidden) for hidden in range(N_FOLDS)] if holds_out else chosen[-1],
        "candidate_errors": errors.mean(axis=0),
    }


def _run(problem: Problem, call: Options) -> Decided:
    assert isinstance(call.method, Method)
    task = problem.task(call.reading)
    decided = decide(task, call.method._score(task, call.running))
    if task.kind != "graph":
        return decided
    # A kernel machine answers every vertex, which must not pass for better coverage.
    return decided._replace(
        status=np.maximum(decided.status, np.int8(NO_EVIDENCE) * _is_alone(task))
    )


def _is_alone(task: Task) -> NDArray[np.bool_]:
    """Whether each query shares no coordinate with any atom."""
    pattern, is_atom = edges_only(task.rows), np.zeros(task.rows.shape[0])
    is_atom[task.atom_rows] = 1
    return (pattern @ (is_atom @ pattern > task.leave_one_out))[task.query_rows] == 0
