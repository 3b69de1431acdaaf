"""Run a scikit-learn estimator on the trial that our own methods get."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fastsrc._checks import import_extra, keyword
from fastsrc._constants import Integers, Matrix
from fastsrc._inputs.matrices import as_dense, density
from fastsrc._runtime.progress import progress_bar
from fastsrc._runtime.scheduler import Scheduler
from fastsrc._tasks.scores import Predictions, Scores
from fastsrc._training.requests import Trial


def is_estimator(method: Any) -> bool:
    """Whether this has scikit-learn's interface."""
    return hasattr(method, "fit") and hasattr(method, "predict")


def check_can_run(name: str, trial: Trial) -> None:
    """Refuse a refit for every vertex of a graph."""
    if trial.request.is_held_out and trial.data.reading.is_graph:
        raise ValueError(
            f"the estimator {name!r} has no leave-one-out on a graph; pass {keyword('test')}"
        )


def predictions(estimator: Any, scheduler: Scheduler, trial: Trial) -> Predictions:
    """What fresh copies of it give; leave-one-out refits for each query."""
    clone, (data, request, _) = import_extra("sklearn.base", "scikit-learn").clone, trial
    rows, is_kernel, targets = data.rows, data.reading.is_kernel, data.targets
    if is_kernel or density(rows) >= 0.1:  # not every estimator takes sparse rows
        rows = as_dense(rows)
    elif not isinstance(rows, np.ndarray):  # nor wide indices
        parts = rows.data, rows.indices.astype(np.int32), rows.indptr.astype(np.int32)
        rows = sparse.csr_array(parts, rows.shape)

    def predict(atoms: Integers, queries: Integers) -> tuple[NDArray[Any], Matrix]:
        X, Q = (rows[each][:, atoms] if is_kernel else rows[each] for each in (atoms, queries))
        truth = targets.truth(atoms)
        if not targets.has_classes:
            predicted = (fitted := clone(estimator).fit(X, truth)).predict(Q).astype(truth.dtype)
            plain = predicted.reshape(len(queries), -1) * 1.0
            return predicted, _scores(fitted, Q, plain)
        fitted, seen = clone(estimator).fit(X, targets.names[truth]), np.unique(truth)
        predicted = targets.names.searchsorted(fitted.predict(Q))
        scores = np.full((len(queries), targets.count), -np.inf)
        scores[:, seen] = _scores(fitted, Q, (predicted[:, None] == seen) * 1.0)
        return predicted, scores

    if request.is_held_out:
        each_alone = []
        with progress_bar(scheduler.progress, len(request.rows)) as advance:
            for row in request.rows:
                each_alone.append(predict(data.atom_rows[data.atom_rows != row], np.array([row])))
                advance(1)
        predicted, scores = map(np.concatenate, zip(*each_alone, strict=True))
    else:
        predicted, scores = predict(data.atom_rows, request.rows)
    return Predictions(predicted, np.zeros(len(scores)), Scores.from_solve(scores))


def _scores(fitted: Any, Q: Any, plain: Matrix) -> Matrix:
    """Its own scores, if it has a column of them for each of the ``plain`` predictions'."""
    scorer = getattr(fitted, "predict_proba", None) or getattr(fitted, "decision_function", None)
    scores = plain if scorer is None else scorer(Q)
    if isinstance(scores, list):  # a table for each of several labels
        scores = np.column_stack([1 - each[:, 0] for each in scores])
    scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
    return scores if scores.shape == plain.shape else plain
