"""Any number of labels for each row."""

from collections.abc import Collection, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from fastsrc._checks import is_instance
from fastsrc._constants import SCORE, Flags, Integers, Matrix, Vector
from fastsrc._inputs import label_sets, labels
from fastsrc._inputs.labels import NO_LABELS, numbered
from fastsrc._inputs.markers import is_present, labels_among, one_spelling
from fastsrc._inputs.matrices import from_tensor
from fastsrc._inputs.vertices import Ids, value_array
from fastsrc._runtime.blas import on_one_blas_thread
from fastsrc._runtime.memory import require_room_for_scores
from fastsrc._tasks.base import Cells, Columns
from fastsrc._tasks.figures import Figures
from fastsrc._tasks.multilabel_report import multilabel_report
from fastsrc._tasks.scores import Predictions, Scores

_ON_SLOPES, _ON_OFFSETS = 10.0, 0.2  # the penalties of a blend's logistic curves


class Multilabel(Columns):
    """Whether each labelled row has each of the labels. Least squares fits 1 if so, and else −1."""

    task, constant_baseline, has_lists = "multilabel", "commonest_labels", True
    report = staticmethod(multilabel_report)

    def __init__(
        self,
        is_known: Flags,
        values: Flags,
        names: NDArray[Any],
        is_table: bool = False,
        separator: str = "",
    ):
        super().__init__(is_known, values, names, is_table)
        self.separator = separator  # that joined the caller's labels, if one did

    @classmethod
    def from_values(
        cls,
        rows: Integers,
        values: NDArray[Any],
        count: int,
        unlabeled: Any,
        separators: str = label_sets.SEPARATORS,
    ) -> Self:
        """A row may come several times, and then has all of those labels."""
        is_repeated = len(np.unique(rows[given := _is_given(values)])) < given.sum()
        separator = label_sets.separator_of(values[given].tolist(), is_repeated, separators)
        known, places, labels = _flattened(values, separator, unlabeled)
        if not len(labels):
            raise ValueError(NO_LABELS)
        is_known = np.bincount(rows[known], minlength=count) > 0
        names, numbers = numbered(labels)
        require_room_for_scores(int(is_known.sum()), len(names))
        marks = np.zeros((is_known.sum(), len(names)), bool)
        marks[is_known.cumsum()[rows[places]] - 1, numbers] = True
        return cls(is_known, marks, names, False, separator)

    @classmethod
    def is_label(cls, values: NDArray[Any], unlabeled: Any) -> Flags:
        return _flattened(values, "", unlabeled)[0]

    @classmethod
    def read(cls, y: Any, ids: Ids, unlabeled: Any, count: int | None = None) -> Self:
        if not label_sets.is_matrix(y := from_tensor(y)):
            return super().read(y, ids, unlabeled, count)
        known, marks, names = label_sets.from_matrix(y, unlabeled)
        if labels.has_ids(y) or is_instance(y, "pandas", "DataFrame"):
            is_index = not isinstance(y, Mapping)
            rows = labels.rows_once(y.index if is_index else y.keys(), ids, is_index)
        else:
            rows = labels.rows_in_order(len(known), ids, count)
        if not marks.any():
            raise ValueError(NO_LABELS)
        is_known = np.bincount(rows[known], minlength=ids.count) > 0
        return cls(is_known, marks[np.argsort(rows[known])], names, is_table=True)

    @classmethod
    def from_cells(cls, cells: Cells, like: Self | None = None) -> Cells:
        values, is_repeated = [cell for _, cell in cells], len(dict(cells)) < len(cells)
        among = label_sets.SEPARATORS if like is None else like._separators()
        lists = label_sets.as_lists(values, label_sets.separator_of(values, is_repeated, among))
        spelling = one_spelling({label for each in lists for label in each})
        known = {} if like is None else {str(each): each for each in like.names.tolist()}
        own: dict[str, dict[Any, None]] = {}
        for (name, _), each in zip(cells, lists, strict=True):
            labels = (known.get(spelling[label], spelling[label]) for label in each)
            own.setdefault(name, {}).update(dict.fromkeys(labels))
        return [(name, tuple(each)) for name, each in own.items()]

    def check_contrast(self) -> None:
        if (self.values == self.values[0]).all():
            raise ValueError(
                "the labelled vertices all have the same labels, as if of one class, and every "
                "vertex would get those; label some that differ too"
            )

    def state(self) -> dict[str, Any]:
        return super().state() | {"separator": self.separator}

    def _separators(self) -> str:
        """Those that may join further labels."""
        names = "".join(map(str, self.names.tolist()))
        return self.separator or "".join(s for s in label_sets.SEPARATORS if s not in names)

    def merged(self, y: Any, ids: Ids, unlabeled: Any) -> Self:
        if is_instance(y, "pandas", "DataFrame"):
            is_known, marks, names = label_sets.from_matrix(y, unlabeled)
            lists = zip(y.index[is_known], (names[row] for row in marks), strict=True)
            y = dict.fromkeys(y.index) | dict(lists)
        if not labels.has_ids(y):
            return self.read(y, ids, unlabeled)
        rows, changes = labels.rows_and_values(y, ids, may_repeat=True)
        changes = np.fromiter((label_sets.from_row(each, self.names) for each in changes), object)
        kept = self.hiding(np.isin(np.arange(ids.count), rows))
        own = np.fromiter((self.names[marks] for marks in kept.values), object)
        rows, changes = np.append(kept.rows, rows), np.append(own, changes)
        new = self.from_values(rows, changes, ids.count, unlabeled, self._separators())
        new.separator = self.separator or new.separator
        if not self.is_table:
            return new
        every = dict.fromkeys([*self.names.tolist(), *new.names.tolist()])
        column = {name: k for k, name in enumerate(every)}
        marks = np.zeros((len(new.rows), len(column)), bool)
        marks[:, [column[name] for name in new.names.tolist()]] = new.values
        return type(self)(new.is_known, marks, value_array(list(column)), True, new.separator)

    def to_fit(self) -> NDArray[Any]:
        return np.where(self.values, np.int8(1), np.int8(-1))

    def decide(self, scored: Scores, own_atoms: Integers) -> Predictions:
        leads = scored.scores - np.reshape(scored.threshold, (-1, 1))  # type: ignore[arg-type]
        return Predictions(leads >= 0, abs(leads).min(axis=1), scored)

    @staticmethod
    def summary(count: int) -> str:
        return f"{count} labels"

    @classmethod
    def summary_of_values(cls, values: Collection[Any]) -> str:
        return super().summary_of_values(set().union(*values))

    def figures(self, truth: Flags, predictions: Predictions) -> Figures:
        predicted, _, scored = predictions
        report = self.report(self.names, truth, predicted, scored.scores)
        names = "error", "micro_f1", "macro_f1", "top_k_micro_f1", "top_k_macro_f1"
        # 1 − F1 is a ratio of two sums. These are its terms, to first order.
        wrong, marked = (truth != predicted).sum(axis=1), truth.sum(axis=1) + predicted.sum(axis=1)
        losses = report.error + (wrong - report.error * marked) / (marked.mean() or 1)
        return Figures(
            {name: getattr(report, name) for name in names}, losses, report.average_precision
        )

    def constant(self, truth: Flags) -> Predictions:
        scored = Scores.from_solve(np.tile(truth.mean(axis=0), (len(truth), 1)))
        scored = scored._replace(threshold=best_threshold(scored.scores, truth))
        return self.decide(scored, np.full(len(truth), -1))

    def misfits(self, truth: Flags, predictions: Predictions) -> Vector:
        return (self._level(predictions) - predictions.scored.scores).max(
            axis=1, where=truth, initial=0
        )

    def _level(self, predictions: Predictions) -> Matrix:
        return np.reshape(predictions.scored.threshold, (-1, 1))  # type: ignore[arg-type]

    def guess(self) -> Vector:
        return logit((super().guess() * len(self.rows) + 0.5) / (len(self.rows) + 1))

    def fit_link(self, mixed: Matrix, truth: Flags) -> tuple[Vector | None, Vector, float]:
        if len(truth) < 2:
            return None, self.guess(), 0.5
        slopes, offsets = on_one_blas_thread(_logistic, mixed, truth, self.guess())
        return slopes, offsets, best_threshold(expit(mixed * slopes + offsets), truth)

    def link(self, logits: Matrix, slopes: Vector | None) -> None:
        expit(logits if slopes is None else logits * slopes, out=logits)


def _is_given(values: NDArray[Any]) -> Flags:
    """An empty list says that a vertex has no label. Blank text says nothing."""
    given = np.array([label_sets.is_collection(each) for each in values], bool)
    given[~given] = is_present(values[~given])
    return given & np.array([not isinstance(v, str) or bool(v.strip()) for v in values], bool)


def _flattened(
    values: NDArray[Any], separator: str, unlabeled: Any
) -> tuple[Flags, Integers, NDArray[Any]]:
    """Which values label their vertex; and for each label, the place of its value, and itself."""
    known = _is_given(values)
    lists = label_sets.as_lists(values[known].tolist(), separator)
    places = np.repeat(np.flatnonzero(known), np.array([*map(len, lists)], np.int64))
    items = np.fromiter((label for each in lists for label in each), object)
    is_label, labels = labels_among(items, unlabeled)
    known[np.setdiff1d(places[~is_label & is_present(items)], places[is_label])] = False
    return known, places[is_label], labels


def best_threshold(scores: Matrix, truth: Flags) -> float:
    """The one that gives these scores the highest micro-F1, midway between two of them."""
    order = np.argsort(-scores, axis=None, kind="stable")
    levels, hits = scores.ravel()[order], truth.ravel()[order].cumsum()
    levels = np.append(levels, levels[-1] - 1)
    ends = np.flatnonzero(levels[:-1] - levels[1:] > SCORE)
    end = ends[(hits[ends] / (ends + 1 + hits[-1])).argmax()]
    return float(levels[end] + levels[end + 1]) / 2


def _logistic(mixed: Matrix, truth: Flags, guess: Vector) -> tuple[Vector, Vector]:
    """A slope above 0 and an offset for each label. In units of spread, the slopes are alike."""
    from scipy.optimize import minimize

    count, spread = len(guess), mixed.std(axis=0)
    spread = np.where(spread > 1e-9, spread, 1)
    # On a coarse grid, or the optimiser would magnify rounding that threads can change.
    scaled = (mixed / spread).round(7)

    def loss(x: Vector) -> tuple[float, Vector]:
        common, own, shifts = x[0], x[1 : count + 1], x[count + 1 :]
        rises = scaled * np.exp(common + own)
        logits = rises + guess + shifts
        misfits = expit(logits) - truth
        by_slope = (misfits * rises).sum(axis=0)
        value = (np.logaddexp(0, logits) - logits * truth).sum()
        value += (common**2 + _ON_SLOPES * own @ own + _ON_OFFSETS * shifts @ shifts) / 2
        parts = by_slope + _ON_SLOPES * own, misfits.sum(axis=0) + _ON_OFFSETS * shifts
        return value, np.concatenate([[by_slope.sum() + common], *parts])

    bounds = [(-10, 10)] * (count + 1) + [(None, None)] * count
    x = minimize(loss, np.zeros(2 * count + 1), jac=True, bounds=bounds).x
    return np.exp(x[0] + x[1 : count + 1]) / spread, guess + x[count + 1 :]
