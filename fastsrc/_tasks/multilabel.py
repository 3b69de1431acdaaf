"""Any number of labels for each row."""

from collections.abc import Collection, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from fastsrc._constants import SCORE, Flags, Integers, Matrix, Vector
from fastsrc._inputs import label_sets, labels
from fastsrc._inputs.labels import NO_LABELS, is_label, numbered, warn_of_doubtful_labels
from fastsrc._inputs.matrices import from_tensor
from fastsrc._inputs.vertices import Ids, is_instance, value_array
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

    @classmethod
    def from_values(cls, rows: Integers, values: NDArray[Any], count: int, unlabeled: Any) -> Self:
        """A row may come several times, and then has all of those labels."""
        is_single = np.array([not label_sets.is_collection(each) for each in values], bool)
        known = ~is_single
        known[is_single] = is_label(values[is_single], unlabeled)
        is_known = np.bincount(rows[known], minlength=count) > 0
        is_repeated = is_known.sum() < known.sum()
        lists = label_sets.as_lists(values[known].tolist(), is_repeated)
        owners = np.repeat(rows[known], np.array([len(each) for each in lists], np.int64))
        values = np.fromiter((label for each in lists for label in each), object)
        if not (is_real := is_label(values, None)).any():
            raise ValueError(NO_LABELS)
        names, numbers = numbered(values[is_real])
        require_room_for_scores(int(is_known.sum()), len(names))
        marks = np.zeros((is_known.sum(), len(names)), bool)
        marks[is_known.cumsum()[owners[is_real]] - 1, numbers] = True
        return cls(is_known, marks, names)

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
    def from_cells(cls, cells: Cells) -> Cells:
        lists = label_sets.as_lists([cell for _, cell in cells], len(dict(cells)) < len(cells))
        own: dict[str, dict[Any, None]] = {}
        for (name, _), each in zip(cells, lists, strict=True):
            own.setdefault(name, {}).update(dict.fromkeys(each))
        warn_of_doubtful_labels({str(label) for each in lists for label in each})
        return [(name, tuple(each)) for name, each in own.items()]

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
        new = self.from_values(rows, changes, ids.count, unlabeled)
        if not self.is_table:
            return new
        every = dict.fromkeys([*self.names.tolist(), *new.names.tolist()])
        column = {name: k for k, name in enumerate(every)}
        marks = np.zeros((len(new.rows), len(column)), bool)
        marks[:, [column[name] for name in new.names.tolist()]] = new.values
        return type(self)(new.is_known, marks, value_array(list(column)), is_table=True)

    def to_fit(self) -> NDArray[Any]:
        return np.where(self.values, np.int8(1), np.int8(-1))

    def decide(self, scored: Scores, own_classes: Integers) -> Predictions:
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
        return Figures({name: getattr(report, name) for name in names}, losses)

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
