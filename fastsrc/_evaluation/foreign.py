"""Run a scikit-learn estimator on the trial that our own methods get."""

from typing import Any

import numpy as np
from scipy import sparse

from fastsrc._checks import import_extra
from fastsrc._constants import Integers
from fastsrc._inputs.matrices import as_dense, density
from fastsrc._runtime.progress import progress_bar
from fastsrc._runtime.scheduler import Running
from fastsrc._training.requests import Trial


def is_estimator(method: Any) -> bool:
    """Whether this has scikit-learn's interface."""
    return hasattr(method, "fit") and hasattr(method, "predict")


def check_can_run(name: str, trial: Trial) -> None:
    """Refuse a refit for every vertex of a graph."""
    if trial.request.held_out and trial.data.reading.kind == "graph":
        raise ValueError(f"the estimator {name!r} has no leave-one-out on a graph; pass test=")


def predictions(estimator: Any, trial: Trial, running: Running) -> Integers:
    """The class numbers that fresh copies of it give; leave-one-out refits for each query."""
    clone, (data, request, _) = import_extra("sklearn.base", "scikit-learn").clone, trial
    rows, is_kernel = data.rows, data.reading.kind == "kernel"
    if is_kernel or density(rows) >= 0.1:  # not every estimator takes sparse rows
        rows = as_dense(rows)
    elif not isinstance(rows, np.ndarray):  # nor wide indices
        parts = rows.data, rows.indices.astype(np.int32), rows.indptr.astype(np.int32)
        rows = sparse.csr_array(parts, rows.shape)

    def predict(atoms: Integers, queries: Integers) -> Integers:
        X, Q = (rows[each][:, atoms] if is_kernel else rows[each] for each in (atoms, queries))
        fitted = clone(estimator).fit(X, data.targets.names[data.targets.numbers[atoms]])
        return data.targets.names.searchsorted(fitted.predict(Q))

    if not request.held_out:
        return predict(data.atom_rows, request.rows)
    predicted = np.empty(len(request.rows), np.int64)
    with progress_bar(running.progress, len(predicted)) as advance:
        for entry, row in enumerate(request.rows):
            predicted[entry] = predict(data.atom_rows[data.atom_rows != row], np.array([row]))[0]
            advance(1)
    return predicted
