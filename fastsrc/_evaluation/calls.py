"""The four calls that classify."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsrc._checks import check_choice, warn
from fastsrc._evaluation.results import STATUS_NAMES, LOOResult, Result
from fastsrc._inputs.problem import Problem, query_problem, vertex_problem
from fastsrc._kernels.dictionary.class_scores import NO_EVIDENCE, NOT_CONVERGED
from fastsrc._methods.base import Method, MethodOptions
from fastsrc._methods.decision import Decided, decide
from fastsrc._methods.options import Options, split_options


def loo_error(A: Any, y: Any, method: str | MethodOptions = "screen", **options: Any) -> float:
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


def loo(A: Any, y: Any, method: str | MethodOptions = "screen", **options: Any) -> LOOResult:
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
    hubs : {"keep", "damp"}, default "keep"
        "damp" divides each edge by the square root of the total weight at each of its ends.
    hops : int, default 1
        Describe a vertex by the walks of this many edges that leave it.
    unlabeled : optional
        Another value in ``y`` that means unlabelled, such as -1.
    vertices : sequence of ids, optional
        Evaluate only these, in this order.
    n_jobs : int, default -1
        Threads; -1 is every core that this process may use.
    progress : bool or "auto", default "auto"
        "auto" shows a bar on a terminal or in a notebook after two seconds.
    client : dask.distributed.Client, optional
        Run a sparse method on this cluster.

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
    problem = vertex_problem(A, y, call.reading, call.vertices, labelled=True)
    return LOOResult(**_fields(problem, call), truth=problem.labels.classes[problem.truth()])


def predict_vertices(
    A: Any, y: Any, method: str | MethodOptions = "screen", **options: Any
) -> Result:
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
    problem = vertex_problem(A, y, call.reading, call.vertices, labelled=False)
    return Result(**_fields(problem, call))


def predict(
    X: Any, y: Any, Q: Any, method: str | MethodOptions = "screen", **options: Any
) -> Result:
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
    return Result(**_fields(query_problem(X, y, Q, call.reading, call.vertices), call))


def answer(problem: Problem, call: Options) -> tuple[Decided, dict[str, Any]]:
    """The decisions, and the fields of the result that describe the method."""
    if isinstance(call.method, Method):
        task = problem.task(call.reading)
        decided, about = (
            decide(task, call.method._score(task, call.running)),
            {"method": call.method},
        )
    else:
        from fastsrc._model_selection.auto import answer_by_choice

        decided, about = answer_by_choice(problem, call)
    warn_of_status(decided.status, call.reading.kind, call.method)
    return decided, about


def _fields(problem: Problem, call: Options) -> dict[str, Any]:
    decided, about = answer(problem, call)
    classes = problem.labels.classes
    return (
        decided._asdict()
        | about
        | {
            "vertices": problem.ids.of(problem.wanted),
            "predicted": classes[decided.predicted],
            "classes": classes,
            "status": STATUS_NAMES[decided.status],
        }
    )


def warn_of_status(status: NDArray[np.int8], kind: str, method: MethodOptions) -> None:
    """Warn once for all the entries that did not converge, and once if many lack evidence."""
    entries = len(status)
    if stuck := np.count_nonzero(status == NOT_CONVERGED):
        warn(f'{stuck} of {entries} entries have status "not_converged"; {method._remedy}')
    unsupported = np.count_nonzero(status == NO_EVIDENCE)
    if 10 * unsupported > entries:
        can_read_otherwise = kind == "graph" and isinstance(method, Method)
        remedy = (
            'direction="both", loops="add" or method="auto"'
            if can_read_otherwise
            else "more labels"
        )
        warn(
            f'{unsupported} of {entries} entries have status "no_evidence": they resemble no '
            f"labelled vertex, so their labels are guesses; try {remedy}"
        )
