"""What the methods that weigh other methods share. A *candidate* is a dict of call keywords."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from fastsrc._checks import check_choice, listed
from fastsrc._constants import NO_EVIDENCE, Flags, Integers, Vector
from fastsrc._inputs.matrices import edges_only
from fastsrc._inputs.requests import Request
from fastsrc._inputs.training import Training
from fastsrc._methods.base import Fitted, Method, Scored, example_graphs
from fastsrc._methods.options import Call, split_options
from fastsrc._runtime.memory import PASSING_SCORES
from fastsrc._runtime.scheduler import Running

Candidate = dict[str, Any]

_FEWEST_JUDGES = 1000
_OF_THE_CALL = {"kind", "features", "unlabeled", "vertices", "n_jobs", "progress", "client"}


@dataclass(frozen=True, kw_only=True)
class Selection(Method):
    """A method whose parts are other methods."""

    _uses_clusters = True  # for its sparse candidates
    _has_candidates = True

    candidates: Sequence[Mapping[str, Any]] | None = None
    metric: str = "error"

    def __post_init__(self) -> None:
        check_choice("metric", self.metric, ("error", "balanced"))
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
            _as_call(candidate)

    @abstractmethod
    def _defaults(self, data: Training) -> list[Candidate]:
        """The candidates for these data, with the caller's reading options bound."""

    def _bound_to(self, data: Training) -> tuple[Self, list[Candidate]]:
        """The method with its candidates filled in, and those with the caller's reading bound."""
        if self.candidates is not None:
            return self, [{**candidate, **data.given} for candidate in self.candidates]
        bound = self._defaults(data)
        own = [{k: v for k, v in each.items() if k not in _OF_THE_CALL} for each in bound]
        return replace(self, candidates=own), bound

    def _judges(self, data: Training, is_usable: Flags, tables: int) -> tuple[Integers, Vector]:
        """The atoms on which candidates are judged, and what each counts for in the metric.

        They are a sample where this many tables of all their scores would be too large.
        """
        atoms, sizes = np.flatnonzero(is_usable), data.class_sizes
        importance = np.ones(len(atoms))
        if self.metric == "balanced":
            importance *= len(data.labels) / np.count_nonzero(sizes) / sizes[data.labels[atoms]]
        most = max(PASSING_SCORES // (tables * data.n_classes), _FEWEST_JUDGES)
        if len(atoms) <= most:
            return atoms, importance
        chance = np.minimum(most * importance / importance.sum(), 1)  # a rare class is kept whole
        kept = np.random.default_rng(0).random(len(atoms)) < chance
        importance = (importance / chance)[kept]
        return atoms[kept], importance / importance.mean()

    def _compile(self) -> None:
        candidates = self.candidates or self._defaults(example_graphs()[0])
        methods = [_as_call(each).method for each in candidates]
        for method in {each._name: each for each in methods}.values():
            method._compile()


def fit_candidate(candidate: Candidate, data: Training) -> Fitted[Any]:
    """The candidate's method, on the data as the candidate reads them."""
    call = _as_call(candidate)
    return call.method._fit(data.read_as(call.reading))


def score_candidate(fitted: Fitted[Any], request: Request, running: Running) -> Scored:
    """A kernel machine answers every vertex, which must not pass for better coverage."""
    scored, name = fitted.score(request, running), fitted.method._name
    reads_attributes = name == "regression" and fitted.method.view != "degrees"
    reads_attributes &= fitted.data.observations.attributes is not None
    if fitted.data.kind == "graph" and name != "spread" and not reads_attributes:
        is_alone = _are_alone(fitted, request.held_out)[request.rows]
        scored.status[is_alone] = np.maximum(scored.status[is_alone], NO_EVIDENCE)
    return scored


def _are_alone(fitted: Fitted[Any], held_out: bool) -> Flags:
    """Whether each vertex shares no coordinate with any other atom."""

    def find() -> Flags:
        pattern = edges_only(fitted.data.rows)
        return pattern @ ((fitted.data.numbers >= 0) @ pattern > held_out) == 0

    return fitted.memo.recall(("alone", held_out), find)


def _as_call(candidate: Mapping[str, Any]) -> Call:
    keywords = dict(candidate)
    call = split_options(keywords.pop("method", "screen"), keywords)
    if call.method._has_candidates:
        raise ValueError(f'a candidate cannot itself be "{call.method._name}"; name a method')
    return call
