"""A *member* is one of the methods inside "auto" or "blend", with its own reading of the data."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from fastsrc._checks import listed
from fastsrc._methods.base import Fitted
from fastsrc._methods.costs import MOST_ENTRIES, Cost
from fastsrc._methods.keywords import split_options
from fastsrc._methods.spread import Spread
from fastsrc._training.training import Training

Candidate = dict[str, Any]  # how callers write a member: as call keywords

TOGETHER, ATTRIBUTES = "(all relations)", "(attributes alone)"
OF_THE_CALL = {"kind", "task", "features", "unlabeled", "vertices", "n_jobs", "progress", "client"}
_SLIGHT_GROWTH = 1.25  # so that a few new vertices do not cost a model its largest members


class Member:
    """A candidate, checked, with the reading options that the call itself was ``given``."""

    def __init__(self, candidate: Mapping[str, Any], given: Mapping[str, Any] = {}) -> None:
        if shared := candidate.keys() & OF_THE_CALL:
            raise TypeError(f"a candidate cannot set {listed(shared)}; pass it to the call")
        self.keywords = {**candidate, **given}
        options = dict(self.keywords)
        call = split_options(options.pop("method", "screen"), options)
        self.method, self._reading = call.method, call.reading
        if self.method._has_candidates:
            raise ValueError(f'a candidate cannot itself be "{self.method._name}"; name a method')

    def fit(self, data: Training) -> Fitted[Any]:
        """The method, on the data as this member reads them."""
        return self.method._fit(self._read(data))

    def state(self) -> dict[str, Any]:
        """With every option spelt out, so that later defaults do not change it."""
        return {"keywords": self.keywords, "method": self.method, "reading": self._reading}

    @classmethod
    def restored(cls, state: dict[str, Any]) -> "Member":
        """The member whose `state` this is."""
        member = cls({"method": state["method"]})
        member.keywords, member._reading = dict(state["keywords"]), state["reading"]
        return member

    def fit_from(self, data: Training, state: dict[str, Any]) -> Fitted[Any]:
        """`fit`, with what an earlier fit found."""
        fitted = self.fit(data)
        fitted.restore(state)
        return fitted

    @property
    def prior_weight(self) -> float:
        return self.method._prior_weight(self._reading)

    @property
    def ignores_edges(self) -> bool:
        return self.method._ignores_edges(self._reading)

    @property
    def reads_attributes(self) -> bool:
        return self.method._reads_attributes(self._reading)

    @property
    def relation(self) -> Any:
        return self._reading.relation

    def source(self, data: Training) -> Any:
        """The relation that it reads; or `TOGETHER`, or `ATTRIBUTES` if it reads no edges."""
        given = data.observations
        if given.attributes is not None and self.ignores_edges:
            return ATTRIBUTES
        if self.relation is not None:
            return self.relation
        return given.relations[0].name if len(given.relations) == 1 else TOGETHER

    @property
    def is_quick(self) -> bool:
        """Whether a fit is a few products with the graph."""
        return isinstance(self.method, Spread)

    def cost(self, data: Training) -> Cost:
        return self.method._cost(self._read(data))

    def scales_to(self, larger: Training, data: Training) -> bool:
        """Whether its features in a larger graph are few, or hardly more than in its own."""
        entries = self.cost(larger).entries
        # Half the budget, since the model keeps its own features meanwhile.
        return entries <= MOST_ENTRIES / 2 or entries <= _SLIGHT_GROWTH * self.cost(data).entries

    def _read(self, data: Training) -> Training:
        return Training(data.features, data.targets, replace(self._reading, kind=data.reading.kind))
