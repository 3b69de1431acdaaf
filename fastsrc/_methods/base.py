"""What every method provides. Only fitting loads Numba, so that ``--help`` answers at once."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar

import numpy as np
from scipy import sparse

from fastsrc._checks import keyword
from fastsrc._constants import NO_EVIDENCE, Flags, Integers, Vector
from fastsrc._inputs.reading_options import ReadingOptions
from fastsrc._memo import Memo
from fastsrc._methods import evidence
from fastsrc._methods.costs import Cost, cost_of_comparing_rows
from fastsrc._methods.folds import Folds
from fastsrc._options import Options
from fastsrc._runtime.progress import progress_bar
from fastsrc._runtime.scheduler import Scheduler
from fastsrc._tasks.base import Targets, Task
from fastsrc._tasks.classes import Classes
from fastsrc._tasks.scores import Predictions, Scores
from fastsrc._training.requests import Request, held_out
from fastsrc._training.training import Training, plain_training


class Reasons(NamedTuple):
    """One query's prediction, and what lies behind it."""

    predictions: Predictions
    coef: Vector  # for each atom
    about: Mapping[str, Any] = {}  # further fields of the explanation


class Method(Options, ABC):
    """A classifier: a frozen dataclass of its options, each declared by `option`."""

    _name: ClassVar[str]
    _gives_probabilities: ClassVar[bool] = False  # as its scores
    _uses_reading: ClassVar[bool] = True  # it works on the rows that the reading options make
    _uses_clusters: ClassVar[bool] = False
    _has_candidates: ClassVar[bool] = False
    _needs_classes: ClassVar[bool] = True  # else it serves every task
    _remedy: ClassVar[str] = ""  # for a solve that does not converge
    _steadier: ClassVar[str] = 'use "screen" or "linear" with a ridge of 0.001 or more'

    def _check_task(self, task: Task) -> None:
        """Refuse a task that the method, with these options, does not serve."""
        if self._needs_classes and not task.has_classes:
            raise ValueError(
                f'method "{self._name}" predicts only classes; '
                f"with {keyword('task', task.task)}, use "
                f'{keyword("method", "blend")}, "lssvm", "linear", "regression" or "spread"'
            )

    def _cost(self, data: Training) -> Cost:
        """What a fit would take, by which "auto" and "blend" leave out what is too slow."""
        return cost_of_comparing_rows(data)

    def _prior_weight(self, reading: ReadingOptions) -> float:
        """Its share of a blend that has too few labels to weigh the members by.

        Few labels are far apart, so the members that reach further count for more.
        """
        return reading.hops**2

    def _ignores_edges(self, reading: ReadingOptions) -> bool:
        """Whether, given attributes, it scores a vertex by its own alone."""
        return self._uses_reading and reading.feature_weight == 1 and not reading.smooth

    def _reads_attributes(self, reading: ReadingOptions) -> bool:
        """Whether it does, if there are any."""
        return self._uses_reading and reading.feature_weight > 0

    def _guesses(self, data: Training, request: Request) -> Flags | None:
        """For each query, whether its scores rest on no label; None if its status says so.

        By default that is a vertex that shares no column with an atom and is adjacent to none.
        """
        reads_attributes = (
            data.observations.attributes is not None and data.reading.feature_weight > 0
        )
        is_stranded = evidence.is_stranded(data, reads_attributes, request)
        if not data.reads_edges:
            return is_stranded
        is_near = evidence.shares_a_column(data, data.description, request)
        return is_stranded | ~(is_near | evidence.has_labelled_neighbour(data, request))

    @property
    def name(self) -> str:
        """What ``method=`` calls it."""
        return self._name

    @abstractmethod
    def _fit(self, data: Training) -> "Fitted[Self]":
        """Bind the method to its data. The work waits until an answer needs it."""

    def _score_each(
        self,
        param: str,
        values: Sequence[Any],
        data: Training,
        request: Request,
        scheduler: Scheduler,
    ) -> Iterable[Scores]:
        """Scores that decide at each value of one option; a method may share work between them."""
        fits = (each._fit(data).for_labels() for each in self._variants(param, values))
        return (fitted.score(request, scheduler) for fitted in fits)

    def _variants(self, param: str, values: Sequence[Any]) -> list[Self]:
        return [replace(self, **{param: value}) for value in values]  # type: ignore[type-var]

    def _compile(self) -> None:
        """Compile every kernel that the method can reach."""
        scheduler = Scheduler(n_jobs=1, progress=False)
        for data in example_graphs():
            request = held_out(data)
            decide(data, request, self._fit(data).score(request, scheduler))


Kind = TypeVar("Kind", bound=Method, covariant=True)


class Fitted(ABC, Generic[Kind]):
    """A method with its training data. Several threads may use one at once."""

    may_round = False  # to float32, since its scores will only be weighed in a sum

    def __init__(self, method: Kind, data: Training) -> None:
        self.method, self.data = method, data
        self.memo = Memo()  # what can be made again from those two
        self.calibration: dict[str, Any] = {}  # what holding out its labels has shown

    def prepare(self, scheduler: Scheduler) -> None:
        """Do now the work that all later queries share."""
        return

    @abstractmethod
    def score_vertices(self, request: Request, scheduler: Scheduler) -> Scores:
        """Score every class for unlabelled rows, in arrays that the caller may overwrite."""

    def score_new(self, request: Request, scheduler: Scheduler) -> Scores:
        """The same for rows that came after the fit. `Request.queries` gives them in like form."""
        return self.score_vertices(request, scheduler)

    def score_held_out(self, request: Request, scheduler: Scheduler) -> Scores:
        """The same for atoms, each without its own label. By default, ten folds are hidden."""
        folds = Folds(self.data)
        with progress_bar(scheduler.progress, len(request.rows)) as advance:

            def score_fold(fold: int, rows: Integers) -> Scores:
                fitted = self.method._fit(replace(self.data, targets=folds.without(fold)))
                scored = fitted.score_vertices(Request(rows), scheduler)
                advance(len(rows))
                return scored

            return folds.score(request, score_fold)

    def score(self, request: Request, scheduler: Scheduler) -> Scores:
        """Answer any request, by the one of those three that it needs."""
        return getattr(self, request.call)(request, scheduler)

    def score_in(self, data: Training, request: Request, scheduler: Scheduler) -> Scores:
        """`score_with_status` in a graph with more vertices, by its choices if they still suit."""
        return self.method._fit(data).score_with_status(request, scheduler)

    def for_labels(self) -> Self:
        """The same fit for a caller that keeps only the decisions. Its scores may mean no more."""
        return self

    def score_with_status(self, request: Request, scheduler: Scheduler) -> Scores:
        """`score`, with the status "no_evidence" where the scores are a guess."""
        scored, is_graph = self.score(request, scheduler), self.data.reading.is_graph
        if is_graph and (guesses := self.method._guesses(self.data, request)) is not None:
            np.maximum(scored.status, NO_EVIDENCE * guesses, out=scored.status)
        return scored

    def score_to_calibrate(self, request: Request, scheduler: Scheduler) -> Scores:
        """Held-out scores, on the scale of those that the queries get."""
        return self.score_with_status(request, scheduler)

    def state(self, scheduler: Scheduler) -> dict[str, Any]:
        """What fitting has found, for a saved model."""
        return {}

    def restore(self, state: dict[str, Any]) -> None:
        """Take up a `state`, and check what a kernel would trust."""

    def refitter(self, queries: Integers, scheduler: Scheduler) -> "Refit":
        """A function that fits the method again to some of its targets.

        Such fits may share work. They will be asked for hidden atoms, and for these ``queries``.
        """

        def refit(targets: Targets) -> Fitted[Any]:
            fitted = self.method._fit(replace(self.data, targets=targets))
            fitted.may_round = self.may_round
            return fitted

        return refit

    def reasons(self, request: Request, scheduler: Scheduler) -> Reasons:
        """Of one unlabelled row."""
        predictions = decide(self.data, request, self.score_with_status(request, scheduler))
        return Reasons(predictions, self.influences(request, predictions.predicted[0], scheduler))

    def without(self, row: int, scheduler: Scheduler) -> "Fitted[Any]":
        """The fit that predicts a labelled row when it is held out."""
        return self.method._fit(self.data.hiding(np.arange(self.data.n_rows) == row))

    def influences(self, request: Request, label: int, scheduler: Scheduler) -> Vector:
        """What each atom's label counts for one unlabelled row that has the class ``label``."""
        raise NotImplementedError


Refit = Callable[[Targets], Fitted[Any]]


def decide(data: Training, request: Request, scored: Scores) -> Predictions:
    """The predictions that the task makes of a request's scores."""
    return data.targets.decide(scored, request.own_atoms(data))


def example_graphs() -> list[Training]:
    """Tiny graphs that between them reach every kernel that a layout of the data can need."""
    path = sparse.eye_array(100, k=1, format="csr") + sparse.eye_array(100, k=-1, format="csr")
    graphs = path[:20, :20], path[:20, :20] / 2, np.ones((20, 20)), path
    labels = (np.arange(graph.shape[0]) % 2 for graph in graphs)
    return [
        plain_training(g, Classes(y, np.arange(2)), "graph")
        for g, y in zip(graphs, labels, strict=True)
    ]
