"""The four calls that classify."""

from typing import Any

import numpy as np

from fastsrc._checks import check_choice, warn
from fastsrc._evaluation.decision import Decided, decide
from fastsrc._evaluation.options import Options, split_options
from fastsrc._evaluation.results import STATUS_NAMES, LOOResult, Result
from fastsrc._inputs.labels import Labels, checked_labels
from fastsrc._inputs.matrices import check_same_width
from fastsrc._inputs.task import Task, vertex_task, wanted_rows
from fastsrc._inputs.vertices import Ids, matrix_and_ids
from fastsrc._kernels.scoring import NO_EVIDENCE, NOT_CONVERGED
from fastsrc._methods.base import Method


def loo_error(A: Any, y: Any, method: str | Method = "screen", **options: Any) -> float:
    """The share of the labelled vertices that are wrong when each is held out in turn.

    Parameters
    ----------
    A, y, method, **options
        As for `loo`.

    Returns
    -------
    float

    Examples
    --------
    >>> import fastsrc
    >>> A, y = fastsrc.simulate.sbm(200, [[0.4, 0.05], [0.05, 0.4]], [0.5, 0.5], rng=0)
    >>> fastsrc.loo_error(A, y, method="screen", s=10)
    0.0
    """
    return loo(A, y, method, **options).error


def loo(A: Any, y: Any, method: str | Method = "screen", **options: Any) -> LOOResult:
    """Predict each labelled vertex from all the others.

    Parameters
    ----------
    A : array, sparse matrix or graph
        An adjacency matrix with a row per vertex. It is never changed.
    y : sequence, dict or Series
        Sortable labels, in row order or by vertex id. None, NaN and an absent key mean
        unlabelled.
    method : str or method
        A name, whose options are further keywords, or an instance such as ``Screen(s=10)``.
    kind : {"graph", "features", "kernel"}, default "graph"
        What ``A`` is.
    direction : {"out", "in", "both", "undirected"}, default "out"
        Whether a vertex is its row, its column, the two side by side, or their larger weights.
    weighted : bool, default True
        False turns every edge into 1.
    loops : {"keep", "drop", "add"}, default "keep"
        "add" sets the diagonal to the mean weight of each vertex's other edges.
    unlabeled : optional
        Another value in ``y`` that means unlabelled, such as -1.
    vertices : sequence of ids, optional
        Evaluate only these, in this order.
    n_jobs : int, default -1
        Threads; -1 is every core that this process may use.
    progress : bool or "auto", default "auto"
        "auto" shows a bar on a terminal or in a notebook after two seconds.

    Returns
    -------
    LOOResult

    Examples
    --------
    >>> import fastsrc
    >>> A, y = fastsrc.simulate.sbm(200, [[0.4, 0.05], [0.05, 0.4]], [0.5, 0.5], rng=0)
    >>> fastsrc.loo(A, y, vertices=[0, 1])
    <LOOResult: error 0.00%, 2 entries, 2 classes, 2 ok; Screen(s='auto', ...)>
    """
    call = split_options(method, options)
    task, labels, ids = vertex_problem(A, y, call, labelled=True)
    truth = labels.classes[labels.numbers[task.query_rows]]
    return LOOResult(**_classify(task, call, labels, ids), truth=truth)


def predict_vertices(A: Any, y: Any, method: str | Method = "screen", **options: Any) -> Result:
    """Predict each unlabelled vertex from the labelled ones.

    Parameters
    ----------
    A, y, method, **options
        As for `loo`.

    Returns
    -------
    Result

    Examples
    --------
    >>> import numpy as np, fastsrc
    >>> triangles = np.kron(np.eye(2), 1 - np.eye(3))
    >>> result = fastsrc.predict_vertices(triangles, {0: "a", 1: "a", 3: "b", 4: "b"})
    >>> result.vertices.tolist(), result.predicted.tolist()
    ([2, 5], ['a', 'b'])
    """
    call = split_options(method, options)
    task, labels, ids = vertex_problem(A, y, call, labelled=False)
    return Result(**_classify(task, call, labels, ids))


def predict(X: Any, y: Any, Q: Any, method: str | Method = "screen", **options: Any) -> Result:
    """Predict each row of Q from the labelled rows of X.

    Parameters
    ----------
    X : array or sparse matrix, observations × features
    y : sequence, dict or Series
        The labels of X's rows.
    Q : array or sparse matrix, queries × features
    method, **options
        As for `loo`, but ``kind`` is "features" (the default) or "kernel", and ``vertices``
        picks rows of Q.

    Returns
    -------
    Result

    Examples
    --------
    >>> import fastsrc
    >>> fastsrc.predict([[1, 0, 0], [0, 1, 1]], ["a", "b"], [[3, 1, 0]]).predicted.tolist()
    ['a']
    """
    check_choice("kind", options.setdefault("kind", "features"), ("features", "kernel"))
    call = split_options(method, options)
    reading = call.reading
    matrix, ids = matrix_and_ids(X, "X", reading.kind)
    reading.check_shape(matrix, "X")
    labels = checked_labels(y, ids, reading.unlabeled)
    queries, query_ids = matrix_and_ids(Q, "Q", "features")
    check_same_width(matrix, queries)
    atom_rows = np.flatnonzero(labels.numbers >= 0)
    task = Task(
        kind=reading.kind,
        rows=reading.rows(matrix),
        atom_rows=atom_rows,
        labels=labels.numbers[atom_rows],
        classes=labels.classes,
        queries=reading.rows(queries),
        query_rows=wanted_rows(call.vertices, query_ids, np.ones(query_ids.count, bool), ""),
        leave_one_out=False,
    )
    return Result(**_classify(task, call, labels, query_ids))


def vertex_problem(A: Any, y: Any, call: Options, labelled: bool) -> tuple[Task, Labels, Ids]:
    """The task for the labelled or the unlabelled vertices, and how to name its answers."""
    reading = call.reading
    matrix, ids = matrix_and_ids(A, "A", reading.kind)
    reading.check_shape(matrix, "A")
    labels = checked_labels(y, ids, reading.unlabeled)
    remedy = "with no label; use predict_vertices" if labelled else "with a label; use loo"
    wanted = wanted_rows(call.vertices, ids, (labels.numbers >= 0) == labelled, remedy)
    if labelled and len(wanted) == 0:
        raise ValueError("vertices is empty; name at least one labelled vertex, or omit it")
    rows = reading.rows(matrix)
    return vertex_task(reading.kind, rows, labels.numbers, labels.classes, wanted), labels, ids


def _classify(task: Task, call: Options, labels: Labels, ids: Ids) -> dict[str, Any]:
    decided = decide(task, call.method._score(task, call.running))
    _warn_of_status(decided, task.kind, call.method)
    return {
        "vertices": ids.of(task.query_rows),
        "predicted": labels.classes[decided.predicted],
        "classes": labels.classes,
        "scores": decided.scores,
        "margin": decided.margin,
        "status": STATUS_NAMES[decided.status],
        "method": call.method,
        "concentration": decided.concentration,
        "duality_gap": decided.duality_gap,
    }


def _warn_of_status(decided: Decided, kind: str, method: Method) -> None:
    entries = len(decided.status)
    if stuck := np.count_nonzero(decided.status == NOT_CONVERGED):
        warn(f'{stuck} of {entries} entries have status "not_converged"; {method._remedy}')
    unsupported = np.count_nonzero(decided.status == NO_EVIDENCE)
    if 10 * unsupported > entries:
        remedy = (
            'direction="both", loops="add" or method="auto"' if kind == "graph" else "more labels"
        )
        warn(
            f'{unsupported} of {entries} entries have status "no_evidence": they resemble no '
            f"labelled vertex, and were given the largest class; try {remedy}"
        )
