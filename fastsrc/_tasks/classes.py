"""One class for each row."""

from collections.abc import Collection
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fastsrc._checks import keyword, listed, warn
from fastsrc._constants import Flags, Integers, Matrix, Vector
from fastsrc._inputs import cells, label_sets
from fastsrc._inputs.labels import NO_LABELS, numbered, several
from fastsrc._inputs.markers import labels_among, one_spelling
from fastsrc._inputs.narrowing import narrowed
from fastsrc._inputs.texts import as_whole_number
from fastsrc._tasks.base import Cells, Targets
from fastsrc._tasks.figures import Figures, auc
from fastsrc._tasks.reports import Report, report_of
from fastsrc._tasks.scores import Predictions, Scores

_FEW_CLASSES = 10


class Classes(Targets):
    """Row i is of the class ``names[numbers[i]]``. Least squares fits 1 for it, and else −1."""

    task, constant_baseline, has_classes = "classes", "largest_class", True

    @classmethod
    def from_values(cls, rows: Integers, values: NDArray[Any], count: int, unlabeled: Any) -> Self:
        known, labels = labels_among(values, unlabeled)
        if not known.any():
            raise ValueError(NO_LABELS)
        numbers = np.full(count, -1, np.int64)
        classes, numbers[rows[known]] = numbered(labels)
        if label_sets.look_joined(classes):
            warn(f"each combination of labels in y counts as a class of its own; {several()}")
        elif len(classes) > _FEW_CLASSES and _look_measured(classes, int(known.sum())):
            warn(
                f"each of the {len(classes)} different numbers in y counts as a class; "
                f"to predict a quantity, pass {keyword('task', 'numeric')}"
            )
        return cls(numbers, classes)

    @classmethod
    def from_cells(cls, cells: Cells, like: Self | None = None) -> Cells:
        own = {} if like is None else {str(each): each for each in like.names.tolist()}
        spelling = one_spelling({cell for _, cell in cells})
        labels = {
            cell: own.get(as_whole_number(str(text)), own.get(text, text))
            for cell, text in spelling.items()
        }
        return [(name, labels[cell]) for name, cell in cells]

    def check_contrast(self) -> None:
        if len(present := np.flatnonzero(self.sizes)) == 1:
            raise ValueError(
                f"the labels are of one class only, {listed(self.names[present])}, which every "
                "vertex would get; label some vertices of another class too"
            )

    def hiding(self, hidden: Flags) -> Self:
        return type(self)(np.where(hidden, -1, self.numbers), self.names)

    def truth(self, rows: Integers) -> Integers:
        return self.numbers[rows]

    def to_fit(self) -> NDArray[Any]:
        return np.where(self.labels[:, None] == np.arange(self.count), np.int8(1), np.int8(-1))

    def to_spread(self) -> sparse.csr_array:
        return sparse.eye_array(self.count, dtype=np.int8, format="csr")[self.labels]

    def state(self) -> dict[str, Any]:
        return {"numbers": self.numbers, "names": self.names}

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return Classes, (narrowed(self.numbers), self.names, self.weights)

    def decide(self, scored: Scores, own_atoms: Integers) -> Predictions:
        """It also finishes the scores, the status and the concentration."""
        from fastsrc._kernels.decision import choose_classes, new_decisions

        own_classes = (
            np.where(own_atoms < 0, -1, self.labels[own_atoms]) if len(self.rows) else own_atoms
        )
        out, share = new_decisions(own_classes), scored.concentration
        out.status[:] = scored.status
        out.error_bound[:] = scored.error_bound
        out.share[:] = 0 if share is None else share
        scores = np.ascontiguousarray(scored.scores)
        choose_classes(scores, self.sizes.astype(np.float64), out)
        concentration = None if share is None else out.share
        final = scored._replace(scores=scores, status=out.status, concentration=concentration)
        return Predictions(out.predicted, out.margin, final)

    def as_given(self, decisions: NDArray[Any]) -> NDArray[Any]:
        return self.names[decisions]

    @staticmethod
    def summary(count: int) -> str:
        return f"{count} classes"

    @classmethod
    def summary_of_values(cls, values: Collection[Any]) -> str:
        return f"in {cls.summary(len(set(values)))}"

    @staticmethod
    def report(
        classes: NDArray[Any], truth: NDArray[Any], predicted: NDArray[Any], scores: Matrix
    ) -> Report:
        return report_of(
            classes, classes.searchsorted(truth), classes.searchsorted(predicted), scores
        )

    def figures(self, truth: Integers, predictions: Predictions) -> Figures:
        report = report_of(self.names, truth, predictions.predicted, predictions.scored.scores)
        mean_auc = _mean_auc(truth, predictions.scored.scores)
        metrics = {"error": report.error, "auc": mean_auc, "macro_f1": report.macro_f1}
        return Figures(metrics, predictions.predicted != truth, report.average_precision)

    def constant(self, truth: Integers) -> Predictions:
        sizes = np.bincount(truth, minlength=self.count) * 1.0
        scored = Scores.from_solve(np.tile(sizes, (len(truth), 1)))
        return Predictions(np.full(len(truth), sizes.argmax()), np.zeros(len(truth)), scored)

    def misfits(self, truth: Integers, predictions: Predictions) -> Vector:
        return (
            self._level(predictions)[:, 0] - predictions.scored.scores[np.arange(len(truth)), truth]
        )

    def link(self, logits: Matrix, slopes: Vector | None) -> None:
        softmax(logits)


def softmax(logits: Matrix) -> Matrix:
    """Each row's probabilities, in place."""
    logits -= logits.max(axis=1, keepdims=True)
    np.exp(logits, out=logits)
    logits /= logits.sum(axis=1, keepdims=True)
    return logits


def _mean_auc(truth: Integers, scores: Matrix) -> float:
    """Of each class against the rest, or NaN if the entries are of one class."""
    present, scores = np.unique(truth), np.nan_to_num(scores, neginf=-1e300)
    if len(present) < 2:
        return np.nan
    if scores.shape[1] == 2:  # the decision is by the difference
        return auc(scores[:, 1] - scores[:, 0], truth == 1)
    return float(np.mean([auc(scores[:, k], truth == k) for k in present]))


def _look_measured(classes: NDArray[Any], n_labels: int) -> bool:
    """Numbers with fractions, or very many whole ones that do not simply count the classes."""
    try:
        numbers = cells.as_numbers("y", classes).values
    except (ValueError, TypeError):
        return False
    numbers = numbers[~np.isnan(numbers)]
    is_many = len(numbers) > max(2 * _FEW_CLASSES, n_labels / 10)
    return bool((numbers % 1).any() or (is_many and np.ptp(numbers) > 2 * len(numbers)))
