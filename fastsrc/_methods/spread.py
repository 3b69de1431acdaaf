"""Label spreading, with exact leave-one-out."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from fastsrc._checks import check_count, check_share, keyword
from fastsrc._constants import CANCELLATION, NO_EVIDENCE, OK, Integers, Matrix, Vector
from fastsrc._features.descriptions import edge_description
from fastsrc._features.graph import Hubs, Magnitudes, Undirected
from fastsrc._features.propagation import multiply, precision
from fastsrc._inputs.matrices import as_sparse, edges_only, gathered, without_empty_columns
from fastsrc._inputs.reading_options import ReadingOptions
from fastsrc._methods.base import Fitted, Method, example_graphs
from fastsrc._methods.costs import Cost
from fastsrc._options import option
from fastsrc._runtime.memory import blocks, require_room_for_scores
from fastsrc._runtime.scheduler import Scheduler
from fastsrc._solvers import spreading
from fastsrc._tasks.base import Task
from fastsrc._tasks.scores import Scores
from fastsrc._training.requests import Request
from fastsrc._training.training import Training

_LEAST_SHARE = 0.02  # keeps a logarithm finite
_MOST_WORK = 3e9  # products, for the leave-one-out of a spread that nobody asked for by name


@dataclass(frozen=True, kw_only=True)
class Spread(Method):
    """Score by Σ αᵏSᵏY, for the damped undirected graph S and the known labels' indicators Y.

    It uses the graph alone, whatever its attributes. Numbers, and each of several labels, get the
    weighted mean of what arrives.

    Parameters
    ----------
    alpha : float
        What each further edge keeps of a label, up to 1.
    steps : int
        The most edges that a label crosses.
    rule : {"sum", "share", "log", "against"}
        Score by the sums, by their shares of each vertex's total, by log(share + 0.02), or by
        minus the sums, for a graph whose edges cross classes.
    start : int
        The fewest edges that a label crosses. 2 leaves out what the neighbours themselves send.

    Examples
    --------
    >>> import fastsrc
    >>> path = [[0, 1, 0], [1, 0, 1], [0, 1, 0]]
    >>> method = fastsrc.Spread(alpha=1, steps=2)
    >>> fastsrc.predict_vertices(path, {0: "a", 1: "b"}, method).scores.round(2)
    array([[0.5 , 0.71]])
    """

    _name = "spread"
    _uses_reading = False
    _needs_classes = False

    alpha: float = option(
        0.8, "what each further edge keeps of a label", partial(check_share, positive=True)
    )
    steps: int = option(10, "the most edges that a label crosses", check_count)
    rule: str = option("sum", "how a class is scored", choices=("sum", "share", "log", "against"))
    start: int = option(1, "the fewest edges that a label crosses", check_count)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.start > self.steps:
            raise ValueError(
                f"{keyword('start', self.start)} is above {keyword('steps', self.steps)}; lower it"
            )

    def _check_task(self, task: Task) -> None:
        if (task.is_quantity and self.rule == "log") or (
            self.rule == "against" and not task.has_classes
        ):
            raise ValueError(
                f"{keyword('rule', self.rule)} does not apply to {keyword('task', task.task)}; "
                "omit it"
            )

    def _cost(self, data: Training) -> Cost:
        return Cost()

    def _prior_weight(self, reading: ReadingOptions) -> float:
        return 0 if self.rule == "against" else self.steps / 5

    def _guesses(self, data: Training, request: Request) -> None:
        """Its scores are 0 where no label arrives."""

    def _compile(self) -> None:
        super()._compile()
        data = example_graphs()[0]
        multiply(
            data.features, _symmetric(data), np.ones((data.n_rows, 1), np.float32), Scheduler()
        )

    def _fit(self, data: Training) -> "FittedSpread":
        if not data.reading.is_graph:
            raise ValueError(
                f'{keyword("method", "spread")} needs a graph; for a table use "lssvm" or "screen"'
            )
        return FittedSpread(self, data)


class FittedSpread(Fitted[Spread]):
    """The graph, ready to carry labels."""

    def prepare(self, scheduler: Scheduler) -> None:
        self.memo.recall("scores", lambda: self._sums(self._all(), scheduler))

    def score_vertices(self, request: Request, scheduler: Scheduler) -> Scores:
        return self._by_rule(self._arriving(request.rows, scheduler), request)

    def score_held_out(self, request: Request, scheduler: Scheduler) -> Scores:
        sums = self._arriving(request.rows, scheduler)
        self._take_out_own_labels(sums, request.rows, scheduler)
        return self._by_rule(sums, request)

    def score_new(self, request: Request, scheduler: Scheduler) -> Scores:
        """Their edges take the last step."""
        edges = as_sparse(request.queries(self.data, _symmetric(self.data)))
        if spreading.is_kept(self.data.targets, self.method.steps - 1):
            edges, named = without_empty_columns(edges)
            return self._by_rule(edges @ self._sums(named, scheduler, short_by=1), request)
        sent = self.memo.recall("sent", lambda: self._sums(self._all(), scheduler, short_by=1))
        return self._by_rule(gathered(edges, sent), request)

    def _by_rule(self, scores: Matrix, request: Request) -> Scores:
        status = np.where(scores.any(axis=1), OK, NO_EVIDENCE).astype(np.int8)
        if not self.data.targets.has_classes:
            scores = self._means(scores, request)
        elif self.method.rule == "against":
            scores *= -1
        elif self.method.rule != "sum":
            for chunk in blocks(*scores.shape):
                totals = abs(scores[chunk]).sum(axis=1, keepdims=True)
                scores[chunk] /= np.where(totals > 0, totals, 1)
        if self.method.rule == "log":
            scores.clip(0, out=scores)
            scores += _LEAST_SHARE
            np.log(scores, out=scores)
        return Scores(scores, status)

    def influences(self, request: Request, label: int, scheduler: Scheduler) -> Vector:
        step, sent = self._step(), np.zeros(self.data.n_rows)
        carried = (np.arange(len(sent)) == request.rows[0]) * 1.0
        for power in range(1, self.method.steps + 1):
            carried = step @ carried
            sent += carried * (power >= self.method.start)
        return sent[self.data.atom_rows] * (-1 if self.method.rule == "against" else 1)

    def _step(self) -> sparse.csr_array:
        graph = self.data.features.rows(_symmetric(self.data))
        return self.memo.recall("step", lambda: self.method.alpha * graph)

    def _arriving(self, rows: Integers, scheduler: Scheduler) -> Matrix:
        return self.memo["scores"][rows] if "scores" in self.memo else self._sums(rows, scheduler)

    def _all(self) -> Integers:
        require_room_for_scores(self.data.n_rows, self.data.targets.count)
        return np.arange(self.data.n_rows)

    def _sums(self, rows: Integers, scheduler: Scheduler, short_by: int = 0) -> Matrix:
        data, weights = self.data, self.method.alpha ** np.arange(self.method.steps + 1.0)
        weights[: self.method.start] = 0
        weights = weights[short_by:]
        dtype = precision(data.features) if self.may_round else np.float64
        return spreading.spread(data, _symmetric(data), weights, rows, dtype, scheduler)

    def _take_out_own_labels(self, scores: Matrix, rows: Integers, scheduler: Scheduler) -> None:
        data, step = self.data, self._step()
        steps = range(self.method.start, self.method.steps + 1)
        # What returns does not depend on the labels, so folds and rules share it.
        key = "returns", _symmetric(data), self.method.alpha, steps
        returned = data.features.memo.recall(key, lambda: np.full(data.n_rows, np.nan))
        if len(new := rows[np.isnan(returned[rows])]):
            returned[new] = spreading.returns(step, steps, new, scheduler)
        own = spreading.own_targets(data.targets, rows)
        scores[own.row, own.col] -= own.data * returned[rows[own.row]]
        # Where little else arrives, the subtraction's rounding would tell the vertex its label.
        weights = scores if data.targets.has_classes else scores[:, -1:]
        largest = np.maximum(weights.max(axis=1), -weights.min(axis=1))
        if len(faint := np.flatnonzero(largest < CANCELLATION**3 * abs(returned[rows]))):
            scores[faint] = spreading.from_others(
                step, data.targets, steps, rows[faint], scheduler.quiet()
            )

    def _means(self, sums: Matrix, request: Request) -> Matrix:
        """The weighted means; where nothing arrives, the plain mean of the other labelled rows."""
        targets: Any = self.data.targets
        is_reached = sums[:, -1] > 0
        means = sums[:, :-1] / np.where(is_reached, sums[:, -1], 1)[:, None]
        total = self.memo.recall("total", lambda: targets.values.sum(axis=0))
        own = (
            targets.values[request.own_atoms(self.data)[~is_reached]] if request.is_held_out else 0
        )
        means[~is_reached] = (total - own) / max(request.n_atoms(self.data), 1)
        return means


def _symmetric(data: Training) -> Hubs:
    """S: the graph as it is read, made undirected and damped."""
    direction = "out" if data.reading.direction == "both" else data.reading.direction
    edges = edge_description(data.reading, direction)
    # A mean has no use for negative weights.
    return Hubs(Undirected(edges if data.targets.has_classes else Magnitudes(edges)))


def affordable_steps(data: Training, rows: Integers | None = None) -> int:
    """The default steps, or fewer where their leave-one-out would take over some seconds."""
    pattern = as_sparse(edges_only(data.features.rows(_symmetric(data))))
    walks, work, rows = np.ones(data.n_rows), 0.0, data.atom_rows if rows is None else rows
    for hops in range(1, Spread.steps // 2 + 1):
        walks = pattern @ walks
        work += np.minimum(10 * walks[rows], pattern.nnz).sum()  # sparse, or dense
        if work > _MOST_WORK:
            return max(2 * hops - 2, 2)
    return Spread.steps
